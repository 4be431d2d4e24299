"""Calling the stand-in for one of NumPy's functions, from NumPy's protocols or as an array's method."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from .._arrays.views import Viewable
from ..errors import InvalidValueError, TypeMismatchError

if TYPE_CHECKING:
    from .._array import Array

NUMPY_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
"""What stands in for each of NumPy's functions, and for methods such as `np.add.reduce`."""

_F = TypeVar("_F", bound=Callable[..., Any])
_NUMPYS_OPTIONS = frozenset(("out", "where", "initial"))


def call_numpy(name: str, key: Callable[..., Any], arguments: Sequence[Any], named: dict[str, Any]) -> Any:
    if key not in NUMPY_FUNCTIONS:
        raise TypeMismatchError(f"{name}: Spotweld lacks this function; evaluate the operands first")
    out = named.pop("out", None)
    try:
        result = NUMPY_FUNCTIONS[key](*arguments, **named)
    except TypeError:
        try:
            inspect.signature(NUMPY_FUNCTIONS[key]).bind(*arguments, **named)
        except TypeError as error:
            raise TypeMismatchError(f"{name}: Spotweld lacks this form of the function: {error}") from None
        raise
    if out is None:
        return result
    outs, results = (one if isinstance(one, tuple) else (one,) for one in (out, result))
    for target, one in zip(outs, results, strict=True):
        if target is not None and np.shape(target) != one.shape and None not in one.shape:
            raise InvalidValueError(
                f"{name}: `out` has the shape {np.shape(target)}, and the result has {one.shape}"
            )
    written = tuple(written_to(name, one, target) for target, one in zip(outs, results, strict=True))
    return written if isinstance(result, tuple) else written[0]


def written_to(operation: str, result: "Array", out: Any) -> Any:
    """A lazy `out` takes the result lazily, and one of NumPy's takes it now."""
    if isinstance(out, Viewable):
        cast("Array", out)._receive(operation, result)
        return out
    return result if out is None else np.broadcast_to(result, np.shape(out)).evaluate(out)  # type: ignore[attr-defined]


def as_method(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "Array", /, *arguments: Any, **named: Any) -> Any:
        return call_numpy(function.__name__, function, (self, *arguments), named)

    method.__doc__ = f"As `np.{function.__name__}`."
    return method


def with_numpys_options(method: _F) -> _F:
    """A call with `out`, `where` or `initial` goes to NumPy's function of the same name."""

    @wraps(method)
    def call(*arguments: Any, **named: Any) -> Any:
        if named and not _NUMPYS_OPTIONS.isdisjoint(named):
            return call_numpy(method.__name__, getattr(np, method.__name__), arguments, named)
        return method(*arguments, **named)

    return cast(_F, call)
