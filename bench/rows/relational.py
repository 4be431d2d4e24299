"""Group-by and sorting over 20 million rows, beside the engines that do them best."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from bench.library import Array, Library
from bench.race import Race, same_arrays, scaled, start
from bench.rows.skew import zipf_ranks

GROUP = """|keys: vec[i64], values: vec[i64]|
    tovec(result(for(zip(keys, values), dictmerger[i64, i64, +], |sums, i, row| merge(sums, row))))"""
SORT = "|keys: vec[i64], values: vec[i64]| sort(zip(keys, values), |a, b| i32(a.$0 > b.$0))"


Spread = Literal["even", "zipf", "steps"]


def make_input(distinct: int, scale: float, spread: Spread = "even") -> dict[str, Array]:
    """The keys span 62 bits, or are multiples of 2^32, so that no side can index a table by them."""
    random = np.random.default_rng(distinct)
    rows, count = scaled(20_000_000, scale), max(10, scaled(distinct, scale))
    pool = np.arange(count) << 32 if spread == "steps" else random.integers(2**62, size=count)
    keys = pool[zipf_ranks(count, rows, random)] if spread == "zipf" else random.choice(pool, size=rows)
    return {"key": keys, "value": random.integers(1000, size=rows)}


def by_key(columns: Sequence[Array]) -> list[Array]:
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def against_duckdb(
    result: Race, columns: dict[str, Array], query: str, agrees: Callable[[list[Array]], bool]
) -> None:
    with result.against("DuckDB") as peer:
        import duckdb

        with duckdb.connect() as database:
            database.register("arrays", columns)
            database.execute("CREATE TABLE rows AS FROM arrays")
            peer.expect(agrees(list(peer.time(lambda: database.execute(query).fetchnumpy()).values())))


def group(distinct: int, spread: Spread, library: Library, scale: float) -> Race:
    """The peers may list their groups in any order, which is less work than ours."""
    columns = make_input(distinct, scale, spread)
    result, ours = start(library, lambda on: on.run(GROUP, *columns.values()), columns.values())
    expected = by_key(ours)

    def agrees(theirs: Sequence[Array]) -> bool:
        return same_arrays(expected, by_key(theirs))

    with result.against("Polars") as peer:
        import polars

        frame = polars.DataFrame(columns)
        peer.expect(agrees([column.to_numpy() for column in peer.time(lambda: frame.group_by("key").sum())]))

    against_duckdb(result, columns, "SELECT key, SUM(value)::BIGINT FROM rows GROUP BY key", agrees)

    with result.against("pandas") as peer:
        import pandas

        table = pandas.DataFrame(columns)
        sums = peer.time(lambda: table.groupby("key", sort=False)["value"].sum())
        peer.expect(same_arrays(ours, [sums.index.to_numpy(), sums.to_numpy()]))

    return result


def sort(library: Library, scale: float) -> Race:
    columns = make_input(10_000_000, scale)
    result, ours = start(library, lambda on: on.run(SORT, *columns.values()), columns.values())

    with result.against("Polars") as peer:
        import polars

        frame = polars.DataFrame(columns)
        ordered = peer.time(lambda: frame.sort("key", maintain_order=True))
        peer.expect(same_arrays(ours, [column.to_numpy() for column in ordered]))

    against_duckdb(result, columns, "FROM rows ORDER BY key, rowid", lambda theirs: same_arrays(ours, theirs))

    with result.against("NumPy") as peer:
        peer.expect(same_arrays(ours, peer.time(lambda: by_key(list(columns.values())))))

    return result
