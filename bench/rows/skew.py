"""Five million rows whose lengths are far from even, and a matrix of such rows times a vector."""

from typing import Literal

import numpy as np

from bench.library import Array, Library
from bench.race import Race, scaled, start

Skew = Literal["zipf", "huge-row"]

ROWS = 5_000_000
ENTRIES = 20_000_000
COLUMNS = 30_000


def zipf_ranks(distinct: int, count: int, random: np.random.Generator) -> Array:
    """Numbers below `distinct`, of which k comes about 1 / (k + 1) times as often as 0 does."""
    return np.minimum(((distinct + 1) ** random.random(count)).astype(np.int64), distinct) - 1


def row_lengths(skew: Skew, scale: float) -> Array:
    """By Zipf's law and in no order, or all empty but the one in the middle."""
    random = np.random.default_rng(108)
    rows, entries = scaled(ROWS, scale), scaled(ENTRIES, scale)
    if skew == "zipf":
        return random.permutation(np.bincount(zipf_ranks(rows, entries, random), minlength=rows))
    return np.bincount([rows // 2], minlength=rows) * entries


def make_offsets(skew: Skew, scale: float) -> Array:
    return np.concatenate([[0], row_lengths(skew, scale)]).cumsum(dtype=np.int32)


def matvec(skew: Skew, library: Library, scale: float) -> Race:
    random = np.random.default_rng(109)
    indptr = make_offsets(skew, scale)
    indices = random.integers(COLUMNS, size=indptr[-1], dtype=np.int32)
    data, vector = random.random(len(indices)), random.random(COLUMNS)
    arrays = (indptr, indices, data, vector)
    result, ours = start(library, lambda on: on.matvec(*arrays), arrays)
    with result.against("SciPy") as peer:
        from scipy.sparse import csr_array

        matrix = csr_array((data, indices, indptr), (len(ours), COLUMNS))
        peer.expect(np.allclose(ours, peer.time(lambda: matrix @ vector), rtol=1e-9, atol=0))
    return result
