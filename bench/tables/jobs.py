"""Everyday work on a table of sales, as each library's users would write it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

FULL_SIZE = 4_000_000


def make_tables(rows: int) -> tuple[Any, Any]:
    """Arrow tables of sales, and of the items that they name."""
    import pyarrow as pa

    random = np.random.default_rng(0)
    count = rows // 40 + 1

    def words(distinct: int, size: int) -> Any:
        letters = random.integers(ord("a"), ord("z") + 1, (distinct, 20), np.uint8)
        lengths = random.integers(5, 20, distinct)
        choices = pa.array(
            [bytes(row[:length]).decode() for row, length in zip(letters, lengths, strict=True)]
        )
        return choices.take(random.integers(0, distinct, size))

    ids = random.choice(count * 20, count, replace=False)
    sales = {
        "id": np.arange(rows),
        "item": random.choice(ids, rows),
        "customer": random.integers(0, rows // 4 + 1, rows),
        "shop": random.integers(0, 100, rows, np.int32),
        "day": pa.array(random.integers(18_000, 20_000, rows, np.int32), pa.date32()),
        "town": words(rows // 200 + 1, rows),
        "price": random.random(rows) * 100,
    }
    items = {"item": ids, "brand": words(500, count), "weight": random.random(count)}
    return pa.table(sales), pa.table(items)


@dataclass(frozen=True)
class Job:
    """Each function takes its library's module, the sales and the items."""

    name: str
    ours: Callable[[Any, Any, Any], Any]
    sql: str
    polars: Callable[[Any, Any, Any], Any]
    arrow: Callable[[Any, Any, Any], Any] | None = None
    order: tuple[str, ...] = ()  # The first columns, by which to sort results, if their order is open.


def _totals(name: str, *keys: str) -> Job:
    return Job(
        name,
        lambda sw, s, _: s.group_by(list(keys)).agg(total=s["price"].sum(), n=s["price"].count()),
        f"SELECT {', '.join(keys)}, sum(price), count(price) FROM sales GROUP BY ALL",
        lambda pl, s, _: s.group_by(keys).agg(total=pl.sum("price"), n=pl.count("price")),
        lambda pc, s, _: s.group_by(keys).aggregate([("price", "sum"), ("price", "count")]),
        keys,
    )


def _brand_totals(sw: Any, sales: Any, items: Any) -> Any:
    both = sales.join(items, "item")
    return both.group_by("brand").agg(total=(both["price"] * both["weight"]).sum())


def _light(items: Any) -> Any:
    return items[items["weight"] < 0.05]


JOBS = (
    Job(
        "filter",
        lambda sw, s, _: s[s["price"] < 30],
        "FROM sales WHERE price < 30",
        lambda pl, s, _: s.filter(pl.col("price") < 30),
        lambda pc, s, _: s.filter(pc.less(s["price"], 30)),
    ),
    Job(
        "upper",
        lambda sw, s, _: sw.zip(s["town"].str.upper()),
        "SELECT upper(town) FROM sales",
        lambda pl, s, _: s.select(pl.col("town").str.to_uppercase()),
        lambda pc, s, _: s.select([]).append_column("town", pc.utf8_upper(s["town"])),
    ),
    Job(
        "like",
        lambda sw, s, _: sw.zip(s["id"][s["town"].str.like("%ab%")]),
        "SELECT id FROM sales WHERE town LIKE '%ab%'",
        lambda pl, s, _: s.filter(pl.col("town").str.contains("ab", literal=True)).select("id"),
        lambda pc, s, _: s.select(["id"]).filter(pc.match_substring(s["town"], "ab")),
    ),
    _totals("group-few", "shop"),
    _totals("group-many", "customer"),
    _totals("group-strings", "town"),
    _totals("group-two-keys", "shop", "day"),
    Job(
        "count-distinct",
        lambda sw, s, _: s.group_by("shop").agg(n=("item", "count_distinct")),
        "SELECT shop, count(DISTINCT item) FROM sales GROUP BY ALL",
        lambda pl, s, _: s.group_by("shop").agg(pl.n_unique("item")),
        lambda pc, s, _: s.group_by("shop").aggregate([("item", "count_distinct")]),
        ("shop",),
    ),
    Job(
        "median",
        lambda sw, s, _: s.group_by("day").agg(middle=("price", "median")),
        "SELECT day, median(price) FROM sales GROUP BY ALL",
        lambda pl, s, _: s.group_by("day").agg(pl.median("price")),
        order=("day",),
    ),
    Job(
        "join",
        lambda sw, s, i: s.join(i, "item"),
        "FROM sales JOIN items USING (item)",
        lambda pl, s, i: s.join(i, "item"),
        lambda pc, s, i: s.join(i, "item", join_type="inner"),
        ("id",),
    ),
    Job(
        "join-group",
        _brand_totals,
        "SELECT brand, sum(price * weight) FROM sales JOIN items USING (item) GROUP BY ALL",
        lambda pl, s, i: s.join(i, "item").group_by("brand").agg((pl.col("price") * pl.col("weight")).sum()),
        order=("brand",),
    ),
    Job(
        "semi-join",
        lambda sw, s, i: s.join(_light(i), "item", "semi"),
        "FROM sales SEMI JOIN (FROM items WHERE weight < 0.05) USING (item)",
        lambda pl, s, i: s.join(i.filter(pl.col("weight") < 0.05), "item", "semi"),
        lambda pc, s, i: s.join(i.filter(pc.less(i["weight"], 0.05)), "item", join_type="left semi"),
        ("id",),
    ),
    Job(
        "sort",
        lambda sw, s, _: s.sort_by(["shop", "price"], descending=[False, True]),
        "FROM sales ORDER BY shop, price DESC",
        lambda pl, s, _: s.sort("shop", "price", descending=[False, True]),
        lambda pc, s, _: s.sort_by([("shop", "ascending"), ("price", "descending")]),
    ),
    Job(
        "top-100",
        lambda sw, s, _: s.sort_by(["day", "price"], limit=100),
        "FROM sales ORDER BY day, price LIMIT 100",
        lambda pl, s, _: s.sort("day", "price").head(100),
    ),
    Job(
        "rank",
        lambda sw, s, _: sw.zip(s["id"], s.window("item", "day").rank()),
        "SELECT id, rank() OVER (PARTITION BY item ORDER BY day) FROM sales",
        lambda pl, s, _: s.select("id", pl.col("day").rank("min").over("item")),
        order=("id",),
    ),
)
