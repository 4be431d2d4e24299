"""Rounding, saturation and decimals of a named type, beside Python's exact numbers."""

import itertools
import math
import operator
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw

HALF = Fraction(1, 2)
MODES = {
    "half_away": lambda x: int(x + HALF if x > 0 else x - HALF),
    "half_even": round,
    "truncate": int,
    "ceil": math.ceil,
    "floor": math.floor,
    "away": lambda x: math.ceil(x) if x > 0 else math.floor(x),
    "half_down": lambda x: math.ceil(x - HALF),
    "half_up": lambda x: math.floor(x + HALF),
    "half_toward_zero": lambda x: math.ceil(x - HALF) if x > 0 else math.floor(x + HALF),
    "half_odd": lambda x: round(x + 1) - 1,
}
EXACT = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": Fraction,
    "modulus": lambda x, y: x - int(Fraction(x, y)) * y,
}


def each(body, x, y):
    return pa.array(
        sw.expression(f"map(zip(x, y), |p| let x = p.$0; let y = p.$1; {body})", x=x, y=y)
    ).to_pylist()


def decimals(units, precision, scale):
    return pa.array([Decimal(f"{one}e-{scale}") for one in units], pa.decimal128(precision, scale))


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_of_rounding(mode):
    units, digits = zip(*itertools.product([*range(-1000, 1001, 125), 1, -1], [3, 2, 1, 0, -1]), strict=True)
    call = f'round(x, y, "{mode}")'

    def expected(scale):
        steps = [Fraction(10) ** -count for count in digits]
        return [
            MODES[mode](Fraction(x, 10**scale) / step) * step for x, step in zip(units, steps, strict=True)
        ]

    assert each(call, np.array(units, "i2"), list(digits)) == expected(0)
    assert each(call, np.array(units, "f4"), list(digits)) == expected(0)
    assert each(call, decimals(units, 18, 2), list(digits)) == expected(2)
    assert each(call, decimals(units, 38, 2), list(digits)) == expected(2)


def test_rounding_at_the_ends(device):
    assert each("round(x, y)", [4 * 10**18, 2**63 - 1, -7], [-19, -100, -(2**63)]) == [0, 0, 0]
    assert each("round(x, y)", [2.675, 789.425, -931.55, 0.125], [2, 2, 1, 2]) == [2.67, 789.42, -931.5, 0.13]
    assert each("round(x, y)", [1e300, 5.5, math.inf], [100, -400, -1]) == [1e300, 0, math.inf]
    for x, digits in [
        (np.array([127], "i1"), -1),
        ([2**63 - 1], -1),
        ([5 * 10**18], -19),
        (decimals([10**38 - 1], 38, 0), -1),
    ]:
        for body in ("round(x, y)", f"round(x, {digits})"):
            with pytest.raises(OverflowError, match="round"):
                each(body, x, [digits])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", "u8"])
def test_saturation(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    edges = [
        one for one in [least, least + 1, -2, -1, 0, 1, 2, 3, 7, 8, 63, 64, most - 1, most] if one >= least
    ]
    functions = {name: EXACT[name] for name in ["add", "subtract", "multiply", "divide"]} | {"pow": pow}
    for name, exact in functions.items():
        is_taken = {"divide": bool, "pow": lambda y: 0 <= y < 200}.get(name, lambda y: True)
        pairs = [(x, y) for x in edges for y in edges if is_taken(y)]
        expected = [min(max(int(exact(x, y)), least), most) for x, y in pairs]
        assert each(f"saturating{name}(x, y)", *np.array(pairs, dtype).T) == expected, name


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ((5, 2), (4, 3), (6, 1)),
        ((15, 2), (16, 2), (32, 4)),
        ((20, 6), (9, 0), (38, 10)),
        ((18, 0), (18, 9), (18, 0)),
    ],
)
def test_decimals_of_a_named_type(name, left, right, result):
    random = Random(name)
    xs, ys = (
        [random.choice([-1, 1]) * random.randrange(1, 10 ** random.randint(1, digits)) for _ in range(100)]
        for digits, _ in (left, right)
    )
    most = 10 ** result[0] - 1
    exact = [
        EXACT[name](Fraction(x, 10 ** left[1]), Fraction(y, 10 ** right[1]))
        for x, y in zip(xs, ys, strict=True)
    ]
    units = [min(max(MODES["half_away"](one * 10 ** result[1]), -most), most) for one in exact]
    call = f'decimal_{name}[decimal[{result[0]}, {result[1]}]](x, y, "saturate")'
    assert each(call, decimals(xs, *left), decimals(ys, *right)) == decimals(units, *result).to_pylist()


def test_a_decimal_that_outgrows_128_bits_is_never_wrong(device):
    huge = decimals([10**30], 38, 20)
    with pytest.raises(OverflowError, match="before it is rounded"):
        each('decimal_multiply[decimal[38, 6]](x, y, "saturate")', huge, huge)
    assert each('decimal_multiply[decimal[38, 0]](x, y, "null")', *[decimals([10**30], 38, 0)] * 2) == [None]
    with pytest.raises(ZeroDivisionError):
        each("decimal_divide[decimal[9, 2]](x, y)", [1], [0])


def test_factorials(device):
    counts = list(range(35))
    expected = [math.factorial(n) for n in counts]
    assert each('factorial(x, "null")', decimals(counts, 2, 0), counts) == [*expected[:34], None]
    assert each('factorial(x, "saturate")', counts, counts) == [min(one, 2**63 - 1) for one in expected]
    with pytest.raises(ValueError, match="negative"):
        each('factorial(x, "null")', [-1], [0])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_log1p_is_within_one_ulp(dtype):
    random, info = np.random.default_rng(0), np.finfo(dtype)
    sizes = np.exp2(random.uniform(info.minexp - 20, info.maxexp - 1, 20_000))
    near = random.uniform(-1, 4, 200_000)
    x = np.concatenate([sizes, -sizes[sizes < 1], near, sizes[sizes < 1] - 1, [info.max]]).astype(dtype)
    x = x[x > -1]
    found, exact = np.log1p(sw.lazy(x)).evaluate(), np.log1p(x.astype(np.longdouble))
    assert (abs(found - exact) <= abs(np.spacing(found))).all()
    special = np.log1p(sw.lazy(np.array([0, -0.0, -1, -2, np.inf, -np.inf, np.nan], dtype))).evaluate()
    assert list(map(str, special)) == ["0.0", "-0.0", "-inf", "nan", "inf", "nan", "nan"]
