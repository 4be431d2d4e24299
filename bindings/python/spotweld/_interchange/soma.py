"""Reading a SOMA sparse array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._accumulate import accumulate
from .._compose import arange
from .._ids import Indexer
from .._matrix import Csr
from ..errors import TypeMismatchError
from .chunks import SOMA_COLUMNS


def read_csr(
    matrix: Any, obs_joinids: Any, var_joinids: Any, index_factory: Callable[[Any], Any] | None = None
) -> Csr:
    """The rows and columns of a SOMA `SparseNDArray` that have those ids, in the order of the ids.

    Each table is reindexed while the next is read. An `index_factory` takes the place of Spotweld's own
    index: it is given an array of ids, and gives an object with `get_indexer`.
    """
    if getattr(matrix, "soma_type", None) != "SOMASparseNDArray" or matrix.ndim != 2:
        raise TypeMismatchError("read_csr: takes a SOMA SparseNDArray with two axes")
    rows, columns = (np.asarray(ids, None if len(ids) else np.int64) for ids in (obs_joinids, var_joinids))
    dtype = matrix.schema.field(SOMA_COLUMNS[2]).type.to_pandas_dtype()
    # To SOMA, no ids can mean all of them.
    tables = matrix.read((rows, columns)).tables() if len(rows) and len(columns) else ()
    if index_factory is None or index_factory is Indexer:
        return accumulate(rows, columns, iter(tables), dtype=dtype).evaluate()
    indexes = index_factory(rows), index_factory(columns)
    chunks = (
        (
            *(
                index.get_indexer(table[name].to_numpy())
                for index, name in zip(indexes, SOMA_COLUMNS, strict=False)
            ),
            table[SOMA_COLUMNS[2]],
        )
        for table in tables
    )
    return accumulate(arange(len(rows)), arange(len(columns)), chunks, dtype=dtype).evaluate()
