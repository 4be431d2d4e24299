"""Reductions and scans with NumPy's types. All skip nulls."""

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._core import Node
from .._terms import (
    Term,
    cast_term,
    combined,
    each_element,
    each_element_with_nulls,
    flat,
    is_nullable_row,
    number,
    size_of,
    text,
)
from .._types import DType, has_own_rules, integer, item_of, kind_of, numeric_dtype, type_named, type_of
from ..errors import InvalidValueError, OutOfRangeError, TypeMismatchError
from .logical import astype, plain_values

Axis = int | tuple[int, ...] | None

COMBINERS: dict[np.ufunc, str] = {np.add: "+", np.multiply: "*", np.minimum: "min", np.maximum: "max"}


# Their totals are worked out in their own type.
_WIDEST_KINDS = {type_of(dtype).plain_kind for dtype in ("i8", "u8", "f8")}


def cast(node: Node, dtype: DTypeLike) -> Node:
    return _core.cast(type_named(dtype), node)


def total_dtypes(operation: str, node: Node | Term, dtype: DTypeLike | None = None) -> tuple[DType, DType]:
    """The type in which a sum or a product is worked out, and that which it has."""
    given = numeric_dtype(operation, node.type)
    wanted = {"b": "i8", "i": "i8", "u": "u8"}.get(given.kind, given) if dtype is None else dtype
    result = numeric_dtype(operation, type_named(wanted))
    return np.dtype("f8") if result.kind == "f" and operation != "prod" else result, result


def mean_dtype(node: Node | Term) -> DType:
    given = numeric_dtype("mean", plain_values(_core.parameter("x", item_of(node.type))).type)
    return given if given.kind == "f" else np.dtype("f8")


def axes_of(operation: str, term: Term, axis: Axis) -> list[int]:
    count = len(term.shape)
    if axis is None:
        return list(range(count))
    axes = [integer("axis", one) for one in (axis if isinstance(axis, tuple) else (axis,))]
    if any(not -count <= one < count for one in axes):
        raise OutOfRangeError(f"{operation}: axis {axis} is outside {count} axes")
    if len({one % count for one in axes}) < len(axes):
        raise InvalidValueError(f"{operation}: an axis is given twice in {axis}")
    return sorted(one % count for one in axes)


def fold(operation: str, term: Term, op: str, axis: Axis, value: str = "x") -> Term:
    """`value` of each element `x`, combined along some axes."""
    axes = axes_of(operation, term, axis)
    values = term if value == "x" else each_element_with_nulls(operation, value, x=term)
    return Term.of(values.tensor.reduce(axes, op))


def summands(operation: str, node: Node, dtype: DTypeLike | None = None) -> Node:
    """Categories are totalled as their values. As in SQL, decimals multiply as floats."""
    if not has_own_rules(node.type):
        return node
    if dtype is not None:
        return astype(node, dtype)
    return plain_values(node) if kind_of(node.type) == "enum" or operation.endswith("prod") else node


def expect_ordered(operation: str, node: Node | Term) -> None:
    if not has_own_rules(node.type):
        numeric_dtype(operation, node.type)


def _summands(operation: str, term: Term, dtype: DTypeLike | None = None) -> Term:
    if not has_own_rules(term.type):
        return term
    return combined(operation, [term], lambda node: summands(operation, node, dtype))


def total(operation: str, term: Term, axis: Axis, dtype: DTypeLike | None) -> Term:
    """`operation` is "sum" or "prod"."""
    if dtype is None and term.plain_kind in _WIDEST_KINDS:
        return fold(operation, term, "+" if operation == "sum" else "*", axis)
    term = _summands(operation, term, dtype)
    if has_own_rules(term.type):
        return fold(operation, term, "+" if operation == "sum" else "*", axis)
    working, result = total_dtypes(operation, term, dtype)
    op = {"sum": "max", "prod": "min"} if result.kind == "b" else {"sum": "+", "prod": "*"}
    values = cast_term(cast_term(term, type_named(result)), type_of(working))
    return cast_term(fold(operation, values, op[operation], axis), type_named(result))


def truth(operation: str, term: Term, axis: Axis) -> Term:
    """`operation` is "any" or "all"."""
    if has_own_rules(term.type):
        term = combined(operation, [term], plain_values)
    numeric_dtype(operation, term.type)
    decides = "coalesce(bool(x), false)" if operation == "any" else "!coalesce(bool(x), true)"
    found = fold(operation, term, "max", axis, f"i8({decides})")
    return each_element(operation, "x > 0c" if operation == "any" else "x <= 0c", x=found)


def count(term: Term, axis: Axis) -> Term:
    if is_nullable_row(term):
        term = Term(text(f"coalesce(v, []: {term.type.non_null})", v=term.node), (None,))
    if item_of(term.type).is_nullable or (None in term.shape and axis is not None):
        return fold("count", term, "+", axis, "i64(isvalid(x))")
    if None in term.shape:
        return Term(text("len(v)", v=flat(term)), ())
    axes = axes_of("count", term, axis)
    kept = [extent or 0 for place, extent in enumerate(term.shape) if place not in axes]
    each = Term(number(size_of(tuple(term.shape[place] for place in axes)) or 0), ())
    return Term.of(each.tensor.broadcast_to(kept, "count"))


def extreme(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "min" or "max"."""
    if len(axes_of(op, term, axis)) == len(term.shape) == 1 and term.type.element.non_null.is_string:
        return Term(_core.apply("measure", term.node, op), ())
    expect_ordered(op, term)
    extents = [term.shape[one] for one in axes_of(op, term, axis)]
    is_nullable = item_of(term.type).is_nullable
    if 0 in extents and not is_nullable:
        raise InvalidValueError(f"{op}: the array is empty")
    if None not in extents or is_nullable:
        return fold(op, term, op, axis)
    # Asking for the length would store the array. A zero that is folded alongside tells as much.
    checked = f'check(x.$1 == 0, x.$0, invalid_value, "{op}", "the array is empty")'
    return each_element(op, checked, x=fold(op, term, op, axis, "{x, 0}"))


def position(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "argmin" or "argmax"."""
    expect_ordered(op, term)
    axes = axes_of(op, term, axis)
    extents = [term.shape[one] for one in axes]
    if 0 in extents:
        raise InvalidValueError(f"{op}: the array is empty")
    if len(axes) == len(term.shape):
        found = Term(_core.apply(op, flat(term)), ())
    elif len(axes) == 1:
        found = Term.of((term.tensor.argmin if op == "argmin" else term.tensor.argmax)(axes[0]))
    else:
        raise TypeMismatchError(f"{op}: takes one axis, not {axis}")
    if None not in extents and not item_of(term.type).is_nullable:
        return found
    return each_element(
        op, f'check(x >= 0L, x, invalid_value, "{op}", "the array is empty, or all null")', x=found
    )


def mean(term: Term, axis: Axis) -> Term:
    """In float64, unless it is of times."""
    term = _summands("mean", term)
    if has_own_rules(term.type):
        return fold("mean", term, "mean", axis)
    numeric_dtype("mean", term.type)
    return Term.of(cast_term(term, type_of("f8")).tensor.mean(axes_of("mean", term, axis)))


def running(operation: str, op: str, term: Term, axis: int | None, dtype: DTypeLike | None = None) -> Term:
    axes = axes_of(operation, term, axis)
    if op in "+*":
        term = _summands(operation, term, dtype)
    if not has_own_rules(term.type):
        result = (
            total_dtypes(operation, term, dtype)[1] if op in "+*" else numeric_dtype(operation, term.type)
        )
        term = cast_term(term, type_named(result))
    lines = term.tensor.reshape([-1]) if axis is None else term.tensor
    return Term.of(lines.along(0 if axis is None else axes[0], lambda line: _core.apply("scan", line, op)))
