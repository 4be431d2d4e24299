"""A Matrix Market file of 10 million real entries, from a folder in RAM."""

import numpy as np

from bench.library import Library
from bench.race import Race, same_arrays, scaled, start
from bench.rows import csr
from bench.rows.chunked import folder_in_memory


def race(library: Library, scale: float) -> Race:
    from scipy.io import mmread, mmwrite
    from scipy.sparse import coo_array

    row_count = scaled(csr.ROWS // 3, scale)
    rows, columns, values = csr.make_entries("sorted", row_count, np.random.default_rng(114))
    with folder_in_memory() as folder:
        path = folder / "matrix.mtx"
        mmwrite(path, coo_array((values, (rows, columns)), (row_count, csr.COLUMNS)))
        result, ours = start(library, lambda on: on.read_matrix(path))
        result.bytes_moved += path.stat().st_size
        with result.against("SciPy mmread") as peer:
            theirs = peer.time(lambda: mmread(path))
            peer.expect(same_arrays(ours, [theirs.row, theirs.col, theirs.data]))
    return result
