"""Whatever plan the samples choose, a query gives DuckDB's rows."""

import os
import random

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw

from bench.tpch import workload

QUERIES = int(os.environ.get("SPOTWELD_RANDOM_QUERIES", "24"))
SIZES = {"big": 40_000, "mid": 6_000, "few": 40}


def make_table(rows, seed, flaw=None):
    """`id` is unique and `run` sorted, but for a flaw that samples miss. `to_mid` holds ids of `mid`."""
    numbers = np.random.default_rng([rows, seed])

    def with_nulls(values):
        return pa.array(values, mask=numbers.random(rows) < 0.05)

    ids, run = numbers.permutation(rows) * 3, np.arange(rows) // 4
    if flaw == "outlier":
        ids[rows // 2] = 2**40
    if flaw == "repeat":
        ids[rows // 2], run[rows // 2] = ids[0], 0
    words = with_nulls([f"word number {n}" for n in numbers.integers(0, 9, rows)])
    columns = {"id": ids, "run": run, "n": with_nulls(numbers.integers(0, 100, rows)), "word": words}
    columns |= {
        f"to_{name}": with_nulls(numbers.integers(0, size * 1.1, rows) * 3) for name, size in SIZES.items()
    }
    return pa.table(columns)


def stored(table, form):
    if form == "chunks":
        return pa.Table.from_batches(table.to_batches(1 + table.num_rows // 3))
    return table.set_column(3, "word", table["word"].dictionary_encode()) if form == "codes" else table


def check(query, tables, form=None):
    lazy = sw.from_substrait(
        workload.plan(query, tables), {name: stored(one, form) for name, one in tables.items()}
    )
    with duckdb.connect() as database:
        for name, table in tables.items():
            database.register(name, table)
        expected = database.sql(query).fetchall()
    assert sorted(workload.rows_of(pa.table(lazy)), key=repr) == sorted(expected, key=repr), query
    return lazy


def random_query(chance):
    names = [chance.choice(list(SIZES)) for _ in range(chance.randint(2, 4))]

    def source(i):
        tests = ["n < 3", "n < 20", "n > 10", "word = 'word number 3'", "n < 0", "n IS NULL"]
        where = f"WHERE {chance.choice(tests)}" if chance.random() < 0.6 else ""
        return f"(SELECT * FROM {names[i]} {where}) t{i}"

    def condition(i, k):
        """One side's key is an id, so that no join is much larger than its inputs."""
        i, k = chance.choice([(i, k), (k, i)])
        more = ["", "", "", f" AND t{i}.n < t{k}.n", f" AND t{i}.word = t{k}.word", f" AND t{k}.n > 50"]
        return f"t{i}.to_{names[k]} = t{k}.id{chance.choice(more)}"

    is_subquery = chance.random() < 0.4
    shown = len(names) - is_subquery
    tables = source(0)
    for i in range(1, shown):
        how = chance.choice(["INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"])
        tables += f" {how} JOIN {source(i)} ON {condition(i, chance.randrange(i))}"
    if is_subquery:
        test = f"EXISTS (SELECT 1 FROM {source(shown)} WHERE {condition(shown, chance.randrange(shown))})"
        tables += f" WHERE {chance.choice(['', 'NOT '])}{test}"

    def column(*choices):
        return f"t{chance.randrange(shown)}.{chance.choice(choices)}"

    keys = sorted({column("word", "word", "id", "n", "run") for _ in range(chance.randint(0, 3))})
    measures = [f"sum({column('n')})", "count(*)", f"max({column('id')})"]
    measures += chance.choice([[], [], [f"min({column('word')})"], [f"count(DISTINCT {column('n')})"]])
    outputs = ", ".join(f"{one} AS c{i}" for i, one in enumerate(keys + measures))
    return f"SELECT {outputs} FROM {tables} {'GROUP BY ' + ', '.join(keys) if keys else ''}"


@pytest.mark.parametrize("seed", range(QUERIES))
def test_random_joins_and_groups(seed):
    chance = random.Random(seed)
    flaws = [None, None, "outlier", "repeat"]
    tables = {name: make_table(size, seed, chance.choice(flaws)) for name, size in SIZES.items()}
    check(random_query(chance), tables, chance.choice([None, None, "chunks", "codes"]))


@pytest.mark.parametrize("flaw", [None, "repeat"])
def test_sorted_keys_are_grouped_by_their_runs(flaw):
    query = "SELECT run, sum(n) AS s, count(*) AS c FROM big GROUP BY run"
    assert "iterate" in check(query, {"big": make_table(40_000, 0, flaw)}).explain()


@pytest.mark.parametrize("flaw", [None, "outlier", "repeat"])
def test_narrow_keys_are_ranked_by_a_bitmap(flaw):
    tables = {"big": make_table(40_000, 0), "mid": make_table(6_000, 0, flaw)}
    query = "SELECT sum(big.n * mid.n) AS s FROM big JOIN mid ON big.to_mid = mid.id"
    assert "scanner[u32" in check(query, tables).explain()


@pytest.mark.parametrize("keys", [["to_mid"], ["to_few", "n"]], ids="+".join)
def test_narrow_keys_are_grouped_by_position_and_still_come_as_first_seen(keys):
    table = make_table(80_000, 0)
    values = table[keys[0]].to_pylist()
    values[5:10] = -(2**63), 2**63 - 1, -50_000, None, -50_000
    table = table.set_column(table.column_names.index(keys[0]), keys[0], pa.array(values))
    listed = ", ".join(keys)
    lazy = check(f"SELECT {listed}, sum(id) AS s, min(n) AS m FROM big GROUP BY {listed}", {"big": table})
    assert "vecmerger" in lazy.explain()
    assert workload.rows_of(pa.table(lazy).select(keys)) == list(
        dict.fromkeys(workload.rows_of(table.select(keys)))
    )


@pytest.mark.parametrize("keys", ["few.word", "few.id, few.word", "few.n, few.word"])
def test_strings_are_grouped_by_where_they_lie(keys):
    tables = {"big": make_table(40_000, 0), "few": make_table(40, 0)}
    query = f"SELECT {keys}, count(*) AS c FROM big JOIN few ON big.to_few = few.id GROUP BY {keys}"
    assert ", i64, min]" in check(query, tables).explain()
