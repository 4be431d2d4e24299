"""Statistics, products, stacks and selections of matrices equal SciPy's, however the matrix is stored."""

import os

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.sparse.linalg
import spotweld as sw
from hypothesis import given
from hypothesis import strategies as st
from python_support import random_csr, refused, same, same_matrix

STATISTICS = ("sum", "mean", "var", "std", "min", "max", "count_nonzero")
LAYOUTS = {
    "csr": sw.lazy,
    "csc": lambda m: sw.lazy(m.tocsc()),
    "vstack": lambda m: sw.vstack([m[: m.shape[0] // 2], m[m.shape[0] // 2 :].tocsc()]),
    "hstack": lambda m: sw.hstack([m[:, : m.shape[1] // 2].tocsc(), m[:, m.shape[1] // 2 :].tocsc()]),
    "columns of csc": lambda m: sw.lazy(m[:, ::-1].tocsc())[:, ::-1],
}


@st.composite
def matrices(draw, least=0):
    """Some rows are empty and some are full. Rows are not sorted, and have duplicates and stored zeros."""
    rows, columns = draw(st.integers(least, 12)), draw(st.integers(least, 20))
    dtype = draw(st.sampled_from(["f4", "f8", "i4", "u1", "?"]))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    lengths = random.choice([0, 2, 4 * columns], rows) * (columns > 0)
    data = random.integers(0 if dtype in "u1?" else -3, 4, lengths.sum()).astype(dtype)
    indices = random.integers(max(columns, 1), size=len(data), dtype="i4")
    return scipy.sparse.csr_array((data, indices, np.r_[0, lengths.cumsum()].astype("i4")), (rows, columns))


def close(ours, expected):
    ours = ours.evaluate() if isinstance(ours, sw.Lazy) else ours
    np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6, strict=True)


def statistic(name, cells, axis):
    return np.count_nonzero(cells, axis) if name == "count_nonzero" else getattr(cells, name)(axis)


@pytest.fixture
def quick_tier():
    """Each example is a new program, and compiling them all takes long."""
    is_long = os.environ.get("SPOTWELD_TEST_LONG") == "1"
    with sw.Context({"spotweld.tier": "optimized" if is_long else "quick"}):
        yield


layouts = st.sampled_from(list(LAYOUTS.values()))


@pytest.mark.usefixtures("quick_tier")
@given(matrices(least=1), layouts, st.sampled_from(STATISTICS))
def test_statistics(matrix, stored, name):
    ours = [getattr(stored(matrix), name)(axis) for axis in (0, 1, None)]
    for axis, found in zip((0, 1, None), sw.evaluate(*ours), strict=True):
        close(found, statistic(name, matrix.toarray(), axis))


@pytest.mark.usefixtures("quick_tier")
@given(matrices(least=1), layouts, st.sampled_from(STATISTICS))
def test_statistics_by_group(matrix, stored, name):
    labels = np.array(list("bacbbcaabcab"))[: matrix.shape[0]]
    keys, found = getattr(stored(matrix).group_by(labels), name)().evaluate()
    assert list(keys) == list(dict.fromkeys(labels))
    close(found, np.array([statistic(name, matrix.toarray()[labels == key], 0) for key in keys]))


@pytest.mark.usefixtures("quick_tier")
@given(matrices(), layouts, st.sampled_from([0, 1, 19]), st.sampled_from(["f4", "i2", "?"]))
def test_products(matrix, stored, width, dtype):
    random, cells, lazy = np.random.default_rng(0), matrix.toarray(), stored(matrix)
    down, across = (random.integers(3, size=(extent, width)).astype(dtype) for extent in matrix.shape)
    for product in (
        lambda m: m @ across,
        lambda m: m.T @ down,
        lambda m: down.T @ m,
        lambda m: m @ across.any(1),
        lambda m: down.any(1) @ m,
    ):
        close(product(lazy), product(cells))
    close(lazy.gram(), cells.T.astype("f8") @ cells)


@pytest.mark.usefixtures("quick_tier")
@given(matrices(least=2), layouts, st.integers(0, 3))
def test_selections_and_scaling(matrix, stored, which):
    random, cells, lazy = np.random.default_rng(0), matrix.toarray(), stored(matrix)
    rows, columns = matrix.shape
    down, across = random.integers(1, 4, rows) / 2, 2.0 ** random.integers(-2, 3, columns)
    repeated, mask = random.integers(rows, size=rows + 3), random.random(rows) < 0.6
    change = (
        lambda m: m[repeated][:, 1:] * across[1:],
        lambda m: (m * down[:, None])[mask],
        lambda m: m[1:-1] / across,
        lambda m: m[:, ::-1][mask][:, 1:][::-1],
    )[which]
    ours, sums = sw.evaluate(change(lazy), change(lazy).sum(0))
    same_matrix(ours, change(cells))
    close(sums, change(cells).sum(0))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_functions_see_the_places_of_cells(layout):
    matrix = random_csr()
    cells, lazy, rows = matrix.toarray(), LAYOUTS[layout](matrix), np.array([39, 3, 3, 20, 7])
    placed = lazy.filter(lambda i, j, _: i != j).map(lambda i, j, x: x * (i * 100 + j))
    i, j = np.indices(cells.shape)
    close(placed.sum(1), (cells * (i != j) * (i * 100 + j)).sum(1))
    same(lazy[rows, cells[rows].argmax(1)], cells[rows].max(1))


@pytest.mark.usefixtures("quick_tier")
@given(matrices(), matrices(), st.booleans())
def test_stacks(first, second, by_columns):
    first.sum_duplicates()
    second.sum_duplicates()
    for ours, theirs, axis in (sw.vstack, np.vstack, 1), (sw.hstack, np.hstack, 0):
        shared = min(first.shape[axis], second.shape[axis])
        parts = [one[:, :shared] if axis else one[:shared] for one in (first, second, first)]
        parts = [one.tocsc() for one in parts] if by_columns else parts
        same_matrix(ours(parts), theirs([one.toarray() for one in parts]))


@pytest.mark.parametrize("layout", ["csr", "vstack"])
def test_every_device_agrees(device, layout):
    matrix = random_csr()
    cells, lazy = matrix.toarray(), LAYOUTS[layout](matrix)
    dense = np.arange(90, dtype="f4").reshape(30, 3)
    found = sw.evaluate(lazy.var(0), lazy.max(0), lazy @ dense, lazy[:30].T @ dense, lazy.gram())
    for ours, expected in zip(
        found,
        (cells.var(0), cells.max(0), cells @ dense, cells[:30].T @ dense, cells.T.astype("f8") @ cells),
        strict=True,
    ):
        close(ours, expected)


def test_gram_adds_up_several_batches():
    cells = np.random.default_rng(0).integers(3, size=(150_000, 24)).astype("f8")
    same(sw.lazy(scipy.sparse.csr_array(cells)).gram(), cells.T @ cells)


def test_columns_of_a_csc_matrix_keep_their_order_and_flags():
    matrix = random_csr()
    by_rows, by_columns = sw.lazy(matrix).sum_duplicates(), sw.lazy(matrix.tocsc()).sum_duplicates()
    for change in (lambda m: m[:, [7, 2, 9, 4]].normalize_rows(), lambda m: m[[5, 1, 5]] * 2):
        ours, expected = change(by_columns).evaluate(), change(by_rows).evaluate()
        same(ours.indices, expected.indices)
        close(ours.data, expected.data)
        assert ours.is_canonical == expected.is_canonical


@pytest.mark.parametrize("axis", [0, 1, None])
def test_a_variance_loses_nothing_to_a_large_mean(axis):
    cells = 1e9 + np.random.default_rng(0).integers(8, size=(300, 200))
    found = sw.lazy(scipy.sparse.csr_array(cells)).var(axis, ddof=1).evaluate()
    np.testing.assert_allclose(found, (cells - 1e9).var(axis, ddof=1), rtol=1e-6)


@pytest.mark.parametrize("name", ["var", "min", "max", "count_nonzero"])
def test_nans_and_infinities(name):
    cells = np.array([[np.nan, 1, 0, -2], [1, np.inf, 0, -1], [0, 2, 0, -np.inf], [-1, -2, -3, -4]])
    for axis in (0, 1):
        with np.errstate(invalid="ignore"):
            close(
                getattr(np, name)(sw.lazy(scipy.sparse.csr_array(cells)), axis), statistic(name, cells, axis)
            )


def test_an_axis_with_no_cells():
    empty = sw.lazy(scipy.sparse.csr_array((0, 2)))
    same(empty.mean(0), [np.nan, np.nan])
    same(empty.count_nonzero(0), [0, 0])
    assert empty.group_by(np.array([], "i4")).sum().evaluate()[1].shape == (0, 2)
    with refused(ValueError, "max: an axis with no cells"):
        empty.max(0).evaluate()


def test_groups_take_categories_and_nulls_and_unpack():
    matrix = sw.from_dense([[1, 0], [2, 3], [0, 4], [5, 0]])
    labels = pd.Categorical(["t", None, "t", "b"], ["b", "t", "unused"], ordered=True)
    keys, sums = matrix.group_by(labels).sum()
    assert keys.evaluate().tolist() == ["t", None, "b"]
    same(sums * 2, [[2, 8], [4, 6], [10, 0]])


@pytest.mark.parametrize("layout", ["csr", "csc", "vstack"])
def test_selection_by_name(layout):
    cells = np.arange(12).reshape(3, 4)
    matrix, genes = LAYOUTS[layout](scipy.sparse.csr_array(cells)), ["CD4", "X", "CD8A", "X"]
    same_matrix(matrix.columns_by_name(genes, ["CD8A", "CD4"]), cells[:, [2, 0]])
    outer = matrix.columns_by_name(genes, ["new", "CD8A", "newer", "CD4"], missing="zero")
    same_matrix(outer, cells[:, [0, 2, 0, 0]] * [0, 1, 0, 1])
    same_matrix(matrix.rows_by_name([30, 10, 20], [20, 30, 20]), cells[[2, 0, 2]])


def test_lazy_arrays_multiply_from_either_side():
    matrix = random_csr()
    lazy, factors = sw.lazy(matrix), np.arange(30, dtype="f4")
    for scaled in sw.lazy(factors) * lazy, np.multiply(sw.lazy(factors), lazy), factors[None] * lazy:
        same_matrix(scaled, matrix * factors)
    close(lazy.sum(1) @ lazy, matrix.sum(1) @ matrix)
    kept = lazy[lazy.sum(1) > 25]
    expected = matrix[matrix.sum(1) > 25]
    close(kept.T @ kept.sum(1), expected.T @ expected.sum(1))
    close((kept / kept.sum(1)[:, None]).sum(0), expected.multiply(1 / expected.sum(1)[:, None]).sum(0))


def test_scipy_decomposes_the_linear_operator():
    matrix = random_csr(dtype="f8")
    operator = sw.lazy(matrix).as_linear_operator(threads=1)
    found = scipy.sparse.linalg.svds(operator, 3, random_state=0)[1]
    close(np.sort(found)[::-1], np.linalg.svd(matrix.toarray())[1][:3])


GENES = ["a", "b", "b"]


@pytest.mark.usefixtures("quick_tier")
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.T @ m, "both operands are sparse, but one must be dense\n  hint: gram"),
        (lambda m: m @ scipy.sparse.eye_array(3), "both operands are sparse"),
        (lambda m: m @ np.ones((2, 4)), r"matmul: the shapes \(2, 3\) and \(2, 4\) do not meet"),
        (lambda m: np.ones(3) @ m, r"matmul: the shapes \(3,\) and \(2, 3\) do not meet"),
        (lambda m: m @ 2, r"matmul: the shapes \(2, 3\) and \(\) do not meet"),
        (lambda m: m * np.ones(2), "the vector has 2 elements, but the matrix has 3 columns"),
        (lambda m: m * np.ones((2, 3)), r"cannot be scaled by an array of shape \(2, 3\)\n  hint"),
        (lambda m: m * (m * 2), "cannot be scaled by another sparse matrix"),
        (lambda m: m[:, [True] * 3].gram(), "gram: .* its mask is evaluated\n  hint: select by position"),
        (lambda m: m.mean(2), "mean: axis 2 is outside 2 axes"),
        (
            lambda m: m.group_by([1, 2, 3]).sum(),
            "group_by: the vector has 3 elements, but the matrix has 2 rows",
        ),
        (lambda m: m[:, ["a"]], "a matrix has no names\n  hint: columns_by_name"),
        (lambda m: m.columns_by_name(GENES, ["c"]), "no column is called 'c'"),
        (lambda m: m.columns_by_name(GENES, ["b"]), "columns 1 and 2 are both called 'b'"),
        (lambda m: m.columns_by_name(GENES, ["a", "a"]), "name 'a' is repeated"),
        (lambda m: m.rows_by_name(GENES, ["a"]), "the vector has 3 elements, but the matrix has 2 rows"),
        (lambda m: m[sw.lazy([1, 2, 3])[sw.lazy([True] * 3)] > 0], "the mask has 3 elements"),
        (lambda m: sw.vstack([m, m.T]), r"vstack: the shapes \[\(2, 3\), \(3, 2\)\] do not fit"),
        (lambda m: sw.vstack([m, m[:, m.sum(0) > 5]]).sum(1), "vstack: the matrices have 3 and 2 columns"),
        (lambda m: sw.hstack([m, m[m.sum(1) > 6]]), "hstack: the matrices have 2 and 1 rows"),
        (lambda m: sw.vstack([]), "vstack: takes"),
    ],
)
def test_a_mistake_is_told_in_the_users_terms(mistake, message):
    with pytest.raises(sw.Error, match=message) as caught:
        mistake(sw.from_dense([[1, 2, 3], [4, 5, 6]])).evaluate()
    assert "vec[" not in str(caught.value)
