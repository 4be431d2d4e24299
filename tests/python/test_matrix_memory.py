"""Large matrices are built and mapped in little more memory than their results take."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
import spotweld as sw

ROWS, COLUMNS, PER_ROW = 40_000, 2000, 50


def size_of(csr):
    return csr.indptr.nbytes + csr.indices.nbytes + csr.data.nbytes


def assert_same(found, expected):
    for name in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name


def banded():
    random = np.random.default_rng(0)
    indices = np.arange(PER_ROW) * 40 + random.integers(40, size=(ROWS, PER_ROW))
    values = random.integers(1, 5, ROWS * PER_ROW).astype("f4")
    return scipy.sparse.csr_array((values, indices.ravel(), np.arange(ROWS + 1) * PER_ROW), (ROWS, COLUMNS))


@pytest.mark.parametrize("mapped", [np.log1p, lambda m: m * 2, lambda m: m.normalize_rows()])
def test_a_map_holds_its_result_once(mapped):
    matrix = banded()
    with sw.Context(threads=2) as context:
        result = mapped(sw.lazy(matrix)).evaluate()
        assert context.statistics()["peak_bytes"] < 1.1 * size_of(result)
    with sw.Context(threads=2, memory_limit=int(1.1 * size_of(result)), spill_limit=0):
        assert_same(mapped(sw.lazy(matrix)).evaluate(), result)
    assert np.array_equal(result.indices, matrix.indices)
    assert np.allclose(result.data[-PER_ROW:], mapped(sw.lazy(matrix[[-1]])).evaluate().data)


@pytest.mark.parametrize(
    "rows",
    [
        np.random.default_rng(0).integers(-ROWS, ROWS, ROWS * 3 // 2),
        np.arange(ROWS) % 20_000 > 6000,
        slice(None, None, -1),
    ],
    ids=["indices", "mask", "slice"],
)
def test_picked_rows_are_held_once(rows):
    matrix = banded()
    matrix.data[matrix.data > 3] = 0
    matrix.eliminate_zeros()
    matrix.indptr, matrix.indices = matrix.indptr.astype("i4"), matrix.indices.astype("i4")
    with sw.Context(threads=2) as context:
        result = sw.lazy(matrix)[rows].evaluate()
        assert context.statistics()["peak_bytes"] < 1.3 * size_of(result)
        assert_same(result, matrix[rows])
        matrix.indices[1 : matrix.indptr[-1] : 1000] = matrix.indices[: matrix.indptr[-1] - 1 : 1000]
        doubled = (sw.lazy(matrix)[rows] * 2).sum_duplicates().evaluate()  # Some rows come out shorter.
    matrix.has_canonical_format = matrix.has_sorted_indices = False
    matrix.sum_duplicates()
    assert_same(doubled, matrix[rows] * 2)


def test_picked_rows_are_prefetched():
    picking = sw.lazy(scipy.sparse.eye_array(5, format="csr"))[[3, 1]].explain("kernel").split("# kernel")[-1]
    assert picking.count("prefetch") == 2  # The columns and the values.


def test_a_bad_index_among_many_is_named():
    with pytest.raises(IndexError, match="40000 is outside an axis of length 40000"):
        sw.lazy(banded())[np.arange(ROWS + 1)].evaluate()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("rows", [slice(0, 1), slice(5, None, 997), slice(3000, None), slice(None)])
def test_a_map_closes_the_gaps_that_duplicates_leave(rows, threads):
    matrix = banded()
    matrix.indices.reshape(ROWS, PER_ROW)[rows, :40] = 0
    matrix = scipy.sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
    with sw.Context(threads=threads):
        found = (sw.lazy(matrix)[7:] * 2).evaluate()
    matrix.sum_duplicates()
    assert_same(found, matrix[7:] * 2)


def test_rows_that_outgrow_their_input_are_packed_with_the_others():
    indptr = np.arange(ROWS + 1) * PER_ROW
    text = """map(segments(offsets, v), |row|
        if(lookup(row, 0L) % 500000L == 499950L, flatten([row, row]), map(row, |x| x + 1L)))"""
    with sw.Context(threads=1):
        found = sw.expression(text, offsets=indptr, v=np.arange(ROWS * PER_ROW)).evaluate()
    rows = np.arange(ROWS * PER_ROW).reshape(ROWS, PER_ROW).tolist()
    assert found.tolist() == [
        row * 2 if row[0] % 500_000 == 499_950 else [x + 1 for x in row] for row in rows
    ]


def entries(order, row_count, count=1_700_000):
    random = np.random.default_rng(1)
    rows = random.integers(row_count, size=count)
    if order == "sorted":
        rows.sort()
    elif order == "half-sorted":
        rows[: count // 2].sort()
    elif order == "one-row":
        rows[::2] = row_count // 3
    return rows, random.integers(70, size=count) * 1000, random.integers(9, size=count).astype("f4")


def accumulated(given, row_count, chunk_length, form, **options):
    starts = range(0, len(given[0]), chunk_length)
    chunks = form(tuple(field[start : start + chunk_length] for field in given) for start in starts)
    return sw.accumulate(range(row_count), range(70_000), chunks, **options).evaluate()


@pytest.mark.parametrize("order", ["sorted", "shuffled", "half-sorted", "one-row"])
@pytest.mark.parametrize("row_count", [1, 3000, 300_001, 2**24 + 5])
def test_a_long_stream_gives_what_a_list_does(order, row_count):
    given = entries(order, row_count)
    expected = accumulated(given, row_count, 600_000, list)
    for chunk_length in (70_001, 200_000, 600_000):
        assert_same(accumulated(given, row_count, chunk_length, iter), expected)


@pytest.mark.parametrize("limit", [0, 20_000_000])
@pytest.mark.parametrize("option", ["sort_indices", "sum_duplicates"])
@pytest.mark.parametrize("row_count", [3000, 300_001])
def test_a_long_stream_is_tidied_and_spills(row_count, option, limit):
    given = entries("half-sorted", row_count)
    expected = accumulated(given, row_count, 600_000, list, **{option: True})
    with sw.Context(memory_limit=limit, threads=2) as context:
        found = accumulated(given, row_count, 100_000, iter, **{option: True})
        assert (context.statistics()["bytes_spilled"] > 0) == (limit > 0)
    assert_same(found, expected)


@pytest.mark.parametrize("device", ["cuda", "interpreter"])
def test_a_long_stream_on_other_devices(device, standin_gpu):
    given = entries("half-sorted", 300_001, 600_000)
    with sw.Context(device=device):
        found = accumulated(given, 300_001, 280_000, iter)
    assert_same(found, accumulated(given, 300_001, 280_000, list))


def test_one_chunk_may_be_the_whole_stream_and_is_left_intact():
    given = entries("shuffled", 300_001, 5_000_000)
    kept = tuple(sw.lazy(field).persist() for field in given)
    found = sw.accumulate(range(300_001), range(70_000), iter([kept])).evaluate()
    assert_same(found, accumulated(given, 300_001, 600_000, list))
    for field, original in zip(kept, given, strict=True):
        assert np.array_equal(field.evaluate(), original)


PEAK_OF_A_STREAM = """
import sys
import numpy as np
import spotweld as sw
from bench.memory import peak_during

rows = np.arange(20_000_000, dtype="i4")
rows = rows // 100 if sys.argv[1] == "sorted" else rows % 200_000 * 7919 % 200_000
fields = rows, rows % 30_000, np.ones(len(rows), "f4")
chunks = [tuple(field[i : i + 500_000] for field in fields) for i in range(0, len(rows), 500_000)]
for _ in range(2):  # The first starts threads and compiles. A new context has kept no buffers.
    with sw.Context(threads=2):
        matrix = None
        peak, matrix = peak_during(sw.accumulate(range(200_000), range(30_000), iter(chunks)).evaluate)
print(peak / (matrix.indices.nbytes + matrix.data.nbytes))
"""


@pytest.mark.skipif("san" in os.environ.get("LD_PRELOAD", ""), reason="a sanitizer holds what is freed")
@pytest.mark.parametrize(("order", "most"), [("sorted", 1.25), ("shuffled", 1.5)])
def test_a_stream_is_not_held_beside_its_matrix(order, most, pytestconfig):
    command = [sys.executable, "-c", PEAK_OF_A_STREAM, order]
    assert 1 <= float(subprocess.check_output(command, cwd=pytestconfig.rootpath)) < most
