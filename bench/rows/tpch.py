"""Queries 1 and 6 of TPC-H from Python, on Arrow's decimals, dates and strings, at scale factor 1."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from bench.library import Library, NotBuiltError
from bench.race import Race, scaled, time_best
from bench.sql import against_engines


def python_module(library: Library) -> Any:
    folder = library.build / "python"
    if not folder.exists():
        raise NotBuiltError("the build has no Python module")
    sys.path.insert(0, str(folder))
    return importlib.import_module("spotweld")


def race(number: int, library: Library, scale: float) -> Race:
    from bench import lineitem

    sw = python_module(library)
    query: Callable[[Any, Any], list[tuple[Any, ...]]] = {1: lineitem.q1, 6: lineitem.q6}[number]
    table = lineitem.make_table(scaled(6_000_000, scale))
    items = sw.lazy(table)  # No side's table is built in its time.
    with sw.Context(threads=1):
        one_thread = time_best(lambda: query(sw, items))[0]
    milliseconds, ours = time_best(lambda: query(sw, items))
    result = Race(milliseconds, one_thread=one_thread)

    def agrees(rows: Any) -> bool:
        """Polars rounds each product to two places, so only the first five digits are compared."""
        pairs = zip((x for row in ours for x in row), (x for row in rows for x in row), strict=True)
        return all(
            x == y or (not isinstance(x, str) and abs(float(x) / float(y) - 1) < 1e-5) for x, y in pairs
        )

    against_engines(result, {1: lineitem.Q1, 6: lineitem.Q6}[number], lambda: table, agrees)
    return result
