"""AnnDatas with every encoding, and comparing them with anndata's."""

import os
from collections.abc import Mapping
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import spotweld as sw
from python_support import random_csr, same, same_matrix

DATA = Path(__file__).resolve().parents[3] / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"{DATA} is absent")

long = pytest.mark.skipif(os.environ.get("SPOTWELD_TEST_LONG") != "1", reason="scripts/check-long runs it")

FORMS = {"csr": scipy.sparse.csr_matrix, "csc": scipy.sparse.csc_matrix, "dense": lambda m: m.toarray()}


def full(form="csr", rows=12, genes="abcdefg", seed=0, dtype="f4"):
    """With a member of every kind."""
    random, count = np.random.default_rng(seed), np.arange(rows)
    obs = pd.DataFrame(
        {
            "kind": pd.Categorical.from_codes(count % 4 - 1, ["T", "B", "é"]),
            "stage": pd.Categorical.from_codes(count % 2, ["low", "high"], ordered=True),
            "dose": pd.Categorical.from_codes(count % 2, [10, 2 + seed]),
            "note": [f"n{seed}{i}" for i in count],
            "depth": np.where(count == 1, np.nan, random.random(rows)),
            "passed": count % 3 > 0,
            "reads": pd.arrays.IntegerArray(count.astype("i2"), count == 2),
            "flag": pd.arrays.BooleanArray(count % 2 > 0, count == 3),
        },
        pd.Index([f"s{seed}c{i}" for i in count], name="barcode"),
    )
    var = pd.DataFrame(
        {"id": [f"id-{gene}" for gene in genes], "seen": random.integers(99, size=len(genes))}, list(genes)
    )
    cells = anndata.AnnData(FORMS[form](random_csr(rows, len(genes), dtype, seed)), obs, var)
    cells.raw = anndata.AnnData(
        FORMS["csr"](random_csr(rows, 3, seed=seed)), var=pd.DataFrame(index=list("xyz"))
    )
    cells.layers = {name: make(random_csr(*cells.shape, "i4", seed + 1)) for name, make in FORMS.items()}
    cells.obsm = {
        "pca": random.random((rows, 3), "f4"),
        "cube": random.random((rows, 2, 2)),
        "frame": obs[["depth", "passed"]],
        "sparse": FORMS["csr"](random_csr(rows, 5, seed=seed)),
    }
    cells.varm["loadings"] = random.random((len(genes), 2))
    cells.obsp["graph"] = FORMS["csr"](random_csr(rows, rows, seed=seed))
    cells.varp["dense"] = random.random((len(genes), len(genes)))
    cells.uns = {
        "kind_colors": np.array(["red", "green", "blue"], object),
        "title": "größe",
        "nested": {
            "count": 3,
            "on": True,
            "none": None,
            "empty": {},
            "halves": np.ones(3, "f2"),
            "no": np.zeros((0, 2)),
        },
        "ranks": np.rec.fromarrays(
            [np.array(["a", "ééé"], object), np.array([1.5, 2], "f4")], names="gene,score"
        ),
        "words": np.array([["a", "b"], ["c", ""]], object),
    }
    return cells


def save(cells, path, **options):
    """Strings stay strings."""
    write = anndata.io.write_h5ad if path.suffix == ".h5ad" else anndata.io.write_zarr
    with anndata.settings.override(zarr_write_format=options.pop("format", 2)):
        write(path, cells, convert_strings_to_categoricals=False, **options)
    return path


def load(path):
    return anndata.read_h5ad(path) if path.suffix == ".h5ad" else anndata.read_zarr(path)


def listed(values):
    return [None if pd.isna(value) else value for value in values]


def reads_as(ours, theirs):
    """Whether one of our lazy members means what anndata's holds."""
    if isinstance(theirs, anndata.AnnData):
        assert ours.shape == theirs.shape
        for part in ("X", "obs", "var", "layers", "obsm", "varm", "obsp", "varp", "uns"):
            reads_as(getattr(ours, part), getattr(theirs, part))
        assert ours.obs_names.evaluate().tolist() == list(theirs.obs_names)
        assert ours.var_names.evaluate().tolist() == list(theirs.var_names)
        reads_as(getattr(ours.raw, "X", None), getattr(theirs.raw, "X", None))
    elif isinstance(theirs, Mapping):
        assert sorted(ours) == sorted(theirs)
        for name in theirs:
            reads_as(ours[name], theirs[name])
    elif isinstance(theirs, pd.DataFrame):
        assert (ours.shape, ours.columns) == ((len(theirs),), list(theirs))
        for name, column in theirs.items():
            assert listed(ours[name].evaluate().tolist()) == listed(column), name
    elif scipy.sparse.issparse(theirs):
        same_matrix(ours, theirs)
    elif theirs is None:
        assert ours is None
    elif (array := np.asarray(theirs)).dtype.names:
        for name in array.dtype.names:
            reads_as(ours[name], array[name])
    elif array.dtype.kind in "OUT":
        assert np.asarray(ours.evaluate()).tolist() == array.tolist()
    else:
        same(ours, array)


def equal(found, expected):
    """Two members of anndata's, in type and value."""
    if isinstance(expected, anndata.AnnData):
        for part in ("X", "obs", "var", "layers", "obsm", "varm", "obsp", "varp", "uns"):
            equal(getattr(found, part), getattr(expected, part))
        for part in ("X", "var"):
            equal(getattr(found.raw, part, None), getattr(expected.raw, part, None))
    elif isinstance(expected, Mapping):
        assert sorted(found) == sorted(expected)
        for name in expected:
            equal(found[name], expected[name])
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_column_type=False, check_index_type=False)
    elif scipy.sparse.issparse(expected):
        found.check_format()
        np.testing.assert_array_equal(found.toarray(), expected.toarray(), strict=True)
    elif (array := np.asarray(expected)).dtype.kind in "OUTV":
        assert np.asarray(found).tolist() == array.tolist()
    else:
        np.testing.assert_array_equal(found, array, strict=True)


def written(cells, path, **options):
    """What anndata makes of it."""
    sw.write_anndata(path, cells, overwrite=True, **options)
    return load(path)
