"""NumPy's indexing."""

from math import prod
from typing import Any

import numpy as np

from .. import _core
from .._core import Node, Tensor
from .._interchange.inputs import array_term
from .._lazy import Lazy
from .._terms import (
    Term,
    each,
    each_element,
    each_with_nulls,
    first_extent,
    known,
    masked,
    number,
    term_of,
    text,
)
from .._types import POSITIONS_ORIGIN, dtype_of, item_of
from ..errors import InvalidValueError, MissingKeyError, OutOfRangeError, TypeMismatchError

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
    count = _as_node(length)
    if isinstance(key, slice):
        return _slice_positions(key, count, extent)
    node, shape = _indices(key)
    dtype = dtype_of(node.type)
    if dtype == np.dtype(bool):
        expect_mask(shape, (extent,))
        return masked(_core.apply("iota", count), node)
    whole = f"i64(min(x, u64({_FAR}L)))" if dtype == np.uint64 else "i64(x)"
    return Term(each(f"let at = {whole}; {_CHECKED}", x=node, n=count), shape)


def _indices(key: Any) -> Term:
    """Integers, none of which is null or absent, or else a mask."""
    given = array_term(key)
    dtype, element = dtype_of(given.type), item_of(given.type)
    if dtype is None or dtype.kind == "f" or (dtype.kind == "b" and not given.shape):
        raise TypeMismatchError(f"index: takes integers, slices and masks, not {given.type}")
    if dtype.kind in "iu" and element.is_nullable:
        stored = f"as[{{{element.non_null.text}, bool}}](x).$0"
        checked = f'check(isvalid(x), {stored}, invalid_value, "index", "an index is null")'
        given = Term(each_with_nulls(checked, x=given.node), given.shape)
    if item_of(given.type).origin == POSITIONS_ORIGIN:
        given = Term(each(_PRESENT, x=given.node), given.shape)
    return given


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


def parts_of(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _is_basic_part(part: Any) -> bool:
    return type(part) is slice or part is None or part is ... or is_integer(part)


def is_view(term: Term, key: Any) -> bool:
    """Whether a key of integers and slices can be applied now."""
    parts = parts_of(key)
    if not all(map(_is_basic_part, parts)) or not term.shape:
        return False
    return term.shape[0] is not None or spelled_out(key, len(term.shape))[0] == slice(None)


def whole_mask(term: Term, key: Any) -> Term | None:
    """The key, if it is a mask of all the axes."""
    parts = parts_of(key)
    if len(parts) != 1 or _is_basic_part(parts[0]):
        return None
    mask = array_term(parts[0])
    if not mask.shape or dtype_of(mask.type) != np.dtype(bool) or len(mask.shape) != len(term.shape):
        return None
    expect_mask(mask.shape, term.shape)
    return mask


def broadcast_mask(term: Term, key: Any) -> Term | None:
    """If the key is one mask of some axes, and takes the others whole: that mask, to be broadcast."""
    parts = parts_of(key)
    places = [
        i
        for i, part in enumerate(parts)
        if not (part is ... or (type(part) is slice and part == slice(None)))
    ]
    if len(places) != 1 or _is_basic_part(parts[places[0]]) or sum(part is ... for part in parts) > 1:
        return None
    (place,), mask = places, array_term(parts[places[0]])
    spare = len(term.shape) - len(mask.shape) - sum(type(part) is slice for part in parts)
    if not mask.shape or dtype_of(mask.type) != np.dtype(bool) or spare < 0:
        return None
    first = sum(spare if part is ... else 1 for part in parts[:place])
    end = first + len(mask.shape)
    if first and None in mask.shape:
        return None
    expect_mask(mask.shape, term.shape[first:end])
    return Term.of(mask.tensor.at((..., *[None] * (len(term.shape) - end))))


def element_or_array(tensor: Tensor) -> Term:
    """An element that is a row has an axis."""
    found = Term.of(tensor)
    return found if found.shape else term_of(found.node)


def index(term: Term, key: Any) -> Term:
    if is_view(term, key):
        return element_or_array(term.tensor.at(parts_of(key)))
    kind = term.type
    if kind.is_dictionary:
        keys = array_term(key)
        return Term(_core.lookup(term.node, keys.node), keys.shape)
    if isinstance(key, str) or (not term.shape and is_integer(key) and kind.non_null.is_structure):
        return field(term, key)
    if not kind.is_vector and not kind.non_null.is_scalar and not kind.non_null.is_logical:
        raise TypeMismatchError(f"index: {kind} takes no such index")
    parts = parts_of(key)
    if not term.shape and all(map(_is_basic_part, parts)):
        return Term.of(term.tensor.at(parts))
    if mask := whole_mask(term, key):
        return masked(term.node, mask.node)
    if len(term.shape) == 1 and len(parts) == 1 and parts[0] is not None:
        rows = positions(parts[0], first_extent(term), term.shape[0])
        node = _core.apply("gather", term.node, rows.node)
        return Term(node, rows.shape) if rows.shape else term_of(node)
    return _take(term, parts)


def _mask_indices(mask: Term, key: Any, extents: tuple[int | None, ...]) -> list[Term]:
    """One array for each of its axes. Only a lazy mask leaves their length unknown."""
    expect_mask(mask.shape, extents)
    if not isinstance(key, Lazy) and not item_of(mask.type).is_nullable:
        return [array_term(indices) for indices in np.nonzero(key)]
    if len(extents) == 1:
        return [Term(_core.apply("flatnonzero", mask.node), (None,))]
    places, inner = Term(_core.apply("flatnonzero", mask.node), (None,)), known("index", extents[1:])
    found = []
    for axis in range(len(extents)):
        step, extent = (
            Term(number(max(n, 1)), ()) for n in (prod(inner[axis:]), inner[axis - 1] if axis else _FAR)
        )
        found.append(each_element("index", "x / step % extent", x=places, step=step, extent=extent))
    return found


def _take(term: Term, key: tuple[Any, ...]) -> Term:
    """By arrays, or before the length is known."""
    given = [part if _is_basic_part(part) else _indices(part) for part in key]
    has_arrays = any(isinstance(part, Term) for part in given)
    widths = [
        len(part.shape)
        if isinstance(part, Term) and dtype_of(part.type) == np.dtype(bool)
        else int(part is not None and part is not ...)
        for part in given
    ]
    rest = len(term.shape) - sum(widths)
    if rest < 0 or sum(part is ... for part in given) > 1:
        raise OutOfRangeError(f"index: there are too many indices for {len(term.shape)} axes")
    tensor = term.tensor
    basic: list[Any] = []
    arrays: dict[int, Term] = {}
    chosen: list[int] = []  # The parts of the key that are arrays, or count as such.
    axis = 0
    for place, (part, width) in enumerate(zip(given, widths, strict=True)):
        if isinstance(part, Term) or (is_integer(part) and (has_arrays or term.shape[axis] is None)):
            found = part if isinstance(part, Term) else array_term(part)
            is_mask = dtype_of(found.type) == np.dtype(bool)
            if is_mask and width == 1 and term.shape[axis] is None:
                found, is_mask = positions(key[place], first_extent(term), None), False
            for indices in (
                _mask_indices(found, key[place], term.shape[axis : axis + width]) if is_mask else [found]
            ):
                arrays[len(basic)] = indices
                basic.append(slice(None))
            chosen.append(place)
        elif isinstance(part, slice) and term.shape[axis] is None and part != slice(None):
            tensor = tensor.take([0], [_slice_positions(part, _as_node(first_extent(term)), None).tensor], 0)
            basic.append(slice(None))
        else:
            basic += [slice(None)] * rest if part is ... else [part]
        axis += rest if part is ... else width
    if not arrays:
        return element_or_array(tensor.at(tuple(basic)))
    axes = [place - sum(map(is_integer, basic[:place])) for place in arrays]
    are_neighbours = chosen[-1] - chosen[0] == len(chosen) - 1
    indices_of = [one.tensor for one in arrays.values()]
    taken = tensor.at(tuple(basic)).take(axes, indices_of, axes[0] if are_neighbours else 0)
    if None in taken.shape and 0 in taken.shape:
        raise InvalidValueError(
            "index: rows of no elements cannot be counted; persist the array first, and evaluate its index"
        )
    return element_or_array(taken)


def _as_node(length: Node | int) -> Node:
    return length if isinstance(length, Node) else number(length)
