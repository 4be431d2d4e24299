"""NumPy's functions that give views."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from .._array import Array
from .._terms import known
from .._types import integer
from ..errors import InvalidValueError
from .dispatch import Integers, as_array, axes_in, axis_in, extent_of, integers, on_axis, stands_for

_ALL, _BACKWARD = slice(None), slice(None, None, -1)


@stands_for(np.transpose)
def _transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    return a.transpose(axes)


@stands_for(np.reshape)
def _reshape(a: Array, /, shape: Integers, order: str = "C", *, copy: bool | None = None) -> Array:
    reshaped = a.reshape(shape, order=order)
    if copy is False and a.ndim and reshaped.ndim and reshaped._root() is not a._root():
        raise InvalidValueError(f"reshape: this array cannot take the shape {shape} with no copy")
    return reshaped.copy() if copy else reshaped


@stands_for(np.ravel)
def _ravel(a: Array, order: str = "C") -> Array:
    return a.ravel(order)


@stands_for(np.matrix_transpose, np.linalg.matrix_transpose)
def _matrix_transpose(x: Array, /) -> Array:
    if x.ndim < 2:
        raise InvalidValueError(f"matrix_transpose: takes 2 axes or more, not {x.ndim}")
    return _swapaxes(x, -1, -2)


@stands_for(np.swapaxes)
def _swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    first, second = axis_in("swapaxes", axis1, a.ndim), axis_in("swapaxes", axis2, a.ndim)
    return a.transpose([{first: second, second: first}.get(axis, axis) for axis in range(a.ndim)])


@stands_for(np.moveaxis)
def moveaxis(a: Array, source: Integers, destination: Integers) -> Array:
    moved, places = axes_in("moveaxis", source, a.ndim), axes_in("moveaxis", destination, a.ndim)
    if len(moved) != len(places):
        raise InvalidValueError(f"moveaxis: {len(moved)} axes are given for {len(places)} places")
    order = [axis for axis in range(a.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return a.transpose(order)


@stands_for(np.expand_dims)
def expand_dims(a: Array, axis: Integers) -> Array:
    count = a.ndim + len(integers("axis", axis))
    added = axes_in("expand_dims", axis, count)
    return a[tuple(None if place in added else _ALL for place in range(count))]


@stands_for(np.squeeze)
def _squeeze(a: Array, axis: Integers | None = None) -> Array:
    if axis is None:
        axis = [place for place, extent in enumerate(known("squeeze", a.shape)) if extent == 1]
    dropped = axes_in("squeeze", axis, a.ndim)
    if any(a.shape[place] != 1 for place in dropped):
        raise InvalidValueError(f"squeeze: axis {axis} of the shape {a.shape} does not have the extent 1")
    return a[tuple(0 if place in dropped else _ALL for place in range(a.ndim))]


def at_least(count: int, given: Any) -> Array:
    """With `count` axes or more, added as by `np.atleast_3d` and its kin."""
    array = as_array(given)
    if array.ndim >= count:
        return array
    if count == 3 and array.ndim:
        return at_least(2, array)[..., None]
    return array[(None,) * (count - array.ndim)]


def _at_least_each(count: int) -> Callable[..., Array | tuple[Array, ...]]:
    return lambda *arys: (
        at_least(count, arys[0]) if len(arys) == 1 else tuple(at_least(count, one) for one in arys)
    )


for _count, _function in enumerate((np.atleast_1d, np.atleast_2d, np.atleast_3d), 1):
    stands_for(_function)(_at_least_each(_count))


@stands_for(np.flip)
def _flip(m: Array, axis: Integers | None = None) -> Array:
    flipped = axes_in("flip", axis, m.ndim)
    return m[tuple(_BACKWARD if place in flipped else _ALL for place in range(m.ndim))]


stands_for(np.flipud)(lambda m: _flip(m, 0))
stands_for(np.fliplr)(lambda m: _flip(m, 1))


@stands_for(np.rot90)
def _rot90(m: Array, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    plane, turns = axes_in("rot90", axes, m.ndim), integer("k", k) % 4
    if len(plane) != 2:
        raise InvalidValueError(f"rot90: takes two axes, not {axes}")
    flipped = _flip(m, [[], plane[1:], plane, plane[:1]][turns])
    return _swapaxes(flipped, *plane) if turns % 2 else flipped


@stands_for(np.broadcast_to)
def broadcast_to(array: Array, shape: Integers, subok: bool = False) -> Array:
    extents = integers("an extent", shape, 0)
    return array._view(lambda base: base.broadcast_to(extents, "broadcast_to"))


@stands_for(np.broadcast_arrays)
def _broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Array, ...]:
    arrays = [as_array(one) for one in args]
    try:
        shape = np.broadcast_shapes(*(known("broadcast_arrays", array.shape) for array in arrays))
    except ValueError as error:
        raise InvalidValueError(
            f"broadcast_arrays: {str(error).removeprefix('broadcast_arrays: ')}"
        ) from None
    return tuple(array if array.shape == shape else broadcast_to(array, shape) for array in arrays)


@stands_for(np.diagonal)
def _diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return a.diagonal(offset, axis1, axis2)


@stands_for(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(x: Array, window_shape: Integers, axis: Integers | None = None) -> Array:
    sizes = integers("window_shape", window_shape, 0)
    axes = [
        axis_in("sliding_window_view", one, x.ndim)
        for one in integers("axis", range(x.ndim) if axis is None else axis)
    ]
    if len(sizes) != len(axes):
        raise InvalidValueError(f"sliding_window_view: {len(sizes)} sizes are given for {len(axes)} axes")

    def read(base: Any) -> Any:
        for along, size in zip(axes, sizes, strict=True):
            base = base.sliding_windows(along, size)
        return base

    return x._view(read)


@stands_for(np.unstack)
def _unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    along = axis_in("unstack", axis, x.ndim)
    return tuple(x[on_axis(along, index)] for index in range(extent_of("unstack", x, along)))


@stands_for(np.array_split)
def _array_split(ary: Array, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    along = axis_in("split", axis, ary.ndim)
    if np.ndim(indices_or_sections):
        cuts = integers("an index", indices_or_sections)
    else:
        (count,) = integers("sections", indices_or_sections, 1)
        size, longer = divmod(extent_of("split", ary, along), count)
        cuts = list(accumulate(size + (part < longer) for part in range(count - 1)))
    return [ary[on_axis(along, slice(*bounds))] for bounds in pairwise([None, *cuts, None])]


@stands_for(np.split)
def _split(ary: Array, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    parts = _array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise InvalidValueError(f"split: {ary.shape[axis]} elements do not make {len(parts)} equal parts")
    return parts


@stands_for(np.vsplit)
def _vsplit(ary: Array, indices_or_sections: Integers) -> list[Array]:
    axis_in("vsplit", 1, ary.ndim)
    return _split(ary, indices_or_sections)


stands_for(np.hsplit)(lambda ary, indices_or_sections: _split(ary, indices_or_sections, int(ary.ndim > 1)))
stands_for(np.dsplit)(lambda ary, indices_or_sections: _split(ary, indices_or_sections, 2))
