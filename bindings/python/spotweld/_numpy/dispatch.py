"""What the stand-ins for NumPy's functions share: how one is registered, and how it reads its arguments."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._array import Array
from .._core import Tensor
from .._interchange.inputs import array_term
from .._terms import Term, known
from .._types import integer
from ..errors import InvalidValueError, OutOfRangeError
from .calls import NUMPY_FUNCTIONS

_F = TypeVar("_F", bound=Callable[..., Any])

Integers = int | Sequence[int]


def stands_for(*functions: Callable[..., Any]) -> Callable[[_F], _F]:
    def note(ours: _F) -> _F:
        NUMPY_FUNCTIONS.update(dict.fromkeys(functions, ours))
        return ours

    return note


def as_array(given: Any) -> Array:
    """A lazy array is itself, so that a view of the result is a view of it."""
    return given if isinstance(given, Array) else Array.of(array_term(given))


def from_tensor(tensor: Tensor) -> Array:
    return Array.of(Term.of(tensor))


def each(ufunc: np.ufunc, *operands: Any) -> Array:
    """A ufunc, whose result is lazy even if no operand is."""
    return as_array(ufunc(*operands))


def integers(name: str, given: Any, low: int = -(2**63)) -> list[int]:
    """An argument that is one integer, or several."""
    several = isinstance(given, Sequence) or (isinstance(given, np.ndarray) and given.ndim > 0)
    return [integer(name, one, low) for one in (given if several else [given])]


def axis_in(operation: str, axis: int, count: int) -> int:
    if not -count <= integer("axis", axis) < count:
        raise OutOfRangeError(f"{operation}: axis {axis} is outside {count} axes")
    return int(axis) % count


def axes_in(operation: str, axes: Integers | None, count: int) -> list[int]:
    """From 0 up, in the order given. None means all."""
    if axes is None:
        return list(range(count))
    found = [axis_in(operation, axis, count) for axis in integers("axis", axes)]
    if len(set(found)) < len(found):
        raise InvalidValueError(f"{operation}: an axis is given twice in {axes}")
    return found


def extent_of(operation: str, array: Array, axis: int) -> int:
    return known(operation, (array.shape[axis],))[0]


def on_axis(axis: int, part: Any) -> tuple[Any, ...]:
    """The key that takes `part` of an axis from 0 up."""
    return (*[slice(None)] * axis, part)


def with_axis(operation: str, given: Any, axis: int | None) -> tuple[Array, int]:
    """An array and an axis from 0 up. With no axis, the elements are in one."""
    array = as_array(given)
    return (array.ravel(), 0) if axis is None else (array, axis_in(operation, axis, array.ndim))


def expect_axes(operation: str, array: Array, *counts: int) -> None:
    if array.ndim not in counts:
        wanted = " or ".join(map(str, counts))
        raise InvalidValueError(f"{operation}: takes an array whose ndim is {wanted}, not {array.ndim}")
