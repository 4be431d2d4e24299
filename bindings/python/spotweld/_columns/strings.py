"""The functions of strings."""

from typing import Any

from .._array import Array
from .._interchange.inputs import retyped_if_blank
from .._terms import Term
from .._types import choice, type_named
from .accessor import Accessor

# What `str.strip` takes by default.
_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


class Strings(Accessor):
    """What `array.str` gives. Positions count characters, and a null gives null.

    A string or a number among the arguments may also be an array, with one for each element.
    """

    def __init__(self, strings: Term) -> None:
        super().__init__(Term(retyped_if_blank(strings, "str"), strings.shape))

    def len(self) -> Array:
        """The number of code points, and not of bytes."""
        return self._call("charlen")

    def startswith(self, prefix: Any) -> Array:
        """`prefix` is plain text."""
        return self._call("startswith", prefix)

    def endswith(self, suffix: Any) -> Array:
        """`suffix` is plain text."""
        return self._call("endswith", suffix)

    def contains(self, part: Any, *, regex: bool = False) -> Array:
        """`part` is plain text, or else a regular expression."""
        return self._call("regexp_matches" if regex else "contains", part)

    def find(self, part: Any, *, regex: bool = False) -> Array:
        """The first position of `part`, or -1."""
        return self._call("regexp_find" if regex else "find", part)

    def count(self, part: Any, *, regex: bool = False) -> Array:
        """How often `part` occurs, with no overlap."""
        return self._call("regexp_count" if regex else "count_substring", part)

    def like(self, pattern: Any, escape: str = "") -> Array:
        """SQL's LIKE: `%` stands for any characters, and `_` for one."""
        return self._call("like", pattern, escape=escape)

    def ilike(self, pattern: Any, escape: str = "") -> Array:
        """As `like`, with both sides in lower case."""
        return self._call("ilike", pattern, escape=escape)

    def fullmatch(self, pattern: Any) -> Array:
        """Whether the whole string matches a regular expression."""
        return self._call("regexp_full_match", pattern)

    def extract(self, pattern: Any, group: Any = 1) -> Array:
        """That group of a regular expression's first match, or null. Group 0 is the whole match."""
        return self._call("regexp_extract", pattern, group)

    def extract_all(self, pattern: Any, group: Any = 0) -> Array:
        """A list with each match of a regular expression, or a group of each."""
        return self._call("regexp_extract_all", pattern, group)

    def replace(self, part: Any, replacement: Any, *, regex: bool = False) -> Array:
        r"""Each occurrence replaced. With `regex`, `\1` in the replacement stands for the first group."""
        return self._call("regexp_replace" if regex else "replace", part, replacement)

    def substring(self, start: Any, count: Any) -> Array:
        """Up to `count` characters from position `start`. A negative number counts as 0."""
        return self._call("substring", start, count)

    def head(self, count: Any) -> Array:
        """The first `count` characters, or all but the last `-count`."""
        return self._call("left", count)

    def tail(self, count: Any) -> Array:
        """The last `count` characters, or all but the first `-count`."""
        return self._call("right", count)

    def split(self, separator: Any = None, *, regex: bool = False) -> Array:
        """With no separator, the runs between ASCII white space."""
        if separator is None:
            return self._call("words")
        return self._call("regexp_split" if regex else "split", separator)

    def strip(self, characters: Any = None) -> Array:
        """Without those characters at either end, by default white space."""
        return self._call("trim", _WHITE_SPACE if characters is None else characters)

    def lstrip(self, characters: Any = None) -> Array:
        """As `strip`, at the start."""
        return self._call("ltrim", _WHITE_SPACE if characters is None else characters)

    def rstrip(self, characters: Any = None) -> Array:
        """As `strip`, at the end."""
        return self._call("rtrim", _WHITE_SPACE if characters is None else characters)

    def ljust(self, width: Any, fill: Any = " ") -> Array:
        """Filled at the end to `width` characters. A longer string stays whole."""
        return self._call("rpad", width, fill, long="keep")

    def rjust(self, width: Any, fill: Any = " ") -> Array:
        """As `ljust`, filled at the start."""
        return self._call("lpad", width, fill, long="keep")

    def center(self, width: Any, fill: Any = " ") -> Array:
        """As `ljust`, filled on both sides. An odd character goes to the end."""
        return self._call("center", width, fill)

    def cat(self, *others: Any) -> Array:
        """Each string, followed by the others."""
        return self._call("concat", *others)

    def repeat(self, count: Any) -> Array:
        """Each string, so many times."""
        return self._call("repeat", count)

    def reverse(self) -> Array:
        """The code points, last first."""
        return self._call("reverse")

    def lower(self, *, ascii: bool = False) -> Array:
        """Each character gives one character. With `ascii`, only A to Z change."""
        return self._call("lower_ascii" if ascii else "lower")

    def upper(self, *, ascii: bool = False) -> Array:
        """Each character gives one character. With `ascii`, only a to z change."""
        return self._call("upper_ascii" if ascii else "upper")

    def swapcase(self) -> Array:
        """Each letter in the other case."""
        return self._call("swapcase")

    def capitalize(self) -> Array:
        """The first character in upper case, and the rest in lower case."""
        return self._call("capitalize")

    def title(self) -> Array:
        """As `capitalize`, for each run of letters and digits."""
        return self._call("initcap")

    def strptime(self, dtype: Any, format: str, *, errors: str = "raise") -> Array:
        """The dates or times that the strings spell. With `errors="coerce"`, any other string gives null."""
        mismatch = choice("errors", errors, {"raise": "error", "coerce": "null"})
        return self._call(f"strptime[{type_named(dtype).text}]", format, mismatch=mismatch)
