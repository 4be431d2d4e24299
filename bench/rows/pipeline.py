"""From 30 million entries by id to the signatures of a quarter of the rows, filtered and normalised."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from bench import plain
from bench.library import Array, Library, borrow_entries
from bench.race import MismatchError, Race, scaled, start, time_best
from bench.report import figure, times
from bench.rows import csr, minhash

LEAST = 0.5  # Values are uniform, so this keeps half.
TIMED_ROWS = 2_000


def normalised(index: Callable[[Array], Any], row_ids: Array, column_ids: Array, chunks: Any) -> Any:
    """Drops what it can before the next step, as a careful user would."""
    from scipy.sparse import csr_matrix

    row_index, column_index = index(row_ids), index(column_ids)
    parts = []
    for rows, columns, values in chunks:
        i = row_index.get_indexer(rows)
        kept = np.flatnonzero((i >= 0) & (values > LEAST))
        parts.append((i[kept], column_index.get_indexer(columns[kept]), values[kept]))
    i, j, data = map(np.concatenate, zip(*parts, strict=True))
    matrix = csr_matrix((data, (i, j)), (len(row_ids), len(column_ids)))
    sums = np.add.reduceat(matrix.data, matrix.indptr[:-1], dtype=np.float64)
    matrix.data = (matrix.data * (1 / sums).repeat(np.diff(matrix.indptr))).astype(np.float32)
    return matrix


def indexes() -> Iterator[Callable[[Array], Any]]:
    from pandas import Index

    yield Index
    with suppress(ImportError):
        from tiledbsoma import IntIndexer, SOMATileDBContext

        yield partial(IntIndexer, context=SOMATileDBContext())


def race(library: Library, scale: float) -> Race:
    all_ids, column_ids, chunks = csr.make_input("tiled", scale)
    given = (all_ids[::4].copy(), column_ids, chunks)
    entries = borrow_entries(*given)
    hasher = library.hasher(csr.COLUMNS, minhash.SAMPLES, minhash.SEED)
    result, words = start(library, lambda on: on.pipeline(entries, hasher, LEAST), given)
    ours = words.reshape(-1, minhash.SAMPLES, 2)

    unfused = library.changed(is_fusing=False)
    milliseconds, same = time_best(lambda: unfused.pipeline(entries, hasher, LEAST))
    if not np.array_equal(same, words):
        raise MismatchError("our result differs with fusion off")
    ratio = times(milliseconds / result.milliseconds)
    result.notes.append(f"ours with fusion off {figure(milliseconds)} ms ({ratio})")

    with result.against("SOMA or pandas + SciPy + datasketch") as peer:
        from datasketch import WeightedMinHashGenerator

        chains = (time_best(partial(normalised, index, *given)) for index in indexes())
        before, matrix = min(chains, key=lambda timed: timed[0])
        generator = WeightedMinHashGenerator(csr.COLUMNS, minhash.SAMPLES, minhash.SEED)
        peer.expect(minhash.agrees(ours, generator, matrix, minhash.SHORT.compared_rows))
        head = matrix[: scaled(TIMED_ROWS, scale)]
        peer.time(lambda: generator.minhash_many(head), factor=len(ours) / head.shape[0])
        peer.milliseconds += before

        with result.against(f"the same with minhash in {plain.NAME}", is_packaged=False) as other:
            by_hand, variables = plain.Plain(library.build), minhash.variables_of(generator)
            arrays = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)
            theirs = other.time(lambda: by_hand.minhash(variables, *arrays))
            other.expect(np.array_equal(ours.view(np.int32), theirs))
            other.milliseconds += before

    return result
