"""NumPy's arrays and Python's own containers, as the runtime's values."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from .._core import Type, Value, from_numpy_times
from .._objects import from_objects, is_logical
from .._types import (
    HALF,
    AnyArray,
    DType,
    converted,
    numeric_dtype,
    stored_dtype,
    type_of,
)
from ..errors import InvalidValueError, TypeMismatchError

_COLLECTIONS = (list, set, frozenset, range, np.ndarray)


def from_numpy(array: AnyArray) -> Value:
    """The elements in C order. They are read in place, unless their type or layout rules that out."""
    if isinstance(array, np.ma.MaskedArray) and array.dtype.kind in "mM":
        return from_numpy(array.filled(array.dtype.type("NaT")))
    if isinstance(array, np.ma.MaskedArray) and not array.dtype.names:
        return with_nulls(from_numpy(array.data), np.ma.getmaskarray(array))
    flat = np.asarray(array).reshape(-1)
    if flat.dtype.names:
        return Value.zip([_field(array, name) for name in flat.dtype.names], list(flat.dtype.names))
    if flat.dtype.kind in "mM":
        return _times(flat)
    if flat.dtype.type is np.float16:
        return Value.from_storage(Type("f16"), from_numpy(flat.astype(HALF, copy=False).view("u2")))
    if flat.dtype.kind == "S":
        return _strings([item.decode(errors="surrogateescape") for item in flat.tolist()])
    if flat.dtype.kind in "OUT":
        return from_items(flat.tolist(), None if flat.size and flat.dtype.kind != "U" else Type("str"))
    dtype = stored_dtype(flat.dtype)
    return Value.view(type_of(dtype), flat.astype(dtype, copy=False))


def _field(array: AnyArray, name: str) -> Value:
    """One that is an array itself gives rows."""
    column = array[name]
    value = from_numpy(column)
    for axis in range(column.ndim - 1, array.ndim - 1, -1):
        offsets = np.arange(prod(column.shape[:axis]) + 1) * column.shape[axis]
        value = Value.segments(from_numpy(offsets), value)
    return value


def has_masks(items: Sequence[Any]) -> bool:
    """Whether these, or lists among them, hold masked elements, which `np.asarray` would unmask."""
    kinds = set(map(type, items))
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds) and any(
        np.count_nonzero(np.ma.getmask(item)) for item in items
    ):
        return True
    return list in kinds and any(has_masks(item) for item in items if isinstance(item, list))


def scalar(number: Any, dtype: DType) -> Value:
    return from_numpy(converted([number], dtype))[0]


def is_missing_type(kind: type) -> bool:
    """Whether it is that of NumPy's `masked`, or of pandas' `NA` or `NaT`."""
    return kind.__name__ in ("MaskedConstant", "NAType", "NaTType")


def from_items(items: Sequence[Any], element: Type | None = None) -> Value:
    """A vector of copies. Unless `element` is given, the first item that is not None tells the type."""
    if any(map(is_missing_type, set(map(type, items)))):
        items = [None if is_missing_type(type(item)) else item for item in items]
    present = [item for item in items if item is not None]
    if len(present) < len(items) or (element is not None and element.is_nullable):
        if element is not None and not element.is_nullable:
            raise InvalidValueError(f"lazy: {element} cannot be None")
        if not present and element is not None and element.non_null.is_logical:
            return Value.repeated(Value.null(element), len(items))
        filler = present[0] if present else _blank(element)
        payloads = from_items(
            [filler if item is None else item for item in items], element and element.non_null
        )
        return _with_validity(payloads, np.array([item is not None for item in items], bool))
    if element is None and not items:
        element = Type("i64")
    sample = items[0] if element is None else _blank(element)
    if is_logical(sample) or (element is not None and element.is_logical):
        return from_objects(items, element)
    if isinstance(sample, np.datetime64 | np.timedelta64):
        return from_numpy(np.array(items))
    if isinstance(sample, str):
        return _strings(items)
    if isinstance(sample, tuple | Mapping):
        return _structs(items, sample, element)
    if isinstance(sample, (bytes, *_COLLECTIONS)):
        return _vectors(items, element and element.element)
    if element is not None:
        return from_numpy(converted(items, numeric_dtype("lazy", element)))
    if strays := [item for item in items if not isinstance(item, int | float | np.number | np.bool)]:
        raise TypeMismatchError(f"lazy: a {type(strays[0]).__name__} stands where a number is wanted")
    return from_numpy(exactly(items, np.asarray(items)))


def first_leaf(items: Sequence[Any]) -> Any:
    """The first item within nested lists, or the empty list that has none."""
    if not len(items):
        return []
    return first_leaf(items[0]) if isinstance(items[0], list) else items[0]


def exactly(items: Sequence[Any], inferred: AnyArray) -> AnyArray:
    """`inferred`, unless NumPy has made floats or objects of large integers."""
    if inferred.dtype.kind not in "fO" or not isinstance(first_leaf(items), int | np.integer):
        return inferred
    leaves = np.asarray(items, object)
    if not all(isinstance(leaf, int | np.integer) for leaf in leaves.flat):
        return inferred
    return converted(leaves, np.dtype("u8" if leaves.min() >= 0 else "i8"))


def _times(times: AnyArray) -> Value:
    """NaT is a null. A unit that the IR lacks becomes the nearest that loses nothing."""
    unit = np.datetime_data(times.dtype)[0]
    if times.dtype.kind == "m" and unit in ("Y", "M"):
        months = times.astype("m8[M]").view("i8")
        none = np.broadcast_to(np.int64(0), months.shape)
        parts = [converted(np.where(np.isnat(times), 0, months), np.dtype("i4")), none.astype("i4"), none]
        intervals = Value.from_storage(Type("interval[us]"), Value.zip(list(map(from_numpy, parts)), []))
        return with_nulls(intervals, np.isnat(times))
    native = times.astype(times.dtype.newbyteorder("="), copy=False)
    return from_numpy_times("lazy", from_numpy(native.view("i8")), native.dtype.str)


def _blank(element: Type | None) -> Any:
    """An item of that type."""
    if element is None or element.is_scalar or element.is_logical:
        return False
    if element.is_nullable:
        return None
    if element.is_structure:
        return tuple(map(_blank, element.fields))
    return "" if element.is_string else []


def with_nulls(payloads: Value, is_null: AnyArray) -> Value:
    return _with_validity(payloads, ~is_null) if is_null.any() else payloads


def _with_validity(values: Value, is_valid: AnyArray) -> Value:
    if values.type.element.is_nullable:
        values, is_valid = values.payloads(), is_valid.reshape(-1) & values.validity().numbers()
    return Value.with_validity(values, from_numpy(is_valid))


def _strings(items: Sequence[Any]) -> Value:
    try:
        return Value.strings(items)
    except TypeError:
        for position, item in enumerate(items):
            if not isinstance(item, str):
                raise TypeMismatchError(
                    f"lazy: item {position} is a {type(item).__name__}, not a str"
                ) from None
            if item.encode(errors="replace").decode() != item:
                raise InvalidValueError(f"lazy: item {position} is not valid Unicode") from None
        raise


def _structs(
    items: Sequence[Any], sample: tuple[Any, ...] | Mapping[str, Any], element: Type | None
) -> Value:
    names = element.field_names if element else list(sample) if isinstance(sample, Mapping) else []
    rows = []
    for position, item in enumerate(items):
        is_named = isinstance(item, Mapping) and set(item) == set(names)
        if not (is_named or isinstance(item, tuple | list | np.ndarray)) or len(item) != len(sample):
            raise TypeMismatchError(f"lazy: item {position} must have the fields {names or len(sample)}")
        rows.append([item[name] for name in names] if is_named else item)
    fields = element.fields if element else [None] * len(sample)
    columns = [from_items([row[i] for row in rows], field) for i, field in enumerate(fields)]
    return Value.zip(columns, list(map(str, names)))


def _vectors(items: Sequence[Any], element: Type | None) -> Value:
    rows = [np.frombuffer(item, "u1") if isinstance(item, bytes) else item for item in items]
    for position, row in enumerate(rows):
        if not isinstance(row, (tuple, *_COLLECTIONS)):
            raise TypeMismatchError(f"lazy: item {position} is a {type(row).__name__}, not a list")
    offsets = from_numpy(np.cumsum([0, *map(len, rows)]))
    if element is None and rows and all(isinstance(row, np.ndarray) and row.ndim == 1 for row in rows):
        join = np.ma.concatenate if has_masks(rows) else np.concatenate
        return Value.segments(offsets, from_numpy(join([row for row in rows if len(row)] or rows)))
    return Value.segments(offsets, from_items(list(chain.from_iterable(rows)), element))
