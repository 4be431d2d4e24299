"""Plans from DataFusion, expressions from pyarrow, and plans that are wrong or ask for too much."""

import collections
import datetime as dt
import math
import random
from decimal import Decimal

import datafusion
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.substrait
import pytest
import spotweld as sw
from substrait import extended_expression_pb2, plan_pb2
from substrait_plans import Expression, Rel, Writer, column, project

from bench.tpch import workload

ROWS = 60


def make_tables():
    draw = random.Random(0)

    def some(values, kind=None):
        return pa.array([None if draw.random() < 0.15 else draw.choice(values) for _ in range(ROWS)], kind)

    moments = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=977 * i, seconds=i) for i in range(20)]
    t = {
        "id": pa.array(range(ROWS)),
        "k": some(range(8), pa.int32()),
        "u": some([0, 7, 4_000_000_000], pa.uint32()),
        "x": some([-2.5, 0.25, 1.0, 9.75]),
        "d": some([Decimal(n) / 100 for n in (-1999, 5, 250, 12345)], pa.decimal128(10, 2)),
        "s": some(["", "apple", "a_b", "Ærø", " pad ", "banana"]),
        "b": some([True, False]),
        "day": some([moment.date() for moment in moments]),
        "at": some(moments, pa.timestamp("us")),
        "there": pa.array(moments * 3, pa.timestamp("us", "America/New_York")),
        "trip": pa.array(
            [{"left": at} for at in moments * 3], pa.struct({"left": pa.timestamp("us", "Asia/Tokyo")})
        ),
        "kind": pa.array(["tea", "jam", None] * 20).dictionary_encode(),
        "pair": pa.array([{"p": i, "q": str(i)} for i in range(ROWS)]),
    }
    r = {"k": pa.array([1, 2, 2, None, 9], pa.int32()), "w": [10, 20, 25, 30, 90]}
    return {"t": pa.table(t), "r": pa.table(r)}


TABLES = make_tables()
QUERIES = [
    "select id + k, id - k, id * 3, id / 7, id % 5, -k, abs(x), x / 4, u / 2, u > 4000000000 - 1 from t",
    "select d + 1, d - d, d * d, d * k, -d from t",
    "select d % 3, round(d, 1), cast(d as double), cast(k as decimal(9, 3)) from t",
    "select sqrt(id), power(x, 2), log(2, id + 1), floor(x), round(x, 1), signum(x), isnan(x) from t",
    "select d / 3, cast(d as int), pair['p'], s ~ 'an', lag(k, 2, -1) over (order by id) from t",
    "select b and k > 3, b or k > 3, not b, b is true from t",
    "select b is not false, k is null, k is distinct from 3 from t",
    "select abs(0 * x / 0) > 100, 0 * x / 0 = 0 * x / 0, x between 0 and 1 from t",
    "select k in (1, 2, 5, 7, null), s not in ('', 'a') from t",
    "select case when k > 3 then d when b then 0 end from t",
    "select case k when 1 then 'a' when 2 then s else 'z' end from t",
    "select coalesce(k, id), nullif(k, 3), least(k, 4), greatest(k, 4), k & 6, k | 1, k << 2 from t",
    r"select s like 'a%', s like '%\_%', s ilike 'æ%' from t",
    "select s not like '%an%a', starts_with(s, 'ba'), strpos(s, 'a') from t",
    "select upper(s), lower(s), length(s), trim(s) from t",
    "select s || '!', concat(s, s), replace(s, 'a', 'oo'), reverse(s) from t",
    "select substring(s, 2, 3), substr(s, 0, 2), substr(s, 3) from t",
    "select left(s, 2), right(s, 2), lpad(s, 7, '*') from t",
    "select regexp_replace(s, 'a(.)', 'X'), cast(k as varchar) from t",
    "select try_cast(s as int), cast(day as varchar) from t",
    "select extract(year from day), extract(dow from day) from t",
    "select extract(week from at), date_trunc('month', at) from t",
    "select day < date '2025-01-01', at >= timestamp '2024-06-01 12:00:00', cast(at as date) from t",
    "select extract(hour from there), cast(there as date), date_trunc('day', there) from t",
    "select there + interval '200 days', extract(day from there + interval '1 day') from t",
    "select extract(hour from trip['left']) from t",
    "select id, there from t where there > timestamp '2024-03-22 08:00:00'",
    "select kind, count(*), max(upper(kind)) from t group by kind",
    "select * from (select id, rank() over (partition by k order by id) r from t) where r <= 2",
    "select count(*), count(k), sum(k), sum(d), min(s) from t",
    "select max(day), avg(x), bool_or(b), count(distinct s) from t",
    "select count(*), sum(k), min(d), avg(x) from t where id < 0",
    "select k, b, sum(x) filter (where id > 20), max(d), stddev(x) from t group by k, b",
    "select k, b, var_pop(x), median(x) from t group by k, b",
    "select distinct k, s from t",
    "select id, w from t join r on t.k = r.k and id < w",
    "select id, w from t left join r on t.k = r.k and id < w",
    "select id, w from t right join r on t.k = r.k",
    "select id, w from t full join r on t.k = r.k",
    "select id, w from t join r on t.k is not distinct from r.k",
    "select id, w from t, r where id + 5 < w",
    "select id from t where exists (select 1 from r where r.k = t.k)",
    "select id from t where not exists (select 1 from r where r.k = t.k and w > id)",
    "select id from t where id > 50 or exists (select 1 from r where r.k = t.k)",
    "select id, (select max(w) from r), (select sum(w) from r where r.k = t.k) from t",
    "select k from t union all select k from r",
    "select k from t union select k from r",
    "select k from t intersect select k from r",
    "select k from t except select k from r",
    "select id, row_number() over (partition by k order by id desc), rank() over (order by k) from t",
    "select id, sum(k) over (order by id rows between 2 preceding and current row) from t",
    "select id, lag(s) over (order by id) from t",
    "select id, sum(d) over (partition by b order by k), count(*) over () from t",
    "select * from (values (1, 'a'), (2, null))",
    "select pair from t",
]
ORDERED = [
    "select id, k from t order by k desc, id",
    "select id, x from t order by x nulls first, id desc limit 7 offset 3",
    "select s from t order by s desc nulls last limit 0",
]


def comparable(table):
    def plain(value):
        if isinstance(value, float):
            return "nan" if math.isnan(value) else float(f"{value:.12g}")
        return repr(value)

    return [tuple(map(plain, row)) for row in workload.rows_of(table)]


@pytest.mark.parametrize("query", QUERIES + ORDERED)
def test_sql_gives_what_datafusion_does(query):
    config = datafusion.SessionConfig().set("datafusion.sql_parser.parse_float_as_decimal", "true")
    session = datafusion.SessionContext(config)
    for name, table in TABLES.items():
        session.register_record_batches(name, [table.to_batches()])
    theirs = session.sql(query).to_arrow_table()
    ours = pa.table(sw.from_substrait(workload.plan(query, TABLES), TABLES))
    arranged = list if query in ORDERED else collections.Counter
    assert arranged(comparable(ours)) == arranged(comparable(theirs))
    numbers = [
        (a, b) for a, b in zip(ours.schema.types, theirs.schema.types, strict=True) if pa.types.is_decimal(b)
    ]
    assert [a for a, _ in numbers] == [b for _, b in numbers]


@pytest.mark.parametrize("name", ["at", "there"])
def test_a_zone_that_the_plan_leaves_out_is_not_guessed(name):
    plan = workload.plan(f"select {name} at time zone 'Asia/Tokyo' from t", TABLES)
    with pytest.raises(sw.Error, match="a cast to a time zone"):
        sw.from_substrait(plan, TABLES)


def test_plans_that_differ_in_their_literals_share_their_code():
    with sw.Context() as context:
        counts = []
        for limit, word in [(10, "apple"), (40, "banana")]:
            plan = workload.plan(f"select count(*) from t where id < {limit} and s = '{word}'", TABLES)
            found = pa.table(sw.from_substrait(plan, TABLES))[0].to_pylist()
            assert found == [TABLES["t"]["s"].to_pylist()[:limit].count(word)]
            counts.append(context.statistics()["programs_planned"])
    assert counts[0] == counts[1]


def rows(writer, relation, width, **tables):
    plan = writer.finish(relation, *(f"c{i}" for i in range(width)))
    return workload.rows_of(pa.table(sw.from_substrait(plan, tables)))


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, dict, lambda d: pa.table(d).to_reader()])
def test_a_table_is_found_by_name_and_converted_by_value(make):
    w = Writer()
    scan = w.scan("SHOP.ITEMS", N="dec<5,1>", ABSENT="i8", WORD="vchar<9>")
    table = make({"word": ["a", "b"], "spare": [0.5, 1], "n": [1, 2]})
    assert rows(w, project(scan, 3, column(0), column(2)), 2, items=table) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "the table 'items' is not given"),
        ({"items": [1, 2]}, "the table 'items' is vec.i64., and not"),
        ({"items": {"m": [1]}}, "n: the table 'items' has no such column"),
        ({"items": {"n": ["a"]}}, "n: it is str in the table 'items', but Substrait's schema has i8"),
        ({"items": {"n": [300]}}, "cast"),
    ],
)
def test_a_wrong_table_is_named(tables, message):
    w = Writer()
    with pytest.raises(sw.Error, match=message):
        rows(w, w.scan("items", n="i8"), 1, **tables)


def test_overflow_is_an_error_unless_an_option_says_otherwise():
    def total(**options):
        w = Writer()
        added = w.call("add", column(0), column(0), gives="i8", **options)
        return rows(w, project(w.values(["i8"], [[100]]), 1, added), 1)

    with pytest.raises(OverflowError):
        total()
    assert total(overflow="SILENT") == [(-56,)]
    assert total(overflow="NOVEL saturate ERROR") == [(127,)]


def test_a_decimal_has_the_plans_type():
    w = Writer()
    given = w.values(["dec<5,2>"], [[Decimal("2.00")], [Decimal("999.99")]])
    third = w.call("divide", column(0), w.literal("3::dec<1,0>"), gives="dec<20,7>")
    square = w.call("multiply", column(0), column(0), gives="dec<8,1>")
    result = pa.table(sw.from_substrait(w.finish(project(given, 1, third, square), "a", "a")))
    assert result.schema.types == [pa.decimal128(20, 7), pa.decimal128(8, 1)]
    assert result.to_pydict() == {
        "a": [Decimal("0.6666667"), Decimal("333.33")],
        "a_1": [Decimal(4), Decimal("999980.0")],
    }
    with pytest.raises(OverflowError):
        rows(w, project(given, 1, w.call("multiply", column(0), column(0), gives="dec<6,1>")), 1)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("RIGHT_SEMI", [(2,)]),
        ("RIGHT_ANTI", [(3,)]),
        ("RIGHT_SINGLE", [(2, 2), (None, 3)]),
        ("RIGHT_MARK", [(2, True), (3, False)]),
        ("LEFT_ANTI", [(1,)]),
    ],
)
@pytest.mark.parametrize("form", ["join", "hash_join", "merge_join", "nested_loop_join"])
def test_each_kind_of_join(form, kind, expected):
    w = Writer()
    join = {"left": w.values(["i8"], [[1], [2]]), "right": w.values(["i32"], [[2], [3]])}
    if form in ("hash_join", "merge_join"):
        first = column(0).selection
        join["keys"] = [{"left": first, "right": first, "comparison": {"simple": 1}}]
    else:
        join["expression"] = w.call("equal", column(0), column(1))
    found = rows(w, Rel(**{form: join | {"type": f"JOIN_TYPE_{kind}"}}), len(expected[0]))
    assert sorted(found, key=str) == expected


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("MINUS_PRIMARY", [4]),
        ("MINUS_PRIMARY_ALL", [1, 4, 4]),
        ("INTERSECTION_PRIMARY", [1, 2, 3]),
        ("INTERSECTION_MULTISET", [1]),
        ("INTERSECTION_MULTISET_ALL", [1, 1]),
        ("UNION_DISTINCT", [1, 2, 3, 4]),
    ],
)
def test_set_operations_on_three_inputs(operation, expected):
    w = Writer()
    given = [[1, 1, 1, 1, 1, 2, 3, 4, 4], [1, 1, 2], [1, 1, 3]]
    inputs = [w.values(["i8"], [[x] for x in one]) for one in given]
    found = rows(w, Rel(set={"op": f"SET_OP_{operation}", "inputs": inputs}), 1)
    assert sorted(x for (x,) in found) == expected


def test_forms_that_datafusion_does_not_write():
    w = Writer()
    read = w.values(["i32", "str"], [[3, "ccc"], [1, "a"], [2, "bb"], [0, ""]])
    read.read.filter.CopyFrom(w.call("gt", column(0), w.literal("0::i32")))
    descending = [{"expr": column(0), "direction": 4}]
    ranked = Rel(window={"input": read, "sorts": descending, "window_functions": [w.function("rank")]})
    top = Rel(top_n={"input": ranked, "sorts": descending, "count": w.literal("2::i64")})
    clause = {"if": w.constant(2, "i32"), "then": column(1)}
    switch = Expression(switch_expression={"match": column(0), "ifs": [clause]})
    option = {"fields": [w.literal("3::i32"), w.literal("'ccc'::str")]}
    is_listed = Expression(multi_or_list={"value": [column(0), column(1)], "options": [option]})
    cut = Expression(cast={"type": w.type("vchar<1>"), "input": column(1)})
    both = Expression(nested={"list": {"values": [column(0), w.literal("null::i32?")]}})
    assert rows(w, project(top, 3, column(2), switch, is_listed, cut, both), 5) == [
        (1, None, True, "c", [3, None]),
        (2, "bb", False, "b", [2, None]),
    ]


def test_grouping_sets():
    w = Writer()
    groups = {
        "input": w.values(["i8"], [[1], [1], [2]]),
        "grouping_expressions": [column(0)],
        "groupings": [{"expression_references": [0]}, {}],
        "measures": [{"measure": w.function("count")}],
    }
    assert rows(w, Rel(aggregate=groups), 3) == [(1, 2, 0), (2, 1, 0), (None, 3, 1)]
    with pytest.raises(sw.errors.UnsupportedError, match="grouping set from DataFusion"):
        sw.from_substrait(workload.plan("select k, count(*) from t group by rollup (k)", TABLES), TABLES)


def test_subqueries_and_shared_relations():
    w = Writer()
    w.plan.relations.add(rel=w.values(["i32?"], [[1], [None], [3]]))
    shared = Rel(reference={"subtree_ordinal": 0})
    odd = Rel(filter={"input": shared, "condition": w.call("gt", column(0), w.literal("1::i32"))})
    is_in = Expression(subquery={"in_predicate": {"needles": [column(0)], "haystack": odd}})
    exists = Expression(subquery={"set_predicate": {"predicate_op": 1, "tuples": odd}})
    only = Expression(subquery={"scalar": {"input": odd}})
    found = rows(w, project(shared, 1, column(0), is_in, exists, only), 4)
    assert sorted(found, key=str) == [(1, False, True, 3), (3, True, True, 3), (None, None, True, 3)]
    assert rows(w, Rel(filter={"input": shared, "condition": is_in}), 1) == [(3,)]


def outer_column():
    return Expression(
        selection={"direct_reference": {"struct_field": {}}, "outer_reference": {"steps_out": 1}}
    )


def crossed(relation, doublings):
    for _ in range(doublings):
        relation = Rel(cross={"left": relation, "right": relation})
    return relation


def with_unknown_field(relation):
    relation.read.MergeFromString(b"\xf8\x07\x01")
    return relation


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda w, t: project(t, 1, w.call("soundex", column(0))), "the function 'soundex' is not"),
        (lambda w, t: project(t, 1, w.call("abs", column(0), mood="CALM")), "'abs' with the option 'mood'"),
        (lambda w, t: project(t, 1, w.call("abs", column(0), overflow="PANIC")), "'overflow' as PANIC"),
        (lambda w, t: project(t, 1, w.call("upper", column(0))), "'upper' is not supported on these"),
        (lambda w, t: project(t, 1, w.call("abs")), "'abs' with 0 argument"),
        (lambda w, t: project(t, 1, w.call("abs", column(0), gives="dec<50,0>")), "decimal<50, 0>"),
        (lambda w, t: project(t, 1, outer_column()), "a correlated subquery"),
        (lambda w, t: Rel(exchange={"input": t}), "an ExchangeRel"),
        (lambda w, t: Rel(aggregate={"input": t, "groupings": [{}] * 20_000}), "more than 2000 relations"),
        (lambda w, t: crossed(t, 7), "more than 100 joins"),
        (lambda w, t: Rel(read={"base_schema": t.read.base_schema, "local_files": {}}), "local files"),
        (lambda w, t: with_unknown_field(t), "the unknown field 127 of ReadRel"),
        (
            lambda w, t: Rel(sort={"input": t, "advanced_extension": {"enhancement": {"type_url": "x/y"}}}),
            "the enhancement 'x/y' of SortRel",
        ),
        (
            lambda w, t: Rel(
                aggregate={"input": t, "measures": [{"measure": w.function("sum") | {"phase": 1}}]}
            ),
            "aggregation phase",
        ),
    ],
)
def test_what_is_lacking_is_refused_by_name(write, message):
    w = Writer()
    plan = w.finish(write(w, w.values(["i32"], [[1]])), "a")
    with pytest.raises(sw.errors.UnsupportedError, match=f"substrait: at byte [0-9]+: .*{message}"):
        sw.from_substrait(plan)


def test_a_function_of_another_extension_is_not_taken_for_a_standard_one():
    w = Writer()
    w.plan.extension_urns[0].urn = "extension:com.example:mine"
    with pytest.raises(
        sw.errors.UnsupportedError, match=r"the function 'abs' of extension:com\.example:mine"
    ):
        rows(w, project(w.values(["i8"], [[1]]), 1, w.call("abs", column(0))), 1)


def delimited(tag, body):
    size, length = len(body), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([tag << 3 | 2]) + length + bytes([size]) + body


def test_deep_nesting_and_cycles_are_refused():
    def fetched(depth):
        relation = Writer().values(["i8"], [[1]]).SerializeToString()
        for _ in range(depth):
            relation = delimited(3, delimited(2, relation))
        return delimited(3, delimited(1, relation))

    assert len(sw.from_substrait(fetched(400)).evaluate()) == 1
    with pytest.raises(sw.errors.UnsupportedError, match="nesting more than 1000"):
        sw.from_substrait(fetched(5000))
    with pytest.raises(sw.errors.UnsupportedError, match="nesting more than 1000"):
        sw.from_substrait(Writer().finish(Rel(reference={}), "a"))


def test_references_cannot_multiply_a_plan_without_bound():
    w = Writer()
    w.plan.relations.add(rel=w.values(["i8"], [[1]]))
    for earlier in range(40):
        w.plan.relations.add(
            rel={"set": {"op": 6, "inputs": [{"reference": {"subtree_ordinal": earlier}}] * 2}}
        )
    with pytest.raises(sw.errors.UnsupportedError, match="a plan with more than 2000 relations"):
        rows(w, Rel(reference={"subtree_ordinal": 40}), 1)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (b"", "the plan has no relation"),
        (b'{"relations": []}', "the Plan is not valid protobuf"),
        (plan_pb2.Plan(relations=[{"rel": {}}]).SerializeToString(), "at byte 4: the Rel is empty"),
        (Writer().finish(project(Writer().values(["i8"], []), 1, column(4)), "a"), "no field 4 among 1"),
        (Writer().finish(Writer().values(["i8"], []), "a", "b"), "2 names for 1 fields"),
    ],
)
def test_a_malformed_plan_is_an_error(plan, message):
    with pytest.raises(sw.errors.ProgramError, match=message):
        sw.from_substrait(plan)


def test_a_damaged_plan_is_read_or_refused():
    draw = random.Random(1)
    outcomes = collections.Counter()
    for query in QUERIES:
        whole = workload.plan(query, TABLES)
        for _ in range(40):
            damaged = bytearray(whole)
            damaged[draw.randrange(len(whole))] = draw.randrange(32)
            try:
                sw.from_substrait(bytes(damaged), TABLES)
                outcomes[None] += 1
            except sw.Error as error:
                outcomes[type(error)] += 1
    assert sw.errors.InternalError not in outcomes
    assert {None, sw.errors.ProgramError, sw.errors.UnsupportedError} <= set(outcomes)


def test_expressions_give_what_pyarrow_does():
    table = TABLES["t"]
    k, u, x, s = map(pc.field, "kuxs")
    expressions = {
        "sum": pc.field("id") * 2 + pc.field("id"),
        "wrapped": pc.add(u, u),
        "unsigned": u > pa.scalar(7, pa.uint32()),
        "ieee": pc.sqrt(x) > 1.0,
        "logic": (k > pa.scalar(3, pa.int32())) & ~pc.field("b") | (s == "apple"),
        "among": k.isin(pa.array([1, 2], pa.int32())) | k.is_null(),
        "dated": pc.field("day") < dt.date(2025, 1, 1),
        "inner": pc.field("pair", "q"),
        "cast": k.cast(pa.float64(), safe=False) / 4.0,
    }
    message = pyarrow.substrait.serialize_expressions(
        list(expressions.values()), list(expressions), table.schema
    )
    theirs = pyarrow.dataset.dataset(table).to_table(columns=expressions)
    assert pa.table(sw.apply_substrait(message, table)).to_pydict() == theirs.to_pydict()


def test_measures_give_one_row():
    w = Writer()
    measures = [{"measure": w.function(name, column(0)), "output_names": [name]} for name in ("sum", "max")]
    message = extended_expression_pb2.ExtendedExpression(
        referred_expr=measures, base_schema=w.schema({"w": "i64"}), extensions=w.plan.extensions
    )
    result = sw.apply_substrait(message.SerializeToString(), TABLES["r"])
    assert pa.table(result).to_pylist() == [{"sum": 175, "max": 90}]
