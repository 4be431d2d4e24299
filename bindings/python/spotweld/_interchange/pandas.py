"""pandas' series and frames, as nodes."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._core import Node, Value
from .._objects import zone_name
from .._types import NAN_ORIGIN, AnyArray
from ..errors import InvalidValueError, NumberOverflowError, TypeMismatchError, UnsupportedError
from .values import from_numpy, with_nulls

_REFUSALS = (TypeMismatchError, InvalidValueError, NumberOverflowError, UnsupportedError)


def _floats(numbers: AnyArray) -> Value:
    values = from_numpy(numbers)
    if not numbers.size or not np.isnan(numbers.min()):
        return values
    return _core.with_origin_on_floats(with_nulls(values, np.isnan(numbers)), NAN_ORIGIN)


def _ordered(categorical: Any, from_arrow: Callable[[Any], Node]) -> Value | None:
    """None if the categories are of a type that has no text, such as pandas' intervals."""
    try:
        categories = from_series(categorical.categories, from_arrow).data()
        if categories is None:
            return None
        kind = _core.category_type(categories)
    except _REFUSALS:
        return None
    codes = categorical.codes
    return with_nulls(Value.from_storage(kind, from_numpy(np.maximum(codes, 0, dtype="i4"))), codes < 0)


def _categorical(categorical: Any, from_arrow: Callable[[Any], Node]) -> Node:
    if categorical.ordered and (ordered := _ordered(categorical, from_arrow)) is not None:
        return Node(ordered)
    if pyarrow := sys.modules.get("pyarrow"):
        try:
            return from_arrow(pyarrow.array(categorical))
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError) as error:
            raise TypeMismatchError(f"lazy: the categories have no one type: {error}") from None
    categories, codes = categorical.categories, categorical.codes
    if not isinstance(categories.dtype, np.dtype):
        return from_series(type(categories)(categories.array.take(codes, allow_fill=True)), from_arrow)
    return Node(from_numpy(np.ma.MaskedArray(np.asarray(categories)[codes], codes < 0)))


def from_series(series: Any, from_arrow: Callable[[Any], Node]) -> Node:
    """Whatever pandas calls missing is a null."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return Node((_floats if dtype.kind == "f" else from_numpy)(series.to_numpy()))
    if zone := getattr(dtype, "tz", None):
        instants = from_numpy(series.to_numpy(f"M8[{dtype.unit}]"))
        zoned = _core.timestamp_type(instants.type.element.non_null, zone_name(zone))
        return Node(Value.from_storage(zoned, instants))
    if dtype.name == "category" and len(dtype.categories):
        return _categorical(series.array, from_arrow)
    if hasattr(series.array, "__arrow_array__") and "pyarrow" in sys.modules:
        return from_arrow(series.array.__arrow_array__())
    return Node(from_numpy(series.to_numpy(object, na_value=None, copy=True)))


def from_column(name: object, series: Any, from_arrow: Callable[[Any], Node]) -> Node:
    """One that cannot be read is an error only where it is used."""
    try:
        return from_series(series, from_arrow)
    except _REFUSALS as error:
        kind = _core.unsupported_type(f"column {str(name)!r}: {str(error).removeprefix('lazy: ')}")
        return Node(Value.repeated(Value.null(kind), len(series)).payloads())
