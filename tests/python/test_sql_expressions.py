"""Random SQL expressions give what DuckDB gives.

SPOTWELD_SQL_SEEDS sets how many tables the nested ones take.
"""

import os
from random import Random

import duckdb
import pyarrow as pa
import pytest
import spotweld as sw
from sql_expressions import FORMS, expression, from_form, table

SEEDS = range(int(os.environ.get("SPOTWELD_SQL_SEEDS", "2")))


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def expect_agreement(database, given, expressions):
    rows = sw.lazy(given)
    faults = []
    for text, sql in expressions:
        ours = pa.array(sw.expression(f"map(t, |r| {text})", t=rows))
        ours.validate(full=True)
        database.register("t", given.append_column("ours", ours))
        read = ", ".join(name for name in given.column_names if name in sql) or "0"
        both = f"(SELECT ours, {sql} AS theirs, {read} FROM t)"
        differing = database.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {both} WHERE ours IS DISTINCT FROM theirs")
        faults += [f"{text}\n  {sql}\n  ours, theirs, {read}: {row}" for row in differing.limit(2).fetchall()]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("device", ["interpreter", "cpu"])
@pytest.mark.parametrize("kind", FORMS)
def test_each_function(database, kind, device):
    random = Random(kind)
    with sw.Context(device=device):
        expect_agreement(database, table(random, 60), [from_form(random, form, 1) for form in FORMS[kind]])


@pytest.mark.parametrize("seed", SEEDS)
def test_nested_expressions(database, seed):
    random = Random(seed)
    kinds = [*FORMS, "str", "str", "bool"]
    expect_agreement(database, table(random, 300), [expression(random, kind, 3) for kind in kinds])
