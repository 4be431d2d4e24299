"""TPC-H from DataFusion's Substrait plans, warm and cold, beside DuckDB on its own tables."""

import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.library import Library
from bench.race import MismatchError, time_best, time_once
from bench.report import figure, times
from bench.rows.tpch import python_module
from bench.tpch import workload


@dataclass(frozen=True)
class Row:
    name: str

    def milliseconds(
        self, sw: Any, tables: dict[str, Any], lazy: dict[str, Any], database: Any
    ) -> list[float]:
        """Ours warm, ours cold, and DuckDB's. Each includes reading the plan or the SQL, and making Arrow."""
        import pyarrow as pa

        query = workload.QUERIES[self.name]
        plan = workload.plan(query, tables)

        def run() -> Any:
            return pa.table(sw.from_substrait(plan, lazy))

        with sw.Context({"spotweld.cache.disk": "false"}):
            cold = time_once(run)[0]
            warm, ours = time_best(run)
        peer, theirs = time_best(lambda: database.sql(query).to_arrow_table())
        if not workload.is_same_answer(workload.rows_of(ours), workload.rows_of(theirs)):
            raise MismatchError(f"our answer to {self.name} differs from that of DuckDB")
        return [warm, cold, peer]


ROWS = tuple(map(Row, workload.QUERIES))


def line(name: str, warm: float, cold: float, peer: float) -> str:
    cells = [name, figure(warm), figure(cold), figure(peer), times(peer / warm), times(peer / cold)]
    return f"| {' | '.join(cells)} |"


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    sw = python_module(library)
    with tempfile.TemporaryDirectory() as folder:
        workload.generate(Path(folder), scale)
        tables = workload.read_tables(Path(folder))
    database = workload.load_into_duckdb(tables)
    lazy = {
        name: sw.lazy(table).persist() for name, table in tables.items()
    }  # No side's tables are built in its time.
    timings = {}
    for row in rows:
        print(f"timing {row.name}", file=sys.stderr, flush=True)
        timings[row.name] = row.milliseconds(sw, tables, lazy, database)
    timings["geometric mean"] = list(map(statistics.geometric_mean, zip(*timings.values(), strict=True)))
    heading = ["| query | warm, ms | cold, ms | DuckDB, ms | warm | cold |", "|---|--:|--:|--:|--:|--:|"]
    return "\n".join([*heading, *(line(name, *each) for name, each in timings.items())])
