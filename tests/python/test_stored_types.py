"""Times, halves, decimals and categories in zarr arrays, beside zarr-python, and in pickles."""

import json
import pickle
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import spotweld as sw
import zarr
from python_support import random_csr, refused, same, stored_files

pytestmark = pytest.mark.filterwarnings("ignore:.*does not have a Zarr V3 specification")
versions = pytest.mark.parametrize("version", [2, 3])

NAT = np.iinfo("i8").min
COUNTS = np.array([[0, -1, NAT], [86_400, 1_700_000, NAT], [NAT, 7, -1234], [5, 6, 7], [NAT, 1, 2]])
TIMES = [f"{kind}8[{unit}]" for kind in "Mm" for unit in ("D", "h", "m", "s", "ms", "us", "ns")]


def theirs_with(path, values, version=3, **options):
    array = zarr.create_array(
        path,
        shape=values.shape,
        chunks=(2,) * values.ndim,
        dtype=values.dtype,
        zarr_format=version,
        **options,
    )
    array[...] = values
    return sw.open_zarr(path, "r+")


def in_zarr(array):
    values = np.asarray(zarr.open_array(array.path)[...])
    return values.astype(values.dtype.newbyteorder("="))


@versions
@pytest.mark.parametrize("dtype", [*TIMES, ">M8[us]", ">m8[s]", "f2", ">f2"])
def test_both_read_what_either_writes(tmp_path, version, dtype):
    native = np.dtype(dtype).newbyteorder("=")
    values = COUNTS.astype(native) if native.kind != "f" else (COUNTS % 999 / 7).astype(native)
    read = theirs_with(tmp_path / "theirs", values.astype(dtype), version)
    assert read.dtype == native
    same(read[:], values)
    same(read[1::2, 1:], values[1::2, 1:])

    written = sw.create_zarr(tmp_path / "ours", (5, 3), (2, 2), read.dtype, zarr_format=version)
    written[:] = read[:]
    written.append(values[:2])
    same(in_zarr(written), np.concatenate([values, values[:2]]))
    read[1:4, 1] = values[1:4, 1] = values[0].copy()
    same(in_zarr(read), values)


def test_nat_is_null(tmp_path, device):
    times = np.array(["2024-02-29T12:30", "NaT", "1969-12-31T23:59:59"], "M8[s]")
    stored = theirs_with(tmp_path / "a", times)
    assert pa.array(stored[:]).equals(pa.array(times, from_pandas=True))
    assert (stored[0].evaluate(), stored[1].evaluate()) == (times[0], None)
    assert stored[:].min().evaluate() == times[2]
    same(stored[:][stored[:] > np.datetime64("2000-01-01")], times[:1])
    stored[:] = stored[:] + np.timedelta64(1, "h")
    same(in_zarr(stored), times + np.timedelta64(1, "h"))
    same(pickle.loads(pickle.dumps(stored[1:])), in_zarr(stored)[1:])


@versions
@pytest.mark.parametrize(
    ("dtype", "fill", "expected"),
    [
        ("M8[ns]", None, "NaT"),
        ("M8[s]", "NaT", "NaT"),
        ("M8[s]", np.datetime64("2024-02-29"), "2024-02-29"),
        ("M8[ms]", datetime(2024, 2, 29, 1), "2024-02-29T01"),
        ("m8[s]", np.timedelta64(2, "m"), 120),
        ("m8[us]", None, "NaT"),
        ("f2", None, 0),
        ("f2", 0.1, 0.1),
        ("f2", np.nan, np.nan),
        ("f2", -np.inf, -np.inf),
    ],
)
def test_fill_values(tmp_path, version, dtype, fill, expected):
    expected = np.full(3, np.array(expected, dtype))
    ours = sw.create_zarr(tmp_path / "ours", 3, 2, dtype, fill_value=fill, zarr_format=version)
    same(in_zarr(ours), expected)
    same(ours[:], expected)
    swapped = expected.dtype.newbyteorder(">")
    zarr.create_array(tmp_path / "a", shape=3, dtype=swapped, fill_value=expected[0], zarr_format=version)
    same(sw.open_zarr(tmp_path / "a")[:], expected)


@pytest.mark.parametrize(
    ("version", "dtype", "fill", "expected"),
    [
        (2, ">M8[s]", None, "NaT"),
        (2, "m8[s]", "NaT", "NaT"),
        (3, "M8[s]", "NaT", "NaT"),
        (3, "f2", "0x3e00", 1.5),
    ],
)
def test_other_spellings_of_a_fill_value(tmp_path, version, dtype, fill, expected):
    zarr.create_array(tmp_path, shape=3, chunks=(2,), dtype=dtype, zarr_format=version)
    file = tmp_path / (".zarray" if version == 2 else "zarr.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"fill_value": fill}))
    ours = sw.open_zarr(tmp_path, "r+")
    model = np.full(3, np.array(expected, ours.dtype))
    same(ours[:], model)
    ours[0] = model[0] = np.array(1).astype(ours.dtype)
    same(in_zarr(ours), model)


@versions
@pytest.mark.parametrize(
    ("dtype", "nearest"),
    [("M8[Y]", "M8[D]"), ("M8[3M]", "M8[D]"), ("M8[W]", "M8[D]"), ("m8[W]", "m8[D]"), (">M8[10s]", "M8[s]")],
)
def test_other_units_are_read_in_the_nearest(tmp_path, version, dtype, nearest):
    times = COUNTS.astype(dtype)
    stored = theirs_with(tmp_path / "a", times, version)
    same(stored[:], times.astype(nearest))
    same(sw.lazy(times), times.astype(nearest))
    with refused(Exception, r"an array of \w+64\[.* can only be read"):
        stored[0] = None


def test_times_with_no_equal_are_errors(tmp_path):
    stored = theirs_with(tmp_path / "ps", np.array([2000, 1], "m8[ps]"))
    same(stored[:1], np.array([2], "m8[ns]"))
    with refused(OverflowError, r"ps: the timedelta64\[ps\] 1 has no equal in duration\[ns\]"):
        stored[:].evaluate()
    with refused(Exception, r"the data type 'timedelta64\[M\]' is not supported"):
        theirs_with(tmp_path / "months", np.array([1], "m8[M]"))


@versions
def test_fields_of_a_structured_type(tmp_path, version):
    rows = np.array([("2024-01-01", 1.5), ("NaT", -2)], [("at", "M8[s]"), ("x", "f2")])
    # zarr-python cannot write these in format 2, so the chunk is NumPy's own bytes.
    zarr.create_array(tmp_path, shape=2, dtype=rows.dtype, zarr_format=version, compressors=None)
    chunk = tmp_path / ("0" if version == 2 else "c/0")
    chunk.parent.mkdir(exist_ok=True)
    chunk.write_bytes(rows.tobytes())
    stored = sw.open_zarr(tmp_path)
    for name in rows.dtype.names:
        same(stored.field(name)[:], rows[name])


@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        ("M8[ms]", np.array(["2024-02-29T00:00:01", "NaT"], "M8[s]"), ["2024-02-29T00:00:01", "NaT"]),
        ("M8[s]", np.array(["2024-02-29T00:00:01", "NaT"], "M8[ns]"), ["2024-02-29T00:00:01", "NaT"]),
        ("M8[s]", pa.array([date(2024, 2, 29), None]), ["2024-02-29", "NaT"]),
        ("M8[s]", pd.Series(pd.to_datetime(["2024-02-29", None])), ["2024-02-29", "NaT"]),
        ("M8[s]", [datetime(2024, 2, 29, 1), None], ["2024-02-29T01", "NaT"]),
        ("M8[s]", ["2024-02-29", "NaT"], ["2024-02-29", "NaT"]),
        ("M8[s]", "2024-02", ["2024-02-01"] * 2),
        ("M8[s]", date(2024, 2, 29), ["2024-02-29"] * 2),
        ("M8[s]", None, ["NaT"] * 2),
        ("M8[s]", pd.NaT, ["NaT"] * 2),
        ("M8[s]", np.datetime64("NaT"), ["NaT"] * 2),
        ("m8[ms]", timedelta(seconds=1.5), [1500] * 2),
        ("m8[s]", np.array([1, -2], "m8[h]"), [3600, -7200]),
        ("f8", [Decimal("1.50"), Decimal("0.10")], [1.5, 0.1]),
        ("f4", pa.array([Decimal("1.50"), Decimal("0.10")], pa.decimal128(30, 2)), [1.5, 0.1]),
        ("i1", [Decimal("3.00"), Decimal("-7")], [3, -7]),
        ("i8", Decimal("3.00"), [3, 3]),
        ("i4", pd.Categorical([30, 10], [30, 20, 10], ordered=True), [30, 10]),
        ("f2", [0.1, 3], [0.1, 3]),
        ("f2", np.array([0.1, 3]), [0.1, 3]),
        ("f8", np.array([0.5, 3], "f2"), [0.5, 3]),
        ("i2", np.array([0.5, 3], "f2"), [0, 3]),
    ],
)
def test_a_write_converts_by_value(tmp_path, dtype, values, expected):
    stored = theirs_with(tmp_path / "a", np.array([9, 9]).astype(dtype))
    stored[:] = values
    same(in_zarr(stored), np.array(expected, dtype))


@pytest.mark.parametrize(
    ("dtype", "values", "error", "message"),
    [
        (
            "M8[s]",
            np.array([1000, 1500], "M8[ms]"),
            OverflowError,
            r"a: a value has no equal in timestamp\[s\]",
        ),
        ("M8[s]", "2024-01-01T00:00:00.5", OverflowError, "no equal"),
        ("M8[ns]", np.datetime64("3000-01-01"), OverflowError, r"no equal in timestamp\[ns\]"),
        ("m8[s]", pa.array([1, NAT], pa.duration("s")), OverflowError, "no equal"),
        ("M8[s]", datetime(2024, 1, 1, tzinfo=UTC), TypeError, r'are timestamp\[us, "UTC"\], but'),
        ("M8[s]", [1, 2], TypeError, r"are i64, but the array holds timestamp\[s\]"),
        ("M8[s]", np.array([1, 2], "m8[s]"), TypeError, r"are duration\[s\]"),
        ("m8[s]", time(1), TypeError, r"are time\[us\]"),
        ("i8", np.array([1, 2], "M8[s]"), TypeError, r"are timestamp\[s\], but the array holds i64"),
        ("i8", [np.datetime64(1, "s")] * 2, TypeError, "are timestamp"),
        ("i8", [Decimal(1), Decimal("1.5")], OverflowError, "no equal in i64"),
        ("i1", Decimal(300), OverflowError, "no equal in i8"),
        ("f8", Decimal("12345678901234567.89"), OverflowError, "no equal in f64"),
        ("f8", [Decimal(1), None], ValueError, "a value is null"),
        ("i4", pd.Categorical(["b", "a"], ordered=True), TypeError, r'are enum\["a", "b"\]'),
        ("u8", UUID(int=1), TypeError, "are uuid"),
    ],
)
def test_a_write_that_would_lose_something_changes_nothing(tmp_path, dtype, values, error, message):
    stored = theirs_with(tmp_path / "a", np.array([9, 9]).astype(dtype))
    before = stored_files(stored.path)
    with refused(error, message):
        stored[:] = values
    assert stored_files(stored.path) == before


@pytest.mark.parametrize(
    "name", ["decimal[9, 2]", 'timestamp[s, "UTC"]', "uuid", "i128", "time[us]", 'enum["a"]']
)
def test_no_array_is_made_of_a_type_that_zarr_lacks(tmp_path, name):
    with pytest.raises(sw.Error) as caught:
        sw.create_zarr(tmp_path / "a", 2, 2, name)
    assert f"the format cannot hold {name}" in str(caught.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("dtype", "fill", "message"),
    [
        ("M8[s]", 5, "the fill value is i64, but must be a time"),
        ("M8[D]", np.datetime64("2024-01-01T12"), "no equal"),
        ("i8", np.datetime64("2024-01-01"), "are timestamp"),
        ("f2", 70_000, "does not fit f16"),
    ],
)
def test_a_bad_fill_value(tmp_path, dtype, fill, message):
    with refused(Exception, message):
        sw.create_zarr(tmp_path / "a", 2, 2, dtype, fill_value=fill)


def test_a_matrix_of_decimals_is_not_stored(tmp_path):
    with refused(TypeError, "decimal"):
        sw.write_csr(tmp_path / "m", sw.lazy(random_csr()).astype("decimal[9, 2]"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[s]", "f2"])
def test_numpy_saves_and_maps(tmp_path, dtype):
    values = np.array([1, "NaT" if dtype != "f2" else "nan", 3], object).astype(dtype)
    np.save(tmp_path / "a.npy", values.astype(values.dtype.newbyteorder(">")))
    np.save(tmp_path / "b.npy", sw.lazy(np.load(tmp_path / "a.npy", mmap_mode="r"))[::-1].evaluate())
    same(np.load(tmp_path / "b.npy"), values[::-1])


@pytest.mark.parametrize(
    "column",
    [
        pa.array([date(2024, 2, 29), None]),
        pa.array([time(1, 2, 3), None], pa.time32("s")),
        pa.array([-1, None], pa.timestamp("ns", "Europe/Oslo")),
        pa.array([5, None], pa.duration("ms")),
        pa.array([(1, -2, 3), None], pa.month_day_nano_interval()),
        pa.array([Decimal("-1.50"), None], pa.decimal128(9, 2)),
        pa.array([Decimal("9" * 36 + ".99"), None], pa.decimal128(38, 2)),
        pa.array([UUID(int=2**127 + 5).bytes, None], pa.uuid()),
        pa.array(np.array([0.1, np.inf], "f2")),
        pa.DictionaryArray.from_arrays([1, None], ['l"o\\w', "high"], ordered=True),
        pa.array([[Decimal("0.5")], []]),
    ],
    ids=lambda column: str(column.type),
)
def test_a_pickle_keeps_the_type(column):
    assert pa.array(pickle.loads(pickle.dumps(sw.lazy(column)))).equals(column)
