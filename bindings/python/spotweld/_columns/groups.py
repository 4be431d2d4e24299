"""Group-by."""

from collections.abc import Callable, Mapping
from typing import Any

from .. import _core
from .._array import Array, traced
from .._arrays import reductions
from .._core import Node
from .._interchange.inputs import column
from .._terms import vector_of
from .._types import DType, has_own_rules
from ..errors import TypeMismatchError
from .tables import listed, operand_of


def _results(pairs: Node, dtype: DType | None = None) -> Array:
    """An array of (key, result), with the results cast if there is a `dtype`."""
    if dtype is None:
        return Array(pairs, (None,))

    def cast(pair: Node) -> Node:
        return _core.structure([pair.field(0), reductions.cast(pair.field(1), dtype)], [])

    return Array(_core.apply("map", pairs, cast), (None,))


def _are_names(table: Array, keys: Any) -> bool:
    """A list with a string for each row is an array of keys, unless they all name columns."""
    row = vector_of("group_by", table._term).type.element
    if not (row.is_structure and isinstance(keys, list) and all(isinstance(key, str) for key in keys)):
        return isinstance(keys, str)
    return bool(keys) and (set(keys) <= set(row.field_names) or table.shape[0] not in (None, len(keys)))


class Groups:
    """What `values.group_by(keys)` gives.

    Each method but `agg` gives a lazy array of (key, result), which evaluates to two arrays.
    Keys come as first seen. All NaNs are one key, and so are all nulls. Null values are skipped.
    """

    def __init__(self, values: Array, keys: Any) -> None:
        self._table = values
        self._values = vector_of("group_by", values._term)
        if _are_names(values, keys):
            self._named = {name: values.field(name) for name in listed(keys)}
            keys = self._named[keys] if isinstance(keys, str) else self._named
        elif isinstance(keys, tuple):
            self._named = {f"key_{place}": one for place, one in enumerate(keys)}
        else:
            self._named = dict(keys) if isinstance(keys, Mapping) else {"key": keys}
        self._keys = column("group_by", keys, has_fields=True)

    def agg(self, **measures: Array | tuple[Any, ...]) -> Array:
        """A table of the keys and the measures, which are all worked out in one pass, by SQL's rules.

        A measure is a reduction of a column, such as `t["price"].sum()` or `t["price"].measure("median")`,
        or a tuple of a column or its name, a function's name, and any further argument.
        """
        functions, operands = [], []
        for name, given in measures.items():
            if isinstance(given, Array) and given._measure is not None:
                function, values, *others = given._measure
                arguments = [Array.of(values), *others]
            elif isinstance(given, tuple) and len(given) > 1:
                function, arguments = given[1], [given[0], *given[2:]]
            else:
                raise TypeMismatchError(
                    f"agg: {name!r} is no reduction of a column, such as t['x'].sum() or ('x', 'sum')\n"
                    "  hint: do any arithmetic on reductions with the columns of the result"
                )
            functions.append(function)
            operands.append(operand_of(function, self._table, arguments))
        keys = [column("group_by", one, has_fields=True) for one in self._named.values()]
        structs = (
            _core.structure(keys, list(map(str, self._named))),
            _core.structure(operands, list(measures)),
        )
        return Array(_core.apply("aggregate", *structs, *functions), (None,))

    def _fold(self, values: Node, op: str) -> Node:
        return _core.apply("reducebykey", _core.apply("zip", self._keys, values), op)

    def _total(self, operation: str, op: str) -> Array:
        values = reductions.summands(operation, self._values)
        if has_own_rules(values.type):
            return _results(self._fold(values, op))
        working, result = reductions.total_dtypes(operation, values)
        return _results(self._fold(reductions.cast(values, working), op), result)

    def sum(self) -> Array:
        """Bools and integers add in 64 bits. Floats add as float64, and keep their type. Decimals widen."""
        return self._total("sum", "+")

    def prod(self) -> Array:
        """Bools and integers multiply in 64 bits, and wrap. Floats keep their type."""
        return self._total("prod", "*")

    def min(self) -> Array:
        """Each group's least number. One with any NaN gives NaN, and one with only nulls gives null."""
        reductions.expect_ordered("min", self._values)
        return _results(self._fold(self._values, "min"))

    def max(self) -> Array:
        """Each group's greatest number. One with any NaN gives NaN, and one with only nulls gives null."""
        reductions.expect_ordered("max", self._values)
        return _results(self._fold(self._values, "max"))

    def count(self) -> Array:
        """How many of each group's values are not null, which may be 0."""
        return _results(_core.apply("group_counts", self._keys, self._values))

    def mean(self) -> Array:
        """Worked out in float64. Floats keep their type, and other numbers give float64."""
        values = reductions.summands("mean", self._values)
        if has_own_rules(values.type):
            return _results(_core.apply("group_means", self._keys, values))
        result = reductions.mean_dtype(values)
        return _results(_core.apply("group_means", self._keys, reductions.cast(values, "f8")), result)

    def map(self, function: Callable[[Array], Any]) -> Array:
        """`function` of each group's values, which it is given as a lazy array, in their order."""
        groups = _core.apply("tovec", _core.apply("group_values", self._keys, self._values))
        apply = traced(lambda key, values: (key, function(values)))
        return Array(_core.apply("map", groups, apply), (None,))
