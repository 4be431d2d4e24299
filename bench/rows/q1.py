"""Six totals for each of six groups over 30 million rows, after query 1 of TPC-H."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bench import plain
from bench.library import Array, Library
from bench.race import Race, start
from bench.rows import q6
from bench.sql import against_engines

QUERY = """
    SELECT flag, status, SUM(quantity) a, SUM(price) b, SUM(price * (1 - discount)) c,
           SUM(price * (1 - discount) * (1 + tax)) d, AVG(discount) e, COUNT(*) f
    FROM items WHERE day <= 2436 GROUP BY flag, status
"""
TEXT = """|day: vec[i32], discount: vec[f64], quantity: vec[f64], price: vec[f64], tax: vec[f64],
           flag: vec[i8], status: vec[i8]|
    let chosen = filter(zip(day, discount, quantity, price, tax, flag, status), |x| x.$0 <= 2436);
    let totals = result(for(chosen, dictmerger[{i8, i8}, {f64, f64, f64, f64, f64, i64}, +], |b, i, x|
        let discounted = x.$3 * (1.0 - x.$1);
        merge(b, {{x.$5, x.$6}, {x.$2, x.$3, discounted, discounted * (1.0 + x.$4), x.$1, 1L}})));
    map(tovec(totals), |group|
        let t = group.$1;
        {group.$0, t.$0, t.$1, t.$2, t.$3, t.$4 / f64(t.$5), t.$5})"""


def make_input(scale: float) -> dict[str, Array]:
    columns = q6.make_input(scale)
    random, rows = np.random.default_rng(111), len(columns["day"])
    return columns | {
        "tax": random.integers(8, size=rows, endpoint=True) / 100,
        "flag": random.integers(3, size=rows, dtype=np.int8),
        "status": random.integers(2, size=rows, dtype=np.int8),
    }


def race(library: Library, scale: float) -> Race:
    columns = make_input(scale)
    result, ours = start(library, lambda on: on.run(TEXT, *columns.values()), columns.values())
    expected = sorted(zip(*ours, strict=True))

    def agrees(rows: Sequence[Any]) -> bool:
        return len(rows) == len(expected) and np.allclose(sorted(rows), expected, rtol=1e-9, atol=0)

    with result.against(plain.NAME, is_packaged=False) as peer:
        by_hand = plain.Plain(library.build)
        totals = peer.time(lambda: by_hand.q1(*columns.values()))
        totals[..., 4] /= totals[..., 5]
        peer.expect(agrees([(*group, *totals[group]) for group in np.ndindex(3, 2)]))
    against_engines(result, QUERY, lambda: columns, agrees)
    return result
