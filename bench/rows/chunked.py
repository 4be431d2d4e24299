"""A 5,000 by 5,000 zarr array of float32 counts, with zarr-python's default codecs, in a folder in RAM."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Array, Library
from bench.race import MismatchError, Race, scaled, time_best

SIDE = 5_000
LARGE_CHUNK = 1_800
SMALL_CHUNK = 128


def make_input(scale: float) -> Array:
    return np.random.default_rng(106).poisson(3, (scaled(SIDE, scale), SIDE)).astype(np.float32)


@contextmanager
def empty_array(values: Array, chunk_side: int) -> Iterator[tuple[Path, Any]]:
    """A new array of that shape, and zarr-python's handle to it."""
    import zarr

    in_memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=in_memory if in_memory.is_dir() else None) as folder:
        path = Path(folder, "array")
        yield path, zarr.create_array(path, shape=values.shape, chunks=(chunk_side, chunk_side), dtype="f4")


def open_in_tensorstore(path: Path) -> Any:
    import tensorstore

    return tensorstore.open({"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}).result()


def read(chunk_side: int, library: Library, scale: float) -> Race:
    values = make_input(scale)
    with empty_array(values, chunk_side) as (path, array):
        array[...] = values
        milliseconds, ours = time_best(lambda: library.zarr_read(path))
        result = Race(milliseconds)
        with result.against("zarr-python") as peer:
            peer.expect(np.array_equal(ours, peer.time(lambda: array[...]).ravel()))
        with result.against("TensorStore") as peer:
            store = open_in_tensorstore(path)
            peer.expect(np.array_equal(ours, peer.time(lambda: store.read().result()).ravel()))
    return result


def write(chunk_side: int, library: Library, scale: float) -> Race:
    values = make_input(scale)
    with empty_array(values, chunk_side) as (path, array):
        result = Race(time_best(lambda: library.zarr_write(path, values.ravel()))[0])
        if not np.array_equal(array[...], values):
            raise MismatchError("our result differs from the input, as zarr-python reads it")
        with result.against("zarr-python") as peer:
            peer.time(lambda: array.set_basic_selection(..., values))
        with result.against("TensorStore") as peer:
            store = open_in_tensorstore(path)
            peer.time(lambda: store.write(values).result())
    return result
