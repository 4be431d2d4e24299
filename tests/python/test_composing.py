"""Programs, libraries' own types, C++ libraries, and pickles."""

import pickle
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw
from python_support import random_csr, refused, same, same_matrix


@dataclass
class Series:
    times: np.ndarray
    values: np.ndarray


sw.register(Series, encode=lambda series: (series.times, series.values), decode=lambda parts: Series(*parts))


def doubled(series):
    return sw.expression("{s.$0, map(s.$1, |v| v * k)}", s=series, k=2.0).decoded_as(Series)


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_program_converts_its_arguments():
    program = sw.compile("|v: vec[i32], k: i32?| map(v, |e| e + coalesce(k, 1))")
    assert program.parameters == {"v": "vec[i32]", "k": "i32?"}
    for v in (np.arange(3, dtype="i4"), np.arange(3), [0, 1, 2], pa.array([0, 1, 2]), sw.arange(3)):
        same(program(v, None), np.int32([1, 2, 3]))
    same(program(k=5, v=[]), np.int32([]))
    same(program.run([[1], 2], device="interpreter"), np.int32([3]))
    for v in ([2**31], np.array([2**31])):
        with refused(OverflowError, "2147483648 does not fit"):
            program(v, 0)
    for v in ([0.5], np.array([0.5]), ["a"]):
        with refused(TypeError, "wanted"):
            program(v, 0)
    with refused(TypeError, r"takes the arguments \(v, k\)"):
        program([1])


def test_nested_arguments_and_results():
    program = sw.compile(
        "|d: dict[str, u8], rows: vec[vec[f32]], s: {a: i8, b: str?}| {d, map(rows, sum), s}"
    )
    for rows in ([[1, 2], [3, 4]], np.array([[1, 2], [3, 4]])):
        table, sums, struct = program({"x": 1}, rows, {"b": None, "a": 2})
        assert (table, sums.tolist(), struct) == ({"x": 1}, [3, 7], {"a": 2, "b": None})


def test_a_traced_program_compiles_once_and_fuses_with_its_caller():
    context = sw.Context()
    weights = np.array([1.0, 10.0])
    program = sw.compile(lambda v, k: (v * weights).sum() * k, "vec[f64]", "f64", context=context)
    assert [program([1, 2], k) for k in (1, 2)] == [21, 42]
    assert context.statistics()["programs_planned"] == 1
    applied = program.apply(sw.lazy([0.0, 1.0]) + 1, 3)
    assert (applied.evaluate(), applied.explain().count("parallel for")) == (63, 1)


def test_errors_are_pythons_own_and_name_the_place():
    with refused(ValueError, "line 1, column 20"):
        sw.compile("|v: vec[i32]| map(v")
    with refused(TypeError, "i32.*str"):
        sw.compile("|x: i32| x")("a")
    with pytest.raises(ZeroDivisionError) as caught:
        sw.compile("|v: vec[i32]| map(v, |e| 1 / e)")([1, 0])
    assert again(caught.value).position == 1
    with refused(MemoryError, "limit"):
        (sw.arange(10**6) + 1).evaluate(memory_limit="1MB")
    with refused(OSError, "absent"):
        sw.open_dataset("/absent")
    with refused(TypeError, "no option 'thread'"):
        sw.arange(1).evaluate(thread=2)
    with refused(ValueError, "cannot be a name"):
        sw.expression("1", **{"x: i32| 2 #": 1})


def test_a_library_composes_values_of_its_own_type():
    series = Series(np.arange(3), np.ones(3))
    twice = doubled(doubled(series))
    assert twice.explain().count("parallel for") == 1
    for result in (twice.evaluate(), again(twice).evaluate(), twice.persist().evaluate()):
        same(result.values, [4.0, 4, 4])
    assert isinstance(sw.lazy(series).evaluate(), Series)
    with refused(TypeError, "no decoder is registered for int"):
        twice.decoded_as(int)


def test_a_profile_has_each_phase():
    profile = sw.Profile()
    (sw.arange(1000) * 3).evaluate(profile=profile, context=sw.Context())
    assert (
        min(profile.encode_seconds, profile.compile_seconds, profile.run_seconds, profile.decode_seconds) > 0
    )
    assert "parallel for" in str(profile)


def test_passes_can_be_chosen():
    total = ((sw.lazy(np.arange(5)) + 1) * 2).sum()
    assert total.explain(passes=[]).count("parallel for") > total.explain().count("parallel for") == 1
    assert total.evaluate(passes=[]) == 30


def test_what_pickles():
    matrix = random_csr()
    same(again(sw.compile("|v: vec[i32]| map(v, |e| e + 1)", threads=1))([1]), np.int32([2]))
    program = again(sw.compile(lambda v: sw.reindex(["a", "b"], v), "vec[str]"))
    same(program(v=["b", "c"]), [1, -1])
    same(again(sw.Indexer(["x", "y"])).get_indexer(["y"]), [1])
    same(again(sw.lazy(np.ones((2, 2))) + pa.scalar(1).as_py()), np.full((2, 2), 2.0))
    assert again(sw.lazy(pa.array([[1], None]))).evaluate()[1] is None
    same_matrix(again(sw.lazy(matrix).T), matrix.T)
    same_matrix(again(sw.lazy(matrix).evaluate()), matrix)
    for generator in (sw.WeightedMinHash(30, 8, 5), sw.MinHash(8, 5, "legacy"), sw.TokenMinHash(8, 5)):
        same(again(generator)(matrix), generator(matrix).evaluate())
        same(again(generator(matrix)), generator(matrix).evaluate())


@pytest.mark.parametrize("columns", [slice(2), slice(None, None, 2), slice(None, None, -4)])
def test_a_pickle_holds_nothing_of_what_a_view_skips(columns):
    secret = np.float64(1234.5678)
    table = np.full((50, 9), secret)
    view = table[:, columns]
    view[...] = np.arange(view.size).reshape(view.shape)
    broadcast = np.broadcast_to(view, (3, *view.shape))
    program = sw.compile(lambda k: (sw.lazy(view) * k).sum(0), "f64")
    for holder in (sw.lazy(view), sw.lazy(view).T + 1, sw.lazy(broadcast), program):
        assert secret.tobytes() not in pickle.dumps(holder)
    same(again(sw.lazy(view).T + 1), view.T + 1)
    same(again(sw.lazy(broadcast) * 2), broadcast * 2)
    same(again(program)(2), (view * 2).sum(0))
    same(again(sw.lazy(view).sum() + sw.lazy(table)), view.sum() + table)


def test_a_long_chain_pickles():
    x = sw.lazy([1, 2])
    for _ in range(600):
        x = x + 1
    same(again(x), [601, 602])


def test_a_stream_does_not_pickle():
    with refused(TypeError, "persist it first"):
        pickle.dumps(sw.accumulate([1], [1], iter([]), dtype="f4"))
