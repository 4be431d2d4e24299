"""Chunked arrays against zarr-python and anndata, in both directions."""

import json
import subprocess

import anndata
import numcodecs
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import zarr
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ShardingCodec,
    TransposeCodec,
    ZstdCodec,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed` codec"),
    pytest.mark.filterwarnings("ignore:.*does not have a Zarr V3 specification"),
    pytest.mark.filterwarnings("ignore:Consolidated metadata is currently not part"),
    pytest.mark.filterwarnings("ignore:.*(autosharding|Writing zarr v2 data)"),
    pytest.mark.filterwarnings("error:.*is not recognized as a component"),
]

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "M8[ns]", "m8[s]"]
V2_COMPRESSORS = [
    None,
    numcodecs.Zstd(1),
    numcodecs.Zstd(5, checksum=True),
    numcodecs.Zlib(1),
    numcodecs.GZip(6),
    numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE),
    numcodecs.Blosc("zstd", 3, numcodecs.Blosc.BITSHUFFLE),
    numcodecs.Blosc("blosclz", 9, numcodecs.Blosc.AUTOSHUFFLE, blocksize=128),
]
V3_STAGES = [
    [],
    [ZstdCodec()],
    [ZstdCodec(level=-3, checksum=True)],
    [GzipCodec(level=2)],
    [BloscCodec(cname="lz4", shuffle="shuffle")],
    [BloscCodec(cname="zlib", shuffle="bitshuffle", typesize=3)],
    [Crc32cCodec()],
    [ZstdCodec(), Crc32cCodec()],
    [Crc32cCodec(), GzipCodec()],
    [BloscCodec(), ZstdCodec(), GzipCodec()],
]


class RefusedError(Exception):
    pass


class Driver:
    """zarr.cpp, which runs in the test's folder."""

    def __init__(self, process, folder):
        self.process = process
        self.folder = folder

    def ask(self, action, **request):
        for name, value in request.items():
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"{name}.npy", value)
                request[name] = f"{name}.npy"
        line = json.dumps({"action": action} | request, default=lambda s: [s.start, s.stop, s.step])
        print(line, file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if answer and "error" in answer:
            raise RefusedError(answer["error"])
        return answer

    def read(self, array, selection=(), **request):
        answer = self.ask("read", array=array, selection=selection, **request)
        values = answer["values"]
        flat = np.array(values, object) if isinstance(values, list) else np.load(self.folder / values)
        return flat.reshape(answer["shape"])


@pytest.fixture
def driver(cli):
    command = [cli.path.with_name("spotweld_zarr")]
    with subprocess.Popen(
        command, cwd=cli.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        yield Driver(process, cli.folder)
    assert process.returncode == 0


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_tiling(random):
    """A shape, chunks and shards."""
    rank = pick(random, [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3])
    largest = [1, 300, 24, 8][rank]
    shape = random.integers(1, largest + 1, rank) * (random.random(rank) > 0.04)
    chunks = random.integers(largest // 8, largest // 2 + 2, rank)
    return shape.tolist(), chunks.tolist(), (chunks * random.integers(1, 4, rank)).tolist()


def random_values(random, shape, dtype):
    """Few distinct values, so that they compress, but with all their bytes in use."""
    dtype = np.dtype(dtype).newbyteorder("=")
    if dtype.kind in "iu":
        choices = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 5, dtype, endpoint=True)
    elif dtype.kind in "mM":
        choices = np.array([np.iinfo("i8").min, *random.integers(-(2**63), 2**63, 4)]).view(dtype)
    else:
        choices = np.array([0, np.nan, np.inf, -np.inf, *random.normal(size=3)]).astype(dtype)
    return np.asarray(random.choice(choices, shape))


def random_selection(random, shape):
    def bound(extent):
        return None if random.random() < 0.5 else int(random.integers(-extent - 2, extent + 3))

    def subscript(extent):
        if extent > 0 and random.random() < 0.2:
            return int(random.integers(-extent, extent))
        return slice(bound(extent), bound(extent), pick(random, [None, 1, 1, 2, 3, 11]))

    return tuple(subscript(extent) for extent in shape[: random.integers(len(shape) + 2)])


def random_v3_codecs(random, chunks, shards):
    def transpose():
        order = random.permutation(len(chunks)).tolist()
        return (order, [TransposeCodec(order=order)]) if chunks and random.random() < 0.4 else (None, [])

    def to_bytes():
        return BytesCodec(endian=pick(random, ["little", "big"]))

    plain = {"filters": transpose()[1], "serializer": to_bytes(), "compressors": pick(random, V3_STAGES)}
    if not chunks or random.random() < 0.5:
        return plain | {"chunks": chunks}
    order, filters = transpose()
    # zarr-python checks that chunks divide shards without regard to a transposition before them.
    if order and any(shards[i] % chunks[axis] for i, axis in enumerate(order)):
        order, filters = None, []
    sharding = ShardingCodec(
        chunk_shape=[chunks[axis] for axis in order] if order else chunks,
        codecs=[*plain["filters"], plain["serializer"], *plain["compressors"]],
        index_codecs=[to_bytes(), *pick(random, [[], [Crc32cCodec()]])],
        index_location=pick(random, ["start", "end"]),
    )
    stages = pick(random, V3_STAGES) if random.random() < 0.2 else []
    return {"chunks": shards, "filters": filters, "serializer": sharding, "compressors": stages}


def create_in_python(random, path):
    """Gives the fill value."""
    shape, chunks, shards = random_tiling(random)
    dtype = np.dtype(pick(random, TYPES))
    fill = random_values(random, (), dtype)
    options = {"dtype": dtype, "fill_value": fill[()]}
    keys = {"name": "v2", "separator": pick(random, "./")}
    if random.random() < 0.4:
        options |= {"zarr_format": 2, "chunks": chunks, "dtype": dtype.newbyteorder(pick(random, "<>"))}
        options |= {"order": pick(random, "CF"), "compressors": pick(random, V2_COMPRESSORS)}
        if random.random() < 0.2:
            fill, options["fill_value"] = np.array("NaT" if dtype.kind in "mM" else 0, dtype), None
    else:
        keys["name"] = pick(random, ["v2", "default"])
        options |= random_v3_codecs(random, chunks, shards)
    zarr.create_array(path, shape=shape, chunk_key_encoding=keys, attributes={"µ": [1]}, **options)
    return fill


def create_in_spotweld(random, path, driver):
    shape, chunks, shards = random_tiling(random)
    fill = random_values(random, (), pick(random, TYPES))
    version = pick(random, [2, 3])
    options = {
        "shape": shape,
        "chunks": chunks,
        "shards": shards if version == 3 and random.random() < 0.5 else [],
        "compressor": pick(random, ["none", "zstd", "gzip", "blosc"] + ["zlib"] * (version == 2)),
        "order": pick(random, "CF"),
    }
    driver.ask(
        "create", array=path.name, fill=fill.reshape(1), format=version, attributes={"µ": [1]}, **options
    )
    made = zarr.open_array(path)
    assert (made.metadata.zarr_format, list(made.shape), list(made.chunks)) == (version, shape, chunks)
    assert (made.dtype, list(made.shards or [])) == (fill.dtype, options["shards"])
    return fill


def change_at_random(random, driver, path, model, fill):
    """Changes the array and gives its new model."""
    action = pick(random, ["theirs", "write", "write", "repeat"] + ["append", "resize"] * (model.ndim > 0))
    if action == "append":
        axis = int(random.integers(-model.ndim, model.ndim))
        shape = list(model.shape)
        shape[axis] = random.integers(1, 6)
        values = random_values(random, shape, model.dtype)
        driver.ask("append", array=path.name, values=values.ravel(), axis=axis)
        return np.concatenate([model, values], axis) if values.size else model
    if action == "resize":
        resized = np.full([random.integers(extent // 3, extent + 5) for extent in model.shape], fill)
        both = tuple(slice(min(pair)) for pair in zip(model.shape, resized.shape, strict=True))
        resized[both] = model[both]
        driver.ask("resize", array=path.name, shape=resized.shape)
        return resized
    selection = random_selection(random, model.shape)
    values = random_values(random, () if action == "repeat" else np.shape(model[selection]), model.dtype)
    model[selection] = values
    if action == "theirs":
        zarr.open_array(path)[...] = model
    else:
        flat = values if action == "repeat" else values.ravel()
        driver.ask("write", array=path.name, selection=selection, values=flat)
    return model


@pytest.mark.parametrize("maker", ["python", "spotweld"])
@pytest.mark.parametrize("seed", range(4))
def test_both_read_what_either_writes(driver, maker, seed):
    for case in range(20):
        random = np.random.default_rng([seed, case])
        path = driver.folder / f"{case}.zarr"
        if maker == "python":
            fill = create_in_python(random, path)
        else:
            fill = create_in_spotweld(random, path, driver)
        theirs = zarr.open_array(path)
        model = np.full(theirs.shape, fill)
        if maker == "python" and random.random() < 0.7:
            theirs[...] = model = random_values(random, model.shape, model.dtype)
        for _ in range(5):
            for selection in [(), random_selection(random, model.shape)]:
                found = driver.read(path.name, selection)
                np.testing.assert_array_equal(found, model[selection], str(path), strict=True)
            model = change_at_random(random, driver, path, model, fill)
        theirs = zarr.open_array(path)
        np.testing.assert_array_equal(np.asarray(theirs[...], model.dtype), model, str(path), strict=True)
        assert (
            dict(theirs.attrs) == json.loads(driver.ask("read", array=path.name)["attributes"]) == {"µ": [1]}
        )


@pytest.mark.parametrize("compressor", V2_COMPRESSORS, ids=str)
def test_parts_of_large_chunks(driver, compressor):
    values = np.random.default_rng(0).poisson(3, 700_000).astype("f4")
    zarr.create_array(
        driver.folder / "a", data=values, chunks=[500_000], zarr_format=2, compressors=compressor
    )
    for selection in [(), (slice(300_001, 650_000),), (slice(400_000, None, 7),), (499_999,)]:
        np.testing.assert_array_equal(driver.read("a", selection), values[selection])


@pytest.mark.parametrize(
    "options",
    [
        {"zarr_format": 2, "order": "F", "compressors": numcodecs.Blosc()},
        {"zarr_format": 2, "compressors": numcodecs.Zlib()},
        {"zarr_format": 3},
        {"zarr_format": 3, "shards": (4, 6), "compressors": None},
    ],
    ids=str,
)
def test_strings(driver, options):
    array = zarr.create_array(
        driver.folder / "a", shape=(7, 5), chunks=(2, 3), dtype=str, fill_value="?", **options
    )
    array[:5] = np.array([f"{'é😀' * (i % 4) ** 5}{i or ''}" for i in range(25)]).reshape(5, 5)
    for selection in [(), (slice(1, None, 2), slice(2, None)), (-1,)]:
        assert driver.read("a", selection).tolist() == array[selection].tolist()


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("dtype", "fill"), [("<U4", "aé€😀"), (">U4", "ß"), ("U4", ""), ("S4", b"no")])
def test_strings_of_a_fixed_width(driver, version, dtype, fill):
    array = zarr.create_array(
        driver.folder / "a", shape=[9], chunks=[3], dtype=dtype, fill_value=fill, zarr_format=version
    )
    array[:5] = np.array([("wxyz" if dtype == "S4" else "Ā😀\0z")[:i] for i in range(5)], dtype)
    assert driver.read("a").tolist() == array[:].astype(str).tolist()


@pytest.mark.parametrize(("version", "order"), [(2, "<"), (2, ">"), (3, "<")])
def test_fields(driver, version, order):
    dtype = np.dtype([("flag", "?"), ("id", "S5"), ("count", f"{order}i4"), ("name", f"{order}U3")])
    fill = np.array((True, b"none", -7, "ß"), dtype)[()]
    array = zarr.create_array(
        driver.folder / "a", shape=[9], chunks=[3], dtype=dtype, fill_value=fill, zarr_format=version
    )
    array[:5] = np.array([(i % 2, b"x" * i, i * 1000, "😀é"[:i]) for i in range(5)], dtype)
    for name in dtype.names:
        expected = array[1::2][name]
        found = driver.read("a", (slice(1, None, 2),), field=name)
        assert found.tolist() == (expected.astype(str) if name == "id" else expected).tolist()


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"dtype": "c16"}, "complex128"),
        ({"dtype": "c8", "zarr_format": 2}, "<c8"),
        ({"dtype": "m8[Y]"}, r"timedelta64\[Y\]"),
        ({"dtype": "i4", "zarr_format": 2, "compressors": numcodecs.BZ2()}, "bz2"),
        ({"dtype": "i4", "zarr_format": 2, "filters": [numcodecs.AsType("i2", "i4")]}, "astype"),
        ({"dtype": "i4", "shards": [4], "serializer": ShardingCodec(chunk_shape=[1])}, "sharding_indexed"),
    ],
)
def test_the_rest_is_refused_by_name(driver, options, name):
    zarr.create_array(driver.folder / "a", shape=[4], chunks=[2], **options)
    with pytest.raises(RefusedError, match=f"'{name}'.* is not supported"):
        driver.read("a")


@pytest.mark.parametrize("version", [2, 3])
def test_groups(driver, version):
    attributes = {"gap": float("inf"), "text": "NaN"}
    root = zarr.create_group(driver.folder / "g", zarr_format=version, attributes=attributes)
    root.create_array("theirs", shape=[1], dtype="i1")
    driver.ask("add_members", group="g")
    described = driver.ask("describe", group="g")
    assert (described["members"], json.loads(described["attributes"])) == (["inner", "theirs"], attributes)

    # What a killed writer may leave.
    for name in [".0.tmp", ".spotweld.unfinished"]:
        (driver.folder / "g/inner/ones" / name).write_text("half")
    assert sorted(name for name, _ in root.members(max_depth=None)) == ["inner", "inner/ones", "theirs"]
    assert dict(root["inner"].attrs) == {"made": True}
    assert (root["inner/ones"][:].tolist(), root["inner/ones"].nchunks_initialized) == ([1, 1, 1], 2)


@pytest.mark.parametrize("version", [2, 3])
def test_consolidated_metadata_follows_every_change(driver, version):
    attributes = {"gap": float("inf"), "big": 10**30, "µ": "NaN"}
    path = driver.folder / "g"
    root = zarr.create_group(path, zarr_format=version, attributes=attributes)
    for name in ["mid/µ", "mid/µ2", "mid/inner/old", "mid-way/a"]:
        root.create_array(name, data=np.arange(3), chunks=[2], attributes=attributes)
    zarr.consolidate_metadata(path, "mid")
    zarr.consolidate_metadata(path)
    (driver.folder / "link").symlink_to(path / "mid/µ")

    def contents(group, use_consolidated):
        opened = zarr.open_group(group, use_consolidated=use_consolidated)
        return dict(opened.attrs), {
            name: (dict(member.attrs), member[...].tolist() if isinstance(member, zarr.Array) else None)
            for name, member in opened.members(max_depth=None, use_consolidated_for_children=use_consolidated)
        }

    for action, request in [
        ("append", {"array": "g/mid/µ", "values": np.arange(4), "axis": 0}),
        ("resize", {"array": "link", "shape": [2]}),
        ("resize", {"array": "g/mid/µ", "shape": [9]}),
        ("add_members", {"group": "g/mid"}),
        ("add_members", {"group": "g"}),
    ]:
        driver.ask(action, **request)
        for group in [path, path / "mid"]:
            assert contents(group, True) == contents(group, False)
    found, members = contents(path, True)
    assert found == members["mid/µ"][0] == attributes
    assert "mid/inner/old" not in members


def test_a_group_whose_metadata_is_not_json_is_refused_and_left_alone(driver):
    zarr.create_group(driver.folder / "g").create_array("a", data=np.arange(3))
    zarr.consolidate_metadata(driver.folder / "g")
    file = driver.folder / "g/zarr.json"
    damaged = file.read_text().replace("{", "{NaN: 1,", 1)
    file.write_text(damaged)
    with pytest.raises(RefusedError, match=r"zarr\.json: this is not JSON: parse error at line 1"):
        driver.ask("describe", group="g")
    driver.ask("resize", array="g/a", shape=[2])
    assert file.read_text() == damaged


@pytest.mark.parametrize("options", [{"zarr_format": 2}, {"zarr_format": 3}, {"shards": (4, 4)}], ids=str)
def test_growing_hides_what_their_shrinking_left(driver, options):
    array = zarr.create_array(driver.folder / "a", data=np.ones((4, 4), "i4"), chunks=(2, 2), **options)
    array.resize((3, 1))
    driver.ask("resize", array="a", shape=[4, 4])
    np.testing.assert_array_equal(driver.read("a"), np.pad(np.ones((3, 1)), [(0, 1), (0, 3)]))


def check_anndata(driver, made, version):
    """Spotweld reads a store and writes its X anew, and anndata reads that."""
    path = driver.folder / "cells.zarr"
    with anndata.settings.override(zarr_write_format=version):
        made.write_zarr(path)
    names = driver.ask("copy_x", group=path.name, to=f"{path.name}/X", chunk_length=100)
    assert names == {"obs": list(made.obs_names), "var": list(made.var_names)}
    found, expected = anndata.read_zarr(path).X, made.X.tocsr()
    assert (found.format, found.shape, found.dtype) == ("csr", expected.shape, expected.dtype)
    for part in ["indptr", "indices", "data"]:
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))
    assert (anndata.io.sparse_dataset(zarr.open_group(path)["X"])[2:5] != expected[2:5]).nnz == 0


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_anndata(driver, version, form):
    matrix = scipy.sparse.random(70, 50, 0.4, form, np.float32, 0)
    obs = pd.DataFrame({"age": range(70)}, index=pd.Index([f"cell µ{i}" for i in range(70)], name="barcode"))
    check_anndata(driver, anndata.AnnData(matrix, obs=obs), version)


@pytest.mark.parametrize("version", [2, 3])
def test_anndata_with_a_categorical_index(driver, version):
    obs = pd.DataFrame(index=pd.CategoricalIndex(list("fbdace")))
    check_anndata(driver, anndata.AnnData(scipy.sparse.random(6, 5, 0.5, "csr", np.float32, 0), obs), version)


@pytest.mark.parametrize("version", [2, 3])
def test_anndata_of_real_cells(driver, data, version):
    def names(file):
        return pd.DataFrame(index=pd.read_csv(data / "10x_v3" / file, sep="\t", header=None)[0].to_numpy())

    matrix = scipy.sparse.csr_matrix(scipy.io.mmread(data / "10x_v3/matrix.mtx.gz").T)
    check_anndata(
        driver, anndata.AnnData(matrix, names("barcodes.tsv.gz"), names("features.tsv.gz")), version
    )
