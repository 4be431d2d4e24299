"""Packing documents into training samples."""

from typing import Any, NamedTuple

from . import _core
from ._core import Value
from ._datasets import LOSS_MASKING_SPANS, Dataset
from ._interchange.inputs import column
from ._lazy import Lazy
from ._ranges import rows_of_ranges
from ._results import Ragged, decode
from ._terms import known
from ._types import AnyArray, integer


class Packed(NamedTuple):
    """Training samples."""

    tokens: AnyArray
    """Of shape (samples, length)."""
    mask: AnyArray
    """Likewise. It is false on padding, and inside loss-masking spans."""
    boundaries: Ragged
    """For each sample, 0 and then the end of each document's part in it. Padding follows the last."""


class LazyPacked(Lazy[Packed]):
    def _decode(self, value: Value) -> Packed:
        tokens, mask, boundaries = decode(value)
        shape = (len(boundaries), *known("pack", self._shape[1:]))
        return Packed(tokens.reshape(shape), mask.reshape(shape), boundaries)


def pack(
    documents: Any,
    order: Any,
    length: int,
    *,
    ranges: Any = None,
    pad_token: int = 0,
    drop_last: bool = False,
) -> Lazy[Packed]:
    """Lays the documents that `order` lists end to end, and cuts them into samples of `length` tokens.

    `documents` is a `Dataset`, whose loss-masking spans are the default `ranges`, or rows of integers.
    `ranges` are `Ranges`, or rows of (begin, end). The last sample is filled with `pad_token`, or with
    `drop_last` left out.
    """
    if isinstance(documents, Dataset):
        if ranges is None and documents.metadata.num_ranges.get(LOSS_MASKING_SPANS):
            ranges = documents.section().ranges
        documents = documents.tokens
    spans = [] if ranges is None else [rows_of_ranges(ranges)]
    sizes = integer("length", length), integer("pad_token", pad_token)
    node = _core.apply(
        "pack", column("pack", documents), column("pack", order), *sizes, bool(drop_last), *spans
    )
    return LazyPacked(node, (None, sizes[0]))
