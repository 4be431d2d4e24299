"""Both versions of the shingles, written from docs/formats.md on Python's own Unicode tables."""

import functools
import re
import string
import sys
import unicodedata

WIDE_SPACES = [0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]
SEPARATORS = [*string.whitespace, *string.punctuation, *map(chr, WIDE_SPACES)]
SEPARATOR = re.compile(b"|".join(re.escape(separator.encode()) for separator in SEPARATORS))
CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)


UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u19e0-\u19ff\u2e80-\u2fdf\u3005-\u3007\u3021-\u3029\u3031-\u3035"
    "\u3038-\u303c\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\ua9e0-\ua9ff\uaa60-\uaa7f\uf900-\ufaff"
    "\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
UNIT = re.compile(f"[^ {UNSPACED}]+|[^ ]")
WHITE_SPACE = re.compile(f"[{string.whitespace}{''.join(map(chr, WIDE_SPACES))}]+")


@functools.cache
def spaces_for_separators():
    punctuation = (code for code in range(sys.maxunicode) if unicodedata.category(chr(code))[0] == "P")
    return dict.fromkeys([*punctuation, *map(ord, SEPARATORS)], " ")


def folded(text):
    text = text.decode(errors="surrogateescape") if isinstance(text, bytes) else text
    return unicodedata.normalize("NFKC", text).casefold()


def units(text, characters=False, version=2):
    """Each is a sequence of numbers in version 1, and a string in version 2."""
    if version == 1:
        words = [word for word in SEPARATOR.split(text.lower()) if word]
        return [one for word in words for one in CHARACTER.findall(word)] if characters else words
    spaced = folded(text).translate(spaces_for_separators())
    return list(spaced.replace(" ", "")) if characters else UNIT.findall(spaced)


def runs(items, size=5):
    return [tuple(items[i : i + size]) for i in range(max(len(items) - size + 1, 1))] if items else []


def mix(x):
    x %= 2**32
    x = (x ^ x >> 16) * 0x7FEB352D % 2**32
    x = (x ^ x >> 15) * 0x846CA68B % 2**32
    return x ^ x >> 16


def hash_unit(unit):
    codes = unit if isinstance(unit, bytes) else [ord(one) + (ord(one) >> 7) * 0x9E3779B9 for one in unit]
    terms = [mix(256 * i + code) for i, code in enumerate(codes, 1)]
    return sum(terms), sum(mix(term + i) for i, term in enumerate(terms, 1))


def hashes(text, size=5, characters=False, version=2, bits=32):
    def half(run, which):
        return mix(sum(mix(one[which] + j * 0x9E3779B9) for j, one in enumerate(run, 1)))

    hashed = runs([hash_unit(unit) for unit in units(text, characters, version)], size)
    return [half(run, 0) + (half(run, 1) << 32 if bits == 64 else 0) for run in hashed]


def compared(text, size=5, characters=False):
    """The set by which a text is compared with others."""
    found = units(text, characters)
    if len(found) > size:
        return set(zip(*(found[shift:] for shift in range(size)), strict=False))
    return {WHITE_SPACE.sub(" ", folded(text)).strip(" ")} - {""}
