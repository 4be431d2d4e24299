"""The examples in the manual and in the docstrings run, and each "after" gives what its "before" does."""

import ctypes
import dataclasses
import doctest
import itertools
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import anndata
import datasketch
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import spotweld as sw
import tiledbsoma
import tiledbsoma.io
import zarr
from anndata_support import load, save
from python_support import random_csr, same

from bench.single_cell import analyses
from bench.single_cell.atlas import write_atlas

ROOT = Path(__file__).resolve().parents[2]


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


MANUAL = blocks("docs/python.md")
PAIRS = [pair for pair in itertools.pairwise(MANUAL) if "# before" in pair[0]]


def block_with(words):
    (found,) = [block for block in MANUAL if words in block]
    return found


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder, counts = tmp_path_factory.mktemp("manual"), random_csr()
    cells = anndata.AnnData(scipy.sparse.csr_matrix(counts))
    tiledbsoma.io.from_anndata(str(folder / "soma"), cells, "RNA")
    zarr.create_array(folder / "z", data=np.arange(20.0), chunks=(9,))
    spans = [[(0, 1), (2, 6)]] * 40
    sw.write_dataset(
        folder / "shard", [[row] * (6 + row % 5) for row in range(40)], {"loss_masking_spans": spans}
    )
    text = " ".join(f"word{i}" for i in range(300))
    names = {
        "np": np,
        "sw": sw,
        "pd": pd,
        "scipy": scipy,
        "datasketch": datasketch,
        "zarr": zarr,
        "tiledbsoma": tiledbsoma,
    }
    with tiledbsoma.Experiment.open(str(folder / "soma")) as experiment:
        yield names | {
            "dataclass": dataclasses.dataclass,
            "prices": np.array([4.0, -1, 9]),
            "keys": [5, 3],
            "ids": [3, 4],
            "sales": pd.DataFrame({"item": ["b", "a", "b"], "price": [1.0, 2, 3]}),
            "rows": [0, 1, 1],
            "cols": [1, 0, 0],
            "values": [1.0, 2, 3],
            "shape": (2, 2),
            "counts": counts,
            "cells": [7, 2],
            "dim": 30,
            "experiment": experiment,
            "wanted": tiledbsoma.AxisQuery(coords=([2, 7, 9],)),
            "texts": [text, "a text that is quite unlike it", text + " again"],
            "spans": spans,
            "shard": folder / "shard",
            "document": 1,
            "lo": 4,
            "hi": 8,
            "path": folder / "z",
        }


def run(code, names):
    names = dict(names, __name__=__name__)
    exec(code, names)
    return names


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pair", PAIRS, ids=range(len(PAIRS)))
def test_after_gives_what_before_does(given, pair):
    name = re.search(r"(\w+)(?: = |\.append).*# before", pair[0])[1]
    before, after = (run(code, given)[name] for code in pair)
    if scipy.sparse.issparse(before):
        np.testing.assert_allclose(after.toarray(), before.toarray(), rtol=1e-6)
    else:
        np.testing.assert_equal(after, before)


def test_the_other_examples(given):
    same(run(block_with("libMHCUDA"), given)["hashes"], sw.WeightedMinHash(30)(given["counts"]).evaluate())
    run(block_with("sw.register"), given)
    (readme,) = blocks("README.md")
    same(run(readme, given)["groups"], [0, 1, 0])


def test_the_examples_of_tables():
    assert run("".join(blocks("docs/tables.md")), {})["best"].num_rows == 2


def test_numpy_writes_the_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = datasketch.WeightedMinHashGenerator(30, 8, 5)
    (code,) = blocks("docs/formats.md")
    run(code, {"np": np, "g": generator})
    loaded = sw.WeightedMinHash.load("variables.npz")
    same(loaded(random_csr()), sw.WeightedMinHash(30, 8, 5)(random_csr()).evaluate())


def test_the_example_of_sqls_functions(capsys):
    (code,) = blocks("docs/sql-functions.md")
    run(code, {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.filterwarnings("ignore")
def test_the_loaders_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = anndata.AnnData(random_csr(5000, 4), {"cell_type": pd.Categorical(["T", "B"] * 2500)})
    cells.write_zarr("lung.zarr")
    cells.write_h5ad("liver.h5ad")
    seen = []
    names = run(
        "".join(blocks("docs/cell-loader.md")), {"train": lambda x, y: seen.append((x.sum(), y.sum()))}
    )
    assert np.sum(seen, 0).tolist() == [4 * cells.X.sum(), 10_000]
    assert [len(batch.X) for batch in names["rest"]] == [10_000 - 2 * 4096]


def test_the_zarr_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, times = blocks("docs/chunked-arrays.md")
    assert run(code, {"sw": sw})["z"][3:].evaluate().tolist() == [[-1, -1], [10, 20]]
    written = zarr.open_array("a.zarr")
    assert written[:].tolist() == [[1, 2], [3, 4], [-1, -1], [-1, -1], [10, 20]]
    assert dict(written.attrs) == {"unit": "K"}
    assert np.isnat(run(times, {"sw": sw, "np": np})["t"][:]).evaluate().tolist() == [False, False, True]
    same(zarr.open_array("times.zarr")[:], np.array(["2024-02-29T12:30", "2024-03-01", "NaT"], "M8[ms]"))


def test_lazy_values_pass_to_a_cpp_library_and_back(tmp_path, build):
    (tmp_path / "tax.cpp").write_text(
        "#include <Python.h>\n"
        "#include <spotweld/arithmetic.h>\n"
        "namespace sw = spotweld;\n"
        'extern "C" PyObject* taxed(PyObject* capsule) {\n'
        '#include "snippets/python-reference-1.inc"\n'
        "}\n"
    )
    folders = [ROOT / layer / "include" for layer in ("ir", "runtime", "bindings/cpp")]
    folders += [sysconfig.get_path("include"), build / "tests/include"]
    flags = ["-std=c++20", "-shared", "-fPIC", *(f"-I{folder}" for folder in folders)]
    subprocess.run(
        ["g++", *flags, "tax.cpp", f"-L{build}", "-lspotweld", "-otax.so"], cwd=tmp_path, check=True
    )
    taxed = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(
        ("taxed", ctypes.PyDLL(tmp_path / "tax.so"))
    )

    total = sw.lazy(taxed((sw.lazy([1.0, 7.0]) + 1).__spotweld_lazy__())).sum()
    assert (total.evaluate(), total.explain().count("parallel for")) == (12, 1)


def test_the_array_examples_print_what_their_comments_say(capsys):
    code = "\n".join(blocks("docs/arrays.md"))
    run(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.* # (.*)$", code, re.MULTILINE)


def test_the_substrait_example_prints_what_its_comment_says(capsys):
    (code,) = blocks("docs/substrait.md")
    run(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.* # (.*)$", code, re.MULTILINE)


@pytest.mark.filterwarnings("ignore")
def test_the_single_cell_page_gives_what_scanpy_does(tmp_path, monkeypatch):
    import scanpy as sc

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    write_atlas(Path("atlas.h5ad"), 1000)
    run("\n".join(blocks("docs/single-cell.md")), {})
    analyses.run_scanpy()
    assert analyses.differences() == []
    assert Path("pca.png").stat().st_size > 0

    cells = sc.read_h5ad("analysed.h5ad")
    assert 500 < cells.n_obs < 1000
    sc.pp.neighbors(cells, method="gauss")
    nearest = cells.obsp["connectivities"].argmax(1).A1
    assert np.mean(cells.obs.cell_type.to_numpy()[nearest] == cells.obs.cell_type) > 0.9
    cells.write_h5ad("again.h5ad")


def test_the_dask_examples():
    names = run("\n".join(blocks("docs/dask.md")), {})
    assert (names["top"], names["sums"].sum()) == (999, 499_500)
    assert names["X"].compute().toarray().tolist() == [[0, 2], [3, 0], [1, 0]]
    same(names["groups"].compute(), [0, 1, 0])
    same(names["keepers"].compute(), [0, 1, 0])


def test_the_docstrings():
    results = [
        doctest.testmod(module) for name, module in list(sys.modules.items()) if name.startswith("spotweld")
    ]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) >= 5


def test_the_page_on_anndata(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["pbmc.h5ad", "more.h5ad"]):
        obs = pd.DataFrame({"cell_type": pd.Categorical(["T", "B"] * 4)}, [f"{seed}-{i}" for i in range(8)])
        counts = scipy.sparse.csr_matrix(np.arange(24, dtype="f4").reshape(8, 3) * 20)
        save(anndata.AnnData(counts, obs, pd.DataFrame(index=["CD4", "CD8A", f"G{seed}"])), tmp_path / name)
    exec("\n".join(blocks("docs/anndata.md")), {})
    assert load(tmp_path / "kept.h5ad").shape == (5, 2)
    assert load(tmp_path / "atlas.zarr").shape == (16, 4)
