"""TPC-H's table `lineitem` with its real types, and queries 1 and 6 as a user would write them."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from bench.library import Array

Q1 = """
    SELECT flag, status, sum(quantity) a, sum(price) b, sum(price * (1 - discount)) c,
           sum(price * (1 - discount) * (1 + tax)) d, avg(quantity) e, avg(price) f, avg(discount) g,
           count(*) h
    FROM items WHERE shipped <= DATE '1998-09-02' GROUP BY flag, status ORDER BY flag, status
"""
Q6 = """
    SELECT sum(price * discount) FROM items
    WHERE shipped >= DATE '1994-01-01' AND shipped < DATE '1995-01-01'
      AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24
"""


def _money(cents: Array) -> Any:
    whole = pa.array(cents.astype(np.int64)).view(pa.decimal64(15, 2))
    return whole.cast(pa.decimal128(15, 2))


def make_table(rows: int) -> Any:
    """The columns that the two queries read, drawn as the specification says."""
    random = np.random.default_rng(114)
    first, current = (np.datetime64(day).astype(np.int32) for day in ("1992-01-01", "1995-06-17"))
    shipped = first + random.integers(2406, size=rows) + random.integers(1, 122, size=rows)
    is_received = shipped + random.integers(1, 31, size=rows) <= current
    quantity = random.integers(1, 51, size=rows)
    letters = pa.array(list("ARNFO"))
    return pa.table(
        {
            "quantity": _money(quantity * 100),
            "price": _money(quantity * random.integers(90_000, 210_000, size=rows)),
            "discount": _money(random.integers(11, size=rows)),
            "tax": _money(random.integers(9, size=rows)),
            "flag": letters.take(np.where(is_received, random.integers(2, size=rows), 2)),
            "status": letters.take(3 + (shipped > current)),
            "shipped": pa.array(shipped.astype(np.int32), pa.date32()),
        }
    )


def q1(sw: Any, table: Any) -> list[tuple[Any, ...]]:
    t = sw.lazy(table)
    t = t[t["shipped"] <= date(1998, 12, 1) - timedelta(90)]
    key = t["flag"], t["status"]
    discounted = t["price"] * (1 - t["discount"])
    sums = [
        x.group_by(key).sum() for x in (t["quantity"], t["price"], discounted, discounted * (1 + t["tax"]))
    ]
    means = [t[name].group_by(key).mean() for name in ("quantity", "price", "discount")]
    results = sw.evaluate(*sums, *means, t["price"].group_by(key).count())
    return sorted(zip(*results[0][0], *(totals for _, totals in results), strict=True))


def q6(sw: Any, table: Any) -> list[tuple[Any, ...]]:
    t = sw.lazy(table)
    in_1994 = (t["shipped"] >= date(1994, 1, 1)) & (t["shipped"] < date(1995, 1, 1))
    chosen = t[in_1994 & (t["discount"] >= 0.05) & (t["discount"] <= 0.07) & (t["quantity"] < 24)]
    return [((chosen["price"] * chosen["discount"]).sum().evaluate(),)]
