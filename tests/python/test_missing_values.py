"""Nulls, pandas' NaNs and absent ids, on every back end."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
import spotweld as sw
from python_support import refused, same

pytestmark = pytest.mark.usefixtures("device")

L = sw.lazy


def test_nan_in_pandas_is_missing():
    sales = pd.DataFrame({"item": ["a", "a", "b"], "price": [1, np.nan, 4]})
    t = L(sales)
    price = t["price"]
    assert price.group_by(t["item"]).sum().evaluate()[1].tolist() == [1, 4]
    same(price.fill_null(0), np.array([1.0, 0, 4]))
    assert sw.evaluate(price.mean(), price.max(), price.count()) == (2.5, 4, 2)
    same(np.isnan(price), sales["price"].isna().to_numpy())
    assert pa.array(price).to_pylist() == [1, None, 4]
    assert np.isnan(L(sales["price"].to_numpy()).sum().evaluate())


def test_it_goes_back_as_nan(tmp_path):
    series = pd.Series([1, np.nan], dtype="f4")
    doubled = L(series) * 2
    for x in (doubled, doubled.persist() + 0, pickle.loads(pickle.dumps(doubled))):
        assert type(x.evaluate()) is np.ndarray
        same(np.asarray(x), (series * 2).to_numpy())
    assert np.isnan(doubled[1].evaluate())
    same(L(series.to_frame("a")).evaluate()["a"], series.to_numpy())
    same(sw.compile("|v: vec[f32]| v")(series), series.to_numpy())
    z = sw.create_zarr(tmp_path / "z", shape=(2,), chunks=(2,), dtype="f4")
    z[:] = series
    same(z[:], series.to_numpy())
    assert np.isnan(sw.scatter_csr([0, 1], [0, 0], series, (2, 1)).evaluate().data[1])


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (1, 2),
        (0.5, 1.5),
        (False, True),
        ("a", "b"),
        (Decimal("0.5"), Decimal("1.5")),
        (date(1, 1, 1), date.max),
    ],
    ids=lambda one: type(one).__name__,
)
def test_nulls_behave_alike_in_every_type(low, high):
    x = L([high, None, low, None, high])

    def listed(lazy):
        return pa.array(lazy).to_pylist()

    values, counts = np.unique(x, return_counts=True)
    assert (listed(values), listed(counts)) == ([low, high, None], [1, 2, 2])
    assert listed(np.isin(x, [high, None])) == listed(x == high) == [True, None, False, None, True]
    assert listed(x.sort(descending=True)) == [high, high, low, None, None]
    assert listed(x.argsort()) == [2, 0, 4, 1, 3]
    assert listed(x.fill_null(low)) == [high, low, low, low, high]
    assert listed(x.drop_nulls()) == [high, low, high]
    assert listed(x[x != high]) == [low]
    assert listed(np.where(x == low, None, x)) == [high, None, None, None, high]
    assert listed(np.concatenate([x[:2], L([low])])) == [high, None, low]
    assert listed(x.group_by([0, 1, 0, 0, 2]).count().field(1)) == [2, 0, 1]
    assert x.count().evaluate() == 3
    if not isinstance(low, str):
        assert listed(x.group_by([0, 1, 0, 0, 2]).min().field(1)) == [low, None, high]
        assert listed(np.maximum.accumulate(x[1:])) == [None, low, low, high]
        assert sw.evaluate(x.argmin(), x[1:2].max()) == (2, None)


def test_counting_skips_nulls():
    same(np.bincount(L([1, None])), np.array([0, 1]))
    same(np.bincount(L([1, None, 0, 1]), L([0.5, 2.0, None, 1.0])), np.array([0, 1.5]))
    same(np.flatnonzero(L([None, 3, 0])), np.array([1]))
    assert np.count_nonzero(L([None, 3, 0])).evaluate() == 1
    with refused(ValueError, "an index is null"):
        L([5, 6])[L([0, None])].evaluate()


def test_an_absent_id_is_no_position():
    genes = ["a", "b", "c"]
    matrix = L(scipy.sparse.csr_array(np.eye(3)))
    found = sw.reindex(genes, ["c", "absent"])
    for at in (
        found,
        found[1:],
        found.persist(),
        found[found < 9].persist(),
        pickle.loads(pickle.dumps(found)),
    ):
        for picked in (
            lambda i: matrix[:, i],
            lambda i: matrix[i],
            lambda i: L(genes)[i],
            lambda i: np.take(L(genes), i),
        ):
            with refused(KeyError, "reindex gave -1"):
                picked(at).evaluate()
    with refused(KeyError, "reindex gave -1"):
        L(genes)[found[1]].evaluate()
    assert L(genes)[found[found >= 0]].evaluate().tolist() == ["c"]
    assert L(genes)[found.evaluate()].evaluate().tolist() == ["c", "c"]
    assert L(genes)[found - 1].evaluate().tolist() == ["b", "b"]
