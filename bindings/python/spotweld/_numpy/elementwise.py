"""NumPy's functions that go by element but are no ufuncs, and the ufuncs that give two results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._arrays.ufuncs import promoted
from .._interchange.inputs import array_term
from .._terms import cast_term, combined, each_element
from .._types import numeric_dtype, type_of
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import as_array, each, stands_for


def where(condition: Any, if_true: Any, if_false: Any) -> Array:
    """As `np.where`.

    None is a null, and a null condition is false. In a traced function, only one side runs.
    """
    test = array_term(condition)
    numeric_dtype("where", test.type)
    terms = [cast_term(test, type_of(bool)), *promoted([if_true, if_false])]
    return Array.of(combined("where", terms, _core.choose))


def as_floats(given: Any) -> Array:
    """Floats stay as they are, and other numbers become float64."""
    array = as_array(given)
    return array if array.dtype.kind == "f" else array.astype("f8")


@stands_for(np.select)
def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Array:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise InvalidValueError(f"select: there are {len(condlist)} conditions for {len(choicelist)} choices")
    *choices, chosen = map(Array.of, promoted([*choicelist, default]))
    for condition, choice in zip(condlist[::-1], choices[::-1], strict=True):
        if as_array(condition).dtype != bool:
            raise TypeMismatchError(f"select: a condition must hold bools, not {as_array(condition).dtype}")
        chosen = where(condition, choice, chosen)
    return chosen


@stands_for(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    b = float(b) if type(b) in (int, float) else as_floats(b)
    is_near: Array = (abs(each(np.subtract, a, b)) <= atol + rtol * abs(b)) & np.isfinite(b)
    is_close = is_near | each(np.equal, a, b)
    return is_close | (each(np.isnan, a) & np.isnan(b)) if equal_nan else is_close


@stands_for(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    return _isclose(a, b, rtol, atol, equal_nan).all()


@stands_for(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Array:
    left, right = as_array(a1), as_array(a2)
    if left.ndim != right.ndim or any(
        None not in pair and pair[0] != pair[1] for pair in zip(left.shape, right.shape, strict=True)
    ):
        return as_array(False)
    if None in (left.size, right.size):
        raise InvalidValueError("array_equal: a length is not known yet; persist the array first")
    is_same = left == right
    return (is_same | (each(np.isnan, left) & np.isnan(right)) if equal_nan else is_same).all()


@stands_for(np.nan_to_num)
def _nan_to_num(
    x: Array, copy: bool = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    if x.dtype.kind != "f":
        return x.copy() if copy else x
    number, most = x.dtype.type, np.finfo(x.dtype).max
    finite = where(x == np.inf, number(most if posinf is None else posinf), x)
    finite = where(x == -np.inf, number(-most if neginf is None else neginf), finite)
    finite = where(np.isnan(x), number(nan), finite)
    if copy or not x.ndim:
        return finite
    x[...] = finite
    return x


@stands_for(np.isposinf)
def _isposinf(x: Array) -> Array:
    return x == np.inf


@stands_for(np.isneginf)
def _isneginf(x: Array) -> Array:
    return x == -np.inf


@stands_for(np.fix)
def _fix(x: Array) -> Array:
    return each(np.trunc, x)


@stands_for(np.polyval)
def _polyval(p: Any, x: Any) -> Array:
    coefficients, points = p if isinstance(p, Array) else np.asarray(p), as_array(x)
    total = as_array(np.zeros_like(points))
    for degree in range(len(coefficients)):
        total = total * points + coefficients[degree]
    return total


@stands_for(np.divmod)
def _divmod(x1: Any, x2: Any, /) -> tuple[Array, Array]:
    return each(np.floor_divide, x1, x2), each(np.remainder, x1, x2)


@stands_for(np.modf)
def _modf(x: Array, /) -> tuple[Array, Array]:
    floats = each(np.copysign, x, x)  # This has the type that NumPy computes in.
    whole = each(np.trunc, floats)
    return each(np.copysign, where(np.isinf(floats), 0, floats - whole), floats), whole


@stands_for(np.frexp)
def _frexp(x: Array, /) -> tuple[Array, Array]:
    floats = each(np.copysign, x, x)
    term = cast_term(floats._term, type_of(floats.dtype))
    fraction, exponent = (Array.of(each_element("frexp", f"frexp(x).${i}", x=term)) for i in (0, 1))
    return fraction.astype(floats.dtype), exponent


@stands_for(np.sinc)
def _sinc(x: Array) -> Array:
    angle = np.pi * as_floats(x)
    return where(angle == 0, 1, np.sin(angle) / angle)
