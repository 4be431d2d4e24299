"""The namespace of the Python array API standard, less complex numbers, `fft` and `linalg`.

`x.__array_namespace__()` gives it. Most of its functions are NumPy's own, which stay lazy for a lazy array.
Those that make an array from nothing make a lazy one here.
"""

import builtins
from typing import Any

import numpy as np

from ._array import DEVICE, Array
from ._compose import lazy
from ._numpy.making import arange, asarray, eye, full, linspace, meshgrid, ones, zeros
from ._numpy.sorting import argsort, sort

__array_api_version__ = "2024.12"

_NUMPYS = """
bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 e inf nan newaxis pi
astype can_cast finfo iinfo isdtype result_type empty_like full_like ones_like zeros_like tril triu
abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp expm1 floor floor_divide
greater greater_equal hypot imag isfinite isinf isnan less less_equal log log10 log1p log2 logaddexp
logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal
positive pow real reciprocal remainder round sign signbit sin sinh sqrt square subtract tan tanh trunc
take take_along_axis matmul matrix_transpose tensordot vecdot
broadcast_arrays broadcast_to concat flip moveaxis permute_dims repeat reshape roll squeeze stack tile unstack
argmax argmin count_nonzero nonzero searchsorted where unique_all unique_counts unique_inverse unique_values
cumulative_prod cumulative_sum max mean min prod std sum var all any diff
"""
globals().update({name: getattr(np, name) for name in _NUMPYS.split()})

empty = zeros

__all__ = [
    "arange",
    "argsort",
    "asarray",
    "empty",
    "expand_dims",
    "eye",
    "from_dlpack",
    "full",
    "linspace",
    "meshgrid",
    "ones",
    "sort",
    "zeros",
]
__all__ += _NUMPYS.split()


def expand_dims(x: Array, /, axis: int = 0) -> Any:
    """A view with an axis of one element at `axis`."""
    return np.expand_dims(x, axis)


def from_dlpack(x: Any, /, *, device: object = None, copy: builtins.bool | None = None) -> Any:
    """A lazy array that reads `x` in place, or with `copy` a copy of it on the host."""
    return lazy(np.from_dlpack(x, device="cpu", copy=True) if copy else x)


class _Info:
    """What the standard lets a program ask about a namespace."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> str:
        return DEVICE

    def devices(self) -> list[str]:
        return [DEVICE]

    def default_dtypes(self, *, device: object = None) -> dict[str, Any]:
        return {"real floating": np.dtype("f8"), "integral": np.dtype("i8"), "indexing": np.dtype("i8")}

    def dtypes(self, *, device: object = None, kind: Any = None) -> dict[str, Any]:
        found = np.__array_namespace_info__().dtypes(kind=kind)
        return {name: dtype for name, dtype in found.items() if not name.startswith("complex")}


__array_namespace_info__ = _Info
