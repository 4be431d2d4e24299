"""Each batch is compared with the same rows of what anndata wrote."""

import itertools
import json
import multiprocessing
import os
import pickle
import shutil
import sys
import time
import types
from abc import ABC

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import spotweld as sw
import zarr
from python_support import random_csr, refused, run_script, same
from store_server import StoreServer, keep_to_loopback

pytestmark = pytest.mark.filterwarnings("ignore")

SIZES = {"block_size": 7, "buffer_size": 100}


def made(count=403, dtype="f4", seed=0, kinds="abc"):
    matrix = scipy.sparse.csr_matrix(random_csr(count, 12, dtype, seed))
    numbers = np.arange(count)
    obs = {
        "kind": pd.Categorical([None if i % 50 == 3 else kinds[i * len(kinds) // count] for i in numbers]),
        "depth": numbers / 2,
        "note": [f"note {i}" for i in numbers],
        "age": pd.array([None if i % 9 == 0 else i for i in numbers], "Int32"),
    }
    var = pd.DataFrame(index=[f"g{i}" for i in range(12)])
    return anndata.AnnData(
        matrix, pd.DataFrame(obs, [f"c{i}" for i in numbers]), var, layers={"twice": 2 * matrix}
    )


def write(path, cells):
    """As zarr, with small chunks."""
    cells.write_zarr(path)
    group = zarr.open_group(path, use_consolidated=False)
    del group["X"]
    chunks = (64,) if scipy.sparse.issparse(cells.X) else (10, 5)
    anndata.io.write_elem(group, "X", cells.X, dataset_kwargs={"chunks": chunks})
    zarr.consolidate_metadata(path)
    return sw.open_anndata(path)


CELLS = made()
DENSE = CELLS.X.toarray()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("loader")
    write(path / "cells.zarr", CELLS)
    return path


@pytest.fixture(scope="module")
def cells(folder):
    return sw.open_anndata(folder / "cells.zarr")


def orders(batches):
    return [batch.positions.tolist() for batch in batches]


def flat(lists):
    return list(itertools.chain.from_iterable(lists))


def check_epoch(loader, expected, is_dense):
    batches = list(loader)
    assert len(batches) == len(loader)
    assert sorted(flat(orders(batches))) == list(range(len(expected)))
    for batch in batches:
        assert isinstance(batch.X, np.ndarray if is_dense else sw.Csr)
        same(batch.X if is_dense else batch.X.to_scipy().toarray(), expected[batch.positions])
    return batches


def in_form(form, path):
    other = CELLS.copy()
    other.X = DENSE if "dense" in form else CELLS.X.tocsc() if "csc" in form else CELLS.X.copy()
    if "wide" in form:
        other.X.indices, other.X.indptr = other.X.indices.astype("i8"), other.X.indptr.astype("i8")
    if "memory" in form:
        return sw.AnnData(other.X)
    if "h5ad" in form:
        other.write_h5ad(path / "cells.h5ad", compression="gzip")
        return sw.open_anndata(path / "cells.h5ad")
    opened = write(path / "cells.zarr", other)
    return (
        sw.open_anndata(shutil.make_archive(path / "z", "zip", path / "cells.zarr"))
        if "zip" in form
        else opened
    )


@pytest.mark.parametrize(
    "form",
    [
        "zarr",
        "zip",
        "wide zarr",
        "dense zarr",
        "csc zarr",
        "h5ad",
        "dense h5ad",
        "memory",
        "wide memory",
        "dense memory",
    ],
)
def test_every_form_gives_the_same_batches(tmp_path, cells, form):
    store = in_form(form, tmp_path)
    expected = orders(sw.CellLoader(cells, 32, **SIZES))
    for dense in (None, True, False):
        loader = sw.CellLoader(store, 32, dense=dense, **SIZES)
        assert orders(check_epoch(loader, DENSE, "dense" in form if dense is None else dense)) == expected
    check_epoch(sw.CellLoader(store, 50, dense=True), DENSE, True)
    rows, genes = np.r_[400:0:-9, 5, 5], [7, 0, 3]
    for dense in (True, False):
        check_epoch(
            sw.CellLoader(store[rows, genes], 8, dense=dense, buffer_size=16), DENSE[rows][:, genes], dense
        )
    check_epoch(sw.CellLoader(store[::5], 8, dense=True), DENSE[::5], True)


def test_layers_repeated_genes_and_computed_matrices(cells):
    check_epoch(sw.CellLoader(cells, 64, layer="twice"), 2 * DENSE, False)
    check_epoch(sw.CellLoader(cells[:, [1, 1, 2]], 64), DENSE[:, [1, 1, 2]], False)
    check_epoch(sw.CellLoader(cells.replace(X=cells.X * 3)[5:], 64), 3 * DENSE[5:], False)


def test_large_batches_are_made_ahead_and_on_several_threads():
    matrix = scipy.sparse.random_array((1500, 1000), density=0.4, format="csr", rng=0)
    with sw.Context(threads=3):
        for dense in (True, False):
            check_epoch(
                sw.CellLoader(sw.AnnData(matrix), 600, dense=dense, buffer_size=600), matrix.toarray(), dense
            )


def test_duplicates_add_and_batches_own_their_memory():
    matrix = scipy.sparse.csr_array(
        (np.array([1, 2, 4], "i2"), np.array([1, 1, 0], "i4"), [0, 2, 2, 3]), (3, 2)
    )
    loader = sw.CellLoader(sw.AnnData(matrix), 3, shuffle=False)
    next(iter(loader)).X.data[:] = 0
    same(next(iter(loader)).X.data, np.array([1, 2, 4], "i2"))
    check_epoch(
        sw.CellLoader(sw.AnnData(matrix), 3, dense=True), np.array([[0, 3], [0, 0], [4, 0]], "i2"), True
    )


def test_several_stores_share_their_categories_and_a_type(tmp_path, cells):
    more = made(77, "i4", 1, "dca")
    both = anndata.concat([CELLS, more])
    loader = sw.CellLoader(
        [cells, cells[:0], write(tmp_path / "more.zarr", more)], 32, obs=list(both.obs), **SIZES
    )
    assert sorted(loader.categories["kind"]) == list("abcd")
    for batch in check_epoch(loader, both.X.toarray().astype("f8"), False):
        for name, values in batch.obs.items():
            expected = both.obs[name].iloc[batch.positions]
            assert values.tolist() == [None if pd.isna(value) else value for value in expected]
        named = [None if code < 0 else loader.categories["kind"][code] for code in batch.codes["kind"]]
        assert named == batch.obs["kind"].tolist()


def test_other_genes_are_refused_but_can_be_joined(cells):
    for other, cause in [
        (cells[:, 3:], "store 1 has 9 genes"),
        (cells[:, ::-1], "gene 0 of store 1 is 'g11'"),
    ]:
        with refused(ValueError, cause):
            sw.CellLoader([cells, other])
    joined = sw.concat_anndata([cells, cells[:9, ::-2]], join="outer")
    genes = [int(name[1:]) for name in joined.var_names.evaluate()]
    check_epoch(
        sw.CellLoader(joined, 64), np.r_[DENSE, DENSE[:9] * (np.arange(12) % 2 == 1)][:, genes], False
    )


def test_epochs_are_seeded(cells):
    loader = sw.CellLoader(cells, 32, seed=5, **SIZES)
    first, second = orders(loader), orders(loader)
    assert first != second
    assert first != orders(sw.CellLoader(cells, 32, seed=6, **SIZES))
    with sw.Context(threads=1):
        again = sw.CellLoader(cells, 32, seed=5, prefetch=0, **SIZES)
    again.set_epoch(1)
    assert orders(again) == second
    assert flat(orders(sw.CellLoader(cells, 32, shuffle=False))) == list(range(403))
    assert first[0][:6] == [145, 390, 58, 366, 234, 336], "a checkpoint must keep its meaning"


def blank(count):
    return sw.AnnData(scipy.sparse.csr_array((count, 1), dtype="f4"))


def test_sorted_cells_are_mixed_and_any_cell_may_come_first():
    for batch in sw.CellLoader(blank(20_000), 500, block_size=16, buffer_size=4000):
        assert np.bincount(batch.positions // 5000, minlength=4).min() > 60
    loader = sw.CellLoader(blank(10), 1, block_size=3, buffer_size=3, prefetch=0)
    firsts = np.bincount([next(iter(loader)).positions[0] for _ in range(1500)], minlength=10)
    assert 100 < firsts.min() <= firsts.max() < 200
    loader = sw.CellLoader(blank(10), 3, block_size=10, drop_last=True)
    assert {45 - sum(flat(orders(loader))) for _ in range(200)} == set(range(10))


@pytest.mark.parametrize("count", [0, 2, 64, 65, 97, 403])
@pytest.mark.parametrize(("ranks", "workers"), [(1, 3), (2, 1), (3, 4)])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_and_workers_share_out_the_cells(count, ranks, workers, drop_last):
    store, shares = blank(count), []
    for rank in range(ranks):
        options = {
            "rank": rank,
            "world_size": ranks,
            "drop_last": drop_last,
            "block_size": 5,
            "buffer_size": 40,
        }
        loaders = [sw.CellLoader(store, 16, **options) for _ in range(workers)]
        shares.append(flat(orders(loader.batches(i, workers)) for i, loader in enumerate(loaders)))
        assert len(shares[-1]) == len(loaders[0])
    assert count < ranks or len(set(map(len, shares))) == 1
    seen = flat(flat(shares))
    assert len(seen) == len(set(seen)) == (count // ranks // 16 * 16 * ranks if drop_last else count)
    assert all(0 < len(batch) <= 16 for batch in flat(shares))


@pytest.mark.parametrize("done", [0, 1, 4, 6, 13])
def test_resuming(cells, done):
    def fresh():
        return sw.CellLoader(cells, 32, **SIZES)

    reference = fresh()
    _, second, third = orders(reference), orders(reference), orders(reference)
    loader = fresh()
    list(loader)
    assert orders(itertools.islice(loader, done)) == second[:done]
    resumed = fresh()
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    resumed.set_epoch(1)
    for one in (resumed, pickle.loads(pickle.dumps(loader))):
        assert (orders(one), orders(one)) == (second[done:], third)


@pytest.mark.parametrize("done", [1, 5, 12])
def test_workers_resume_in_the_same_order(cells, done):
    def in_turn(start):
        loaders = [sw.CellLoader(cells, 32, **SIZES) for _ in range(3)]
        for loader in loaders:
            loader.set_epoch(4, start)
        shares = [orders(loader.batches(i, 3)) for i, loader in enumerate(loaders)]
        return [batch for batch in flat(itertools.zip_longest(*shares)) if batch]

    assert in_turn(done) == in_turn(0)[done:]


def test_a_loader_finds_pytorchs_worker(cells, monkeypatch):
    class IterableDataset(ABC):  # noqa: B024
        pass

    worker = types.SimpleNamespace(id=1, num_workers=2)
    expected = orders(sw.CellLoader(cells, 32).batches(1, 2))
    data = types.SimpleNamespace(IterableDataset=IterableDataset, get_worker_info=lambda: worker)
    monkeypatch.setitem(sys.modules, "torch.utils.data", data)
    loader = sw.CellLoader(cells, 32)
    assert isinstance(loader, IterableDataset)
    assert orders(loader) == expected


def test_a_child_that_is_forked_in_an_epoch_runs_its_own(cells):
    loader = sw.CellLoader(cells, 32, **SIZES)
    held = [iter(loader)]
    next(held[0])

    def in_child():
        with refused(ValueError, "started in another process"):
            next(held.pop())
        check_epoch(loader, DENSE, False)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
    assert len(list(held[0])) == len(loader) - 1


def test_python_may_end_in_an_epoch(folder, tmp_path):
    code = f"""
        import spotweld as sw
        epoch = iter(sw.CellLoader(sw.open_anndata("{folder}/cells.zarr"), 8, buffer_size=8))
        print(len(next(epoch).positions))
    """
    done = run_script(code, tmp_path)
    assert (done.stdout, done.stderr) == ("8\n", "")


@pytest.fixture
def server(folder, monkeypatch):
    with StoreServer(folder) as started:
        keep_to_loopback(monkeypatch, os.environ, started)
        yield started


def entry_requests(server):
    return [request for request in server.requests if "/X/data/" in request.path and "/." not in request.path]


def test_a_batch_reads_only_its_buffer_and_asks_for_many_chunks_at_once(server):
    with sw.Context(threads=1):
        remote = sw.open_anndata(f"{server.url}/cells.zarr")
        loader = sw.CellLoader(remote, 4, block_size=4, buffer_size=4, prefetch=0)
        loader.set_epoch(0, start=90)
        server.requests.clear()
        next(iter(loader))
        assert 1 <= len(entry_requests(server)) <= 3
        loader = sw.CellLoader(remote, 32, obs="kind", **SIZES)
    server.delay, server.most_busy = 0.05, 0
    check_epoch(loader, DENSE, False)
    assert server.most_busy > 4


def test_a_failed_read_is_an_error_and_the_epoch_can_be_resumed(server):
    loader = sw.CellLoader(sw.open_anndata(f"{server.url}/cells.zarr"), 8, shuffle=False, buffer_size=16)
    server.on_chunk("X/data/9", lambda handler: handler.reply(403), times=1)
    batches = []
    with refused(OSError, "X/data/9: cannot read"):
        batches.extend(loader)
    loader.load_state_dict(loader.state_dict())
    assert batches
    assert flat(orders([*batches, *loader])) == list(range(403))


def test_dropping_an_epoch_stops_its_requests(server):
    loader = sw.CellLoader(sw.open_anndata(f"{server.url}/cells.zarr"), 64, shuffle=False, buffer_size=64)
    server.on_chunk("X/data/4", lambda handler: server.closing.wait())
    epoch = iter(loader)
    next(epoch)
    time.sleep(0.2)
    started = time.monotonic()
    del epoch
    assert time.monotonic() - started < 10


@pytest.mark.parametrize("column", [-1, 12, 2**32])
def test_a_damaged_column_is_an_error(tmp_path, column):
    damaged = CELLS.copy()
    damaged.X.indices, damaged.X.indptr = damaged.X.indices.astype("i8"), damaged.X.indptr.astype("i8")
    write(tmp_path / "cells.zarr", damaged)
    indices = CELLS.X.indices.astype("i8")
    indices[CELLS.X.indptr[200]] = column
    zarr.create_array(tmp_path / "cells.zarr/X/indices", data=indices, zarr_format=2, overwrite=True)
    store = sw.open_anndata(tmp_path / "cells.zarr")
    cell = np.searchsorted(CELLS.X.indptr, CELLS.X.indptr[200], "right") - 1
    for chosen, dense in [(store, True), (store, False), (store[:, [3, 1]], False)]:
        with refused(IndexError, f"cell {cell} has .*, but its matrix has 12 columns"):
            list(sw.CellLoader(chosen, dense=dense))


def test_mistakes_are_named(cells):
    for options, cause in [
        ({"batch_size": 0}, "batch_size is 0"),
        ({"block_size": -1}, "block_size is -1"),
        ({"rank": 2, "world_size": 2}, "rank is 2, but must be from 0 to 1"),
        ({"obs": ["knid"]}, "knid"),
        ({"layer": "absent"}, "absent"),
        ({"batch_size": 1.5}, "must be an integer"),
    ]:
        with pytest.raises(sw.Error, match=cause):
            sw.CellLoader(cells, **options)
    for stores, cause in [([], "no store"), ("a.zarr", "open_anndata"), (cells.replace(X=None), "has no X")]:
        with pytest.raises(sw.Error, match=cause):
            sw.CellLoader(stores)
    loader = sw.CellLoader(cells, 32)
    with refused(ValueError, "another order"):
        loader.load_state_dict(sw.CellLoader(cells, 16).state_dict())
    next(iter(loader))
    loader.load_state_dict(loader.state_dict())
    with refused(ValueError, "begun by 1 workers"):
        loader.batches(0, 2)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_members_are_listed_by_consolidated_metadata_or_by_s3(tmp_path, monkeypatch, zarr_format):
    path, odd = tmp_path / "bucket/cells.zarr", CELLS.copy()
    odd.layers["50% of #1?"] = odd.X
    with anndata.settings.override(zarr_write_format=zarr_format):
        anndata.io.write_elem(zarr.create_group(path, zarr_format=zarr_format), "/", odd)
    with StoreServer(tmp_path) as server:
        keep_to_loopback(monkeypatch, os.environ, server)
        unlisted = sw.open_anndata(f"{server.url}/bucket/cells.zarr")
        check_epoch(sw.CellLoader(unlisted), DENSE, False)
        with refused(ValueError, "no consolidated metadata"):
            sorted(unlisted.layers)
        server.secret = "secret"
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        check_epoch(
            sw.CellLoader(sw.open_anndata("s3://bucket/cells.zarr"), layer="50% of #1?"), DENSE, False
        )
        server.secret = None
        zarr.consolidate_metadata(path)
        server.delay, server.most_busy = 0.03, 0
        remote = sw.open_anndata(f"{server.url}/bucket/cells.zarr")
        assert server.most_busy > 4
        server.delay = 0
        assert sorted(remote.layers) == sorted(odd.layers)
        check_epoch(sw.CellLoader(remote, layer="50% of #1?"), DENSE, False)
