"""Any program over partitions, if its results merge."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from dask import delayed
from dask.delayed import Delayed

from .. import _core
from .._compose import lazy, wrapped
from .._core import Node
from .._lazy import Lazy
from .._program import Program, compile
from .._terms import term_of
from .._types import choice, integer
from ..errors import InvalidValueError, TypeMismatchError
from ._partitions import aligned, partitions_of

Merge = str | tuple["Merge", ...] | Callable[[Any, Any], Any]
_WAYS = {word: word for word in ("sum", "prod", "min", "max", "concat")}
_MOST_AT_ONCE = 8
"""Of the results that one program merges, which bounds the time to compile it."""


def _ways(merge: Merge) -> list[Merge]:
    return [way for field in merge for way in _ways(field)] if isinstance(merge, tuple) else [merge]


def _has_function(merge: Merge) -> bool:
    return any(map(callable, _ways(merge)))


def _merged(merge: Merge, parts: Sequence[Node]) -> Node:
    """There are two parts if `merge` has a function."""
    if callable(merge):
        return _applied(merge, *(wrapped(term_of(part)) for part in parts))._node
    if not _has_function(merge):
        return _core.apply("merge_partials", merge, *parts)
    kind = parts[0].type
    if not kind.is_structure or _core.is_matrix(kind) or len(merge) != len(kind.fields):
        raise TypeMismatchError(f"map_reduce: {len(merge)} ways to merge do not fit {kind}")
    fields = [_merged(way, [part.field(i) for part in parts]) for i, way in enumerate(merge)]
    return _core.structure(fields, kind.field_names)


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


def _joined(merge: Merge, first: Lazy[Any], *others: Lazy[Any]) -> Lazy[Any]:
    if callable(merge):
        return _applied(merge, first, *others)
    for other in others:
        if not _core.is_matrix(first._node.type) and first._shape[1:] != other._shape[1:]:
            raise InvalidValueError(
                f"map_reduce: one partition gives the shape {first._shape}, and another {other._shape}"
            )
    shape = (None, *first._shape[1:]) if first._shape else ()
    return first._holding(_merged(merge, [one._node for one in (first, *others)]), shape)


def _combined(merge: Merge, *partials: Lazy[Any] | None) -> Lazy[Any] | None:
    left = [one for one in partials if one is not None]
    count = 2 if _has_function(merge) else _MOST_AT_ONCE
    while len(left) > 1:
        left[:count] = [_joined(merge, *left[:count]).persist()]
    return left[0] if left else None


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
    for way in _ways(merge):
        if not callable(way):
            choice("merge", way, _WAYS)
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
