"""NumPy's functions that pick elements, or tell where they are."""

from math import prod
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._terms import each_element, known, number, term_of
from .._types import choice
from ..errors import InvalidValueError, OutOfRangeError, TypeMismatchError
from .dispatch import Integers, as_array, expect_axes, extent_of, integers, on_axis, stands_for, with_axis
from .elementwise import where
from .making import counting, places_on
from .views import expand_dims


def indices_within(operation: str, indices: Any, array: Array, axis: int, mode: str) -> Array:
    """Indices on an axis, which `mode` may wrap or clip."""
    at = as_array(indices)
    at = at.astype(np.int64) if at.dtype.kind == "b" else at
    if choice("mode", mode, {"raise": True, "wrap": False, "clip": False}):
        return at
    last = max(extent_of(operation, array, axis), 1) - 1
    return at.astype("i8") % (last + 1) if mode == "wrap" else at.clip(0, last)


@stands_for(np.take)
def _take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Array:
    array, along = with_axis("take", a, axis)
    return array[on_axis(along, indices_within("take", indices, array, along, mode))]


def key_along(operation: str, array: Array, indices: Any, axis: int) -> tuple[Array, ...]:
    """The key that takes `indices` on `axis`, and on each other axis an element's own index."""
    at = as_array(indices)
    if at.dtype.kind not in "iu":
        raise OutOfRangeError(f"{operation}: the indices must be integers, not {at.dtype}")
    expect_axes(operation, at, array.ndim)
    axes = range(array.ndim)
    return tuple(
        at if place == axis else expand_dims(places_on(array, place), [one for one in axes if one != place])
        for place in axes
    )


@stands_for(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Array:
    array, along = with_axis("take_along_axis", arr, axis)
    return array[key_along("take_along_axis", array, indices, along)]


@stands_for(np.compress)
def _compress(condition: Any, a: Any, axis: int | None = None) -> Array:
    array, along = with_axis("compress", a, axis)
    expect_axes("compress", as_array(condition), 1)
    return array[on_axis(along, np.flatnonzero(condition))]


@stands_for(np.extract)
def _extract(condition: Any, arr: Any) -> Array:
    return _compress(np.ravel(condition), arr)


@stands_for(np.delete)
def _delete(arr: Any, obj: Any, axis: int | None = None) -> Array:
    array, along = with_axis("delete", arr, axis)
    places = np.arange(extent_of("delete", array, along))
    if isinstance(obj, Array):
        is_kept = counting(len(places)) >= 0
        is_kept[obj] = False
        return array[on_axis(along, is_kept)]
    try:
        return array[on_axis(along, np.delete(places, obj))]
    except IndexError as error:
        raise OutOfRangeError(f"delete: {error}") from None
    except ValueError as error:
        raise InvalidValueError(f"delete: {error}") from None


@stands_for(np.flatnonzero)
def _flatnonzero(a: Array) -> Array:
    return Array(_core.apply("flatnonzero", a.ravel()._node), (None,))


def _unravelled(places: Array, inner: tuple[int, ...]) -> tuple[Array, ...]:
    """`inner` is the shape but for its first extent."""
    steps = [max(prod(inner[axis:]), 1) for axis in range(len(inner) + 1)]
    quotients = [places // step if step > 1 else places.copy() for step in steps]
    return quotients[0], *(one % max(extent, 1) for one, extent in zip(quotients[1:], inner, strict=True))


@stands_for(np.nonzero)
def _nonzero(a: Array) -> tuple[Array, ...]:
    if not a.ndim:
        raise InvalidValueError("nonzero: takes an array, not a single value")
    return _unravelled(_flatnonzero(a), known("nonzero", a.shape[1:]))


@stands_for(np.argwhere)
def _argwhere(a: Array) -> Array:
    indices = _nonzero(a)
    rows = indices[0][:, None]
    for axis, index in enumerate(indices[1:], 1):
        rows = where(counting(a.ndim) == axis, index[:, None], rows)
    return rows.copy()


@stands_for(np.where)
def _where(condition: Any, /, *choices: Any) -> Array | tuple[Array, ...]:
    if len(choices) not in (0, 2):
        raise InvalidValueError("where: takes both of its choices, or neither")
    return where(condition, *choices) if choices else _nonzero(condition)


@stands_for(np.unravel_index)
def _unravel_index(indices: Array, shape: Integers) -> tuple[Array, ...]:
    extents = tuple(integers("an extent", shape, 0))
    if indices.dtype.kind not in "iu" or not extents:
        raise TypeMismatchError(
            f"unravel_index: takes integers and a shape with axes, not {indices.dtype} and {shape}"
        )
    inside = 'check(x >= 0L && x < n, x, invalid_value, "unravel_index", "{0} is outside {1} elements", x, n)'
    places = each_element(
        "unravel_index", inside, x=indices.astype("i8")._term, n=term_of(number(prod(extents)))
    )
    return _unravelled(Array.of(places), extents[1:])
