"""NumPy's quantiles, histograms, averages and covariances."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._arrays import reductions
from .._arrays.reductions import Axis
from .._core import Node
from .._interchange.inputs import column
from .._terms import each as each_of
from .._terms import each_element, known, text
from .._types import integer, item_of, numeric_dtype, stored_dtype
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import as_array, axes_in, each, expect_axes, stands_for
from .elementwise import as_floats, where
from .joining import stack
from .making import full_like, linspace
from .views import at_least, expand_dims, moveaxis

_MOST_SELECTED = 4
"""Up to so many quantiles are selected one by one, which is faster than a sort."""


def _quantiles(name: str, a: Any, q: Any, axis: Axis, method: str, keepdims: bool) -> Array:
    array, fractions = as_array(a), as_array(q).astype("f8")
    dtype = numeric_dtype(name, array._term.type)
    if not isinstance(q, Array) and not np.all((np.asarray(q) >= 0) & (np.asarray(q) <= 1)):
        raise InvalidValueError(f"{name}: q must be from 0 to {100 if name.endswith('percentile') else 1}")
    array = array.astype({"e": "f4", "?": "u1"}.get(dtype.char, dtype))
    axes, asked = axes_in(name, axis, array.ndim), known(name, fractions.shape)

    def of_line(line: Node, wanted: Array = fractions) -> Node:
        numbers = text("filter(v, |x| !isnan(x))", v=line) if name.startswith("nan") else line
        return _core.apply("quantile", numbers, wanted._node, method)

    if len(axes) == array.ndim and len(asked) == 1 and 0 < asked[0] <= _MOST_SELECTED:
        found = stack([Array(of_line(array.ravel()._node, fractions[place])) for place in range(asked[0])])
    elif len(axes) == array.ndim:
        found = Array(of_line(array.ravel()._node), asked)
    else:
        lines = moveaxis(array, axes, range(-len(axes), 0))
        kept, width = (
            lines.shape[: array.ndim - len(axes)],
            prod(known(name, lines.shape[array.ndim - len(axes) :])),
        )
        rows = lines.reshape(-1 if None in kept else prod(known(name, kept)), width).as_rows()
        each_row = _core.apply("map", rows._node, of_line)
        found = Array(_core.apply("flatten", each_row) if asked else each_row, (*kept, *asked))
        found = moveaxis(found, range(-len(asked), 0), range(len(asked)))
    if dtype.kind == "f":
        # As in arithmetic, a Python number takes the array's type.
        interpolates = method in ("linear", "midpoint") and type(q) not in (int, float)
        found = found.astype(np.result_type(dtype, as_array(q).dtype) if interpolates else dtype)
    return expand_dims(found, [len(asked) + axis for axis in axes]) if keepdims else found


def _quantile(name: str, whole: int) -> Callable[..., Array]:
    def quantile(
        a: Any,
        q: Any,
        axis: Axis = None,
        *,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        if whole == 1 and method == "linear" and as_array(q).dtype.kind in "iu":
            method = "lower"  # At 0 and at 1, NumPy keeps the type of integers.
        fractions = q / whole if type(q) in (int, float) else np.true_divide(q, whole)
        return _quantiles(name, a, fractions, axis, method, keepdims)

    return quantile


def _median(name: str) -> Callable[..., Array]:
    def median(a: Any, axis: Axis = None, *, overwrite_input: bool = False, keepdims: bool = False) -> Array:
        return _quantiles(name, a, 0.5, axis, "linear", keepdims)

    return median


for _prefix in ("", "nan"):
    stands_for(getattr(np, f"{_prefix}median"))(_median(f"{_prefix}median"))
    for _name, _whole in ((f"{_prefix}quantile", 1), (f"{_prefix}percentile", 100)):
        stands_for(getattr(np, _name))(_quantile(_name, _whole))


@stands_for(np.average)
def _average(
    a: Any, axis: Axis = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Array | tuple[Array, Array]:
    array = as_array(a)
    if weights is None:
        mean = array.mean(axis, keepdims=keepdims)
        return (mean, array.count(axis, keepdims=keepdims).astype(mean.dtype)) if returned else mean
    amounts, axes = as_array(weights), axes_in("average", axis, array.ndim)
    if amounts.shape != array.shape and (array.ndim > 1 or None not in (*amounts.shape, *array.shape)):
        if axis is None or amounts.shape != tuple(array.shape[one] for one in axes):
            raise InvalidValueError(
                f"average: weights of shape {amounts.shape} do not fit axis {axis} of {array.shape}"
            )
        others = [one for one in range(array.ndim) if one not in axes]
        amounts = expand_dims(amounts.transpose(np.argsort(axes).tolist()), others)
    amounts = amounts.astype(np.result_type(as_floats(array).dtype, amounts.dtype))
    total = amounts.sum(axis, keepdims=keepdims)
    mean = (array * amounts).sum(axis, keepdims=keepdims) / total
    return (mean, full_like(mean, total)) if returned else mean


def _even_edges(array: Array, count: int) -> Array:
    """From the least element to the greatest."""
    dtype = as_floats(array).dtype
    term = array.astype(stored_dtype(dtype), copy=False)._term
    least, most = (Array.of(reductions.fold("histogram", term, op, None)) for op in ("min", "max"))
    low, high = where(least > most, 0, least), where(least > most, 1, most)
    failure = 'invalid_value, "histogram", "the range from {0} to {1} is not finite"'
    finite = f"check(isfinite(x) & isfinite(y), x, {failure}, x, y)"
    low = Array.of(each_element("histogram", finite, x=low._term, y=high._term))
    return linspace(
        where(low == high, low - 0.5, low), where(low == high, high + 0.5, high), count + 1, dtype=dtype
    )


@stands_for(np.histogram_bin_edges)
def _bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Array:
    array = as_array(a)
    dtype = numeric_dtype("histogram", array._term.type)
    if isinstance(bins, str):
        raise TypeMismatchError("histogram: Spotweld lacks the estimators of bins; give a count or the edges")
    if np.ndim(bins):
        expect_axes("histogram", as_array(bins), 1)
        return as_array(bins).copy()
    count = integer("bins", bins, 1)
    if range is None:
        is_nullable = item_of(array._term.type).is_nullable
        return _even_edges(array.ravel().drop_nulls() if is_nullable else array, count)
    if any(isinstance(bound, Array) for bound in range):
        return linspace(range[0], range[1], count + 1, dtype=np.result_type(*range, dtype, 1.0))
    try:
        return as_array(
            np.histogram_bin_edges(np.zeros(0, "u1" if dtype.kind == "b" else dtype), count, range)
        )
    except ValueError as error:
        raise InvalidValueError(f"histogram: {error}") from None


@stands_for(np.histogram)
def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, Array]:
    array, edges = as_array(a), _bin_edges(a, bins, range)
    common = np.result_type(array.dtype, edges.dtype, "u1")
    operands = [one.ravel().astype("f4" if common.char == "e" else common)._node for one in (array, edges)]
    if weights is not None:
        amounts = as_array(weights)
        if amounts.shape != array.shape and None not in (*amounts.shape, *array.shape):
            raise InvalidValueError(
                f"histogram: the weights have the shape {amounts.shape}, not {array.shape}"
            )
        operands.append(amounts.ravel().astype(reductions.total_dtypes("histogram", amounts._term)[0])._node)
    counts = Array(_core.apply("histogram", *operands), (edges.size and edges.size - 1,))
    if weights is not None:
        counts = counts.astype(amounts.dtype)
    return counts / (edges[1:] - edges[:-1]).astype("f8") / counts.sum() if density else counts, edges


@stands_for(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Array:
    bins = column("bincount", x)
    if numeric_dtype("bincount", bins.type).kind == "f":
        raise TypeMismatchError(f"bincount: takes integers, not {bins.type}")
    amounts = each_of("1L", x=bins) if weights is None else reductions.cast(column("bincount", weights), "f8")
    least = integer("minlength", minlength, 0)
    return Array(_core.apply("bincount", reductions.cast(bins, "i8"), amounts, least), (None,))


@stands_for(np.cov)
def _cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Array:
    parts = [as_array(one) for one in (m, y) if one is not None]
    for part in parts:
        expect_axes("cov", part, 1, 2)
    rows = [at_least(2, part).astype("f8") for part in parts]
    rows = [row if rowvar or part.ndim == 1 else row.T for row, part in zip(rows, parts, strict=True)]
    variables = as_array(np.concatenate(rows)) if y is not None else rows[0]
    centred = variables - variables.mean(1, keepdims=True)
    freedom = known("cov", variables.shape)[1] - (int(not bias) if ddof is None else ddof)
    return (centred @ centred.T / max(freedom, 0)).squeeze().copy()


@stands_for(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Array:
    covariance = _cov(x, y, rowvar)
    if not covariance.ndim:
        return covariance / covariance
    deviation = each(np.sqrt, covariance.diagonal())
    return (covariance / deviation[:, None] / deviation).clip(-1, 1)
