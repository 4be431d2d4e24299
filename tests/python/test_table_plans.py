"""What a user sees of how a table's work was run: profiles, and the batches of a stream."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import spotweld as sw


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    rows = 300_000
    words = pa.array(["", "x", "a town", "the longest name " * 5, None])
    return pa.table(
        {
            "item": random.integers(0, 150_000, rows) << 20,
            "town": words.take(random.integers(0, 5, rows)),
            "price": random.random(rows),
            "count": random.integers(0, 9, rows),
        }
    )


def profile_of(lazy):
    profile = sw.Profile()
    lazy.persist(profile=profile)
    return str(profile)


def test_a_profile_names_operations_and_columns(sales):
    t = sw.lazy(sales)
    assert "group-by of price, town\n" in profile_of(t.group_by("town").agg(total=t["price"].sum()))
    assert "filter of item, count\n" in profile_of(t["item"][t["count"] > 4])
    assert "sort of price\n" in profile_of(t["price"].sort())


def test_a_filtered_table_streams_in_batches_of_its_own(sales):
    sales = pa.concat_tables([sales] * 4).combine_chunks()
    t = sw.lazy(sales)
    found = pa.table(t[t["price"] < 0.7])
    found.validate(full=True)
    assert found["town"].num_chunks > 1
    assert found.cast(sales.schema).equals(sales.filter(pc.less(sales["price"], 0.7)))


def test_a_stream_never_shares_an_array_that_may_change():
    numbers = np.arange(100_000)
    found = pa.chunked_array(pa.table(sw.zip(sw.lazy(numbers))).column(0))
    numbers[:] = 0
    assert pc.sum(found).as_py() == 99_999 * 50_000


@pytest.mark.parametrize("key", ["item", "text"])
def test_many_groups_have_the_same_bits_on_any_threads(sales, key):
    t = sw.lazy(sales.append_column("text", sales["item"].cast(pa.string())))
    queries = [
        t.group_by(key).agg(total=t["price"].sum()),
        t.group_by(key).agg(total=t["count"].sum(), first=("count", "first")),
    ]
    for query in queries:
        first, *others = (pa.table(query.persist(threads=threads)) for threads in (1, 2, 8))
        assert first.num_rows > 100_000
        assert all(first.equals(other) for other in others)


def test_the_extremes_of_strings(sales):
    t = sw.lazy(sales)
    assert (t["town"].min().evaluate(), t["town"].max().evaluate()) == ("", "x")
    assert set(pa.table(t.group_by("count").agg(last=t["town"].max()))["last"].to_pylist()) == {"x"}
