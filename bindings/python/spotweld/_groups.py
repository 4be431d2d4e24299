"""Group-by."""

from collections.abc import Callable
from typing import Any

from . import _core, _reductions
from ._array import Array, traced
from ._core import Node
from ._terms import each_with_nulls, text
from ._types import has_own_rules, type_named


class Groups:
    """What `values.group_by(keys)` gives.

    Each method gives a lazy array of (key, result), which evaluates to two arrays. Keys come as first seen.
    All NaNs are one key, and so are all nulls. Null values are skipped.
    """

    def __init__(self, keys: Node, values: Node) -> None:
        self._keys = keys
        self._values = values

    def _fold(self, values: Node, op: str, finish: str = "x") -> Array:
        body = f"map(reducebykey(zip(k, v), {op}), |pair| let x = pair.$1; {{pair.$0, {finish}}})"
        return Array(text(body, k=self._keys, v=values), (None,))

    def _total(self, operation: str, op: str) -> Array:
        values = _reductions.summands(operation, self._values)
        if has_own_rules(values.type):
            return self._fold(values, op)
        working, result = _reductions.total_dtypes(operation, values)
        return self._fold(_reductions.cast(values, working), op, f"{type_named(result)}(x)")

    def sum(self) -> Array:
        """Bools and integers add in 64 bits. Floats add as float64, and keep their type. Decimals widen."""
        return self._total("sum", "+")

    def prod(self) -> Array:
        """Bools and integers multiply in 64 bits, and wrap. Floats keep their type."""
        return self._total("prod", "*")

    def min(self) -> Array:
        """Each group's least number. One with any NaN gives NaN, and one with only nulls gives null."""
        _reductions.expect_ordered("min", self._values)
        return self._fold(self._values, "min")

    def max(self) -> Array:
        """Each group's greatest number. One with any NaN gives NaN, and one with only nulls gives null."""
        _reductions.expect_ordered("max", self._values)
        return self._fold(self._values, "max")

    def count(self) -> Array:
        """How many of each group's values are not null, which may be 0."""
        return self._fold(each_with_nulls("i64(isvalid(x))", x=self._values), "+")

    def mean(self) -> Array:
        """Worked out in float64. Floats keep their type, and other numbers give float64."""
        values = _reductions.summands("mean", self._values)
        if has_own_rules(values.type):
            return self._fold(values, "mean")
        result = type_named(_reductions.mean_dtype(values))
        return self._fold(each_with_nulls(_reductions.COUNTED, x=values), "+", f"{result}(x.$0 / x.$1)")

    def map(self, function: Callable[[Array], Any]) -> Array:
        """`function` of each group's values, which it is given as a lazy array, in their order."""
        groups = _core.apply("tovec", _core.apply("group_values", self._keys, self._values))
        apply = traced(lambda key, values: (key, function(values)))
        return Array(_core.apply("map", groups, apply), (None,))
