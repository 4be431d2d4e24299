"""Small inputs on which similar tools have gone wrong, on every back end."""

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw
from python_support import refused, run_script, same

pytestmark = pytest.mark.usefixtures("device")


def test_the_index_after_a_filter():
    x = sw.lazy([0, 1, 0, 0, 2])
    values, indices = sw.expression(
        "result(for(v, appender, |b, i, e| merge(b, {e, i})))", v=x[x > 0]
    ).evaluate()
    assert (values.tolist(), indices.tolist()) == ([1, 2], [0, 1])


def test_the_tail_of_a_vector_loop():
    for length in (*range(131), 16_385):
        a = np.arange(length, dtype="i4")
        same(sw.lazy(a) + a[::-1].copy() * 2, a + a[::-1] * 2)


def test_inputs_that_print_alike():
    a, b = np.zeros(10_000), np.zeros(10_000)
    a[5_000] = 1
    assert (sw.lazy(a) - sw.lazy(b)).sum().evaluate() == 1


def test_many_builders_in_one_loop():
    a = np.arange(1, 9)
    x = sw.lazy(a)
    *totals, pairs = sw.evaluate(
        x.sum(), x.prod(), x.min(), x.max(), x.mean(), x.any(), x.map(lambda e: (e, e / 2))
    )
    assert totals == [a.sum(), a.prod(), a.min(), a.max(), a.mean(), a.any()]
    same(pairs[1], a / 2)


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_repeated_evaluation_compiles_once_in_flat_memory(tmp_path):
    code = """
        import numpy as np, spotweld as sw
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096
        total = (sw.lazy(np.arange(10)) + 1).sum()
        with sw.Context() as context:
            assert all(total.evaluate() == 55 for _ in range(1000))
            before = resident()
            assert all(total.evaluate() == 55 for _ in range(100_000))
        print(context.statistics()["programs_planned"], resident() - before < 2**20)
    """
    assert run_script(code, tmp_path).stdout == "1 True\n"


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_a_cached_kernel_in_another_process(tmp_path):
    code = """
        import spotweld as sw
        with sw.Context({"spotweld.cache.dir": "code"}) as context:
            print(sw.reindex([5, 7], [7, 6]).evaluate(), context.statistics()["kernels_compiled"] > 0)
    """
    assert [run_script(code, tmp_path).stdout for _ in range(2)] == ["[ 1 -1] True\n", "[ 1 -1] False\n"]


def test_a_sliced_arrow_array():
    same(sw.reindex([10, 20, 30], pa.array([10, 20, 30])[1:]), [1, 2])


def test_a_strided_numpy_view():
    same(sw.reindex([10, 20, 30], np.array([30, 0, 10, 0])[::2]), [2, 0])


def test_no_entries():
    for matrix in (sw.scatter_csr([], [], np.float32([]), (6, 1)), sw.accumulate(range(6), [0], [])):
        same(matrix.evaluate().indptr, np.zeros(7, "i4"))
        same(matrix.to_dense(), np.zeros((6, 1), "f4"))


def test_an_empty_selection():
    assert sw.accumulate([], [1, 2, 3], [([1], [1], [1.0])], missing="drop").evaluate().shape == (0, 3)


def test_duplicates():
    rows, columns, ones = np.array([0, 1, 1]), np.array([1, 0, 0]), np.ones(3)
    assert sw.scatter_csr(rows, columns, ones, (2, 2)).evaluate().nnz == 3
    same(sw.scatter_csr(rows, columns, ones, (2, 2), sum_duplicates=True).evaluate().data, [1.0, 2])
    same(ones, np.ones(3))


def test_weights_under_one():
    weights = np.array([[0.01, 0, 0.3]])
    assert sw.WeightedMinHash(3, 4, 1)(weights).evaluate().view("i4").tolist() == [
        [[0, -1], [2, -1], [2, -1], [2, -2]]
    ]
    assert weights.tolist() == [[0.01, 0, 0.3]]


def test_a_range_over_the_windows_edge():
    offsets, begins, ends = sw.crop_ranges([0, 1], [2], [6], 4, 8).evaluate()
    assert (offsets.tolist(), begins.tolist(), ends.tolist()) == ([0, 1], [0], [2])


def test_packing():
    packed = sw.pack([[1] * 4, [2] * 3], [0, 1], 7, ranges=[[(1, 3)], [(0, 2)]]).evaluate()
    same(np.flatnonzero(~packed.mask), [1, 2, 4, 5])


def test_an_integer_index_reads_no_chunk(tmp_path):
    z = sw.create_zarr(tmp_path / "a", (2, 10), (1, 10))
    z[:] = 1
    (tmp_path / "a/c/0/0").write_bytes(b"unreadable")
    with pytest.raises(sw.Error):
        z[0, 0:9] = 2
    z[0, 0:10] = 2
    assert z[:].sum().evaluate() == 30


def test_division():
    divide = sw.compile("|v: vec[i32], d: vec[i32]| map(zip(v, d), |p| if(p.$1 != 0, p.$0 / p.$1, 0))")
    same(divide([1, -(2**31)], [0, -1]), np.int32([0, -(2**31)]))
    same(sw.lazy(np.int32([1, -(2**31)])) // np.int32([0, -1]), np.int32([0, -(2**31)]))
    with refused(ZeroDivisionError, "zero"):
        sw.expression("a / b", a=1, b=0).evaluate()


def test_nulls_never_turn_into_zero():
    x = sw.lazy(pa.array([2, None, -1] * 50))
    for _ in range(10):
        total, compared, largest = sw.evaluate(x.sum(), x == 0, x[x < 1].max())
        assert (total, compared.tolist(), largest) == (50, [False, None, False] * 50, -1)
