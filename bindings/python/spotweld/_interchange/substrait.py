"""A query engine's plans and expressions, in Substrait."""

from collections.abc import Mapping

from .. import _core
from .._array import Array
from .._compose import lazy
from .._terms import term_of
from .inputs import column


def from_substrait(plan: bytes | memoryview, tables: Mapping[str, object] | None = None) -> Array:
    """The rows of a serialised `Plan`, as a lazy table.

    `tables` has each table that the plan names, as anything that `lazy` takes or as a dict of columns. What
    Spotweld lacks is an `UnsupportedError` that names it.
    """
    nodes = {name: _table("from_substrait", table) for name, table in (tables or {}).items()}
    return Array.of(term_of(_core.from_substrait(bytes(memoryview(plan)), nodes)))


def apply_substrait(expressions: bytes | memoryview, table: object) -> Array:
    """A lazy table with a column for each expression of a serialised `ExtendedExpression`.

    It has a row for each row of `table`, or one row if the expressions are measures.
    """
    node = _core.apply_substrait(bytes(memoryview(expressions)), _table("apply_substrait", table))
    return Array.of(term_of(node))


def _table(operation: str, given: object) -> _core.Node:
    return column(operation, given if isinstance(given, Mapping) else lazy(given), has_fields=True)
