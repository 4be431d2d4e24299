"""What zarr-python and xarray write or accept, read as zarr-python reads it."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numcodecs
import numpy as np
import pandas as pd
import pytest
import spotweld as sw
import xarray as xr
import zarr
from python_support import refused, same
from zarr.codecs import numcodecs as v3

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.random.default_rng(0).integers(0, 100, (23, 11))


def same_as_zarr(ours, theirs):
    expected = np.asarray(theirs[...])
    for name in expected.dtype.names or [None]:
        wanted = expected if name is None else expected[name]
        found = np.asarray((ours if name is None else ours.field(name))[...].evaluate())
        if wanted.dtype.kind in "OSTU":
            assert found.tolist() == wanted.astype("T" if wanted.dtype.kind == "T" else str).tolist()
        else:
            same(found, wanted.astype(wanted.dtype.newbyteorder("=")))


def v2(*filters, compressor=None, **options):
    return {"zarr_format": 2, "filters": list(filters), "compressors": compressor, **options}


@pytest.mark.parametrize(
    ("dtype", "options", "is_writable"),
    [
        ("f2", v2(compressor=numcodecs.LZ4()), True),
        ("i8", v2(numcodecs.Shuffle(8), compressor=numcodecs.Zlib()), True),
        ("u2", v2(numcodecs.Shuffle(2), numcodecs.Zlib(), numcodecs.CRC32C()), True),
        ("f4", v2(numcodecs.Shuffle(5)), True),
        ("u1", v2(numcodecs.Delta("u1"), compressor=numcodecs.Blosc()), True),
        (">i4", v2(numcodecs.Delta(">i4"), numcodecs.Shuffle(4), compressor=numcodecs.LZ4()), True),
        ("i4", v2(numcodecs.Delta("i4"), order="F"), True),
        ("i8", v2(numcodecs.Delta("i8", "i1"), compressor=numcodecs.Zstd()), False),
        ("f4", v2(numcodecs.Delta("f4")), False),
        ("f8", v2(numcodecs.Delta("f8", "f4")), False),
        ("f4", v2(numcodecs.BitRound(3)), False),
        ("f4", {"compressors": [v3.Shuffle(), v3.LZ4()]}, True),
        ("i2", {"compressors": [v3.Zlib(level=2), v3.CRC32C()]}, True),
        ("i2", {"compressors": [v3.Blosc(), v3.GZip(), v3.Zstd()]}, True),
        ("i8", {"filters": [v3.Delta(dtype="int64")], "shards": (10, 12)}, True),
        ("i4", {"filters": [v3.Delta(dtype="<i4", astype="<i2")]}, False),
        ("f8", {"filters": [v3.BitRound(keepbits=5)]}, False),
    ],
)
def test_codecs_and_filters(tmp_path, dtype, options, is_writable):
    values = (VALUES / 7 if "f" in dtype else VALUES).astype(dtype)
    theirs = zarr.create_array(tmp_path / "a", shape=values.shape, dtype=dtype, chunks=(5, 4), **options)
    theirs[:] = values
    ours = sw.open_zarr(tmp_path / "a", "r+")
    same_as_zarr(ours, theirs)
    assert ours[7, 1:3].evaluate().tolist() == theirs[7, 1:3].tolist()
    if is_writable:
        ours[3:19, 2:] = values[3:19, 2:] = values[:16, :9].copy()
        assert theirs[:].tolist() == values.tolist()
    else:
        with refused(ValueError, "can only be read, since its filter"):
            ours[0] = 1

    chunk = next(path for path in (tmp_path / "a").rglob("*0") if path.is_file())
    whole = chunk.read_bytes()
    for size in (0, 3, len(whole) // 2, len(whole) - 1):
        chunk.write_bytes(whole[:size])
        with refused(ValueError, str(chunk)):
            ours[...].evaluate()


def edited(folder, dtype, zarr_format, edit):
    """An array whose last chunk is absent. A member that `edit` sets to ... is removed."""
    array = zarr.create_array(
        folder, shape=6, chunks=2, dtype=dtype, zarr_format=zarr_format, compressors=None
    )
    array[:4] = np.array([1, 2, 3, 4]).astype(dtype)
    file = folder / ("zarr.json" if zarr_format == 3 else ".zarray")
    document = json.loads(file.read_text()) | edit
    file.write_text(json.dumps({name: value for name, value in document.items() if value is not ...}))
    return folder


@pytest.mark.parametrize(
    ("dtype", "formats", "edit"),
    [
        *[("i4", (2, 3), {"fill_value": fill}) for fill in ("7", "-7", 7.0, True)],
        *[
            ("f4", (2, 3), {"fill_value": fill})
            for fill in ("1.5", "nan", "-inf", "+1e3", np.nan, np.inf, 3, True)
        ],
        ("f2", (2, 3), {"fill_value": "0.1"}),
        ("u8", (2, 3), {"fill_value": 1e19}),
        ("u8", (2, 3), {"fill_value": str(2**64 - 1)}),
        ("?", (2, 3), {"fill_value": 2}),
        ("M8[s]", (2, 3), {"fill_value": "NaT"}),
        ("i4", (2,), {"shape": 6, "chunks": 2}),
        ("i4", (2,), {"shape": [0], "chunks": [0]}),
        ("i4", (2,), {"compressor": ..., "filters": ..., "dimension_separator": ...}),
        ("i4", (2,), {"filters": [], "fill_value": None, "unknown": 1}),
        (
            "i4",
            (3,),
            {"shape": 6, "attributes": None, "storage_transformers": None, "dimension_names": [None]},
        ),
        ("i1", (3,), {"codecs": [{"name": "bytes"}], "chunk_key_encoding": {"name": "default"}}),
    ],
)
def test_sloppy_metadata(tmp_path, dtype, formats, edit):
    for zarr_format in formats:
        folder = edited(tmp_path / str(zarr_format), dtype, zarr_format, edit)
        same_as_zarr(sw.open_zarr(folder), zarr.open_array(folder))


def test_the_type_struct_of_later_versions_of_zarr(tmp_path):
    records = np.array([(1, 0.5, "ab"), (2, 1.5, "c")], [("n", "<i2"), ("x", "<f8"), ("s", "<U2")])
    zarr.create_array(tmp_path, shape=3, chunks=2, dtype=records.dtype)[:2] = records
    document = json.loads((tmp_path / "zarr.json").read_text())
    text = {"name": "fixed_length_utf32", "configuration": {"length_bytes": 8}}
    fields = [
        {"name": name, "data_type": kind} for name, kind in {"n": "int16", "x": "float64", "s": text}.items()
    ]
    document["data_type"] = {"name": "struct", "configuration": {"fields": fields}}
    document["fill_value"] = {"n": 7, "x": "NaN", "s": "z"}
    (tmp_path / "zarr.json").write_text(json.dumps(document))
    same_as_zarr(sw.open_zarr(tmp_path), np.append(records, np.array((7, np.nan, "z"), records.dtype)))


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_what_xarray_writes(tmp_path, zarr_format):
    days = pd.date_range("2020-01-01", periods=23)
    variables = {name: (("day", "place"), VALUES.astype(name)) for name in ("f2", "f4", "u1", "i8", "bool")}
    variables |= {"packed": (("day", "place"), VALUES / 2), "span": ("day", days - days[0]), "one": 1.5}
    variables |= {
        "note": ("day", np.array(["é"] * 23, object)),
        "word": "text",
        "none": ("empty", np.zeros(0)),
    }
    variables |= {"code": ("place", np.array([b"ab"] * 11))}
    dataset = xr.Dataset(variables, {"day": days, "place": list("abcdefghijk")})
    packing = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunks": (5, 4)}
    dataset.to_zarr(tmp_path / "d", zarr_format=zarr_format, encoding={"packed": packing})
    for name in dataset.variables:
        same_as_zarr(sw.open_zarr(tmp_path / "d" / name), zarr.open_array(tmp_path / "d" / name))
    packed = sw.open_zarr(tmp_path / "d/packed")
    same(packed[...], VALUES.astype("i2"))
    same(packed[...] * packed.attrs["scale_factor"], dataset["packed"].values)


def zipped(path, zarr_format=3, **options):
    with zarr.storage.ZipStore(path, mode="w", **options) as store:
        group = zarr.create_group(store, zarr_format=zarr_format)
        array = group.create_array("in/a", shape=VALUES.shape, dtype="i8", chunks=(5, 4), compressors=None)
        array[:20] = -1
        array[:20] = VALUES[:20]  # The archive now has each chunk twice.
        array.attrs["unit"] = "m"
        if zarr_format == 3:
            group.create_array("sharded", data=VALUES, chunks=(5, 4), shards=(10, 8))
    return np.r_[VALUES[:20], np.zeros((3, 11), int)]


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("is_zip64", [False, True])
def test_zipped_stores(tmp_path, monkeypatch, zarr_format, compression, is_zip64):
    if is_zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    expected = zipped(tmp_path / "g.zarr.zip", zarr_format, compression=compression)
    z = sw.open_zarr(tmp_path / "g.zarr.zip/in/a")
    same(z[...], expected)
    same(pickle.loads(pickle.dumps(z[4:9, 3])), expected[4:9, 3])
    assert z.attrs == {"unit": "m"}
    if zarr_format == 3:
        same(sw.open_zarr(tmp_path / "g.zarr.zip/sharded")[3:, 2:], VALUES[3:, 2:])


@pytest.mark.parametrize("base", [".", "a.zarr"])
def test_a_folder_that_was_zipped_with_or_without_its_name(tmp_path, base):
    zarr.create_array(tmp_path / "a.zarr", data=VALUES, chunks=(5, 4))
    archive = shutil.make_archive(
        tmp_path / "a", "zip", tmp_path / "a.zarr" if base == "." else tmp_path, base
    )
    same(sw.open_zarr(archive)[...], VALUES)


def test_a_lazy_read_of_a_zip_file_never_gives_newer_values(tmp_path):
    path = tmp_path / "g.zip"
    expected = zipped(path)
    read = sw.open_zarr(path / "in/a")[...]
    pickled = pickle.dumps(read)
    zipped(tmp_path / "new.zip", compression=zipfile.ZIP_DEFLATED)
    (tmp_path / "new.zip").replace(path)
    same(read, expected)
    with refused(OSError, "a pickle holds only its path"):
        pickle.loads(pickled).evaluate()
    read = sw.open_zarr(path / "in/a")[...]
    zipped(path)
    with refused(OSError, "another program has changed it"):
        read.evaluate()


def test_the_lazy_reads_of_a_zip_file_share_a_descriptor(tmp_path):
    expected = zipped(tmp_path / "g.zip")
    before = len(list(Path("/proc/self/fd").iterdir()))
    reads = [sw.open_zarr(tmp_path / "g.zip/in/a")[row] for row in range(20)]
    assert len(list(Path("/proc/self/fd").iterdir())) <= before + 1
    same(reads[7], expected[7])


def test_damaged_zip_files_and_other_files_are_named(tmp_path):
    path = tmp_path / "g.zip"
    zipped(path)
    whole = path.read_bytes()
    with refused(ValueError, "zip file, which can only be read"):
        sw.open_zarr(path / "in/a", "r+")
    with refused(OSError, "there is no zarr array or group here"):
        sw.open_zarr(path / "absent")
    chunk, name = VALUES[:5, :4].tobytes(), whole.rindex(b"in/a/c/1/1")
    cases = [(whole[:size], "truncated or damaged") for size in (2, 100, len(whole) - 30, len(whole) - 1)]
    cases += [
        (whole.replace(chunk, chunk[::-1]), "in/a/c/0/0: it is damaged: the zip file's checksum"),
        (whole[:name] + b"x" + whole[name + 1 :], "truncated or damaged"),
        (b"\x89HDF\r\n", "this is an HDF5 file"),
        (b"", "a zarr store is a folder or a zip file"),
    ]
    for number, (contents, cause) in enumerate(cases):
        (tmp_path / f"{number}.zip").write_bytes(contents)
        with pytest.raises(sw.Error, match=cause):
            sw.open_zarr(tmp_path / f"{number}.zip/in/a")[...].evaluate()
