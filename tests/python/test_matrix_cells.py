"""A matrix's cells, however they are stored, against SciPy."""

import numpy as np
import pytest
import scipy.sparse
import spotweld as sw
from python_support import refused, same

SHAPE = (6, 5)


def with_duplicates(form, dtype="f8"):
    """Values are halves, which add up exactly in any order."""
    random = np.random.default_rng(0)
    rows, columns = np.sort(random.integers(0, 5, 40)), random.integers(0, 5, 40)
    values = (random.integers(0, 6, 40) / 2).astype(dtype)
    if form == "coo":
        return scipy.sparse.coo_array((values, (rows, columns)), SHAPE)
    if form == "csc":
        return scipy.sparse.csc_array((values, columns, np.searchsorted(rows, np.arange(6))), SHAPE)
    return scipy.sparse.csr_array((values, columns, np.searchsorted(rows, np.arange(7))), SHAPE)


def dense(result):
    return result.toarray() if hasattr(result, "toarray") else np.asarray(result)


ROW_MASK = np.array([True, False, True, False, False, True])
KEYS = {
    "pairs": ([0, 1], [1, 2]),
    "repeats, from the end": (np.array([-1, 2, 2, -6], "i1"), np.array([4, 3, 3, 0], "u8")),
    "one row": ([2], [0, 1, 1]),
    "one column": ([0, 1, 4], [-2]),
    "one pair": ([1], [2]),
    "no pairs": (np.array([], int), np.array([], int)),
    "two numbers": (1, -3),
    "a mask and a list": (ROW_MASK, [0, 4, 2]),
    "two masks": (ROW_MASK, np.array([True, True, False, True, False])),
    "a mask of one": (np.arange(6) == 3, [0, 1, 2]),
    "ix": np.ix_([3, 0, 3], [4, 1]),
    "ix of masks": np.ix_(ROW_MASK, np.arange(5) > 1),
    "a column of rows": ([[3], [0]], [4, 1, 2]),
    "a column of columns": ([3, 0, 1], [[4], [1]]),
    "tables": ([[0, 1], [2, 3]], [[1, 2], [2, 0]]),
    "a table and a list": ([[0, 1], [2, 3]], [1, 2]),
    "a column of pairs": ([[0], [2]], [[1], [3]]),
    "a mask of cells": np.arange(30).reshape(SHAPE) % 4 == 1,
    "a sparse mask": scipy.sparse.csr_array(np.arange(30).reshape(SHAPE) % 4 == 1),
}


@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
@pytest.mark.parametrize("name", KEYS)
def test_indexing_pairs_as_scipy_does(name, form):
    given = with_duplicates(form)
    expected, matrix = dense(given.tocsr()[KEYS[name]]), sw.lazy(given)
    for taken in (matrix[KEYS[name]], matrix.sum_duplicates()[KEYS[name]]):
        assert isinstance(taken, sw.Matrix if expected.ndim == 2 else sw.Array)
        assert all(ours in (None, theirs) for ours, theirs in zip(taken.shape, expected.shape, strict=True))
        np.testing.assert_array_equal(dense(taken.evaluate()), expected, strict=True)


@pytest.mark.parametrize("key", [(2, [3, 0]), ([3, 0, 3], 2)])
def test_a_number_beside_a_list_keeps_two_axes(key):
    given = with_duplicates("csr")
    same(sw.lazy(given)[key].to_dense(), scipy.sparse.csr_matrix(given)[key].toarray())


def test_lazy_keys_pair_too(device):
    given = with_duplicates("coo").tocsr()
    matrix = sw.lazy(with_duplicates("coo"))
    same(matrix[matrix > 2], given[given > 2])
    same(matrix[sw.lazy([4, 0]) // 2, sw.lazy([1, 3])], given[[2, 0], [1, 3]])
    same(matrix[matrix.sum(1) > 0][[0, -1], [1, 3]], given[given.sum(1) > 0][[0, -1], [1, 3]])


def test_a_stored_matrix_pairs_and_sums_duplicates(tmp_path):
    given = with_duplicates("csr")
    sw.write_csr(tmp_path / "m.zarr", given)
    matrix = sw.open_csr(tmp_path / "m.zarr")
    same(matrix[[3, 0], [1, 2]], given[[3, 0], [1, 2]])
    same(matrix.map(np.square).to_dense(), given.power(2).toarray())


def test_keys_that_do_not_pair():
    matrix = sw.lazy(with_duplicates("csr"))
    with refused(IndexError, "2 rows cannot be paired with 3 columns"):
        matrix[[0, 1], [0, 1, 2]]
    with refused(IndexError, "3 rows cannot be paired with 2 columns"):
        matrix[ROW_MASK, [0, 1]].evaluate()
    with refused(IndexError, "5 is outside"):
        matrix[[0, 1], [0, 5]].evaluate()
    with refused(IndexError, "does not fit the shape"):
        matrix[np.ones((2, 2), bool)].evaluate()


def test_two_ones_in_a_cell_are_a_two(device):
    given = scipy.sparse.coo_array(([1.0, 1.0], ([0, 0], [0, 0])), (1, 1))
    np.testing.assert_allclose(sw.lazy(given).map(np.log1p).evaluate().data, [np.log(3)])


def shares(matrix):
    totals = matrix.sum(1)
    return scipy.sparse.diags_array(1 / np.where(totals == 0, 1, totals)) @ matrix


COMPUTATIONS = {
    "map": (lambda m: m.map(lambda v: np.log1p(v * 1.0)), lambda m: (m * 1.0).log1p()),
    "filter": (lambda m: m.filter(lambda v: v > 1), lambda m: m * (m > 1)),
    "astype": (lambda m: m.astype("i4"), lambda m: m.astype("i4")),
    "a comparison": (lambda m: m > 1, lambda m: m > 1),
    "scaling": (lambda m: m * 2.5, lambda m: m * 2.5),
    "normalize_rows": (lambda m: m.normalize_rows(), shares),
    "scale_rows": (lambda m: m.scale_rows(np.arange(6.0)), lambda m: m * np.arange(6.0)[:, None]),
    "row sums": (lambda m: m.sum(1), lambda m: m.sum(1)),
    "column sums": (lambda m: m.sum(0), lambda m: m.sum(0)),
    "a product": (lambda m: m @ np.arange(5.0), lambda m: m @ np.arange(5.0)),
    "columns in another order": (
        lambda m: m[:, [4, 1, 3, 0]][:, [2, 0, 1]].astype("f8").map(np.sqrt),
        lambda m: m[:, [4, 1, 3, 0]][:, [2, 0, 1]].astype("f8").sqrt(),
    ),
    "a chain": (
        lambda m: m[[4, 0, 4]][:, [3, 1, 0]].T.astype("f8").map(np.sqrt).filter(lambda v: v > 0.9),
        lambda m: (root := m[[4, 0, 4]][:, [3, 1, 0]].T.astype("f8").sqrt()) * (root > 0.9),
    ),
}


@pytest.mark.parametrize("dtype", ["f8", "i4", "?"])
@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
@pytest.mark.parametrize("name", COMPUTATIONS)
def test_computing_sees_the_sum_of_a_cell(name, form, dtype):
    ours, theirs = COMPUTATIONS[name]
    given = with_duplicates(form, dtype)
    expected = dense(theirs(given.tocoo().tocsr()))
    np.testing.assert_allclose(dense(ours(sw.lazy(given)).evaluate()), expected, rtol=1e-14)


@pytest.mark.parametrize("width", [3, 2**40])
def test_cells_keep_their_order(device, width):
    matrix = sw.csr([0, 3, 3, 6], [2, 0, 1, 1, 0, 1], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], (3, width))
    found = matrix.map(np.square).evaluate()
    assert (found.indptr.tolist(), found.indices.tolist()) == ([0, 3, 3, 5], [2, 0, 1, 1, 0])
    same(found.data, [1.0, 4.0, 9.0, 100.0, 25.0])
    same(matrix[:, [2, 1]].map(np.square).to_dense(), [[1.0, 9.0], [0.0, 0.0], [0.0, 100.0]])


@pytest.mark.parametrize("columns", [slice(None), np.arange(999, 0, -2)])
def test_mapping_a_stored_matrix_streams(tmp_path, columns):
    height, width = 8000, 1000
    indices = np.tile(np.arange(width, dtype="i4"), height)
    given = sw.csr(np.arange(height + 1) * width, indices, np.full(height * width, 3.0), (height, width))
    sw.write_csr(tmp_path / "m.zarr", given)
    matrix = sw.open_csr(tmp_path / "m.zarr")[:, columns]
    sums = matrix.filter(lambda v: v > 2).map(np.square).sum(1)
    found = sums.evaluate(memory_limit=48 << 20, threads=1)
    same(found, np.full(height, 9.0 * matrix.shape[1]))
