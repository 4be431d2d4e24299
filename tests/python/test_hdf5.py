"""HDF5's layouts, filters and damage, through the uns of an .h5ad that h5py has added to."""

import os
from concurrent.futures import ThreadPoolExecutor

import anndata
import h5py
import numpy as np
import pytest
import spotweld as sw
from anndata_support import full, save
from python_support import random_csr, refused, run_script, same, same_matrix

pytestmark = pytest.mark.filterwarnings("ignore")

NUMBERS = np.random.default_rng(0).integers(0, 9, (90, 70, 3))


def with_datasets(path, datasets, **file_options):
    with h5py.File(path, "w", **file_options) as file:
        anndata.io.write_elem(file, "/", anndata.AnnData(random_csr()))
        for name, options in datasets.items():
            file["uns"].create_dataset(name, **options)
    return path


@pytest.mark.parametrize("file_options", [{}, {"libver": "v110", "userblock_size": 1024}])
def test_layouts_and_filters(tmp_path, file_options):
    noise = np.random.default_rng(1).integers(0, 256, 3000, "u1")
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    datasets = {
        "contiguous": {"data": NUMBERS.astype(">i4")},
        "compact": {"data": np.arange(5, dtype=">f8"), "dcpl": compact},
        "rows": {"data": NUMBERS.astype("f2"), "chunks": (7, 70, 3)},
        "tiles": {
            "data": NUMBERS.astype(">f4"),
            "chunks": (16, 9, 2),
            "compression": "gzip",
            "shuffle": True,
        },
        "growing": {"data": NUMBERS[..., 0], "chunks": (16, 9), "maxshape": (90, None)},
        "lzf": {"data": NUMBERS.ravel(), "chunks": (1000,), "compression": "lzf", "shuffle": True},
        "unshrinkable": {"data": np.r_[noise, noise * 0], "chunks": (1000,), "compression": "lzf"},
        "shuffled": {"data": NUMBERS.ravel().astype("u2"), "chunks": (999,), "shuffle": True},
        "one_chunk": {"data": NUMBERS > 4, "chunks": NUMBERS.shape, "compression": "gzip"},
        "partly_written": {"shape": (50,), "dtype": "i2", "chunks": (10,), "fillvalue": 7},
        "no_chunk_written": {"shape": (5, 5), "dtype": "f4", "chunks": (2, 2), "compression": "gzip"},
        "unwritten": {"shape": (4,), "dtype": "f8", "fillvalue": 1.5},
    }
    path = with_datasets(tmp_path / "a.h5ad", datasets, **file_options)
    with h5py.File(path, "a") as file:
        file["uns/partly_written"][12:15] = 1
        texts = ["é" * (i % 90) for i in range(3000)] + [""] * 20
        file["uns"].create_dataset("texts", (3020,), h5py.string_dtype(), chunks=(10,))[:3000] = texts[:3000]
    with h5py.File(path) as file:
        uns = sw.open_anndata(path).uns
        for name in datasets:
            expected = file["uns"][name][()]
            expected = expected.astype(expected.dtype.newbyteorder("="))
            same(uns[name], expected)
            same(uns[name][1:-1], expected[1:-1])
        assert uns["texts"].evaluate().tolist() == texts
        same(uns["tiles"].sum(0), NUMBERS.astype("f4").sum(0))


def test_what_is_unsupported_is_refused_by_name(tmp_path):
    datasets = {
        "fletcher32": {"data": NUMBERS, "fletcher32": True},
        "scaleoffset": {"data": NUMBERS, "scaleoffset": 0},
        "zstd": {"shape": (9,), "dtype": "i4", "compression": 32015, "allow_unknown_filter": True},
        "compound": {"data": np.zeros(2, [("a", [("b", "i4")])])},
        "external": {"data": np.arange(3), "external": tmp_path / "raw"},
    }
    path = with_datasets(tmp_path / "a.h5ad", datasets)
    with h5py.File(path, "a") as file:
        file["uns/link"] = h5py.ExternalLink(path, "/X/data")
        file["uns/latin"] = np.array([b"caf\xe9"])
    cells = sw.open_anndata(path)
    same_matrix(cells.X, random_csr())
    for name in [*datasets, "link"]:
        with pytest.raises(sw.errors.UnsupportedError, match=f"a.h5ad/uns/{name}: .*{name}.* not supported"):
            cells.uns[name]
    with refused(ValueError, "uns/latin: string 0, .* is not UTF-8"):
        cells.uns["latin"].evaluate()
    with h5py.File(path, "a") as file:
        file["uns/a"] = file["uns/b"] = file["uns"]
    with refused(ValueError, "hold themselves"):
        sw.open_anndata(path)


def test_a_changed_file_is_an_error_and_a_replaced_one_is_as_it_was(tmp_path):
    path = save(full(), tmp_path / "a.h5ad")
    before = sw.open_anndata(path)
    with h5py.File(path, "a") as file:
        file["X/data"][0] = 99
    for value in (before.X, before.obs_names, before.obsm["pca"]):
        with refused(OSError, "a.h5ad: the file has changed since it was opened"):
            value.evaluate()
    save(full(seed=1), path)
    after = sw.open_anndata(path)
    save(full(seed=2), tmp_path / "b.h5ad").replace(path)
    same_matrix(after.X, full(seed=1).X)


def test_threads_and_forks_share_a_file_with_h5py(tmp_path):
    path = with_datasets(
        tmp_path / "a.h5ad", {"n": {"data": NUMBERS.ravel(), "chunks": (50,), "compression": "gzip"}}
    )
    numbers = sw.open_anndata(path).uns["n"]

    def total(turn):
        with h5py.File(path) as file:
            return [numbers, sw.open_anndata(path).uns["n"]][turn % 2].sum().evaluate() + file["uns/n"][
                ()
            ].sum()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(total, range(12))) == {2 * NUMBERS.sum()}
    if (child := os.fork()) == 0:
        os._exit(int(numbers.sum().evaluate() != NUMBERS.sum()))
    assert os.waitpid(child, 0)[1] == 0


def test_damage_is_named_and_nothing_is_printed(tmp_path, capfd):
    path = save(full(), tmp_path / "a.h5ad", compression="gzip")
    whole = path.read_bytes()
    with h5py.File(path) as file:
        chunk = file["X/data"].id.get_chunk_info(0)

    def flipped(place):
        return whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]

    for damaged, words in [
        (whole[:-1], "a.h5ad: cannot open it, so it is damaged or cut short .*truncated"),
        (whole[:20], "a.h5ad: .*damaged or cut short"),
        (flipped(chunk.byte_offset + chunk.size // 2), "a.h5ad/X/data: chunk 0: "),
        (whole.replace(b"TREE\x01", b"TRFE\x01"), "damaged"),
        (whole.replace(b"GCOL", b"GCPL"), "damaged"),
        (flipped(whole.index(b"GCOL") + 25), "the heap that holds its strings is damaged"),
        (whole.replace(b"SNOD", b"SNPD"), "damaged"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(sw.Error, match=words):
            sw.open_anndata(path).X.evaluate()
    assert capfd.readouterr() == ("", "")


def test_a_full_disk_leaves_nothing_and_the_process_ends_well(tmp_path):
    code = """
        import os, resource, numpy as np, spotweld as sw
        cells = sw.AnnData(sw.from_dense(np.ones((300, 100))))
        sw.write_anndata("a.h5ad", cells)
        whole = open("a.h5ad", "rb").read()
        for most in (0, 3000, 100_000, len(whole) - 1):
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))
            try:
                sw.write_anndata("a.h5ad", cells, overwrite=True)
            except OSError as error:
                print(error)
            assert open("a.h5ad", "rb").read() == whole and sorted(os.listdir()) == ["a.h5ad", "script.py"]
    """
    done = run_script(code, tmp_path)
    assert (done.stdout, done.stderr) == ("a.h5ad: cannot write: File too large\n" * 4, "")
