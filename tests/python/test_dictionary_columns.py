"""A costly function of a dictionary column is worked out for each entry, and gives what each row would."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import spotweld as sw

ROWS = 5000
WORDS = ["Straße 7 ab", "", "7ab", "número 17 ab", "plain", "ab7"]


def column(words, codes, nulls=None):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=nulls), pa.array(words))


def rows_of_steps(profile):
    return [int(line.split()[4]) for line in str(profile).splitlines() if line.startswith("  loop")]


@pytest.mark.parametrize("share_of_nulls", [0, 0.2])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda s: s.like("%7%ab"), lambda s: pc.match_like(s, "%7%ab")),
        (lambda s: s.lower(), pc.utf8_lower),
        (lambda s: s.replace("ab", "c"), lambda s: pc.replace_substring(s, "ab", "c")),
    ],
)
def test_each_entry_is_computed_once(ours, theirs, share_of_nulls):
    random = np.random.default_rng(0)
    nulls = random.random(ROWS) < share_of_nulls
    parts = [column(words, random.integers(0, 6, ROWS), nulls) for words in (WORDS, WORDS[::-1])]
    given = pa.chunked_array(parts)
    profile = sw.Profile()
    found = ours(sw.lazy(given).str).persist(profile=profile)
    assert pa.array(found).to_pylist() == theirs(given.cast(pa.string())).to_pylist()
    assert set(rows_of_steps(profile)) == {2 * len(WORDS)}


def test_an_entry_that_no_row_has_may_be_bad():
    words = ["12", "twelve", "-3"]
    codes = np.resize([0, 2], ROWS)
    assert sw.lazy(column(words, codes)).astype("i8").sum().evaluate() == 9 * ROWS // 2
    codes[4321] = 1
    with pytest.raises(sw.Error, match="4321"):
        sw.lazy(column(words, codes)).astype("i8").sum().evaluate()


def test_an_entry_that_no_row_has_may_never_end():
    words = sw.lazy(column(["abc", ""], np.zeros(ROWS, np.int32)))
    doublings = "sum(map(v, |s| iterate({len(bytes(s)), 0L}, |n| {{n.$0 * 2L, n.$1 + 1L}, n.$0 < 9L}).$1))"
    assert sw.expression(doublings, v=words).evaluate(timeout=60) == 3 * ROWS


def test_a_short_column_is_computed_by_row():
    profile = sw.Profile()
    found = sw.lazy(column(WORDS, [2, 3])).str.like("7%").evaluate(profile=profile)
    assert list(found) == [True, False]
    assert not any(rows_of_steps(profile))
