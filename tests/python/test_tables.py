"""Grouping, joining, sorting and windows, beside DuckDB."""

import math
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw
from spotweld.errors import InvalidValueError, MissingKeyError, TypeMismatchError

WORDS = ["", "a", "ab", "tea", "é", "a word of more than eight bytes", "a word of more than nine bytes"]


def random_table(rows, keys=6, seed=0, first_id=0):
    """Every column but `id` has nulls and repeats."""
    random = np.random.default_rng([rows, keys, seed])

    def column(values, kind):
        return pa.array(values, kind, mask=(random.random(rows) < 0.15) | (np.arange(rows) == 0))

    def picks(choices):
        return [choices[i] for i in random.integers(0, len(choices), rows)]

    return pa.table(
        {
            "id": pa.array(random.permutation(rows) + first_id, pa.int64()),
            "k": column(random.integers(-2, keys, rows), pa.int64()),
            "small": column(random.integers(0, 3, rows), pa.int32()),
            "word": column(picks(WORDS), pa.string()),
            "x": column(random.integers(-50, 50, rows) / 4, pa.float64()),
            "price": column(picks([Decimal(n) / 100 for n in range(-300, 900, 7)]), pa.decimal128(15, 2)),
            "day": column(picks([date(2024, 1, 1) + timedelta(n) for n in range(40)]), pa.date32()),
            "flag": column(random.random(rows) < 0.8, pa.bool_()),
        }
    )


def plain(value):
    if isinstance(value, float | Decimal):
        return "nan" if math.isnan(value) else float(f"{float(value):.9g}") + 0 if abs(value) > 1e-9 else 0.0
    return value


def rows_of(table):
    return [tuple(map(plain, row)) for row in zip(*(one.to_pylist() for one in table.columns), strict=True)]


def sql(query, **tables):
    with duckdb.connect(config={"threads": 1}) as connection:
        for name, table in tables.items():
            connection.register(name, table)
        return [tuple(map(plain, row)) for row in connection.sql(query).fetchall()]


def unordered(rows):
    return sorted(rows, key=lambda row: [(one is None, str(one)) for one in row])


def expect_rows(lazy, query, **tables):
    ours, theirs = unordered(rows_of(pa.table(lazy))), unordered(sql(query, **tables))
    assert ours == theirs


MEASURES = {
    ("k", "size"): "count(*)",
    ("word", "count"): "count(word)",
    ("k", "sum"): "sum(k)",
    ("small", "sum0"): "coalesce(sum(small), 0)",
    ("x", "sum"): "sum(x)",
    ("price", "sum"): "sum(price)",
    ("k", "mean"): "avg(k)",
    ("price", "mean"): "avg(price)",
    ("x", "min"): "min(x)",
    ("day", "max"): "max(day)",
    ("price", "min"): "min(price)",
    ("flag", "bool_and"): "bool_and(flag)",
    ("flag", "bool_or"): "bool_or(flag)",
    ("x", "var_samp"): "var_samp(x)",
    ("k", "std_pop"): "stddev_pop(k)",
    ("x", "first"): "first(x) FILTER (x IS NOT NULL)",
    ("day", "last"): "last(day) FILTER (day IS NOT NULL)",
}
HOLISTIC = {
    ("word", "min"): "min(word)",
    ("word", "max"): "max(word)",
    ("word", "first"): "first(word) FILTER (word IS NOT NULL)",
    ("word", "count_distinct"): "count(DISTINCT word)",
    ("x", "count_distinct"): "count(DISTINCT x)",
    ("x", "median"): "median(x)",
    ("k", "quantile", 0.3): "quantile_cont(k, 0.3)",
    ("word", "string_agg", ", "): "string_agg(word, ', ')",
}


@pytest.mark.parametrize("measures", [MEASURES, HOLISTIC], ids=["totals", "holistic"])
@pytest.mark.parametrize("keys", [["k"], ["word", "small"]], ids="+".join)
def test_measures_of_groups(keys, measures):
    for table in random_table(400), random_table(9), random_table(9).slice(0, 0):
        result = sw.lazy(table).group_by(keys).agg(**{f"m{i}": one for i, one in enumerate(measures)})
        query = f"SELECT {', '.join([*keys, *measures.values()])} FROM t GROUP BY ALL"
        expect_rows(result, query, t=table)


@pytest.mark.parametrize("measures", [MEASURES, HOLISTIC], ids=["totals", "holistic"])
def test_measures_of_a_whole_column(measures):
    for table in random_table(300), random_table(300).slice(0, 1):
        t = sw.lazy(table)
        ours = sw.lazy({f"m{i}": t[name].measure(*rest) for i, (name, *rest) in enumerate(measures)})
        row = pa.table(sw.arange(1).map(lambda _, ours=ours: ours))
        assert rows_of(row) == sql(f"SELECT {', '.join(measures.values())} FROM t", t=table)


def test_reductions_of_columns_are_measures():
    table = random_table(200)
    t = sw.lazy(table)
    result = t.group_by("word").agg(
        total=(t["x"] * t["k"]).sum(),
        n=t["x"].count(),
        low=t["day"].min(),
        spread=t["x"].std(ddof=1),
        together=t["x"].measure("corr", t["id"]),
    )
    assert pa.table(result).column_names == ["word", "total", "n", "low", "spread", "together"]
    query = "SELECT word, sum(x * k), count(x), min(day), stddev_samp(x), corr(x, id) FROM t GROUP BY ALL"
    expect_rows(result, query, t=table)


def test_groups_come_as_first_seen_with_their_mode_and_product():
    t = sw.lazy(pa.table({"k": [7, 3, 7, 7, 3, 7], "x": [5, -2, 4, 5, 3, 4]}))
    result = t.group_by(t["k"]).agg(mode=("x", "mode"), product=t["x"].prod())
    assert pa.table(result).to_pydict() == {"key": [7, 3], "mode": [4, -2], "product": [400, -6]}


def test_only_the_whole_sum_of_integers_must_fit():
    most = 2**63 - 1
    t = sw.lazy(pa.table({"k": [0, 0, 0], "fits": [most, most, -most], "beyond": [most, 1, 0]}))
    assert pa.table(t.group_by("k").agg(s=t["fits"].sum()))["s"].to_pylist() == [most]
    for function in "sum", "product":
        with pytest.raises(sw.Error, match=f"{function}: the result does not fit i64"):
            t.group_by("k").agg(s=("beyond" if function == "sum" else "fits", function)).evaluate()


def test_nan_is_the_greatest_number():
    t = sw.lazy(pa.table({"k": [0, 0, 1], "x": [math.nan, 2.0, math.nan]}))
    assert rows_of(pa.table(t.group_by("k").agg(a=("x", "min"), b=("x", "max")))) == [
        (0, 2.0, "nan"),
        (1, "nan", "nan"),
    ]


JOINED = ["id", "k", "word"]


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
@pytest.mark.parametrize("on", [["k"], ["id"], ["word", "k"]], ids="+".join)
def test_joins(on, how):
    small, large = random_table(20).select(JOINED), random_table(150, 9, first_id=8).select(JOINED)
    for left, right in (small, large), (large, small), (small.slice(0, 0), large), (large, small.slice(0, 0)):
        result = sw.lazy(left).join(right, on, how)
        expect_rows(result, f"SELECT * FROM l {how} JOIN r USING ({', '.join(on)})", l=left, r=right)


@pytest.mark.parametrize("how", ["inner", "left", "semi", "anti"])
def test_a_large_side_is_filtered_by_the_keys_of_a_small_one(how):
    small, large = random_table(60, 50_000).select(JOINED), random_table(40_000, 50_000).select(JOINED)
    result = sw.lazy(small).join(large, "k", how)
    assert "vecmerger[u32" in result.explain()
    expect_rows(result, f"SELECT * FROM l {how} JOIN r USING (k)", l=small, r=large)


@pytest.mark.parametrize("how", ["inner", "left"])
def test_keys_that_only_seem_unique(how):
    ids = np.arange(5000)
    ids[4321] = 17
    left, right = pa.table({"id": np.arange(20_000) % 6000}), pa.table({"id": ids, "n": np.arange(5000)})
    expect_rows(
        sw.lazy(left).join(right, "id", how), f"SELECT * FROM l {how} JOIN r USING (id)", l=left, r=right
    )


def test_a_join_names_its_columns_and_compares_keys_by_value():
    left = pa.table({"a": pa.array([1, 2], pa.int8()), "v": ["x", "y"]})
    right = pa.table({"b": pa.array([2, 257], pa.int64()), "v": [0.5, 1.5], "v_right": [True, False]})
    assert pa.table(sw.lazy(left).join(right, "a", right_on="b")).to_pylist() == [
        {"a": 2, "v": "y", "b": 2, "v_right_right": 0.5, "v_right": True}
    ]
    assert pa.table(sw.lazy(left).join(right, [])).num_rows == 4


def test_tables_may_be_chunked_encoded_or_computed():
    table, other = random_table(300), random_table(40, first_id=100).select(["id", "day"])
    encoded = table.set_column(3, "word", table["word"].dictionary_encode())
    chunked = pa.Table.from_batches(table.to_batches(70))
    kept = sw.lazy(table).filter(lambda row: row["id"] >= 0)
    for t in sw.lazy(encoded), sw.lazy(chunked), kept:
        both = t.join(other, "id", "left").sort_by(["word", "id"], limit=200)
        result = both.group_by("word").agg(n=both["day_right"].count(), top=both["x"].max())
        query = """SELECT word, count(d), max(x) FROM (SELECT word, r.day AS d, x FROM l LEFT JOIN r
                   USING (id) ORDER BY word, id LIMIT 200) GROUP BY ALL"""
        expect_rows(result, query, l=table, r=other)


@pytest.mark.parametrize(
    ("keys", "descending", "nulls_first"),
    [
        (["x"], [True], [False]),
        (["word"], [True], [True]),
        (["small", "day", "k"], [False, True, False], [True, False, False]),
        (["word", "x", "price"], [True, False, True], [False, True, False]),
    ],
)
def test_sorts(keys, descending, nulls_first):
    order = ", ".join(
        f"{key} {'DESC' if down else 'ASC'} NULLS {'FIRST' if first else 'LAST'}"
        for key, down, first in zip(keys, descending, nulls_first, strict=True)
    )
    for rows, limit in (100, None), (20_000, None), (0, None), (1000, 7), (5, 7), (5, 0):
        table = random_table(rows) if rows else random_table(3).slice(0, 0)
        table = table.append_column("row", pa.array(np.arange(rows)))
        result = sw.lazy(table).sort_by(keys, descending=descending, nulls_first=nulls_first, limit=limit)
        query = f"SELECT row FROM t ORDER BY {order}, row {'' if limit is None else f'LIMIT {limit}'}"
        assert rows_of(pa.table(result).select(["row"])) == sql(query, t=table)


def test_floats_sort_with_nan_above_infinity():
    x = [0.0, math.nan, -math.inf, -0.0, math.inf, -1.5, -math.nan]
    for kind in pa.float32(), pa.float64():
        t = sw.lazy(pa.table({"x": pa.array(x, kind), "row": range(7)}))
        assert t.sort_by("x", descending=True)["row"].evaluate().tolist() == [1, 6, 4, 0, 3, 5, 2]


def expect_windows(table, window, over, calls):
    ours = pa.table(sw.zip(sw.lazy(table)["id"], *(window.apply(*call) for call in calls)))
    query = f"SELECT id, {', '.join(f'{call} OVER w' for call in calls.values())} FROM t WINDOW w AS ({over})"
    assert [row[0] for row in rows_of(ours)] == table["id"].to_pylist()
    assert unordered(rows_of(ours)) == unordered(sql(query, t=table))


@pytest.mark.parametrize("rows", [1, 300, 20_000])
def test_ranks_and_running_totals_treat_ties_alike(rows):
    table = random_table(rows)
    calls = {(name,): f"{name}()" for name in ("rank", "dense_rank", "percent_rank", "cume_dist")}
    calls |= {("sum", "price"): "sum(price)", ("max", "x"): "max(x)", ("count", "word"): "count(word)"}
    window = sw.lazy(table).window(["word", "small"], "day", descending=True)
    expect_windows(table, window, "PARTITION BY word, small ORDER BY day DESC", calls)


@pytest.mark.parametrize(
    ("rows", "frame"),
    [
        ((None, 0), "UNBOUNDED PRECEDING AND CURRENT ROW"),
        ((2, 1), "2 PRECEDING AND 1 FOLLOWING"),
        ((1, None), "1 PRECEDING AND UNBOUNDED FOLLOWING"),
        ((None, None), "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"),
    ],
)
def test_frames_of_rows(rows, frame):
    table = random_table(120)
    calls = {
        ("mean", "x"): "avg(x)",
        ("min", "word"): "min(word)",
        ("first_value", "word"): "first_value(word)",
        ("last_value", "x"): "last_value(x)",
        ("nth_value", "day", 3): "nth_value(day, 3)",
    }
    window = sw.lazy(table).window("k", "id", rows=rows)
    expect_windows(table, window, f"PARTITION BY k ORDER BY id ROWS BETWEEN {frame}", calls)


def test_positions_in_a_partition():
    table = random_table(120)
    calls = {
        ("row_number",): "row_number()",
        ("ntile", 4): "ntile(4)",
        ("lag", "word"): "lag(word)",
        ("lead", "x", 2, -1.0): "lead(x, 2, -1.0)",
    }
    expect_windows(table, sw.lazy(table).window("k", "id"), "PARTITION BY k ORDER BY id", calls)
    expect_windows(table, sw.lazy(table).window(order_by="id"), "ORDER BY id", calls)


def test_totals_of_partitions_need_no_sort():
    table = random_table(120)
    window = sw.lazy(table).window("word")
    assert "sort" not in window.sum("x").explain()
    calls = {("sum", "x"): "sum(x)", ("median", "k"): "median(k)", ("max", "word"): "max(word)"}
    expect_windows(table, window, "PARTITION BY word", calls)
    expect_windows(table, sw.lazy(table).window(), "", calls)


def test_a_stream_is_grouped_sorted_and_joined():
    table, other = random_table(300), random_table(40, first_id=100).select(["id", "day"])

    def stream():
        return sw.lazy(table.to_reader(70))

    expect_rows(
        stream().group_by("word").agg(n=("x", "sum")), "SELECT word, sum(x) FROM t GROUP BY ALL", t=table
    )
    expect_rows(stream().sort_by("id", limit=9), "FROM t ORDER BY id LIMIT 9", t=table)
    expect_rows(stream().join(other, "id"), "FROM t JOIN r USING (id)", t=table, r=other)


def test_mistakes_are_named():
    t = sw.lazy(random_table(5))
    with pytest.raises(MissingKeyError, match="no field 'wrod'"):
        t.group_by(["k", "wrod"])
    with pytest.raises(MissingKeyError, match="no field 'ky'"):
        t.join(t, "ky")
    with pytest.raises(TypeMismatchError, match="'share' is no reduction of a column"):
        t.group_by("k").agg(share=t["x"].sum() / 2)
    with pytest.raises(TypeMismatchError, match="sum: does not take str"):
        t.group_by("k").agg(s=("word", "sum"))
    with pytest.raises(TypeMismatchError, match="'k' names both a key and a measure"):
        t.group_by("k").agg(k=("x", "sum"))
    with pytest.raises(InvalidValueError, match="inner, left, right, full, semi, anti, not 'outer'"):
        t.join(t, "k", "outer")
    with pytest.raises(TypeMismatchError, match=r"cannot compare i64\? with str\?"):
        t.join(t, "k", right_on="word")
    with pytest.raises(InvalidValueError, match="limit is -1"):
        t.sort_by("k", limit=-1)
    with pytest.raises(InvalidValueError, match="ntile: the count is 0"):
        t.window("k").apply("ntile", 0).evaluate()
