"""Reductions and scans with NumPy's types. All skip nulls."""

from math import prod

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import Node
from ._logical import astype, plain_values
from ._terms import Term, each, each_with_nulls, flat, is_nullable_row, known, quotient, size_of, text
from ._types import DType, has_own_rules, integer, item_of, kind_of, numeric_dtype, type_named, type_of
from .errors import InvalidValueError, OutOfRangeError, TypeMismatchError

COUNTED = "{f64(x), f64(isvalid(x))}"
"""A number beside a one, or a null beside a zero. Their sums give the mean."""
Axis = int | tuple[int, ...] | None


def cast(node: Node, dtype: DTypeLike) -> Node:
    return _core.cast(type_named(dtype), node)


def total_dtypes(operation: str, node: Node, dtype: DTypeLike | None = None) -> tuple[DType, DType]:
    """The type in which a sum or a product is worked out, and that which it has."""
    given = numeric_dtype(operation, node.type)
    wanted = {"b": "i8", "i": "i8", "u": "u8"}.get(given.kind, given) if dtype is None else dtype
    result = numeric_dtype(operation, type_named(wanted))
    return np.dtype("f8") if result.kind == "f" and operation != "prod" else result, result


def mean_dtype(node: Node) -> DType:
    given = numeric_dtype("mean", plain_values(node).type)
    return given if given.kind == "f" else np.dtype("f8")


def axes_of(operation: str, term: Term, axis: Axis) -> list[int]:
    count = len(term.shape)
    if axis is None:
        return list(range(count))
    axes = [integer("axis", one) for one in (axis if isinstance(axis, tuple) else (axis,))]
    if any(not -count <= one < count for one in axes):
        raise OutOfRangeError(f"{operation}: axis {axis} is outside {count} axes")
    return sorted({one % count for one in axes})


def fold(operation: str, term: Term, op: str, axis: Axis, value: str = "x") -> Term:
    """`value` of each element `x`, combined along some axes. Along one, `at` is its index there."""
    axes = axes_of(operation, term, axis)
    if len(axes) == len(term.shape):
        return Term(text(f"reduce(map(v, |x| {value}), {op})", v=flat(term)), ())
    if not axes:
        return Term(each_with_nulls(value, x=term.node), term.shape)
    if op == "mean" and len(axes) > 1:
        raise TypeMismatchError(f"{operation}: Spotweld lacks this for {term.node.type} along several axes")
    for one in reversed(axes):
        term = Term(_fold_axis(term, op, one, value), term.shape[:one] + term.shape[one + 1 :])
        value = "x"
    return term


def _fold_axis(term: Term, op: str, axis: int, value: str) -> Node:
    inner = prod(known("reduce", term.shape[axis + 1 :]))
    extent, outer = term.shape[axis] or 0, size_of(term.shape[:axis])
    count = text("len(v) / max(n, 1L)", v=term.node, n=extent) if outer is None else outer * inner
    kind = text(value, x=_core.parameter("x", term.node.type.element), at=0).type
    if has_own_rules(term.node.type):  # A total may have another type than the values.
        place = "(row / inner * n + at) * inner + row % inner"
        row = f"reduce(map(rangeiter(0L, n, 1L), |at| let x = lookup(v, {place}); {value}), {op})"
        return text(
            f"map(rangeiter(0L, count, 1L), |row| {row})", v=term.node, count=count, n=extent, inner=inner
        )
    if inner == 1 and axis > 0 and term.node.data() is not None:
        row = f"for(slice(v, row * n, n), merger[{kind}, {op}], |b, at, x| merge(b, {value}))"
        return text(f"map(rangeiter(0L, count, 1L), |row| result({row}))", v=term.node, count=count, n=extent)
    # This form takes the elements as they come, and so fuses with what computes or decodes them.
    return text(
        f"let start = map(rangeiter(0L, count, 1L), |i| result(merger[{kind}, {op}]));"
        f"result(for(v, vecmerger[{kind}, {op}](start), |b, i, x|"
        f"let row = {'i' if inner == 1 else quotient('i', 'inner')};"
        f"let block = {quotient('row', 'n') if axis else '0L'};"
        f"let at = row - block * n; merge(b, {{i - (row - block) * inner, {value}}})))",
        v=term.node,
        count=count,
        n=extent,
        inner=inner,
    )


def summands(operation: str, node: Node, dtype: DTypeLike | None = None) -> Node:
    """Categories are totalled as their values. As in SQL, decimals multiply as floats."""
    if not has_own_rules(node.type):
        return node
    if dtype is not None:
        return astype(node, dtype)
    return plain_values(node) if kind_of(node.type) == "enum" or operation.endswith("prod") else node


def expect_ordered(operation: str, node: Node) -> None:
    if not has_own_rules(node.type):
        numeric_dtype(operation, node.type)


def total(operation: str, term: Term, axis: Axis, dtype: DTypeLike | None) -> Term:
    """`operation` is "sum" or "prod"."""
    term = Term(summands(operation, term.node, dtype), term.shape)
    if has_own_rules(term.node.type):
        return fold(operation, term, "+" if operation == "sum" else "*", axis)
    working, result = total_dtypes(operation, term.node, dtype)
    op = {"sum": "max", "prod": "min"} if result.kind == "b" else {"sum": "+", "prod": "*"}
    node, shape = fold(operation, term, op[operation], axis, f"{type_of(working)}({type_named(result)}(x))")
    return Term(cast(node, result), shape)


def truth(operation: str, term: Term, axis: Axis) -> Term:
    """`operation` is "any" or "all"."""
    term = Term(plain_values(term.node), term.shape)
    numeric_dtype(operation, term.node.type)
    decides = "coalesce(bool(x), false)" if operation == "any" else "!coalesce(bool(x), true)"
    node, shape = fold(operation, term, "max", axis, f"i8({decides})")
    return Term(each("x > 0c" if operation == "any" else "x <= 0c", x=node), shape)


def count(term: Term, axis: Axis) -> Term:
    if is_nullable_row(term.node):
        term = Term(text(f"coalesce(v, []: {term.node.type.non_null})", v=term.node), (None,))
    if axis is None and not item_of(term.node.type).is_nullable:
        return Term(text("len(v)", v=flat(term)), ())
    return fold("count", term, "+", axis, "i64(isvalid(x))")


def extreme(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "min" or "max"."""
    expect_ordered(op, term.node)
    extents = [term.shape[one] for one in axes_of(op, term, axis)]
    is_nullable = item_of(term.node.type).is_nullable
    if 0 in extents and not is_nullable:
        raise InvalidValueError(f"{op}: the array is empty")
    if None not in extents or is_nullable:
        return fold(op, term, op, axis)
    # Asking for the length would store the array. A zero that is folded alongside tells as much.
    node, shape = fold(op, term, op, axis, "{x, 0}")
    return Term(each(f'check(x.$1 == 0, x.$0, invalid_value, "{op}", "the array is empty")', x=node), shape)


def position(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "argmin" or "argmax"."""
    expect_ordered(op, term.node)
    axes = axes_of(op, term, axis)
    if any(term.shape[one] == 0 for one in axes):
        raise InvalidValueError(f"{op}: the array is empty")
    if len(axes) == len(term.shape):
        found = Term(text(f"{op}(v)", v=flat(term)), ())
    elif len(axes) == 1:
        node, shape = fold(op, term, op, axis, "{x, at}")
        found = Term(node.field(1), shape)
    else:
        raise TypeMismatchError(f"{op}: takes one axis, not {axis}")
    checked = f'check(x >= 0L, x, invalid_value, "{op}", "the array is empty, or all null")'
    return Term(each(checked, x=found.node), found.shape)


def mean(term: Term, axis: Axis) -> Term:
    """In float64, unless it is of times."""
    term = Term(summands("mean", term.node), term.shape)
    if has_own_rules(term.node.type):
        return fold("mean", term, "mean", axis)
    numeric_dtype("mean", term.node.type)
    node, shape = fold("mean", term, "+", axis, COUNTED)
    return Term(each("x.$0 / x.$1", x=node), shape)


def running(operation: str, op: str, term: Term, axis: int | None, dtype: DTypeLike | None = None) -> Term:
    if len(axes_of(operation, term, axis)) != len(term.shape):
        raise TypeMismatchError(f"{operation}: Spotweld lacks this along one of several axes")
    term = Term(summands(operation, term.node, dtype) if op in "+*" else term.node, term.shape)
    if has_own_rules(term.node.type):
        return Term(text(f"scan(v, {op})", v=flat(term)), (size_of(term.shape),))
    result = (
        total_dtypes(operation, term.node, dtype)[1]
        if op in "+*"
        else numeric_dtype(operation, term.node.type)
    )
    return Term(text(f"scan(v, {op})", v=cast(flat(term), result)), (size_of(term.shape),))
