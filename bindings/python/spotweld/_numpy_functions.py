"""NumPy's functions that are an array's methods or attributes. Importing this registers the others too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import (  # noqa: F401
    _numpy_assigning,
    _numpy_einsum,
    _numpy_elementwise,
    _numpy_joining,
    _numpy_making,
    _numpy_products,
    _numpy_reductions,
    _numpy_selecting,
    _numpy_series,
    _numpy_sorting,
    _numpy_statistics,
    _numpy_views,
)
from ._array import NUMPY_FUNCTIONS, Array
from ._dispatch import Integers, as_array, axes_in, stands_for
from ._terms import size_of


def _on_dtypes(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given, **named: function(
        *(one.dtype if isinstance(one, Array) else one for one in given), **named
    )


NUMPY_FUNCTIONS.update(
    {
        np.shape: lambda a: a.shape,
        np.ndim: lambda a: a.ndim,
        np.real: lambda val: val,
        np.imag: lambda val: val.imag,
        np.iscomplexobj: lambda x: False,
        np.isrealobj: lambda x: True,
        np.result_type: _on_dtypes(np.result_type),
        np.can_cast: _on_dtypes(np.can_cast),
    }
)


@stands_for(np.size)
def _size(a: Array, axis: Integers | None = None) -> int | None:
    return a.size if axis is None else size_of(tuple(a.shape[one] for one in axes_in("size", axis, a.ndim)))


@stands_for(np.astype)
def _astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: object = None) -> Array:
    return x.astype(dtype, copy=copy)


@stands_for(np.round, np.around)
def _round(a: Any, decimals: int = 0) -> Array:
    return as_array(a).round(decimals)


@stands_for(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Array:
    return as_array(a).clip(min if a_min is None else a_min, max if a_max is None else a_max)
