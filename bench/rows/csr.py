"""A 200,000 by 30,000 CSR matrix from 30 million (row id, column id, value) entries in chunks."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from bench import plain
from bench.library import Array, Chunk, Library, borrow_entries
from bench.race import Race, same_arrays, scaled, start
from bench.rows import skew

Order = Literal["sorted", "tiled", "shuffled", "zipf", "huge-row", "small-chunks"]

ROWS = 200_000
COLUMNS = 30_000
ROW_LENGTH = 150
TILE_SIDE = 2048


def make_entries(order: Order, row_count: int, random: np.random.Generator) -> Chunk:
    """Each row has one entry in each of ROW_LENGTH equal bands of columns, so none is stored twice."""
    band = COLUMNS // ROW_LENGTH
    columns = (random.integers(band, size=(row_count, ROW_LENGTH)) + np.arange(0, COLUMNS, band)).ravel()
    rows = np.arange(columns.size) // ROW_LENGTH
    if order in ("tiled", "shuffled"):
        tiled = order == "tiled"
        arrival = (
            np.lexsort((columns // TILE_SIDE, rows // TILE_SIDE)) if tiled else random.permutation(rows.size)
        )
        rows, columns = rows[arrival], columns[arrival]
    return rows, columns, random.random(rows.size, np.float32)


def make_skewed_entries(skewed: skew.Skew, scale: float, random: np.random.Generator) -> Chunk:
    """Shuffled. A long row has more entries than the matrix has columns, so they repeat."""
    lengths = skew.row_lengths(skewed, scale)
    rows = random.permutation(np.arange(len(lengths)).repeat(lengths))
    return rows, random.integers(COLUMNS, size=rows.size), random.random(rows.size, np.float32)


def make_input(order: Order, scale: float) -> tuple[Array, Array, list[Chunk]]:
    """Rising row ids that fill a quarter of their range, column ids that fill half, and the chunks."""
    random = np.random.default_rng(102)
    if order in ("zipf", "huge-row"):
        row_count = scaled(skew.ROWS, scale)
        rows, columns, values = make_skewed_entries(order, scale, random)
    else:
        row_count = scaled(ROWS, scale)
        rows, columns, values = make_entries(order, row_count, random)
    row_ids = np.sort(random.choice(4 * row_count, size=row_count, replace=False))
    column_ids = np.sort(random.choice(2 * COLUMNS, size=COLUMNS, replace=False))
    fields = (row_ids[rows], column_ids[columns], values)
    chunk_length = 100 if order == "small-chunks" else scaled(1_000_000, scale)
    cuts = range(chunk_length, rows.size, chunk_length)
    row_chunks, column_chunks, value_chunks = (np.split(field, cuts) for field in fields)
    return row_ids, column_ids, list(zip(row_chunks, column_chunks, value_chunks, strict=True))


def digests(indptr: Array, indices: Array, data: Array) -> list[Array]:
    """indptr, and for each row a sum of hashes of its entries, which the peers leave in different orders."""
    words = (indices.astype(np.uint64) << 32 | data.view(np.uint32)) * 0x9E3779B97F4A7C15
    totals = np.zeros(len(words) + 1, np.uint64)
    np.cumsum(words ^ words >> 29, out=totals[1:])
    return [indptr, totals[indptr]]


def positions(index: Any, id_chunks: Sequence[Array]) -> tuple[Array, ...]:
    return tuple(index.get_indexer(ids).astype(np.int32) for ids in id_chunks)


def with_soma(row_ids: Array, column_ids: Array, chunks: Sequence[Chunk], threads: Any) -> Any:
    from tiledbsoma import IntIndexer
    from tiledbsoma._fastercsx import CompressedMatrix

    rows, columns, values = zip(*chunks, strict=True)
    i = positions(IntIndexer(row_ids, context=threads), rows)
    j = positions(IntIndexer(column_ids, context=threads), columns)
    shape = (len(row_ids), len(column_ids))
    return CompressedMatrix.from_ijd(i, j, values, shape, "csr", make_sorted=False, context=threads)


def with_scipy(row_ids: Array, column_ids: Array, chunks: Sequence[Chunk]) -> Any:
    from pandas import Index
    from scipy.sparse import coo_array

    rows, columns, values = zip(*chunks, strict=True)
    i = np.concatenate(positions(Index(row_ids), rows))
    j = np.concatenate(positions(Index(column_ids), columns))
    entries = coo_array((np.concatenate(values), (i, j)), (len(row_ids), len(column_ids)))
    entries.has_canonical_format = (
        True  # Or it would sort the rows and sum duplicates, as no other side does.
    )
    return entries.tocsr()


def race(order: Order, library: Library, scale: float) -> Race:
    # A tenth as many small chunks take the peers longer than all the large ones do.
    given = make_input(order, scale / 10 if order == "small-chunks" else scale)
    entries = borrow_entries(*given)
    result, arrays = start(library, lambda on: on.accumulate(entries), given)
    ours = digests(*arrays)

    def agrees(matrix: Any) -> bool:
        return same_arrays(ours, digests(matrix.indptr, matrix.indices, matrix.data))

    if order != "small-chunks":  # Handing them to it would take most of its time.
        with result.against(plain.NAME, is_packaged=False) as peer:
            by_hand = plain.Plain(library.build)
            peer.expect(same_arrays(arrays, peer.time(lambda: by_hand.accumulate(*given))))

    with result.against("SOMA IntIndexer + fastercsx") as peer:
        from tiledbsoma import SOMATileDBContext

        threads = SOMATileDBContext()
        peer.expect(agrees(peer.time(lambda: with_soma(*given, threads))))

    with result.against("pandas + SciPy") as peer:
        peer.expect(agrees(peer.time(lambda: with_scipy(*given))))

    return result
