"""Weighted minhash signatures of a matrix's rows. Making the variables is timed apart."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import plain
from bench.library import Array, Library
from bench.race import Race, scaled, start, time_once
from bench.report import figure

SAMPLES = 128
SEED = 1


@dataclass(frozen=True)
class Size:
    rows: int
    dim: int
    row_length: int
    timed_rows: int  # How many datasketch is timed on; all would take it minutes.
    compared_rows: int


SHORT = Size(rows=50_000, dim=50_000, row_length=100, timed_rows=2_000, compared_rows=32)
LONG = Size(rows=1_000, dim=1_008_000, row_length=16_800, timed_rows=12, compared_rows=3)


def make_input(size: Size, scale: float) -> tuple[int, Array, Array, Array]:
    """dim, indptr, indices and weights. A row has an entry in each of `row_length` bands of columns."""
    random = np.random.default_rng(103)
    rows, band = scaled(size.rows, scale), scaled(size.dim // size.row_length, scale)
    dim = band * size.row_length
    indices = random.integers(band, size=(rows, size.row_length)) + np.arange(0, dim, band)
    weights = 0.01 + random.standard_exponential(indices.size, dtype=np.float32)
    indptr = np.arange(0, indices.size + 1, size.row_length, dtype=np.int64)
    return dim, indptr, indices.ravel().astype(np.int32), weights


def agrees(signatures: Array, generator: Any, matrix: Any, row_count: int) -> bool:
    """Compares a few rows with datasketch's `minhash`; its `minhash_many` rounds differently.

    NumPy's float32 logarithm varies with the CPU, so one sample in a million may differ.
    """
    rows = np.unique(np.linspace(0, len(signatures) - 1, row_count, dtype=np.int64))
    theirs = np.stack([generator.minhash(matrix[row].toarray()[0]).hashvalues for row in rows])
    differs = (signatures[rows].view(np.int32) != theirs).any(axis=2)
    return bool(differs.sum() <= math.ceil(differs.size / 1e6))


def variables_of(generator: Any) -> Array:
    """datasketch's, as the hand-written code reads them."""
    return np.ascontiguousarray(np.stack([generator.rs.T, generator.ln_cs.T, generator.betas.T], axis=1))


def race(size: Size, library: Library, scale: float) -> Race:
    dim, indptr, indices, weights = make_input(size, scale)
    preparation, hasher = time_once(lambda: library.hasher(dim, SAMPLES, SEED))
    arrays = (indptr, indices, weights)
    result, ours = start(library, lambda on: on.minhash(hasher, *arrays), arrays)
    result.notes.append(f"making our variables {figure(preparation)} ms")

    timed_rows = scaled(size.timed_rows, scale)
    with result.against(f"datasketch, scaled from {timed_rows:,} of {len(ours):,} rows") as peer:
        from datasketch import WeightedMinHashGenerator
        from scipy.sparse import csr_matrix

        preparation, generator = time_once(lambda: WeightedMinHashGenerator(dim, SAMPLES, SEED))
        result.notes.append(f"making datasketch's {figure(preparation)} ms")
        matrix = csr_matrix((weights, indices, indptr), shape=(len(ours), dim), copy=True)
        peer.expect(agrees(ours, generator, matrix, size.compared_rows))
        head = matrix[:timed_rows]
        peer.time(lambda: generator.minhash_many(head), factor=len(ours) / timed_rows)

        with result.against(plain.NAME, is_packaged=False) as other:
            by_hand, variables = plain.Plain(library.build), variables_of(generator)
            theirs = other.time(lambda: by_hand.minhash(variables, *arrays))
            other.expect(np.array_equal(ours.view(np.int32), theirs))

    return result
