"""Entries in any partitions, to a matrix in blocks of rows."""

from typing import Any

import dask.array
import numpy as np
from dask import delayed
from dask.delayed import Delayed
from numpy.typing import DTypeLike

from .._array import Array
from .._compose import lazy
from .._compose import zip as zip_arrays
from .._ids import Indexer, reindex
from .._interchange.chunks import Chunk, value_type
from .._matrix import scatter_csr
from .._types import DType, choice, integer, numeric_dtype, stored_dtype, type_of
from ._partitions import exchange, parcels, partitions_of, shared


def _sent(
    chunk: Any,
    row_ids: Indexer,
    col_ids: Indexer,
    missing: str,
    dtype: DType,
    may_round: bool,
    height: int,
    count: int,
) -> list[Any]:
    entries = Chunk(chunk).entries(row_ids._node, col_ids._node, type_of(dtype), may_round=may_round)
    rows, columns, values = Array(entries, (None,))
    placed = zip_arrays(reindex(row_ids, rows, missing), reindex(col_ids, columns, missing), values)
    rows, columns, values = placed.filter(lambda row, column, _: (row >= 0) & (column >= 0))
    narrow = np.int32 if max(height, len(col_ids)) < 2**31 else np.int64
    return parcels(rows // height, [(rows % height).astype(narrow), columns.astype(narrow), values], count)


def _dtype_and_emptiness(given: Any) -> tuple[DType, bool]:
    chunk = Chunk(given)
    return numeric_dtype("accumulate", value_type([chunk])), chunk.is_empty


def _value_dtype(parts: list[Delayed]) -> DType:
    """That of the first partition that has entries, or else of the last."""
    dtype: DType
    for part in parts:
        dtype, is_empty = delayed(_dtype_and_emptiness)(part).compute()
        if not is_empty:
            break
    return dtype


def _block(received: list[Any], shape: tuple[int, int], sum_duplicates: bool, sort_indices: bool) -> Any:
    rows, cols, values = (np.concatenate([lazy(parcel[i]) for parcel in received]) for i in range(3))
    matrix = scatter_csr(rows, cols, values, shape, sum_duplicates=sum_duplicates, sort_indices=sort_indices)
    return matrix.evaluate().to_scipy()


def accumulate(
    row_ids: Any,
    col_ids: Any,
    partitions: Any,
    *,
    block_rows: int = 100_000,
    dtype: DTypeLike | None = None,
    missing: str = "error",
    sort_indices: bool = False,
    sum_duplicates: bool = False,
) -> dask.array.Array:
    """`spotweld.accumulate`, as a Dask array whose blocks are SciPy CSR arrays of `block_rows` rows.

    Each partition is a chunk, with entries of any rows. Without `dtype`, partitions are
    computed now, until one has values whose type it can take.
    """
    import scipy.sparse

    rows, columns = (ids if isinstance(ids, Indexer) else Indexer(ids) for ids in (row_ids, col_ids))
    height, parts = integer("block_rows", block_rows, 1), partitions_of("accumulate", partitions)
    kind = _value_dtype(parts) if dtype is None else stored_dtype(dtype)
    absent = choice("missing", missing, {"error": "error", "drop": "mark"})
    shapes = [(min(height, len(rows) - first), len(columns)) for first in range(0, max(len(rows), 1), height)]
    indexes = shared(rows), shared(columns)
    sent = [
        delayed(_sent)(part, *indexes, absent, kind, dtype is not None, height, len(shapes)) for part in parts
    ]
    meta = scipy.sparse.csr_array((0, 0), dtype=kind)
    blocks = [
        dask.array.from_delayed(
            delayed(_block)(received, shape, sum_duplicates, sort_indices), shape, kind, meta
        )
        for received, shape in zip(exchange(sent, len(shapes)), shapes, strict=True)
    ]
    return dask.array.concatenate(blocks)
