"""NumPy's functions that make arrays. What they make is computed where it is read, and takes no memory."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array import Array
from .._arrays import assignment
from .._core import Tensor
from .._terms import combined, first_extent, known
from .._types import choice, integer, item_of, type_named
from ..errors import InvalidValueError
from .dispatch import Integers, as_array, expect_axes, from_tensor, integers, stands_for
from .elementwise import where


def counting(count: int) -> Array:
    return from_tensor(Tensor.positions([count]))


def places_on(array: Array, axis: int) -> Array:
    """The indices of an axis, whose extent need not be known."""
    extent = array.shape[axis]
    return (
        Array(_core.apply("iota", first_extent(array._term)), (None,)) if extent is None else counting(extent)
    )


def _single(value: Any, dtype: DTypeLike | None) -> Array:
    """`value` converted as by an assignment."""
    if dtype is None:
        return as_array(value)
    return Array.of(assignment.converted(value, type_named(dtype)))


def _laid_out(array: Array, order: str, model: Array | None = None) -> Array:
    """A copy with the strides that NumPy would give it, which decide what reshapes are views."""
    axes = list(range(array.ndim))
    if choice("order", order, {"K": True, "C": False, "F": True}) and len(axes) > 1 and array.size:
        strides = axes if order == "F" else (array if model is None else model)._numpy_strides()
        axes = sorted(axes, key=lambda axis: -abs(strides[axis]))
    if axes == sorted(axes):
        return array.copy()
    return array.transpose(axes).copy().transpose(np.argsort(axes).tolist())


@stands_for(np.copy)
def _copy(a: Array, order: str = "K", subok: bool = False) -> Array:
    return _laid_out(a, order)


@stands_for(np.asarray, np.asanyarray)
def asarray(
    a: Any, /, dtype: DTypeLike | None = None, *, copy: bool | None = None, device: object = None
) -> Array:
    """A lazy array of the data."""
    array = as_array(a)
    if dtype is None or array.dtype == dtype:
        return _copy(array) if copy else array
    if copy is False:
        raise InvalidValueError(f"asarray: converting {array.dtype} to {dtype} makes a copy")
    return array.astype(dtype)


@stands_for(np.array)
def _array(a: Any, /, dtype: DTypeLike | None = None, *, copy: bool | None = True) -> Array:
    return asarray(a, dtype, copy=copy)


@stands_for(np.full)
def full(
    shape: Integers,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: object = None,
) -> Array:
    """`fill_value`, broadcast to `shape`."""
    value = _single(fill_value, dtype)._term.tensor
    filled = from_tensor(value.broadcast_to(integers("an extent", shape, 0), "full"))
    return _laid_out(filled, "C" if order == "K" else order)


@stands_for(np.zeros, np.empty)
def zeros(
    shape: Integers, dtype: DTypeLike | None = None, order: str = "C", *, device: object = None
) -> Array:
    """An array of zeros, by default float64."""
    return full(shape, np.zeros((), dtype), None, order)


@stands_for(np.ones)
def ones(
    shape: Integers, dtype: DTypeLike | None = None, order: str = "C", *, device: object = None
) -> Array:
    """An array of ones, by default float64."""
    return full(shape, np.ones((), dtype), None, order)


@stands_for(np.full_like)
def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: object = None,
) -> Array:
    """`fill_value`, with the shape and by default the type of `a`."""
    model = as_array(a)
    kind = item_of(model._term.type).non_null if dtype is None else type_named(dtype)
    value = Array.of(assignment.converted(fill_value, kind))
    if shape is not None:
        return full(shape, value, None, order)
    if None in model.shape:
        truth = model.is_null() | True
        return Array.of(combined("full_like", [truth._term, value._term, value._term], _core.choose))
    return _laid_out(full(known("full_like", model.shape), value), order, model)


def _like(value: int) -> Callable[..., Array]:
    def make(
        a: Any,
        dtype: DTypeLike | None = None,
        order: str = "K",
        subok: bool = True,
        shape: Integers | None = None,
        *,
        device: object = None,
    ) -> Array:
        is_text = dtype is None and item_of(as_array(a)._term.type).non_null.is_string
        return full_like(a, "1" * value if is_text else value, dtype, order, subok, shape)

    return make


zeros_like = stands_for(np.zeros_like, np.empty_like)(_like(0))
ones_like = stands_for(np.ones_like)(_like(1))


@stands_for(np.arange)
def arange(
    start: Any, /, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None, *, device: object = None
) -> Array:
    """The numbers from `start` up to `stop`, or with one argument from 0 up to it."""
    start, stop = (0, start) if stop is None else (start, stop)
    if step == 0:
        raise InvalidValueError("arange: the step is 0")
    wanted = (
        np.result_type(np.int64, *map(np.asarray, (start, stop, step))) if dtype is None else np.dtype(dtype)
    )
    count = max(0, math.ceil((stop - start) / step))
    first, second = np.array([start, start + step]).astype(wanted)
    return as_array(counting(count).astype(wanted) * np.subtract(second, first) + first)


@stands_for(np.linspace)
def linspace(
    start: Any,
    stop: Any,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: object = None,
) -> Array:
    """`num` evenly spaced numbers, along a first axis if the bounds are arrays."""
    count = integer("num", num, 0)
    working = np.result_type(start, stop, 1.0)
    low, high = as_array(start).astype(working), as_array(stop).astype(working)
    steps = counting(count)[(slice(None), *[None] * max(low.ndim, high.ndim))]
    spaced = steps.astype(working) * ((high - low) / max(count - endpoint, 1)) + low
    if endpoint and count > 1:
        spaced = where(steps == count - 1, high, spaced)
    if dtype is not None and np.dtype(dtype).kind in "iu":
        spaced = as_array(np.floor(spaced))
    return spaced.astype(working if dtype is None else dtype)


def diagonals(rows: int, columns: int) -> Array:
    """Each element's column less its row."""
    return counting(integer("an extent", columns, 0)) - counting(integer("an extent", rows, 0))[:, None]


@stands_for(np.eye)
def eye(
    rows: int,
    /,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: object = None,
) -> Array:
    """Ones on diagonal `k`, and zeros elsewhere."""
    found = (diagonals(rows, rows if M is None else M) == integer("k", k)).astype(np.dtype(dtype))
    return _laid_out(found, order)


@stands_for(np.identity)
def _identity(n: int, dtype: DTypeLike | None = None) -> Array:
    return eye(n, dtype=dtype)


def _diagonals_of(operation: str, array: Array) -> Array:
    if not array.ndim:
        raise InvalidValueError(f"{operation}: takes an array, not a single value")
    extents = known(operation, array.shape[-2:])
    return diagonals(extents[0], extents[-1])


@stands_for(np.tril)
def _tril(m: Array, k: int = 0) -> Array:
    return where(_diagonals_of("tril", m) <= integer("k", k), m, np.zeros((), m.dtype))


@stands_for(np.triu)
def _triu(m: Array, k: int = 0) -> Array:
    return where(_diagonals_of("triu", m) >= integer("k", k), m, np.zeros((), m.dtype))


@stands_for(np.diag)
def _diag(v: Array, k: int = 0) -> Array:
    expect_axes("diag", v, 1, 2)
    if v.ndim == 2:
        return v.diagonal(k)
    padded = as_array(np.pad(v, (max(k, 0), max(-k, 0))))
    return where(_diagonals_of("diag", padded) == k, padded, np.zeros((), v.dtype))


@stands_for(np.meshgrid)
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    """Each array along an axis of its own, broadcast to the shape that all make."""
    axes = list(range(len(xi)))
    if choice("indexing", indexing, {"xy": True, "ij": False}):
        axes[:2] = axes[1::-1]
    grids = [
        as_array(one).ravel()[tuple(slice(None) if axis == own else None for axis in range(len(xi)))]
        for one, own in zip(xi, axes, strict=True)
    ]
    if not sparse:
        grids = list(map(as_array, np.broadcast_arrays(*grids)))
    return tuple(grid.copy() if copy else grid for grid in grids)
