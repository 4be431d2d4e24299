"""Indexing, reductions and NumPy's other functions, beside NumPy."""

import warnings

import numpy as np
import pytest
import spotweld as sw
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from python_support import refused, same

SHAPES = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
DTYPES = st.sampled_from(["?", "i1", "i8", "u2", "f4", "f8"])
REDUCTIONS = ["sum", "prod", "min", "max", "argmin", "argmax", "any", "all", "mean", "var", "std"]


def numbered(shape):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def unknown(array):
    """The same elements, with a length that only evaluation tells."""
    return sw.lazy(array)[np.ones(len(array), bool)]


def small(dtype, shape):
    numbers = st.integers(0 if dtype[0] in "u?" else -2, 1 if dtype == "?" else 2)
    return hnp.arrays(dtype, shape, elements=numbers | st.just(np.nan) if dtype[0] == "f" else numbers)


@pytest.mark.parametrize("name", REDUCTIONS)
@given(data=st.data(), dtype=DTYPES, shape=SHAPES, keepdims=st.booleans(), is_computed=st.booleans())
def test_a_reduction(name, data, dtype, shape, keepdims, is_computed):
    array = data.draw(small(dtype, shape))
    axis = data.draw(st.none() | st.integers(-len(shape), len(shape) - 1)) if shape else None
    x = sw.lazy(array).map(lambda e: e) if is_computed else sw.lazy(array)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = getattr(np, name)(array, axis, keepdims=keepdims)
        except ValueError:
            with refused(ValueError, "empty"):
                getattr(np, name)(x, axis, keepdims=keepdims).evaluate()
            return
    ours = getattr(np, name)(x, axis, keepdims=keepdims).evaluate()
    if name in ("mean", "var", "std"):
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-12, strict=True)
    else:
        same(ours, expected)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_of_a_filter(name):
    array = np.array([[3.0, -1], [4, -1], [5, 9]])
    for axis in (None, 0, 1):
        ours = getattr(unknown(array), name)(axis).evaluate()
        np.testing.assert_allclose(ours, getattr(array, name)(axis), strict=True)


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_an_extreme_of_nothing_is_an_error(name):
    x = sw.lazy([1, 2])
    with refused(ValueError, f"{name}: the array is empty"):
        getattr(x[x > 5], name)().evaluate()


@pytest.mark.parametrize("name", ["sum", "min", "mean", "any", "count"])
def test_a_masked_reduction_is_one_loop_that_stores_nothing(name):
    x = sw.lazy(np.arange(9.0))
    plan = getattr(np.sqrt(x[x > 0]) * 2, name)().explain()
    assert plan.count("parallel for") == 1
    assert "appender" not in plan


def test_broadcasting_before_the_length_is_known():
    array = numbered((3, 2))
    for function in (
        lambda a: a - a.max(0),
        lambda a: a * a.sum(1, keepdims=True),
        lambda a: a.sum(1, keepdims=True) + np.arange(4),
    ):
        same(function(unknown(array)), function(array))
    with refused(ValueError, "persist the array first"):
        unknown(array[0]) + array


def test_float32_adds_accurately():
    same(sw.lazy(np.broadcast_to(np.float32(1), 2**25 + 4)).sum(), np.float32(2**25 + 4))


@given(data=st.data(), shape=SHAPES)
def test_basic_indexing(data, shape):
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    same(sw.lazy(numbered(shape))[key], numbered(shape)[key])
    same(sw.lazy(numbered(shape)).T, numbered(shape).T)


@given(data=st.data(), length=st.integers(0, 6), rest=st.sampled_from([(), (2,)]))
def test_slices_of_a_length_that_is_not_known(data, length, rest):
    bounds = st.none() | st.integers(-8, 8) | st.sampled_from([-(2**70), 2**70])
    array = numbered((length, *rest))
    for _ in range(20):
        key = slice(data.draw(bounds), data.draw(bounds), data.draw(bounds.filter(lambda step: step != 0)))
        same(unknown(array)[key], array[key])


@pytest.mark.parametrize("make", [sw.lazy, unknown])
@pytest.mark.parametrize("shape", [(4,), (4, 3)])
def test_masks_and_arrays_of_indices(make, shape):
    array = numbered(shape)
    for key in ([3, -1, 0], np.uint8([[1], [2]]), [], [True, False, True, True], array % 2 == 0, -1):
        same(make(array)[key], array[key])
    for key in (4, [0, -5], np.uint64([2**64 - 1])):
        with refused(IndexError, "outside an axis of length 4"):
            make(array)[key].evaluate()


def test_bad_indices():
    x = sw.lazy(numbered((2, 3)))
    with refused(IndexError, "too many"):
        x[0, 0, 0]
    with refused(IndexError, "mask of shape"):
        x[[True]]
    with refused(TypeError, "takes integers"):
        x[0.5]
    with refused(IndexError, "3 is outside an axis of length 3"):
        x[:, [0, 3]].evaluate()
    with refused(ValueError, "step cannot be zero"):
        x[::0]
    with refused(ValueError, "6 elements do not fill"):
        x.reshape(4, -1)


FUNCTIONS = {
    "where": lambda a: np.where(a > 1, a, -1),
    "where, promoted": lambda a: np.where(a, np.float32(0.5), a),
    "clip": lambda a: np.clip(a, -1, 2),
    "round": lambda a: np.round(a / 8, 2),
    "round to tens": lambda a: np.round(a * 5, -1),
    "cumsum": np.cumsum,
    "cumprod": np.cumprod,
    "running maximum": np.maximum.accumulate,
    "add.reduce": np.add.reduce,
    "sort": np.sort,
    "argsort": lambda a: np.argsort(a, kind="stable"),
    "unique": np.unique,
    "unique counts": lambda a: np.unique(a, return_counts=True)[1],
    "isin": lambda a: np.isin(a, [2, 2, -1, 1000]),
    "concatenate": lambda a: np.concatenate([a, a[::2] * 0.5, [7]]),
    "count_nonzero": lambda a: np.int64(0) + np.count_nonzero(a),
    "flatnonzero": np.flatnonzero,
    "dot": lambda a: a @ a,
    "outer product times a vector": lambda a: (a[:, None] * a) @ a,
    "nansum": np.nansum,
    "astype": lambda a: (a > 0).astype("u1"),
    "broadcast_to": lambda a: np.broadcast_to(a, (2, len(a))),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@given(
    array=st.sampled_from(["i1", "i8", "f4", "f8"]).flatmap(lambda dtype: small(dtype, st.integers(0, 12)))
)
def test_a_numpy_function(name, array):
    same(FUNCTIONS[name](sw.lazy(array)), FUNCTIONS[name](array))


def test_bincount_and_nanmean():
    bins, weights = np.array([1, 4, 1], "u1"), np.array([0.5, np.nan, 2])
    same(np.bincount(sw.lazy(bins), minlength=7), np.bincount(bins, minlength=7))
    same(np.bincount(sw.lazy(bins), weights), np.bincount(bins, weights))
    same(np.nanmean(sw.lazy(weights)), np.nanmean(weights))


def test_into_a_buffer():
    array = np.arange(6.0)
    x, buffer = sw.lazy(array), np.zeros(6)
    assert (x + 1).evaluate(out=buffer) is buffer
    same(buffer, array + 1)
    same(x[x > 3].evaluate(out=buffer), [4.0, 5])
    same(x.evaluate(out=np.zeros(12, "f4")[::2]), np.float32(array))
    same(x.sum().evaluate(out=np.zeros(())), np.array(15.0))
    with refused(ValueError, r"has the shape \(5,\)"):
        x.evaluate(out=np.zeros(5))
    with refused(IndexError, "room for 2"):
        x[x > 0].evaluate(out=np.zeros(2))
    with refused(TypeError, "can hold float64"):
        x.evaluate(out=np.zeros(6, int))
    with refused(ValueError, "read-only"):
        x.evaluate(out=np.broadcast_to(0.0, 6))


def test_a_buffer_may_be_an_input():
    array = np.arange(100_000)
    (sw.lazy(array[::-1]) + 1).evaluate(out=array)
    same(array, np.arange(100_000, 0, -1))


def test_a_result_shares_memory_with_no_input_and_no_later_result():
    array = np.arange(5)
    held = (sw.lazy(array) + 1).persist()
    for value in (sw.lazy(array), sw.lazy(array)[1:], held):
        before = value.evaluate().copy()
        value.evaluate()[:] = -1
        same(value, before)


def test_results_share_no_memory_with_each_other():
    q, matrix = sw.arange(5) * 2, sw.from_dense(np.eye(3)) * 2
    first, (second, _), one, other = sw.evaluate(q[1:], sw.lazy((q[:-1], 1)), matrix, matrix)
    first += 100
    one.indices[:] = 0
    same(second, [0, 2, 4, 6])
    same(other.indices, np.int32([0, 1, 2]))


def test_a_broadcast_stores_nothing():
    table = np.arange(10.0**6).reshape(1000, 1000)
    same(
        ((sw.lazy(table) - table[0]) @ np.ones(1000)).evaluate(memory_limit="1MB"), (table - table[0]).sum(1)
    )


def test_calls_that_numpy_takes_at_its_edges():
    array = np.uint8([0, 5, 200])
    for function in (
        lambda a: np.logical_and(a, 2),
        lambda a: a.clip(-1, 300),
        lambda a: np.clip(a, max=9),
        lambda a: np.take(a, [True, False]),
        lambda a: np.isin(a, []),
    ):
        same(function(sw.lazy(array)), function(array))
    with refused(ValueError, "has 3 elements, and its shape needs 5"):
        np.add(unknown(array), 1, out=np.zeros(5))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5])
def test_channels_that_lie_side_by_side(dtype, channels):
    pixels = np.random.default_rng(0).integers(50, size=(3, 37, channels)).astype(dtype)
    weights = np.arange(channels, dtype="f4")
    same((sw.lazy(pixels) @ weights).evaluate(), pixels @ weights)
    same((sw.lazy(pixels)[..., -1] + 1).evaluate(), pixels[..., -1] + 1)
    same((sw.lazy(pixels) * weights).evaluate(), pixels * weights)
    same((sw.lazy(pixels)[..., ::-1] > 20).evaluate(), pixels[..., ::-1] > 20)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_many_small_products_on_several_threads(dtype):
    random = np.random.default_rng(0)
    left, right = (random.integers(9, size=shape).astype(dtype) for shape in [(8000, 12, 16), (16, 12)])
    product, expected = sw.lazy(left) @ right, left @ right
    assert sum(not np.array_equal(product.evaluate(threads=4), expected) for _ in range(100)) == 0
