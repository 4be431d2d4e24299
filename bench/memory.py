"""Peak resident memory above the inputs, each as a multiple of what it should be bounded by."""

import ctypes
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from bench.library import Library, borrow_entries
from bench.race import MismatchError
from bench.report import figure
from bench.rows import chunked, csr, q6

T = TypeVar("T")

MEGABYTE = 1 << 20
MADV_PAGEOUT = 21


def resident(field: str) -> int:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(re.findall(rf"^{field}:\s*(\d+) kB$", status, re.MULTILINE)[0]) * 1024


def take_back_offered_pages() -> None:
    """As the system does when memory is short. A context offers it those of the buffers that it keeps."""
    mappings = Path("/proc/self/smaps").read_text(encoding="utf-8", errors="replace")
    for first, end, offered in re.findall(
        r"^(\w+)-(\w+) .*?^LazyFree:\s*(\d+)", mappings, re.MULTILINE | re.DOTALL
    ):
        if int(offered):
            start, size = int(first, 16), int(end, 16) - int(first, 16)
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), MADV_PAGEOUT)


def peak_of(library: Library, run: Callable[[Library], T]) -> tuple[int, T]:
    """Gives the most bytes that a run adds to the process, and its result."""
    for _ in range(2):
        run(library.changed())  # Starts threads, and leaves machine code on disk.
    fresh = library.changed()  # It has kept no buffers.
    return peak_during(lambda: run(fresh))


def peak_during(run: Callable[[], T]) -> tuple[int, T]:
    ctypes.CDLL(None).malloc_trim(0)  # Or what the first run freed would serve the second unseen.
    take_back_offered_pages()
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")  # Resets the peak.
    before = resident("VmRSS")
    result = run()
    return max(resident("VmHWM") - before, 0), result


def fused(library: Library, scale: float) -> tuple[int, int]:
    columns = q6.make_input(scale)
    return peak_of(library, lambda fresh: fresh.q6(**columns))[0], MEGABYTE


def matrix(order: csr.Order, is_stream: bool, library: Library, scale: float) -> tuple[int, int]:
    row_ids, column_ids, chunks = csr.make_input(order, scale)
    entries = borrow_entries(row_ids, column_ids, chunks)
    peak, arrays = peak_of(library, lambda fresh: fresh.accumulate(entries, is_stream))
    return peak, sum(array.nbytes for array in arrays)


def mapped(library: Library, scale: float) -> tuple[int, int]:
    given = csr.make_input("sorted", scale)
    indptr, indices, data = library.accumulate(borrow_entries(*given))
    peak, arrays = peak_of(library, lambda fresh: fresh.normalize_rows(indptr, indices, data, csr.COLUMNS))
    return peak, sum(array.nbytes for array in arrays)


def stored(library: Library, scale: float) -> tuple[int, int]:
    values = chunked.make_input(scale)
    side = 500
    with chunked.empty_array(values, side) as (path, array):
        array[...] = values
        peak, total = peak_of(library, lambda fresh: fresh.zarr_sum(path))
    if total != values.sum(dtype="f8"):
        raise MismatchError("our result differs from that of NumPy")
    return peak, side * side * values.itemsize * len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    at_most: float
    measure: Callable[[Library, float], tuple[int, int]]  # Gives the bytes of the peak, and of the unit.

    def line(self, library: Library, scale: float) -> str:
        peak, unit = self.measure(library, scale)
        cells = [self.name, figure(peak / MEGABYTE), self.unit, figure(peak / unit), f"{self.at_most:g}"]
        return "| " + " | ".join(cells) + " |"


ROWS = (
    Row("q6", "1 MiB", 16, fused),
    Row("csr-sorted", "the result", 1.25, partial(matrix, "sorted", False)),
    Row("csr-tiled", "the result", 1.25, partial(matrix, "tiled", False)),
    Row("csr-shuffled", "the result", 1.5, partial(matrix, "shuffled", False)),
    Row("csr-stream-sorted", "the result", 1.25, partial(matrix, "sorted", True)),
    Row("csr-stream", "the result", 1.5, partial(matrix, "shuffled", True)),
    Row("sparse-map", "the result", 1.1, mapped),
    Row("chunked-sum", "a chunk for each thread", 4, stored),
)


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    heading = ["| row | peak, MiB | unit | peak, in units | at most |", "|---|--:|---|--:|--:|"]
    return "\n".join([*heading, *(row.line(library, scale) for row in rows)])
