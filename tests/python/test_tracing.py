"""Lambdas, groups, strings, nulls, and what a lazy value shows of itself."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import spotweld as sw
from python_support import refused, same


def test_lambdas_are_traced_once(device):
    calls = []
    table = sw.lazy([10, 20, 30])

    def function(e):
        calls.append(e)
        return sw.where(e < 3, table[e], e // 2) + table.sum()

    same(sw.lazy([0, 2, 9]).map(function), [70, 90, 64])
    assert len(calls) == 1


def test_structs_go_in_by_field_and_come_out_by_column():
    rows = sw.zip(item=["a", "b", "c"], price=[1.0, 5.0, 3.0])
    dear = rows.filter(lambda item, price: price > 2).map(
        lambda row: {"name": row["item"] + "!", "tax": row["price"] / 2}
    )
    result = dear.sort(lambda row: row["tax"]).evaluate()
    assert {name: column.tolist() for name, column in result.items()} == {
        "name": ["c!", "b!"],
        "tax": [1.5, 2.5],
    }
    with refused(KeyError, "no field 'cost'"):
        rows["cost"]
    with refused(TypeError, "takes 3 values"):
        rows.map(lambda a, b, c: a)


def test_ragged_rows():
    rows = sw.lazy([[1, 2, 3], [], [4]])
    same(rows.map(lambda row: row.sum()), [6, 0, 4])
    assert rows.map(lambda row: row[row > 1] * 2).evaluate().tolist() == [[4, 6], [], [8]]
    same(rows.flatten(), [1, 2, 3, 4])
    result = sw.segments([0, 1, 3], (np.arange(3), np.ones(3))).evaluate()
    assert sw.lazy(result).evaluate().tolist() == [[(0, 1.0)], [(1, 1.0), (2, 1.0)]]
    same(result[-1][0], [1, 2])


def test_rows_of_one_length_are_not_taken_for_their_elements():
    square = sw.lazy([[1, 2], [3, 4]])
    with refused(TypeError, "as_rows"):
        square.map(lambda row: (row * 2).sum())
    with refused(TypeError, "as_rows"):
        square.filter(lambda row: row.max() > 3)
    with refused(TypeError, "as_rows"):
        square.map(lambda row: row.cumsum())
    same(square.as_rows().map(lambda row: row.sum()), [3, 7])
    same(square.map(lambda cell: cell * square.sum()), [[10, 20], [30, 40]])
    same(square.sum().sum(), np.int64(10))


def test_a_cell_that_may_be_null_may_become_a_row():
    cells = sw.lazy(np.array([["a b", None], ["c", "d"]], object))
    same(cells.map(lambda text: text.str.split().count()), [[2, 0], [1, 1]])


def test_a_null_row_counts_as_empty():
    same(sw.lazy(["a b c", "d e", None]).str.split().map(lambda words: words.count()), [3, 2, 0])


def test_reduce_and_iterate():
    same(sw.lazy(np.uint8([1, 4, 16])).reduce(lambda a, b: a | b, 0, commutative=True), np.uint8(21))

    def steps(start):
        step = lambda n, count: ((sw.where(n % 2 == 0, n // 2, 3 * n + 1), count + 1), n != 2)  # noqa: E731
        return sw.iterate((start, 0), step)[1]

    same(sw.lazy([2, 6, 27]).map(steps), [1, 8, 111])


def test_pythons_own_control_flow_is_refused():
    x = sw.lazy([1, 2])
    with refused(TypeError, r"use np\.where"):
        x.map(lambda e: e if e > 0 else 0)
    with refused(TypeError, "cannot be looped over"):
        list(x)
    with pytest.raises(ZeroDivisionError):
        x.map(lambda e: 1 / 0)


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max", "count", "mean"])
def test_group_by_agrees_with_pandas(name):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": generator.choice(["x", "yy", ""], 60),
            "b": generator.integers(4, size=60),
            "v": generator.integers(-3, 4, 60),
        }
    )
    table = sw.lazy(frame)
    expected = getattr(frame.groupby(["a", "b"], sort=False)["v"], name)()
    (a, b), values = getattr(table["v"].group_by((table["a"], table["b"])), name)().evaluate()
    assert list(zip(a, b, strict=True)) == list(expected.index)
    same(values, expected.to_numpy())


def test_a_function_of_each_group():
    keys, middles = (
        sw.lazy([5, 1, 9, 3, 2]).group_by([0, 1, 0, 0, 1]).map(lambda v: v.sort()[v.count() // 2]).evaluate()
    )
    assert (keys.tolist(), middles.tolist()) == ([0, 1], [5, 2])


def test_strings():
    texts = ["Écran bleu", "", "a,b"]
    x = sw.lazy(texts)
    assert x.str.len().evaluate().tolist() == [len(text) for text in texts]
    assert x.str.find("an").evaluate().tolist() == [text.find("an") for text in texts]
    assert x.str.split(",").evaluate().tolist() == [text.split(",") for text in texts]
    assert x.str.split().flatten().str.upper().evaluate().tolist() == ["ÉCRAN", "BLEU", "A,B"]
    assert x[x.str.startswith("a") | (x == "")].evaluate().tolist() == ["", "a,b"]
    assert x.str.substring(1, 2).evaluate().tolist() == ["cr", "", ",b"]
    same(np.isin(x, ["a,b", "z"]), [False, False, True])


def test_nulls(device):
    x = sw.lazy(pa.array([1, None, 3]))
    assert (x // 2 + 1).evaluate().tolist() == [1, None, 2]
    assert ((x > 1) | True).evaluate().tolist() == [True, True, True]
    assert ((x > 1) & True).evaluate().tolist() == [False, None, True]
    assert sw.evaluate(x.sum(), x.mean(), x.count(), x.min(), x.argmax(), x.all()) == (4, 2, 2, 1, 2, True)
    assert x[1:2].sum().evaluate() is None
    assert sw.where(x > 1, None, 7).evaluate().tolist() == [7, 7, None]
    same(x.fill_null(0.5), [1, 0.5, 3])
    same(x.is_null(), [False, True, False])
    same(x.drop_nulls(), [1, 3])
    with refused(ValueError, "fill_null"):
        np.asarray(x)
    with refused(ValueError, "fill_null"):
        x.evaluate(out=np.zeros(3, int))


def test_showing_a_value_evaluates_nothing():
    def chunks():
        raise AssertionError("the stream was read")
        yield

    with sw.Context() as context:
        assert repr(sw.lazy(np.zeros((2, 3), "f4")) + 1) == "<lazy Array vec[f32], shape (2, 3)>"
        assert repr(sw.accumulate([1], [2, 3], chunks())) == "<lazy Matrix of a stream, shape (1, 2)>"
        assert "<svg" in sw.accumulate([1], [2], chunks(), dtype="f4").sum(1)._repr_html_()
    assert context.statistics()["programs_planned"] == 0


@pytest.mark.parametrize("has_graphviz", [True, False])
def test_a_notebook_shows_names_as_text(monkeypatch, has_graphviz):
    if not has_graphviz:
        monkeypatch.setenv("PATH", "")
    name = '<script>"&'
    page = sw.zip(**{name: [1, 2]}).filter(lambda row: row[name] > 1)._repr_html_()
    assert ("<svg" in page) == has_graphviz
    assert "&lt;script&gt;" in page
    assert "<script" not in page
