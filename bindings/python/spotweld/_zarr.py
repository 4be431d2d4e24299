"""Chunked arrays in zarr's stores."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from math import prod
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._array import Array
from ._arrays.indexing import index, picked, spelled_out
from ._arrays.reductions import cast
from ._codecs import register
from ._context import Options, calling, context_for, current_context
from ._core import Type, Value
from ._interchange.inputs import array_term, plain_numbers, with_nans
from ._interchange.values import from_numpy, is_missing_type, scalar
from ._objects import is_logical
from ._remote import location
from ._terms import Term, each, flat, text, with_length
from ._types import (
    HALF,
    AnyArray,
    DType,
    choice,
    dtype_of,
    has_own_rules,
    integer,
    numeric_dtype,
    stored_dtype,
    time_dtype,
    type_named,
    type_of,
)
from .errors import InvalidValueError, NumberOverflowError, OutOfRangeError, TypeMismatchError

PathLike = str | os.PathLike[str]


_Answer = TypeVar("_Answer")


def _asked(question: Callable[..., _Answer], *arguments: Any) -> _Answer:
    """Metadata may have to come from a server, so the wait for it can be interrupted."""
    with calling({}) as call:
        return question(*arguments, call)


class ZarrArray:
    """An array as `open_zarr` gives it. In a folder, any threads and processes may write to it at once.

    It always shows the present, and pickles as its path. Indexing gives a lazy `Array` of the elements as
    they are at that moment, which decodes its chunks as a loop reads them.
    """

    def __init__(self, path: PathLike, mode: str = "r", field: str | None = None) -> None:
        self.path = location(path)
        self._mode, self._field = mode, field
        whole = _asked(_core.open_zarr, path, choice("mode", mode, {"r": False, "r+": True}))
        self._core = whole if field is None else whole.field(field)

    @property
    def shape(self) -> tuple[int, ...]:
        """As it is on disk now."""
        return tuple(_asked(self._core.shape))

    @property
    def ndim(self) -> int:
        """The number of axes in `shape`, as it is on disk now."""
        return len(self.shape)

    @property
    def chunks(self) -> tuple[int, ...]:
        """The shape of one chunk. In a sharded array that is an inner chunk, and not the shard."""
        return tuple(_asked(self._core.chunks))

    @property
    def dtype(self) -> DType:
        """`object`, unless the elements are numbers, timestamps or durations."""
        element = _asked(self._core.type)
        return dtype_of(element) or time_dtype(element) or np.dtype(object)

    @property
    def attrs(self) -> Mapping[str, Any]:
        """They cannot be changed."""
        return MappingProxyType(json.loads(_asked(self._core.attributes)))

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise TypeMismatchError("len: the array has no axes")
        return shape[0]

    def field(self, name: str) -> "ZarrArray":
        """One field of an array of a structured type, which is read a field at a time."""
        return ZarrArray(self.path, self._mode, name)

    def _taken(self, key: Any) -> list[int | range]:
        extents = self.shape
        parts = spelled_out(key, len(extents))
        if len(parts) > len(extents):
            raise OutOfRangeError("index: a zarr array takes no new axis")
        taken = list(map(picked, parts, extents))
        if any(isinstance(one, range) and one.step < 0 for one in taken):
            raise OutOfRangeError("index: a zarr array takes no negative step; reverse what it gives")
        return taken

    def _read(self, taken: list[int | range]) -> Array:
        selection, shape = _selection(taken)
        with calling({}) as call:
            node = self._core.read(selection, call)
        if len(shape) > 1:  # If the array has just shrunk, its rows would be cut in the wrong places.
            node = with_length("read", node, prod(shape))
        array = Array(node if shape else text("lookup(v, 0L)", v=node), shape)
        array._recipe = ZarrArray._read, (self, taken)
        return array

    def __getitem__(self, key: Any) -> Array:
        """For the shape that the array has now. Arrays of indices and masks are applied to `self[...]`."""
        if any(
            isinstance(part, list | Array) or np.ndim(part)
            for part in (key if isinstance(key, tuple) else [key])
        ):
            return self[...][key]
        return self._read(self._taken(key))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> AnyArray:
        return np.asarray(self[...], dtype)

    def _values(self, values: Any) -> Term:
        """Numbers are cast as NumPy's assignment does, but an integer type takes none outside its range.

        The runtime converts times, decimals and categories, and only to their equals.
        """
        dtype = self.dtype
        if dtype.kind not in "fmM":
            dtype = stored_dtype(dtype)
        node, shape = array_term(_from_python(values, dtype))
        if dtype.kind in "mM" or has_own_rules(node.type):
            return Term(node, shape)
        given = numeric_dtype("write", node.type)
        node = with_nans(node) if given == dtype else plain_numbers(node)
        if dtype.kind in "iu" and not np.can_cast(given, dtype):
            return Term(each(f"checkedcast[{type_of(dtype)}](x)", x=node), shape)
        return Term(cast(node, dtype), shape)

    def __setitem__(self, key: Any, values: Any) -> None:
        """Values, lazy ones too, are broadcast and cast. If that fails, nothing is written."""
        selection, shape = _selection(self._taken(key))
        given = self._values(values)
        while len(given.shape) > len(shape) and given.shape[0] == 1:
            given = index(given, 0)
        if len(given.shape) > len(shape):
            raise InvalidValueError(f"write: the shape {given.shape} does not broadcast to {shape}")
        is_as_given = not given.shape or (
            given.shape[0] is None and given.shape[1:] == shape[1:] and len(given.shape) == len(shape)
        )
        node = given.node if is_as_given else given.tensor.broadcast_to(shape, "write").flat()
        with calling({}) as call:
            self._core.write(selection, node, current_context()._core, call)

    def append(self, values: Any, axis: int = 0, **options: Unpack[Options]) -> int:
        """Grows `axis` by `values`, whose other extents are the array's, and gives their first index."""
        rank = self.ndim
        axis = integer("axis", axis, -rank, rank - 1)
        given = self._values(values)
        shape = [-1 if extent is None else extent for extent in given.shape]
        with calling(options) as call:
            return self._core.append(flat(given), shape, axis, context_for(options)._core, call)

    def resize(self, shape: int | Sequence[int], **options: Unpack[Options]) -> None:
        """Elements keep their indices, and new ones have the fill value."""
        with calling(options) as call:
            self._core.resize(_extents(shape), context_for(options)._core, call)

    def __repr__(self) -> str:
        return f"<ZarrArray {self.path}, {_asked(self._core.type)}, shape {self.shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return ZarrArray, (self.path, self._mode, self._field)


register(ZarrArray, encode=lambda array: array[...])


def _selection(taken: list[int | range]) -> tuple[list[int | _core.Slice], tuple[int, ...]]:
    """And its shape."""
    parts = [_core.Slice(one.start, one.stop, one.step) if isinstance(one, range) else one for one in taken]
    return parts, tuple(len(one) for one in taken if isinstance(one, range))


def _from_python(values: Any, dtype: DType) -> Any:
    """Python's own values and lists as an array, for one of `dtype`. Anything else stays as it is."""
    is_python = isinstance(values, int | float | list | tuple | range) and not is_logical(values)
    if not (is_python or (dtype.kind in "mM" and _is_text_or_missing(values))):
        return values
    try:
        given = np.asarray(values)
        if dtype.kind in "mM":
            return _times(given, dtype)
        if given.dtype.kind in "mM" or (given.dtype == object and any(map(_has_own_rules, given.flat))):
            return given
        return _numbers(values, given, dtype)
    except OverflowError as error:
        raise NumberOverflowError(f"write: {error}") from None
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"write: {error}") from None


def _is_text_or_missing(item: object) -> bool:
    return item is None or isinstance(item, str) or is_missing_type(type(item))


def _has_own_rules(item: object) -> bool:
    return is_logical(item) or isinstance(item, np.datetime64 | np.timedelta64)


def _times(given: AnyArray, dtype: DType) -> AnyArray:
    """Text is read in the unit that it spells, so that none of it is cut off."""
    if not all(map(_is_text_or_missing, given.flat)):
        return given
    texts = [item if isinstance(item, str) else "NaT" for item in given.flat]
    return np.array(texts, f"{dtype.kind}8").reshape(given.shape)


def _numbers(numbers: Any, given: AnyArray, dtype: DType) -> AnyArray:
    """As `dtype`. If one of NumPy's numbers among them would wrap, all keep their own type."""
    with np.errstate(invalid="ignore"):
        converted = np.asarray(numbers, dtype)
        if dtype.kind not in "iu" or given.dtype.kind not in "iuf":
            return converted
        return converted if np.all(abs(given.astype("f8") - converted) < 1) else given


def _fill(given: Any, element: Type) -> Value | None:
    if given is None:
        return None
    dtype = time_dtype(element) or dtype_of(element)
    if dtype is not None and dtype.kind not in "mM" and not _has_own_rules(given):
        return scalar(given, np.dtype("f8") if dtype == HALF else dtype)
    return from_numpy(np.asarray(given if dtype is None else _from_python(given, dtype)))[0]


def _extents(shape: int | Sequence[int]) -> list[int]:
    return [integer("an extent", extent) for extent in (shape if isinstance(shape, Sequence) else [shape])]


def _lasting(path: PathLike) -> Path:
    """The same place, by a path that does not lead through what an overwrite removes."""
    parts = Path(path).absolute().parts
    climbed = max((at + 1 for at, part in enumerate(parts) if part == ".."), default=1)
    return Path(os.path.realpath(Path(*parts[:climbed])), *parts[climbed:])


def open_zarr(path: PathLike, mode: str = "r") -> ZarrArray:
    """An array of format 2 or 3, in a folder or a zip file, or at a URL. To write to one, `mode` is "r+"."""
    return ZarrArray(path, mode)


def create_zarr(
    path: PathLike,
    shape: int | Sequence[int],
    chunks: int | Sequence[int],
    dtype: DTypeLike = "f8",
    *,
    fill_value: Any = None,
    zarr_format: int | None = None,
    compressor: str = "zstd",
    level: int | None = None,
    shards: int | Sequence[int] = (),
    attrs: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    timeout: float | None = None,
) -> ZarrArray:
    """Creates an array, whole or not at all. `compressor` is "none", "zstd", "gzip", "zlib" or "blosc".

    Overwriting waits for the old array's writers, for at most `timeout` seconds.
    """
    lasting = _lasting(path)
    element = type_named(dtype)
    with calling({"timeout": timeout}) as call:
        _core.create_zarr(
            path,
            _extents(shape),
            _extents(chunks),
            element,
            _fill(fill_value, element),
            zarr_format,
            choice("compressor", compressor, _core.Compressor.__members__),
            level,
            _extents(shards),
            json.dumps(dict(attrs or {})),
            bool(overwrite),
            call,
        )
    return ZarrArray(lasting, "r+")
