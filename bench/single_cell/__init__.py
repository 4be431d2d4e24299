"""The manual's single-cell analysis, from file to file. Each side's second run counts."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.library import Library
from bench.memory import MEGABYTE, peak_during
from bench.race import MismatchError, scaled, time_once
from bench.report import figure, times
from bench.rows.tpch import python_module
from bench.single_cell.analyses import OURS, SCANPYS, differences, run_page, run_scanpy
from bench.single_cell.atlas import write_atlas

FULL_CELLS = 100_000
LIMIT = 512 * MEGABYTE


@contextlib.contextmanager
def in_folder_with_atlas(cells: int) -> Iterator[str]:
    """Gives a description of the atlas."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        entries = write_atlas(Path("atlas.h5ad"), cells)
        yield f"{cells:,} cells, {figure(entries / 1e6)} M entries"


def second_run(run: Callable[[], None], output: str) -> float:
    """In seconds."""
    run()
    Path(output).unlink()
    return time_once(run)[0] / 1e3


def beside_scanpy(sw: Any, cells: int) -> list[str]:
    with in_folder_with_atlas(cells) as atlas, sw.Context():
        ours, theirs = second_run(run_page, OURS), second_run(run_scanpy, SCANPYS)
        if wrong := differences():
            raise MismatchError(f"our result differs from that of scanpy in {', '.join(wrong)}")
    return [atlas, figure(ours), f"scanpy takes {figure(theirs)} s, so we are {times(theirs / ours)} as fast"]


def ten_times(sw: Any, cells: int) -> list[str]:
    with in_folder_with_atlas(cells), sw.Context(memory_limit=LIMIT):
        usual = second_run(run_page, OURS)
    with in_folder_with_atlas(10 * cells) as atlas, sw.Context(memory_limit=LIMIT) as context:
        peak, (milliseconds, _) = peak_during(lambda: time_once(run_page))
        spilled = context.statistics()["bytes_spilled"]
    seconds = milliseconds / 1e3
    memory = f"adds {figure(peak / MEGABYTE)} MiB to the process, and spills {figure(spilled / MEGABYTE)} MiB"
    return [
        atlas,
        figure(seconds),
        f"{times(seconds / usual)} the time of a tenth. Under 512 MiB it {memory}",
    ]


@dataclass(frozen=True)
class Row:
    name: str
    measure: Callable[[Any, int], list[str]]


ROWS = (Row("scanpy", beside_scanpy), Row("ten-times", ten_times))


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    sw, cells = python_module(library), scaled(FULL_CELLS, scale)
    lines = ["| " + " | ".join([row.name, *row.measure(sw, cells)]) + " |" for row in rows]
    return "\n".join(["| row | atlas | ours, s | |", "|---|---|--:|---|", *lines])
