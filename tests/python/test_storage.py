"""zarr, AnnData, SOMA and Fast-LLM's datasets, beside their own libraries."""

import gzip
import json
import pickle

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import spotweld as sw
import tiledbsoma
import zarr
from hypothesis import given
from hypothesis import strategies as st
from python_support import random_csr, refused, same, same_matrix


@pytest.fixture(scope="module")
def cells(data):
    def names(file):
        with gzip.open(data / "10x_v3" / file, "rt") as lines:
            return pd.DataFrame(index=[line.split()[0] for line in lines])

    counts = scipy.io.mmread(data / "10x_v3/matrix.mtx.gz").T.tocsr().astype("f4")
    return anndata.AnnData(counts, obs=names("barcodes.tsv.gz"), var=names("features.tsv.gz"))


@given(data=st.data(), version=st.sampled_from([2, 3]))
def test_zarr_in_both_directions(tmp_path_factory, data, version):
    path = tmp_path_factory.mktemp("zarr") / "a"
    theirs = zarr.create_array(path, shape=(7, 5), chunks=(3, 2), dtype="i2", zarr_format=version)
    theirs[:] = expected = np.arange(35, dtype="i2").reshape(7, 5)
    ours = sw.open_zarr(path, mode="r+")
    parts = [st.integers(-n, n - 1) | st.slices(n).filter(lambda s: (s.step or 1) > 0) for n in (7, 5)]
    read, written = data.draw(st.tuples(*parts)), data.draw(st.tuples(*parts))
    same(ours[read], expected[read])
    ours[written] = ours[written] * 2 + 100
    expected[written] = expected[written] * 2 + 100
    same(theirs[:], expected)


def test_a_zarr_array_is_written_grown_and_reduced(tmp_path):
    z = sw.create_zarr(tmp_path / "a", (4, 3), (3, 2), "f4", fill_value=7, attrs={"unit": "K"})
    z[0:2] = 1
    z[2] = [1, 2, 3]
    z[..., 0] = np.float64(0)
    assert z.append(np.ones((1, 3))) == 4
    expected = np.float32([[0, 1, 1], [0, 1, 1], [0, 2, 3], [0, 7, 7], [1, 1, 1]])
    same(zarr.open_array(tmp_path / "a")[:], expected)
    same(pickle.loads(pickle.dumps(z[1:])).sum(0), expected[1:].sum(0))
    z.resize((2, 3))
    assert (z.shape, z.chunks, z.dtype, z.attrs, len(z)) == ((2, 3), (3, 2), "f4", {"unit": "K"}, 2)
    with refused(ValueError, "does not broadcast"):
        z[:] = [1, 2]
    with refused(ValueError, "does not fit"):
        z.append(np.ones((3, 1)))
    with refused(IndexError, "outside"):
        z[2]
    with pytest.raises(sw.Error, match="read"):
        sw.open_zarr(tmp_path / "a")[0] = 1


def test_a_selection_keeps_its_meaning_when_the_array_changes(tmp_path):
    z = sw.create_zarr(tmp_path / "a", (2, 2), (2, 2), "u1")
    z[:] = [[[1, 2], [3, 4.5]]]
    last = z[-1:]
    z.append([[5, 6]])
    same(pickle.loads(pickle.dumps(last)), np.uint8([[3, 4]]))
    with refused(OverflowError, "300"):
        z[0] = [300, 1]
    z.resize((3, 1))
    same(last.sum(1), np.uint64([7]))


def test_an_array_that_is_larger_than_the_memory_limit(tmp_path):
    z, copy = (sw.create_zarr(tmp_path / name, (8000, 1000), (100, 1000), fill_value=2) for name in "ab")
    with sw.Context(memory_limit="32MB", threads=2):
        assert (z[:] * np.arange(1000)).sum().evaluate() == 16_000 * 499_500
        same(z[:].mean(0), np.full(1000, 2.0))
        copy[:] = z[:] + 1
        same(copy[:].sum(1), np.full(8000, 3000.0))


def test_the_reference_store(data):
    assert sw.open_zarr(data / "zarr_v2/X")[:].sum().evaluate() == 1_597_698


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [2, 3])
def test_an_anndata_store(cells, tmp_path, version):
    store = tmp_path / "cells.zarr"
    with anndata.settings.override(zarr_write_format=version):
        cells.write_zarr(store)
    wanted = list(np.random.default_rng(0).permutation(cells.obs_names)[:100])
    matrix = pickle.loads(pickle.dumps(sw.open_csr(store / "X")))
    assert matrix.sum().evaluate() == 41_549
    same_matrix(matrix[sw.reindex(sw.obs_names(store), wanted)], cells[wanted].X)
    assert sw.var_names(store).evaluate().tolist() == list(cells.var_names)
    arrays = [sw.open_zarr(store / "X" / name) for name in ("indptr", "indices", "data")]
    same_matrix(sw.csr(*arrays, cells.shape)[[9, 2]], cells.X[[9, 2]])
    sw.write_csr(store / "layers/roots", np.sqrt(matrix))
    same_matrix(np.sqrt(matrix), anndata.io.read_elem(zarr.open_group(store / "layers/roots")))


@pytest.fixture(scope="module")
def experiment(cells, tmp_path_factory):
    import tiledbsoma.io

    uri = str(tmp_path_factory.mktemp("soma") / "experiment")
    tiledbsoma.io.from_anndata(uri, cells, "RNA")
    small_reads = tiledbsoma.SOMATileDBContext(tiledb_config={"soma.init_buffer_bytes": 16384})
    with tiledbsoma.Experiment.open(uri, context=small_reads) as opened:
        yield opened


@pytest.mark.parametrize("factory", [None, sw.Indexer, pd.Index, tiledbsoma.IntIndexer])
def test_read_csr_of_a_soma_array(cells, experiment, factory):
    generator = np.random.default_rng(0)
    rows, columns = generator.permutation(1107)[:900], generator.permutation(507)[:400]
    stored = experiment.ms["RNA"].X["data"]
    assert len(list(stored.read((rows, columns)).tables())) > 1
    result = sw.read_csr(stored, pa.array(rows), pa.array(columns), factory)
    same_matrix(result, cells.X[rows][:, columns])
    assert len(result.data) == len(result.indices) == result.indptr[-1]
    assert sw.read_csr(stored, [], [1, 2, 3], factory).shape == (0, 3)
    with refused(TypeError, "SparseNDArray"):
        sw.read_csr(experiment.obs, rows, columns)


def test_an_indexer_is_somas_index_factory(cells, experiment):
    rows = np.arange(5, 900, 7)
    query = tiledbsoma.ExperimentAxisQuery(
        experiment, "RNA", obs_query=tiledbsoma.AxisQuery(coords=(rows,)), index_factory=sw.Indexer
    )
    same(query.indexer.by_obs(pa.chunked_array([[12, 6]])), [1, -1])
    same(query.to_anndata("data").X.toarray(), cells.X[rows].toarray())


@pytest.mark.parametrize("name", ["current", "early", "preference"])
def test_fast_llms_own_files(data, name):
    path = data / f"fast_llm/{name}.fast_llm_dataset"
    expected = json.loads(path.with_suffix(".json").read_text())
    dataset = pickle.loads(pickle.dumps(sw.open_dataset(path)))
    assert dataset.tokens.map(lambda row: row.count()).evaluate().tolist() == expected["sizes"]
    assert dataset.get_split(0, 9) + dataset.get_split(9, 40) == dataset.metadata
    assert expected["crops"]
    for crop in expected["crops"]:
        ranges = sw.open_ranges(path, section=crop["section"]).get_document(
            crop["document"], crop["begin"], crop["end"]
        )
        assert ranges == [tuple(pair) for pair in crop["ranges"]]


def test_a_dataset_is_written_and_packed(tmp_path):
    path = tmp_path / "shard"
    sw.write_dataset(path, [[1, 2, 3], [4, 5]], {"loss_masking_spans": [[], [(0, 1)]]}, dtype="i4")
    dataset = sw.open_dataset(path)
    tokens, mask, boundaries = sw.pack(dataset, [1, 0], length=3, pad_token=9).evaluate()
    same(tokens, np.int32([[4, 5, 1], [2, 3, 9]]))
    assert mask.tolist() == [[False, True, True], [True, True, False]]
    assert boundaries.tolist() == [[0, 2, 3], [0, 2]]
    same(dataset.get_document(0, 1, 3), np.int32([2, 3]))
    assert sw.open_ranges(path).get_split(0, 2) == {"num_documents": 2, "num_ranges": 1}


def test_a_matrix_never_replaces_a_whole_store(tmp_path):
    zarr.create_group(tmp_path / "s")
    sw.write_csr(tmp_path / "s/X", random_csr())
    with refused(OSError, "it is an AnnData store"):
        sw.write_csr(tmp_path / "s", random_csr(), overwrite=True)
    same_matrix(sw.open_csr(tmp_path / "s/X"), random_csr())
