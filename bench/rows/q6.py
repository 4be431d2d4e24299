"""A filtered sum over 30 million rows, after query 6 of TPC-H."""

import math

import numpy as np

from bench.library import Array, Library
from bench.race import Race, scaled, time_best

QUERY = """
    SELECT SUM(price * discount) FROM items
    WHERE day >= 730 AND day < 1095 AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24
"""


def make_input(scale: float) -> dict[str, Array]:
    random = np.random.default_rng(105)
    rows = scaled(30_000_000, scale)
    return {
        "day": random.integers(2526, size=rows, dtype=np.int32),
        "discount": random.integers(10, size=rows, endpoint=True) / 100,
        "quantity": random.integers(1, 50, size=rows, endpoint=True).astype(np.float64),
        "price": random.uniform(900, 100_000, size=rows),
    }


def with_numpy(day: Array, discount: Array, quantity: Array, price: Array) -> float:
    chosen = (day >= 730) & (day < 1095) & (discount >= 0.05) & (discount <= 0.07) & (quantity < 24)
    return float((price[chosen] * discount[chosen]).sum())


def race(library: Library, scale: float) -> Race:
    columns = make_input(scale)
    milliseconds, ours = time_best(lambda: library.q6(**columns))
    result = Race(milliseconds)

    def agrees(total: float | None) -> bool:
        # Each side adds in an order of its own, and in SQL the sum of no rows is null.
        return math.isclose(ours, total or 0, rel_tol=1e-10)

    with result.against("Polars") as peer:
        import polars

        frame = polars.DataFrame(columns)
        peer.expect(agrees(peer.time(lambda: polars.SQLContext(items=frame).execute(QUERY).collect()).item()))

    with result.against("DuckDB") as peer:
        import duckdb

        with duckdb.connect() as database:
            database.register("arrays", columns)
            database.execute("CREATE TABLE items AS FROM arrays")
            peer.expect(agrees(peer.time(lambda: database.execute(QUERY).fetchone())[0]))

    with result.against("NumPy") as peer:
        peer.expect(agrees(peer.time(lambda: with_numpy(**columns))))

    return result
