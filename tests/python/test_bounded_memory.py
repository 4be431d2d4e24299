"""Programs over stores, under a memory limit of a quarter of their data."""

import shutil

import anndata
import numpy as np
import pytest
import scipy.sparse
import spotweld as sw
import zarr

ROWS, COLUMNS, PER_ROW = 60_000, 2000, 100
LENGTH = 6_000_000
LIMIT = 12_000_000


@pytest.fixture(scope="module")
def matrix():
    random = np.random.default_rng(0)
    indices = np.arange(PER_ROW) * 20 + random.integers(20, size=(ROWS, PER_ROW))
    values = random.integers(-1, 5, ROWS * PER_ROW).astype("f4")
    return scipy.sparse.csr_matrix((values, indices.ravel(), np.arange(ROWS + 1) * PER_ROW), (ROWS, COLUMNS))


@pytest.fixture(scope="module")
def stored(matrix, tmp_path_factory):
    path = tmp_path_factory.mktemp("matrices") / "both.zarr"
    group = zarr.open_group(path, mode="w")
    for name, form in (("csr", matrix), ("csc", matrix.tocsc())):
        anndata.io.write_elem(group, name, form, dataset_kwargs={"chunks": (100_000,), "compressors": None})
    return path


@pytest.fixture
def array(tmp_path):
    z = sw.create_zarr(tmp_path / "z.zarr", (LENGTH,), (50_000,))
    z[:] = np.arange(LENGTH) % 7.0
    return z


@pytest.fixture
def context(tmp_path):
    with sw.Context(memory_limit=LIMIT, threads=2, spill_folder=tmp_path) as entered:
        yield entered


def spilled(context):
    return context.statistics()["bytes_spilled"]


def test_a_selection_of_rows_streams_to_a_store(matrix, stored, context, tmp_path):
    mask = np.arange(ROWS) % 5 > 0
    sw.write_csr(tmp_path / "kept.zarr", sw.open_csr(stored / "csr")[mask])
    assert spilled(context) == 0
    assert (anndata.io.read_elem(zarr.open_group(tmp_path / "kept.zarr")) != matrix[mask]).nnz == 0


@pytest.mark.parametrize("layout", ["csr", "csc", "stack"])
def test_statistics_and_products_of_a_selection_stream(matrix, stored, context, layout):
    m = sw.open_csr(stored / layout.replace("stack", "csr"))
    m = sw.vstack([m[:25_000], sw.open_csr(stored / "csc")[25_000:]]) if layout == "stack" else m
    mask, genes = np.arange(ROWS) % 5 > 0, np.arange(COLUMNS)[::2]
    labels, dense = np.arange(mask.sum()) % 3, np.ones((len(genes), 2))
    ours, theirs = abs(m[mask][:, genes]), abs(matrix[mask][:, genes]).astype("f8")
    variances = theirs.power(2).mean(0).A1 - theirs.mean(0).A1 ** 2
    np.testing.assert_allclose(ours.var(0).evaluate(), variances, 1e-5)
    np.testing.assert_allclose((ours @ dense).evaluate(), theirs @ dense)
    np.testing.assert_allclose(ours.group_by(labels).sum().evaluate()[1][1], theirs[1::3].sum(0).A1)
    assert spilled(context) == 0


def test_a_stack_of_stores_streams_to_a_store(matrix, stored, context, tmp_path):
    m = sw.open_csr(stored / "csr")
    sw.write_csr(tmp_path / "stack.zarr", sw.vstack([m[40_000:], m[:30_000]]))
    assert spilled(context) == 0
    expected = scipy.sparse.vstack([matrix[40_000:], matrix[:30_000]])
    assert (anndata.io.read_elem(zarr.open_group(tmp_path / "stack.zarr")) != expected).nnz == 0


def test_two_reductions_share_one_pass(matrix, stored, context):
    m = sw.open_csr(stored / "csr")
    profile = sw.Profile()
    by_column, by_row = sw.evaluate((m > 0).sum(0), (m > 0).sum(1), profile=profile)
    assert spilled(context) == 0
    loops = [line.split() for line in str(profile).splitlines() if "parallel for" in line]
    assert sum(int(bytes_in) > matrix.data.nbytes for *_, bytes_in in (loop[:7] for loop in loops)) == 1
    assert by_column.tolist() == (matrix > 0).sum(0).A1.tolist()
    assert by_row.tolist() == (matrix > 0).sum(1).A1.tolist()


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_reduction_over_a_transpose_builds_no_matrix(matrix, stored, context, form):
    m = sw.open_csr(stored / form)
    u = np.arange(ROWS) % 3.0
    assert (m.T @ u).evaluate().tolist() == (matrix.T @ u).tolist()
    for axis in (0, 1):
        assert m.sum(axis).evaluate().tolist() == matrix.sum(axis).A1.tolist()
    assert spilled(context) == 0


def test_columns_of_a_matrix_stored_by_columns_read_only_their_chunks(matrix, stored, context, tmp_path):
    copy = shutil.copytree(stored / "csc", tmp_path / "csc.zarr")
    for name in ("data", "indices"):
        for chunk in (copy / name / "c").iterdir():
            if chunk.name != "0":
                chunk.write_bytes(b"damaged")
    found = sw.open_csr(copy)[:, [7, 3]].evaluate()
    assert (found.to_scipy() != matrix[:, [7, 3]]).nnz == 0
    assert found.indices.tolist() == sw.lazy(matrix)[:, [7, 3]].evaluate().indices.tolist()


def test_a_transpose_spills_on_its_way_to_a_store(matrix, stored, context, tmp_path):
    sw.write_csr(tmp_path / "turned.zarr", sw.open_csr(stored / "csr").T)
    assert spilled(context) > 0
    assert (anndata.io.read_elem(zarr.open_group(tmp_path / "turned.zarr")) != matrix.T).nnz == 0


def test_an_array_is_changed_in_place(array, context):
    array[:] = array[:] * 2
    assert spilled(context) == 0
    assert np.array_equal(zarr.open_array(array.path)[:], np.arange(LENGTH) % 7 * 2)


def test_a_running_total_goes_to_a_store(array, context, tmp_path):
    out = sw.create_zarr(tmp_path / "out.zarr", (LENGTH,), (50_000,))
    out[:] = array[:].cumsum()
    assert spilled(context) == 0
    assert np.array_equal(zarr.open_array(out.path)[:], (np.arange(LENGTH) % 7).cumsum())


def test_a_slice_of_a_formula_reads_one_chunk(array, context):
    assert (array[:] * 2)[:5].evaluate().tolist() == [0, 2, 4, 6, 8]
    assert context.statistics()["peak_bytes"] < 50_000 * 8


def test_a_sort_spills_unless_it_may_not(array, context, tmp_path):
    out = sw.create_zarr(tmp_path / "out.zarr", (LENGTH,), (50_000,))
    out[:] = array[:].sort()
    assert np.array_equal(zarr.open_array(out.path)[:], np.sort(np.arange(LENGTH) % 7))
    assert spilled(context) > 0
    with pytest.raises(MemoryError, match=r"^sort: .* would pass the memory limit of 12 MB$"):
        array[:].sort()[:: LENGTH // 2].evaluate(spill_limit=0)


def test_chunks_that_do_not_line_up_are_copied(array, context, tmp_path):
    out = sw.create_zarr(tmp_path / "out.zarr", (LENGTH - 1,), (90_000,))
    out[:] = array[1:] - array[:-1]
    assert spilled(context) == 0
    assert np.array_equal(zarr.open_array(out.path)[:], np.diff(np.arange(LENGTH) % 7))


def test_a_slab_that_does_not_fit_and_may_not_spill_is_named(array, tmp_path):
    out = sw.create_zarr(tmp_path / "out.zarr", (1000, 6000), (1000, 100))
    message = "share their first index are written together, and take 48 MB"
    with sw.Context(memory_limit=LIMIT, spill_limit=0), pytest.raises(MemoryError, match=message):
        out[...] = array[:].reshape(1000, 6000)
    assert not zarr.open_array(out.path)[:].any()


def test_a_store_is_reduced_along_its_axes(array, context):
    expected = (np.arange(LENGTH) % 7).reshape(300, 100, 200)
    cube = array[:].reshape(300, 100, 200)
    means, sums = sw.evaluate(cube.mean(0), cube.sum((1, 2)))
    assert spilled(context) == 0
    assert np.array_equal(means, expected.mean(0))
    assert np.array_equal(sums, expected.sum((1, 2)))
