"""Ids and sparse matrices, beside pandas and SciPy."""

import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
import spotweld as sw
from hypothesis import given
from hypothesis import strategies as st
from python_support import random_csr, refused, same, same_matrix

ROWS, COLUMNS = np.arange(40) * 7 + 3, np.array([f"g{i}" for i in range(30)])


def chunks_of(matrix, count=3):
    entries = matrix.tocoo()
    parts = np.array_split(np.random.default_rng(1).permutation(matrix.nnz), count)
    return [(ROWS[entries.row[part]], COLUMNS[entries.col[part]], entries.data[part]) for part in parts]


@given(
    data=st.data(),
    key=st.sampled_from([st.integers(-(2**63), 2**63 - 1), st.integers(0, 9), st.text(max_size=2)]),
)
def test_reindex_agrees_with_pandas(data, key):
    keys = data.draw(st.lists(key, unique=True))
    ids = data.draw(st.lists(key | st.sampled_from(keys) if keys else key))
    expected = pd.Index(keys, object).get_indexer(pd.Index(ids, object))
    same(sw.reindex(keys, ids), expected)
    same(sw.Indexer(keys).get_indexer(ids), expected)


def test_absent_and_repeated_ids():
    same(sw.reindex([5, 6], [6, None, 7], missing="drop"), [1])
    with refused(KeyError, "7"):
        sw.reindex([5, 6], [6, 7], missing="error").evaluate()
    with refused(ValueError, "5"):
        sw.Indexer([5, 5])
    with refused(ValueError, "must be one of"):
        sw.reindex([5], [5], missing="ignore")


def as_table(chunk):
    return pa.table({"soma_data": chunk[2], "soma_dim_0": chunk[0], "soma_dim_1": chunk[1]})


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        lambda chunks: map(as_table, chunks),
        lambda chunks: [pa.table(list(chunk), names=["a", "b", "c"]) for chunk in chunks],
        lambda chunks: pa.concat_tables(map(as_table, chunks)),
        lambda chunks: pa.concat_tables(map(as_table, chunks)).to_reader(),
        lambda chunks: [([], [], []), (chunks[0][0].astype("u2"), *chunks[0][1:]), *chunks[1:]],
        lambda chunks: iter([([], [], []), *chunks, ([], [], [])]),
    ],
)
def test_accumulate_takes_chunks_in_any_form(form):
    same_matrix(sw.accumulate(ROWS, sw.Indexer(COLUMNS), form(chunks_of(random_csr()))), random_csr())


def test_a_stream_is_read_once_and_only_at_evaluation():
    fetched = []

    def stream():
        for chunk in chunks_of(random_csr()):
            fetched.append(threading.current_thread())
            yield chunk

    matrix = sw.accumulate(ROWS, COLUMNS, stream(), prefetch=0)
    assert fetched == []
    same_matrix(matrix, random_csr())
    assert fetched == [threading.current_thread()] * 3
    with refused(ValueError, "cannot be read twice"):
        matrix.evaluate()


def test_a_streams_own_error_comes_back_as_itself():
    def stream():
        yield chunks_of(random_csr())[0]
        raise ConnectionResetError("gone")

    with pytest.raises(ConnectionResetError, match="gone") as caught:
        sw.accumulate(ROWS, COLUMNS, stream()).evaluate()
    assert "chunk 1" in caught.value.__notes__[0]


def test_a_stream_that_failed_at_once_does_not_seem_empty_afterwards():
    matrix = sw.accumulate([1], [1], iter([([1], [1])]))
    with refused(TypeError, "not 2 columns"):
        matrix.evaluate()
    with refused(ValueError, "cannot be read twice"):
        matrix.evaluate()


def test_values_lose_no_precision_unasked():
    chunks = [([1], [1], np.float32([1])), ([1], [1], np.array([0.1]))]
    same(sw.accumulate([1], [1], chunks).evaluate().data, [1, 0.1])
    same(sw.accumulate([1], [1], iter(chunks), dtype="f4").evaluate().data, np.float32([1, 0.1]))
    with refused(TypeError, "pass a dtype"):
        sw.accumulate([1], [1], iter(chunks)).evaluate()


def test_many_chunks_in_memory_are_one_input():
    def loops(count):
        return sw.accumulate(ROWS, COLUMNS, chunks_of(random_csr(), count)).explain().count("for")

    assert loops(50) == loops(1)


def test_an_accumulator_survives_a_bad_chunk():
    accumulator = sw.CsrAccumulator(ROWS, COLUMNS, sum_duplicates=True)
    assert accumulator.finalize().evaluate().data.dtype == np.float32
    for chunk in chunks_of(random_csr(dtype="i2")):
        accumulator.append(*chunk)
        accumulator.append([], [], [])
        with refused(KeyError, "4"):
            accumulator.append([3, 4], ["g0", "g0"], [1, 1])
    result = accumulator.finalize().evaluate()
    same_matrix(result, random_csr(dtype="i2"))
    assert result.to_scipy().has_canonical_format


OPERATIONS = {
    "a slice": lambda m: m[5:-3],
    "an empty slice": lambda m: m[9:2],
    "a stepped slice": lambda m: m[::-3],
    "rows": lambda m: m[[3, -1, 3]],
    "no rows": lambda m: m[np.array([], int)],
    "a mask": lambda m: m[m.sum(1) > 30][1:][[0, -1]],
    "columns": lambda m: m[:, [4, 0, -1]],
    "both": lambda m: m[2:9, 3:20:2],
    "the transpose": lambda m: m.T,
    "scaled": lambda m: 2 * m.astype(float) / 4,
    "as integers": lambda m: m.astype("i8"),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_agrees_with_scipy(name):
    same_matrix(OPERATIONS[name](sw.lazy(random_csr())), OPERATIONS[name](random_csr()))


def test_computing_with_a_matrix(device):
    given = random_csr(dtype="f8")
    dense, matrix = given.toarray(), sw.csr(given.indptr, given.indices, given.data, given.shape)
    for axis in (None, 0, 1):
        same(matrix.sum(axis), dense.sum(axis))
    same(matrix @ np.arange(30.0), dense @ np.arange(30.0))
    same(matrix.to_dense(), dense)
    same_matrix(sw.from_dense(dense), dense)
    same_matrix(
        matrix.filter(lambda row, column, value: column < row).map(lambda v: v + v), 2 * np.tril(dense, -1)
    )
    same_matrix(matrix.scale_rows(np.arange(40.0)), dense * np.arange(40.0)[:, None])
    expected = np.log1p(dense * 1e4 / dense.sum(1, keepdims=True).clip(1))
    np.testing.assert_allclose(np.log1p(matrix.normalize_rows(1e4)).evaluate().toarray(), expected)


def test_what_a_matrix_refuses():
    matrix = sw.lazy(random_csr())
    with refused(TypeError, "keep its zeros"):
        np.exp(matrix)
    with refused(IndexError, "40 is outside"):
        matrix[[40]].evaluate()
    with refused(IndexError, "entry 1 has row -1"):
        sw.scatter_csr([0, -1], [0, 0], [1, 1], (2, 2)).evaluate()
    broken = scipy.sparse.csr_array(np.eye(2))
    broken.indices[1] = 9
    with refused(IndexError, "9"):
        sw.lazy(broken).to_dense().evaluate()


def test_a_ufunc_sums_duplicates_first():
    given = scipy.sparse.coo_array(([1.0, 3.0], ([0, 0], [1, 1])), (1, 2))
    for function in (np.sqrt, lambda m: m**2, lambda m: -m, lambda m: m > 3.5):
        same_matrix(function(sw.lazy(given)), function(given.toarray()))
    with refused(TypeError, "to_dense"):
        np.asarray(sw.lazy(given))


def test_an_empty_chunk_tells_the_type_only_until_another_does():
    accumulator = sw.CsrAccumulator([1], [1])
    accumulator.append([], [], np.array([]))
    assert accumulator.finalize().dtype == np.float64
    accumulator.append([1], [1], [2**53 + 1])
    same(accumulator.finalize().evaluate().data, [2**53 + 1])


def test_keys_from_ix():
    matrix, key = random_csr(), np.ix_([3, 1], [0, 5, 7])
    same_matrix(sw.lazy(matrix)[key], matrix[key])
