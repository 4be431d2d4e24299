"""The operations library, against DuckDB, pandas, NumPy and Python."""

import itertools
import json
import math
import random

import duckdb
import numpy as np
import pandas as pd
import pytest

COUNT = 3000


def run(cli, program, **values):
    arguments = (f"{name}={json.dumps(value)}" for name, value in values.items())
    return json.loads(cli.output("run", "-e", program, *arguments))


def query(sql, **columns):
    """The rows of `sql`. Each column, given as (SQL type, values), is a table of `position` and `x`."""
    with duckdb.connect() as connection:
        for name, (kind, values) in columns.items():
            rows = f"unnest(range({len(values)})) as position, unnest(?::json::{kind}[]) as x"
            connection.execute(f"create table {name} as select {rows}", [json.dumps(values)])
        return [list(row) for row in connection.execute(sql).fetchall()]


def draw(choices, count=COUNT, seed=0):
    return random.Random(seed).choices(choices, k=count)


def texts(count, seed=0):
    return ["".join(draw("abZ,é語😀 \t", i % 7, seed + i)) for i in range(count)]


def test_three_valued_logic(cli):
    rows = list(itertools.product([True, False, None], [0, 5, None], [0, 5, None]))
    program = """|v: vec[{p: bool?, x: i32?, y: i32?}]| map(v, |r|
      {r.p && r.x < r.y, !r.p || r.x == r.y, if(r.p, r.x, r.y), coalesce(r.x, r.y), nullif(r.x, r.y),
       notdistinct(r.x, r.y), r.y != 0 && r.x % r.y == 0})"""
    sql = """select p and x < y, not p or x = y, if(p, x, y), coalesce(x, y), nullif(x, y),
      x is not distinct from y, y <> 0 and x % nullif(y, 0) = 0
      from (select position, unnest(x) from v) order by position"""
    records = [dict(zip("pxy", row, strict=True)) for row in rows]
    assert run(cli, program, v=rows) == query(sql, v=("struct(p bool, x int, y int)", records))


def test_nulls_and_nan_inside_vectors_compare_as_values(cli):
    lists = [[], [None], [1.0], [1.0, None], [1.0, 2.0], [None, 1.0], [math.nan], [math.inf], None]
    program = "|v: vec[vec[f64?]?]| flatten(map(v, |a| map(v, |b| {a == b, a < b, a >= b})))"
    sql = "select a.x = b.x, a.x < b.x, a.x >= b.x from v a, v b order by a.position, b.position"
    assert run(cli, program, v=lists) == query(sql, v=("double[]", lists))


@pytest.mark.parametrize("values", [draw([None, *range(-50, 50)]), [None, None], []])
def test_aggregates_skip_nulls(cli, values):
    program = "|v: vec[i64?]| {sum(v), checkedsum(v), reduce(v, min), reduce(v, max), count(v)}"
    sql = "select sum(x), sum(x), min(x), max(x), count(x) from v"
    assert [run(cli, program, v=values)] == query(sql, v=("bigint", values))


@pytest.mark.parametrize("kind", ["", "left"])
def test_joins(cli, kind):
    left, right = draw([None, *texts(300)], 1000), draw([None, *texts(300, 100)], 150)
    program = f"""|l: vec[{{i64, str?}}], r: vec[{{i64, str?}}]|
      map({kind}join(l, r, |a| a.$1, |b| b.$1), |pair| {{pair.$0.$0, pair.$1.$0}})"""
    sql = f"select l.position, r.position from l {kind} join r on l.x = r.x order by all"
    joined = run(cli, program, l=list(enumerate(left)), r=list(enumerate(right)))
    assert joined == query(sql, l=("text", left), r=("text", right))


def test_sorting_and_top_k(cli):
    values = draw([None, *texts(200)])
    program = (
        """|v: vec[{i64, str?}]| {sortby(v, |r| r.$1), sortbydesc(v, |r| r.$1), topk(v, 40, |r| r.$1)}"""
    )
    rising, falling = (
        query(f"select * from v order by x {direction} nulls last, position", v=("text", values))
        for direction in ("asc", "desc")
    )
    assert run(cli, program, v=list(enumerate(values))) == [rising, falling, falling[:40]]


def test_keys_are_numbered_as_by_factorize(cli):
    values = draw([None, *texts(500)])
    codes, uniques = pd.factorize(np.array(values, dtype=object))
    assert run(cli, "|v: vec[str?]| numberkeys(v)", v=values) == [codes.tolist(), uniques.tolist()]


@pytest.mark.parametrize("odd", [[], [math.inf, -math.inf], [math.nan]])
def test_argmin_and_argmax(cli, odd):
    values = draw([*map(float, range(400)), *odd])
    assert run(cli, "|v: vec[f64]| {argmin(v), argmax(v)}", v=values) == [
        np.argmin(values),
        np.argmax(values),
    ]


def test_strings(cli):
    values = texts(COUNT)
    program = """|v: vec[str], p: str|
      map(v, |s| {charlen(s), find(s, p), substring(s, 1, 3), split(s, p), words(s), upper(s)})"""
    expected = [[len(s), s.find("é"), s[1:4], s.split("é"), s.split(), s.upper()] for s in values]
    assert run(cli, program, v=values, p="é") == expected
