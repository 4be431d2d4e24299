"""Shingles against the written format, on Python's own Unicode tables."""

import random
import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pytest
import shingle_format
import spotweld as sw

ASSIGNED = [
    chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")
]
# Python and utf8proc may know different versions of Unicode, and both know these.
OLD = [one for one in ASSIGNED if unicodedata.ucd_3_2_0.category(one) != "Cn"]
KNOWN = ASSIGNED if unicodedata.unidata_version <= "15.0.0" else OLD


def expect_format(texts, size=5, unit="word", **options):
    given = pa.array(texts, pa.binary() if isinstance(texts[0], bytes) else pa.string())
    found = sw.shingles(given, size, unit, **options).evaluate().tolist()
    for text, hashes in zip(texts, found, strict=True):
        assert hashes == shingle_format.hashes(text, size, unit == "character", **options), ascii(text)


def test_every_character_alone_and_decomposed():
    texts = ["a" + "x".join(KNOWN[start : start + 8]) for start in range(0, len(KNOWN), 8)]
    expect_format(texts, 2)
    apart = [unicodedata.normalize("NFKD", one) for one in KNOWN]
    expect_format([parts for parts, one in zip(apart, KNOWN, strict=True) if parts != one], 1)


def awkward_texts(count):
    """Runs of what composes, what is reordered, and what expands."""
    chance = random.Random(count)
    marks = [one for one in KNOWN if unicodedata.combining(one)]
    mapped = [one for one in KNOWN if unicodedata.decomposition(one)]
    jamo = [*map(chr, range(0x1100, 0x1200)), "가", "각", "ㄱ", "ㅏ"]
    families = [
        marks,
        mapped,
        jamo,
        "aeouAEOU\u03b1\u03b9\u03c9\u0391\u03a3\u03c2<=> \n,ßİǰ",
        "\u0301\u0308\u0323\u0304\u0338\u0345\u0313",
        "ｶかﾞ\u3099語กำ่ํ",
    ]
    texts = []
    for _ in range(count):
        some = chance.sample(families, 3)
        texts.append("".join(chance.choice(chance.choice(some)) for _ in range(chance.randrange(30))))
    return texts


@pytest.mark.parametrize("unit", ["word", "character"])
def test_neighbours_compose_and_change_places(unit):
    expect_format(awkward_texts(5000), 2, unit)


def test_long_texts_of_mixed_scripts_at_64_bits(device):
    texts = awkward_texts(400)
    expect_format(["Plain words, only. " * 150 + " ".join(texts), "".join(texts).replace(" ", "")], bits=64)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("unit", ["word", "character"])
def test_bytes_that_are_not_utf8(unit, version):
    chance = random.Random(1)
    pieces = [one.encode() for one in [*shingle_format.SEPARATORS, *"\u200b\u2027\u3001é語😀"]]
    pieces += [bytes([byte]) for byte in range(256)] + [
        b"\xe2\x80",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
        b"\xe0\x80",
        b"Word",
    ] * 5
    texts = [b"".join(chance.choices(pieces, k=count)) for count in [*range(40), 3000, 5000]]
    expect_format(texts, 3, unit, version=version, bits=64)


@pytest.mark.parametrize("unit", ["word", "character"])
def test_ascii_has_the_hashes_of_version_one(unit):
    chance = random.Random(2)
    texts = [
        "".join(chance.choices([*map(chr, range(128)), "word "], k=count)) for count in (0, 1, 9, 300, 9000)
    ]
    narrow, old, wide = (
        sw.shingles(texts, 5, unit, **options).evaluate().values
        for options in ({}, {"version": 1}, {"bits": 64})
    )
    np.testing.assert_array_equal(narrow, old, strict=True)
    np.testing.assert_array_equal(wide.astype(np.uint32), narrow, strict=True)


@pytest.mark.parametrize(
    ("options", "message"), [({"bits": 16}, "bits is 16"), ({"version": 3}, "version is 3")]
)
def test_other_options_are_refused(options, message):
    with pytest.raises(sw.errors.InvalidValueError, match=message):
        sw.shingles(["a"], **options)
