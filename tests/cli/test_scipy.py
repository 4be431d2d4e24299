"""Matrix operations against SciPy, and ids against pandas, on seeded inputs."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cli_support import Cli

VALUE_TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
SIZES = [(6, 1, 0), (1, 1, 5), (3, 200, 300), (150, 7, 100), (130, 90, 9000)]


def compute(cli, mode, cases):
    """Each case with its results, from one process of matrices.cpp."""
    paths = [cli.folder / f"{number}.npz" for number in range(len(cases))]
    for path, case in zip(paths, cases, strict=True):
        np.savez(path, **case)
    Cli(cli.path.with_name("spotweld_matrices"), cli.folder).output(mode, *paths)
    return [(case, dict(np.load(path))) for path, case in zip(paths, cases, strict=True)]


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def assert_matrix(results, name, expected):
    assert tuple(results[f"{name}.shape"]) == expected.shape
    for part in ("indptr", "indices"):
        assert_same(results[f"{name}.{part}"], getattr(expected, part).astype(np.int32))
    assert_same(results[f"{name}.data"], expected.data)


def stored(rows, columns, values, shape):
    """The CSR matrix that keeps each row's entries in their order."""
    order = np.argsort(rows, kind="stable")
    indptr = np.searchsorted(rows[order], np.arange(shape[0] + 1))
    return scipy.sparse.csr_array((values[order], columns[order], indptr), shape=shape)


def with_distinct_cells(matrix):
    """SciPy's sum for each cell, where the cell's first entry is."""
    entries = matrix.tocoo()
    firsts = np.sort(np.unique(entries.row * matrix.shape[1] + entries.col, return_index=True)[1])
    rows, columns = entries.row[firsts], entries.col[firsts]
    return stored(rows, columns, matrix.toarray()[rows, columns], matrix.shape)


def matrix_case(random, dtype, height, width, count):
    """Values are small whole numbers, so that floats add up exactly in any order, and 8 bits wrap."""
    return {
        "height": height,
        "width": width,
        "rows": random.integers(0, height, count),
        "columns": random.integers(0, width, count),
        "values": random.integers(0, 90, count).astype(dtype),
        "begin": height // 3,
        "end": random.integers(height // 3, height + 3),
        "picks": random.integers(0, height, count // 20),
        "kept": random.permutation(width)[: width // 2],
        "cells": random.integers(0, 3, height * width).astype(dtype),
        "factors": random.integers(0, 4, height).astype(np.float32),
        "vector": random.integers(0, 4, width).astype(dtype),
    }


@pytest.mark.parametrize("dtype", VALUE_TYPES)
def test_matrices(cli, dtype):
    random = np.random.default_rng(VALUE_TYPES.index(dtype))
    for case, results in compute(cli, "matrix", [matrix_case(random, dtype, *size) for size in SIZES]):
        shape = case["height"], case["width"]
        coo = scipy.sparse.coo_array((case["values"], (case["rows"], case["columns"])), shape=shape)
        matrix = stored(coo.row, coo.col, coo.data, shape)
        rows = np.repeat(np.arange(shape[0]), np.diff(matrix.indptr))
        cells = with_distinct_cells(matrix)
        cell_rows = np.repeat(np.arange(shape[0]), np.diff(cells.indptr))
        upper = cell_rows <= cells.indices
        # Two trues in a cell are one true, but numbers may be scaled and added apart.
        terms, term_rows = (cells, cell_rows) if matrix.dtype == bool else (matrix, rows)
        places = pd.Index(case["kept"]).get_indexer(matrix.indices)
        kept = places >= 0
        expected = {
            "stored": matrix,
            "sorted": matrix.tocsc().tocsr(),
            "summed": coo.tocsr(),
            "transposed": matrix.T.tocsr(),
            "csc": matrix.tocsc(),
            "sliced": matrix[case["begin"] : case["end"]],
            "taken": matrix[case["picks"]],
            "narrowed": stored(rows[kept], places[kept], matrix.data[kept], (shape[0], len(case["kept"]))),
            "from_dense": scipy.sparse.csr_array(case["cells"].reshape(shape)),
            "scaled": stored(term_rows, terms.indices, terms.data * case["factors"][term_rows], shape),
            "upper": stored(cell_rows[upper], cells.indices[upper], cells.data[upper], shape),
        }
        for name, value in expected.items():
            assert_matrix(results, name, value)
        assert_same(results["dense"], matrix.toarray().ravel())
        assert_same(results["entry_rows"], rows)
        assert_same(results["product"], matrix @ case["vector"])

        # SciPy would add duplicates in the narrow type first.
        wide = stored(term_rows, terms.indices, terms.data.astype(matrix.data.sum().dtype), shape)
        assert_same(results["row_sums"], wide.sum(axis=1))
        assert_same(results["column_sums"], wide.sum(axis=0))
        totals = wide.sum(axis=1)[term_rows].astype(float)
        shares = terms.data * (100 / np.where(totals == 0, 100, totals))
        assert_same(results["normalized.data"], shares.astype("f4" if dtype == "f4" else "f8"))
        with np.errstate(invalid="ignore", divide="ignore"):  # Sums of 8 bits wrap below zero.
            logs = np.log1p(cells.data.astype(float))
        np.testing.assert_allclose(results["logs.data"], logs, rtol=1e-14)


def ids_case(random, as_ids, known, count):
    ids = as_ids(random.permutation(250))
    return {
        "row_ids": ids[:known],
        "column_ids": np.arange(40, 0, -2),
        "rows": random.choice(ids, count),
        "is_valid": random.random(count) < 0.9,
        "columns": random.integers(0, 44, count).astype(np.int16),
        "values": random.integers(0, 200, count) / 64,
    }


@pytest.mark.parametrize(
    "as_ids",
    [
        lambda numbers: numbers.astype(np.uint8),
        lambda numbers: (numbers - 100) << 40,
        lambda numbers: np.array([f"{'ACGTé' * (number % 9)}-{number}" for number in numbers]),
    ],
    ids=["dense", "spread", "strings"],
)
def test_ids(cli, as_ids):
    random = np.random.default_rng(1)
    cases = [ids_case(random, as_ids, *size) for size in [(0, 10), (5, 0), (200, 700), (240, 5000)]]
    for case, results in compute(cli, "ids", cases):
        ids = pd.Series(case["rows"].tolist(), dtype=object).where(case["is_valid"], None)
        rows = pd.Index(case["row_ids"].tolist(), dtype=object).get_indexer(ids)
        columns = pd.Index(case["column_ids"]).get_indexer(case["columns"])
        assert_same(results["positions"], rows)
        kept = (rows >= 0) & (columns >= 0)
        shape = len(case["row_ids"]), len(case["column_ids"])
        expected = scipy.sparse.coo_array((case["values"][kept], (rows[kept], columns[kept])), shape=shape)
        assert_matrix(results, "whole", expected.tocsr())
        assert_matrix(results, "streamed", expected.tocsr())
