"""Group-by."""

from collections.abc import Callable
from typing import Any

from . import _core, _reductions
from ._array import Array, traced
from ._core import Node
from ._types import DType, has_own_rules


def _results(pairs: Node, dtype: DType | None = None) -> Array:
    """An array of (key, result), with the results cast if there is a `dtype`."""
    if dtype is None:
        return Array(pairs, (None,))

    def cast(pair: Node) -> Node:
        return _core.structure([pair.field(0), _reductions.cast(pair.field(1), dtype)], [])

    return Array(_core.apply("map", pairs, cast), (None,))


class Groups:
    """What `values.group_by(keys)` gives.

    Each method gives a lazy array of (key, result), which evaluates to two arrays. Keys come as first seen.
    All NaNs are one key, and so are all nulls. Null values are skipped.
    """

    def __init__(self, keys: Node, values: Node) -> None:
        self._keys = keys
        self._values = values

    def _fold(self, values: Node, op: str) -> Node:
        return _core.apply("reducebykey", _core.apply("zip", self._keys, values), op)

    def _total(self, operation: str, op: str) -> Array:
        values = _reductions.summands(operation, self._values)
        if has_own_rules(values.type):
            return _results(self._fold(values, op))
        working, result = _reductions.total_dtypes(operation, values)
        return _results(self._fold(_reductions.cast(values, working), op), result)

    def sum(self) -> Array:
        """Bools and integers add in 64 bits. Floats add as float64, and keep their type. Decimals widen."""
        return self._total("sum", "+")

    def prod(self) -> Array:
        """Bools and integers multiply in 64 bits, and wrap. Floats keep their type."""
        return self._total("prod", "*")

    def min(self) -> Array:
        """Each group's least number. One with any NaN gives NaN, and one with only nulls gives null."""
        _reductions.expect_ordered("min", self._values)
        return _results(self._fold(self._values, "min"))

    def max(self) -> Array:
        """Each group's greatest number. One with any NaN gives NaN, and one with only nulls gives null."""
        _reductions.expect_ordered("max", self._values)
        return _results(self._fold(self._values, "max"))

    def count(self) -> Array:
        """How many of each group's values are not null, which may be 0."""
        return _results(_core.apply("group_counts", self._keys, self._values))

    def mean(self) -> Array:
        """Worked out in float64. Floats keep their type, and other numbers give float64."""
        values = _reductions.summands("mean", self._values)
        if has_own_rules(values.type):
            return _results(_core.apply("group_means", self._keys, values))
        result = _reductions.mean_dtype(values)
        return _results(_core.apply("group_means", self._keys, _reductions.cast(values, "f8")), result)

    def map(self, function: Callable[[Array], Any]) -> Array:
        """`function` of each group's values, which it is given as a lazy array, in their order."""
        groups = _core.apply("tovec", _core.apply("group_values", self._keys, self._values))
        apply = traced(lambda key, values: (key, function(values)))
        return Array(_core.apply("map", groups, apply), (None,))
