"""The runtime's values, as NumPy's arrays and Python's own containers."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._core import Type, Value
from ._objects import to_objects, zoned_datetime
from ._types import HALF, AnyArray, DType, dtype_of, has_own_rules, kind_of, time_dtype
from .errors import OutOfRangeError


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of different lengths. Row `i` is `values[offsets[i] : offsets[i + 1]]`.

    `values` is an array, another `Ragged`, or for structs a tuple or a dict of those.
    """

    offsets: AnyArray
    values: Any

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: SupportsIndex) -> Any:
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise OutOfRangeError(f"Ragged: index {row} is outside {len(self)} rows")
        row %= len(self)
        return _cut(self.values, self.offsets[row], self.offsets[row + 1])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def tolist(self) -> list[list[Any]]:
        """The rows as Python's lists."""
        return [as_list(row) for row in self]


def _cut(column: Any, begin: int, end: int) -> Any:
    if isinstance(column, tuple):
        return tuple(_cut(field, begin, end) for field in column)
    if isinstance(column, dict):
        return {name: _cut(field, begin, end) for name, field in column.items()}
    if isinstance(column, Ragged):
        return Ragged(column.offsets[begin : end + 1], column.values)
    return column[begin:end]


def as_list(column: Any) -> list[Any]:
    """A decoded vector's elements, as Python's own values."""
    if isinstance(column, tuple):
        return list(zip(*map(as_list, column), strict=True))
    if isinstance(column, dict):
        return [dict(zip(column, row, strict=True)) for row in as_list(tuple(column.values()))]
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        # NumPy gives a bare integer for a time that Python cannot hold.
        return [
            own if isinstance(item, int) else item for own, item in zip(column, column.tolist(), strict=True)
        ]
    items: list[Any] = column.tolist()
    return items


def _struct(kind: Type, fields: list[Any]) -> Any:
    return dict(zip(kind.field_names, fields, strict=True)) if kind.field_names else tuple(fields)


def _key(item: Any) -> Any:
    if isinstance(item, dict | list | tuple):
        return tuple(map(_key, item.values() if isinstance(item, dict) else item))
    return item


def _times(value: Value, dtype: DType) -> AnyArray:
    """A null is NaT."""
    is_nullable = value.type.element.is_nullable
    counts = (value.payloads() if is_nullable else value).storage().numbers().astype("i8", copy=False)
    times = counts.view(dtype)
    return np.where(value.validity().numbers(), times, dtype.type("NaT")) if is_nullable else times


def _categories(value: Value) -> Any:
    element = value.type.element
    categories = _vector(_core.categories_of(element.non_null))
    if not element.is_nullable:
        return categories[value.storage().numbers()]
    is_valid = value.validity().numbers()
    found = np.full(len(value), None if categories.dtype.kind in "OMm" else 0, categories.dtype)
    found[is_valid] = categories[value.payloads().storage().numbers()[is_valid]]
    return found if found.dtype.kind in "OMm" else np.ma.MaskedArray(found, ~is_valid)


def _numbers(value: Value) -> AnyArray:
    return value.storage().numbers().view(HALF) if value.type.element.is_logical else value.numbers()


def _vector(value: Value, as_nan: bool = False) -> Any:
    element = value.type.element
    if element.is_scalar:
        return value.numbers()
    if has_own_rules(value.type):
        if (dtype := time_dtype(value.type)) is not None:
            return _times(value, dtype)
        return _categories(value) if kind_of(element) == "enum" else to_objects(value)
    if element.is_string:
        return np.array(value.texts(), object)
    if element.is_vector:
        return Ragged(value.offsets().numbers(), _vector(value.elements(), as_nan))
    if element.is_structure and element.fields:
        return _struct(element, [_vector(value.column(i), as_nan) for i in range(len(element.fields))])
    if element.is_logical:
        return _numbers(value)
    if element.non_null.is_scalar or element.non_null.is_logical:
        masked = np.ma.MaskedArray(_numbers(value.payloads()), ~value.validity().numbers())
        return masked.filled(np.nan) if as_nan and masked.dtype.kind == "f" else masked
    return np.fromiter((decode(value[i], as_nan) for i in range(len(value))), object, len(value))


def decode(value: Value, as_nan: bool = False) -> Any:
    """Numbers are shared with `value`, and not copied. With `as_nan`, a null float is NaN."""
    kind = value.type
    if kind.is_nullable:
        if not value.is_null():
            return decode(value.non_null(), as_nan)
        dtype = None if kind.non_null.is_vector else dtype_of(kind)
        return dtype.type(np.nan) if as_nan and dtype is not None and dtype.kind == "f" else None
    if kind.is_scalar:
        return value.numbers()[()]
    if kind.is_logical:
        only = Value.repeated(value, 1)
        return zoned_datetime(str(_core.format_all(only)[0]), kind.zone) if kind.zone else _vector(only)[0]
    if kind.is_string:
        return value.text()
    if kind.is_vector:
        return _vector(value, as_nan)
    if kind.is_dictionary:
        return {_key(key): item for key, item in as_list(_vector(value.entries(), as_nan))}
    fields = [decode(value[i], as_nan) for i in range(len(value))]
    return _struct(kind, fields) if kind.is_structure else tuple(fields)


def unshared(result: Any, seen: list[AnyArray]) -> Any:
    """`result`, with a copy of each array that overlaps one seen before. Any of them may be written to."""
    if isinstance(result, np.ndarray):
        if seen and any(np.may_share_memory(result, earlier) for earlier in seen):
            return result.copy()
        seen.append(result)
    elif isinstance(result, np.generic):
        return result
    elif isinstance(result, tuple):
        fields = [unshared(field, seen) for field in result]
        return result._make(fields) if hasattr(result, "_make") else tuple(fields)
    elif isinstance(result, dict):
        return {key: unshared(item, seen) for key, item in result.items()}
    elif is_dataclass(result) and not isinstance(result, type):
        return replace(result, **unshared(vars(result), seen))
    return result
