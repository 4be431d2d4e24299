"""NumPy's everyday work on lazy arrays, from Python and C++. Our time includes building the graph."""

import math
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.arrays.inputs import FULL_SIZE, made
from bench.arrays.jobs import AXES, FLAT, PROGRAMS, Job
from bench.arrays.peers import PEERS, Run, floor
from bench.library import Array, Library
from bench.race import RUNS, MismatchError, Peer, Race, scaled, time_best, time_once
from bench.report import Line, details, figure, times
from bench.rows.tpch import python_module

FLOOR_SLACK = 1.25
SMALL_SIZE = FULL_SIZE // 100
CALL_SIZE = 2000


@dataclass(frozen=True)
class Family:
    prefix: str
    size: int
    calls: int  # In one timed run.
    least: float  # The target of each row.
    mean: float | None  # That of their geometric mean.
    is_beside_numpy: bool = False  # Or else beside the fastest peer.
    is_compiled: bool = False


@dataclass(frozen=True)
class Row:
    family: Family
    job: Job

    @property
    def name(self) -> str:
        return f"{self.family.prefix}-{self.job.name}"


_CALL = Job("sum", "doubles positive doubles'", lambda a, b, c: (a * b + c).sum())
FAMILIES = {
    Family("flat", FULL_SIZE, 1, 1, 2): FLAT,
    Family("axes", FULL_SIZE, 1, 1, 2): AXES,
    Family("small-flat", SMALL_SIZE, 10, 1, 2): FLAT,
    Family("small-axes", SMALL_SIZE, 10, 1, 2): AXES,
    Family("program", FULL_SIZE, 1, 1, 3, is_beside_numpy=True): PROGRAMS,
    Family("call-lazy", CALL_SIZE, 2000, 0.15, None, is_beside_numpy=True): (_CALL,),
    Family("call-compiled", CALL_SIZE, 2000, 1, None, is_beside_numpy=True, is_compiled=True): (_CALL,),
}
ROWS = tuple(Row(family, job) for family, jobs in FAMILIES.items() for job in jobs)


@dataclass(frozen=True)
class Result:
    row: Row
    race: Race
    floor: float | None
    from_cpp: float | None  # In milliseconds.

    @property
    def rival(self) -> Peer:
        peers = self.race.peers
        return peers[0] if self.row.family.is_beside_numpy else min(peers, key=lambda peer: peer.milliseconds)

    @property
    def ratio(self) -> float:
        return self.rival.milliseconds / self.race.milliseconds

    @property
    def is_short(self) -> bool:
        is_at_floor = self.floor is not None and self.race.milliseconds <= FLOOR_SLACK * self.floor
        return self.ratio < self.row.family.least and not is_at_floor


def agrees(ours: Any, theirs: Any) -> bool:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.shape != theirs.shape or ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    slack = 1e-4 if ours.dtype == np.float32 else 1e-9
    step = 1 + ours.size // 100_000
    return np.allclose(ours.flat[::step], theirs.flat[::step], slack, slack)


def repeated(run: Run, calls: int) -> Run:
    def run_all() -> Any:
        for _ in range(calls - 1):
            run()
        return run()

    return run_all


def time_peer(run: Run, fastest: float) -> tuple[float, Any]:
    """One that is slow, and far behind the `fastest` so far, runs only once."""
    milliseconds, result = time_once(run)
    if milliseconds > max(300, 3 * fastest):
        return milliseconds, result
    del result
    return (
        time_best(run)
        if milliseconds < 300
        else min((time_once(run) for _ in range(RUNS - 1)), key=lambda timed: timed[0])
    )


def time_cpp(library: Library, name: str, inputs: Sequence[Array], calls: int, expected: Any) -> float:
    milliseconds, result = time_best(lambda: library.array_job(name, inputs, calls))
    if not agrees(np.ravel(expected), result):
        raise MismatchError(f"{name}: C++ and Python disagree")
    return milliseconds / calls


def measure(row: Row, sw: Any, library: Library, scale: float) -> Result:
    family, job = row.family, row.job
    size = family.size if family.size == CALL_SIZE else scaled(family.size, scale)
    inputs, calls = [made(name, size) for name in job.inputs.split()], scaled(family.calls, scale)
    program = sw.compile(job.function, *["vec[f64]"] * len(inputs)) if family.is_compiled else None

    def run() -> Any:
        return job.function(*map(sw.lazy, inputs)).evaluate() if program is None else program(*inputs)

    time.sleep(0.1)  # The threads of the last row's peers spin for a while.
    milliseconds, ours = time_best(repeated(run, calls))
    has_cpp = family.size != CALL_SIZE and library.has_array_job(job.name)
    from_cpp = time_cpp(library, job.name, inputs, calls, ours) if has_cpp else None
    has_floor = job.only_moves and family.size == FULL_SIZE
    least = time_best(floor(sum(one.nbytes for one in inputs), ours.nbytes))[0] if has_floor else None
    race = Race(milliseconds / calls)
    for name, prepare in PEERS.items():
        try:
            theirs = prepare(row.name.removeprefix("small-"), job, inputs)
        except ImportError:
            race.notes.append(f"{name} is not installed")
            continue
        if theirs is not None:
            fastest = min((peer.milliseconds for peer in race.peers), default=math.inf) * calls
            with race.against(name) as peer:
                milliseconds, result = time_peer(repeated(theirs, calls), fastest)
                peer.milliseconds = milliseconds / calls
                peer.expect(agrees(ours, result))
    return Result(row, race, least, from_cpp)


def duration(milliseconds: float) -> str:
    return figure(milliseconds) if milliseconds >= 0.1 else f"{milliseconds:.2g}"


def table_row(result: Result) -> str:
    ours, rival = result.race.milliseconds, result.rival
    cells = [
        result.row.name,
        duration(ours),
        times(result.race.peers[0].milliseconds / ours),
        rival.name,
        duration(rival.milliseconds),
        times(result.ratio),
        "" if result.from_cpp is None else times(rival.milliseconds / result.from_cpp),
        "" if result.floor is None else duration(result.floor),
    ]
    return "| " + " | ".join(cells) + " |"


def summary(family: Family, results: Sequence[Result]) -> str:
    mean = statistics.geometric_mean(result.ratio for result in results)
    beside_numpy = statistics.geometric_mean(
        one.race.peers[0].milliseconds / one.race.milliseconds for one in results
    )
    short = ", ".join(result.row.job.name for result in results if result.is_short)
    cells = [
        family.prefix,
        str(len(results)),
        times(beside_numpy),
        times(mean),
        f"{family.mean or family.least:g}x",
        short,
    ]
    return "| " + " | ".join(cells) + " |"


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    sw, results = python_module(library), []
    for row in rows:
        results.append(measure(row, sw, library, scale))
        print(table_row(results[-1]), file=sys.stderr, flush=True)
    groups = {family: [one for one in results if one.row.family == family] for family in FAMILIES}
    return "\n".join(
        [
            "| row | ours, ms | over NumPy | peer | peer, ms | ratio | from C++ | floor, ms |",
            "|---|--:|--:|---|--:|--:|--:|--:|",
            *map(table_row, results),
            "",
            *(details(Line(one.row.name, one.row.family.least, one.race)) for one in results),
            "",
            "| family | rows | mean over NumPy | mean ratio | target | rows that fall short |",
            "|---|--:|--:|--:|--:|---|",
            *(summary(family, group) for family, group in groups.items() if group),
            *(["", f"Inputs are {scale:g} of full size, so the targets do not apply."] if scale != 1 else []),
        ]
    )
