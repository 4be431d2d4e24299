"""Jobs under a memory limit of a quarter of their input, beside the same jobs in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench.library import Library
from bench.memory import MEGABYTE, peak_of
from bench.race import RUNS, MismatchError, same_arrays, scaled, time_best
from bench.report import figure, times

ROW_COUNT = 40_000_000
SMALLEST_LIMIT = 8 * MEGABYTE  # What a task sorts or merges at once must fit.

# The results would not fit the limit, so each is built and then read, in order, into one number.
PROGRAM = """|keys: vec[i64], values: vec[i64]| let built = {};
    result(for(built, merger[i64, +], |total, i, x| merge(total, i * ({}))))"""
SUMS = "result(for(zip(keys, values), dictmerger[i64, i64, +], |sums, i, row| merge(sums, row)))"
CSR = """result(for(zip(keys, values), partitioner[{i32, f32}](len(keys) / 100L), |rows, i, entry|
    merge(rows, {entry.$0 % (len(keys) / 100L), {i32(entry.$0), f32(entry.$1)}})))"""
ROW_DIGEST = (
    "result(for(x, merger[i64, +], |total, j, entry| merge(total, j * i64(entry.$0) + i64(entry.$1))))"
)


@dataclass(frozen=True)
class Row:
    name: str
    built: str
    digest: str

    def line(self, library: Library, scale: float) -> str:
        random = np.random.default_rng(0)
        count = scaled(ROW_COUNT, scale)
        keys = random.choice(random.integers(2**62, size=count // 2), size=count)
        columns = (keys, random.integers(1000, size=count))
        limit = max(2 * keys.nbytes // 4, SMALLEST_LIMIT)
        limited = library.changed(memory_limit=limit)
        text = PROGRAM.format(self.built, self.digest)
        in_memory, expected = time_best(partial(library.run, text, *columns))
        spilling, found = time_best(partial(limited.run, text, *columns))
        if not same_arrays(found, expected):
            raise MismatchError("the result differs from that in memory")
        spilled = limited.bytes_spilled() / (1 + RUNS)
        peak = peak_of(limited, lambda fresh: fresh.run(text, *columns))[0]
        sizes = [figure(each / MEGABYTE) for each in (limit, peak, spilled)]
        cells = [self.name, figure(in_memory), figure(spilling), times(spilling / in_memory), *sizes]
        return "| " + " | ".join(cells) + " |"


ROWS = (
    Row("group-by", f"tovec({SUMS})", "x.$0 + x.$1"),
    Row("join", f"(let sums = {SUMS}; map(keys, |key| lookup(sums, key)))", "x"),
    Row("sort", "sort(zip(keys, values), |a, b| i32(a.$0 > b.$0))", "x.$0 + x.$1"),
    Row("csr", CSR, ROW_DIGEST),
)


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    heading = [
        "| row | in memory, ms | spilling, ms | ratio | limit, MiB | resident, MiB | spilled, MiB |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    return "\n".join([*heading, *(row.line(library, scale) for row in rows)])
