"""What NumPy's functions do when they are given a lazy array."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _reductions
from ._array import NUMPY_FUNCTIONS, Array
from ._core import Tensor
from ._inputs import array_term, column
from ._terms import Term, cast_term, combined, each, flat, known, size_of, text
from ._types import dtype_of, integer, numeric_dtype, type_of
from ._ufuncs import promoted
from .errors import InvalidValueError, TypeMismatchError

_F = TypeVar("_F", bound=Callable[..., Any])


def _stands_for(*functions: Callable[..., Any]) -> Callable[[_F], _F]:
    def note(ours: _F) -> _F:
        NUMPY_FUNCTIONS.update(dict.fromkeys(functions, ours))
        return ours

    return note


def _array(given: Any) -> Array:
    return Array.of(array_term(given))


@_stands_for(np.where)
def where(condition: Any, if_true: Any, if_false: Any) -> Array:
    """As `np.where`.

    None is a null, and a null condition is false. In a traced function, only one side runs.
    """
    test = array_term(condition)
    numeric_dtype("where", test.type)
    terms = [cast_term(test, type_of(bool)), *promoted([if_true, if_false])]
    return Array.of(combined("where", terms, _core.choose))


def _add_method(function: Callable[..., Any], method: Callable[..., Array], **defaults: Any) -> None:
    def call(array: Any, *arguments: Any, **named: Any) -> Array:
        return method(_array(array), *arguments, **defaults | named)

    call.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    NUMPY_FUNCTIONS[function] = call


for _name in "sum prod min max argmin argmax any all mean var std cumsum cumprod round ravel dot".split():  # noqa: SIM905
    _add_method(getattr(np, _name), getattr(Array, _name))
for _function, _method in (
    (np.amin, Array.min),
    (np.amax, Array.max),
    (np.around, Array.round),
    (np.matmul, Array.__matmul__),
    (np.copy, Array.copy),
):
    _add_method(_function, _method)
for _ufunc, _name in (
    ("add", "sum"),
    ("multiply", "prod"),
    ("minimum", "min"),
    ("maximum", "max"),
    ("logical_or", "any"),
    ("logical_and", "all"),
):
    _add_method(getattr(np, _ufunc).reduce, getattr(Array, _name), axis=0)

NUMPY_FUNCTIONS.update(
    {
        np.shape: lambda a: a.shape,
        np.ndim: lambda a: a.ndim,
        np.size: lambda a: a.size,
        np.transpose: lambda a, axes=None: a.transpose(axes),
        np.reshape: lambda a, shape: a.reshape(shape),
        np.divmod: lambda a, b: (a // b, a % b),
        np.clip: lambda a, a_min=None, a_max=None, *, min=None, max=None: _array(a).clip(
            min if a_min is None else a_min, max if a_max is None else a_max
        ),
        np.sort: lambda a, axis=-1, kind=None, *, stable=None: (
            a.ravel().sort() if axis is None else a.sort(axis=axis)
        ),
        np.argsort: lambda a, axis=-1, kind=None, *, stable=None: (
            a.ravel().argsort() if axis is None else a.argsort(axis)
        ),
        np.count_nonzero: lambda a, axis=None: a.astype(bool).sum(axis),
        np.nansum: lambda a, axis=None: (
            where(np.isnan(a), a.dtype.type(0), a) if a.dtype.kind == "f" else a
        ).sum(axis),
        np.nanmean: lambda a, axis=None: (
            a.mean(axis) if a.dtype.kind in "mM" else where(np.isnan(a), None, a).mean(axis).fill_null(np.nan)
        ),
        np.add.accumulate: lambda a: a.cumsum(0),
        np.multiply.accumulate: lambda a: a.cumprod(0),
        np.minimum.accumulate: lambda a: Array.of(_reductions.running("accumulate", "min", a._term, 0)),
        np.maximum.accumulate: lambda a: Array.of(_reductions.running("accumulate", "max", a._term, 0)),
    }
)


@_stands_for(np.astype)
def _astype(array: Array, dtype: DTypeLike) -> Array:
    return array.astype(dtype)


@_stands_for(np.broadcast_to)
def _broadcast_to(array: Array, shape: int | Sequence[int]) -> Array:
    extents = tuple(np.ravel(shape).astype(int).tolist())
    return array._view(lambda base: base.broadcast_to(extents, "broadcast_to"))


@_stands_for(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int | None = 0) -> Array:
    tensors = [term.tensor for term in promoted(arrays)]
    if axis is None:
        tensors = [tensor.reshape([-1]) for tensor in tensors]
    if not all(tensor.shape for tensor in tensors):
        raise InvalidValueError("concatenate: the shapes of single values do not meet")
    return Array.of(Term.of(Tensor.concatenate(tensors, integer("axis", axis or 0))))


@_stands_for(np.roll)
def _roll(array: Array, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> Array:
    if axis is None:
        return _roll(array.ravel(), shift, 0).reshape(known("roll", array.shape)).copy()
    tensor = array._term.tensor
    for steps, along in np.broadcast(shift, axis):
        tensor = tensor.roll(integer("axis", along), integer("shift", steps))
    return Array.of(Term.of(tensor))


@_stands_for(np.take)
def _take(array: Any, indices: Any) -> Array:
    at = _array(indices)
    return _array(array).ravel()[at.astype(np.int64) if at.dtype.kind == "b" else at]


@_stands_for(np.flatnonzero)
def _flatnonzero(array: Array) -> Array:
    return Array(_core.apply("flatnonzero", array.ravel()._node), (None,))


@_stands_for(np.unique)
def _unique(array: Array, *, return_counts: bool = False) -> Array | tuple[Array, ...]:
    flat = array.ravel()
    if not return_counts:
        return flat.unique().sort()
    return tuple(flat.is_null().group_by(flat).count().sort(lambda key, _: key))


@_stands_for(np.isin)
def _isin(elements: Any, wanted: Any) -> Array:
    sought, among = array_term(elements), _array(wanted).ravel()._term
    if among.shape == (0,):
        return Array(each("false", x=sought.node), sought.shape)
    dtypes = [dtype_of(term.node.type) for term in (sought, among)]
    if any(dtype is not None and dtype.kind in "bf" for dtype in dtypes):
        sought, among = promoted([Array.of(sought), Array.of(among)])
        found = each(
            "keyexists(keys, x) & (x == x)", keys=text("keyset(dropnulls(v))", v=among.node), x=sought.node
        )
        return Array(found, sought.shape)
    # This compares integers of different types by value.
    at = _core.apply("reindex", text("unique(dropnulls(v))", v=among.node), flat(sought))
    found = each("at >= 0L", at=at, x=flat(sought))
    return Array(found, (size_of(sought.shape),)).reshape([-1 if n is None else n for n in sought.shape])


@_stands_for(np.bincount)
def _bincount(numbers: Any, weights: Any = None, minlength: int = 0) -> Array:
    bins = column("bincount", numbers)
    if numeric_dtype("bincount", bins.type).kind == "f":
        raise TypeMismatchError(f"bincount: takes integers, not {bins.type}")
    amounts = each("1L", x=bins) if weights is None else _reductions.cast(column("bincount", weights), "f8")
    least = integer("minlength", minlength, 0)
    return Array(_core.apply("bincount", _reductions.cast(bins, "i8"), amounts, least), (None,))
