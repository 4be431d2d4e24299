"""NumPy's reductions and scans, with `where` and `initial`, and those that skip NaNs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import Array
from .._arrays import reductions
from .._arrays.reductions import Axis
from .._terms import each_element
from .._types import item_of
from ..errors import InvalidValueError
from .calls import NUMPY_FUNCTIONS
from .dispatch import as_array, axis_in, each, stands_for
from .elementwise import where as choose
from .making import full_like

Reduction = Callable[..., Array]


def _kept(given: Any, where: Any, blank: Any) -> Array:
    """With `blank` in place of the elements that `where` leaves out."""
    array = as_array(given)
    if where is True:
        return array
    kept = choose(where, array, None if blank is None else full_like(array, blank, shape=()))
    if kept.shape != array.shape and None not in array.shape:
        raise InvalidValueError(f"where: the shape {np.shape(where)} does not broadcast to {array.shape}")
    return kept


def _total(method: Reduction, ufunc: np.ufunc) -> Reduction:
    def total(
        a: Any,
        axis: Axis = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        found = method(_kept(a, where, ufunc.identity), axis, dtype, keepdims=keepdims)
        return found if initial is None else each(ufunc, found, full_like(found, initial, shape=()))

    return total


def _extreme(op: str, ufunc: np.ufunc) -> Reduction:
    def extreme(
        a: Any, axis: Axis = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Array:
        if initial is None:
            if where is not True:
                raise InvalidValueError(f"{op}: `where` needs `initial`, since {op} has no identity")
            return as_array(getattr(as_array(a), op)(axis, keepdims=keepdims))
        array = _kept(a, where, initial)
        # With no elements, the fold gives the far end of the type.
        term = array.astype("u1")._term if array.dtype == bool else array._term
        found = array._reduced(reductions.fold(op, term, op, axis), axis, keepdims)
        found = found.astype(bool) if array.dtype == bool else found
        return each(ufunc, found, full_like(array, initial, shape=()))

    return extreme


def _truth(method: Reduction, blank: bool) -> Reduction:
    def truth(a: Any, axis: Axis = None, *, keepdims: bool = False, where: Any = True) -> Array:
        return method(_kept(a, where, blank), axis, keepdims=keepdims)

    return truth


def _position(method: Reduction) -> Reduction:
    return lambda a, axis=None, *, keepdims=False: method(as_array(a), axis, keepdims=keepdims)


def _nan_for_null(array: Array) -> Array:
    has_nulls = item_of(array._term.type).is_nullable
    return array.fill_null(np.nan) if has_nulls and array.dtype.kind == "f" else array


@stands_for(np.mean)
def _mean(
    a: Any, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False, where: Any = True
) -> Array:
    found = _kept(a, where, None).mean(axis, dtype, keepdims=keepdims)
    return found if where is True else _nan_for_null(found)


@stands_for(np.var)
def _var(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float | None = None,
) -> Array:
    found = _kept(a, where, None).var(
        axis, dtype, ddof=ddof if correction is None else correction, keepdims=keepdims
    )
    return found if where is True else _nan_for_null(found)


_sum = stands_for(np.sum)(_total(Array.sum, np.add))
_prod = stands_for(np.prod)(_total(Array.prod, np.multiply))
_min = stands_for(np.min, np.amin)(_extreme("min", np.minimum))
_max = stands_for(np.max, np.amax)(_extreme("max", np.maximum))
_any = stands_for(np.any)(_truth(Array.any, False))
_all = stands_for(np.all)(_truth(Array.all, True))
stands_for(np.argmin)(_position(Array.argmin))
stands_for(np.argmax)(_position(Array.argmax))


def _with_parameters_of(model: Reduction, function: Reduction) -> Reduction:
    function.__wrapped__ = model  # type: ignore[attr-defined]
    return function


def _root_of(variance: Reduction) -> Reduction:
    return _with_parameters_of(variance, lambda *given, **named: each(np.sqrt, variance(*given, **named)))


stands_for(np.std)(_root_of(_var))


@stands_for(np.ptp)
def _ptp(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


@stands_for(np.count_nonzero)
def _count_nonzero(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    return a.astype(bool).sum(axis, keepdims=keepdims)


@stands_for(np.trace)
def _trace(
    a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    return a.diagonal(offset, axis1, axis2).sum(-1, dtype)


def _running(method: Reduction) -> Reduction:
    return lambda a, axis=None, dtype=None: method(as_array(a), axis, dtype)


_cumsum = stands_for(np.cumsum)(_running(Array.cumsum))
_cumprod = stands_for(np.cumprod)(_running(Array.cumprod))


def _cumulative(name: str, method: Reduction, identity: int) -> Reduction:
    def cumulative(
        x: Any, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
    ) -> Array:
        array = as_array(np.atleast_1d(x))
        if axis is None and array.ndim > 1:
            raise InvalidValueError(f"{name}: an array of {array.ndim} axes needs an axis")
        along = axis_in(name, axis or 0, array.ndim)
        found = method(array, along, dtype)
        if not include_initial:
            return found
        widths = [(int(place == along), 0) for place in range(array.ndim)]
        return as_array(np.pad(found, widths, constant_values=identity))

    return cumulative


stands_for(np.cumulative_sum)(_cumulative("cumulative_sum", Array.cumsum, 0))
stands_for(np.cumulative_prod)(_cumulative("cumulative_prod", Array.cumprod, 1))


def _skipping_nans(reduction: Reduction, blank: int | None) -> Reduction:
    """`blank` takes the place of each NaN. None is a null, which reductions skip."""

    def skipping(a: Any, *given: Any, **named: Any) -> Array:
        array = as_array(a)
        if array.dtype.kind != "f":
            return reduction(array, *given, **named)
        found = reduction(choose(np.isnan(array), blank, array), *given, **named)
        return _nan_for_null(found) if blank is None else found

    return _with_parameters_of(reduction, skipping)


@stands_for(np.nanvar)
def _nanvar(
    a: Any, axis: Axis = None, dtype: DTypeLike | None = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    array = as_array(a)
    if array.dtype.kind != "f":
        return array.var(axis, dtype, ddof=ddof, keepdims=keepdims)
    numbers = choose(np.isnan(array), None, array)
    found = _nan_for_null(numbers.var(axis, dtype, ddof=ddof, keepdims=keepdims))
    return choose(numbers.count(axis, keepdims=keepdims) > ddof, found, np.nan)


stands_for(np.nansum)(_skipping_nans(_sum, 0))
stands_for(np.nanprod)(_skipping_nans(_prod, 1))
stands_for(np.nancumsum)(_skipping_nans(_cumsum, 0))
stands_for(np.nancumprod)(_skipping_nans(_cumprod, 1))
stands_for(np.nanmean)(_skipping_nans(_mean, None))
stands_for(np.nanstd)(_root_of(_nanvar))


def _nan_extreme(op: str) -> Reduction:
    name = f"nan{op}"

    def extreme(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
        array = as_array(a)
        if array.dtype.kind != "f":
            return as_array(getattr(array, op)(axis, keepdims=keepdims))
        if 0 in (array.shape[one] for one in reductions.axes_of(name, array._term, axis)):
            raise InvalidValueError(f"{name}: the array is empty")
        # With its other bits flipped if it is negative, a float has the order of an integer. A NaN becomes
        # the integer that loses to all others, whose bits are again those of a NaN.
        bits = 64 if array.dtype == np.float64 else 32
        most, word = f"i{bits}({2 ** (bits - 1) - 1}L)", f"i{bits}"
        flipped = f"(b ^ ((b >> {word}({bits - 1})) & {most}))"
        loser = most if op == "min" else f"!{most}"
        key = f"let b = bitcast[{word}](f{bits}(x)); if(isnan(f{bits}(x)), {loser}, {flipped})"
        folded = reductions.fold(name, _nan_for_null(array)._term, op, axis, key)
        found = each_element(name, f"let b = x; bitcast[f{bits}]({flipped})", x=folded)
        return array._reduced(found, axis, keepdims).astype(array.dtype, copy=False)

    return extreme


_nanmin = stands_for(np.nanmin)(_nan_extreme("min"))
_nanmax = stands_for(np.nanmax)(_nan_extreme("max"))
stands_for(np.nanargmin)(_skipping_nans(_position(Array.argmin), None))
stands_for(np.nanargmax)(_skipping_nans(_position(Array.argmax), None))


def _on_first_axis(reduction: Reduction) -> Reduction:
    return _with_parameters_of(reduction, lambda array, /, axis=0, **named: reduction(array, axis, **named))


def _accumulating(op: str) -> Reduction:
    def accumulate(array: Array, /, axis: int = 0, dtype: DTypeLike | None = None) -> Array:
        converted = array if dtype is None or op in "+*" else array.astype(dtype)
        return Array.of(reductions.running("accumulate", op, converted._term, axis, dtype))

    return accumulate


for _ufunc, _reduction in (
    (np.add, _sum),
    (np.multiply, _prod),
    (np.minimum, _min),
    (np.maximum, _max),
    (np.fmin, _nanmin),
    (np.fmax, _nanmax),
    (np.logical_or, _any),
    (np.logical_and, _all),
):
    NUMPY_FUNCTIONS[_ufunc.reduce] = _on_first_axis(_reduction)
for _combiner, _op in reductions.COMBINERS.items():
    NUMPY_FUNCTIONS[_combiner.accumulate] = _accumulating(_op)
