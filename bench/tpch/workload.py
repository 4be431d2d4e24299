"""TPC-H's tables from tpchgen-cli, its queries as DataFusion's Substrait plans, and DuckDB's answers."""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
QUERIES: dict[str, str] = dict(
    re.findall(r"^-- (q\d+):.*\n([^;]+);", Path(__file__).with_name("queries.sql").read_text(), re.MULTILINE)
)


def generate(folder: Path, scale: float) -> None:
    """Writes a Parquet file for each table."""
    program = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([program, "parquet", "--quiet", f"-s={scale}", f"--output-dir={folder}"], check=True)


def read_tables(folder: Path) -> dict[str, Any]:
    import pyarrow.parquet as pq

    return {name: pq.read_table(folder / f"{name}.parquet") for name in TABLES}


def plan(query: str, tables: Mapping[str, Any]) -> bytes:
    """DataFusion's optimised plan of a query over Arrow tables, of which it sees only the schemas."""
    import datafusion
    import pyarrow as pa
    from datafusion.substrait import Producer

    config = datafusion.SessionConfig().set("datafusion.sql_parser.parse_float_as_decimal", "true")
    session = datafusion.SessionContext(config)
    for name, table in tables.items():
        session.register_record_batches(name, [[pa.RecordBatch.from_pylist([], table.schema)]])
    return bytes(Producer.to_substrait_plan(session.sql(query).optimized_logical_plan(), session).encode())


def load_into_duckdb(tables: Mapping[str, Any]) -> Any:
    """A database with its own copy of each table."""
    import duckdb

    database = duckdb.connect()
    for name, table in tables.items():
        database.from_arrow(table).create(name)
    return database


def rows_of(table: Any) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def is_same_answer(ours: Sequence[Sequence[Any]], duckdbs: Sequence[Sequence[Any]]) -> bool:
    """A quotient or a mean is a float in DuckDB. As a plan's decimal, it must agree to its last place."""

    def agrees(x: Any, y: Any) -> bool:
        if isinstance(x, Decimal) and isinstance(y, float):
            return abs(float(x) - y) <= max(10.0 ** int(x.as_tuple().exponent), abs(y) * 1e-14)
        return bool(x == y)

    return len(ours) == len(duckdbs) and all(
        len(a) == len(b) and all(map(agrees, a, b)) for a, b in zip(ours, duckdbs, strict=True)
    )
