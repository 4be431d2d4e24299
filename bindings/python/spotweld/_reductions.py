"""Reductions and scans with NumPy's types. All skip nulls."""

from math import prod

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import Node
from ._terms import Term, each, each_with_nulls, known, size_of, text
from ._types import DType, integer, item_of, numeric_dtype, type_of
from .errors import InvalidValueError, OutOfRangeError, TypeMismatchError

Axis = int | tuple[int, ...] | None
_EMPTY = 'invalid_value, "{}", "the array is empty"'


def flat(term: Term) -> Node:
    return term.node if term.shape else text("[x]", x=term.node)


def cast(node: Node, dtype: DTypeLike) -> Node:
    return _core.cast(type_of(dtype), node)


def total_dtypes(operation: str, node: Node, dtype: DTypeLike | None = None) -> tuple[DType, DType]:
    """The type in which a sum or a product is worked out, and that which it has."""
    given = numeric_dtype(operation, node.type)
    result = np.dtype({"b": "i8", "i": "i8", "u": "u8"}.get(given.kind, given) if dtype is None else dtype)
    return np.dtype("f8") if result.kind == "f" and operation != "prod" else result, result


def mean_dtype(node: Node) -> DType:
    given = numeric_dtype("mean", node.type)
    return given if given.kind == "f" else np.dtype("f8")


def axes_of(operation: str, term: Term, axis: Axis) -> list[int]:
    count = len(term.shape)
    if axis is None:
        return list(range(count))
    axes = [integer("axis", one) for one in (axis if isinstance(axis, tuple) else (axis,))]
    if any(not -count <= one < count for one in axes):
        raise OutOfRangeError(f"{operation}: axis {axis} is outside {count} axes")
    return sorted({one % count for one in axes})


def fold(operation: str, term: Term, op: str, axis: Axis) -> Term:
    """The elements combined along some axes, in their own type."""
    axes = axes_of(operation, term, axis)
    if len(axes) == len(term.shape):
        return Term(text(f"reduce(v, {op})", v=flat(term)), ())
    for one in reversed(axes):
        term = Term(_fold_axis(term, op, one), term.shape[:one] + term.shape[one + 1 :])
    return term


def _fold_axis(term: Term, op: str, axis: int) -> Node:
    inner = prod(known("reduce", term.shape[axis + 1 :]))
    extent, outer = term.shape[axis] or 0, size_of(term.shape[:axis])
    count = text("len(v) / max(n, 1L)", v=term.node, n=extent) if outer is None else outer * inner
    if inner == 1 and axis > 0 and term.node.data() is not None:
        rows = f"map(rangeiter(0L, count, 1L), |row| reduce(slice(v, row * n, n), {op}))"
        return text(rows, v=term.node, count=count, n=extent)
    # This form takes the elements as they come, and so fuses with what computes or decodes them.
    element = term.node.type.element
    place = "i / (n * inner) * inner + i % inner" if axis else "i % inner"
    return text(
        f"let start = map(rangeiter(0L, count, 1L), |i| reduce([]: vec[{element}], {op}));"
        f"result(for(v, vecmerger[{element}, {op}](start), |b, i, x| merge(b, {{{place}, x}})))",
        v=term.node,
        count=count,
        n=extent,
        inner=inner,
    )


def total(operation: str, term: Term, axis: Axis, dtype: DTypeLike | None) -> Term:
    """`operation` is "sum" or "prod"."""
    working, result = total_dtypes(operation, term.node, dtype)
    op = {"sum": "max", "prod": "min"} if result.kind == "b" else {"sum": "+", "prod": "*"}
    node, shape = fold(
        operation, Term(cast(cast(term.node, result), working), term.shape), op[operation], axis
    )
    return Term(cast(node, result), shape)


def truth(operation: str, term: Term, axis: Axis) -> Term:
    """`operation` is "any" or "all"."""
    numeric_dtype(operation, term.node.type)
    decides = "coalesce(bool(x), false)" if operation == "any" else "!coalesce(bool(x), true)"
    node, shape = fold(
        operation, Term(each_with_nulls(f"i8({decides})", x=term.node), term.shape), "max", axis
    )
    return Term(each("x > 0c" if operation == "any" else "x <= 0c", x=node), shape)


def count(term: Term, axis: Axis) -> Term:
    if axis is None and not item_of(term.node.type).is_nullable:
        return Term(text("len(v)", v=flat(term)), ())
    return fold("count", Term(each_with_nulls("i64(isvalid(x))", x=term.node), term.shape), "+", axis)


def extreme(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "min" or "max"."""
    numeric_dtype(op, term.node.type)
    extents = [term.shape[one] for one in axes_of(op, term, axis)]
    is_nullable = item_of(term.node.type).is_nullable
    if 0 in extents and not is_nullable:
        raise InvalidValueError(f"{op}: the array is empty")
    if None not in extents or is_nullable:
        return fold(op, term, op, axis)
    # Asking for the length would store the array. A zero that is folded alongside tells as much.
    node, shape = fold(op, Term(each("{x, 0}", x=term.node), term.shape), op, axis)
    return Term(each(f"check(x.$1 == 0, x.$0, {_EMPTY.format(op)})", x=node), shape)


def position(op: str, term: Term, axis: Axis) -> Term:
    """`op` is "argmin" or "argmax"."""
    numeric_dtype(op, term.node.type)
    axes = axes_of(op, term, axis)
    if any(term.shape[one] == 0 for one in axes):
        raise InvalidValueError(f"{op}: the array is empty")
    if len(axes) == len(term.shape):
        found = Term(text(f"{op}(v)", v=flat(term)), ())
    elif len(axes) == 1:
        inner = prod(known(op, term.shape[axes[0] + 1 :]))
        numbered = "result(for(v, appender, |b, i, x| merge(b, {x, i / inner % n})))"
        pairs = text(numbered, v=term.node, inner=inner, n=term.shape[axes[0]] or 2**63 - 1)
        node, shape = fold(op, Term(pairs, term.shape), op, axis)
        found = Term(node.field(1), shape)
    else:
        raise TypeMismatchError(f"{op}: takes one axis, not {axis}")
    return Term(each(f"check(x >= 0L, x, {_EMPTY.format(op)})", x=found.node), found.shape)


def counted(node: Node) -> Node:
    """Each number beside a one, or a null beside a zero. Their sums give the mean."""
    return each_with_nulls("{f64(x), f64(isvalid(x))}", x=node)


def mean(term: Term, axis: Axis) -> Term:
    """In float64."""
    numeric_dtype("mean", term.node.type)
    node, shape = fold("mean", Term(counted(term.node), term.shape), "+", axis)
    return Term(each("x.$0 / x.$1", x=node), shape)


def running(operation: str, op: str, term: Term, axis: int | None, dtype: DTypeLike | None = None) -> Term:
    if len(axes_of(operation, term, axis)) != len(term.shape):
        raise TypeMismatchError(f"{operation}: Spotweld lacks this along one of several axes")
    result = (
        total_dtypes(operation, term.node, dtype)[1]
        if op in "+*"
        else numeric_dtype(operation, term.node.type)
    )
    return Term(text(f"scan(v, {op})", v=cast(flat(term), result)), (size_of(term.shape),))
