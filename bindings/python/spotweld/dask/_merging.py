"""Any program over partitions, if its results merge."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from dask import delayed
from dask.delayed import Delayed

from .. import _core
from .._compose import lazy, wrapped
from .._core import Node
from .._lazy import Lazy
from .._program import Program, compile
from .._terms import each_with_nulls, term_of, text
from .._types import choice, integer, item_of
from ..errors import InvalidValueError, TypeMismatchError
from ._partitions import aligned, partitions_of

Merge = str | tuple["Merge", ...] | Callable[[Any, Any], Any]
_OPS = {"sum": "+", "prod": "*", "min": "min", "max": "max", "concat": ""}


def _check(merge: Merge) -> None:
    if isinstance(merge, tuple):
        for way in merge:
            _check(way)
    elif not callable(merge):
        choice("merge", merge, _OPS)


def _alike(left: Node, right: Node) -> tuple[Node, Node]:
    """One partition may have nulls where another has none."""
    if str(left.type).replace("?", "") != str(right.type).replace("?", ""):
        raise TypeMismatchError(f"map_reduce: one partition gives {left.type}, and another {right.type}")
    if left.type.is_same(right.type):
        return left, right
    return text("if(true, a, b)", a=left, b=right), text("if(false, a, b)", a=left, b=right)


def _merged(left: Node, right: Node, merge: Merge) -> Node:
    kind = left.type
    if callable(merge):
        return _applied(merge, wrapped(term_of(left)), wrapped(term_of(right)))._node
    if kind.is_structure and not _core.is_matrix(kind):
        ways = merge if isinstance(merge, tuple) else (merge,) * len(kind.fields)
        if len(ways) == len(kind.fields):
            fields = [_merged(left.field(i), right.field(i), way) for i, way in enumerate(ways)]
            return _core.structure(fields, kind.field_names)
    if isinstance(merge, tuple):
        raise TypeMismatchError(f"map_reduce: {len(merge)} ways to merge do not fit {kind}")
    if kind.is_dictionary:
        entries = _core.apply("concat", *_alike(text("tovec(d)", d=left), text("tovec(d)", d=right)))
        builder, merging = f"dictmerger[?, ?, {_OPS[merge]}]", "merge(b, x)"
        if merge == "concat":
            builder, merging = "groupmerger[?, ?]", "for(x.$1, b, |b, j, one| merge(b, {x.$0, one}))"
        return text(f"result(for(v, {builder}, |b, i, x| {merging}))", v=entries)
    left, right = _alike(left, right)
    if merge == "concat":
        return _stacked(left, right) if _core.is_matrix(kind) else _core.apply("concat", left, right)
    if _core.is_matrix(kind):
        raise TypeMismatchError(f"map_reduce: {merge!r} merges numbers, and not matrices")
    if merge in ("sum", "prod") and str(item_of(kind).non_null) == "bool":
        raise TypeMismatchError(f"map_reduce: {merge!r} merges numbers; for bools, use 'max' or 'min'")
    if kind.is_vector and kind.element.is_structure and len(kind.element.fields) == 2:
        return text(f"reducebykey(v, {_OPS[merge]})", v=_core.apply("concat", left, right))
    if kind.is_vector and kind.element.is_vector:
        return _core.apply(
            "map", _core.apply("zip", left, right), lambda rows: _merged(rows.field(0), rows.field(1), merge)
        )
    return each_with_nulls(f"result(merge(merge(merger[?, {_OPS[merge]}], x), y))", x=left, y=right)


def _stacked(top: Node, bottom: Node) -> Node:
    message = '"map_reduce", "the matrices have {0} and {1} columns"'
    width = f"check(a.$1 == b.$1, a.$1, invalid_value, {message}, a.$1, b.$1)"
    rows = _core.apply("concat", top.field(0), bottom.field(0))
    return text(f"{{rows, {width}, a.$2 && b.$2}}", rows=rows, a=top, b=bottom)


def _applied(function: Callable[..., Any], *arguments: Any) -> Lazy[Any]:
    result: Lazy[Any] = (
        function.apply(*arguments) if isinstance(function, Program) else lazy(function(*map(lazy, arguments)))
    )
    return result


def _computed(function: Callable[..., Any], *parts: Any) -> Lazy[Any] | None:
    """Nothing for empty lists, which tell no type."""
    if not isinstance(function, Program) and all(isinstance(part, list) and not part for part in parts):
        return None
    return _applied(function, *parts).persist()


def _combined(merge: Merge, *partials: Lazy[Any] | None) -> Lazy[Any] | None:
    def pair(left: Lazy[Any], right: Lazy[Any]) -> Lazy[Any]:
        if callable(merge):
            return _applied(merge, left, right).persist()
        if not _core.is_matrix(left._node.type) and left._shape[1:] != right._shape[1:]:
            raise InvalidValueError(
                f"map_reduce: one partition gives the shape {left._shape}, and another {right._shape}"
            )
        whole = left._holding(_merged(left._node, right._node, merge))
        whole._shape = (None, *left._shape[1:]) if left._shape else ()
        return whole.persist()

    present = [one for one in partials if one is not None]
    return reduce(pair, present) if present else None


def _result(function: Callable[..., Any], count: int, merged: Lazy[Any] | None) -> Any:
    return (_applied(function, *[[]] * count) if merged is None else merged).evaluate()


def map_reduce(
    function: str | Program | Callable[..., Any],
    *collections: Any,
    merge: Merge = "sum",
    split_every: int = 8,
) -> Delayed:
    """Runs a program on each partition, and merges the results in their order, `split_every` in a task.

    `function` is IR text, a `Program`, or a function of lazy values. It takes a partition of each collection.

    `merge` is "sum", "prod", "min" or "max". These merge numbers, arrays by position, and dictionaries and
    (key, value) arrays by key. "concat" joins arrays, the rows of matrices, and the groups of dictionaries.
    For a struct, `merge` may be a tuple with one for each field. It may also be an associative function of
    two results.
    """
    if isinstance(function, str):
        function = compile(function)
    _check(merge)
    width = integer("split_every", split_every, 2)
    inputs = [partitions_of("map_reduce", collection) for collection in aligned(collections)]
    if len({len(parts) for parts in inputs}) != 1:
        raise InvalidValueError(
            f"map_reduce: the collections have {[len(parts) for parts in inputs]} partitions"
        )
    run, combine = delayed(partial(_computed, function)), delayed(partial(_combined, merge))
    partials = [run(*parts) for parts in zip(*inputs, strict=True)]
    while len(partials) > 1:
        partials = [combine(*partials[i : i + width]) for i in range(0, len(partials), width)]
    return delayed(partial(_result, function))(len(inputs), partials[0])
