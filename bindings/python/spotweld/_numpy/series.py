"""NumPy's functions of neighbouring elements: differences, integrals, convolution and interpolation."""

from functools import reduce
from typing import Any

import numpy as np

from .._array import Array
from .._terms import known
from .._types import choice, integer
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import Integers, as_array, axes_in, axis_in, each, expect_axes, extent_of, on_axis, stands_for
from .elementwise import as_floats, where
from .joining import concatenate
from .sorting import searchsorted
from .views import at_least, broadcast_to, expand_dims, sliding_window_view

_WIDEST_STENCIL = 32
"""A convolution with up to so many weights is a sum of shifted slices."""


def _part(array: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return array[on_axis(axis, slice(start, stop))]


@stands_for(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    array = as_array(a)
    if not integer("n", n, 0):
        return array
    along = axis_in("diff", axis, array.ndim)
    if prepend is not None or append is not None:
        edge = known("diff", (*array.shape[:along], 1, *array.shape[along + 1 :]))
        parts = [as_array(part) for part in (prepend, array, append) if part is not None]
        array = concatenate([part if part.ndim else broadcast_to(part, edge) for part in parts], along)
    for _ in range(n):
        difference = np.not_equal if array.dtype == bool else np.subtract
        array = each(difference, _part(array, along, 1, None), _part(array, along, None, -1))
    return array


@stands_for(np.gradient)
def _gradient(f: Array, *spacings: Any, axis: Integers | None = None) -> Array | tuple[Array, ...]:
    array, axes = as_floats(f), axes_in("gradient", axis, f.ndim)
    if len(spacings) not in (0, 1, len(axes)) or any(map(np.ndim, spacings)):
        raise TypeMismatchError("gradient: Spotweld takes one spacing for all axes, or one for each")
    slopes = []
    for along, step in zip(axes, (spacings or (1.0,)) * len(axes), strict=False):
        if extent_of("gradient", array, along) < 2:
            raise InvalidValueError(f"gradient: axis {along} has fewer than 2 elements")
        first = (_part(array, along, 1, 2) - _part(array, along, 0, 1)) / step
        inner = (_part(array, along, 2, None) - _part(array, along, None, -2)) / (2.0 * step)
        last = (_part(array, along, -1, None) - _part(array, along, -2, -1)) / step
        slopes.append(concatenate([first, inner, last], along, dtype=array.dtype))
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@stands_for(np.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Array:
    array = as_array(y)
    along = axis_in("trapezoid", axis, array.ndim)
    if x is not None and np.ndim(x) == 1:
        dx = expand_dims(_diff(x), [other for other in range(array.ndim) if other != along])
    elif x is not None:
        dx = _diff(x, axis=axis)
    areas: Array = (_part(array, along, 1, None) + _part(array, along, None, -1)) * dx / 2.0
    return areas.sum(axis)


@stands_for(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Array:
    for one in (a, v):
        expect_axes("convolve", at_least(1, one), 1)
    kernel, signal = sorted((at_least(1, v), at_least(1, a)), key=lambda one: extent_of("convolve", one, 0))
    width = len(kernel)
    if not width:
        raise InvalidValueError("convolve: an array is empty")
    sides: Any = choice("mode", mode, {"full": width - 1, "same": (width // 2, (width - 1) // 2), "valid": 0})
    windows, weights = sliding_window_view(as_array(np.pad(signal, sides)), width), kernel[::-1]
    if width > _WIDEST_STENCIL:
        return windows @ weights
    return reduce(Array.__add__, (windows[:, place] * weights[place] for place in range(width)))


@stands_for(np.correlate)
def _correlate(a: Any, v: Any, mode: str = "valid") -> Array:
    signal, kernel = as_array(a), as_array(v)
    for one in (signal, kernel):
        expect_axes("correlate", one, 1)
    if extent_of("correlate", signal, 0) < extent_of("correlate", kernel, 0):
        return _convolve(kernel, signal[::-1], mode)[::-1].copy()
    return _convolve(signal, kernel[::-1], mode)


@stands_for(np.interp)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Array:
    points, knots, values = (as_array(one).astype("f8") for one in (x, xp, fp))
    expect_axes("interp", knots, 1)
    last = extent_of("interp", knots, 0) - 1
    if knots.shape != values.shape or last < 0:
        raise InvalidValueError(
            f"interp: takes one knot or more with a value each, not {knots.shape} and {values.shape}"
        )
    at = (searchsorted(knots, points, "right") - 1).clip(0, last)
    slopes = _diff(values, append=values[-1]) / _diff(knots, append=np.inf)
    inner = where(points == knots[at], values[at], slopes[at] * (points - knots[at]) + values[at])
    inner = where(points > knots[-1], values[-1] if right is None else right, inner)
    return where(points < knots[0], values[0] if left is None else left, inner)
