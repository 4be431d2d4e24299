"""Polars and DuckDB as peers, on a query over the table `items`."""

from collections.abc import Callable, Sequence
from typing import Any

from bench.race import Race


def against_engines(
    result: Race,
    query: str,
    table: Callable[[], Any],
    agrees: Callable[[Sequence[Any]], bool],
    copies: bool = True,
) -> None:
    """`table` gives an Arrow table or a dict of arrays, which DuckDB first `copies` into its own storage."""
    with result.against("Polars") as peer:
        import polars

        given = table()
        frame = (
            polars.DataFrame(given) if isinstance(given, dict) else polars.from_arrow(given, rechunk=False)
        )
        peer.expect(agrees(peer.time(lambda: polars.SQLContext(items=frame).execute(query).collect()).rows()))

    with result.against("DuckDB") as peer:
        import duckdb

        with duckdb.connect() as database:
            database.register("given" if copies else "items", table())
            if copies:
                database.execute("CREATE TABLE items AS FROM given")
            peer.expect(agrees(peer.time(lambda: database.execute(query).fetchall())))
