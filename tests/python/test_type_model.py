"""Random tables of every Arrow type: values and types as DuckDB has them, and values as pyarrow has them.

SPOTWELD_TYPE_SEEDS sets how many tables each test takes.
"""

import decimal
import operator
import os
from random import Random

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import spotweld as sw
from arrow_tables import DECIMALS, DURATIONS, FLAT, INSTANTS, INTEGERS, NESTED, TIMES, ZONED, table

SEEDS = range(int(os.environ.get("SPOTWELD_TYPE_SEEDS", "1")))
INTERVAL = pa.month_day_nano_interval()
OPERATORS = {
    "+": (operator.add, pc.add_checked),
    "-": (operator.sub, pc.subtract_checked),
    "*": (operator.mul, pc.multiply_checked),
    "/": (operator.truediv, None),
    "%": (np.fmod, None),
    "<": (operator.lt, pc.less),
    "=": (operator.eq, pc.equal),
    ">=": (operator.ge, pc.greater_equal),
}


@pytest.fixture(params=SEEDS)
def random(request):
    return Random(request.node.name)


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


def plain(column):
    """Python's values, but with times as their integers, since Python cannot hold them all."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    column.validate(full=True)
    if pa.types.is_temporal(column.type) and column.type != INTERVAL:
        return column.view(pa.int32() if column.type.bit_width == 32 else pa.int64()).to_pylist()
    return column.to_pylist()


def rows(given, numbers):
    return [[values[number] for number in numbers] for values in map(plain, given.columns)]


def in_sql(given):
    """DuckDB reads no halves, no 256-bit decimals and no ordered dictionaries as such."""
    column = given["c0"].combine_chunks()
    kind = column.type
    if pa.types.is_dictionary(kind):
        column = column.indices if kind.ordered else column.dictionary_decode()
    elif kind == pa.float16():
        column = column.cast(pa.float32())
    elif pa.types.is_decimal256(kind):
        column = column.cast(pa.decimal128(kind.precision, kind.scale))
    return given.set_column(0, "c0", column)


def query(database, text, **tables):
    for name, given in tables.items():
        database.register(name, given)
    return database.sql(text).to_arrow_table()


def expect_close(ours, theirs, relative, absolute, where=""):
    assert ours.is_null().to_pylist() == theirs.is_null().to_pylist(), where
    numbers = [[float(x) for x in column.drop_null().to_pylist()] for column in (ours, theirs)]
    assert numbers[0] == pytest.approx(numbers[1], rel=relative, abs=absolute, nan_ok=True), where


def expect_alike(database, given, theirs):
    """Compares the column `ours` with an expression, by type and by value.

    That is done inside DuckDB, whose own intervals may wrap on their way out to Arrow.
    """
    both = f"(SELECT ours, {theirs} AS theirs FROM t)"
    differing = f"SELECT ours::VARCHAR, theirs::VARCHAR FROM {both} WHERE ours IS DISTINCT FROM theirs"
    assert query(database, differing, t=given).to_pylist() == []
    names = [
        row[1].replace(" WITH TIME ZONE", "TZ") for row in database.sql(f"DESCRIBE FROM {both}").fetchall()
    ]
    # DuckDB's timestamps from arithmetic are in us or ns, and ours in the finer operand's unit.
    assert names[0] == names[1] or {name.partition("_")[0] for name in names} in (
        {"TIMESTAMP"},
        {"TIMESTAMPTZ"},
    )


@pytest.mark.parametrize("part", range(8))
def test_a_table_keeps_its_schema_and_its_values(random, part):
    given = table(random, (FLAT + NESTED)[part::8])
    first = given.schema.field(0).with_metadata({"unit": "m"})
    given = given.cast(
        given.schema.set(0, first)
        .set(given.num_columns - 1, pa.field("row", pa.int64(), False))
        .with_metadata({"from": "a test"})
    )
    t = sw.lazy(given)
    wanted = random.sample(range(40), 15)
    for ours, numbers in (
        (t[np.isin(np.arange(40), wanted)], sorted(wanted)),
        (t.sort(lambda row: -row["row"]), range(39, -1, -1)),
        (sw.expression("map(join(ids, t, |id| id, |x| x.row), |pair| pair.$1)", ids=wanted, t=t), wanted),
    ):
        result = pa.table(ours)
        assert result.schema.equals(given.schema, check_metadata=True)
        assert rows(result, range(len(numbers))) == rows(given, numbers)


@pytest.mark.parametrize("kind", FLAT, ids=str)
def test_sorts_and_groups(random, database, kind):
    given = table(random, [kind])
    t = sw.lazy(given)
    order, groups = sw.evaluate(t["c0"].argsort(), t["row"].group_by(t["c0"]).min().field(1))
    assert (
        order.tolist()
        == query(database, "SELECT row FROM t ORDER BY c0, row", t=in_sql(given))["row"].to_pylist()
    )
    assert (
        groups.tolist() == query(database, "SELECT min(row) r FROM t GROUP BY c0 ORDER BY r")["r"].to_pylist()
    )
    assert rows(pa.table({"c0": t["c0"].unique()}), range(len(groups))) == rows(given.select(["c0"]), groups)
    if kind in INTEGERS + DECIMALS[2:] + INSTANTS + ZONED + DURATIONS + TIMES:
        assert order.tolist() == pc.sort_indices(given["c0"]).to_pylist()


@pytest.mark.parametrize(
    "kind", [*DECIMALS, *INSTANTS, *ZONED[:1], *TIMES[2:3], *DURATIONS[2:3], INTERVAL], ids=str
)
def test_totals_by_group(random, database, kind):
    is_decimal = pa.types.is_decimal(kind)
    given = table(random, [kind], tame=not is_decimal and random.random() < 0.5)
    t = sw.lazy(given)
    groups = t["c0"].group_by(t["row"] % 5)
    for name in ["min", "max", "avg"] + ["sum"] * is_decimal:
        total = getattr(groups, "mean" if name == "avg" else name)().field(1)
        exact = "avg(c0::TIMESTAMP)" if name == "avg" and kind in INSTANTS else f"{name}(c0)"
        try:
            theirs = query(
                database, f"SELECT {exact} AS total FROM t GROUP BY row % 5 ORDER BY min(row)", t=given
            )["total"]
        except duckdb.Error:
            theirs = None
        if is_decimal and name == "sum":
            sums = [
                sum(
                    int(str(x).replace(".", ""))
                    for x in map("{:f}".format, filter(None, plain(given["c0"])[key::5]))
                )
                for key in range(5)
            ]
            if max(map(abs, sums)) >= 10**38:
                with pytest.raises(sw.errors.NumberOverflowError):
                    total.evaluate()
                continue
            assert [int(f"{x:f}".replace(".", "")) if x else 0 for x in pa.array(total).to_pylist()] == sums
        if theirs is None:  # DuckDB's own partial sums have overflowed.
            assert is_decimal
            continue
        beside = given.append_column("ours", pa.array(total).take(np.arange(len(given)) % 5))
        by_group = f"{exact} OVER (PARTITION BY row % 5)"
        if name != "avg":
            expect_alike(database, beside, by_group)
        elif is_decimal:
            expect_close(pa.array(total), theirs, 3e-16, 0)
        else:
            # DuckDB adds the remainder of its division, which is less than the 8 values of a group.
            both = f"(SELECT ours, {by_group} AS theirs FROM t)"
            apart = "abs(epoch_us(ours) - epoch_us(theirs)) > 8 OR (ours IS NULL) != (theirs IS NULL)"
            assert query(database, f"FROM {both} WHERE {apart}", t=beside).num_rows == 0


def pairs(random):
    """Operators, each with two types that it takes."""
    choose = random.choice
    for symbol in OPERATORS:
        yield symbol, choose(DECIMALS), choose(DECIMALS)
        yield symbol, *random.sample([choose(DECIMALS), choose(INTEGERS)], 2)
        yield symbol, choose(DECIMALS), pa.float64()
    for family in (INSTANTS, ZONED, TIMES, [*DURATIONS, INTERVAL]):
        for symbol in ("<", "=", ">="):
            yield symbol, choose(family), choose(family)
    for symbol in "+-":
        yield symbol, choose(INSTANTS), INTERVAL
        yield symbol, choose(INSTANTS), choose(DURATIONS)
        yield symbol, ZONED[0], choose(DURATIONS)
        yield symbol, choose(DURATIONS), choose([*DURATIONS, INTERVAL])
        yield symbol, pa.date32(), pa.int16()
    yield "-", choose(INSTANTS), choose(INSTANTS)
    yield "-", choose(ZONED), choose(ZONED)
    yield "*", choose([*DURATIONS, INTERVAL]), pa.int8()


def attempt(compute, errors):
    try:
        return compute()
    except errors as error:
        return error


@pytest.mark.parametrize("tame", [True, False], ids=["small", "extreme"])
@pytest.mark.parametrize("part", range(4))
def test_operators(random, database, tame, part):
    database.execute("SET TimeZone = 'UTC'")
    compared = 0
    cases = list(pairs(random))[part::4]
    for symbol, *kinds in cases:
        ours_of, pyarrows_of = OPERATORS[symbol]
        whole = table(random, kinds, 12, tame=tame)
        program = sw.compile(
            lambda a, b, f=ours_of: f(a, b), *(sw.lazy(whole[name]).type for name in ("c0", "c1"))
        )
        # Row by row, so that one overflow hides no other result.
        for given in [whole] if tame and symbol != "%" else [whole[i : i + 1] for i in range(12)]:
            ours = attempt(
                lambda g=given, p=program: pa.array(p.apply(g["c0"], g["c1"])),
                (OverflowError, ZeroDivisionError),
            )
            theirs = attempt(
                lambda g=given, s=symbol: query(database, f"SELECT c0 {s} c1 AS r FROM t", t=g)["r"],
                duckdb.Error,
            )
            where = f"{symbol} on {kinds}: {[plain(column) for column in given.columns[:2]]}"
            if isinstance(ours, Exception):
                assert isinstance(theirs, Exception) or may_fail_alone(symbol, kinds, given), (
                    f"{where}: {ours}"
                )
                continue
            if not isinstance(theirs, Exception):
                compared += 1
                expect_same_result(database, given.append_column("ours", ours), symbol, theirs, where)
            arrows = attempt(
                lambda g=given, f=pyarrows_of: f(g["c0"], g["c1"]), (pa.ArrowException, TypeError)
            )
            if not isinstance(arrows, Exception) and pa.float64() not in kinds:
                expect_same_values(ours, arrows.combine_chunks(), where)
    assert compared >= len(cases) * 3 // 4


def may_fail_alone(symbol, kinds, given):
    """Where DuckDB turns to floats or to microseconds, we keep every digit, and so have less range."""
    if symbol == "%":
        return 0 in plain(given["c1"]) or any(getattr(kind, "precision", 0) > 18 for kind in kinds)
    return any(getattr(kind, "unit", "") == "ns" or kind == INTERVAL for kind in kinds)


def expect_same_result(database, given, symbol, theirs, where):
    ours = given["ours"]
    if symbol == "-" and given["c1"].type in ZONED:
        # With zones, DuckDB's difference may be a millisecond off before 1970. In UTC it is exact.
        for i in (0, 1):
            given = given.set_column(i, f"c{i}", given[i].cast(pa.timestamp(given[i].type.unit)))
    if symbol == "%" and pa.types.is_floating(theirs.type) and pa.types.is_decimal(ours.type):
        # Past 38 digits DuckDB turns to floats, whose remainder may have no right digit.
        with decimal.localcontext(prec=100):
            operands = zip(plain(given["c0"]), plain(given["c1"]), strict=True)
            exact = [None if None in (x, y) else decimal.Decimal(x) % y for x, y in operands]
        assert plain(ours) == exact, where
    elif pa.types.is_floating(theirs.type):
        # DuckDB rounds twice as it turns a long decimal into a float.
        expect_close(ours, theirs, 1e-9, 1e-9, where)
        assert ours.type == theirs.type, where
    else:
        expect_alike(database, given, f"c0 {symbol} c1")


def expect_same_values(ours, arrows, where):
    if pa.types.is_duration(arrows.type) and pa.types.is_integer(
        ours.type
    ):  # SQL counts the days between dates.
        arrows = pc.divide(arrows.cast(pa.duration("s")).cast(pa.int64()), 86_400)
    if pa.types.is_temporal(ours.type):
        arrows = arrows.cast(ours.type)
    assert plain(ours) == plain(arrows), where
