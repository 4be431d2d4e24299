"""The types that libraries have registered."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .errors import TypeMismatchError

_T = TypeVar("_T")


class Codec(NamedTuple):
    encode: Callable[[Any], object] | None
    decode: Callable[[Any], object] | None


_CODECS: dict[type, Codec] = {}


def register(
    cls: type[_T], *, encode: Callable[[_T], object] | None = None, decode: Callable[[Any], _T] | None = None
) -> None:
    """Lets objects of `cls`, and of its subclasses, go in and out of lazy graphs.

    `encode` gives anything that `lazy` takes, such as a tuple of arrays. `decode` is given what that
    evaluates to, and makes an object of it again. A later call replaces an earlier one.
    """
    if not isinstance(cls, type):
        raise TypeMismatchError(f"register: takes a class, not a {type(cls).__name__}")
    _CODECS[cls] = Codec(encode, decode)


def registered(cls: type) -> tuple[type, Codec] | None:
    """The nearest of a class and its bases that has a codec."""
    for base in cls.__mro__:
        if base in _CODECS:
            return base, _CODECS[base]
    return None


def decoder(cls: type) -> Callable[[Any], Any]:
    found = registered(cls)
    if found is None or found[1].decode is None:
        raise TypeMismatchError(f"decoded_as: no decoder is registered for {cls.__name__}")
    return found[1].decode
