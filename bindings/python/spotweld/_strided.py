"""NumPy arrays that are read in place through a view of all the memory that they span."""

from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from . import _core
from ._core import Tensor, Value
from ._types import AnyArray, stored_dtype, type_of


class _Span(np.ndarray):
    rising: AnyArray
    """The array, with no negative stride."""


_spans: WeakValueDictionary[int, _Span] = WeakValueDictionary()


def is_strided(array: AnyArray) -> bool:
    """Whether it can be read in place, but not as one run of elements."""
    return (
        array.ndim > 1
        and not array.flags.c_contiguous
        and not np.ma.isMaskedArray(array)
        and array.dtype.kind in "biuf"
        and array.dtype == stored_dtype(array.dtype)
        and not any(stride % array.itemsize for stride in array.strides)
    )


def strided_tensor(array: AnyArray) -> Tensor:
    strides = [stride // array.itemsize for stride in array.strides]
    reaches = [(extent - 1) * stride for extent, stride in zip(array.shape, strides, strict=True)]
    rising = np.asarray(array)[tuple(slice(None, None, -1 if stride < 0 else 1) for stride in strides)]
    length = sum(map(abs, reaches)) + 1
    span = np.lib.stride_tricks.as_strided(rising, [length], [array.itemsize], writeable=False).view(_Span)
    memory = Value.view(type_of(array.dtype), span)
    if not array.flags.f_contiguous:
        span.rising, _spans[id(span)] = rising, span
        memory = _core.with_tag(memory, id(span))
    return Tensor.strided(memory, -sum(min(reach, 0) for reach in reaches), array.shape, strides)


class Elements(NamedTuple):
    """A span without what lies between the array's elements, which the user never gave."""

    elements: AnyArray
    strides: tuple[int, ...]
    length: int

    def value(self) -> Value:
        memory = np.zeros(self.length, self.elements.dtype)
        np.lib.stride_tricks.as_strided(memory, self.elements.shape, self.strides)[...] = self.elements
        return Value.view(type_of(memory.dtype), memory)


def elements_of(data: Value) -> Elements | None:
    """None, unless it is a span that may have gaps."""
    span = _spans.get(_core.tag_of(data))
    if span is None:
        return None
    # An axis that is broadcast is kept once.
    once = span.rising[tuple(slice(None if stride else 1) for stride in span.rising.strides)]
    return Elements(once.copy(), once.strides, len(span))
