"""A write leaves an AnnData store valid, or raises with nothing changed."""

from concurrent.futures import ThreadPoolExecutor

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


def both_readings(store):
    return [
        anndata.read_zarr(zarr.open_group(store, mode="r", use_consolidated=use)) for use in (True, False)
    ]


@pytest.mark.parametrize(("linked", "place"), [("X", "X"), ("layers", "layers/dense"), ("X", "../alias")])
def test_a_linked_member_keeps_the_rules_and_the_format_of_its_store(store, linked, place):
    (store / linked).rename(store.parent / "big")
    (store / linked).symlink_to("../big")
    (store.parent / "alias").symlink_to(store / "X")
    before = stored_files(store.parent)
    with refused(ValueError, r"it has 2 columns, but its shape must be \(6, 4\)"):
        sw.write_csr(store / place, random_csr(ROWS, 2), overwrite=True)
    with refused(ValueError, r"its shape is \(2, 4\)"):
        sw.create_zarr(store / place, (2, COLUMNS), (2, 2), overwrite=True)
    assert stored_files(store.parent) == before

    def found():
        return [cells.X if linked == "X" else cells.layers["dense"] for cells in both_readings(store)]

    sw.write_csr(store / place, random_csr(ROWS, COLUMNS, seed=1), overwrite=True)
    for matrix in found():
        same(matrix.toarray(), random_csr(ROWS, COLUMNS, seed=1).toarray())
    z = sw.create_zarr(store / place, (ROWS, COLUMNS), (2, 2), overwrite=True)
    z[:] = 3
    with refused(ValueError, "its shape is"):
        z.append(z[:1])
    for matrix in found():
        same(matrix, np.full((ROWS, COLUMNS), 3.0))
    assert (store / linked).is_symlink()


@pytest.mark.parametrize("consolidates_obs", [False, True])
def test_new_columns_are_seen_by_anndata(store, consolidates_obs):
    if consolidates_obs:
        zarr.consolidate_metadata(store / "obs")
    names = [f"gène {i}" for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: sw.create_zarr(store / "var" / name, COLUMNS, 2, fill_value=2), names))
    for place in ("obs/total", "obs/total", "obs/kind"):
        sw.create_zarr(store / place, ROWS, ROWS, overwrite=True)[:] = 1
    sw.create_zarr(store / "raw/var/total", RAW_COLUMNS, 2)[:] = 3
    for cells in both_readings(store):
        assert (list(cells.obs), cells.obs["total"].tolist()) == (["age", "kind", "total"], [1] * ROWS)
        assert cells.var.to_dict("list") == {name: [2] * COLUMNS for name in names}
        assert cells.raw.var["total"].tolist() == [3] * RAW_COLUMNS
    assert list(anndata.io.read_elem(zarr.open_group(store / "obs", mode="r"))) == ["age", "kind", "total"]


@pytest.mark.parametrize(
    "place", ["obs/kind/codes", "obs/kind/categories", "X/data", "X/indptr", "obs/_index", "raw/var/_index"]
)
def test_a_part_or_an_index_is_not_replaced_on_its_own(store, place):
    before = stored_files(store)
    old = zarr.open(store / place, mode="r")
    shape = (old if isinstance(old, zarr.Array) else old["values"]).shape
    with refused(ValueError, "cannot be replaced"):
        sw.create_zarr(store / place, shape, 2, "f4", overwrite=True)
    assert stored_files(store) == before


@pytest.mark.parametrize(
    "attrs",
    [
        {"encoding-type": "csr_matrix"},
        {"encoding-type": "string-array", "encoding-version": "0.2.0"},
        {"encoding-type": "numeric-scalar"},
        {"encoding-type": None},
        {"encoding-version": "9"},
    ],
)
def test_attributes_must_not_contradict_an_array(store, attrs):
    before = stored_files(store)
    with refused(ValueError, "its attribute encoding-"):
        sw.create_zarr(store / "layers/dense", (ROWS, COLUMNS), (2, 2), attrs=attrs, overwrite=True)
    assert stored_files(store) == before


def test_attributes_that_suit_an_array_are_completed(store):
    sw.create_zarr(store / "uns/a", 1, 1, fill_value=2, attrs={"encoding-type": "array"})
    sw.create_zarr(store / "uns/b", 1, 1, fill_value=3, attrs={"encoding-version": "0.2.0"})
    sw.create_zarr(store / "uns/c", (), (), fill_value=4, attrs={"encoding-type": "numeric-scalar"})
    uns = anndata.read_zarr(store).uns
    assert (uns["a"].tolist(), uns["b"].tolist(), uns["c"]) == ([2], [3], 4)


def test_a_store_with_no_raw_says_so(tmp_path):
    anndata.AnnData(np.ones((ROWS, COLUMNS))).write_zarr(tmp_path / "cells.zarr")
    with refused(ValueError, "the store has no raw"):
        sw.write_csr(tmp_path / "cells.zarr/raw/X", random_csr(ROWS, COLUMNS))
    with refused(OSError, "X is an array, and has no members"):
        sw.create_zarr(tmp_path / "cells.zarr/X/inner", 1, 1)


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
