"""Times Spotweld beside its peers on the same input, compares their results, and prints a Markdown table."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import (
    arrays,
    chart,
    cores,
    extension,
    gpu,
    growth,
    memory,
    single_cell,
    sparse,
    spill,
    tables,
    tpch,
)
from bench.library import Library, NotBuiltError
from bench.plain import Plain
from bench.race import RUNS, MismatchError, Race, scaled, time_best
from bench.report import Line, describe_cpu, report, table_row
from bench.rows import (
    chain,
    chunked,
    crop,
    csr,
    dedup,
    engines,
    gpu_arrays,
    gpu_matrices,
    haversine,
    loader,
    minhash,
    parse,
    pipeline,
    q1,
    q6,
    reindex,
    relational,
    skew,
    small,
    texts,
)
from bench.rows import tpch as lineitem


@dataclass(frozen=True)
class Row:
    name: str
    must_reach: float  # The target, in times the speed of the fastest peer.
    race: Callable[[Library, float], Race]


def on_avx2(race: Callable[[Library, float], Race], library: Library, scale: float) -> Race:
    """Only we give up the wider vectors, so what was written for this CPU is no target."""
    result = race(library.changed(vector_bits=256), scale)
    result.peers = [peer for peer in result.peers if peer.is_packaged]
    return result


ROWS = (
    Row("reindex-dense", 3, partial(reindex.race, "dense")),
    Row("reindex-sparse", 3, partial(reindex.race, "sparse")),
    Row("csr-sorted", 4, partial(csr.race, "sorted")),
    Row("csr-tiled", 4, partial(csr.race, "tiled")),
    Row("csr-shuffled", 3, partial(csr.race, "shuffled")),
    Row("minhash-short", 70, partial(minhash.race, minhash.SHORT)),
    Row("minhash-long", 500, partial(minhash.race, minhash.LONG)),
    Row("texts", 1, texts.race),
    Row("dedup", 1, dedup.real),
    Row("dedup-templated", 1, dedup.templated),
    Row("crop", 6, partial(crop.race, None)),
    Row("end-to-end", 1, pipeline.race),
    Row("q6", 2, q6.race),
    Row("q1", 4, q1.race),
    Row("tpch-q6", 1.5, partial(lineitem.race, 6)),
    Row("tpch-q1", 1.5, partial(lineitem.race, 1)),
    Row("haversine", 6, haversine.race),
    Row("first-result", 25, haversine.cold),
    Row("small-call", 1, small.race),
    Row("chunked-read-large", 1, partial(chunked.read, chunked.LARGE_CHUNK)),
    Row("chunked-read-small", 1, partial(chunked.read, chunked.SMALL_CHUNK)),
    Row("chunked-write-large", 1, partial(chunked.write, chunked.LARGE_CHUNK)),
    Row("chunked-write-small", 1, partial(chunked.write, chunked.SMALL_CHUNK)),
    Row("loader-sparse", 2, partial(loader.stored, False)),
    Row("loader-dense", 2, partial(loader.stored, True)),
    Row("loader-memory", 1, loader.in_memory),
    Row("parse", 1, parse.race),
    Row("group-10", 1, partial(relational.group, 10, "even")),
    Row("group-100k", 1, partial(relational.group, 100_000, "even")),
    Row("group-10m", 1, partial(relational.group, 10_000_000, "even")),
    Row("sort", 1, relational.sort),
    Row("duckdb-scalar", 3, partial(engines.in_duckdb, False)),
    Row("duckdb-aggregate", 3, partial(engines.in_duckdb, True)),
    Row("acero", 3, partial(engines.in_acero, "Acero")),
    Row("gandiva", 1, partial(engines.in_acero, "Gandiva")),
    *(
        Row(f"first-batch-{count}", 2, partial(engines.first_batch, "operators", count))
        for count in (10, 100, 1000)
    ),
    Row("first-batch-wide", 2, partial(engines.first_batch, "columns", 200)),
    Row("chain", 1, chain.race),
    Row("huge-row-csr", 1, partial(csr.race, "huge-row")),
    Row("huge-row-crop", 1, partial(crop.race, "huge-row")),
    Row("huge-row-matvec", 1, partial(skew.matvec, "huge-row")),
    Row("zipf-csr", 1, partial(csr.race, "zipf")),
    Row("zipf-crop", 1, partial(crop.race, "zipf")),
    Row("zipf-matvec", 1, partial(skew.matvec, "zipf")),
    Row("zipf-group", 1, partial(relational.group, 1_000_000, "zipf")),
    Row("steps-reindex", 1, partial(reindex.race, "steps")),
    Row("steps-group", 1, partial(relational.group, 100_000, "steps")),
    Row("small-chunks-csr", 1, partial(csr.race, "small-chunks")),
    Row("small-chunks-q6", 1, q6.in_small_chunks),
    Row("nulls-q6", 1, q6.with_nulls),
    Row("avx2-reindex", 1, partial(on_avx2, partial(reindex.race, "sparse"))),
    Row("avx2-csr", 1, partial(on_avx2, partial(csr.race, "tiled"))),
    Row("avx2-minhash", 1, partial(on_avx2, partial(minhash.race, minhash.SHORT))),
    Row("avx2-crop", 1, partial(on_avx2, partial(crop.race, None))),
    Row("avx2-q1", 1, partial(on_avx2, q1.race)),
    Row("avx2-haversine", 1, partial(on_avx2, haversine.race)),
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


# Tables with columns of their own. Each module has `ROWS` and `report`.
TABLES = {
    "arrays": (arrays, "time NumPy's everyday work from Python"),
    "tables": (tables, "time everyday work on tables from Python"),
    "sparse": (sparse, "time everyday work on a sparse matrix from Python"),
    "single-cell": (single_cell, "time the manual's single-cell analysis"),
    "extension": (extension, "time ordinary SQL through the DuckDB extension"),
    "tpch": (tpch, "time TPC-H's queries from Substrait plans"),
    "memory": (memory, "measure peak memory"),
    "growth": (growth, "try inputs ten times as large"),
    "spill": (spill, "run within a quarter of the input's size"),
    "cores": (cores, f"work out the speed-up on {cores.CORES} cores"),
}


def read_bandwidth(library: Library, scale: float) -> float:
    """In bytes a millisecond, from a sum of 1 GB on all cores."""
    numbers = np.ones(scaled(125_000_000, scale), np.int64)  # With a power of two, the streams would collide.
    milliseconds, total = time_best(partial(Plain(library.build).sum, numbers))
    return total * numbers.itemsize / milliseconds


def names(rows: Sequence[Any]) -> str:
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
    for option, (module, purpose) in TABLES.items():
        mode.add_argument(
            f"--{option}",
            dest="table",
            action="store_const",
            const=module,
            help=f"{purpose}, with the rows {names(module.ROWS)}",
        )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the ratios, as .svg or .png")
    parser.add_argument("--scale", type=float, default=1.0, help="the fraction of the full input to use")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder to time")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    rows = GPU_ROWS if arguments.gpu else ROWS
    known = arguments.table.ROWS if arguments.table else rows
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
    if arguments.table:
        whole = {row.name for row in known} & set(prefixes)  # So q1 does not bring q10.
        starts = tuple(set(prefixes) - whole) if prefixes else ""
        chosen = [row for row in known if row.name in whole or row.name.startswith(starts)]
        print(f"{machine}.\n\n{arguments.table.report(chosen, library, arguments.scale)}")
        return 0
    bandwidth = None if arguments.gpu else read_bandwidth(library, arguments.scale)
    lines = []
    status = 0
    for row in rows:
        if not row.name.startswith(prefixes):
            continue
        print(f"timing {row.name}", file=sys.stderr, flush=True)
        try:
            lines.append(Line(row.name, row.must_reach, row.race(library, arguments.scale)))
            print(table_row(lines[-1], bandwidth), file=sys.stderr, flush=True)
        except NotBuiltError as error:
            print(f"{row.name} skipped: {error}", file=sys.stderr)
        except (ImportError, MismatchError, RuntimeError) as error:
            print(f"{row.name}: {error}", file=sys.stderr)
            status = 1
    print(report(lines, machine, runs, arguments.scale, bandwidth))
    if arguments.chart:
        chart.draw(lines, machine, arguments.chart)
    return status


if __name__ == "__main__":
    sys.exit(main())
