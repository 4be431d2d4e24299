"""Strings that are compared, hashed, sought and copied a word or a register at a time."""

import ctypes
import mmap
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw


@pytest.fixture(autouse=True, params=["quick", "optimized"])
def in_each_tier(request):
    with sw.Context({"spotweld.tier": request.param}):
        yield


def near_misses():
    """Of each length about a word's or a register's, with one byte changed in each place that matters."""
    texts = []
    for length in (*range(19), 31, 32, 33, 63, 64, 65, 130):
        texts.append("a" * length)
        places = {0, 7, 8, 15, 16, length - 1} & set(range(length))
        texts += ["a" * at + odd + "a" * (length - at - 1) for at in places for odd in "\0b"]
    return [*texts, "é", "aaaaaaaé", "\x7f"]


TEXTS = near_misses()


def test_each_pair_compares_and_is_sought_as_in_python():
    pairs = [(left, right) for left in TEXTS for right in TEXTS]
    left, right = (sw.lazy(pa.array(side)) for side in zip(*pairs, strict=True))
    found = sw.expression(
        "map(zip(a, b), |p| {p.$0 == p.$1, compare(p.$0, p.$1), findbytes(bytes(p.$0), bytes(p.$1))})",
        a=left,
        b=right,
    )
    encoded = [(a.encode(), b.encode()) for a, b in pairs]
    expected = [(a == b, (a > b) - (a < b), a.find(b)) for a, b in encoded]
    assert [tuple(row.values()) for row in pa.array(found).to_pylist()] == expected


@pytest.mark.parametrize(
    "keys", [["", "N", "NO", "\0", "1234567"], ["", "N", "12345678", "123456789"], TEXTS]
)
def test_groups_are_counted_as_in_python(keys):
    rows = [keys[i] for i in np.random.default_rng(0).integers(len(keys), size=20_000)]
    counts = sw.expression("reducebykey(map(v, |s| {s, 1L}), +)", v=sw.lazy(pa.array(rows)))
    assert [tuple(row.values()) for row in pa.array(counts).to_pylist()] == list(Counter(rows).items())


@pytest.mark.parametrize("at_end", [False, True])
def test_nothing_is_read_beyond_the_pages_of_the_strings(at_end):
    page = mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    texts = ["ab", "", "abcdefghi", "x" * 40, "abc", ""] * 3
    data = "".join(texts).encode()
    inside = memory[page : 2 * page][slice(-len(data), None) if at_end else slice(len(data))]
    inside[:] = list(data)
    for first in (0, 2 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + first), page, 0) == 0
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    column = sw.lazy(
        pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(inside)])
    )
    assert pa.array(column[column != "ab"]).to_pylist() == [text for text in texts if text != "ab"]
    assert pa.array(column.str.contains("bc")).to_pylist() == ["bc" in text for text in texts]
    assert pa.array(sw.expression("sortby(unique(v), |s| s)", v=column)).to_pylist() == sorted(set(texts))
