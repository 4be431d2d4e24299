"""SQL through the extension, beside the same in DuckDB's own functions, with nulls and on four threads."""

import functools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import datasketch
import duckdb
import numpy as np
import pytest
import scipy.sparse

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = Path(os.environ.get("SPOTWELD_BUILD", ROOT / "build")).resolve() / "spotweld.duckdb_extension"
SUM = "spotweld_agg_bigint('|v: vec[i64]| sum(v)', n)"

pytestmark = pytest.mark.skipif(
    not EXTENSION.is_file(), reason="the build has no extension; see SPOTWELD_DUCKDB"
)
VERSION = tuple(int(part) for part in duckdb.__version__.split(".")[:3])
# The first comes from binding a query, and the second from running it.
REFUSALS = (duckdb.BinderException, duckdb.InvalidInputException)
with_aggregates = pytest.mark.skipif(VERSION < (2, 0), reason="aggregates need DuckDB 2.0")


def is_aggregate(query):
    return re.search(r"spotweld_(agg_|csr)|spread\(", query) is not None


@functools.cache
def scratch_folder():
    return tempfile.TemporaryDirectory()


@functools.cache
def extension_for(platform):
    """The file as a build with that SPOTWELD_DUCKDB_PLATFORM has it."""
    if platform == "linux_amd64":
        return EXTENSION
    copy = Path(scratch_folder().name) / EXTENSION.name
    copy.write_bytes(EXTENSION.read_bytes()[:-512])
    subprocess.check_call([ROOT / "bindings/duckdb/append-footer", copy, "v0", platform])
    return copy


def connect(path=":memory:"):
    connection = duckdb.connect(path, config={"allow_unsigned_extensions": "true", "threads": 4})
    connection.load_extension(str(extension_for(*connection.execute("PRAGMA platform").fetchone())))
    return connection


@pytest.fixture(scope="module")
def sql():
    connection = connect()
    connection.execute("""
        CREATE MACRO maybe(i, salt, x) AS CASE WHEN hash(i, salt) % 7 > 0 THEN x END;
        CREATE MACRO draw(i, salt, n) AS (hash(salt, i) % n)::INTEGER;
        CREATE TABLE t AS SELECT
            i, maybe(i, 1, draw(i, 1, 1000) - 500) AS n, maybe(i, 2, draw(i, 2, 4000) / 8) AS x,
            maybe(i, 3, draw(i, 3, 2) = 0) AS b, maybe(i, 4, repeat('aé', draw(i, 4, 9))) AS s,
            maybe(i, 5, [maybe(i + j, 5, j * i) for j in range(draw(i, 5, 4))]) AS l,
            maybe(i, 6, {'a': maybe(i, 7, i), 'b': 'number ' || i}) AS r,
            maybe(i, 8, DATE '2020-01-01' + draw(i, 8, 99)) AS d,
            maybe(i, 9, draw(i, 9, 999) * 0.25)::DECIMAL(9, 2) AS m
        FROM range(500000) AS rows(i)""")
    return lambda query: connection.execute(query).fetchall()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("spotweld_double('|n: f64, x: f64| n * x + sqrt(x)', n, x)", "n * x + sqrt(x)"),
        ("spotweld_double('|x: f64, k: f64| x * k', x, 1.5)", "x * 1.5"),
        ("spotweld_double('|m: f64| m', m)", "m::DOUBLE"),
        ("spotweld_bigint('|n: i64?, i: i64| coalesce(n, i)', n, i)", "coalesce(n, i)"),
        ("spotweld_bigint('|n: i64, k: i64?| coalesce(k, n)', n, NULL)", "n"),
        ("spotweld_integer('|n: i32| 1000 / n', nullif(n, 0))", "1000 // nullif(n, 0)"),
        ("spotweld_boolean('|b: bool?, n: i32?| b && n > 0', b, n)", "b AND n > 0"),
        ("spotweld_varchar('|s: str, t: str| concat(s, t)', s, r.b)", "s || r.b"),
        ("spotweld_varchar('concat(a, b)', r.b[: i % 14], r.b[: i % 9])", "r.b[: i % 14] || r.b[: i % 9]"),
        ("spotweld_varchar_list('split(a, \"1\")', r.b)", "string_split(r.b, '1')"),
        ("spotweld_bigint('|s: str| charlen(s)', s)", "length(s)"),
        ("spotweld_varchar_list('|s: str| split(s, \"é\")', s)", "string_split(s, 'é')"),
        ("spotweld_bigint('|l: vec[i64?]| sum(l)', l)", "list_sum(l)"),
        ("spotweld_double_list('|l: vec[f64?]| map(l, |e| e / 2.0)', l)", "[e / 2 for e in l]"),
        ("spotweld_boolean_list('|l: vec[i64?]| map(l, |e| e > 9L)', l)", "[e > 9 for e in l]"),
        ("spotweld_bigint('|r: {b: str, a: i64?}| r.a + len(r.b)', r)", "r.a + strlen(r.b)"),
        ("spotweld_bigint('|v: vec[i64]| sum(v)', array_value(i, 2))", "i + 2"),
        ("spotweld_bigint('|m: vec[{str, i64}]| lookup(m, 1L).$1', MAP {'a': 0::BIGINT, 'b': i})", "i"),
        ("spotweld_integer('|d: date| storage(d) - 18262', d)", "d - DATE '2020-01-01'"),
        ("spotweld_bigint('|t: timestamp[us]| storage(t)', d::TIMESTAMP)", "epoch_us(d::TIMESTAMP)"),
        (
            "spotweld_bigint(['|n: i64| n + 1L', '|n: i64| -n', NULL][i // 700 % 3 + 1], n)",
            "CASE i // 700 % 3 WHEN 0 THEN n + 1 WHEN 1 THEN -n END",
        ),
    ],
)
def test_a_scalar_function_agrees(sql, ours, theirs):
    differing = f"count(*) FILTER (({ours}) IS DISTINCT FROM ({theirs}))"
    assert sql(f"SELECT {differing}, count({theirs}) > 9000 FROM t") == [(0, True)]
    assert sql(f"SELECT {differing} FROM t WHERE x < 100") == [(0,)]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Parquet and DuckDB's own files keep a column of few values as a dictionary."""
    folder = tmp_path_factory.mktemp("stored")
    with connect(str(folder / "stored.db")) as connection:
        connection.execute(f"""
            CREATE TABLE own AS SELECT i, i % 4 AS y, ['', 'a', 'bc'][i % 3 + 1] AS s FROM range(300000) r(i);
            COPY own TO '{folder}/rows.parquet';
            CREATE VIEW viewed AS FROM '{folder}/rows.parquet';
            CHECKPOINT""")
        connection.execute(f"SET file_search_path = '{folder}'")
        yield lambda query: connection.execute(query).fetchall()


@pytest.mark.parametrize("table", ["'rows.parquet'", "own", "viewed"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum({f}) FROM {table} WHERE {guard}",
        "SELECT sum(CASE WHEN {guard} THEN {f} END) FROM {table}",
        "SELECT count(*) FROM {table} WHERE {guard} AND {f} > 2",
        "SELECT count(*) FROM {table} WHERE CASE WHEN {guard} THEN {f} > 2 END",
        "SELECT {f}, count(*) FROM {table} WHERE {guard} GROUP BY {f} ORDER BY 1",
    ],
)
@pytest.mark.parametrize(
    ("ours", "theirs", "guard"),
    [
        ("spotweld_bigint('|y: i64| 6L / y', y)", "6 // y", "y <> 0"),
        ("spotweld_bigint('|y: i64| 6L / y', y)", "6 // y", "i % 4 <> 0"),
        ("spotweld_bigint('|s: str| 4L / len(s)', s)", "4 // strlen(s)", "s <> ''"),
        ("len(spotweld_minhash('a b', y, 1))", "y", "y <> 0"),
    ],
)
def test_a_function_does_not_fail_on_rows_that_were_left_out(stored, table, query, ours, theirs, guard):
    if VERSION < (2, 0) and table == "viewed" and " AND " in query and "%" in guard:
        pytest.skip("DuckDB moves any C function into a view, ahead of a condition that could itself fail")
    found, expected = (stored(query.format(f=f, table=table, guard=guard)) for f in (ours, theirs))
    assert found == expected
    assert expected[0][0] > 0


@pytest.mark.skipif(VERSION >= (2, 0), reason="aggregates work")
@pytest.mark.parametrize("selected", [SUM, f"{SUM} OVER ()", "spotweld_csr(0, 0, x, 1, 1)"])
def test_an_aggregate_is_refused_before_version_2(sql, selected):
    with pytest.raises(duckdb.InvalidInputException, match=r"aggregates need DuckDB 2\.0"):
        sql(f"SELECT {selected} FROM t")


def test_the_oldest_version_that_is_promised_is_tested():
    manual = (ROOT / "docs/duckdb.md").read_text(encoding="utf-8")
    oldest = re.search(r"loads into DuckDB (\S+) or newer", manual)[1]
    assert f"duckdb=={oldest}.0" in (ROOT / "requirements/old-duckdb.txt").read_text(encoding="utf-8").split()


@with_aggregates
@pytest.mark.parametrize("keys", ["NULL", "b", "i % 20000", "i"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (SUM, "sum(n)"),
        (f"{SUM} FILTER (b)", "sum(n) FILTER (b)"),
        ("spotweld_agg_double('|v: vec[f64]| sum(v) / f64(len(v))', x)", "avg(x)"),
        (
            "spotweld_agg_double('|n: vec[f64], x: vec[f64]| sum(map(zip(n, x), |r| r.$0 * r.$1))', n, x)",
            "sum(n * x)",
        ),
        ("spotweld_agg_bigint('sum(a)', n * 4000000)", "sum(n * 4000000)"),
        ("spotweld_agg_float('reduce(a, min)', x::FLOAT)", "min(x::FLOAT)"),
        ("spotweld_agg_integer('reduce(a, max)', (n // 4)::TINYINT)", "max(n // 4)"),
        ("spotweld_agg_boolean('reduce(a, min)', b)", "bool_and(b)"),
        ("spotweld_agg_decimal_2('sum(a)', m)", "sum(m)"),
        ("spotweld_agg_bigint('|v: vec[i32?]| sum(v)', n)", "sum(n)"),
        ("spotweld_agg_bigint('sum(filter(a, |n| n > 0))', n)", "sum(CASE WHEN n > 0 THEN n ELSE n * 0 END)"),
        (
            "spotweld_agg_bigint_list('[len(a), sum(a), reduce(a, min), reduce(a, max)]', i * 3)",
            "[count(i), sum(i * 3), min(i * 3), max(i * 3)]",
        ),
        ("spotweld_agg_bigint('|v: vec[i32?]| countif(v, |n| isnull(n))', n)", "count(*) - count(n)"),
        ("spotweld_agg_bigint('|v: vec[str]| len(unique(v))', s)", "nullif(count(DISTINCT s), 0)"),
        (
            "spotweld_agg_integer('|v: vec[i32]| lookup(sort(v, |n| n), (len(v) - 1L) / 2L)', n)",
            "quantile_disc(n, 0.5)",
        ),
        ("spotweld_agg_varchar('|v: vec[str]| lookup(topk(v, 1L, |s| s), 0L)', r.b)", "max(r.b)"),
        ("spotweld_agg_bigint('|v: vec[vec[i64?]]| sum(flatten(v))', l)", "sum(list_sum(l))"),
    ],
)
def test_an_aggregate_agrees(sql, ours, theirs, keys):
    rows = "t WHERE i < 30000" if keys == "i" else "t"
    groups = f"SELECT {ours} AS ours, {theirs} AS theirs FROM {rows}" + (
        "" if keys == "NULL" else f" GROUP BY {keys}"
    )
    assert sql(
        f"SELECT count(*) FILTER (ours IS DISTINCT FROM theirs), count(theirs) > 0 FROM ({groups})"
    ) == [(0, True)]


@with_aggregates
def test_an_aggregate_of_no_rows_is_null(sql):
    assert sql(f"SELECT {SUM} FROM t WHERE i < 0") == [(None,)]


@with_aggregates
@pytest.mark.parametrize(
    "window",
    [
        "",
        "PARTITION BY b",
        "PARTITION BY i // 2",
        "PARTITION BY i // 3",
        "ORDER BY i",
        "ORDER BY i ROWS BETWEEN 40 PRECEDING AND 3 FOLLOWING",
    ],
)
@pytest.mark.parametrize("quantifier", ["ALL", "DISTINCT"])
def test_an_aggregate_agrees_over_a_window(sql, window, quantifier):
    ours, theirs = (call.replace("(", f"({quantifier} ", 1) for call in (SUM, "sum(n)"))
    rows = f"t WHERE i < 20000 WINDOW w AS ({window})"
    both = f"SELECT {ours} OVER w AS ours, {theirs} OVER w AS theirs FROM {rows}"
    assert sql(f"SELECT count(*) FILTER (ours IS DISTINCT FROM theirs), count(*) FROM ({both})") == [
        (0, 20000)
    ]


@with_aggregates
def test_an_aggregate_sees_its_rows_in_the_order_asked_for(sql):
    ours = "spotweld_agg_bigint_list('|v: vec[i64?]| v', n ORDER BY -i)"
    assert sql(f"SELECT {ours} = list(n ORDER BY -i) FROM t WHERE i < 9000 GROUP BY b") == [(True,)] * 3


@with_aggregates
def test_groups_keep_their_program_while_many_others_are_compiled(sql):
    program = "'sum(a) + ' || i // 700 % 40"
    groups = (
        f"SELECT spotweld_agg_bigint({program}, i) - sum(i) FROM t WHERE i < 90000 GROUP BY i // 700 % 40"
    )
    assert sorted(sql(groups)) == [(extra,) for extra in range(40)]


def test_reindex_agrees_with_list_position(sql):
    for keys, ids in [("[7, i + 8, 0]", "l"), ("['x', r.b || '.', 'aé']", "[s, r.b || '.']")]:
        theirs = (
            f"[CASE WHEN id IS NOT NULL THEN coalesce(list_position({keys}, id), 0) - 1 END for id in {ids}]"
        )
        differing = f"count(*) FILTER (spotweld_reindex({keys}, {ids}) IS DISTINCT FROM {theirs})"
        assert sql(f"SELECT {differing} FROM t WHERE r IS NOT NULL AND i < 50000") == [(0,)]


def test_crop_ranges_agrees_with_list_functions(sql):
    ranges = "[{'from': e % 900, 'to': e % 900 + 50} for e in l if e IS NOT NULL]"
    cropped = f"[{{'begin': greatest(e.from, n) - n, 'end': least(e.to, n + 300) - n}} for e in {ranges}]"
    theirs = f"CASE WHEN n IS NOT NULL THEN [e for e in {cropped} if e.end > e.begin] END"
    ours = f"spotweld_crop_ranges({ranges}, n, n + 300)"
    assert sql(
        f"SELECT count(*) FILTER ({ours} IS DISTINCT FROM {theirs}), sum(len({ours})) > 9000 FROM t"
    ) == [(0, True)]


def test_a_program_calls_the_operations(sql: Any) -> None:
    program = "|s: str| minhash(shingles([s]), 8, 3).$0"
    ((ours, theirs),) = sql(
        f"SELECT spotweld_bigint_list('{program}', s), spotweld_minhash(s, 8, 3) FROM (SELECT 'a b' AS s)"
    )
    assert (ours, len(ours)) == (theirs, 8)


def test_minhash_agrees_with_datasketch(sql):
    for hashes, found in sql(
        "SELECT v, spotweld_minhash(v, 16, 3) FROM (SELECT [i, 4000000000] AS v FROM range(5) r(i))"
    ):
        expected = datasketch.MinHash(16, seed=3, hashfunc=int)
        expected.update_batch(hashes)
        assert found == expected.hashvalues.tolist()
    texts = "VALUES ('One two, three four five six'), ('one two three four five SIX!'), ('seven'), (NULL)"
    first, second, third, last = sql(f"SELECT spotweld_minhash(s, 32, 1) FROM ({texts}) v(s)")
    assert first == second != third
    assert last == (None,)
    for name, count in (("spotweld_minhash", 1), ("spotweld_minhash_v1", 2)):
        assert sql(f"SELECT count(DISTINCT {name}(s, 8, 1)) FROM (VALUES ('é'), ('É')) v(s)") == [(count,)]


def test_weighted_minhash_agrees_with_datasketch(sql):
    entries = "[{'id': i, 'weight': 2.5::FLOAT}, {'id': 7, 'weight': i + 1}]"
    rows = f"SELECT i, CASE WHEN i != 2 THEN {entries} END AS e FROM range(5) r(i)"
    generator = datasketch.WeightedMinHashGenerator(8, 16, 4)
    for i, found in sql(f"SELECT i, spotweld_weighted_minhash(e, 8, 16, 4) FROM ({rows})"):
        dense = np.zeros(8)
        dense[[i, 7]] = 2.5, i + 1
        assert found == (
            None if i == 2 else [{"k": k, "t": t} for k, t in generator.minhash(dense).hashvalues.tolist()]
        )


@with_aggregates
def test_the_csr_aggregate_agrees_with_scipy(sql):
    for key, found in sql("SELECT b, spotweld_csr(n + 500, i % 70, x, 1003, 70) FROM t GROUP BY b"):
        wanted = f"b IS NOT DISTINCT FROM {'NULL' if key is None else key} AND n + x IS NOT NULL"
        rows, columns, values = zip(*sql(f"SELECT n + 500, i % 70, x FROM t WHERE {wanted}"), strict=True)
        expected = scipy.sparse.coo_array((values, (rows, columns)), (1003, 70)).tocsr()
        arrays = {name: getattr(expected, name).tolist() for name in ("indptr", "indices", "data")}
        assert found == {**arrays, "rows": 1003, "columns": 70}


@pytest.mark.parametrize(
    ("selected", "message"),
    [
        ("spotweld_bigint('|n: i64| n +', n)", "line 1, column 13"),
        ("spotweld_bigint('|n: i64| n', n, n)", r"the program takes 1 argument\(s\), but 2 follow it"),
        ("spotweld_bigint('|n: i64| n', x)", "argument 2: a float would lose its fraction as i64"),
        ("spotweld_bigint('|n: i64| n', m)", "a DECIMAL would lose its fraction"),
        ("spotweld_bigint('|n: i64| n', s)", "argument 2.*cannot be read as i64"),
        ("spotweld_bigint('|n: i64| n', i::UHUGEINT)", "argument 2: UHUGEINT is not supported"),
        ("spotweld_bigint('|n: i8| n', n)", "does not fit i8"),
        ("spotweld_bigint('|s: str| s', s)", "the program gives str, but this function gives i64"),
        ("spotweld_bigint('|n: i64| 1L / n', n)", "divided by zero"),
        ("spotweld_bigint('|l: vec[i64]| sum(l)', l)", "argument 2': row .* has a null"),
        ("spotweld_bigint('|n: i64| cudf[exit, i64](n)', n)", "exit"),
        ("spotweld_agg_bigint('|n: i64| n', n)", "'n' must be a vec"),
        ("spotweld_agg_bigint('|v: vec[i64]| sum(map(v, |n| 1L / n))', n)", "divided by zero"),
        ("spotweld_csr(n, 0, x, 500, 1)", r"scatter_csr: .*outside 0\.\.499"),
        ("spotweld_csr(0, 0, x, 1 + i // 9, 1)", "must be the same for all the rows of a group"),
        ("spotweld_reindex([1, 1], [n])", "reindex"),
    ],
)
def test_a_mistake_fails_the_query_and_not_the_database(sql, selected, message):
    if VERSION < (2, 0) and is_aggregate(selected):
        message = "aggregates need DuckDB 2"
    with pytest.raises(REFUSALS, match=re.compile(message, re.DOTALL)):
        sql(f"SELECT {selected} FROM t")
    assert sql("SELECT spotweld_bigint('|n: i64| n + 1L', 1)") == [(2,)]


def test_a_macro_is_stored_and_the_database_closes(tmp_path):
    path = str(tmp_path / "stored.db")
    with connect(path) as connection:
        connection.execute("CREATE MACRO twice(n) AS spotweld_bigint('|n: i64| 2L * n', n)")
        assert connection.execute("SELECT twice(4)").fetchall() == [(8,)]
    # It could not take the file's lock if the extension kept the database open.
    script = f"import test_duckdb; print(test_duckdb.connect({path!r}).execute('SELECT twice(5)').fetchall())"
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, text=True)
        == "[(10,)]\n"
    )


def test_the_file_has_its_footer_and_exports_one_symbol():
    footer = EXTENSION.read_bytes()[-512:]
    fields = [footer[start : start + 32].rstrip(b"\0").decode() for start in range(0, 256, 32)]
    version = re.search(r"spotweld VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))[1]
    assert fields == ["", "", "", "C_STRUCT", f"v{version}", "v1.2.0", "linux_amd64", "4"]
    assert footer[256:] == bytes(256)
    symbols = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", "--just-symbols", EXTENSION], text=True
    )
    assert symbols.split() == ["spotweld_init_c_api"]


def test_the_manuals_queries_give_what_it_says():
    manual = (ROOT / "docs/duckdb.md").read_text(encoding="utf-8")
    examples = re.findall(r"^((?:CREATE|SELECT) [^;]*);(?:\s*-- (.*))?$", manual, re.MULTILINE)
    assert len(examples) > 5
    connection = connect()
    for query, shown in examples:
        if query.startswith("CREATE"):
            connection.execute(query)
        elif VERSION >= (2, 0) or not is_aggregate(query):
            assert connection.execute(
                f"SELECT string_agg(v::VARCHAR, '; ') FROM ({query}) AS r(v)"
            ).fetchone() == (shown,)


def test_the_readmes_query():
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    connection = connect()
    connection.execute("CREATE TABLE points AS SELECT 3.0::DOUBLE AS x, 4.0::DOUBLE AS y")
    assert connection.execute(query).fetchall() == [(5,)]
