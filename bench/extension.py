"""Ordinary SQL through the DuckDB extension, beside DuckDB's own functions on the same table."""

import math
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bench.library import Library
from bench.race import Race, scaled, time_best
from bench.report import Line, figure, times

FULL_SIZE = 10_000_000

SALES = """CREATE TABLE sales AS SELECT
    (hash(i, 1) % 100)::INTEGER AS amount, (hash(i, 2) % 100000)::BIGINT AS cents,
    hash(i, 3) % 10000 / 100 AS price,
    CASE WHEN hash(i, 4) % 50 > 0 THEN hash(i, 5) % 30 / 100 END AS discount,
    (hash(i, 6) % 100000 * 0.01)::DECIMAL(12, 2) AS cost, 'item ' || hash(i, 7) % 9999999 AS name,
    'delivered to door number ' || hash(i, 8) % 9999999 AS note,
    (hash(i, 9) % 8)::INTEGER AS region, (hash(i, 10) % 100000)::INTEGER AS shop,
    (hash(i, 11) % 2000000)::INTEGER AS customer
FROM range({rows}) AS numbers(i)"""


@dataclass(frozen=True)
class Job:
    name: str
    ours: str
    theirs: str
    query: str = "SELECT sum({}) FROM sales"  # It gives one number.


def grouped(key: str) -> str:
    return f"SELECT sum(total * ({key} % 7 + 1)) FROM (SELECT {key}, {{}} AS total FROM sales GROUP BY {key})"


OF_TEXT = "SELECT bit_xor(hash({})) FROM sales"
ROWS = (
    Job("double", "spotweld_double('a * 2', price)", "price * 2"),
    Job("integers", "spotweld_bigint('a * b + 7', cents, amount)", "cents * amount + 7"),
    Job(
        "nulls",
        "spotweld_double('a * b * (1 - c)', amount, price, discount)",
        "amount * price * (1 - discount)",
    ),
    Job("decimals", "spotweld_decimal_2('a * b', cost, amount)", "cost * amount"),
    Job(
        "case",
        "spotweld_double('if(a > 50, b * 0.9, b)', amount, price)",
        "if(amount > 50, price * 0.9, price)",
    ),
    Job("length", "spotweld_bigint('charlen(a)', note)", "length(note)"),
    Job(
        "contains", "spotweld_boolean('contains(a, \"42\")', note)::INTEGER", "contains(note, '42')::INTEGER"
    ),
    Job("upper", "spotweld_varchar('upper(a)', name)", "upper(name)", OF_TEXT),
    Job("concat", "spotweld_varchar('concat(a, b)', name, note)", "name || note", OF_TEXT),
    Job("sum", "spotweld_agg_double('sum(a)', price)", "sum(price)", "SELECT {} FROM sales"),
    Job("sum-8", "spotweld_agg_bigint('sum(a)', cents)", "sum(cents)", grouped("region")),
    Job("sum-100k", "spotweld_agg_double('sum(a)', price)", "sum(price)", grouped("shop")),
    Job("mean-100k", "spotweld_agg_double('mean(a)', discount)", "avg(discount)", grouped("shop")),
    Job("sum-2m", "spotweld_agg_bigint('sum(a)', cents)", "sum(cents)", grouped("customer")),
)


def connect(library: Library) -> Any:
    import duckdb

    connection = duckdb.connect(config={"allow_unsigned_extensions": "true"})
    connection.load_extension(str(library.built("spotweld.duckdb_extension")))
    return connection


def table_row(line: Line) -> str:
    (peer,) = line.race.peers
    ours = figure(line.race.milliseconds)
    return f"| {line.name} | {ours} | {figure(peer.milliseconds)} | {times(line.ratio(peer))} |"


def report(rows: Sequence[Job], library: Library, scale: float) -> str:
    connection = connect(library)
    connection.execute(SALES.format(rows=scaled(FULL_SIZE, scale)))

    def measure(job: Job) -> Line:
        def answer(selected: str) -> Any:
            return connection.execute(job.query.format(selected)).fetchone()[0]

        milliseconds, ours = time_best(lambda: answer(job.ours))
        race = Race(milliseconds)
        with race.against("DuckDB") as peer:
            theirs = peer.time(lambda: answer(job.theirs))
            peer.expect(math.isclose(ours, theirs) if isinstance(theirs, float) else ours == theirs)
        line = Line(job.name, 0.8, race)
        print(table_row(line), file=sys.stderr, flush=True)
        return line

    lines = list(map(measure, rows))
    mean = statistics.geometric_mean(line.ratio(line.race.peers[0]) for line in lines)
    return "\n".join(
        [
            "| row | ours, ms | DuckDB, ms | ratio |",
            "|---|--:|--:|--:|",
            *map(table_row, lines),
            f"| geometric mean | | | {times(mean)} |",
        ]
    )
