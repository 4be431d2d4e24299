"""The functions of strings."""

from typing import Any

from ._array import Array
from ._inputs import retyped_if_blank, term
from ._logical import plain_values
from ._terms import Term, each_element


class Strings:
    """What `array.str` gives. Positions count characters, and a null gives null."""

    def __init__(self, strings: Term) -> None:
        self._strings = Term(plain_values(retyped_if_blank(strings, "str")), strings.shape)

    def _call(self, function: str, *others: Any) -> Array:
        named = dict(zip("xyz", [self._strings, *map(term, others)], strict=False))
        found = each_element(function, f"{function}({', '.join(named)})", **named)
        return Array(found.node, (None,)) if found.type.is_vector and not found.shape else Array.of(found)

    def len(self) -> Array:
        """The number of code points, and not of bytes."""
        return self._call("charlen")

    def startswith(self, prefix: Any) -> Array:
        """`prefix` is plain text: one string, or an array with one for each element."""
        return self._call("startswith", prefix)

    def endswith(self, suffix: Any) -> Array:
        """`suffix` is plain text: one string, or an array with one for each element."""
        return self._call("endswith", suffix)

    def contains(self, part: Any) -> Array:
        """`part` is plain text, and not a pattern."""
        return self._call("contains", part)

    def find(self, part: Any) -> Array:
        """The first position of `part`, or -1."""
        return self._call("find", part)

    def substring(self, start: Any, count: Any) -> Array:
        """Up to `count` characters from position `start`. A negative number counts as 0."""
        return self._call("substring", start, count)

    def split(self, separator: Any = None) -> Array:
        """With no separator, the runs between ASCII white space."""
        return self._call("words") if separator is None else self._call("split", separator)

    def lower(self) -> Array:
        """Only ASCII letters change."""
        return self._call("lower")

    def upper(self) -> Array:
        """Only ASCII letters change."""
        return self._call("upper")
