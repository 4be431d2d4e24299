"""Sorts, division, maths and argmax on the CPU, at the lengths and values where their code changes."""

import numpy as np
import pytest
import spotweld as sw

L = sw.lazy
INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def same_bits(ours, expected):
    ours = np.asarray(ours)
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(ours.view(f"u{ours.itemsize}"), expected.view(f"u{ours.itemsize}"))


def any_bits(random, count, dtype):
    return np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype).copy()


def spreads(count, dtype):
    """Numbers that are spread in ways that a radix pass finds easy or hard."""
    random = np.random.default_rng(count)
    anything = any_bits(random, count, dtype)
    few = random.integers(0, 5, count).astype(dtype)
    bits = anything.view(f"u{anything.itemsize}")
    close = (bits[:1] ^ (bits & 127)).view(dtype)
    yield from (anything, few, close, np.zeros(count, dtype), np.sort(anything)[::-1])
    yield np.where(random.random(count) < 0.05, anything, close)
    yield np.where(random.random(count) < 0.9, few[:1], anything)
    if anything.dtype.kind == "f":
        special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1, -1], dtype)
        yield np.where(random.random(count) < 0.5, random.choice(special, count), anything)


def order_of(x, descending=False):
    if not descending:
        return np.argsort(x, kind="stable")
    return np.argsort(-x if x.dtype.kind == "f" else ~x, kind="stable")


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "u2", "i4", "u4", "i8", "u8"])
def test_sorts_are_stable_and_keep_every_bit(dtype):
    with sw.Context(threads=3):
        for count in (0, 1, 2, 7, 32, 33, 128, 129, 1000, 70_001):
            for descending, x in enumerate(spreads(count, dtype), count):
                order = order_of(x, descending % 2)
                same_bits(L(x).sort(descending=bool(descending % 2)), x[order])
                same_bits(L(x).argsort(descending=bool(descending % 2)), order)


@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_rows_of_every_short_length_are_sorted(dtype):
    for length in [*range(1, 131), 700]:
        for x in spreads(6 * length, dtype):
            rows = x.reshape(6, length)
            order = np.argsort(rows, axis=1, kind="stable")
            same_bits(L(rows).sort(axis=1), np.take_along_axis(rows, order, 1))
            same_bits(L(rows).argsort(axis=1), order)


def test_one_thread_sorts_a_long_array_in_buckets():
    x = any_bits(np.random.default_rng(0), 17_000_000, "i4")
    with sw.Context(threads=1):
        assert np.array_equal(L(x).sort().evaluate(), np.sort(x))


def test_a_sort_of_numbers_compiles_nothing_and_reads_in_place():
    x = np.random.default_rng(0).random(100_001)
    unaligned = np.frombuffer(b"." + x.tobytes(), "f8", offset=1)
    with sw.Context() as context:
        for view in (x, x[::-3], unaligned, np.broadcast_to(x[0], 50_000)):
            same_bits(L(view).sort(), np.sort(view))
            same_bits(L(view).argsort(), order_of(view))
        assert context.statistics()["kernels_compiled"] + context.statistics()["kernels_from_disk"] == 0


def test_a_sort_of_numbers_spills_under_a_limit():
    x = next(spreads(1_000_000, "f8"))
    order = order_of(x)
    weights = np.arange(len(x))
    with sw.Context(memory_limit=8_000_000, threads=2) as context:
        assert (L(x).argsort() * weights).sum().evaluate() == (order * weights).sum()
        assert context.statistics()["bytes_spilled"] > 0


@pytest.mark.parametrize("dtype", ["f8", "i4"])
def test_part_of_a_sort_is_that_of_the_whole(dtype):
    parts = [
        lambda s: s[:100],
        lambda s: s[-100:],
        lambda s: s[::-1][:7],
        lambda s: s[9_990:10_011],
        lambda s: s[10_000],
        lambda s: s[5:15_000],
    ]
    for x in spreads(20_000, dtype):
        order = order_of(x)
        for part in parts:
            same_bits(part(L(x).sort()), np.asarray(part(x[order])))
            same_bits(part(L(x).argsort()), np.asarray(part(order)))


def test_the_head_of_an_argsort_holds_little_memory():
    x = np.random.default_rng(0).random(2_000_000)
    with sw.Context() as context:
        same_bits(np.argsort(L(x) * 2)[::-1][:10], np.argsort(x)[::-1][:10].copy())
        assert context.statistics()["peak_bytes"] < x.nbytes / 4


def edges_of(dtype):
    limits = np.iinfo(dtype)
    near = {sign * 2**bit + step for bit in range(65) for step in (-1, 0, 1) for sign in (1, -1)}
    return np.array(sorted(x for x in near | {7, -7, 100, 86400} if limits.min <= x <= limits.max), dtype)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_is_exact(dtype):
    edges = edges_of(dtype)
    x = np.concatenate([edges, any_bits(np.random.default_rng(0), 1001, dtype)])
    divisors = np.concatenate([edges, x[-20:]])
    with np.errstate(all="ignore"):
        pairs = [(x, divisor) for divisor in divisors]
        pairs.append((np.repeat(x, len(divisors)), np.tile(divisors, len(x))))
        for left, right in pairs:
            quotient, rest = sw.evaluate(L(left) // right, L(left) % right)
            same_bits(quotient, left // right)
            same_bits(rest, left % right)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_power_that_is_a_float_is_exact(dtype):
    bits = np.finfo(dtype).nmant + 1
    cases = [(base, n, base**n) for base in range(-300, 300) for n in range(60) if abs(base) ** n <= 2**bits]
    cases += [(root * root, 0.5, root) for root in range(4000)]
    cases += [(2, n, 2.0**n) for n in range(np.finfo(dtype).minexp - bits + 1, np.finfo(dtype).maxexp)]
    base, exponent, power = np.array(cases, dtype).T.copy()
    same_bits(L(base) ** L(exponent), power)


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1", "i4", "u8"])
def test_argmax_finds_the_first(dtype):
    for count in (1, 9, 1000, 100_000):
        for x in spreads(count, dtype):
            for values in (x, np.where(x == x, x, 1).astype(dtype)):
                found = sw.evaluate(L(values).argmax(), L(values).argmin())
                assert list(found) == [values.argmax(), values.argmin()]
