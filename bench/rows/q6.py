"""A filtered sum over 30 million rows, after query 6 of TPC-H."""

import math
from functools import cache
from typing import Any

import numpy as np

from bench import plain
from bench.library import Array, Column, Library
from bench.race import Race, scaled, start
from bench.sql import against_engines

QUERY = """
    SELECT SUM(price * discount) FROM items
    WHERE day >= 730 AND day < 1095 AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24
"""
TEXT = """|day: vec[i32?], discount: vec[f64?], quantity: vec[f64?], price: vec[f64?]|
    let chosen = filter(zip(day, discount, quantity, price),
                        |x| x.$0 >= 730 && x.$0 < 1095 && x.$1 >= 0.05 && x.$1 <= 0.07 && x.$2 < 24.0);
    coalesce(sum(map(chosen, |x| x.$3 * x.$1)), 0.0)"""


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


def agrees(ours: float, total: float | None) -> bool:
    """Each side adds in an order of its own, and in SQL the sum of no rows is null."""
    return math.isclose(ours, total or 0, rel_tol=1e-10)


def race(library: Library, scale: float) -> Race:
    columns = make_input(scale)
    result, ours = start(library, lambda on: on.q6(**columns), columns.values())
    with result.against(plain.NAME, is_packaged=False) as peer:
        by_hand = plain.Plain(library.build)
        peer.expect(agrees(ours, peer.time(lambda: by_hand.q6(*columns.values()))))
    against_engines(result, QUERY, lambda: columns, lambda rows: agrees(ours, rows[0][0]))
    with result.against("NumPy") as peer:
        peer.expect(agrees(ours, peer.time(lambda: with_numpy(**columns))))
    return result


def in_arrow(columns: dict[str, Column]) -> Any:
    import pyarrow

    def chunked(column: Column) -> Any:
        buffers = [
            None if part is None else pyarrow.py_buffer(part) for part in (column.validity, column.values)
        ]
        kind = pyarrow.from_numpy_dtype(column.values.dtype)
        whole = pyarrow.Array.from_buffers(kind, len(column.values), buffers)
        step = column.chunk_length or len(whole)
        return pyarrow.chunked_array([whole.slice(first, step) for first in range(0, len(whole), step)])

    return pyarrow.table({name: chunked(column) for name, column in columns.items()})


def on_columns(columns: dict[str, Column], mark: str, library: Library) -> Race:
    """`mark` follows each type."""
    text = TEXT.replace("?", mark)
    arrays = [(column.values, column.validity) for column in columns.values()]
    table = cache(lambda on: on.bind(text, *columns.values()))  # No side's table is built in its time.
    result, ours = start(library, lambda on: on.call(table(on)), arrays)
    against_engines(
        result,
        QUERY,
        lambda: in_arrow(columns),
        lambda rows: agrees(ours[0][0], rows[0][0]),
        copies=bool(mark),
    )
    return result


def with_nulls(library: Library, scale: float) -> Race:
    """A tenth of each column is null."""
    random = np.random.default_rng(110)
    columns = {
        name: Column(values, np.packbits(random.random(len(values)) >= 0.1, bitorder="little"))
        for name, values in make_input(scale).items()
    }
    return on_columns(columns, "?", library)


def in_small_chunks(library: Library, scale: float) -> Race:
    """A tenth of the rows, in chunks of 100 that every side reads where they are."""
    columns = {name: Column(values, chunk_length=100) for name, values in make_input(scale / 10).items()}
    return on_columns(columns, "", library)
