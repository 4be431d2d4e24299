"""Everyday work on a sparse matrix from Python, beside SciPy. Our time includes building the graph."""

import statistics
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from bench.library import Library
from bench.race import Race, scaled, time_best
from bench.report import Line, figure, times
from bench.rows.tpch import python_module
from bench.sparse.jobs import FULL_ROWS, JOBS, PER_ROW, Job, make_counts, make_operands

ROWS = JOBS


def agrees(ours: Any, theirs: Any) -> bool:
    if ours.shape != theirs.shape:
        return False
    if isinstance(ours, np.ndarray):
        return np.allclose(ours, theirs, 1e-3, 1e-6)
    same_places = np.array_equal(ours.indptr, theirs.indptr) and np.array_equal(ours.indices, theirs.indices)
    return same_places and np.allclose(ours.data, theirs.data, 1e-5)


def table_row(line: Line) -> str:
    (peer,) = line.race.peers
    cells = line.name, figure(line.race.milliseconds), figure(peer.milliseconds), times(line.ratio(peer))
    return "| " + " | ".join(cells) + " |"


def report(rows: Sequence[Job], library: Library, scale: float) -> str:
    import scipy.sparse

    sw = python_module(library)
    counts = make_counts(scaled(FULL_ROWS, scale), PER_ROW)
    operands, by_columns = make_operands(counts.shape[0]), cache(counts.tocsc)

    def measure(job: Job) -> Line:
        matrix = by_columns() if job.is_by_columns else counts
        milliseconds, ours = time_best(lambda: job.ours(sw, sw.lazy(matrix), operands).evaluate())
        race = Race(milliseconds)
        with race.against("SciPy") as peer:
            peer.expect(agrees(ours, peer.time(lambda: job.scipy(scipy.sparse, matrix, operands))))
        line = Line(job.name, 1, race)
        print(table_row(line), file=sys.stderr, flush=True)
        return line

    lines = list(map(measure, rows))
    mean = statistics.geometric_mean(line.ratio(line.race.peers[0]) for line in lines)
    heading = ["| row | ours, ms | SciPy, ms | ratio |", "|---|--:|--:|--:|"]
    return "\n".join([*heading, *map(table_row, lines), f"| geometric mean | | | {times(mean)} |"])
