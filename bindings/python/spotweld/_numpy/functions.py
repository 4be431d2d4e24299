"""NumPy's functions that are an array's methods or attributes. Importing this registers the others too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import Array
from .._terms import size_of
from . import (
    assigning,  # noqa: F401
    einsum,  # noqa: F401
    elementwise,  # noqa: F401
    joining,  # noqa: F401
    making,  # noqa: F401
    products,  # noqa: F401
    reductions,  # noqa: F401
    selecting,  # noqa: F401
    series,  # noqa: F401
    sorting,  # noqa: F401
    statistics,  # noqa: F401
    views,  # noqa: F401
)
from .calls import NUMPY_FUNCTIONS
from .dispatch import Integers, as_array, axes_in, stands_for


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
