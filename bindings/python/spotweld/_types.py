"""NumPy's types and the IR's."""

import operator
from collections.abc import Mapping
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._core import Type
from .errors import InvalidValueError, NumberOverflowError, ProgramError, TypeMismatchError

DType = np.dtype[Any]
AnyArray = NDArray[Any]
Shape = tuple[int | None, ...]
"""None is an extent that only evaluation tells."""

_T = TypeVar("_T")

DLPACK_HOST, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13

_DTYPES: dict[str, DType] = {
    "bool": np.dtype(bool),
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
}
_TYPES = {dtype: Type(name) for name, dtype in _DTYPES.items()}
_PLAIN_DTYPES = {kind.plain_kind: dtype for dtype, kind in _TYPES.items()}

NAN_ORIGIN = "pandas"
"""That of floats whose nulls were NaNs, and go back as NaNs."""
POSITIONS_ORIGIN = "reindex"
"""That of positions whose -1 means "absent", and so does not count from the end."""

HALF = np.dtype("f2")
_DTYPES["f16"] = HALF

TIME_UNITS = ("D", "h", "m", "s", "ms", "us", "ns")
_TIME_NAMES = {"M": "timestamp", "m": "duration"}


def stored_dtype(dtype: DTypeLike) -> DType:
    """The nearest dtype that the IR computes in."""
    try:
        given = np.dtype(dtype)
    except TypeError as error:
        raise TypeMismatchError(f"dtype: {error}") from None
    if given in _TYPES:
        return given
    if given.kind == "f":
        return np.dtype("f4" if given.itemsize <= 4 else "f8")
    if given.kind in "iu":
        return given.newbyteorder("=")
    raise TypeMismatchError(f"lazy: numbers are bools, integers and floats, not {given}")


def type_of(dtype: DTypeLike) -> Type:
    return _TYPES[stored_dtype(dtype)]


def kind_of(whole: Type) -> str:
    """The name of a logical type, or that of a vector's elements, such as "decimal". Any other has none."""
    payload = item_of(whole).non_null
    return payload.kind if payload.is_logical else ""


def has_own_rules(whole: Type) -> bool:
    """Whether it is logical, and so is not computed with by NumPy's rules. Halves are."""
    return whole.plain_kind < 0 and kind_of(whole) not in ("", "f16")


def time_dtype(whole: Type) -> DType | None:
    """NumPy's for a date, a timestamp or a duration, or for a vector of them."""
    kind = kind_of(whole)
    if kind not in ("date", "timestamp", "duration"):
        return None
    unit = "D" if kind == "date" else item_of(whole).non_null.unit
    return np.dtype(f"{'m' if kind == 'duration' else 'M'}8[{unit}]")


def type_named(name: Any) -> Type:
    """From a dtype, an Arrow type, or IR text. A text that NumPy knows is NumPy's."""
    if isinstance(name, np.dtype) and name in _TYPES:
        return _TYPES[name]
    if hasattr(name, "__arrow_c_schema__"):
        return _core.arrow_type(name.__arrow_c_schema__()).non_null
    try:
        dtype = np.dtype(name)
    except (TypeError, ValueError, SyntaxError):
        if not isinstance(name, str):
            return type_of(name)
        try:
            return Type(name)
        except ProgramError as error:
            raise TypeMismatchError(
                f"dtype: {name!r} is neither NumPy's nor a type in IR text: {error}"
            ) from None
    if dtype == np.dtype(str):
        return Type("str")
    if dtype.kind in "mM":
        unit, step = np.datetime_data(dtype)
        if unit not in TIME_UNITS or step != 1:
            raise TypeMismatchError(f"dtype: the unit of {dtype} must be one of {', '.join(TIME_UNITS)}")
        return Type(f"{_TIME_NAMES[dtype.kind]}[{unit}]")
    return Type("f16") if dtype.type is np.float16 else type_of(dtype)


def item_of(whole: Type) -> Type:
    """The type of a vector's elements, or else of the value itself."""
    return whole.element if whole.is_vector else whole


def dtype_of(whole: Type) -> DType | None:
    """That of a number or of a vector of them, which may be nullable."""
    if (plain := whole.plain_kind) >= 0:
        return _PLAIN_DTYPES[plain]
    payload = item_of(whole).non_null
    return _DTYPES[str(payload)] if payload.is_scalar or kind_of(payload) == "f16" else None


def numeric_dtype(operation: str, whole: Type) -> DType:
    dtype = dtype_of(whole)
    if dtype is None:
        raise TypeMismatchError(f"{operation}: takes numbers, not {whole}")
    return dtype


def integer(name: str, number: SupportsIndex, low: int = -(2**63), high: int = 2**63 - 1) -> int:
    """An argument that must be a whole number."""
    try:
        whole = operator.index(number)
    except TypeError:
        raise TypeMismatchError(f"{name} must be an integer, not {type(number).__name__}") from None
    if not low <= whole <= high:
        raise InvalidValueError(f"{name} is {whole}, outside {low}..{high}")
    return whole


def choice(name: str, given: object, options: Mapping[Any, _T]) -> _T:
    """What an argument that must be one of a few words stands for."""
    if given not in options:
        raise InvalidValueError(f"{name} is {given!r}, but must be one of {', '.join(map(repr, options))}")
    return options[given]


def converted(numbers: Any, dtype: DType) -> AnyArray:
    """Numbers as `dtype`. Floats may be rounded to floats, but integers must come out as they were."""
    given = np.asarray(numbers)
    if given.dtype == dtype or not given.size:
        return given.astype(dtype, copy=False)
    # Integers that NumPy has no one type for come as objects or as floats.
    if given.dtype.kind in "Of" and dtype.kind in "iu" and not isinstance(numbers, np.ndarray):
        given = np.asarray(numbers, object)
    is_whole = given.dtype.kind in "biu" or all(isinstance(one, int | np.integer) for one in given.flat)
    if dtype.kind == "f" and (is_whole or given.dtype.kind == "f"):
        return given.astype(dtype)
    if not is_whole:
        raise TypeMismatchError(f"{dtype} is wanted, but not every value is an integer")
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    for extreme in (int(given.min()), int(given.max())):
        if not low <= extreme <= high:
            raise NumberOverflowError(f"{extreme} does not fit {dtype}")
    return given.astype(dtype)
