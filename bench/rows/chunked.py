"""A 5,000 by 5,000 zarr array of float32 counts, with zarr-python's default codecs, in a folder in RAM."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Array, Library
from bench.race import MismatchError, Race, scaled, start, time_best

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


@contextmanager
def open_in_zarrs(path: Path) -> Iterator[Any]:
    import zarr
    import zarrs  # noqa: F401

    with zarr.config.set({"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"}):
        yield zarr.open_array(path)


def on_all_cores(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    """The best milliseconds for `work` on each item."""
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        shares = [items[core::cores] for core in range(cores)]
        return time_best(lambda: list(pool.map(lambda share: list(map(work, share)), shares)))[0]


def codec_floor(values: Array, chunk_side: int, decodes: bool) -> float:
    """zstd's time to decode the chunks into new memory, or to encode them, with no file and no layout."""
    import numcodecs

    codec = numcodecs.Zstd(level=0)
    corners = [
        (row, column) for row in range(0, len(values), chunk_side) for column in range(0, SIDE, chunk_side)
    ]
    chunks = [values[row : row + chunk_side, column : column + chunk_side].copy() for row, column in corners]
    if decodes:
        return on_all_cores(codec.decode, list(map(codec.encode, chunks)))
    return on_all_cores(codec.encode, chunks)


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
        with result.against("zarrs") as peer, open_in_zarrs(path) as fast:
            peer.expect(np.array_equal(ours, peer.time(lambda: fast[...]).ravel()))
    result.floor = codec_floor(values, chunk_side, decodes=True)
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
        with result.against("zarrs") as peer, open_in_zarrs(path) as fast:
            peer.time(lambda: fast.set_basic_selection(..., values))
    result.floor = codec_floor(values, chunk_side, decodes=False)
    return result
