"""Data in and out, and how long it lives."""

import gc
import weakref
from datetime import date, datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import spotweld as sw
from python_support import random_csr, refused, same, same_matrix


class Tensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__
        self.__dlpack_device__ = source.__dlpack_device__


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


VIEWS = {
    "plain": lambda a: a,
    "strided": lambda a: a[::3],
    "reversed": lambda a: a[::-1],
    "read-only": read_only,
    "two axes": lambda a: a.reshape(3, 4),
    "a column": lambda a: a.reshape(3, 4)[:, 1],
    "repeated": lambda a: np.broadcast_to(a[1:2], 5),
    "unaligned": lambda a: a.view("u1")[1:-7].view("i8"),
    "an odd stride": lambda a: a.view("u1").view("i1,i2")["f1"],
    "pyarrow": pa.array,
    "chunks": lambda a: pa.chunked_array([a[:5], a[5:]]),
    "pandas": lambda a: pd.Series(a, copy=False),
    "polars": lambda a: pl.from_arrow(pa.array(a)),
}


@pytest.mark.parametrize("name", [*VIEWS, "dlpack"])
def test_an_input_is_read_in_place(name):
    array = np.arange(12)
    view = VIEWS.get(name, Tensor)(array)
    x = sw.lazy(view)
    before = x.evaluate()
    array += 1001
    same(x, array if name == "dlpack" else np.asarray(view))
    assert (x.evaluate() != before).any()


def test_a_memory_map_is_read_in_place(tmp_path):
    written = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", "f4", (5,))
    x = sw.lazy(np.load(tmp_path / "a.npy", mmap_mode="r"))
    written[:] = 2
    same(x.sum(), np.float32(10))


@pytest.mark.parametrize(
    ("given", "kind", "items"),
    [
        ([1, 2], "vec[i64]", [1, 2]),
        ([1, 2.5], "vec[f64]", [1, 2.5]),
        ([2**64 - 1, 1], "vec[u64]", [2**64 - 1, 1]),
        ([True, None], "vec[bool?]", [True, None]),
        (["a", None], "vec[str?]", ["a", None]),
        ([[1], None, []], "vec[vec[i64]?]", None),
        ([[1, None], [2, 3]], "vec[vec[i64?]]", [[1, None], [2, 3]]),
        ([(1, "a")], "vec[{i64, str}]", None),
        ([{"a": 1}], "vec[{a: i64}]", None),
        ([b"ab", b""], "vec[vec[u8]]", [[97, 98], []]),
        (range(5, 0, -2), "vec[i64]", [5, 3, 1]),
        (np.array([1, 258], ">i4"), "vec[i32]", [1, 258]),
        (np.array([1.5], ">f2"), "vec[f16]", [1.5]),
        (np.array([1.5], np.longdouble), "vec[f64]", [1.5]),
        (np.array(["é", ""]), "vec[str]", ["é", ""]),
        (np.array([b"AC"]), "vec[str]", ["AC"]),
        (np.array(["x"], np.dtypes.StringDType()), "vec[str]", ["x"]),
        (np.array(["1970-01-03", "NaT"], "M8[D]"), "vec[timestamp[D]?]", [date(1970, 1, 3), None]),
        (np.ma.array([1, 2], mask=[1, 0]), "vec[i64?]", [None, 2]),
        ([np.ma.array([1, 2], "i1", mask=[1, 0]), np.ones(2, "i1")], "vec[i8?]", [[None, 2], [1, 1]]),
        ([np.ma.array([1, 2], mask=[1, 0]), np.array([3])], "vec[vec[i64?]]", [[None, 2], [3]]),
        ([[np.ma.array([1, 2], mask=[1, 0])]], "vec[vec[vec[i64?]]]", [[[None, 2]]]),
        ([1, np.ma.masked], "vec[i64?]", [1, None]),
        ([np.ma.array([1, 2]), [3, 4]], "vec[i64]", [[1, 2], [3, 4]]),
        ([np.ma.array(1), 2], "vec[i64]", [1, 2]),
        ([[range(2), range(2)]], "vec[i64]", [[[0, 1], [0, 1]]]),
        ([[pd.Series([1, 2])], [pd.Series([3, 4])]], "vec[i64]", [[[1, 2]], [[3, 4]]]),
        (pd.Categorical(pd.to_datetime([1, None], utc=True)), 'vec[timestamp[ns, "UTC"]?]', [1, None]),
        (pd.cut(pd.Series([1, 5]), [0.0, 2.0, 6.0]), "vec[{left: f64, right: f64}]", None),
        (pd.array([2**53 + 1, None], dtype="Int64"), "vec[i64?]", [2**53 + 1, None]),
        (pd.array([True, None], dtype="boolean"), "vec[bool?]", [True, None]),
        ([[2**63 + 1, 1], [2**63 + 2, 1]], "vec[u64]", [[2**63 + 1, 1], [2**63 + 2, 1]]),
        ([[(2**60 + 1, 2.0)], [(1, 2.0)]], "vec[vec[{i64, f64}]]", [[(2**60 + 1, 2.0)], [(1, 2.0)]]),
        (pd.Categorical(["b", None]), "vec[str?]", ["b", None]),
        (pd.Series([2**60 + 1, None], dtype=object).astype("category"), "vec[i64?]", [2**60 + 1, None]),
        (np.asfortranarray([[1, 2], [3, 4]]), "vec[i64]", [[1, 2], [3, 4]]),
        (np.zeros(1, [("a", "u1"), ("b", "f8")]), "vec[{a: u8, b: f64}]", None),
        ([2**63 + 1, None], "vec[u64?]", [2**63 + 1, None]),
        (
            pd.Series(pd.to_datetime(["1970-01-01 01:00:01"]).as_unit("s").tz_localize("+01:00")),
            'vec[timestamp[s, "+01:00"]]',
            [datetime(1970, 1, 1, 0, 0, 1)],
        ),
        (pd.DataFrame({"a": [np.nan]}, index=[7]), "vec[{a: f64?}]", None),
        ((np.ones((2, 2)), 1), "{vec[vec[f64]], i64}", None),
        (pd.Series([1, None], dtype="Int32"), "vec[i32?]", [1, None]),
        (pd.Series([1.0, np.inf]), "vec[f64]", [1, np.inf]),
        (pd.Series(["a", np.nan]), "vec[str?]", ["a", None]),
        (pd.Index(pd.Categorical(["b", "a"])), "vec[str]", ["b", "a"]),
        (
            pl.Series(["a long string, held by a view", None]),
            "vec[str?]",
            ["a long string, held by a view", None],
        ),
    ],
    ids=str,
)
def test_what_is_converted(given, kind, items):
    x = sw.lazy(given)
    assert x.type == kind
    if items is not None:
        assert x.evaluate().tolist() == items


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (np.array([1j]), TypeError, "not complex128"),
        (object(), TypeError, "takes no object"),
        (None, TypeError, "takes no NoneType"),
        (["a", 1], TypeError, "item 1 is a int"),
        ([1, "a"], TypeError, "a str stands where a number"),
        (["\ud800"], ValueError, "item 0 is not valid Unicode"),
        (np.array([1], "M8[ps]"), OverflowError, "no equal"),
        ([2**64], OverflowError, "does not fit"),
        ([2**63, -1], OverflowError, "does not fit"),
        ([(1, 2), (3,)], TypeError, "item 1 must have the fields"),
    ],
    ids=ascii,
)
def test_what_is_refused(given, error, message):
    with refused(error, message):
        sw.lazy(given)


@pytest.mark.parametrize("wrap", [lambda a: a, pa.array, Tensor])
def test_an_input_lives_as_long_as_a_graph_needs_it(wrap):
    array = np.arange(1000.0)
    alive = weakref.ref(array)
    total = (sw.lazy(wrap(array)) * 2).sum()
    del array
    gc.collect()
    assert alive() is not None
    assert total.evaluate() == 999_000
    del total
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_come_out_in_the_very_type_that_numpy_gives(dtype):
    x = sw.lazy(np.arange(4, dtype=dtype)) + 1
    assert type(x.sum().evaluate()) is dtype
    assert pd.DataFrame({"a": x.evaluate()}).select_dtypes(dtype).shape == (4, 1)


def test_a_field_that_is_an_array_gives_rows():
    records = np.zeros(2, [("a", "i4", (2, 3)), ("b", "f8")])
    records["a"] = np.arange(12).reshape(2, 2, 3)
    assert sw.lazy(records)["a"].evaluate().tolist() == records["a"].tolist()


@pytest.mark.parametrize(
    "nulls",
    [
        [None, None],
        pd.Series([None, None]),
        pd.Categorical([None, None]),
        pd.array([None, None], "boolean"),
        pa.chunked_array([[None], [None]], "bool"),
    ],
    ids=type,
)
def test_nulls_alone_stand_for_texts_or_ids(nulls):
    assert sw.shingles(nulls).evaluate().tolist() == [[], []]
    for keys in (["a"], [1]):
        same(sw.Indexer(keys).get_indexer(nulls), [-1, -1])
        assert sw.accumulate(keys, [1], [(nulls, [1, 1], [1.0, 2.0])], missing="drop").evaluate().nnz == 0
    assert sw.lazy(nulls).str.lower().evaluate().tolist() == [None, None]
    assert sw.lazy(nulls).fill_null("x").evaluate().tolist() == ["x", "x"]


def test_an_empty_list_is_a_dataset_of_no_documents(tmp_path):
    sw.write_dataset(tmp_path / "d", [])
    assert sw.open_dataset(tmp_path / "d").metadata.num_documents == 0


def test_an_empty_shard_keeps_the_type_of_its_tokens(tmp_path):
    documents = sw.lazy([np.int16([1]), np.int16([2, 3])])
    sw.write_dataset(tmp_path / "d", documents[:0].persist())
    assert sw.open_dataset(tmp_path / "d").tokens.evaluate().values.dtype == np.int16


def test_empty_lists_are_a_matrix_of_no_columns():
    assert sw.from_dense([[], []]).evaluate().shape == (2, 0)


def test_empty_lists_hold_integers():
    assert sw.pack([[], []], [0, 1], 4).evaluate().tokens.shape == (0, 4)
    assert sw.crop_ranges([0], [], [], [], []).evaluate().offsets.tolist() == [0]


def test_ranges_come_in_many_forms():
    cropped = sw.crop_ranges([0, 1], [1], [2], 0, 9)
    for ranges in (cropped, cropped.evaluate(), [np.array([[1, 2]])], pa.array([[{"begin": 1, "end": 2}]])):
        same(sw.pack([[1, 2, 3]], [0], 3, ranges=ranges).evaluate().mask, [[True, False, True]])
    for end in ("end", "ends", "Stop"):
        backwards = pa.array([[(2, 1)]], pa.list_(pa.struct({end: "int64", "begin": "int64"})))
        with refused(TypeError, "of {begin, end}"):
            sw.pack([[1, 2, 3]], [0], 3, ranges=backwards)


def test_a_mask_that_cannot_serve_is_refused_for_its_cause():
    with refused(IndexError, r"a mask of shape \(3, 1\)"):
        sw.lazy(random_csr(3))[np.ones((3, 1), bool)]
    mask, no_columns = np.array([True, False, True]), sw.lazy(np.zeros((3, 0)))
    with refused(ValueError, "rows of no elements"):
        no_columns[sw.lazy(mask)]
    same(no_columns[mask], np.zeros((2, 0)))
    same(no_columns[np.flatnonzero(mask)], np.zeros((2, 0)))


def test_a_result_outlives_its_context():
    result = sw.arange(100_000).evaluate(context=sw.Context())
    gc.collect()
    (sw.arange(100_000) * 0).evaluate()
    same(result, np.arange(100_000))


def test_tables_come_from_and_go_to_each_arrow_library():
    table = pa.table({"item": ["a", "b", None], "price": [1.0, None, 3.0]})
    for source in (
        table,
        table.to_reader(),
        pl.from_arrow(table),
        table.to_pandas(types_mapper=pd.ArrowDtype),
        duckdb.from_arrow(table),
    ):
        rows = sw.lazy(source)
        doubled = sw.zip(item=rows["item"], price=rows["price"] * 2)
        expected = {"item": ["a", "b", None], "price": [2.0, None, 6.0]}
        assert pa.table(doubled).to_pydict() == expected
    assert pl.DataFrame(doubled).to_dict(as_series=False) == expected
    assert duckdb.sql("SELECT sum(price) FROM doubled").fetchall() == [(8.0,)]
    assert pa.array(sw.lazy([[1, 2], [3, 4]])).to_pylist() == [[1, 2], [3, 4]]
    assert pa.array(sw.lazy(np.int32([1])), pa.date32()).type == pa.date32()
    assert pa.chunked_array(sw.lazy(np.int32([1])), pa.int64()).to_pylist() == [1]


def test_a_result_goes_out_by_dlpack():
    same(np.from_dlpack(sw.lazy([[1, 2], [3, 4]]) * 2), np.array([[2, 4], [6, 8]]))


def test_a_tensor_stays_on_the_gpu(standin_gpu):
    with sw.Context(device="cuda"):
        squares = (sw.lazy(np.arange(6.0).reshape(2, 3)) ** 2).persist()
        assert squares.__dlpack_device__() == (2, 0)
        again = sw.lazy(Tensor(squares))
        del squares
        assert again.__dlpack_device__() == (2, 0)
        same(again.sum(0), [9.0, 17, 29])


@pytest.mark.parametrize("form", ["csr_array", "csr_matrix", "csc_array", "coo_matrix", "lil_array"])
def test_scipys_formats(form):
    same_matrix(sw.lazy(getattr(scipy.sparse, form)(random_csr())), random_csr())


def test_scipy_shares_memory_both_ways():
    given = random_csr()
    matrix = sw.lazy(given)
    given.data *= 2
    result = matrix.evaluate()
    same_matrix(result, given)
    wide = sw.scatter_csr([0], [5], [1.0], (1, 2**40)).evaluate()
    for csr in (result, wide):
        back = csr.to_scipy()
        assert all(
            np.shares_memory(getattr(back, name), getattr(csr, name))
            for name in ("data", "indices", "indptr")
        )
