"""On a cluster of two worker processes, results equal one process's, also if a worker is killed."""

import os
import signal
from pathlib import Path

import dask
import dask.array
import dask.bag
import distributed
import numpy as np
import pytest
import spotweld as sw
import spotweld.dask
from duplicate_cases import CASES
from python_support import corpus, random_csr, refused, same, same_matrix

from bench.real_text import templated_pages


@pytest.fixture(scope="module", autouse=True)
def client(importable, tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as opened,
    ):
        yield opened


def fatal_once(marker, part):
    """Kills the worker that first runs it."""
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return part


@pytest.fixture(params=["healthy", "killed"])
def partitioned(request, tmp_path, client):
    marker = tmp_path / "killed"

    def make(parts):
        delayed = [dask.delayed(part, traverse=False) for part in parts]
        if request.param == "killed":
            # It waits for the others, so that the worker dies with their data.
            late = dask.delayed(lambda part, *others: part)(delayed[-1], *delayed[:-1])
            delayed[-1] = dask.delayed(fatal_once)(str(marker), late)
        return delayed

    try:
        client.wait_for_workers(2, timeout=30)
    except TimeoutError:  # On a busy machine, Dask may not start the killed worker again.
        client.cluster.scale(len(client.cluster.workers) + 1)
        client.wait_for_workers(2, timeout=120)
    yield make
    assert marker.exists() == (request.param == "killed")


def test_results_merge(partitioned):
    array = np.random.default_rng(0).integers(-50, 50, 1000)

    def summary(x):
        return x.sum(), x.max(), x[x > 40], x.group_by(x % 7).sum(), np.bincount(abs(x), minlength=51)

    merge = ("sum", "max", "concat", "sum", "sum")
    merged = spotweld.dask.map_reduce(
        summary, partitioned(np.array_split(array, 7)), merge=merge, split_every=3
    )
    np.testing.assert_equal(merged.compute(), sw.evaluate(*summary(sw.lazy(array))))


def test_programs_dictionaries_and_merges_of_ones_own():
    array = dask.array.arange(100, chunks=9)
    tally = (
        "|k: vec[i64], v: vec[i64]| result(for(zip(k, v), dictmerger[i64, i64, max], |b, i, x| merge(b, x)))"
    )
    assert spotweld.dask.map_reduce(tally, array % 3, array, merge="max").compute() == {0: 99, 1: 97, 2: 98}
    groups = "|v: vec[i64]| groupby(v, |x| x % 2L)"
    assert spotweld.dask.map_reduce(groups, array[:20], merge="concat").compute()[1] == list(range(1, 20, 2))
    largest = lambda x: x.sort(descending=True)[:3]  # noqa: E731
    same(
        spotweld.dask.map_reduce(
            largest, array, merge=lambda a, b: largest(np.concatenate([a, b]))
        ).compute(),
        [99, 98, 97],
    )
    matrix = random_csr()
    same_matrix(
        spotweld.dask.map_reduce(lambda m: m * 2, [matrix[:9], matrix[9:]], merge="concat").compute(),
        matrix * 2,
    )
    with refused(ValueError, r"\[12, 1\] partitions"):
        spotweld.dask.map_reduce(tally, array, [[1]])


def test_entries_become_blocks_of_rows(partitioned):
    generator = np.random.default_rng(0)
    row_ids, col_ids = generator.permutation(1000)[:95], np.array(["a", "b", "c"])
    chunks = [
        (generator.integers(1000, size=n), generator.choice(col_ids, n), generator.random(n, "f4"))
        for n in (900, 0, 700, 800)
    ]
    expected = sw.accumulate(row_ids, col_ids, chunks, missing="drop").evaluate()
    matrix = spotweld.dask.accumulate(row_ids, col_ids, partitioned(chunks), block_rows=30, missing="drop")
    assert matrix.chunks == ((30, 30, 30, 5), (3,))
    blocks = dask.compute(*matrix.to_delayed().ravel())
    same(np.concatenate([block.data for block in blocks]), expected.data)
    same(np.concatenate([block.indices for block in blocks]), expected.indices)
    same(matrix.compute().toarray(), expected.toarray())


def test_partitions_that_differ_in_their_nulls_or_are_empty():
    def summary(x):
        return x.group_by(x).count(), x.sum(), x.reshape(-1, 1, 1).max(0)

    (keys, counts), total, top = spotweld.dask.map_reduce(
        summary, [[1, 2], [], [None, 2]], merge=("sum", "sum", "max")
    ).compute()
    assert (keys.tolist(), counts.tolist(), total, top.tolist()) == ([1, 2, None], [1, 2, 0], 5, [[2]])
    assert spotweld.dask.map_reduce(np.sum, [[], []]).compute() == 0
    with refused(ValueError, "merge is 'add'"):
        spotweld.dask.map_reduce(np.sum, [[1]], merge="add")


def test_arrays_with_other_chunks_meet_element_by_element():
    a, b = dask.array.arange(4, chunks=((1, 3),)), dask.array.arange(4, chunks=((3, 1),))
    assert spotweld.dask.map_reduce(lambda a, b: (a * b).sum(), a, b).compute() == (a * b).sum().compute()


def test_zipped_counts_merge_by_key():
    numbers = dask.array.from_array(np.tile([0, 1, 2], 10), chunks=10)
    keys, counts = spotweld.dask.map_reduce(
        lambda x: sw.zip(*np.unique(x, return_counts=True)), numbers
    ).compute()
    assert (keys.tolist(), counts.tolist()) == ([0, 1, 2], [10, 10, 10])


def test_a_task_merges_many_results_and_a_field_may_have_a_function():
    numbers = dask.array.arange(40, chunks=2)
    for last in ("max", np.maximum):
        total, odd, top = spotweld.dask.map_reduce(
            lambda x: (x.sum(), x[x % 2 == 1], x.max()),
            numbers,
            merge=("sum", "concat", last),
            split_every=20,
        ).compute()
        assert (total, odd.tolist(), top) == (780, list(range(1, 40, 2)), 39)
        with refused(TypeError, "2 ways to merge do not fit i64"):
            spotweld.dask.map_reduce(np.sum, [[1], [2]], merge=("sum", last)).compute()


def test_results_that_cannot_merge_are_refused():
    for merge in ("concat", "sum"):
        with refused(ValueError, r"the shape \(2, 3\), and another \(3, 2\)"):
            spotweld.dask.map_reduce(lambda x: x, [np.ones((2, 3)), np.ones((3, 2))], merge=merge).compute()
    for part, cause in ((np.ones(2, bool), "for bools, use 'max' or 'min'"), (random_csr(), "not matrices")):
        with refused(TypeError, cause):
            spotweld.dask.map_reduce(lambda x: x, [part, part]).compute()


@pytest.mark.parametrize(("merge", "expected"), [("max", True), ("min", False)])
def test_bools_merge_as_any_and_all(merge, expected):
    numbers = dask.array.arange(10, chunks=5)
    assert spotweld.dask.map_reduce(lambda x: (x > 5).any(), numbers, merge=merge).compute() == expected


@pytest.mark.parametrize("before", [[], [([], [], [])], [(np.array([], int),) * 2 + (np.array([]),)]])
def test_values_keep_their_type(before):
    same(spotweld.dask.accumulate([1], [1], [*before, ([1], [1], [2**24 + 1])]).compute().data, [2**24 + 1])


def test_an_id_that_was_not_asked_for():
    with refused(KeyError, "9"):
        spotweld.dask.accumulate([1], [1], [([9], [1], [1.0])]).compute()


def test_dedup_over_partitions(partitioned):
    texts = corpus(400)
    generator = sw.MinHash(128)
    expected = sw.lsh_clusters(generator(sw.shingles(texts)), 0.8).evaluate()
    assert 50 < len(set(expected)) < 300
    parts = partitioned([texts[:90], [], texts[90:91], texts[91:250], texts[250:]])
    same(
        spotweld.dask.lsh_clusters(
            spotweld.dask.minhash(generator, parts, sw.shingles), 0.8, shards=3
        ).compute(),
        expected,
    )


def test_near_duplicates_over_partitions(partitioned):
    pages, planted = templated_pages(600, 0.7, 40)
    texts = [*pages, *(text for some, _ in CASES.values() for text in some), *corpus(400)]
    expected = sw.near_duplicates(texts).evaluate()
    assert np.flatnonzero(expected[:600] != np.arange(600)).tolist() == planted
    parts = partitioned([texts[:90], [], texts[90:91], texts[91:650], texts[650:]])
    same(spotweld.dask.near_duplicates(parts, shards=3).compute(), expected)


def test_a_family_that_settles_early_is_not_moved_by_a_long_chain():
    words = [f"w{number}" for number in range(5000)]
    texts = [*(" ".join(words[start : start + 200]) for start in range(0, 4500, 3)), *corpus(400)]
    parts = [texts[start : start + 500] for start in range(0, len(texts), 500)]
    same(spotweld.dask.near_duplicates(parts, 0.5).compute(), sw.near_duplicates(texts, 0.5).evaluate())


def test_near_duplicates_where_there_are_none():
    bag = dask.bag.from_sequence(["one", "two", "three"], npartitions=2)
    same(spotweld.dask.near_duplicates(bag, 0.5, size=2).compute(), np.arange(3))


@pytest.mark.parametrize("transitive", [False, True])
def test_crowded_buckets_give_one_process_s_groups(transitive):
    signatures = np.random.default_rng(1).integers(3, size=(3000, 12), dtype=np.uint32)
    expected = sw.lsh_clusters(signatures, 0.8, (4, 3), transitive=transitive).evaluate()
    assert 1000 < len(set(expected)) < 2900
    parts = dask.array.from_array(signatures, (700, 12))
    same(spotweld.dask.lsh_clusters(parts, 0.8, (4, 3), transitive=transitive).compute(), expected)


def test_weighted_rows_and_bags():
    dense = random_csr().toarray()[np.arange(60) % 25]
    generator = sw.WeightedMinHash(30, 16)
    signatures = spotweld.dask.minhash(generator, dask.array.from_array(dense, (16, 7)))
    same(signatures.compute(), generator(dense).evaluate())
    same(spotweld.dask.lsh_clusters(signatures).compute(), np.arange(60) % 25)
    bag = dask.bag.from_sequence(corpus(), npartitions=3)
    same(
        spotweld.dask.minhash(sw.MinHash(), bag, sw.shingles).compute(),
        sw.MinHash()(sw.shingles(corpus())).evaluate(),
    )
