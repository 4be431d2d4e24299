"""A write leaves an AnnData store valid, or raises with nothing changed."""

import anndata
import numpy as np
import pandas as pd
import pytest
import spotweld as sw
import zarr
from python_support import random_csr, refused, same, same_matrix, stored_files

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.filterwarnings("error:.*is not recognized as a component"),
    pytest.mark.filterwarnings("error:.*without encoding metadata"),
]

ROWS, COLUMNS, RAW_COLUMNS = 6, 4, 5


@pytest.fixture(params=[2, 3])
def store(request, tmp_path):
    obs = pd.DataFrame({"age": range(ROWS), "kind": pd.Categorical(list("aabbcc"))}, index=list("uvwxyz"))
    cells = anndata.AnnData(random_csr(ROWS, RAW_COLUMNS), obs)
    cells.raw = cells
    cells = cells[:, :COLUMNS].copy()
    cells.layers["dense"] = np.ones(cells.shape)
    cells.obsm["pca"] = np.ones((ROWS, 2))
    with anndata.settings.override(zarr_write_format=request.param):
        cells.write_zarr(tmp_path / "cells.zarr")
    return tmp_path / "cells.zarr"


@pytest.mark.parametrize(
    ("place", "shape"),
    [
        ("X", (2, COLUMNS)),
        ("X", (ROWS, 3)),
        ("obs", (2, COLUMNS)),
        ("var", (ROWS, COLUMNS)),
        ("obs/age", (ROWS, 1)),
        ("obs/kind/codes", (ROWS, 1)),
        ("X/indices", (ROWS, COLUMNS)),
        ("layers", (ROWS, COLUMNS)),
        ("layers/new", (COLUMNS, ROWS)),
        ("layers/new/deep", (ROWS, COLUMNS)),
        ("obsm/new", (COLUMNS, 2)),
        ("varm/new", (ROWS, 2)),
        ("obsp/new", (ROWS, COLUMNS)),
        ("varp/new", (ROWS, ROWS)),
        ("raw", (ROWS, RAW_COLUMNS)),
        ("raw/X", (ROWS, COLUMNS)),
        ("uns", (1, 1)),
        ("counts", (ROWS, COLUMNS)),
    ],
)
def test_what_does_not_fit_is_refused(store, place, shape):
    before = stored_files(store), sorted(store.parent.rglob("*"))
    with refused(ValueError, "anndata could no longer read cells.zarr"):
        sw.write_csr(store / place, random_csr(*shape), overwrite=True)
    with refused(ValueError, "anndata could no longer read cells.zarr"):
        sw.create_zarr(store / place, shape, (2, 2), overwrite=True)
    assert (stored_files(store), sorted(store.parent.rglob("*"))) == before


def test_a_store_is_not_cut_down_to_some_of_its_own_rows_or_replaced_by_an_array(store):
    before = stored_files(store)
    with refused(ValueError, r"its shape is \(2, 4\), but must be \(6, 4\)"):
        sw.write_csr(store / "X", sw.open_csr(store / "X")[:2], overwrite=True)
    with refused(OSError, "it is an AnnData store"):
        sw.create_zarr(store, 1, 1, overwrite=True)
    other_format = 5 - zarr.open_group(store).metadata.zarr_format
    with refused(ValueError, "but the store's is"):
        sw.create_zarr(store / "X", (ROWS, COLUMNS), (2, 2), zarr_format=other_format, overwrite=True)
    assert stored_files(store) == before


@pytest.mark.parametrize("place", ["layers/dense", "obsm/pca", "obs/age", "obs/kind/codes", "X/data"])
def test_an_array_keeps_the_length_that_its_store_needs(store, place):
    before = stored_files(store)
    z = sw.open_zarr(store / place, "r+")
    with refused(ValueError, "its shape is"):
        z.append(z[:1])
    with refused(ValueError, "its shape is"):
        z.resize((1, *z.shape[1:]))
    assert stored_files(store) == before


def test_an_array_that_does_not_fit_yet_may_grow(store):
    zarr.open_array(store / "layers/dense").resize((2, COLUMNS))
    z = sw.open_zarr(store / "layers/dense", "r+")
    for _ in range(2):
        z.append(z[:2] * 2)
    same(anndata.read_zarr(store).layers["dense"][:, 0], np.array([1.0, 1, 2, 2, 2, 2]))


def test_what_fits_is_seen_by_anndata(store):
    shapes = {
        "X": (ROWS, COLUMNS),
        "layers/dense": (ROWS, COLUMNS),
        "obsm/new": (ROWS, 9),
        "varm/new": (COLUMNS, 9),
        "obsp/new": (ROWS, ROWS),
        "varp/new": (COLUMNS, COLUMNS),
        "raw/X": (ROWS, RAW_COLUMNS),
        "uns/new/deep/M": (2, 3),
    }
    for place, shape in shapes.items():
        sw.write_csr(store / place, random_csr(*shape, "i2", seed=1), overwrite=True)
    sw.create_zarr(store / "obs/age", ROWS, 4, "f4", overwrite=True)[:] = 2
    sw.create_zarr(store / "uns/other/a", 1, 1, attrs={"unit": "K"})[:] = 3
    sw.open_zarr(store / "obsm/pca", "r+").append(np.zeros((ROWS, 1)), axis=1)

    for use_consolidated in (True, False):
        cells = anndata.read_zarr(zarr.open_group(store, mode="r", use_consolidated=use_consolidated))
        found = [cells.X, cells.layers["dense"], cells.obsm["new"], cells.varm["new"], cells.obsp["new"]]
        found += [cells.varp["new"], cells.raw.X, cells.uns["new"]["deep"]["M"]]
        for matrix, shape in zip(found, shapes.values(), strict=True):
            assert matrix.indptr.dtype == matrix.indices.dtype == np.int32
            same(matrix.tocoo().toarray(), random_csr(*shape, "i2", seed=1).toarray())
        assert (cells.obs["age"].tolist(), cells.uns["other"]["a"].tolist()) == ([2] * ROWS, [3])
        assert cells.obsm["pca"].shape == (ROWS, 3)


def test_a_store_opens_while_reads_keep_its_old_matrix(store):
    old, expected = sw.open_csr(store / "X"), anndata.read_zarr(store).X
    sw.write_csr(store / "X", old * 2, overwrite=True)
    cells = anndata.read_zarr(zarr.open_group(store, mode="r", use_consolidated=False))
    same(cells.X.toarray(), 2 * expected.toarray())
    same_matrix(old, expected)


def test_a_write_that_fails_makes_no_groups(store):
    bad = sw.csr(np.array([0, 1]), np.array([7]), np.array([1.0]), (1, 5))
    with refused(IndexError, "column 7"):
        sw.write_csr(store / "uns/new/M", bad)
    assert not (store / "uns/new").exists()
