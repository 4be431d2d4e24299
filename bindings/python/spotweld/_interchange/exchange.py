"""An array on its way out: into a buffer, or by the protocols of NumPy, Arrow and DLPack."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._context import Options, calling, computed, context_for
from .._core import Node, Value
from .._lazy import Lazy, evaluate
from .._terms import Term, known, nested
from .._types import DLPACK_CUDA, DLPACK_HOST, AnyArray, Shape, item_of, numeric_dtype, time_dtype
from ..errors import InvalidValueError, OutOfRangeError, TypeMismatchError

_T = TypeVar("_T")


def _shaped(column: Any, shape: Shape, order: Sequence[int]) -> Any:
    """`column` has the axes in that `order`."""
    if isinstance(column, tuple):
        return tuple(_shaped(field, shape, order) for field in column)
    if isinstance(column, dict):
        return {name: _shaped(field, shape, order) for name, field in column.items()}
    if not isinstance(column, np.ndarray):
        return column
    extents = known("evaluate", shape)
    return _in_order(column, extents, order)


def _in_order(numbers: AnyArray, extents: Sequence[int], order: Sequence[int]) -> AnyArray:
    return numbers.reshape([extents[axis] for axis in order]).transpose(
        list(map(order.index, range(len(order))))
    )


def _without_nulls(result: Any) -> Any:
    if result is None or np.ma.is_masked(result):
        raise InvalidValueError("a plain array cannot hold the nulls of this one; fill_null replaces them")
    return result


class Exported(Lazy[Any]):
    def evaluate(self, out: AnyArray | None = None, **options: Unpack[Options]) -> Any:
        """Computes the value. `spotweld.evaluate` lists the options.

        With `out`, a NumPy array of this shape, the result is written there, and with no copy if `out` is
        contiguous, has this dtype and is not an input. If only evaluation tells the length, `out` may be
        longer, and the part that was filled is returned.
        """
        if out is None and not options and self._decoded_as is None:
            term = self._term
            if len(term.shape) < 2 and term.plain_kind >= 0:
                return computed(term.node).plain_numbers()
            if term.plain_kind >= 0 and None not in term.shape:
                order = term.tensor.computed_order()
                numbers = computed(term.tensor.transpose(order).flat()).plain_numbers()
                return _in_order(numbers, cast(Sequence[int], term.shape), order)
        if out is None:
            return evaluate(self, **options)
        dtype = time_dtype(self._node.type) or numeric_dtype("out", self._node.type)
        if not isinstance(out, np.ndarray) or not np.can_cast(dtype, out.dtype, "same_kind"):
            raise TypeMismatchError(f"out: must be a NumPy array that can hold {dtype}")
        if not out.flags.writeable:
            raise InvalidValueError("out: the array is read-only")
        if out.ndim != len(self._shape) or any(
            a not in (None, b) for a, b in zip(self._shape, out.shape, strict=True)
        ):
            raise InvalidValueError(f"out: has the shape {out.shape}, and the result has {self._shape}")
        is_direct = (
            out.dtype == dtype and out.flags.c_contiguous and out.flags.aligned and out.ndim and out.size
        )
        if is_direct and item_of(self._node.type).is_scalar and not np.ma.isMaskedArray(out):
            with calling(options) as call:
                length = context_for(options)._core.evaluate_into(self._node, out, call)
            if length is not None:
                return out if length == out.size else out[: length // (out.size // len(out))]
        result = evaluate(self, **options)
        if out.ndim and len(result) > len(out):
            raise OutOfRangeError(f"out: has room for {len(out)}, and the result has {len(result)}")
        filled = out[: len(result)] if out.ndim and len(result) < len(out) else out
        filled[...] = result if np.ma.isMaskedArray(out) else _without_nulls(result)
        return filled

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> AnyArray:
        result = self._decode(computed(self._evaluated()))
        if isinstance(result, tuple | dict):
            raise TypeMismatchError(
                f"a NumPy array cannot be made of {self.type}; take a field, or evaluate it"
            )
        return np.asarray(_without_nulls(result), dtype)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._to_arrow(_core.to_arrow_array, requested_schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._to_arrow(_core.to_arrow_stream, requested_schema, keep_chunks=True)

    def __dlpack_device__(self) -> tuple[int, int]:
        data = self._node.data()
        return (DLPACK_HOST, 0) if data is None or data.gpu is None else (DLPACK_CUDA, data.gpu)

    def __dlpack__(self, *, stream: object = None, **request: Any) -> Any:
        """What `persist` left on a GPU is shared, and must not be written to. All work on it has ended."""
        numeric_dtype("dlpack", self._node.type)
        data = self._node.data()
        if data is None or data.gpu is None or request.get("dl_device") == (DLPACK_HOST, 0):
            return self.__array__().__dlpack__(**request)
        if not item_of(self._node.type).is_scalar or request.get("copy"):
            raise BufferError(
                "dlpack: an array on a GPU is only shared, and only if it has no nulls and no halves"
            )
        return data.export_from_gpu(known("dlpack", self._shape)).__dlpack__(**request)

    def _to_arrow(
        self, export: Callable[[Value, object], _T], schema: object, *, keep_chunks: bool = False
    ) -> _T:
        return export(computed(nested(Term(self._node, self._shape)), keep_chunks=keep_chunks), schema)

    def _shape_of(self, value: Value) -> Shape:
        if None not in self._shape:
            return self._shape
        rest = known("evaluate", self._shape[1:])
        if 0 in rest:
            raise InvalidValueError(
                "evaluate: rows of no elements cannot be counted; persist the array first"
            )
        return (len(value) // int(np.prod(rest)), *rest)

    def _decode(self, value: Value) -> Any:
        result = super()._decode(value)
        return _shaped(result, self._shape_of(value), self._order()) if len(self._shape) > 1 else result

    def _order(self) -> Sequence[int]:
        """As in NumPy, numbers that are computed from Fortran's order keep it."""
        tensor = self._term.tensor
        return tensor.computed_order() if tensor.plain_kind >= 0 else range(len(self._shape))

    def _evaluated(self) -> Node:
        if len(self._shape) < 2 or list(order := self._order()) == sorted(order):
            return self._node
        return self._term.tensor.transpose(order).flat()
