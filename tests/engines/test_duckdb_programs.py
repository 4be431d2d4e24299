"""How the extension reads a program: parameters with no types, SQL's numbers, and checks before any row."""

from collections.abc import Iterator

import duckdb
import pytest
from test_duckdb import EXTENSION, VERSION, connect, with_aggregates

pytestmark = pytest.mark.skipif(
    not EXTENSION.is_file(), reason="the build has no extension; see SPOTWELD_DUCKDB"
)
with_binding = pytest.mark.skipif(VERSION < (1, 5, 6), reason="bind callbacks are stable from DuckDB 1.5.6")

Sql = duckdb.DuckDBPyConnection
INTEGERS = [sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")]
NUMBERS = [*INTEGERS, "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL(4, 1)", "DECIMAL(18, 3)", "DECIMAL(30, 5)"]
MOST, LEAST = 2**63 - 1, f"(-{2**63})::BIGINT"


@pytest.fixture(scope="module")
def database() -> Sql:
    connection: Sql = connect()
    connection.execute("""
        CREATE TABLE t AS SELECT nullif(i, 7) AS i FROM range(50) AS rows(i);
        CREATE TABLE empty (n BIGINT, s VARCHAR)""")
    return connection


@pytest.fixture
def sql(database: Sql) -> Iterator[Sql]:
    with database.cursor() as session:
        yield session


def assert_same(sql: Sql, ours: str, theirs: str) -> None:
    rows = sql.execute(f"SELECT {ours}, {theirs} FROM t").fetchall()
    assert [row[0] for row in rows] == [row[1] for row in rows]
    assert any(row[1] is not None for row in rows)


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize(
    ("program", "theirs"),
    [
        ("|x| x * 2", "{x} * 2"),
        ("1.5 * a + 1000", "1.5 * {x} + 1000"),
        ("if(a > -1 && a < 9, 0, a)", "CASE WHEN {x} < 9 THEN 0 ELSE {x} END"),
    ],
)
def test_a_literal_goes_with_any_number(sql: Sql, kind: str, program: str, theirs: str) -> None:
    column = f"i::{kind}"
    assert_same(sql, f"spotweld_double('{program}', {column})", f"({theirs.format(x=column)})::DOUBLE")


@pytest.mark.parametrize("left", ["TINYINT", "UINTEGER", "UBIGINT", "FLOAT", "DECIMAL(9, 2)"])
@pytest.mark.parametrize("right", ["SMALLINT", "BIGINT", "HUGEINT", "DOUBLE"])
def test_numbers_of_different_types_mix(sql: Sql, left: str, right: str) -> None:
    x, y = f"i::{left}", f"(i - 40)::{right}"
    assert_same(sql, f"spotweld_double('a * b - a', {x}, {y})", f"({x} * {y} - {x})::DOUBLE")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("spotweld_bigint('b - a', i, i * i)", "i * i - i"),
        ("spotweld_bigint('|x, y: i64?| coalesce(y, x)', 3, i)", "coalesce(i, 3)"),
        ("spotweld_varchar('upper(a)', 'é' || i)", "upper('é' || i)"),
        ("spotweld_bigint('sum(a)', [i, NULL, 2])", "list_sum([i, NULL, 2])"),
        ("spotweld_bigint('a.p + a.q', s)", "s.p + s.q"),
        ("spotweld_bigint('lookup(a, 0L).$1', MAP {'k': i})", "i"),
        ("spotweld_boolean('a < \"a\"', 'z'::ENUM('z', 'a'))", "true"),
        ("spotweld_boolean('a < \"2024-01-09\"', DATE '2024-01-01' + i::INTEGER)", "i < 8"),
        ("coalesce(spotweld_bigint('a + b', i, NULL), 5)", "5"),
        ("spotweld_bigint('a + b', i, (SELECT max(i) FROM t))", "i + 49"),
    ],
)
def test_a_parameter_takes_its_arguments_type(sql: Sql, ours: str, theirs: str) -> None:
    rows = "SELECT i, {'p': i, 'q': i * 2} AS s FROM t"
    found = sql.execute(f"SELECT bool_and({ours} IS NOT DISTINCT FROM ({theirs})) FROM ({rows})").fetchall()
    assert found == [(True,)]


OVERFLOWS = [
    ("a + 1", f"{MOST}", -(2**63)),
    ("a - 1", LEAST, MOST),
    ("a * 2", "100::TINYINT", -56),
    ("a * a", "4294967296", 0),
    ("a - 1", "0::UTINYINT", 255),
    ("-a", LEAST, -(2**63)),
    ("abs(a)", LEAST, -(2**63)),
    ("a / -1", LEAST, -(2**63)),
    ("intpow(a, 31)", "2", -(2**31)),
    ("a + (2147483647 + 1)", "0", -(2**31)),
    ("sum(a)", f"[{MOST}, 1]", -(2**63)),
    ("reduce(a, +)", "[2147483647, 1]", -(2**31)),
    ("lookup(scan(a, +), 1L)", "[2147483647, 1]", -(2**31)),
    ("lookup(map(a, abs), 0L)", f"[{LEAST}]", -(2**63)),
    ("result(for([a, a], merger[?, +], |b, i, x| merge(b, x)))", f"{MOST}", -2),
    ("lookup(reducebykey([{1, a}, {1, a}], +), 0L).$1", f"{MOST}", -2),
    ("lookup(result(merge(vecmerger[i64, +]([a]), {0L, a})), 0L)", f"{MOST}", -2),
]


@pytest.mark.parametrize(("program", "argument", "wrapped"), OVERFLOWS)
def test_integers_overflow_unless_they_are_to_wrap(
    sql: Sql, program: str, argument: str, wrapped: int
) -> None:
    with pytest.raises(duckdb.InvalidInputException, match="does not fit"):
        sql.execute(f"SELECT spotweld_bigint('{program}', {argument})").fetchall()
    assert sql.execute(f"SELECT spotweld_bigint('wrapping({program})', {argument})").fetchall() == [
        (wrapped,)
    ]


@pytest.mark.parametrize(
    ("program", "argument", "expected"),
    [
        ("if(a < 9, a * 2, 0)", f"{MOST}", 0),
        ("sum(a)", f"[{MOST}, 5, -6]", MOST - 1),
        ("sum(a)", "[2147483647, 1]", 2**31),
        ("reduce([a, a], commutative(0L, |x, y| x + y))", f"{MOST}", -2),
        ("len(unique([a, a, 1L]))", f"{MOST}", 2),
    ],
)
def test_what_is_no_overflow(sql: Sql, program: str, argument: str, expected: int) -> None:
    assert sql.execute(f"SELECT spotweld_bigint('{program}', {argument})").fetchall() == [(expected,)]


def test_wrapping_ends_at_its_parenthesis(sql: Sql) -> None:
    with pytest.raises(duckdb.InvalidInputException, match=r"-9223372036854775808 - 1 does not fit i64"):
        sql.execute(f"SELECT spotweld_bigint('wrapping(a + 1) - 1', {MOST})").fetchall()


@with_aggregates
@pytest.mark.parametrize("groups", ["", "GROUP BY i % 3"])
@pytest.mark.parametrize("program", ["sum(a)", "sum(map(a, |x| x * 4))"])
def test_an_aggregate_overflows(sql: Sql, program: str, groups: str) -> None:
    with pytest.raises(duckdb.InvalidInputException, match="does not fit i64"):
        sql.execute(f"SELECT spotweld_agg_bigint('{program}', i + {2**62}) FROM t {groups}").fetchall()


STATEMENTS = ["{}", "EXPLAIN {}", "PREPARE later AS {}"]


@with_binding
@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("spotweld_bigint('a +', n)", "line 1, column 4"),
        ("spotweld_bigint('|x, y| x', n)", r"takes 2 argument\(s\), but 1 follow it"),
        ("spotweld_bigint('|x: i64| ' || 'frobnicate(x)', n)", "frobnicate"),
        ("spotweld_bigint('|x: str| x', s)", "the program gives str, but this function gives i64"),
    ],
)
def test_a_bad_program_fails_with_no_rows(sql: Sql, statement: str, call: str, message: str) -> None:
    with pytest.raises(duckdb.BinderException, match=message):
        sql.execute(statement.format(f"SELECT {call} FROM empty"))


@with_binding
@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("spotweld_bigint('a * 2', s)", "str"),
        ("spotweld_bigint('a * c', n)", "'c' is not defined"),
        ("spotweld_bigint('|x: i64| x', s)", "VARCHAR cannot be read as i64"),
        ("spotweld_minhash(s, -1, 1)", "samples"),
        ("spotweld_bigint('a', (SELECT 1))", "argument 2 holds a subquery"),
    ],
)
def test_arguments_are_checked_on_request(sql: Sql, statement: str, call: str, message: str) -> None:
    query = statement.format(f"SELECT {call} FROM empty")
    sql.execute(query)
    sql.execute("SET spotweld_bind_check = 'arguments'")
    with pytest.raises(duckdb.BinderException, match=message):
        sql.execute(query)


@with_binding
def test_a_program_from_a_subquery_needs_the_check_off(sql: Sql) -> None:
    query = "SELECT spotweld_bigint((SELECT 'a + 1'), 2)"
    with pytest.raises(duckdb.BinderException, match="argument 1 holds a subquery"):
        sql.execute(query)
    assert sql.execute("SELECT spotweld_bigint(p, 2) FROM (SELECT 'a + 1' AS p)").fetchall() == [(3,)]
    sql.execute("SET spotweld_bind_check = 'off'")
    assert sql.execute(query).fetchall() == [(3,)]
    sql.execute("SET spotweld_bind_check = 'no'")
    with pytest.raises(duckdb.BinderException, match="must be 'off', 'program' or 'arguments'"):
        sql.execute(query)


@pytest.mark.parametrize("level", ["program", pytest.param("arguments", marks=with_binding)])
def test_a_prepared_statement_takes_any_program_and_type(sql: Sql, level: str) -> None:
    if level != "program":
        sql.execute(f"SET spotweld_bind_check = '{level}'")
    sql.execute("PREPARE of_type AS SELECT spotweld_double('a * 2', $1)")
    sql.execute("PREPARE of_program AS SELECT spotweld_bigint($1, i) FROM t WHERE i = 5")
    calls = [
        "of_type(4)",
        "of_type(1.25::DOUBLE)",
        "of_type(NULL)",
        "of_program('a + 1')",
        "of_program('-a')",
    ]
    assert [sql.execute(f"EXECUTE {call}").fetchall()[0][0] for call in calls] == [8, 2.5, None, 6, -5]
