"""Minhash beside datasketch, and the stand-in for minhashcuda."""

import datasketch
import numpy as np
import pytest
import spotweld as sw
from python_support import corpus, random_csr, refused, same
from spotweld.compat import libMHCUDA


def test_weighted_signatures_go_into_datasketchs_index():
    matrix = random_csr() / 16
    theirs = datasketch.WeightedMinHashGenerator(30, 32, 3)
    expected = [theirs.minhash(row) for row in matrix.toarray()]
    assert min(one.hashvalues.min() for one in expected) < 0
    ours = sw.to_datasketch(sw.WeightedMinHash(30, 32, 3)(matrix), seed=3)
    assert ours == expected
    index = datasketch.MinHashLSH(0.9, num_perm=32)
    for row, signature in enumerate(ours):
        index.insert(row, signature)
    assert index.query(expected[7]) == [7]
    stored = np.array([one.hashvalues for one in expected])
    same(sw.jaccard(stored, [(0, 1), (2, 2)]), [expected[0].jaccard(expected[1]), 1])
    same(sw.jaccard(stored, (np.array([2, 2]),)), [1.0])


@pytest.mark.parametrize("scheme", ["affine32", "legacy"])
def test_plain_signatures_go_into_datasketchs_index(scheme):
    sets = [{1, 2, 2**32 - 1}, {5, 6}, {5, 6}]
    expected = [datasketch.MinHash(16, 4, hashfunc=int, scheme=scheme) for _ in sets]
    for sketch, members in zip(expected, sets, strict=True):
        sketch.update_batch(members)
    ours = sw.to_datasketch(sw.MinHash(16, 4, scheme)(sets).evaluate(), 4, scheme)
    assert ours == expected
    index = datasketch.MinHashLSH(0.5, num_perm=16)
    for row, signature in enumerate(ours):
        index.insert(row, signature)
    assert sorted(index.query(expected[1])) == [1, 2]


def test_near_duplicate_texts(device):
    base = " ".join(f"word{i}" for i in range(200))
    texts = [base, "something else", base.upper() + " more", "", None, ""]
    same(sw.lsh_clusters(sw.MinHash(128)(sw.shingles(texts)), threshold=0.8), [0, 1, 0, 3, 4, 5])


def test_candidates_and_bands():
    assert sw.lsh_bands(0.8) == (9, 13)
    signatures = sw.MinHash()(sw.shingles(corpus()))
    pairs = sw.lsh_candidates(signatures, (9, 13))
    (low, high), shares, array = sw.evaluate(pairs, sw.jaccard(signatures, pairs), signatures)
    assert len(low) > 10
    same(shares, (array[low] == array[high]).mean(1))
    assert [len(keys) for keys in sw.band_keys(array[:2], (9, 13)).evaluate()] == [0, 9]
    same(sw.lsh_clusters(sw.MinHash()(sw.shingles([]))), np.array([], int))


def test_variables_are_saved(tmp_path):
    generator = sw.WeightedMinHash(3, 4, 1)
    generator.save(tmp_path / "v.npz")
    signatures = sw.WeightedMinHash.load(tmp_path / "v.npz")([[1, 0, 3]]).evaluate()
    assert signatures.tolist() == [[[0, 0], [0, 0], [2, 0], [2, 1]]]


@pytest.mark.parametrize("has_gpu", [False, True])
def test_minhashcudas_five_functions(request, monkeypatch, has_gpu):
    if has_gpu:
        request.getfixturevalue("standin_gpu")
    else:
        monkeypatch.setenv("SPOTWELD_CUDA_DRIVER", "/absent/libcuda.so.1")
    matrix = random_csr()
    theirs = datasketch.WeightedMinHashGenerator(30, 16, 2)
    expected = np.array([theirs.minhash(row).hashvalues for row in matrix.toarray()]).astype("u4")
    handle = libMHCUDA.minhash_cuda_init(30, 16, deferred=True, devices=1)
    with refused(ValueError, "variables"):
        libMHCUDA.minhash_cuda_calc(handle, matrix)
    with refused(ValueError, "shape"):
        libMHCUDA.minhash_cuda_assign_vars(handle, theirs.rs.T, theirs.ln_cs, theirs.betas)
    libMHCUDA.minhash_cuda_assign_vars(handle, theirs.rs, theirs.ln_cs, theirs.betas)
    same(libMHCUDA.minhash_cuda_retrieve_vars(handle)[2], theirs.betas)
    same(libMHCUDA.minhash_cuda_calc(handle, matrix), expected)
    same(libMHCUDA.minhash_cuda_calc(handle, matrix, row_start=38, row_finish=99), expected[38:])
    with refused(TypeError, "CSR"):
        libMHCUDA.minhash_cuda_calc(handle, matrix.tocsc())
    with refused(ValueError, "row_start"):
        libMHCUDA.minhash_cuda_calc(handle, matrix, row_start=41)
    libMHCUDA.minhash_cuda_fini(handle)
    with refused(ValueError, "live generator"):
        libMHCUDA.minhash_cuda_fini(handle)
    with refused(ValueError, "dim"):
        libMHCUDA.minhash_cuda_init(0, 16)


@pytest.mark.parametrize("pairs", [0, 2, 3])
def test_evaluated_candidates_are_two_columns(pairs):
    signatures = sw.MinHash(16)([[row // 2] for row in range(2 * pairs)] + [[99]])
    same(sw.jaccard(signatures, sw.lsh_candidates(signatures, np.array([8, 2])).evaluate()), np.ones(pairs))


def test_rows_of_weighted_tokens_may_be_of_one_length_or_dicts_or_empty():
    sign = sw.TokenMinHash(2)
    expected = sign([[(1, 2.0), (5, 1.0)], []]).evaluate()
    same(sign([[(1, 2.0), (5, 1.0)]]), expected[:1])
    same(sign([{1: 2.0, 5: 1.0}, {}]), expected)
    same(sign([[]]), expected[1:])
    same(sign([]), expected[:0])


GENERATORS = {
    "plain": lambda: sw.MinHash(8)(sw.shingles(["a b"])),
    "seed": lambda: sw.MinHash(8, 2)(sw.shingles(["a b"])),
    "legacy": lambda: sw.MinHash(8, scheme="legacy")(sw.shingles(["a b"])),
    "version": lambda: sw.MinHash(8)(sw.shingles(["a b"], version=1).persist()),
    "unit": lambda: sw.MinHash(8)(sw.shingles(["a b"], unit="character")),
    "size": lambda: sw.MinHash(8)(sw.shingles(["a b"], 3)),
    "weighted": lambda: sw.WeightedMinHash(2, 8)([[1.0, 2.0]]),
    "weighted seed": lambda: sw.WeightedMinHash(2, 8, 5)([[1.0, 2.0]]),
    "token": lambda: sw.TokenMinHash(8)([{1: 1.0}]),
}


@pytest.mark.parametrize(
    ("saved", "other", "message"),
    [
        ("plain", "seed", "have the seeds 1 and 2"),
        ("plain", "legacy", "come from different schemes"),
        ("version", "plain", "are of shingles of the versions 1 and 2"),
        ("unit", "plain", "are of shingles of words, and of characters"),
        ("size", "plain", "are of shingles of the sizes 3 and 5"),
        ("weighted seed", "weighted", "have the seeds 5 and 1"),
        ("token", "weighted", "come from different schemes"),
    ],
)
def test_saved_signatures_compare_only_with_their_like(tmp_path, saved, other, message):
    signatures = GENERATORS[saved]()
    signatures.save(tmp_path / "a.npz")
    stored = sw.load_signatures(tmp_path / "a.npz")
    assert stored.shape == signatures.shape
    np.testing.assert_array_equal(
        np.load(tmp_path / "a.npz")["signatures"], signatures.evaluate(), strict=True
    )
    assert sw.jaccard(stored, [(0, 0)], others=signatures).evaluate().tolist() == [1]
    with pytest.raises(sw.errors.InvalidValueError, match=f"jaccard: the signatures {message}"):
        sw.jaccard(stored, [(0, 0)], others=GENERATORS[other]()).evaluate()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "not a file of signatures"),
        ({"version": 2}, "the file has version 2"),
        ({"scheme": "new"}, "'scheme' is none of affine32"),
        ({"seed": -1}, "'seed' is -1"),
        ({"shingle_size": 5}, "it must have all of"),
        ({"signatures": np.zeros(3)}, "signatures: the array is f64"),
    ],
)
def test_a_faulty_file_of_signatures_is_named(tmp_path, changes, message):
    members = {"format": "spotweld-signatures", "version": 1, "signatures": np.zeros((1, 4), np.uint32)}
    np.savez(tmp_path / "a.npz", **(members | changes))
    with pytest.raises(sw.errors.Error, match=f"a.npz: {message}"):
        sw.load_signatures(tmp_path / "a.npz")
