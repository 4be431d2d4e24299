"""The speed-up that 64 cores would allow, worked out from the time of each task on one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench import growth
from bench.growth import Job
from bench.library import Library
from bench.race import RUNS
from bench.report import figure
from bench.rows import q6, relational

CORES = 64

FLOAT_GROUP = relational.GROUP.replace("values: vec[i64]", "values: vec[f64]").replace("i64, i64", "i64, f64")
SCATTER = """|keys: vec[i64], values: vec[f64]|
    result(for(zip(keys, values), vecmerger[f64, +](map(rangeiter(0L, 1000000L, 1L), |i| 0.0)),
               |sums, i, row| merge(sums, {row.$0 % 1000000L, row.$1})))"""


def relation(text: str, distinct: int, library: Library, scale: float) -> Job:
    keys, values = relational.make_input(distinct, scale).values()
    return partial(library.run, text, keys, values.astype(np.float64 if "f64" in text else np.int64))


def filtering(library: Library, scale: float) -> Job:
    return partial(library.q6, **q6.make_input(scale))


@dataclass(frozen=True)
class Row:
    name: str
    job: Callable[[Library, float], Job]

    def line(self, library: Library, scale: float) -> str:
        job = self.job(library.changed(simulated_cores=CORES), scale)
        times = []
        for _ in range(1 + RUNS):
            library.seconds_saved()
            start = time.thread_time()
            result = job()
            in_turn = 1e3 * (time.thread_time() - start)
            del result
            times.append((in_turn - 1e3 * library.seconds_saved(), in_turn))
        at_once, in_turn = min(times[1:])
        return f"| {self.name} | {figure(in_turn)} | {figure(at_once)} | {figure(in_turn / at_once)} |"


ROWS = (
    *(Row(row.name, row.job) for row in growth.ROWS if not row.name.startswith("dedup")),
    Row("q6", filtering),
    Row("group-10m", partial(relation, relational.GROUP, 10_000_000)),
    Row("float-group-10", partial(relation, FLOAT_GROUP, 10)),
    Row("float-group-100k", partial(relation, FLOAT_GROUP, 100_000)),
    Row("float-group-10m", partial(relation, FLOAT_GROUP, 10_000_000)),
    Row("scatter", partial(relation, SCATTER, 10_000_000)),
    Row("sort", partial(relation, relational.SORT, 10_000_000)),
)


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    heading = [f"| row | tasks in turn, ms | on {CORES} cores, ms | speed-up |", "|---|--:|--:|--:|"]
    return "\n".join([*heading, *(row.line(library, scale) for row in rows)])
