"""Chunked arrays in zarr's folders."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._array import Array
from ._codecs import register
from ._context import Options, calling, context_for, current_context
from ._core import Node
from ._indexing import picked, spelled_out
from ._inputs import array_term
from ._reductions import cast
from ._terms import Term, broadcast_to, term_of, text
from ._types import AnyArray, DType, choice, dtype_of, integer, stored_dtype
from ._ufuncs import is_weak
from ._values import scalar
from .errors import InvalidValueError, OutOfRangeError

PathLike = str | os.PathLike[str]


class ZarrArray:
    """An array in a folder, as `open_zarr` gives it. Any threads and processes may write to it at once.

    Indexing gives a lazy `Array`, which decodes its chunks as a loop reads them. It pickles as its path.
    """

    def __init__(self, path: PathLike, mode: str = "r", field: str | None = None) -> None:
        self.path = Path(path).absolute()
        self._mode, self._field = mode, field
        whole = _core.open_zarr(self.path, choice("mode", mode, {"r": False, "r+": True}))
        self._core = whole if field is None else whole.field(field)

    @property
    def shape(self) -> tuple[int, ...]:
        """As it is on disk now."""
        return tuple(self._core.shape([]))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def chunks(self) -> tuple[int, ...]:
        return tuple(self._core.chunks())

    @property
    def dtype(self) -> DType:
        """`object`, unless the elements are numbers."""
        return dtype_of(self._core.type) or np.dtype(object)

    @property
    def attrs(self) -> dict[str, Any]:
        """A copy."""
        return dict(json.loads(self._core.attributes()))

    def __len__(self) -> int:
        return len(Array(self._core.read([]), self.shape))

    def field(self, name: str) -> "ZarrArray":
        """One field of an array of a structured type, which is read a field at a time."""
        return ZarrArray(self.path, self._mode, name)

    def _select(self, key: Any) -> tuple[list[int | _core.Slice], tuple[int, ...]]:
        extents = self.shape
        parts = spelled_out(key, len(extents))
        if len(parts) > len(extents):
            raise OutOfRangeError("index: a zarr array takes no new axis")
        taken = list(map(picked, parts, extents))
        runs = [one for one in taken if isinstance(one, range)]
        if any(run.step < 0 for run in runs):
            raise OutOfRangeError("index: a zarr array takes no negative step; reverse what it gives")
        selection = [
            _core.Slice(one.start, one.stop, one.step) if isinstance(one, range) else one for one in taken
        ]
        return selection, tuple(map(len, runs))

    def __getitem__(self, key: Any) -> Array:
        """Integers and slices, for the shape that the array has now."""
        selection, shape = self._select(key)
        flat = self._core.read(selection)
        array = Array(flat if shape else text("lookup(v, 0L)", v=flat), shape)
        array._recipe = ZarrArray.__getitem__, (self, key)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> AnyArray:
        return np.asarray(self[...], dtype)

    def _values(self, values: Any) -> Term:
        dtype = stored_dtype(self.dtype)
        if is_weak(values):
            return term_of(
                Node(
                    scalar(
                        int(values)
                        if dtype.kind in "iu" and values % 1 == 0
                        else bool(values)
                        if dtype.kind == "b"
                        else values,
                        dtype,
                    )
                )
            )
        node, shape = array_term(values)
        return Term(cast(node, dtype), shape)

    def __setitem__(self, key: Any, values: Any) -> None:
        """Values, lazy ones too, are cast as by `astype` and broadcast. Each chunk is replaced atomically."""
        selection, shape = self._select(key)
        node = broadcast_to("write", self._values(values), shape)
        with calling({}) as call:
            self._core.write(selection, node, current_context()._core, call)

    def append(self, values: Any, axis: int = 0, **options: Unpack[Options]) -> int:
        """Grows `axis` by `values`, whose other extents are the array's, and gives their first index."""
        extents = self.shape
        axis = integer("axis", axis, -len(extents), len(extents) - 1) % len(extents)
        node, shape = self._values(values)
        if len(shape) != len(extents) or any(
            i != axis and shape[i] not in (None, n) for i, n in enumerate(extents)
        ):
            raise InvalidValueError(f"append: the shape {shape} does not fit {extents} along axis {axis}")
        with calling(options) as call:
            return self._core.append(node, axis, context_for(options)._core, call)

    def resize(self, shape: int | Sequence[int]) -> None:
        """Elements keep their indices, and new ones have the fill value."""
        self._core.resize(_extents(shape), current_context()._core)

    def __repr__(self) -> str:
        return f"<ZarrArray {self.path}, {self._core.type}, shape {self.shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return ZarrArray, (self.path, self._mode, self._field)


register(ZarrArray, encode=lambda array: array[...])


def _extents(shape: int | Sequence[int]) -> list[int]:
    return [integer("an extent", extent) for extent in (shape if isinstance(shape, Sequence) else [shape])]


def open_zarr(path: PathLike, mode: str = "r") -> ZarrArray:
    """An array of format 2 or 3. To write to it, `mode` is "r+"."""
    return ZarrArray(path, mode)


def create_zarr(
    path: PathLike,
    shape: int | Sequence[int],
    chunks: int | Sequence[int],
    dtype: DTypeLike = "f8",
    *,
    fill_value: float = 0,
    zarr_format: int | None = None,
    compressor: str = "zstd",
    level: int | None = None,
    shards: int | Sequence[int] = (),
    attrs: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> ZarrArray:
    """Creates an array, whole or not at all. `compressor` is "none", "zstd", "gzip", "zlib" or "blosc"."""
    _core.create_zarr(
        path,
        _extents(shape),
        _extents(chunks),
        scalar(fill_value, stored_dtype(dtype)),
        zarr_format,
        choice("compressor", compressor, _core.Compressor.__members__),
        level,
        _extents(shards),
        json.dumps(dict(attrs or {})),
        bool(overwrite),
    )
    return ZarrArray(path, "r+")
