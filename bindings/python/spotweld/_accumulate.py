"""Sparse matrices from (row id, column id, value) entries."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from numpy.typing import DTypeLike

from . import _core
from ._context import current_context
from ._core import Node, Type
from ._ids import keys_of
from ._interchange.chunks import Chunk, joined, value_type
from ._lazy import Lazy
from ._matrix import Matrix
from ._terms import Term, text
from ._types import Shape, choice, integer, numeric_dtype, type_of
from .errors import InvalidValueError, TypeMismatchError

_MISSING = {"error": _core.Missing.error, "drop": _core.Missing.drop}


def _axis(ids: Any) -> Term:
    found = keys_of("accumulate", ids)
    is_untyped = found.shape == (0,) and str(found.node.type) == "vec[f64]"
    return Term(text("[]: vec[i64]"), (0,)) if is_untyped else found


def _options(
    missing: str, sort_indices: bool, sum_duplicates: bool, prefetch: int = 0
) -> _core.AccumulateOptions:
    chosen = choice("missing", missing, _MISSING)
    return _core.AccumulateOptions(
        chosen, bool(sort_indices), bool(sum_duplicates), integer("prefetch", prefetch, 0, 1024)
    )


class _Untyped(Matrix):
    """The matrix of a stream, whose first chunk is fetched only when its values' type is needed."""

    def __init__(self, make: Callable[[], Node], shape: Shape) -> None:
        self._make: Callable[[], Node] | None = make
        self._extents = shape

    @property
    def _shape(self) -> Shape:
        return self._extents

    @cached_property
    def _value(self) -> Term:  # type: ignore[override]
        make, self._make = self._make, None
        if make is None:
            raise InvalidValueError("accumulate: the stream has failed, and cannot be read twice")
        return Term(make(), self._extents)

    def _form(self) -> tuple[Any, ...]:
        return Matrix, self._shape, None

    def __repr__(self) -> str:
        return f"<lazy Matrix of a stream, shape {self._shape}>"

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if "_value" in vars(self) else None


def accumulate(
    row_ids: Any,
    col_ids: Any,
    chunks: Any,
    *,
    missing: str = "error",
    sort_indices: bool = False,
    sum_duplicates: bool = False,
    prefetch: int = 1,
    dtype: DTypeLike | None = None,
) -> Matrix:
    """A lazy matrix with a row for each of `row_ids` and a column for each of `col_ids`.

    Each of `chunks` is (row ids, column ids, values), or an Arrow table. A list of them, or one table, is
    read in place. Any other iterable is a stream, which can be evaluated once. `prefetch` of its chunks are
    fetched ahead on another thread; with 0 there is none, and the source may use a chunk's memory again.

    An id that was not asked for raises KeyError, or with `missing="drop"` is left out. Without `dtype`, the
    values have the type of the first chunk's, which is fetched as soon as another value is made of this one.
    """
    rows, columns = _axis(row_ids), _axis(col_ids)
    shape = rows.shape + columns.shape
    options = _options(missing, sort_indices, sum_duplicates, prefetch)
    value = None if dtype is None else type_of(dtype)
    is_stream = isinstance(chunks, Iterator) or hasattr(chunks, "read_next_batch")
    if not is_stream and (isinstance(chunks, Lazy) or hasattr(chunks, "__arrow_c_stream__")):
        chunks = [chunks]
    if not isinstance(chunks, Iterable):
        raise TypeMismatchError(f"accumulate: takes an iterable of chunks, not a {type(chunks).__name__}")
    if isinstance(chunks, Sequence):
        parts = list(map(Chunk, chunks))
        whole = joined(parts, rows.node, columns.node, value or value_type(parts))
        tidying = bool(sort_indices), bool(sum_duplicates)
        return Matrix(_core.apply("accumulate", rows.node, columns.node, whole, missing, *tidying), shape)
    make = partial(_streamed, rows.node, columns.node, chunks, value, options)
    return _Untyped(make, shape) if value is None else Matrix(make(), shape)


def _streamed(
    rows: Node, columns: Node, chunks: Iterable[Any], value: Type | None, options: _core.AccumulateOptions
) -> Node:
    source = map(Chunk, chunks)
    ahead: deque[Chunk] = deque()
    if value is None:
        for chunk in source:
            ahead.append(chunk)
            if not chunk.is_empty:
                break
    kind = value or value_type(ahead)

    def fetch() -> Node | None:
        chunk = ahead.popleft() if ahead else next(source, None)
        return None if chunk is None else chunk.entries(rows, columns, kind, may_round=value is not None)

    return _core.accumulate_stream(rows, columns, fetch, kind, options)


class CsrAccumulator:
    """`accumulate` for chunks that the caller pushes. Any thread may append."""

    def __init__(
        self,
        row_ids: Any,
        col_ids: Any,
        *,
        missing: str = "error",
        sort_indices: bool = False,
        sum_duplicates: bool = False,
        dtype: DTypeLike | None = None,
    ) -> None:
        rows, columns = _axis(row_ids), _axis(col_ids)
        self._shape = rows.shape + columns.shape
        self._ids = rows.node, columns.node
        self._empty: list[Chunk] = []
        self._is_declared = dtype is not None
        self._value = None if dtype is None else type_of(dtype)
        options = _options(missing, sort_indices, sum_duplicates)
        self._core = _core.Accumulator(rows.node, columns.node, self._value, options, current_context()._core)
        self._lock = threading.Lock()

    def append(self, rows: Any, cols: Any, values: Any) -> None:
        """The arrays are not needed afterwards. If it raises, what was accumulated before is intact."""
        chunk = Chunk((rows, cols, values))
        with self._lock:
            if chunk.is_empty:
                self._empty = self._empty if chunk.has_listed_values else [chunk]
                return
            kind = self._value or value_type([chunk])
            self._core.append(chunk.entries(*self._ids, kind, may_round=self._is_declared))
            self._value = kind

    def finalize(self) -> Matrix:
        """The matrix of all that was appended so far."""
        with self._lock:
            matrix = Matrix(self._core.finalize(), self._shape)
            # An empty chunk's type counts only while there is no other.
            return (
                matrix if self._value else matrix.astype(numeric_dtype("accumulate", value_type(self._empty)))
            )
