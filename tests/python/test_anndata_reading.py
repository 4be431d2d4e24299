"""Opening and subsetting AnnData, against anndata and scanpy."""

import gzip
import os
import pickle
import shutil

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scanpy
import scipy.io
import spotweld as sw
from anndata_support import DATA, FORMS, full, load, long, needs_data, reads_as, save
from python_support import random_csr, refused, same, same_matrix
from store_server import StoreServer, keep_to_loopback

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def path(tmp_path):
    return save(full(), tmp_path / "cells.h5ad")


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("a.h5ad", "csr", {}),
        ("a.h5ad", "csc", {"compression": "gzip"}),
        ("a.h5ad", "dense", {"compression": "lzf"}),
        pytest.param("a.zarr", "csr", {"format": 2}, marks=long),
        ("a.zarr", "csc", {"format": 3}),
    ],
)
def test_every_encoding(tmp_path, name, form, options):
    path = save(full(form), tmp_path / name, **options)
    reads_as(sw.open_anndata(path), load(path))


def test_a_zipped_store_and_a_remote_one(tmp_path, monkeypatch):
    theirs, path = full(), tmp_path / "a.zarr"
    sw.write_anndata(path, sw.open_anndata(save(theirs, tmp_path / "a.h5ad")))
    reads_as(sw.open_anndata(shutil.make_archive(str(path), "zip", path)), theirs)
    with StoreServer(tmp_path) as server:
        keep_to_loopback(monkeypatch, os.environ, server)
        reads_as(sw.open_anndata(f"{server.url}/a.zarr")[2:, ["c", "a"]], theirs[2:, ["c", "a"]].copy())


@needs_data
@pytest.mark.parametrize(
    ("name", "read"), [("hdf5/anndata_0.7.8.h5ad", anndata.read_h5ad), ("zarr_v2", anndata.read_zarr)]
)
def test_old_files(name, read):
    reads_as(sw.open_anndata(DATA / name), read(DATA / name))


def test_categories_and_nulls(path):
    cells, theirs = sw.open_anndata(path), load(path).obs
    assert cells.categories("kind").evaluate().tolist() == ["T", "B", "é"]
    same(cells.codes("kind"), theirs["kind"].cat.codes.to_numpy("i4"))
    same((cells.obs["stage"] > "low").evaluate().tolist(), (theirs["stage"] > "low").tolist())
    frame = pa.table(cells.obs).to_pandas()
    assert (frame["kind"].dtype.name, frame["stage"].cat.ordered) == ("category", True)
    assert frame["reads"].isna().tolist() == theirs["reads"].isna().tolist()
    assert ("kind" in cells.obs, "size" in cells.obs, "csr" in cells.layers) == (True, False, True)
    with refused(KeyError, "there is no 'size'; it has 'kind', 'stage'"):
        cells.obs["size"]


KEYS = [
    (np.arange(12) % 3 > 0, np.arange(7) % 2 == 0),
    ([7, 0, 7, -1], ["g", "a", "g"]),
    (slice(2, 9), slice(None, None, -2)),
    (["s0c3", "s0c1"], slice(None)),
    (3, "b"),
    (slice(0, 0), slice(None)),
]


@pytest.mark.parametrize(
    ("form", "key"), [(form, key) for i, form in enumerate(FORMS) for key in KEYS[: 6 - 2 * i]]
)
def test_subsets(tmp_path, form, key):
    path = save(full(form), tmp_path / "a.h5ad")
    with anndata.settings.override(remove_unused_categories=False):
        reads_as(sw.open_anndata(path)[key], load(path)[key].copy())


def test_subsets_compose_with_replacements(path):
    cells, theirs = sw.open_anndata(path), load(path)
    kept = cells[cells.X.sum(1) > 3][::-1, 1:][1:, ["f", "c"]]
    reads_as(kept, theirs[theirs.X.sum(1).A1 > 3][::-1, 1:][1:, ["f", "c"]].copy())
    same_matrix(
        cells.replace(X=cells.X * 2)[cells.obs["kind"] == "B"].X,
        theirs.X[(theirs.obs["kind"] == "B").to_numpy()] * 2,
    )


def test_a_dense_matrix_is_normalized_as_a_sparse_one_is(path):
    layers = sw.open_anndata(path).layers
    same_matrix(layers["csr"].normalize_rows(10), layers["dense"].normalize_rows(10).evaluate())


def test_mistaken_keys(path):
    cells = sw.open_anndata(path)
    for builtin, key, words in [
        (KeyError, (..., ["a", "CD4"]), "no gene is called 'CD4'"),
        (IndexError, [0, 12], "there is no cell 12: there are 12 cells"),
        (IndexError, np.ones(7, bool), "the mask has 7 elements, but there are 12 cells"),
        (IndexError, sw.reindex(cells.obs_names, ["absent"]), "there is no cell -1"),
        (TypeError, [0.5], "not by f64"),
        (IndexError, (0, 0, 0), "has 2 axes"),
    ]:
        with refused(builtin, words):
            cells[key]
    twins = cells.replace(var_names=list("abcdeff"))
    assert twins[:, "a"].shape == (12, 1)
    with refused(ValueError, "the genes 5 and 6 are both called 'f'"):
        twins[:, "f"]


def test_mistaken_replacements(path):
    cells = sw.open_anndata(path)
    for builtin, parts, words in [
        (
            ValueError,
            {"X": cells.X[:3]},
            r"X: it is a sparse matrix of shape \(3, 7\), but must be .* \(12, 7\)",
        ),
        (ValueError, {"obs": {"n": cells.X.sum(0)}}, "a row for each of the 12 cells"),
        (ValueError, {"obs": {"n": np.ones((12, 2))}}, "a column must be an array of one axis"),
        (ValueError, {"obsm": {"p": np.ones((7, 2))}}, r"obsm\['p'\]"),
        (ValueError, {"raw": cells[:3]}, "there are 12 cells"),
        (KeyError, {"layers": {"absent": None}}, "there is no 'absent'"),
        (KeyError, {"counts": cells.X}, "has no part 'counts'"),
    ]:
        with refused(builtin, words):
            cells.replace(**parts)


def test_a_member_that_does_not_fit_is_an_error_where_it_is_used(path):
    with h5py.File(path, "a") as file:
        del file["obs/depth"], file["layers/csr/indices"]
        file["obs/depth"], file["obsm/short"] = np.ones(3), np.ones((2, 2))
        file["obs/kind/codes"][0] = 9
    cells = sw.open_anndata(path)[1:]
    same(cells.obs["passed"], np.arange(1, 12) % 3 > 0)
    for use, words in [
        (
            lambda: cells.obs["depth"],
            r"cells.h5ad/obs/depth: it is an array of shape \(3,\), but the index has",
        ),
        (lambda: cells.obsm["short"], "obsm/short: .* each of the 12 cells"),
        (lambda: cells.layers["csr"], "layers/csr: it has no member 'indices'"),
        (sw.open_anndata(path).obs["kind"].evaluate, "has the code 9, but there are 3 categories"),
    ]:
        with pytest.raises(sw.Error, match=words):
            use()


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_it_pickles_as_its_path_and_its_steps(tmp_path, name):
    path = save(full(), tmp_path / name)
    cells = sw.open_anndata(path)
    kept = cells[cells.X.sum(1) > 3, 2:].replace(uns={"n": 1})
    pickled = pickle.dumps(kept)
    same_matrix(pickle.loads(pickled).X, kept.X.evaluate().toarray())
    sw.write_anndata(path, sw.open_anndata(save(full(seed=1), tmp_path / "b.h5ad")), overwrite=True)
    with pytest.raises(sw.Error, match="changed"):
        pickle.loads(pickled).X.evaluate()


def as_scanpy_reads(cells, theirs):
    same_matrix(cells.X.astype("f4"), theirs.X)
    reads_as(cells.var, theirs.var)
    assert cells.obs_names.evaluate().tolist() == list(theirs.obs_names)
    assert cells.var_names.evaluate().tolist() == list(theirs.var_names)


@needs_data
def test_public_10x():
    as_scanpy_reads(sw.open_anndata(DATA / "hdf5/10x_v3.h5"), scanpy.read_10x_h5(DATA / "hdf5/10x_v3.h5"))
    for name in ("10x_v2", "10x_v3"):
        as_scanpy_reads(sw.open_anndata(DATA / name), scanpy.read_10x_mtx(DATA / name))


def test_the_first_generation_of_10x_h5(tmp_path):
    path = tmp_path / "old.h5"
    with h5py.File(path, "w") as file:
        for seed, genome in enumerate(["hg19", "mm10"]):
            counts, group = random_csr(5, 3, "i4", seed), file.create_group(genome)
            group.update(
                data=counts.data, indices=counts.indices.astype("i8"), indptr=counts.indptr, shape=[3, 5]
            )
            group.update(barcodes=np.array(list("ABCDE"), "S4"), genes=np.array(list("123"), "S"))
            group["gene_names"] = np.array(["x", "yy", "x"], "S")
    as_scanpy_reads(sw.open_anndata(path, sample="mm10"), scanpy.read_10x_h5(path, genome="mm10"))
    with refused(ValueError, "several genomes: hg19, mm10"):
        sw.open_anndata(path)


def test_one_sample_among_several(tmp_path):
    for seed, prefix in enumerate(["GSM1_", "GSM2_"]):
        with gzip.open(tmp_path / f"{prefix}matrix.mtx.gz", "wb") as file:
            scipy.io.mmwrite(file, random_csr(4, 6, "i8", seed))
        features = pd.DataFrame(
            {"id": list("1234"), "symbol": ["A", "A", "A-1", "B"], "type": "Gene Expression"}
        )
        features["id"] = "G" + features["id"]
        features.to_csv(tmp_path / f"{prefix}features.tsv.gz", sep="\t", header=False, index=False)
        pd.Series(list("uvwxyz")).to_csv(tmp_path / f"{prefix}barcodes.tsv.gz", header=False, index=False)
    theirs = scanpy.read_10x_mtx(tmp_path, prefix="GSM2_")
    for name in ("GSM2_", "GSM2", "GSM2_matrix.mtx.gz"):
        as_scanpy_reads(sw.open_anndata(tmp_path / name), theirs)
    cells = sw.open_anndata(tmp_path, sample="GSM2")
    cells.X.evaluate().data[:] = 0
    as_scanpy_reads(cells, theirs)
    with refused(ValueError, "several matrices, with the prefixes GSM1_, GSM2_"):
        sw.open_anndata(tmp_path)
    with refused(OSError, "no sample 'GSM3'"):
        sw.open_anndata(tmp_path, sample="GSM3")
    cells = sw.open_anndata(tmp_path / "GSM1")
    shutil.copy(tmp_path / "GSM2_matrix.mtx.gz", tmp_path / "GSM1_matrix.mtx.gz")
    with refused(OSError, "has changed since it was opened"):
        cells.X.evaluate()


def test_what_is_no_anndata(path, tmp_path):
    (tmp_path / "text.h5ad").write_text("a,b\n")
    h5py.File(tmp_path / "other.h5", "w").close()
    sw.write_csr(tmp_path / "m.zarr", random_csr())
    for name, words in [
        ("absent.h5ad", "absent.h5ad: cannot open: No such file"),
        ("text.h5ad", "no HDF5 file"),
        ("other.h5", "neither an .h5ad"),
        ("m.zarr", "open_csr opens a single matrix"),
    ]:
        with pytest.raises(sw.Error, match=words):
            sw.open_anndata(tmp_path / name)
    for opening in (sw.open_zarr, sw.open_csr, sw.obs_names, lambda file: sw.open_csr(file / "X")):
        with pytest.raises(sw.Error, match=r"HDF5 file.*\n.*open_anndata"):
            opening(path)
