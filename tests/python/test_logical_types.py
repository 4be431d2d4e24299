"""Times, decimals, categories and halves keep their meaning, on every back end."""

import pickle
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal as D
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import spotweld as sw
from python_support import refused, same

pytestmark = pytest.mark.usefixtures("device")

L = sw.lazy
SIZES = ["low", "medium", "high"]


def listed(x):
    return pa.array(x).to_pylist()


def prices(kind=pa.decimal128):
    return L(pa.array([D("1.50"), D("2.25")], kind(9, 2)))


@pytest.mark.parametrize("kind", [pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256])
def test_decimals_are_their_values(kind):
    x = prices(kind)
    assert str(x.sum().evaluate()) == "3.75"
    same(x > 2, np.array([False, True]))
    same(x.astype("f8"), np.array([1.5, 2.25]))
    same(x.storage(), np.array([150, 225]))
    assert pa.array(x[x > 0]).type == kind(9, 2)


def test_a_float_literal_is_the_decimal_that_it_prints_as():
    x = L(pa.array([D("0.05"), D("0.050000000000000000001"), D("0.07")], pa.decimal128(38, 30)))
    same(x == 0.05, np.array([True, False, False]))
    same(x <= 0.07, np.ones(3, bool))
    same(prices() < 1.501, np.array([True, False]))
    same(prices() < 10**30, np.ones(2, bool))
    same(prices() * 0.5, np.array([0.75, 1.125]))
    assert listed(np.where(prices() > 2, prices(), 0.125)) == [D("0.125"), D("2.25")]


def test_decimal_functions():
    x = L([D("-25.45"), D("2.50"), None])
    assert listed(x.round(1)) == [D("-25.5"), D("2.5"), None]
    assert listed(x.round(-1)) == [-30, 0, None]
    assert listed(L([D(999)]).round(-1)) == [1000]
    assert listed(np.floor(x)) == [-26, 2, None]
    assert listed(np.ceil(x)) == [-25, 3, None]
    assert listed(x.astype("i4")) == [-25, 3, None]
    assert listed(x // 2) == [-13, 1, None]
    assert listed(x % 2) == [D("0.55"), D("0.50"), None]
    assert listed(np.fmod(x, 2)) == [D("-1.45"), D("0.50"), None]
    assert listed(x.cumsum()) == [D("-25.45"), D("-22.95"), D("-22.95")]
    assert listed(np.sqrt(abs(x))) == [25.45**0.5, 2.5**0.5, None]
    assert listed(x.fill_null(0).clip(-1, 1)) == [-1, 1, 0]
    assert sw.evaluate(x.mean(), x.argmax(), x.max()) == (-11.475, 1, D("2.5"))
    assert x.var().evaluate() == pytest.approx(np.var([-25.45, 2.5]))
    grid = L([D(n) / 2 for n in range(6)]).reshape(2, 3)
    assert listed(grid.sum(0)) == [D("1.5"), D("2.5"), D("3.5")]
    assert listed(grid.mean(1)) == [0.5, 2.0]


def test_decimals_never_wrap():
    most = L([D(10**38 - 1)] * 2)
    for total in (most.sum(), most.cumsum(), most.group_by([0, 0]).sum(), most + 1, most * 2, -most - 1):
        with refused(OverflowError, r"does not fit decimal\[38, 0\]"):
            total.evaluate()
    assert L([D(10**38 - 1)] * 3 + [D(1 - 10**38)] * 2).sum().evaluate() == 10**38 - 1
    narrow = L([D(10**18 - 1)] * 100)
    assert narrow.sum().evaluate() == 10**20 - 100
    assert narrow.group_by([7] * 100).sum().evaluate()[1][0] == 10**20 - 100
    with refused(OverflowError, "19 digits or more"):
        (narrow * narrow).evaluate()
    assert (narrow.astype("decimal[19, 0]") * narrow).max().evaluate() == (10**18 - 1) ** 2


def test_a_decimal_with_too_many_digits_is_refused_only_if_it_is_used():
    bad = pa.array([D(1), D(10**20)], pa.decimal128(30, 0)).view(pa.decimal128(15, 0))
    t = L(pa.table({"bad": bad, "n": [1, 2]}))
    assert t["n"].sum().evaluate() == 3
    with refused(ValueError, "column 'bad'.*more digits.*element 1"):
        t["bad"].sum().evaluate()


def test_times_of_any_units_compare_by_the_instant():
    seconds = L(
        pa.array([datetime(2024, 1, 1), datetime(9999, 12, 31), datetime(1, 1, 1)], pa.timestamp("s"))
    )
    for unit in ("ms", "us", "ns"):
        other = L(pa.array([datetime(2024, 1, 1, 0, 0, 0, 1000)] * 3, pa.timestamp(unit)))
        same(seconds < other, np.array([True, False, True]))
    polars = L(pl.Series([datetime(2023, 12, 31), datetime(2024, 1, 2)]))
    for bound in (np.datetime64("2024-01-01"), date(2024, 1, 1), pd.Timestamp("2024-01-01"), "2024-01-01"):
        same(polars > bound, np.array([False, True]))
    days = L(pa.array([date(2024, 1, 1), date(2024, 1, 2)]))
    same(days > datetime(2024, 1, 1, 12), np.array([False, True]))
    same(days == polars, np.array([False, True]))
    with refused(OverflowError, r"does not fit duration\[ns\]"):
        (seconds - other).evaluate()
    with refused(TypeError, "a number has no unit"):
        polars > 1_700_000_000  # noqa: B015


def test_zones():
    noon = datetime(2024, 6, 1, 12, tzinfo=ZoneInfo("Europe/Oslo"))
    oslo = L(pd.Series([noon]))
    same(oslo == L(pa.array([noon], pa.timestamp("s", "Asia/Tokyo"))), np.array([True]))
    same(oslo == datetime(2024, 6, 1, 5, tzinfo=timezone(timedelta(hours=-5))), np.array([True]))
    later = (oslo + timedelta(hours=1)).max().evaluate()
    assert (later, later.tzinfo) == (noon + timedelta(hours=1), noon.tzinfo)
    for plain in (datetime(2024, 6, 1), np.datetime64("2024-06-01"), L([date(2024, 6, 1)])):
        with refused(TypeError, "only one has a time zone"):
            oslo < plain  # noqa: B015
    assert (oslo + sw.Interval(months=6)).max().evaluate() == noon.replace(month=12)
    assert (L([datetime(2024, 1, 31, tzinfo=UTC)]) + sw.Interval(1)).max().evaluate().day == 29


@pytest.mark.parametrize("unit", ["D", "h", "m", "s", "ms", "us", "ns"])
def test_numpy_times_follow_numpy(unit):
    at = np.array([-86_401, 3, "NaT", 20_000], f"M8[{unit}]")
    span = np.array([7, -50, 1, "NaT"], f"m8[{unit}]")
    hour = np.timedelta64(1, "h")
    for function in (
        lambda a, s: a,
        lambda a, s: a + s,
        lambda a, s: a - np.datetime64("1970-01-02"),
        lambda a, s: s - hour,
        lambda a, s: abs(s) * 3,
        lambda a, s: s / 2,
        lambda a, s: s // 4,
        lambda a, s: s * 1.5,
        lambda a, s: s % hour,
        lambda a, s: a.astype("M8[s]"),
        lambda a, s: np.isnat(a),
        lambda a, s: np.sort(a),
        lambda a, s: s[:3].sum(),
        lambda a, s: s[:3].mean(),
        lambda a, s: s[:3].cumsum(),
    ):
        same(function(L(at), L(span)), function(at, span))
    same(L(span[:3]) / hour, span[:3] / hour)
    same(L(at[:2]).astype("i8"), at[:2].astype("i8"))


def test_numpy_units_that_the_language_lacks():
    months = np.array(["2024-01", "1969-12"], "M8[M]")
    same(L(months), months.astype("M8[D]"))
    assert listed(L([date(2024, 1, 31)]) + np.timedelta64(1, "M")) == [datetime(2024, 2, 29)]
    with refused(OverflowError, "no equal"):
        L(np.array([1], "M8[ps]"))


def test_an_indexer_finds_the_same_times_and_decimals_in_other_types():
    times = np.array(["2024-01-01", "2024-01-02T00:00:00.5", "1900-01-01"], "M8[ns]")
    index = sw.Indexer(times)
    assert index.get_indexer(pa.array(times[::-1], pa.timestamp("ms"))).tolist() == [2, 1, 0]
    assert index.get_indexer([date(1900, 1, 1), date(9999, 1, 1), None]).tolist() == [2, -1, -1]
    assert sw.Indexer([date(2024, 1, 2), date(2024, 1, 1)]).get_indexer(times).tolist() == [1, -1, -1]
    assert sw.Indexer([D("1.5"), D("2")]).get_indexer([D("1.500"), D("1.501")]).tolist() == [0, -1]
    assert sw.Indexer([D("1.5"), D("2")]).get_indexer([2, 15]).tolist() == [1, -1]
    with refused(TypeError, "cannot be sought"):
        index.get_indexer(times.view("i8"))


def test_joins_match_by_value():
    left = pa.table({"at": pa.array([1, 2, 2**40], pa.timestamp("s")), "price": [D("1.50"), D(2), D(3)]})
    right = pa.table({"at": pa.array([10**9, 2 * 10**9 + 1], pa.timestamp("ns")), "price": [D("1.5"), D(2)]})
    pairs = sw.expression("join(l, r, |x| {x.at, x.price}, |y| {y.at, y.price})", l=left, r=right)
    assert pa.table(pairs.field(0)).equals(left[:1])
    assert pa.table(pairs.field(1)).equals(right[:1])


def test_python_objects_go_in_and_come_back():
    for items in (
        [D("1.50"), None, D("-1E+3")],
        [time(1, 2, 3, 4), None],
        [uuid.UUID(int=2**127 + 5), None],
        [sw.Interval(1, -2, 3), None, sw.Interval(0, 0, -1500)],
        [date(1, 1, 1), None, date(9999, 12, 31)],
        [datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999_999)],
        [timedelta(-1, 0, 1), timedelta(10**6)],
    ):
        assert L(items).evaluate().tolist() == items
        assert pickle.loads(pickle.dumps(L(items))).evaluate().tolist() == items
    with refused(ValueError, "no value of timestamp"):
        L([datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)])
    with refused(TypeError, "item 1 is a float"):
        L([D(1), 0.5])


def test_a_program_takes_its_arguments_by_value():
    program = sw.compile(
        "|v: vec[timestamp[ms]], since: date, rate: decimal[4, 2]| countif(v, |x| x >= since) * rate"
    )
    assert program(np.array(["2023-01-01", "2025-01-01"], "M8[s]"), date(2024, 1, 1), 0.5) == D("0.50")
    with refused(OverflowError, "no equal"):
        program(np.array([1], "M8[ns]"), date(2024, 1, 1), 1)
    for stored in (np.array([1], "M8[ns]"), [D("1.00")]):
        with refused(TypeError, "storage"):
            sw.compile("|v: vec[i64]| sum(v)")(L(stored))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(pd.Categorical(["high", "low", None, "medium"], SIZES, ordered=True)),
        pl.Series(["high", "low", None, "medium"], dtype=pl.Enum(SIZES)),
        pa.DictionaryArray.from_arrays([2, 0, None, 1], SIZES, ordered=True),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_categories_go_by_their_order(column):
    x = L(column)
    assert listed(x >= "medium") == [True, False, None, True]
    assert listed(x == "huge") == [False, False, None, False]
    assert listed(x < L(["high", "medium", "low", "low"])) == [False, True, None, False]
    assert x.sort().evaluate().tolist() == [*SIZES, None]
    assert sw.evaluate(x.min(), x.max(), x.argmax()) == ("low", "high", 0)
    assert listed(x.str.len()) == [4, 3, None, 6]
    assert listed(np.isin(x, ["low", "other"])) == [False, True, None, False]
    back = pa.array(x.fill_null("low"))
    assert (back.type.ordered, back.dictionary.to_pylist()) == (True, SIZES)
    assert pl.Series(x.fill_null("medium")).dtype == pl.Enum(SIZES)
    assert x.astype("str").sort().evaluate().tolist() == [*sorted(SIZES), None]
    with refused(ValueError, "not among the categories"):
        (x > "huge").evaluate()


def test_duckdbs_enums_go_by_their_order_at_any_depth():
    relation = duckdb.sql(
        """SELECT e, [e] AS l, {'a': e} AS s, MAP {1: e} AS m, 1 AS n, union_value(a := 1) AS u
           FROM (SELECT unnest(['high', 'low', NULL, 'medium'])::ENUM('low', 'medium', 'high') AS e)"""
    )
    t = L(relation)
    for e in (
        t["e"],
        t["l"].map(lambda items: items[0]),
        t["s"]["a"],
        t["m"].map(lambda pairs: pairs[0].field(1)),
    ):
        assert listed(e.sort()) == [row[0] for row in relation.order("e").fetchall()] == [*SIZES, None]


def test_pandas_periods_are_no_integers():
    frame = pd.DataFrame({"n": [1], "month": [pd.Period("2024-01", "M")]})
    for t in (L(frame), L(pa.table(frame))):
        assert t["n"].sum().evaluate() == 1
        with refused(ValueError, "periods are not supported; convert them with to_timestamp"):
            t["month"]


def test_categories_of_numbers_and_of_several_arrays():
    ranks = L(pd.Categorical([1, 3, 2], [3, 2, 1], ordered=True))
    assert ranks.sort().evaluate().tolist() == [3, 2, 1]
    same(ranks > 2, np.array([True, False, False]))
    parts = [
        pa.DictionaryArray.from_arrays([1, 0], names, ordered=True) for names in (["low", "high"], SIZES)
    ]
    assert L(pa.chunked_array(parts)).sort().evaluate().tolist() == ["low", "low", "medium", "high"]
    parts.append(pa.DictionaryArray.from_arrays([0], SIZES[::-1], ordered=True))
    with refused(ValueError, "none gives the order"):
        L(pa.chunked_array(parts))


def test_intervals_are_equal_as_in_sql_and_keep_their_form():
    x = L(
        [sw.Interval(days=45), sw.Interval(1, 15), sw.Interval(days=-1), sw.Interval(0, 0, -86_400 * 10**9)]
    )
    keys, counts = x.group_by(x).count().evaluate()
    assert (keys.tolist(), counts.tolist()) == ([sw.Interval(days=45), sw.Interval(days=-1)], [2, 2])
    same(x == timedelta(45), np.array([True, True, False, False]))


def test_every_half_converts_as_in_numpy():
    halves = np.arange(2**16, dtype="u2").view("f2")
    same(L(halves).astype("f4"), halves.astype("f4"))
    middles = (halves[:0x7BFF].astype("f8") + halves[1:0x7C00]) / 2
    for dtype in ("f4", "f8"):
        near = np.concatenate([np.nextafter(middles.astype(dtype), to, dtype=dtype) for to in (0, np.inf)])
        numbers = np.concatenate([middles, near, -near, [65519.99, 65520, 1e9, np.inf, np.nan]]).astype(dtype)
        with np.errstate(over="ignore"):
            same(L(numbers).astype("f2"), numbers.astype("f2"))


def test_halves_stay_halves():
    a = np.array([0.1, -0.0, 0.0, 1000, np.nan], "f2")
    for function in (lambda x: x * 0.3 + x, np.sqrt, np.sort, lambda x: x[:4].sum(), lambda x: x[:4].max()):
        same(function(L(a)), function(a))
    same(L(a) + np.float32(1), a + np.float32(1))
    same(L(a) < 100_000, a < np.inf)
    assert len(L(a).unique().evaluate()) == 4
    assert pa.array(L(pa.array(a))[:4]).equals(pa.array(a[:4]))


def test_a_filtered_table_goes_back_to_polars_and_pandas_with_its_types():
    frame = pl.DataFrame(
        {
            "price": [D("1.50"), D("2.25")],
            "day": [date(2024, 1, 2), None],
            "at": pl.Series([datetime(2024, 1, 1)] * 2).dt.replace_time_zone("Asia/Tokyo"),
            "span": [timedelta(1), timedelta(2)],
            "size": pl.Series(["high", "low"], dtype=pl.Enum(SIZES)),
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
        }
    )
    with sw.Context(device="cpu"):  # A GPU cannot read Polars' strings.
        t = L(frame)
        back = pl.DataFrame(t[t["price"] < 2])
    assert (back.schema, back.rows()) == (frame.schema, frame[:1].rows())

    frame = pd.DataFrame(
        {
            "at": pd.to_datetime(["2024-01-01", None]).tz_localize("Europe/Oslo"),
            "size": pd.Categorical(["high", "low"], SIZES, ordered=True),
            "kind": pd.Categorical(["a", "b"]),
            "half": np.array([1, np.nan], "f2"),
        }
    )
    pd.testing.assert_frame_equal(pa.table(L(frame)[np.array([True, True])]).to_pandas(), frame)


def test_a_requested_arrow_type_converts_by_value_or_is_refused():
    assert str(pa.array(L([7]), pa.decimal128(10, 2))[0]) == "7.00"
    for given, kind in (
        ([7], pa.float64()),
        ([7.0, None], pa.int8()),
        ([[D("1.50")]], pa.large_list(pa.decimal32(2, 1))),
        ([date(2024, 1, 2)], pa.date64()),
        ([datetime(2024, 1, 2, 3)], pa.timestamp("s")),
        (["a", None, "a"], pa.dictionary(pa.int8(), pa.string())),
        ([[1, 2], None], pa.list_(pa.int32(), 2)),
    ):
        assert pa.array(L(given), kind).equals(pa.array([7, None] if kind == pa.int8() else given, kind))
    for given, kind in (([7.5], pa.int64()), ([300], pa.int8()), ([D("1.55")], pa.decimal128(5, 1))):
        with refused(OverflowError, "no equal"):
            pa.array(L(given), kind)
    for given, kind in (([7], pa.string()), ([date(2024, 1, 1)], pa.int32())):
        with refused(TypeError, "cannot be given as"):
            pa.array(L(given), kind)
    with refused(ValueError, "has length 1, and not 2"):
        pa.array(L([[1, 2], [3]]), pa.list_(pa.int64(), 2))


def test_a_schema_does_not_depend_on_whether_a_null_occurred():
    def result(values):
        t = L(pa.table({"x": pa.array(values, pa.int64()), "rows": [[value] for value in values]}))
        return pa.table(sw.zip(y=t["x"] * 2, rows=t["rows"], name=np.where(t["x"] > 0, "a", "b")))

    assert pa.concat_tables([result([1, 2]), result([1, None])])["y"].to_pylist() == [2, 4, 2, None]


def test_a_column_that_cannot_be_read_is_an_error_only_where_it_is_used():
    table = duckdb.sql(
        "SELECT 1 AS n, NULL AS nothing, sum(2) AS total, union_value(a := 1) AS u"
    ).to_arrow_table()
    t = L(table.append_column("huge", pa.array([D(1)], pa.decimal256(60, 0))))
    assert t[t["total"] > 1]["n"].evaluate().tolist() == [1]
    assert listed(t["nothing"].is_null()) == [True]
    frame = L(pd.DataFrame({"n": [1], "z": [1j]}))
    assert frame["n"].sum().evaluate() == 1
    for use, name in (
        (lambda: t["u"], "u"),
        (lambda: t["huge"], "huge"),
        (lambda: pa.table(t), "u"),
        (t.evaluate, "u"),
        (t.unique, "u"),
        (t.sort, "u"),
        (lambda: frame["z"], "z"),
    ):
        with refused(ValueError, f"column '{name}'"):
            use()
