"""The namespace of the array API standard, and the arrays that are made from nothing."""

import numpy as np
import pytest
import spotweld as sw
from array_strategies import expect_alike
from python_support import refused, same
from spotweld._arrays.ufuncs import _BODIES
from spotweld._numpy.calls import NUMPY_FUNCTIONS

xp = sw.lazy([0]).__array_namespace__()


def test_each_of_numpys_functions_there_has_a_stand_in():
    functions = [getattr(xp, name) for name in xp.__all__ if getattr(xp, name) is getattr(np, name)]
    lacking = [
        function.__name__
        for function in functions
        if callable(function) and not isinstance(function, type)
        if function not in NUMPY_FUNCTIONS and function.__name__ not in _BODIES
    ]
    assert len(functions) > 130
    assert lacking == ["isdtype"]  # It takes no array.


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.zeros((2, 9)),
        lambda xp: xp.ones(3, dtype=xp.int8),
        lambda xp: xp.full((2, 0, 3), True),
        lambda xp: xp.full((), 2.5, dtype=xp.float32),
        lambda xp: xp.arange(5),
        lambda xp: xp.arange(9, -4, -3, dtype=xp.int16),
        lambda xp: xp.arange(0.5, 2, 0.25),
        lambda xp: xp.arange(3, 1),
        lambda xp: xp.linspace(-1, 2, 7, endpoint=False),
        lambda xp: xp.linspace(-1, 2, 9, dtype=xp.int32),
        lambda xp: xp.eye(3, 11, k=2),
        lambda xp: xp.asarray([[1, 2]], dtype=xp.float32).mT,
        lambda xp: xp.from_dlpack(np.arange(3), copy=True),
        lambda xp: xp.meshgrid(xp.arange(2), xp.ones(3)),
        lambda xp: xp.std(xp.arange(6.0), correction=1),
        lambda xp: xp.unique_all(xp.asarray([3, 1, 3])).counts,
        lambda xp: xp.astype(xp.expand_dims(xp.arange(3), axis=1), xp.uint8),
    ],
)
def test_a_call_gives_what_numpys_does(call):
    expect_alike(call(xp), call(np), "cpu")


def test_what_only_the_standard_has():
    x = xp.asarray([1, 3, 2])
    same(xp.sort(x, descending=True), [3, 2, 1])
    same(xp.argsort(x, descending=True), [1, 2, 0])
    assert (xp.result_type(x, xp.float32), xp.can_cast(x, xp.int8), xp.iinfo(x.dtype).bits) == (
        "f8",
        False,
        64,
    )
    assert x.to_device(xp.__array_namespace_info__().default_device()) is x
    assert list(xp.__array_namespace_info__().dtypes(kind="real floating")) == ["float32", "float64"]
    with refused(ValueError, "no version '2019.12'"):
        x.__array_namespace__(api_version="2019.12")


def test_numpy_makes_arrays_that_are_like_a_lazy_one():
    x = sw.lazy([0])
    total = (np.ones((10**4, 10**3), like=x) + np.arange(10**3, like=x)).sum()
    assert total.evaluate(memory_limit="1MB") == 10**4 * 500_500
