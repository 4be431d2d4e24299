"""Operators and ufuncs beside NumPy's."""

import operator

import numpy as np
import pytest
import spotweld as sw
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from python_support import refused, same
from spotweld._arrays.ufuncs import _BODIES

DTYPES = [np.dtype(code) for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]]
ROUNDED = {
    *[
        "exp",
        "expm1",
        "exp2",
        "log",
        "log1p",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "sinh",
        "cosh",
        "tanh",
        "arcsin",
        "arccos",
        "arctan",
        "arctan2",
    ],
    *[
        "arcsinh",
        "arccosh",
        "cbrt",
        "logaddexp2",
        "arctanh",
        "hypot",
        "logaddexp",
        "power",
        "float_power",
        "deg2rad",
        "radians",
        "rad2deg",
        "degrees",
    ],
}
UNSIGNED_ZEROS = {"minimum", "maximum", "fmin", "fmax", "sign"}
OPERATORS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
    "lt",
    "le",
    "eq",
    "ne",
    "gt",
    "ge",
]


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        most = np.finfo(dtype)
        some = [0, 0.3, 0.5, 1, 1.5, 2.5, 7, 1e10, most.smallest_subnormal, most.max / 64, np.inf]
        return np.array([*some, *(-np.array(some)), np.nan], dtype)
    most = np.iinfo(dtype)
    return np.array([0, 1, 2, 7, 8, 63, 64, most.max, most.min, *([-1, -2, -7] if most.min else [])], dtype)


def check(name, function, *operands):
    """`function` of lazy arrays gives what it does of NumPy's, or is refused alike."""
    lazies = [sw.lazy(one) if isinstance(one, np.ndarray) else one for one in operands]
    with np.errstate(all="ignore"):
        try:
            expected = function(*operands)
        except (TypeError, ValueError, OverflowError) as error:
            kind = next(kind for kind in (TypeError, ValueError, OverflowError) if isinstance(error, kind))
            with refused(kind, "."):
                function(*lazies).evaluate()
            return
        if expected.dtype == np.float16:
            if name in ("nextafter", "spacing"):
                with refused(TypeError, "float16"):
                    function(*lazies)
                return
            expected = function(
                np.float32(operands[0]),
                *(one if name == "ldexp" else np.float32(one) for one in operands[1:]),
            )
    ours = function(*lazies).evaluate()
    if name in ROUNDED and expected.dtype.kind == "f":
        most = np.finfo(expected.dtype)
        slack = most.eps if name.startswith("logaddexp") else most.tiny
        np.testing.assert_allclose(ours, expected, rtol=6 * most.eps, atol=slack, strict=True)
    else:
        same(ours, expected)
    if expected.dtype.kind == "f" and name not in UNSIGNED_ZEROS:
        zeros = (expected == 0) & (ours == 0)
        same(np.signbit(ours)[zeros], np.signbit(expected)[zeros])


def elements(name, dtype):
    """The manual says where three of SLEEF's functions overflow early."""
    bound = {"sinh": 88, "cosh": 88, "log1p": 2.0**120}.get(name)
    return {"min_value": -bound, "max_value": bound} if bound and dtype.kind == "f" else None


@pytest.mark.parametrize("name", sorted(_BODIES))
@given(data=st.data())
def test_a_ufunc_gives_numpys_type_and_values(name, data):
    ufunc = getattr(np, name)
    choices = (
        DTYPES[-2:]
        if name == "reciprocal"
        else DTYPES[-2:] + DTYPES[:1]
        if name in ("sinh", "cosh")
        else DTYPES
    )
    length = data.draw(st.integers(0, 40))
    dtypes = [data.draw(st.sampled_from(choices)) for _ in range(ufunc.nin)]
    check(name, ufunc, *(data.draw(hnp.arrays(one, length, elements=elements(name, one))) for one in dtypes))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "u8"])
@pytest.mark.parametrize("name", sorted(set(_BODIES) - {"reciprocal", "sinh", "cosh"}))
def test_a_ufunc_on_every_pair_of_edge_values(name, dtype):
    ufunc, values = getattr(np, name), edges(np.dtype(dtype))
    check(name, ufunc, *(grid.ravel() for grid in np.meshgrid(*[values] * ufunc.nin)))


@pytest.mark.parametrize("dtype", ["i1", "i8", "u4", "f4", "f8"])
def test_floored_division_and_powers_on_every_back_end(device, dtype):
    a, b = (grid.ravel() for grid in np.meshgrid(*[edges(np.dtype(dtype))] * 2))
    check("floor_divide", operator.floordiv, a, b)
    check("remainder", operator.mod, a, b)
    check("power", operator.pow, a, np.resize(np.arange(9, dtype=dtype), len(a)))
    check("copysign", np.copysign, a, b)


@pytest.mark.parametrize("name", OPERATORS)
@given(
    array=st.sampled_from(DTYPES).flatmap(lambda dtype: hnp.arrays(dtype, 9)),
    number=st.integers(-3, 300) | st.integers(-(2**65), 2**65) | st.floats(-1e3, 1e3) | st.booleans(),
    is_reflected=st.booleans(),
)
@example(array=np.array([False, True]), number=2**63, is_reflected=False)
def test_a_plain_number_takes_the_arrays_type(name, array, number, is_reflected):
    # NumPy's `**` squares bools as int8, where its `power` gives int64.
    function = np.power if name == "pow" and array.dtype == bool else getattr(operator, name)
    check(
        "power" if name == "pow" else name, function, *((number, array) if is_reflected else (array, number))
    )


@pytest.mark.parametrize("name", ["lt", "le", "eq", "ne", "gt", "ge"])
def test_signed_and_unsigned_compare_by_value(name):
    signed, unsigned = np.array([-1, 2**62 + 1, 2**62, 5]), np.array([2**64 - 1, 2**62, 2**62, 6], "u8")
    check(name, getattr(operator, name), signed, unsigned)
    check(name, getattr(operator, name), unsigned, signed)


@given(shapes=hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3, max_dims=3))
def test_shapes_broadcast(shapes):
    a, b = (np.arange(np.prod(shape, dtype=int)).reshape(shape) for shape in shapes.input_shapes)
    same(sw.lazy(a) * 100 + b, a * 100 + b)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_parts_of_a_float(device, dtype):
    floats = edges(np.dtype(dtype))
    for function in (np.frexp, np.modf):
        for ours, expected in zip(function(sw.lazy(floats)), function(floats), strict=True):
            same(ours, expected)
    powers = np.array([0, 1, -1, 127, -149, -150, 276, 1023, -1074, -1075, 2097, -2098, 2**40, -(2**63)])
    check("ldexp", np.ldexp, floats[:, None], powers)
    check("nextafter", np.nextafter, floats[:, None], floats)


def test_the_reciprocal_of_an_integer():
    check("reciprocal", np.reciprocal, np.int8([1, -1, 2, -128]))


def test_shapes_that_do_not_meet():
    x = sw.lazy([1, 2, 3])
    with refused(ValueError, r"add: the shapes \(3,\) and \(2,\)"):
        x + np.zeros(2)
    with refused(ValueError, "length"):
        (x[x > 1] + x).evaluate()
    same(x[x > 1] + np.array([10]), [12, 13])


def test_numpy_hands_its_operators_over():
    a = np.arange(3.0)
    assert isinstance(a + sw.lazy(a), sw.Array)
    assert isinstance(np.float32(2) * sw.lazy(a), sw.Array)
    same(divmod(sw.lazy(a), 2)[1], a % 2)
    same(np.add(sw.lazy(np.int8([100])), 100, dtype="i2"), np.int16([200]))
    a += sw.lazy(a)[::-1]
    same(a, [2.0, 2, 2])


def test_another_number_compiles_nothing():
    x = sw.lazy(np.arange(9.0))
    with sw.Context() as context:
        assert [(x * k + k).sum().evaluate() for k in (1.5, 2.5, 3.5)] == [67.5, 112.5, 157.5]
    assert context.statistics()["programs_planned"] == 1


def test_a_function_that_we_lack_says_so():
    import scipy.special

    x = sw.lazy([1.0])
    for call in (
        np.fft.fft,
        np.linalg.inv,
        scipy.special.gamma,
        scipy.special.log1p,
        np.subtract.reduce,
    ):
        with refused(TypeError, "Spotweld lacks this function"):
            call(x)
    with refused(TypeError, "lacks the argument 'where'"):
        np.add(x, 1, where=[True])
    with refused(TypeError, "sum: Spotweld lacks this form"):
        np.sum(x, 0, None, None)
    with refused(TypeError, "add: takes numbers, not str and i64"):
        sw.lazy(["a"]) + 1
