"""Writing and concatenating AnnData, against anndata and scanpy."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse
import spotweld as sw
from anndata_support import DATA, equal, full, load, long, needs_data, reads_as, save, written
from python_support import random_csr, refused, same_matrix

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.filterwarnings("error:.*is not recognized as a component"),
    pytest.mark.filterwarnings("error:.*without encoding metadata"),
]

NAMES = ["out.h5ad", "out.zarr"]


@pytest.fixture
def opened(tmp_path):
    def opening(cells, suffix=".h5ad"):
        return sw.open_anndata(save(cells, tmp_path / f"in{len(list(tmp_path.iterdir()))}{suffix}"))

    return opening


@pytest.mark.parametrize(
    ("source", "form", "name", "options"),
    [
        (".h5ad", "csr", "out.h5ad", {}),
        (".zarr", "csc", "out.h5ad", {"compressor": "gzip"}),
        (".h5ad", "dense", "out.zarr", {}),
        (".h5ad", "csc", "out.zarr", {"format": 3, "compressor": "zstd"}),
    ],
)
def test_a_copy_has_everything(opened, tmp_path, source, form, name, options):
    found = written(opened(full(form), source), tmp_path / name, **options)
    equal(found, full(form))
    assert type(found.X) is type(full(form).X)
    reads_as(sw.open_anndata(tmp_path / name), found)


@needs_data
def test_public_files(tmp_path):
    old = DATA / "hdf5/anndata_0.7.8.h5ad"
    with pytest.warns(anndata.OldFormatWarning):
        expected = load(old)
    equal(written(sw.open_anndata(old), tmp_path / "out.zarr"), expected)
    tenx = scanpy.read_10x_h5(DATA / "hdf5/10x_v3.h5")
    cells = sw.open_anndata(DATA / "hdf5/10x_v3.h5")
    equal(written(cells.replace(X=cells.X.astype("f4")), tmp_path / "out.h5ad"), tenx)


@pytest.mark.parametrize("name", ["out.h5ad", pytest.param("out.zarr", marks=long)])
@pytest.mark.parametrize("key", [([9, 1, 2, 5], ["c", "a"]), (slice(0, 0), slice(None)), (slice(None), [])])
def test_a_subset_has_only_the_categories_that_it_uses(opened, tmp_path, name, key):
    equal(
        written(opened(full())[key], tmp_path / name),
        load(save(full()[key].copy(), tmp_path / f"their-{name}")),
    )


@pytest.mark.parametrize("name", NAMES)
def test_new_members(opened, tmp_path, name):
    cells, expected = opened(full()), full()
    pca, label = np.arange(24.0).reshape(12, 2), pd.Categorical(list("zy") * 6, list("zxy"))
    changed = cells.replace(
        X=cells.X * 2,
        obs={
            "total": cells.X.sum(1),
            "label": label,
            "again": cells.obs["kind"],
            "note": None,
            "a/b": pca[:, 0],
        },
        var={"used": cells.X.sum(0) > 0},
        obsm={"X_pca": pca},
        layers={"counts": cells.X, "csc": None},
        uns={
            "pca": {"variance": [1.0, 2.0], "solver": "arpack"},
            "table": expected.var,
            "again": expected.uns["ranks"],
        },
        raw=cells,
    )
    expected.raw = expected.copy()
    expected.obs = expected.obs.assign(total=expected.X.sum(1).A1, label=label, again=expected.obs["kind"])
    expected.obs["a/b"] = pca[:, 0]
    expected.uns |= {
        "pca": {"variance": [1.0, 2.0], "solver": "arpack"},
        "table": expected.var.copy(),
        "again": expected.uns["ranks"],
    }
    expected.var["used"] = expected.X.sum(0).A1 > 0
    expected.obsm["X_pca"], expected.layers["counts"], expected.X = pca, expected.X.copy(), expected.X * 2
    del expected.obs["note"], expected.layers["csc"]
    equal(written(changed, tmp_path / name), expected)


def test_values_in_memory(tmp_path):
    theirs = full()
    parts = {
        part: getattr(theirs, part)
        for part in ("obs", "var", "layers", "obsm", "varm", "obsp", "varp", "uns")
    }
    cells = sw.AnnData(theirs.X, **parts).replace(obs={"maybe": ["a", None] * 6})
    theirs.raw, theirs.obs["maybe"] = None, pd.array(["a", None] * 6, "string")
    equal(written(cells, tmp_path / "out.h5ad"), theirs)
    assert list(written(sw.AnnData(np.eye(2)), tmp_path / "out.zarr").obs_names) == ["0", "1"]


def test_a_table_that_was_computed_keeps_its_categoricals(opened, tmp_path):
    cells = opened(full())
    found = written(cells.replace(obs=cells.obs[::-1]), tmp_path / "out.h5ad").obs
    assert found["kind"].astype(object).tolist() == full().obs["kind"][::-1].astype(object).tolist()
    assert (found["kind"].dtype.name, found["stage"].dtype) == ("category", full().obs["stage"].dtype)


@long
def test_more_columns_than_an_old_header_holds(tmp_path):
    columns = pd.DataFrame(np.ones((1, 4200), "i1"), ["c"]).add_prefix("n")
    sw.write_anndata(tmp_path / "out.h5ad", sw.AnnData(np.ones((1, 1)), obs=columns))
    with h5py.File(tmp_path / "out.h5ad") as file:
        assert list(file["obs"].attrs["column-order"]) == list(columns)


@pytest.mark.parametrize("name", ["out.h5ad", pytest.param("out.zarr", marks=long)])
def test_scanpy_works_on_it_and_its_results_are_copied(tmp_path, name):
    cells = sw.AnnData(random_csr(60, 30), obs={"group": pd.Categorical(list("abc") * 20)})
    kept = cells[cells.obs["group"] != "b"]
    found = written(kept.replace(X=np.log1p(kept.X.normalize_rows(100))), tmp_path / name)
    scanpy.tl.rank_genes_groups(found, "group", method="t-test")
    equal(written(sw.open_anndata(save(found, tmp_path / "ranked.h5ad")), tmp_path / name), found)


@pytest.mark.parametrize("name", NAMES)
def test_whole_or_not_at_all(opened, tmp_path, name):
    cells, path = opened(full()), tmp_path / name
    failing = cells.replace(uns={"last": sw.lazy([1, 2])[sw.lazy([5])]})
    for exists in (False, True):
        before = sorted(tmp_path.rglob("*"))
        with pytest.raises(IndexError):
            sw.write_anndata(path, failing, overwrite=True)
        assert (sorted(tmp_path.rglob("*")), path.exists()) == (before, exists)
        sw.write_anndata(path, cells, overwrite=True)
    with refused(OSError, "it exists"):
        sw.write_anndata(path, cells)
    own = sw.open_anndata(path)
    equal(written(own[::2], path), full()[::2].copy())
    same_matrix(own.X, full().X)


def test_nothing_is_dropped_silently(tmp_path):
    path, out = save(full(), tmp_path / "in.h5ad"), tmp_path / "out.h5ad"
    with h5py.File(path, "a") as file:
        file["uns"].create_dataset("odd", data=[1], fletcher32=True)
        file["obsm/ragged/node0"], file["extra"] = [1, 2], [3]
        file["obsm/ragged"].attrs.update({"encoding-type": "awkward-array", "length": 12})
    with pytest.raises(sw.Error, match=r"cannot copy uns/odd: .*fletcher32(.|\n)*remove it with replace"):
        sw.write_anndata(out, sw.open_anndata(path))
    cells = sw.open_anndata(path).replace(uns={"odd": None})
    sw.write_anndata(out, cells)
    with h5py.File(out) as file:
        assert (file["obsm/ragged"].attrs["length"], file["obsm/ragged/node0"][1], file["extra"][0]) == (
            12,
            2,
            3,
        )
    for mistaken, words in [
        (cells[:2], "cannot copy obsm/ragged"),
        (cells[:, :2], "cannot copy extra"),
        (cells.replace(obs={"when": np.zeros(12, "M8[s]")}), "obs/when holds timestamp"),
        (cells.replace(uns={"..": 1}), "cannot be called '..'"),
        (cells.replace(uns={"zero": "a\0b"}), "zero byte"),
    ]:
        with pytest.raises(sw.Error, match=words):
            sw.write_anndata(out, mistaken, overwrite=True)
    with refused(ValueError, "must end in .h5ad or .zarr"):
        sw.write_anndata(tmp_path / "out.csv", cells)


@pytest.mark.parametrize(("form", "name"), [("csr", "out.h5ad"), ("csc", "out.zarr"), ("dense", "out.h5ad")])
def test_it_streams(opened, tmp_path, form, name):
    dense = (np.arange(6_000_000, dtype="f4") % 7).reshape(6000, 1000)
    matrix = dense if form == "dense" else scipy.sparse.csr_matrix(dense).asformat(form)
    cells, mask = opened(anndata.AnnData(matrix)), np.arange(6000) % 5 > 0
    with sw.Context(memory_limit=24_000_000, threads=2, spill_folder=tmp_path) as context:
        both = sw.concat_anndata([cells[:4000], cells[4000:]]) if form != "csc" else cells
        # A function of stacked dense arrays would spill.
        doubled = both.replace(X=both.X * 2) if form != "dense" else both
        found = written(doubled[mask], tmp_path / name)
        assert context.statistics()["bytes_spilled"] == 0
    equal(found.X, matrix[mask] * (1 if form == "dense" else 2))


@pytest.mark.parametrize("join", ["inner", "outer"])
@pytest.mark.parametrize(
    "forms", [("csr", "csc"), ("dense", "dense"), pytest.param(("dense", "csr"), marks=long)]
)
def test_concatenating(opened, tmp_path, join, forms):
    parts = {"one": full(forms[0], 12, "gbcdea"), "two": full(forms[1], 5, "zcba", seed=1, dtype="f8")}
    options = {"join": join, "label": "batch", "index_unique": "_"}
    ours = sw.concat_anndata({key: opened(part) for key, part in parts.items()}, **options)
    found, expected = written(ours, tmp_path / "out.h5ad"), anndata.concat(parts, pairwise=True, **options)
    for part in ("X", "obs", "layers", "obsm", "obsp"):
        equal(getattr(found, part), getattr(expected, part))
    equal(found.raw.X, expected.raw.X)
    equal(found.uns, parts["one"].uns)
    assert list(found.var_names) == list(expected.var_names)
    assert list(found.var) == ["id", "seen-one", "seen-two"]
    assert list(found.var["id"]) == [f"id-{gene}" for gene in expected.var_names]
    for key, part in parts.items():
        places = found.var_names.get_indexer(part.var_names)
        own = places >= 0
        equal(found.varm[f"loadings-{key}"][places[own]], part.varm["loadings"][own])
        equal(
            found.varp[f"dense-{key}"][np.ix_(places[own], places[own])], part.varp["dense"][np.ix_(own, own)]
        )
    for key in ([13, 2, 16], [2, 3, 14]):
        reads_as(ours[key, 1:].X, found[key, 1:].copy().X)


def test_concatenating_what_only_some_have(opened, tmp_path):
    one, bare = opened(full()), sw.AnnData(random_csr(2, 7), var_names=list("abcdefg"))
    with refused(ValueError, "raw: only some of the datasets have it"):
        sw.concat_anndata([one, bare])
    one = one.replace(raw=None)
    with refused(ValueError, "dataset 1 lacks it"):
        sw.concat_anndata([one, bare])
    found = written(sw.concat_anndata([one, bare], "outer"), tmp_path / "out.zarr")
    assert found.obs[12:].isna().all(axis=None)
    assert found.obs["stage"].dtype == full().obs["stage"].dtype
    assert (np.isnan(found.obsm["pca"][12:]).all(), found.layers["csr"][12:].nnz) == (True, 0)
    equal(found.var, full().var)
    for others, words in [
        ({"obs": {"note": [1, 2]}}, "obs/note: it holds str in one dataset, and i64 in another"),
        ({"obsm": {"pca": np.ones((2, 9))}}, r"obsm/pca: it is an array of shape \(12, 3\) in one"),
        ({"var_names": list("aacdefg")}, "dataset 1 has several genes called 'a'"),
    ]:
        with refused(ValueError, words):
            sw.concat_anndata([one, bare.replace(**others)], "outer")
