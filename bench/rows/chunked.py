"""A 5,000 by 5,000 zarr array of float32 counts, with zarr-python's default codecs, in a folder in RAM."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Array, Library
from bench.race import MismatchError, Race, scaled, start

SIDE = 5_000
LARGE_CHUNK = 1_800
SMALL_CHUNK = 128
TARGETS = {LARGE_CHUNK: 1.5, SMALL_CHUNK: 6.0}  # Against zarr-python.


def make_input(scale: float) -> Array:
    return np.random.default_rng(106).poisson(3, (scaled(SIDE, scale), SIDE)).astype(np.float32)


@contextmanager
def folder_in_memory() -> Iterator[Path]:
    in_memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=in_memory if in_memory.is_dir() else None) as folder:
        yield Path(folder)


@contextmanager
def empty_array(values: Array, chunk_side: int) -> Iterator[tuple[Path, Any]]:
    """A new array of that shape, and zarr-python's handle to it."""
    import zarr

    with folder_in_memory() as folder:
        path = folder / "array"
        yield path, zarr.create_array(path, shape=values.shape, chunks=(chunk_side, chunk_side), dtype="f4")


def open_in_tensorstore(path: Path) -> Any:
    import tensorstore

    return tensorstore.open({"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}).result()


def read(chunk_side: int, library: Library, scale: float) -> Race:
    values = make_input(scale)
    with empty_array(values, chunk_side) as (path, array):
        array[...] = values
        result, ours = start(library, lambda on: on.zarr_read(path))
        with result.against("zarr-python", must_reach=TARGETS[chunk_side]) as peer:
            peer.expect(np.array_equal(ours, peer.time(lambda: array[...]).ravel()))
        with result.against("TensorStore") as peer:
            store = open_in_tensorstore(path)
            peer.expect(np.array_equal(ours, peer.time(lambda: store.read().result()).ravel()))
    return result


def write(chunk_side: int, library: Library, scale: float) -> Race:
    values = make_input(scale)
    with empty_array(values, chunk_side) as (path, array):
        result = start(library, lambda on: on.zarr_write(path, values.ravel()), values)[0]
        if not np.array_equal(array[...], values):
            raise MismatchError("our result differs from the input, as zarr-python reads it")
        with result.against("zarr-python", must_reach=TARGETS[chunk_side]) as peer:
            peer.time(lambda: array.set_basic_selection(..., values))
        with result.against("TensorStore") as peer:
            store = open_in_tensorstore(path)
            peer.time(lambda: store.write(values).result())
    return result
