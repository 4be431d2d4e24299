"""Totals that do not depend on how their values are grouped, on every back end."""

from functools import reduce

import numpy as np
import pytest
import spotweld as sw
from python_support import same

pytestmark = pytest.mark.usefixtures("device")

L = sw.lazy


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_product_overflows_only_if_the_exact_one_does(dtype):
    assert L(np.arange(1000, dtype=dtype)).prod().evaluate() == 0
    turns = np.tile(np.array([2, 0.5], dtype), 20_000)
    same(L(turns).cumprod(), turns.cumprod())
    same(L(turns).prod(), turns.prod())
    same(L(np.sort(turns)).prod(), turns.prod())
    same(L(np.sort(turns)).reshape(-1, 2).prod(0), np.ones(2, dtype))
    same(L(np.sort(turns)).group_by(np.arange(len(turns)) % 2).prod().field(1), np.ones(2, dtype))
    assert L(np.ma.masked_equal(np.append(np.sort(turns), 7), 7)).prod().evaluate() == 1


def test_products_at_the_ends_of_the_range():
    for values in (
        [1e300, 1e300],
        [-1e-300, 1e-300],
        [5e-324, 2.0**1000],
        [1e-160, 1e-160],
        [np.inf, 0],
        [np.nan],
        [],
    ):
        with np.errstate(all="ignore"):
            expected = np.prod(values)
        ours = L(np.array(values, "f8")).prod().evaluate()
        same(ours, expected)
        assert np.isnan(ours) or np.signbit(ours) == np.signbit(expected)


@pytest.mark.parametrize("commutative", [False, True])
def test_a_reduction_starts_from_its_identity_once(commutative):
    ones = np.ones(300_000, "i8")
    assert L(ones).reduce(lambda a, b: a + b, 10, commutative=commutative).evaluate() == len(ones) + 10
    assert L(ones[:0]).reduce(lambda a, b: a + b, 10, commutative=commutative).evaluate() == 10


@pytest.mark.parametrize("kind", ["associative", "commutative"])
def test_so_does_every_builder(kind):
    ones, op = np.ones(50_000, "i8"), f"{kind}(10L, |a, b| a + b)"
    same(sw.expression(f"scan(v, {op})", v=ones), ones.cumsum() + 10)
    keys = np.arange(len(ones)) % 2
    same(sw.expression(f"reducebykey(zip(k, v), {op})", k=keys, v=ones).field(1), np.array([25_010, 25_010]))
    into = f"result(for(zip(k, v), vecmerger[i64, {op}]([1L, 2L, 3L]), |b, i, x| merge(b, x)))"
    same(sw.expression(into, k=keys, v=ones), np.array([25_001, 25_002, 3]))


def test_a_start_that_absorbs_what_came_before():
    maps = np.random.default_rng(0).integers(1, 4, (50_000, 2)) * [2, 1] - [1, 0]

    def compose(a, b):
        return a[0] * b[0], a[1] * b[0] + b[1]

    expected = reduce(lambda a, b: tuple(n % 2**64 for n in compose(a, b)), maps.tolist(), (0, 0))
    ours = sw.zip(*maps.T.astype("u8")).reduce(compose, (0, 0)).evaluate()
    assert tuple(map(int, ours)) == expected
