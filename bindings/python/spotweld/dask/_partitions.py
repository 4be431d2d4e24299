"""Partitions as delayed values, and sending parts of each to every other."""

from collections.abc import Sequence
from typing import Any

import dask.array
import numpy as np
from dask import delayed
from dask.delayed import Delayed

from .. import _core
from .._array import Array
from .._compose import zip as zip_arrays
from .._results import Ragged
from .._terms import number
from ..errors import InvalidValueError, TypeMismatchError


def partitions_of(operation: str, given: Any) -> list[Delayed]:
    if isinstance(given, dask.array.Array):
        given = given.rechunk(dict.fromkeys(range(1, given.ndim), -1))
    if hasattr(given, "to_delayed"):
        parts = given.to_delayed()
        return list(parts.ravel() if isinstance(parts, np.ndarray) else parts)
    if not isinstance(given, list | tuple):
        raise TypeMismatchError(
            f"{operation}: takes a Dask collection or a list of partitions, not a {type(given).__name__}"
        )
    if not given:
        raise InvalidValueError(f"{operation}: there are no partitions")
    return [shared(part) for part in given]


def aligned(collections: Sequence[Any]) -> list[Any]:
    """With Dask arrays of one length cut where the first of them is."""
    cuts: dict[int, tuple[int, ...]] = {}

    def cut(array: dask.array.Array) -> dask.array.Array:
        is_sized = array.ndim and not np.isnan(array.shape[0])
        return array.rechunk({0: cuts.setdefault(len(array), array.chunks[0])}) if is_sized else array

    return [cut(one) if isinstance(one, dask.array.Array) else one for one in collections]


def shared(value: Any) -> Delayed:
    """One key in the graph, however many tasks read it."""
    return value if isinstance(value, Delayed) else delayed(value, traverse=False)


def exchange(outboxes: Sequence[Delayed], count: int) -> list[list[Delayed]]:
    """Each outbox gives `count` parcels. For each receiver, its parcels in the order of their senders."""
    return [[outbox[receiver] for outbox in outboxes] for receiver in range(count)]


def parcels(receivers: Array, columns: Sequence[Array], count: int) -> list[Any]:
    """For each of `count` receivers, the rows of `columns` that go to it, in their order."""
    groups: Ragged = Array(
        _core.apply("partition", receivers._node, zip_arrays(*columns)._node, number(count)), (count,)
    ).evaluate()
    return list(groups)
