"""Ranges in documents."""

from typing import Any, NamedTuple

from . import _core
from ._array import Array
from ._codecs import register
from ._compose import segments
from ._core import Node, Type
from ._interchange.inputs import array_term, column, typed
from ._lazy import Lazy
from ._types import AnyArray


class Ranges(NamedTuple):
    """The half-open ranges of many documents. Those of document `i` lie between offsets `i` and `i + 1`."""

    offsets: AnyArray
    begins: AnyArray
    ends: AnyArray


register(
    Ranges,
    encode=lambda ranges: segments(ranges.offsets, (ranges.begins, ranges.ends)),
    decode=lambda rows: Ranges(rows.offsets, *rows.values),
)


def crop_ranges(offsets: Any, begins: Any, ends: Any, lo: Any, hi: Any) -> Lazy[Ranges]:
    """Crops each document's ranges to the window `[lo, hi)`, and counts them from `lo`.

    Empty ones are dropped.

    `lo` and `hi` are each one integer, or an array with one for each document.
    """
    documents = segments(offsets, (Array.of(array_term(begins)), Array.of(array_term(ends))))
    return Array(
        _core.apply("crop_ranges", documents._node, array_term(lo).node, array_term(hi).node), documents.shape
    ).decoded_as(Ranges)


def rows_of_ranges(ranges: Any) -> Node:
    return (
        typed("ranges", ranges, Type("vec[vec[{i64, i64}]]"))
        if isinstance(ranges, list)
        else column("ranges", ranges)
    )
