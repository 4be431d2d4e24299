"""Version 1 of the shingles, written from docs/formats.md."""

import re
import string

WIDE_SPACES = [0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]
SEPARATORS = [*string.whitespace, *string.punctuation, *map(chr, WIDE_SPACES)]
SEPARATOR = re.compile(b"|".join(re.escape(separator.encode()) for separator in SEPARATORS))
CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)


def units(text, characters=False):
    words = [word for word in SEPARATOR.split(text.lower()) if word]
    return [one for word in words for one in CHARACTER.findall(word)] if characters else words


def runs(items, size=5):
    return [tuple(items[i : i + size]) for i in range(max(len(items) - size + 1, 1))] if items else []


def mix(x):
    x %= 2**32
    x = (x ^ x >> 16) * 0x7FEB352D % 2**32
    x = (x ^ x >> 15) * 0x846CA68B % 2**32
    return x ^ x >> 16


def hashes(text, size=5, characters=False):
    hashed = [sum(mix(256 * i + byte) for i, byte in enumerate(unit, 1)) for unit in units(text, characters)]
    return [mix(sum(mix(one + j * 0x9E3779B9) for j, one in enumerate(run, 1))) for run in runs(hashed, size)]
