"""What repeated calls reuse must never change their results."""

import gc
import signal
import threading
import weakref

import numpy as np
import pytest
import spotweld as sw

A = np.arange(1.0, 7.0)


def test_graphs_that_differ_only_in_which_inputs_are_one():
    b = A[::-1].copy()
    for left, right in [(A, A), (A, b), (A, A), (A[:3], A[3:]), (A[:3], A[:3]), (A[:3], A[::2])]:
        assert (sw.lazy(left) - sw.lazy(right)).evaluate().tolist() == (left - right).tolist()


def test_graphs_that_differ_only_in_which_extents_are_equal():
    for shape in [(9, 9), (9, 12), (12, 9), (9, 9)]:
        m = np.arange(np.prod(shape)).reshape(shape)
        assert (sw.lazy(m).T[1:] + sw.lazy(m).T[:-1]).evaluate().tolist() == (m.T[1:] + m.T[:-1]).tolist()


def test_a_guarded_division_after_one_that_could_not_fail():
    for divisor, wanted in [(2, [3, 3]), (0, [1, 2]), (3, [2, 2])]:
        code = "map(v, |x| if(d != 0L, 6L / d, x))"
        assert sw.expression(code, v=[1, 2], d=divisor).evaluate().tolist() == wanted


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "i8", "u8", "f4", "f8"])
def test_a_number_after_another_of_its_type(dtype):
    a = np.array([0, 1, 3], dtype)
    for ufunc in (np.multiply, np.less, np.power):
        for number in (2, 3, 2.0, 0.5, 1.5, 2):
            found = ufunc(sw.lazy(a), number).evaluate()
            assert found.dtype == ufunc(a, number).dtype
            np.testing.assert_allclose(found, ufunc(a, number), rtol=1e-6)


def test_a_number_that_does_not_fit_after_one_that_did():
    x = sw.lazy(np.array([0, 255], "u1"))
    assert [(x < limit).evaluate().tolist() for limit in (1, 256, -1)] == [
        [True, False],
        [True, True],
        [False, False],
    ]
    assert (x + 1).evaluate().tolist() == [1, 0]
    with pytest.raises(OverflowError):
        x + 256


def test_a_program_takes_plain_arguments_and_others_alike():
    program = sw.compile(lambda v, k: v * k, "vec[f64]", "f64")
    unaligned = np.frombuffer(b" " + A.tobytes(), "f8", offset=1)
    for v in (
        A,
        A[::2],
        A[:0],
        A[:1],
        A.astype("f4"),
        A.astype(">f8"),
        A.astype("i8"),
        unaligned,
        A.tolist(),
    ):
        for k in (2, 2.0, np.float32(2)):
            assert program(v, k).tolist() == [2 * x for x in v]
    narrow = sw.compile("|k: i8| k")
    assert type(narrow(5)) is np.int8
    with pytest.raises(OverflowError):
        narrow(128)
    for arguments in [(1.5,), (None,), (), (1, 2)]:
        with pytest.raises(TypeError):
            narrow(*arguments)


COUNTING = "|n: i64| iterate({0L, 1L}, |s| {{s.$0 + 1L, s.$1 * 3L ^ s.$0}, s.$0 + 1L != n}).$0"


def test_a_long_call_after_short_ones_finishes():
    program = sw.compile(COUNTING)
    assert [program(n) for n in (1, 2, 300_000_000, 3)] == [1, 2, 300_000_000, 3]


@pytest.mark.parametrize("delay", [0.01, 0.2])
def test_ctrl_c_stops_an_endless_call_after_short_ones(delay):
    program = sw.compile(COUNTING)
    assert [program(1), program(2)] == [1, 2]

    def interrupted():
        threading.Timer(delay, signal.raise_signal, [signal.SIGINT]).start()
        program(-1)

    with pytest.raises(KeyboardInterrupt):
        interrupted()


def test_a_result_is_writable_and_no_view_of_an_argument():
    result = sw.compile("|v: vec[f64]| v")(A)
    result[0] = 9
    assert A[0] == 1


def test_no_cache_holds_the_data():
    data = np.ones(9)
    held = weakref.ref(data)
    assert (sw.lazy(data) * 2).sum().evaluate() == 18
    assert sw.compile("|v: vec[f64]| sum(v)")(data) == 9
    del data
    gc.collect()
    assert held() is None


def test_a_dropped_result_is_used_again_and_a_held_one_is_not():
    x = sw.lazy(np.arange(2.0**20))
    with sw.Context():
        held, dropped = (x + 1).evaluate(), (x + 2).evaluate()
        address = dropped.ctypes.data
        del dropped
        again = (x + 3).evaluate()
    assert again.ctypes.data == address
    assert (again - held == 2).all()
