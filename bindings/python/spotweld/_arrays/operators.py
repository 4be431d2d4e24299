"""Python's operators, as NumPy's ufuncs."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from .._types import DType

_T = TypeVar("_T", bound="Operators")


def _unary(ufunc: np.ufunc) -> Callable[[_T], _T]:
    return lambda self: self._operate(ufunc, self)


def _forward(ufunc: np.ufunc) -> Callable[[_T, Any], _T]:
    return lambda self, other: self._operate(ufunc, self, other)


def _reflected(ufunc: np.ufunc) -> Callable[[_T, Any], _T]:
    return lambda self, other: self._operate(ufunc, other, self)


def _augmented(ufunc: np.ufunc) -> Callable[[_T, Any], _T]:
    return lambda self, other: self._operate_in_place(ufunc, other)


class Operators:
    @property
    def dtype(self) -> DType:
        """That of the elements."""
        raise NotImplementedError

    def _operate(self, ufunc: np.ufunc, *operands: Any) -> Self:
        raise NotImplementedError

    def _operate_in_place(self, ufunc: np.ufunc, other: Any) -> Self:
        return self._operate(ufunc, self, other)

    __add__, __radd__ = _forward(np.add), _reflected(np.add)
    __sub__, __rsub__ = _forward(np.subtract), _reflected(np.subtract)
    __mul__, __rmul__ = _forward(np.multiply), _reflected(np.multiply)
    __truediv__, __rtruediv__ = _forward(np.divide), _reflected(np.divide)
    __floordiv__, __rfloordiv__ = _forward(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _forward(np.remainder), _reflected(np.remainder)
    __pow__, __rpow__ = _forward(np.power), _reflected(np.power)
    __and__, __rand__ = _forward(np.bitwise_and), _reflected(np.bitwise_and)
    __or__, __ror__ = _forward(np.bitwise_or), _reflected(np.bitwise_or)
    __xor__, __rxor__ = _forward(np.bitwise_xor), _reflected(np.bitwise_xor)
    __lshift__, __rlshift__ = _forward(np.left_shift), _reflected(np.left_shift)
    __rshift__, __rrshift__ = _forward(np.right_shift), _reflected(np.right_shift)
    __iadd__, __isub__ = _augmented(np.add), _augmented(np.subtract)
    __imul__, __itruediv__ = _augmented(np.multiply), _augmented(np.divide)
    __ifloordiv__, __imod__ = _augmented(np.floor_divide), _augmented(np.remainder)
    __ipow__, __iand__ = _augmented(np.power), _augmented(np.bitwise_and)
    __ior__, __ixor__ = _augmented(np.bitwise_or), _augmented(np.bitwise_xor)
    __ilshift__, __irshift__ = _augmented(np.left_shift), _augmented(np.right_shift)
    __lt__, __le__ = _forward(np.less), _forward(np.less_equal)
    __gt__, __ge__ = _forward(np.greater), _forward(np.greater_equal)
    __eq__, __ne__ = _forward(np.equal), _forward(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __divmod__(self, other: Any) -> tuple[Self, Self]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Self, Self]:
        return other // self, other % self
