"""TPC-H's queries give DuckDB's answers, to the last digit: all from Substrait, and 1 and 6 from Python."""

from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import spotweld as sw

from bench import lineitem
from bench.tpch import workload


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    workload.generate(folder, 0.02)
    return workload.read_tables(folder)


@pytest.fixture(scope="module")
def database(tables):
    with workload.load_into_duckdb(tables) as loaded:
        yield loaded


@pytest.mark.parametrize("number", range(1, 23))
def test_datafusions_plan_gives_duckdbs_answer(number, tables, database):
    query = workload.QUERIES[f"q{number}"]
    ours = pa.table(sw.from_substrait(workload.plan(query, tables), tables))
    theirs = database.sql(query).to_arrow_table()
    assert ours.column_names == theirs.column_names
    assert theirs.num_rows > theirs.columns[0].null_count
    assert workload.is_same_answer(workload.rows_of(ours), workload.rows_of(theirs))


def in_duckdb(query, table):
    with duckdb.connect() as database:
        # Beside a sum of the same column, DuckDB would divide that as a float, and so round the mean twice.
        database.execute("SET disabled_optimizers = 'aggregate_function_rewriter'")
        return database.register("items", table).execute(query).fetchall()


def digits(rows):
    return [[str(value) for value in row] for row in rows]


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("ours", "query"), [(lineitem.q1, lineitem.Q1), (lineitem.q6, lineitem.Q6)], ids=["q1", "q6"]
)
def test_the_answers_are_duckdbs(ours, query):
    table = lineitem.make_table(3_000)
    assert digits(ours(sw, table)) == digits(in_duckdb(query, table))


def test_so_they_are_on_a_hundred_copies_whose_sums_pass_64_bits():
    table = lineitem.make_table(30_000)
    dear = pc.multiply(table["price"], Decimal(500)).cast(pa.decimal128(15, 2))
    copies = pa.concat_tables([table.set_column(1, "price", dear)] * 100)
    rows = lineitem.q1(sw, copies)
    assert max(row[5] for row in rows) * 10**6 > 2**64
    assert digits(rows) == digits(in_duckdb(lineitem.Q1, copies))
    assert digits(lineitem.q6(sw, copies)) == digits(in_duckdb(lineitem.Q6, copies))


def test_q6_in_text_with_sqls_literals():
    table = lineitem.make_table(3_000)
    text = """sum(map(filter(t, |x| x.shipped >= "1994-01-01"
                                   && x.shipped < date("1994-01-01") + interval[us]("P1Y")
                                   && x.discount >= 0.05 && x.discount <= 0.07 && x.quantity < 24),
                      |x| x.price * x.discount))"""
    assert digits([[sw.expression(text, t=table).evaluate()]]) == digits(in_duckdb(lineitem.Q6, table))
