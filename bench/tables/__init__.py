"""Everyday work on tables from Python. Our time includes building the graph, and making an Arrow table."""

import statistics
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from bench.library import Library
from bench.race import Race, scaled, time_best
from bench.report import Line, details, figure, times
from bench.rows.tpch import python_module
from bench.tables.jobs import FULL_SIZE, JOBS, Job, make_tables

ROWS = JOBS


def agrees(job: Job, ours: Any, theirs: Any) -> bool:
    """Columns go by position, and only their values count."""
    if ours.shape != theirs.shape:
        return False
    names = [*job.order, *(f"column {i}" for i in range(len(job.order), ours.num_columns))]
    columns = []
    for table in ours, theirs:
        plain = table.rename_columns(names).cast(ours.rename_columns(names).schema)
        columns.append(plain.sort_by([(key, "ascending") for key in job.order]) if job.order else plain)
    return all(
        np.allclose(x.to_numpy(), y.to_numpy(), 1e-9) if str(x.type) == "double" else x.equals(y)
        for x, y in zip(columns[0].columns, columns[1].columns, strict=True)
    )


Runner = Callable[[Job], Any]


def in_duckdb(sales: Any, items: Any) -> Runner:
    import duckdb

    database = duckdb.connect()
    database.from_arrow(sales).create("sales")
    database.from_arrow(items).create("items")
    return lambda job: database.sql(job.sql).to_arrow_table()


def in_polars(sales: Any, items: Any) -> Runner:
    import polars

    frames = polars.DataFrame(sales).lazy(), polars.DataFrame(items).lazy()
    return lambda job: job.polars(polars, *frames).collect()


def in_arrow(sales: Any, items: Any) -> Runner:
    import pyarrow.compute

    return lambda job: job.arrow and job.arrow(pyarrow.compute, sales, items)


PEERS = {"DuckDB": in_duckdb, "Polars": in_polars, "Arrow": in_arrow}


def table_row(line: Line) -> str:
    rival = min(line.race.peers, key=lambda peer: peer.milliseconds)
    ours = figure(line.race.milliseconds)
    return (
        f"| {line.name} | {ours} | {rival.name} | {figure(rival.milliseconds)} | {times(line.ratio(rival))} |"
    )


def report(rows: Sequence[Job], library: Library, scale: float) -> str:
    import pyarrow as pa

    sw = python_module(library)
    tables = make_tables(scaled(FULL_SIZE, scale))
    runner = cache(lambda name: PEERS[name](*tables))  # Each makes its own copy of the tables beforehand.

    def measure(job: Job) -> Line:
        milliseconds, ours = time_best(lambda: pa.table(job.ours(sw, *map(sw.lazy, tables))))
        race = Race(milliseconds)
        for name in PEERS:
            if name != "Arrow" or job.arrow is not None:
                with race.against(name) as peer:
                    peer.expect(agrees(job, ours, pa.table(peer.time(partial(runner(name), job)))))
        line = Line(job.name, 1, race)
        print(table_row(line), file=sys.stderr, flush=True)
        return line

    lines = list(map(measure, rows))
    mean = statistics.geometric_mean(min(map(line.ratio, line.race.peers)) for line in lines)
    return "\n".join(
        [
            "| row | ours, ms | fastest peer | peer, ms | ratio |",
            "|---|--:|---|--:|--:|",
            *map(table_row, lines),
            f"| geometric mean | | | | {times(mean)} |",
            "",
            *map(details, lines),
        ]
    )
