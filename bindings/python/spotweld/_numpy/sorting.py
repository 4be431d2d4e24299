"""NumPy's sorts, searches and sets."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._array import Array
from .._arrays.ufuncs import promoted
from .._core import Tensor
from .._interchange.inputs import array_term
from .._terms import each, flat, size_of, text
from .._types import dtype_of
from ..errors import InvalidValueError
from .dispatch import as_array, expect_axes, from_tensor, integers, stands_for, with_axis
from .elementwise import where


@stands_for(np.sort)
def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """A copy that is sorted stably, with NaNs last."""
    array, along = with_axis("sort", a, axis)
    return array.sort(axis=along, descending=descending)


@stands_for(np.argsort)
def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices that `sort` the array."""
    array, along = with_axis("argsort", a, axis)
    return array.argsort(along, descending=descending)


def _to_partition(operation: str, a: Any, kth: Any, axis: int | None) -> tuple[Array, int]:
    """A sorted array is partitioned at every place."""
    array, along = with_axis(operation, a, axis)
    extent = array.shape[along]
    if extent is not None and any(not -extent <= place < extent for place in integers("kth", kth)):
        raise InvalidValueError(f"{operation}: kth {kth} is outside an axis of length {extent}")
    return array, along


stands_for(np.partition)(lambda a, kth, axis=-1: sort(*_to_partition("partition", a, kth, axis)))
stands_for(np.argpartition)(lambda a, kth, axis=-1: argsort(*_to_partition("argpartition", a, kth, axis)))


@stands_for(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Array:
    array = as_array(a)
    expect_axes("searchsorted", array, 1)
    among, sought = promoted([array if sorter is None else array[sorter], as_array(v)])
    return from_tensor(
        Tensor.map(
            "searchsorted", [sought.tensor], lambda one: _core.apply("searchsorted", among.node, one[0], side)
        )
    )


@stands_for(np.digitize)
def _digitize(x: Any, bins: Any, right: bool = False) -> Array:
    edges, side = as_array(bins), "left" if right else "right"
    expect_axes("digitize", edges, 1)
    if isinstance(bins, Array):
        falls = (edges[:1] > edges[-1:]).any()
        places = searchsorted(where(falls, edges[::-1], edges), x, side)
        return where(falls, edges.count() - places, places)
    given = np.asarray(bins)
    if (given[:-1] <= given[1:]).all():
        return searchsorted(edges, x, side)
    if not (given[:-1] >= given[1:]).all():
        raise InvalidValueError("digitize: the bins must rise or fall")
    return len(given) - searchsorted(edges[::-1], x, side)


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


@stands_for(np.unique)
def _unique(
    ar: Array, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    elements = ar.ravel()
    if return_counts:
        values, counts = elements.is_null().group_by(elements).count().sort(lambda key, _: key)
    else:
        values = elements.unique().sort()
    results = [values]
    if return_index:
        places = Array(_core.apply("iota", text("len(v)", v=elements._node)), elements.shape)
        results.append(places.group_by(elements).min().sort(lambda key, _: key).field(1))
    if return_inverse:
        results.append(searchsorted(values, ar))
    if return_counts:
        results.append(counts)
    return tuple(results) if len(results) > 1 else values


stands_for(np.unique_values)(lambda x: _unique(x))
stands_for(np.unique_counts)(lambda x: UniqueCounts(*_unique(x, return_counts=True)))
stands_for(np.unique_inverse)(lambda x: UniqueInverse(*_unique(x, return_inverse=True)))
stands_for(np.unique_all)(lambda x: UniqueAll(*_unique(x, True, True, True)))


@stands_for(np.isin)
def _isin(element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False) -> Array:
    if invert:
        return ~_isin(element, test_elements)
    sought, among = array_term(element), as_array(test_elements).ravel()._term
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


@stands_for(np.union1d)
def _union1d(ar1: Any, ar2: Any) -> Array:
    return as_array(_unique(as_array(np.concatenate([as_array(ar1), ar2], axis=None))))


@stands_for(np.intersect1d)
def _intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Array:
    values = as_array(_unique(Array.of(promoted([as_array(ar1), as_array(ar2)])[0])))
    return values[_isin(values, ar2)]


@stands_for(np.setdiff1d)
def _setdiff1d(ar1: Any, ar2: Any) -> Array:
    values = as_array(_unique(as_array(ar1)))
    return values[_isin(values, ar2, invert=True)]


@stands_for(np.lexsort)
def _lexsort(keys: Any, axis: int = -1) -> Array:
    """A stable sort by each key in turn."""
    first, *others = map(as_array, keys)
    order: Any = np.argsort(first, axis)
    for key in others:
        if key.shape != first.shape:
            raise InvalidValueError(f"lexsort: the keys have the shapes {first.shape} and {key.shape}")
        order = np.take_along_axis(order, np.argsort(np.take_along_axis(key, order, axis), axis), axis)
    return as_array(order)
