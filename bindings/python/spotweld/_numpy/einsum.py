"""`np.einsum`, as diagonals, sums and matrix products. Operands are contracted from left to right."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._array import Array
from .._terms import known
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import as_array, stands_for

_FIRST_UNNAMED = 0x100
"""The axes that "..." stands for are labelled by the characters from here up, the last axis first."""


class _Labelled(NamedTuple):
    array: Array
    labels: str

    def extents(self, labels: str) -> tuple[int | None, ...]:
        return tuple(self.array.shape[self.labels.index(label)] for label in labels)

    def arranged(self, labels: str) -> Array:
        """With an axis for each label, in their order. One that it lacks has the extent 1."""
        turned = self.array.transpose([self.labels.index(label) for label in labels if label in self.labels])
        return turned[tuple(slice(None) if label in self.labels else None for label in labels)]

    def summed(self, kept: str) -> "_Labelled":
        axes = tuple(axis for axis, label in enumerate(self.labels) if label not in kept)
        if not axes:
            return self
        return _Labelled(self.array.sum(axes, self.array.dtype), _among(self.labels, kept))


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _without(labels: str, others: str) -> str:
    return "".join(label for label in labels if label not in others)


def _spelled_out(text: str, unnamed: int) -> str:
    if any(letter not in ascii_letters for letter in text.replace("...", "", 1)):
        raise InvalidValueError(f"einsum: {text!r} may hold only letters and one ellipsis")
    return text.replace("...", "".join(chr(_FIRST_UNNAMED + i) for i in reversed(range(unnamed))))


def _parsed(subscripts: str, arrays: Sequence[Array]) -> tuple[list[str], str]:
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    texts = given.split(",")
    if len(texts) != len(arrays):
        raise InvalidValueError(
            f"einsum: {subscripts!r} names {len(texts)} operands, and there are {len(arrays)}"
        )
    unnamed = [array.ndim - len(text.replace("...", "")) for text, array in zip(texts, arrays, strict=True)]
    for text, array, count in zip(texts, arrays, unnamed, strict=True):
        if count < 0 or (count and "..." not in text):
            raise InvalidValueError(f"einsum: {text!r} does not fit the shape {array.shape}")
    inputs = [_spelled_out(text, count) for text, count in zip(texts, unnamed, strict=True)]
    if not arrow:
        uses = Counter(given)
        wanted = "..." + "".join(sorted(letter for letter in ascii_letters if uses[letter] == 1))
    output = _spelled_out(wanted, max(unnamed))
    if (
        len(set(output)) < len(output)
        or _without(output, "".join(inputs))
        or (max(unnamed) and "..." not in wanted)
    ):
        raise InvalidValueError(f"einsum: the result {wanted!r} must name axes of the operands, each once")
    return inputs, output


def _without_repeats(array: Array, labels: str) -> _Labelled:
    while repeated := next((label for label in labels if labels.count(label) > 1), None):
        first = labels.index(repeated)
        second = labels.index(repeated, first + 1)
        if array.shape[first] != array.shape[second]:
            raise InvalidValueError(f"einsum: {repeated!r} names unlike axes of the shape {array.shape}")
        array, labels = array.diagonal(0, first, second), labels.replace(repeated, "", 2) + repeated
    return _Labelled(array, labels)


def _contracted(left: _Labelled, right: _Labelled, kept: str) -> _Labelled:
    left, right = left.summed(kept + right.labels), right.summed(kept + left.labels)
    shared = _among(left.labels, right.labels)
    batch, inner = _among(shared, kept), _without(shared, kept)
    rows, columns = _without(left.labels, shared), _without(right.labels, shared)
    is_known = None not in (*left.array.shape, *right.array.shape)
    if not (rows and columns and inner and is_known and left.extents(shared) == right.extents(shared)):
        wider, other = (left, right) if len(left.labels) >= len(right.labels) else (right, left)
        labels = wider.labels + _without(other.labels, shared)
        return _Labelled(left.arranged(labels) * right.arranged(labels), labels).summed(kept)
    outer, tall = known("einsum", left.extents(batch)), known("einsum", left.extents(rows))
    depth, wide = prod(known("einsum", left.extents(inner))), known("einsum", right.extents(columns))
    first = left.arranged(batch + rows + inner).reshape(*outer, prod(tall), depth)
    second = right.arranged(batch + inner + columns).reshape(*outer, depth, prod(wide))
    return _Labelled((first @ second).reshape(outer + tall + wide), batch + rows + columns)


@stands_for(np.einsum)
def _einsum(
    subscripts: str, /, *operands: Any, dtype: DTypeLike | None = None, optimize: Any = False
) -> Array:
    if not isinstance(subscripts, str):
        raise TypeMismatchError(
            "einsum: Spotweld lacks this form of the function; give the subscripts as text"
        )
    arrays = [as_array(operand) for operand in operands]
    inputs, output = _parsed(subscripts, arrays)
    common = np.result_type(*(array.dtype for array in arrays)) if dtype is None else dtype
    total, *rest = (
        _without_repeats(array.astype(common, copy=False), labels)
        for array, labels in zip(arrays, inputs, strict=True)
    )
    for place, operand in enumerate(rest):
        total = _contracted(total, operand, output + "".join(later.labels for later in rest[place + 1 :]))
    return total.summed(output).arranged(output)
