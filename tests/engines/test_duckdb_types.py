"""Decimals, times, enums and UUIDs through the extension, beside DuckDB's own SQL: values and types."""

import re
from collections.abc import Iterator

import duckdb
import pytest
from test_duckdb import EXTENSION, REFUSALS, VERSION, connect, with_aggregates

pytestmark = pytest.mark.skipif(
    not EXTENSION.is_file(), reason="the build has no extension; see SPOTWELD_DUCKDB"
)

Sql = duckdb.DuckDBPyConnection
LEVEL = 'enum["low", "medium", "high"]'
INSTANTS = ["0001-01-01 00:00:00", "1969-12-31 23:59:59", "1970-01-01 00:00:00", "2024-02-29 12:30:01"]


def decimals(precision: int, scale: int) -> tuple[str, str, str, list[str]]:
    most = "9" * (precision - scale) + "." + "9" * scale
    least = "0." + "1".rjust(scale, "0") if scale else "1"
    values = [most, f"-{most}", least, f"-{least}", "0"]
    return f"DECIMAL({precision}, {scale})", f"decimal[{precision},{scale}]", f"decimal_{scale}", values


# For each column: its SQL type, its type in a program, the name of its functions, and its values.
COLUMNS = {
    "d4": decimals(4, 1),
    "d9": decimals(9, 2),
    "d18": decimals(18, 6),
    "d19": decimals(19, 0),
    "d38": decimals(38, 10),
    "fraction": decimals(38, 38),
    "huge": ("HUGEINT", "i128", "hugeint", [str(n) for n in (2**127 - 1, -(2**127), 2**64, 2**63, -1, 0)]),
    "level": ("level", LEVEL, "varchar", ["high", "low", "medium"]),
    "id": (
        "UUID",
        "uuid",
        "uuid",
        [
            "00000000-0000-0000-0000-000000000000",
            "00000000-0000-0000-8000-000000000000",
            "01234567-89ab-cdef-fedc-ba9876543210",
            "7fffffff-ffff-ffff-ffff-ffffffffffff",
            "80000000-0000-0000-0000-000000000001",
            "ffffffff-ffff-ffff-ffff-ffffffffffff",
        ],
    ),
    "span": (
        "INTERVAL",
        "interval[us]",
        "interval",
        ["1 month", "-14 months", "3 days 1 us", "-1 us", "900 hours"],
    ),
    "day": ("DATE", "date", "date", ["0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31"]),
    "clock": ("TIME", "time[us]", "time", ["00:00:00", "12:30:01.5", "23:59:59.999999", "24:00:00"]),
    "s": ("TIMESTAMP_S", "timestamp[s]", "timestamp_s", [*INSTANTS, "9999-12-31 23:59:59"]),
    "ms": ("TIMESTAMP_MS", "timestamp[ms]", "timestamp_ms", [*INSTANTS, "9999-12-31 23:59:59.999"]),
    "us": ("TIMESTAMP", "timestamp[us]", "timestamp", [*INSTANTS, "9999-12-31 23:59:59.999999"]),
    "ns": (
        "TIMESTAMP_NS",
        "timestamp[ns]",
        "timestamp_ns",
        ["1677-09-23", *INSTANTS[1:], "2262-04-11 00:00:00.000000001"],
    ),
    "zoned": (
        "TIMESTAMPTZ",
        'timestamp[us,"UTC"]',
        "timestamptz",
        [*INSTANTS, "9999-12-31 23:59:59.999999+01"],
    ),
}


@pytest.fixture(scope="module")
def sql() -> Iterator[Sql]:
    """`t` has several batches of each column's values and NULL, and of `day_2` and so on, drawn apart."""
    columns = [
        f"{values}[(hash(i, '{name}{twin}') % {len(values) + 1})::INTEGER + 1]::{sql_type} AS {name}{twin}"
        for name, (sql_type, _, _, values) in COLUMNS.items()
        for twin in ("", "_2")
    ]
    with connect() as connection:
        connection.execute(f"""
            SET TimeZone = 'UTC';
            CREATE TYPE level AS ENUM ('low', 'medium', 'high');
            CREATE TABLE t AS SELECT i, {", ".join(columns)} FROM range(5000) r(i)""")
        yield connection


def assert_same(sql: Sql, ours: str, theirs: str, rows: str = "t") -> None:
    """As text, which tells 1 month from 30 days, and with the types."""
    both = f"SELECT {ours} AS ours, {theirs} AS theirs FROM {rows}"
    found = sql.execute(
        f"SELECT DISTINCT typeof(ours), ours::VARCHAR, typeof(theirs), theirs::VARCHAR FROM ({both})"
    ).fetchall()
    assert [row[:2] for row in found] == [row[2:] for row in found]
    assert any(row[3] is not None for row in found)


def result_type(column: str) -> str:
    return "VARCHAR" if column == "level" else re.sub(r"\(\d+", "(38", COLUMNS[column][0])


@pytest.mark.parametrize("x", COLUMNS)
def test_a_value_comes_back_as_it_went_in(sql: Sql, x: str) -> None:
    _, own, name, _ = COLUMNS[x]
    result = result_type(x)
    assert_same(sql, f"spotweld_{name}('|x: {own}| x', {x})", f"{x}::{result}")
    # Two programs in one batch, so that the second writes from the middle of a vector.
    programs = f"'|x: {own}?, y: {own}?| coalesce(x, y)' || repeat(' ', i // 700 % 2)"
    assert_same(sql, f"spotweld_{name}({programs}, {x}, {x}_2)", f"coalesce({x}, {x}_2)::{result}")


@pytest.mark.parametrize("x", COLUMNS)
def test_a_value_keeps_its_meaning_in_lists_and_structs(sql: Sql, x: str) -> None:
    _, own, name, _ = COLUMNS[x]
    structs = f"CASE WHEN i % 5 > 0 THEN [{{'n': i, 'x': {x}}}, NULL, {{'n': 0, 'x': {x}_2}}] END"
    assert_same(
        sql,
        f"spotweld_{name}_list('|v: vec[{{x: {own}?}}?]| map(v, |r| r.x)', {structs})",
        f"[r.x for r in {structs}]::{result_type(x)}[]",
    )


@pytest.mark.parametrize("x", COLUMNS)
def test_a_value_equals_its_text_and_has_sqls_order(sql: Sql, x: str) -> None:
    sql_type, own, _, values = COLUMNS[x]
    assert_same(sql, f"spotweld_boolean('|x: {own}, y: {own}| x < y', {x}, {x}_2)", f"{x} < {x}_2")
    text = {"span": "P3DT0.000001S", "zoned": "1970-01-01T00:00:00Z"}.get(x, values[2])
    assert_same(
        sql,
        f"""spotweld_boolean('|x: {own}| x == {own}("{text}")', {x})""",
        f"{x} = '{values[2]}'::{sql_type}",
    )


@with_aggregates
@pytest.mark.parametrize("x", COLUMNS)
def test_an_aggregate_keeps_the_meaning(sql: Sql, x: str) -> None:
    _, own, name, _ = COLUMNS[x]
    groups = "t GROUP BY i % 2000"
    assert_same(
        sql,
        f"spotweld_agg_{name}('|v: vec[{own}]| reduce(v, max)', {x})",
        f"max({x})::{result_type(x)}",
        groups,
    )
    assert_same(
        sql,
        f"spotweld_agg_{name}_list('|v: vec[{own}?]| v', {x} ORDER BY i)",
        f"list({x} ORDER BY i)::{result_type(x)}[]",
        groups,
    )


@with_aggregates
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("spotweld_agg_decimal_6('|v: vec[decimal[18,6]]| sum(v)', d18)", "sum(d18)"),
        ("spotweld_agg_decimal_0('|v: vec[decimal[19,0]]| sum(v)', d19)", "sum(d19)"),
        ("spotweld_agg_hugeint('|v: vec[i128]| sum(v)', huge >> 16)", "sum(huge >> 16)"),
        ("spotweld_agg_bigint('|v: vec[uuid]| len(unique(v))', id)", "count(DISTINCT id)"),
        ("spotweld_csr(0, 0, d4 * 10, 1, 1).data[1]", "sum(d4 * 10)::DOUBLE"),
    ],
)
def test_a_total_agrees(sql: Sql, ours: str, theirs: str) -> None:
    assert_same(sql, ours, theirs, "t GROUP BY i % 7")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        # Arithmetic and comparisons.
        (
            "spotweld_decimal_3('|a: decimal[4,1], b: decimal[9,2]| a * b', d4, d9)",
            "(d4 * d9)::DECIMAL(38, 3)",
        ),
        (
            "spotweld_decimal_6('|a: decimal[18,6], b: decimal[19,0]| a - b', d18, d19)",
            "(d18 - d19)::DECIMAL(38, 6)",
        ),
        ("spotweld_boolean('|a: decimal[9,2]| a == 0.01', d9)", "d9 = 0.01"),
        ("spotweld_hugeint('|h: i128| h / 7L', huge)", "huge // 7"),
        ("spotweld_boolean('|d: date, t: timestamp[us]| d < t', day, us)", "day < us"),
        ("spotweld_boolean('|d: date, t: timestamp[s]| d == t', day, s)", "day = s"),
        (
            "spotweld_boolean('|a: timestamp[s], b: timestamp[ms]| a < b', s, ms)",
            "s::TIMESTAMP < ms::TIMESTAMP",
        ),
        ("spotweld_boolean('|d: date, t: timestamp[ns]| d <= t', day, ns)", "day <= ns::TIMESTAMP"),
        ("spotweld_bigint('|a: date, b: date| a - b', day, day_2)", "day - day_2"),
        ("spotweld_date('|d: date| d + 31', day)", "day + 31"),
        ("spotweld_timestamp('|d: date, i: interval[us]| d + i', day, span)", "day + span"),
        (
            "spotweld_timestamptz('|t: timestamp[us,\"UTC\"], i: interval[us]| t - i', zoned, span)",
            "zoned - span",
        ),
        ("spotweld_interval('|a: interval[us], b: interval[us]| a - b', span, span_2)", "span - span_2"),
        (f"spotweld_boolean('|l: {LEVEL}| l >= \"medium\"', level)", "level >= 'medium'::level"),
        # Arguments of another type than the parameter's.
        ("spotweld_double('|x: f64| x', d4)", "d4::DOUBLE"),
        ("spotweld_double('|x: f64| x', d38)", "d38::VARCHAR::DOUBLE"),
        ("spotweld_double('|x: f64| x', huge)", "huge::DOUBLE"),
        ("spotweld_bigint('|x: i64| x', i::DECIMAL(30, 0))", "i"),
        ("spotweld_bigint('|x: i64| x', huge >> 64)", "(huge >> 64)::BIGINT"),
        ("spotweld_decimal_2('|x: decimal[9,2]| x', i)", "i::DECIMAL(38, 2)"),
        ("spotweld_decimal_2('|x: decimal[9,2]| x', i / 100)", "(i / 100)::DECIMAL(38, 2)"),
        ("spotweld_decimal_0('|x: decimal[38,0]| x', (i * 1.00)::DECIMAL(38, 2))", "i::DECIMAL(38, 0)"),
        ("spotweld_timestamp('|t: timestamp[ms]| t', day)", "day::TIMESTAMP"),
        ("spotweld_date('|d: date| d', day::TIMESTAMP)", "day"),
        ("spotweld_timestamptz('|t: timestamp[us,\"Asia/Tokyo\"]| t', zoned)", "zoned"),
        ("spotweld_interval('|i: interval[ns]| i', span)", "span"),
        ("spotweld_bigint('|i: duration[s]| storage(i)', to_days(i::INTEGER))", "i * 86400"),
        ("spotweld_varchar('|s: str| s', level)", "level::VARCHAR"),
        ("spotweld_bigint('|s: vec[u8]| len(s)', level)", "strlen(level::VARCHAR)"),
        (f"spotweld_boolean('|l: {LEVEL}| l > \"low\"', level::VARCHAR)", "level > 'low'::level"),
        (
            'spotweld_integer(\'|l: enum["high", "medium", "low"]| storage(l)\', level)',
            "2 - enum_code(level)::INTEGER",
        ),
        ("spotweld_date('|d: date, e: date?| coalesce(e, d)', day, NULL)", "day"),
        ("spotweld_date('|m: vec[{uuid, date?}]| lookup(m, 0L).$1', MAP {uuid(): day})", "day"),
        ("spotweld_uuid_list('|v: vec[uuid?]| v', array_value(id, id_2))", "[id, id_2]"),
        ("spotweld_bigint('|r: {n: i64}| r.n', {'bits': i::BIT, 'n': i})", "i"),
        # Results of another type than the function's.
        ("spotweld_double('|x: decimal[9,2]| x', d9)", "d9::DOUBLE"),
        ("spotweld_decimal_5('|x: decimal[9,2]| x', d9)", "d9::DECIMAL(38, 5)"),
        ("spotweld_decimal_1('|x: decimal[9,2]| decimal[9,1](x)', d9)", "d9::DECIMAL(38, 1)"),
        ("spotweld_hugeint('|n: i64| -n', i)", "-i::HUGEINT"),
        ("spotweld_float('|x: f16| x', i % 2048 / 4)", "(i % 2048 / 4)::FLOAT"),
        (
            "spotweld_interval('|a: timestamp[s], b: timestamp[ms]| a - b', s, ms)",
            "to_microseconds(epoch_us(s::TIMESTAMP) - epoch_us(ms::TIMESTAMP))",
        ),
        ("spotweld_timestamp('|n: i64| timestamp[h](n)', i)", "TIMESTAMP '1970-01-01' + to_hours(i)"),
        ("spotweld_time('|n: i64| time[s](n)', i)", "TIME '00:00:00' + to_seconds(i)"),
        ("spotweld_time('|t: time[ns]| t', clock)", "clock"),
        (f"spotweld_varchar('|l: {LEVEL}| l', level)::level", "level"),
    ],
)
def test_an_expression_agrees(sql: Sql, ours: str, theirs: str) -> None:
    assert_same(sql, ours, theirs)


@pytest.mark.parametrize(("size", "stored"), [(200, "UTINYINT"), (40000, "USMALLINT"), (70000, "UINTEGER")])
def test_an_enum_of_each_width(sql: Sql, size: int, stored: str) -> None:
    names = [f"v{size - i}" for i in range(size)]
    sql.execute(f"CREATE TYPE e{size} AS ENUM (SELECT 'v' || {size} - i FROM range({size}) r(i) ORDER BY i)")
    rows = f"(SELECT v::e{size} AS e FROM unnest(['v1', 'v2', 'v{size}', NULL]) r(v))"
    assert sql.execute(f"SELECT DISTINCT typeof(enum_code(e)) FROM {rows}").fetchall() == [(stored,)]
    assert_same(sql, "spotweld_varchar('|s: str| s', e)", "e::VARCHAR", rows)
    own = "enum[" + ", ".join(f'"{name}"' for name in names) + "]"
    assert_same(sql, f"spotweld_integer('|e: {own}| storage(e)', e)", "enum_code(e)::INTEGER", rows)


def test_enums_that_differ_only_in_their_values_are_told_apart(sql: Sql) -> None:
    for values in ("'a', 'b'", "'b', 'a'"):
        assert_same(sql, f"spotweld_varchar('|s: str| s', 'a'::ENUM({values}))", "'a'")


@pytest.mark.parametrize("values", [["a\0b", "c"], ["a", "a\0b"], ["é\0", "c"]])
def test_an_enum_whose_values_would_be_cut_is_refused(sql: Sql, values: list[str]) -> None:
    sql.execute("CREATE OR REPLACE TEMP TABLE labels AS SELECT unnest(?) AS label", [values])
    name = "cut_" + "".join(values).encode().hex()
    sql.execute(f"CREATE TYPE {name} AS ENUM (SELECT label FROM labels)")
    with pytest.raises(duckdb.InvalidInputException, match="zero bytes"):
        sql.execute(f"SELECT spotweld_varchar('|s: str| s', label::{name}) FROM labels").fetchall()
    assert_same(sql, f"spotweld_varchar('|s: str| s', label::{name}::VARCHAR)", "label", "labels")


@pytest.mark.skipif(VERSION < (2, 0), reason="TIMESTAMPTZ_NS came with DuckDB 2.0")
def test_the_newer_types_with_nanoseconds(sql: Sql) -> None:
    clock = "spotweld_bigint('|t: time[ns]| storage(t)', '00:00:01.000000002'::TIME_NS)"
    zoned = "'1970-01-01 01:00:01.000000002+01'::TIMESTAMPTZ_NS"
    instant = f"spotweld_bigint('|t: timestamp[ns,\"UTC\"]| storage(t)', {zoned})"
    assert sql.execute(f"SELECT {clock}, {instant}").fetchall() == [(1_000_000_002, 1_000_000_002)]


def test_the_time_zone_setting_changes_no_instant() -> None:
    with connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        program = '|t: timestamp[us,"UTC"]| max(t, timestamp[us,"UTC"]("2024-01-01T00:00:00Z"))'
        rows = "unnest([TIMESTAMPTZ '2024-01-01 08:00:00', TIMESTAMPTZ '2024-01-01 10:00:00']) r(t)"
        assert_same(
            connection,
            f"spotweld_timestamptz('{program}', t)",
            "greatest(t, TIMESTAMPTZ '2024-01-01 09:00:00')",
            rows,
        )


@pytest.mark.parametrize(
    ("keys", "ids", "common"),
    [
        ("[DATE '1970-01-01', DATE '0001-01-01', DATE '2024-02-29']", "[us, day]", "TIMESTAMP"),
        ("[TIMESTAMP_S '2024-02-29 12:30:01', TIMESTAMP_S '9999-12-31 23:59:59']", "[ms]", "TIMESTAMP"),
        ("[TIMESTAMP_NS '1970-01-01']", "[day]", "TIMESTAMP"),
        ("[1, 0]", "[d9, d9_2]", "DECIMAL(38, 2)"),
        ("[0.1, -999.9]", "[d4::DECIMAL(30, 4)]", "DECIMAL(38, 4)"),
        ("[-1, 0]", "[huge]", "HUGEINT"),
        ("[18446744073709551616, 0]", "[huge]", "HUGEINT"),
        ("['80000000-0000-0000-0000-000000000001'::UUID]", "[id]", "UUID"),
        ("['high', 'other']", "[level]", "VARCHAR"),
        ("['high', 'low']::level[]", "[level::VARCHAR, 'other']", "VARCHAR"),
        ("[INTERVAL 30 DAYS]", "[span]", "INTERVAL"),
        ("[]", "[day]", "DATE"),
        ("[DATE '1970-01-01']", "[NULL]", "DATE"),
    ],
)
def test_reindex_compares_by_value(sql: Sql, keys: str, ids: str, common: str) -> None:
    position = f"coalesce(list_position({keys}::{common}[], one), 0) - 1"
    theirs = f"[CASE WHEN one IS NOT NULL THEN {position} END for one in {ids}::{common}[]]::BIGINT[]"
    assert_same(sql, f"spotweld_reindex({keys}, {ids})", theirs)


def test_the_other_operations_take_values(sql: Sql) -> None:
    assert_same(sql, "spotweld_minhash(level, 4, 1)", "spotweld_minhash(level::VARCHAR, 4, 1)")
    ranges = "[{'b': 0, 'e': i}]"
    assert_same(
        sql,
        f"spotweld_crop_ranges({ranges}, 3::HUGEINT, 70::DECIMAL(20, 0))",
        f"spotweld_crop_ranges({ranges}, 3, 70)",
    )


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize("x", ["day", "s", "ms", "us", "ns", "zoned"])
def test_infinity_is_an_error_unless_it_is_left_out(sql: Sql, x: str, sign: str) -> None:
    sql_type, own, name, _ = COLUMNS[x]
    rows = f"(SELECT i, CASE WHEN i = 4321 THEN '{sign}infinity'::{sql_type} ELSE {x} END AS x FROM t)"
    calls = {
        f"spotweld_{name}('|x: {own}| x', {{}})": "{}",
        f"spotweld_{name}_list('|v: vec[{own}?]| v', [{{}}])": "[{}]",
    }
    if VERSION >= (2, 0):
        calls[f"spotweld_agg_{name}('|v: vec[{own}]| reduce(v, min)', {{}})"] = "min({})"
    for ours, theirs in calls.items():
        with pytest.raises(duckdb.InvalidInputException, match="argument 2: infinity has no equal"):
            sql.execute(f"SELECT {ours.format('x')} FROM {rows}").fetchall()
        finite = "CASE WHEN i <> 4321 THEN x END"
        assert_same(sql, ours.format(finite), theirs.format(finite), rows)
        assert_same(sql, ours.format("x"), theirs.format("x"), f"{rows} WHERE i <> 4321")


@pytest.mark.parametrize(
    ("selected", "message"),
    [
        ("spotweld_bigint('|n: i64| n', day)", "argument 2: DATE cannot be read as i64.*date; storage"),
        ("spotweld_double('|x: f64| x', us)", "argument 2: TIMESTAMP cannot be read as f64"),
        ("spotweld_bigint('|v: vec[i64?]| sum(v)', [clock])", "argument 2: TIME cannot be read as i64"),
        ("spotweld_bigint('|n: i64| n', span)", "INTERVAL cannot be read as i64"),
        ("spotweld_bigint('|n: u8| n', level)", "ENUM cannot be read as u8"),
        ("spotweld_hugeint('|n: i128| n', id)", "UUID cannot be read as i128"),
        ("spotweld_date('|d: date| d', i)", "BIGINT cannot be read as date"),
        ("spotweld_timestamp('|t: timestamp[us]| t', zoned)", "TIMESTAMPTZ cannot be read as timestamp"),
        ("spotweld_timestamptz('|t: timestamp[us,\"UTC\"]| t', day)", "DATE cannot be read as timestamp"),
        ("spotweld_time('|t: time[us]| t', clock::TIMETZ)", "argument 2: TIMETZ is not supported"),
        ("spotweld_hugeint('|n: i128| n', d38)", "argument 2: a DECIMAL would lose its fraction as i128"),
        ("spotweld_bigint('|n: i64| n', huge)", "argument 2: a value of i128 has no equal in i64"),
        ("spotweld_decimal_1('|x: decimal[9,1]| x', d9)", r"argument 2: .* has no equal in decimal\[9, 1\]"),
        ("spotweld_date('|d: date| d', us)", "argument 2: .* has no equal in date"),
        ("spotweld_date('|t: timestamp[ns]| t', day)", r"argument 2: .* has no equal in timestamp\[ns\]"),
        ("spotweld_interval('|i: duration[us]| i', span)", "argument 2: .* has no equal in duration"),
        ("spotweld_varchar('|l: enum[\"low\"]| l', level)", "argument 2: .* has no equal in enum"),
        ("spotweld_bigint('|d: date| d', day)", "the program gives date, but this function gives i64"),
        ("spotweld_bigint('|t: timestamp[s]| t - t', s)", r"the program gives duration\[s\], but"),
        ("spotweld_date('|n: i64| n', i)", "the program gives i64, but this function gives date"),
        ("spotweld_timestamptz('|t: timestamp[us]| t', us)", r"the program gives timestamp\[us\], but"),
        ("spotweld_bigint('|x: decimal[9,2]| x', d9)", "a DECIMAL would lose its fraction as i64"),
        ("spotweld_decimal_1('|x: decimal[9,2]| x', d9)", "spotweld_decimal_1: .* has no equal in decimal"),
        ("spotweld_decimal_0('|n: i128| n', huge)", "spotweld_decimal_0: .* has no equal in decimal"),
        ("spotweld_timestamp('|t: timestamp[ns]| t', ns)", "spotweld_timestamp: .* has no equal"),
        ("spotweld_interval('|n: i64| duration[ns](n)', i)", "spotweld_interval: .* has no equal"),
        ("spotweld_date('|n: i32| date(n)', 2147483647)", "outside SQL's range of date"),
        ("spotweld_timestamp('|n: i64| timestamp[us](n)', -9223372036854775807)", "outside SQL's range"),
        ("spotweld_timestamp_s('|n: i64| timestamp[s](n)', 9223372036855)", "outside SQL's range"),
        ("spotweld_time('|n: i64| as[time[us]](n)', -1)", "outside SQL's range of time"),
        ("spotweld_boolean('|a: timestamp[us], b: timestamp[us,\"UTC\"]| a < b', us, zoned)", "time zone"),
        ("spotweld_reindex([DATE '1970-01-02'], [1])", "cannot be sought among date"),
        ("spotweld_crop_ranges([{'b': day, 'e': day}], 0, 1)", "argument 1: DATE cannot be read as i64"),
    ],
)
def test_what_would_change_a_value_is_refused(sql: Sql, selected: str, message: str) -> None:
    with pytest.raises(REFUSALS, match=re.compile(message, re.DOTALL)):
        sql.execute(f"SELECT {selected} FROM t").fetchall()
