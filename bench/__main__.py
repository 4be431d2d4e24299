"""Times Spotweld beside its peers on the same input, compares their results, and prints a Markdown table."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import gpu, memory
from bench.library import Library, NotBuiltError
from bench.race import RUNS, MismatchError, Race
from bench.report import Line, describe_cpu, report, table_row
from bench.rows import (
    chain,
    chunked,
    crop,
    csr,
    engines,
    gpu_arrays,
    gpu_matrices,
    minhash,
    q6,
    reindex,
    relational,
    texts,
)


@dataclass(frozen=True)
class Row:
    name: str
    must_reach: float  # The target, in times the speed of the fastest peer.
    race: Callable[[Library, float], Race]


ROWS = (
    Row("reindex-dense", 3, partial(reindex.race, "dense")),
    Row("reindex-sparse", 3, partial(reindex.race, "sparse")),
    Row("csr-sorted", 4, partial(csr.race, "sorted")),
    Row("csr-tiled", 4, partial(csr.race, "tiled")),
    Row("csr-shuffled", 3, partial(csr.race, "shuffled")),
    Row("minhash-short", 70, partial(minhash.race, minhash.SHORT)),
    Row("minhash-long", 500, partial(minhash.race, minhash.LONG)),
    Row("texts", 1, texts.race),
    Row("crop", 6, crop.race),
    Row("q6", 2, q6.race),
    Row("chunked-read-large", 1, partial(chunked.read, chunked.LARGE_CHUNK)),
    Row("chunked-read-small", 1, partial(chunked.read, chunked.SMALL_CHUNK)),
    Row("chunked-write-large", 1, partial(chunked.write, chunked.LARGE_CHUNK)),
    Row("chunked-write-small", 1, partial(chunked.write, chunked.SMALL_CHUNK)),
    Row("group-10", 1, partial(relational.group, 10)),
    Row("group-100k", 1, partial(relational.group, 100_000)),
    Row("group-10m", 1, partial(relational.group, 10_000_000)),
    Row("sort", 1, relational.sort),
    Row("duckdb-scalar", 3, partial(engines.in_duckdb, False)),
    Row("duckdb-aggregate", 3, partial(engines.in_duckdb, True)),
    Row("acero", 3, partial(engines.in_acero, "Acero")),
    Row("gandiva", 1, partial(engines.in_acero, "Gandiva")),
    Row("chain", 1, chain.race),
)

GPU_ROWS = (
    Row("map", 0.8, gpu_arrays.multiply),
    Row("reduce", 0.8, gpu_arrays.total),
    Row("csr-sorted", 1.5, partial(gpu_matrices.to_csr, "sorted")),
    Row("csr-shuffled", 1.5, partial(gpu_matrices.to_csr, "shuffled")),
    Row("minhash-long", 1, gpu_matrices.sign),
    Row("filter", 1, gpu_arrays.keep_half),
    Row("scan", 1, gpu_arrays.running_total),
    Row("group-10", 1, partial(gpu_arrays.group, 10)),
    Row("group-100k", 1, partial(gpu_arrays.group, 100_000)),
    Row("group-10m", 1, partial(gpu_arrays.group, 10_000_000)),
    Row("sort", 1, gpu_arrays.sort),
    Row("host-map", 1, gpu_arrays.multiply_from_host),
)


def names(rows: Sequence[Row | memory.Row]) -> str:
    return ", ".join(row.name for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"{names(ROWS)}, or the start of one (default: all)"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--gpu", action="store_true", help=f"time GPU 0 beside CuPy, with the rows {names(GPU_ROWS)}"
    )
    mode.add_argument(
        "--memory", action="store_true", help=f"measure peak memory, with the rows {names(memory.ROWS)}"
    )
    parser.add_argument("--scale", type=float, default=1.0, help="the fraction of the full input to use")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder to time")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    rows = GPU_ROWS if arguments.gpu else ROWS
    known = memory.ROWS if arguments.memory else rows
    for wanted in arguments.rows:
        if not any(row.name.startswith(wanted) for row in known):
            parser.error(f"no row is called {wanted}; there are {names(known)}")
    prefixes = tuple(arguments.rows) or ""
    machine, runs = describe_cpu(), RUNS
    if arguments.gpu:
        try:
            machine, runs = f"{gpu.describe_gpu()}; {machine}", gpu.RUNS
        except gpu.MissingError as error:
            print(f"the GPU rows cannot run: {error}", file=sys.stderr)
            return 1

    library = Library(arguments.build)
    if arguments.memory:
        measured = [row for row in memory.ROWS if row.name.startswith(prefixes)]
        print(f"{machine}.\n\n{memory.report(measured, library, arguments.scale)}")
        return 0
    lines = []
    status = 0
    for row in rows:
        if not row.name.startswith(prefixes):
            continue
        print(f"timing {row.name}", file=sys.stderr, flush=True)
        try:
            lines.append(Line(row.name, row.must_reach, row.race(library, arguments.scale)))
            print(table_row(lines[-1]), file=sys.stderr, flush=True)
        except NotBuiltError as error:
            print(f"{row.name} skipped: {error}", file=sys.stderr)
        except (ImportError, MismatchError, RuntimeError) as error:
            print(f"{row.name}: {error}", file=sys.stderr)
            status = 1
    print(report(lines, machine, runs, arguments.scale))
    return status


if __name__ == "__main__":
    sys.exit(main())
