"""NumPy's ufuncs and casts on times, decimals and categories, whose rules are the IR's own."""

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._core import Node, Type
from .._interchange.inputs import array_term
from .._interchange.values import from_items
from .._terms import Term, combined, each_element, each_element_with_nulls
from .._types import item_of, kind_of, time_dtype, type_named
from ..errors import TypeMismatchError

COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_ORDERING = COMPARISONS | {"minimum": "min", "maximum": "max", "fmin": "min", "fmax": "max"}
_ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "fmod": "%", "power": "pow"}
_OPERATORS = _ORDERING | _ARITHMETIC

_BODIES = {
    "negative": "-x",
    "positive": "x",
    "absolute": "abs(x)",
    "floor": "floor(x)",
    "ceil": "ceil(x)",
    "trunc": "trunc(x)",
    "square": "x * x",
    "sign": "sign(x)",
    "floor_divide": "floordiv(x, y)",
    "remainder": "floormod(x, y)",
}


def operand_term(given: Any) -> Term:
    """An integer may have 128 bits here."""
    if type(given) is int and not -(2**63) <= given < 2**63:
        return Term(Node(from_items([given], Type("i128"))[0]), ())
    return array_term(given)


def plain_values(node: Node) -> Node:
    """The values of categories, or else the nearest floats of decimals."""
    kind = item_of(node.type).non_null
    if kind_of(kind) == "enum":
        return _core.cast(kind.category_values, node)
    return _core.cast(Type("f64"), node) if kind_of(kind) in ("decimal", "i128") else node


def apply(name: str, terms: Sequence[Term], are_weak: Sequence[bool]) -> Term | None:
    """None if the function should be given `plain_values` instead."""
    has_categories = any(kind_of(term.type) == "enum" for term in terms)
    if has_categories and name not in _ORDERING:
        return None
    if name == "floor_divide" and [kind_of(term.type) == "duration" for term in terms] == [True, False]:
        name = "divide"  # NumPy truncates a duration, with either operator.
    if name in _OPERATORS:
        return combined(
            name, terms, lambda *nodes: _core.binary(_OPERATORS[name], *zip(nodes, are_weak, strict=True))
        )
    if name in ("isnat", "isnan", "isfinite") and time_dtype(terms[0].type) is not None:
        return each_element_with_nulls(name, "isvalid(x)" if name == "isfinite" else "isnull(x)", x=terms[0])
    return (
        each_element(name, _BODIES[name], **dict(zip("xy", terms, strict=False))) if name in _BODIES else None
    )


def astype(node: Node, dtype: Any) -> Node:
    """As in NumPy, a time that is cast to an integer gives its count of units."""
    wanted = type_named(dtype)
    if str(wanted) == "bool" and str(item_of(node.type).non_null) == "str":
        raise TypeMismatchError(
            "astype: NumPy and SQL differ on which strings are true; compare them, or apply checkedcast[bool]"
        )
    counts_units = time_dtype(node.type) is not None and wanted.is_scalar and str(wanted)[0] in "iu"
    return _core.cast(wanted, _core.storage(node) if counts_units else node)
