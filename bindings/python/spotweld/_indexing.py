"""NumPy's indexing."""

from math import prod
from typing import Any

import numpy as np

from . import _core
from ._core import Node
from ._inputs import array_term
from ._terms import (
    Term,
    each,
    each_with_nulls,
    first_extent,
    flat,
    known,
    masked,
    number,
    size_of,
    strided,
    strides_of,
    term_of,
    text,
)
from ._types import POSITIONS_ORIGIN, dtype_of, integer, item_of
from .errors import InvalidValueError, MissingKeyError, OutOfRangeError, TypeMismatchError

_FAR = 2**62
_CHECKED = (
    'check(at >= -n && at < n, if(at < 0L, at + n, at), out_of_range, "index", '
    '"{0} is outside an axis of length {1}", x, n)'
)


_PRESENT = (
    'check(x >= 0L, x, missing_key, "index", "reindex gave -1 for an absent id, which is no position\\n'
    '  hint: leave such ids out with missing=\\"drop\\"")'
)


def is_integer(key: object) -> bool:
    return isinstance(key, int | np.integer) and not isinstance(key, bool)


def spelled_out(key: Any, axes: int) -> list[Any]:
    """A key with a part for each axis, and no ellipsis."""
    parts = list(key) if isinstance(key, tuple) else [key]
    dots = [i for i, part in enumerate(parts) if part is Ellipsis]
    given = sum(part is not None for part in parts) - len(dots)
    if given > axes or len(dots) > 1:
        raise OutOfRangeError(f"index: there are too many indices for {axes} axes")
    at = dots[0] if dots else len(parts)
    return parts[:at] + [slice(None)] * (axes - given) + parts[at + 1 :]


def run_of(part: slice, extent: int) -> range:
    try:
        return range(extent)[part]
    except TypeError as error:
        raise TypeMismatchError(f"index: {error}") from None
    except ValueError as error:
        raise InvalidValueError(f"index: {error}") from None


def place_of(part: Any, extent: int) -> int:
    if not is_integer(part):
        raise TypeMismatchError(f"index: only integers and slices will do here, not a {type(part).__name__}")
    if not -extent <= part < extent:
        raise OutOfRangeError(f"index: {part} is outside an axis of length {extent}")
    return int(part) % extent


def picked(part: Any, extent: int) -> int | range:
    """What an integer or a slice takes of an axis."""
    return run_of(part, extent) if isinstance(part, slice) else place_of(part, extent)


def positions(key: Any, length: Node | int, extent: int | None) -> Term:
    """What a key takes of an axis: one i64 from 0 up, or a vector of them."""
    count = length if isinstance(length, Node) else number(length)
    if isinstance(key, slice):
        return _slice_positions(key, count, extent)
    node, shape = array_term(key)
    dtype = dtype_of(node.type)
    if dtype is not None and dtype.kind in "iu" and item_of(node.type).is_nullable:
        node = each_with_nulls(
            "check(isvalid(x), as[{"
            + item_of(node.type).non_null.text
            + ', bool}](x).$0, invalid_value, "index", "an index is null")',
            x=node,
        )
    if dtype is None or dtype.kind == "f" or (dtype.kind == "b" and not shape):
        raise TypeMismatchError(f"index: takes integers, slices and masks, not {node.type}")
    if dtype.kind == "b":
        expect_mask(shape, (extent,))
        return masked(_core.apply("iota", count), node)
    if item_of(node.type).origin == POSITIONS_ORIGIN:
        node = each(_PRESENT, x=node)
    whole = f"i64(min(x, u64({_FAR}L)))" if dtype == np.uint64 else "i64(x)"
    return Term(each(f"let at = {whole}; {_CHECKED}", x=node, n=count), shape)


def _slice_positions(key: slice, count: Node, extent: int | None) -> Term:
    run_of(key, 0)
    start, stop, step = (
        None if bound is None else max(-_FAR, min(_FAR, bound.__index__()))
        for bound in (key.start, key.stop, key.step)
    )
    step = step or 1
    low, high = ("0L", "n") if step > 0 else ("-1L", "n - 1L")
    far = _FAR if step > 0 else -_FAR
    node = text(
        f"let clamp = |at| max({low}, min({high}, if(at < 0L, at + n, at))); let first = clamp(start);"
        "let count = max(0L, -floordiv(first - clamp(stop), step));"
        "map(rangeiter(0L, count, 1L), |i| first + i * step)",
        n=count,
        start=-far if start is None else start,
        stop=far if stop is None else stop,
        step=step,
    )
    return Term(node, (None if extent is None else len(range(extent)[key]),))


def expect_mask(mask: tuple[int | None, ...], shape: tuple[int | None, ...]) -> None:
    if len(mask) != len(shape) or any(
        None not in (a, b) and a != b for a, b in zip(mask, shape, strict=True)
    ):
        raise OutOfRangeError(f"index: a mask of shape {mask} does not fit the shape {shape}")


def field(term: Term, key: str | int) -> Term:
    struct = item_of(term.node.type).non_null
    if not struct.is_structure:
        raise TypeMismatchError(f"field: {struct} has no fields")
    if isinstance(key, str) and key not in struct.field_names:
        raise MissingKeyError(f"field: {struct} has no field {key!r}")
    node = term.node.field(key if isinstance(key, str) else place_of(key, len(struct.fields)))
    return Term(node, term.shape) if term.shape else term_of(node)


def index(term: Term, key: Any) -> Term:
    kind = term.node.type
    if kind.is_dictionary:
        keys = array_term(key)
        return Term(_core.lookup(term.node, keys.node), keys.shape)
    if isinstance(key, str) or (not term.shape and is_integer(key) and kind.non_null.is_structure):
        return field(term, key)
    if not kind.is_vector and not kind.non_null.is_scalar and not kind.non_null.is_logical:
        raise TypeMismatchError(f"index: {kind} takes no such index")
    parts = key if isinstance(key, tuple) else (key,)
    are_basic = all(
        isinstance(part, slice) or is_integer(part) or part is None or part is ... for part in parts
    )
    if are_basic and None not in term.shape:
        return _basic(term, spelled_out(key, len(term.shape)))
    if (
        len(parts) == 1
        and not are_basic
        and (mask := array_term(key)).shape
        and dtype_of(mask.node.type) == np.dtype(bool)
        and len(mask.shape) == len(term.shape)
    ):
        expect_mask(mask.shape, term.shape)
        return masked(term.node, mask.node)
    first, *others = spelled_out(key, len(term.shape))
    if first is None or not all(isinstance(part, slice) and part == slice(None) for part in others):
        raise TypeMismatchError(
            "index: by an array, or before the length is known, only the first axis can be indexed"
        )
    return _take(term, first)


def _basic(term: Term, parts: list[Any]) -> Term:
    extents = known("index", term.shape)
    axes = iter(zip(extents, strides_of(extents), strict=True))
    offset, shape, strides = 0, [], []
    for part in parts:
        extent, stride = (1, 0) if part is None else next(axes)
        taken = range(1) if part is None else picked(part, extent)
        offset += stride * (taken.start if isinstance(taken, range) else taken)
        if isinstance(taken, range):
            shape.append(len(taken))
            strides.append(stride * taken.step)
    if tuple(shape) == extents and strides == strides_of(extents):
        return term
    found = strided(flat(term), offset, shape, strides)
    return found if shape else term_of(found.node)


def _take(term: Term, key: Any) -> Term:
    """Along the first axis."""
    extent, rest = term.shape[0], known("index", term.shape[1:])
    width = prod(rest)
    rows, shape = positions(key, first_extent(term), extent)
    if not rest:
        node = _core.apply("gather", term.node, rows)
        return Term(node, shape) if shape else term_of(node)
    if not width and None in shape:
        raise InvalidValueError(
            "index: rows of no elements cannot be counted; index with np.flatnonzero(mask)"
        )
    row = "slice(v, row * width, width)"
    body = f"flatten(map(rows, |row| {row}))" if shape else f"let row = rows; {row}"
    return Term(text(body, v=term.node, rows=rows, width=width), shape + rest)


def reshape(term: Term, shape: tuple[int, ...]) -> Term:
    wanted = [integer("an extent", extent, -1) for extent in shape]
    size, rest = size_of(term.shape), prod(extent for extent in wanted if extent != -1)
    node = flat(term)
    if size is None and wanted and wanted[0] == -1 and -1 not in wanted[1:] and rest:
        message = '"{0} elements do not make rows of {1}"'
        checked = f'check(len(v) % n == 0L, v, invalid_value, "reshape", {message}, len(v), n)'
        return Term(node if rest == 1 else text(checked, v=node, n=rest), (None, *wanted[1:]))
    size = prod(known("reshape", term.shape))
    if wanted.count(-1) == 1 and rest:
        wanted[wanted.index(-1)] = size // rest
    if -1 in wanted or prod(wanted) != size:
        raise InvalidValueError(f"reshape: {size} elements do not fill the shape {shape}")
    return Term(node, tuple(wanted)) if wanted else strided(node, 0, (), ())


def transpose(term: Term) -> Term:
    if len(term.shape) < 2:
        return term
    extents = known("transpose", term.shape)
    return strided(term.node, 0, extents[::-1], strides_of(extents)[::-1])
