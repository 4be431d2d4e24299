"""Joins, sorts and windows of tables, by the names of their columns."""

from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._array import Array
from .._core import Node
from .._interchange.inputs import column, term
from .._types import integer
from ..errors import TypeMismatchError

Names = str | Sequence[str]
Flags = bool | Sequence[bool]


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def column_of(operation: str, table: Array, given: Any) -> Node:
    """A column by its name, or any array with an element for each row."""
    return column(operation, table.field(given) if isinstance(given, str) else given)


def operand_of(function: str, table: Array, arguments: Sequence[Any]) -> Node:
    """The arguments of a measure or a window function. Only `corr` takes a second column."""
    columns = 2 if function == "corr" else 0 if function == "ntile" else 1
    nodes = [column_of(function, table, one) for one in arguments[:columns]]
    return _core.structure(nodes + [term(one).node for one in arguments[columns:]], [])


def _key_function(names: list[str]) -> Callable[[Node], Node]:
    return lambda row: _core.structure([Array(row).field(name)._node for name in names], [])


def _orders(operation: str, count: int, descending: Flags, nulls_first: Flags) -> list[str]:
    flags = [list(one) if isinstance(one, Sequence) else [one] * count for one in (descending, nulls_first)]
    if any(len(one) != count for one in flags):
        raise TypeMismatchError(
            f"{operation}: `descending` and `nulls_first` take one bool, or one for each key"
        )
    return [
        ("descending" if down else "ascending") + ("_nulls_first" if first else "")
        for down, first in zip(*flags, strict=True)
    ]


def joined(left: Array, right: Any, on: Names, right_on: Names | None, how: str) -> Array:
    keys = _key_function(listed(on)), _key_function(listed(on if right_on is None else right_on))
    tables = column("join", left), column("join", right, has_fields=True)
    return Array(_core.apply("join_tables", *tables, *keys, how), (None,))


def sorted_by(table: Array, keys: Names, descending: Flags, nulls_first: Flags, limit: int | None) -> Array:
    names = listed(keys)
    orders = _orders("sort_by", len(names), descending, nulls_first)
    most = -1 if limit is None else integer("limit", limit, 0)
    node = _core.apply("sort_table", column("sort_by", table), _key_function(names), most, *orders)
    return Array(node, table.shape[:1] if limit is None else (None,))


class Window:
    """What `table.window(...)` gives. Each method gives an array with a value for each row of the table.

    A `column` is a name, or an array with an element for each row.
    """

    def __init__(
        self,
        table: Array,
        partition_by: Names,
        order_by: Names,
        descending: Flags,
        nulls_first: Flags,
        rows: tuple[int | None, int | None] | None,
    ) -> None:
        self._table = table
        self._keys = [
            _core.structure([column_of("window", table, key) for key in listed(keys)], [])
            for keys in (partition_by, order_by)
        ]
        bounds = [-1 if one is None else integer("a number of rows", one, 0) for one in rows or (None, 0)]
        orders = _orders("window", len(listed(order_by)), descending, nulls_first)
        self._options = ["range" if rows is None else "rows", *bounds, *orders]

    def apply(self, function: str, *arguments: Any) -> Array:
        """Any window function or aggregate, by its name."""
        operand = operand_of(function, self._table, arguments)
        return Array(
            _core.apply("window", operand, *self._keys, function, *self._options), self._table.shape[:1]
        )

    def row_number(self) -> Array:
        """From 1, with ties in the table's order."""
        return self.apply("row_number")

    def rank(self) -> Array:
        """From 1. Ties share the lowest number, and leave a gap."""
        return self.apply("rank")

    def dense_rank(self) -> Array:
        """The same with no gaps."""
        return self.apply("dense_rank")

    def lag(self, column: Any, offset: int = 1) -> Array:
        """The value so many rows earlier in the partition, or null."""
        return self.apply("lag", column, offset)

    def lead(self, column: Any, offset: int = 1) -> Array:
        """The value so many rows later in the partition, or null."""
        return self.apply("lead", column, offset)

    def count(self, column: Any) -> Array:
        """How many values in the frame are not null."""
        return self.apply("count", column)

    def sum(self, column: Any) -> Array:
        """Of the frame, which by default makes it a running sum."""
        return self.apply("sum", column)

    def mean(self, column: Any) -> Array:
        """Of the frame."""
        return self.apply("mean", column)

    def min(self, column: Any) -> Array:
        """Of the frame."""
        return self.apply("min", column)

    def max(self, column: Any) -> Array:
        """Of the frame."""
        return self.apply("max", column)
