"""NumPy's functions that change an array. Like an assignment, they change a lazy array and never its data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._arrays import assignment, indexing, reductions
from .._terms import known
from ..errors import InvalidValueError, TypeMismatchError
from .calls import NUMPY_FUNCTIONS
from .dispatch import as_array, axis_in, stands_for
from .elementwise import where as choose
from .making import counting, full_like
from .selecting import indices_within, key_along


def _lazy_target(operation: str, target: Any) -> Array:
    if not isinstance(target, Array):
        raise TypeMismatchError(f"{operation}: a NumPy array cannot take lazy arguments; evaluate them first")
    return target


def _replace_flat(target: Array, elements: Array) -> None:
    target[...] = elements.reshape([-1 if extent is None else extent for extent in target.shape])


@stands_for(np.copyto)
def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if not isinstance(dst, Array):
        np.copyto(dst, np.asarray(src) if isinstance(src, Array) else src, casting, np.asarray(where))
        return
    given = np.result_type(dst.dtype, src) if type(src) in (int, float) else as_array(src).dtype
    if dst.dtype != object and not np.can_cast(given, dst.dtype, casting):
        raise TypeMismatchError(f"copyto: {given} cannot be cast to {dst.dtype} by the rule {casting!r}")
    dst[...] = src if where is True else choose(where, full_like(dst, src), dst)


def _cycled(values: Any, count: int) -> Array:
    """`count` elements, which start again when `values` run out."""
    elements = as_array(values).ravel()
    (size,) = known("put", elements.shape)
    if not size and count:
        raise InvalidValueError("put: there are no values")
    return elements if size == count else elements[counting(count) % max(size, 1)]


@stands_for(np.put)
def _put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    elements = _lazy_target("put", a).flatten()
    at = indices_within("put", ind, elements, 0, mode).ravel()
    elements[at] = v if at.size is None or not np.ndim(v) else _cycled(v, at.size)
    _replace_flat(a, elements)


@stands_for(np.putmask)
def _putmask(a: Any, /, mask: Any, values: Any) -> None:
    shape = known("putmask", _lazy_target("putmask", a).shape)
    spread = _cycled(values, a.size).reshape(shape) if np.ndim(values) else values
    _copyto(a, spread, "unsafe", as_array(mask).reshape(shape))


@stands_for(np.put_along_axis)
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    along = axis_in("put_along_axis", axis, _lazy_target("put_along_axis", arr).ndim)
    arr[key_along("put_along_axis", arr, indices, along)] = values


@stands_for(np.fill_diagonal)
def _fill_diagonal(a: Array, val: Any) -> None:
    shape = known("fill_diagonal", a.shape)
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise InvalidValueError(f"fill_diagonal: takes a matrix or a cube, not the shape {shape}")
    if len(shape) == 2 and not np.ndim(val):
        a[counting(shape[0])[:, None] == counting(shape[1])] = val
    else:
        a[(counting(min(shape)),) * len(shape)] = _cycled(val, min(shape))


def _at(ufunc: np.ufunc, op: str, negates: bool = False) -> Callable[..., None]:
    def at(a: Any, indices: Any, b: Any, /) -> None:
        name = f"{ufunc.__name__}.at"
        target = _lazy_target(name, a)
        given = np.result_type(target.dtype, b if type(b) in (int, float) else as_array(b).dtype)
        if target.dtype.kind == "b" or not np.can_cast(given, target.dtype, "same_kind"):
            raise TypeMismatchError(f"{name}: an array of {target.dtype} cannot take {given} in place")
        places = Array.of(indexing.index(assignment.positions(target._term), indices))
        values = full_like(places, b, target.dtype)
        values = (-values if negates else values).ravel()
        merged = _core.apply("reduce_by_index", target._node, places.ravel()._node, values._node, op)
        target[...] = Array(merged, target.shape)

    return at


for _ufunc, _op in reductions.COMBINERS.items():
    NUMPY_FUNCTIONS[_ufunc.at] = _at(_ufunc, _op)
NUMPY_FUNCTIONS[np.subtract.at] = _at(np.subtract, "+", negates=True)
