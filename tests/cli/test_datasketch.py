"""Plain MinHash, bands and saved variables against datasketch, and hashed tokens against the manual."""

import numpy as np
import pytest
from cli_support import Cli
from datasketch import MinHash, MinHashLSH, WeightedMinHashGenerator

F32 = np.float32


@pytest.fixture
def library(cli):
    """signatures.cpp."""
    return Cli(cli.path.with_name("spotweld_signatures"), cli.folder)


def sign(library, form, samples, seed, offsets, **columns):
    np.savez(library.folder / "rows.npz", offsets=offsets, **columns)
    library.output(form, "rows.npz", samples, seed, "out.npy")
    return np.load(library.folder / "out.npy")


@pytest.mark.parametrize("scheme", ["affine32", "legacy"])
@pytest.mark.parametrize(("samples", "seed"), [(1, 0), (128, 1), (301, 2**32 - 1)])
def test_sets(library, scheme, samples, seed):
    offsets = np.cumsum([0, *range(40), 3000])
    hashes = np.random.default_rng(seed).integers(0, 2**32, offsets[-1], np.uint32)
    expected = []
    for row in np.split(hashes, offsets[1:-1]):
        sketch = MinHash(samples, seed, hashfunc=int, scheme=scheme)
        sketch.update_batch(row.tolist())
        expected.append(sketch.hashvalues.tolist())
    assert sign(library, scheme, samples, seed, offsets, hashes=hashes).tolist() == expected


@pytest.mark.parametrize("samples", [32, 128, 250])
@pytest.mark.parametrize("threshold", [0.05, 0.35, 0.6, 0.75, 0.85])
def test_bands(library, threshold, samples):
    index = MinHashLSH(threshold, samples)
    assert library.output("bands", threshold, samples) == f"{index.b} {index.r}\n"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda x: x.astype(">f4")])
def test_numpy_writes_and_reads_the_file_of_variables(library, save, layout):
    generator = WeightedMinHashGenerator(7, 5, 3)
    variables = {"r": generator.rs, "ln_c": generator.ln_cs, "beta": generator.betas}
    header = {"format": "spotweld-minhash-variables", "version": 1}
    save(library.folder / "in.npz", **header, **{name: layout(x) for name, x in variables.items()})
    library.output("variables", "in.npz", "out.npz")
    with np.load(library.folder / "out.npz") as saved:
        assert (saved["format"], saved["version"]) == (header["format"].encode(), 1)
        assert all(np.array_equal(saved[name], x) for name, x in variables.items())


def split_mix(state, counter):
    z = np.atleast_1d(state).astype(np.uint64) + np.atleast_1d(counter).astype(np.uint64) * np.uint64(
        0x9E3779B97F4A7C15
    )
    z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> 31


def uniform(key, sample, index):
    x = (split_mix(key, index) ^ split_mix(split_mix(sample, 1), index)).astype(np.uint32)
    x *= np.uint32(0x85EBCA6B)
    x = (x ^ x >> 16) * np.uint32(0xC2B2AE35)
    return (x >> 8 | 1).astype(F32) * F32(2**-24)


def ln(x):
    e = (x.view(np.int32) - 0x3F3504F3) >> 23
    f = (x.view(np.int32) - (e << 23)).view(F32) - 1
    low = F32(-0.49954) * f + 1
    high = (F32(-0.2699) * f + F32(0.33571)) + F32(0.1784) * (f * f)
    return (e.astype(F32) * F32(np.log(2)) + f * low) + (f * (f * f)) * high


def token_signature(tokens, weights, samples, seed):
    """Version 1, as docs/formats.md has it."""
    key = split_mix(split_mix(seed, 1), tokens)
    sample = np.arange(samples)
    u = [uniform(key[:, None], sample, index) for index in range(1, 6)]
    r, ln_c, beta = -ln(u[0] * u[1]), ln(-ln(u[2] * u[3])), u[4]
    t = np.floor(np.log(weights).astype(F32)[:, None] / r + beta)
    winner = ((ln_c - (t - beta) * r) - r).argmin(axis=0)
    k = np.minimum(key.astype(np.uint32), 0xFFFFFFFE)
    return np.stack([k[winner], t[winner, sample].astype(np.int32).view(np.uint32)], axis=1).tolist()


@pytest.mark.parametrize(("samples", "seed"), [(3, 0), (130, 2**32 - 1)])
def test_tokens(library, samples, seed):
    random = np.random.default_rng(seed)
    offsets = np.cumsum(range(60))
    tokens = random.integers(0, 2**64, offsets[-1], np.uint64)
    weights = random.lognormal(0, 4, offsets[-1])
    rows = zip(np.split(tokens, offsets[1:-1]), np.split(weights, offsets[1:-1]), strict=True)
    found = sign(library, "tokens", samples, seed, offsets, hashes=tokens, weights=weights)
    assert found.tolist() == [token_signature(*row, samples, seed) for row in rows]


@pytest.mark.parametrize("size", [2, 30, 400])
def test_tokens_estimate_as_independent_samples_would(library, size):
    """Over many pairs of rows, the errors have the mean and the spread of a binomial's."""
    pairs, samples = 1000, 256
    weights = np.random.default_rng(size).lognormal(0, 1, (pairs, 2, size))
    tokens = np.repeat(np.arange(pairs * size, dtype=np.uint64).reshape(pairs, 1, size), 2, axis=1)
    offsets = np.arange(2 * pairs + 1) * size
    found = sign(library, "tokens", samples, 1, offsets, hashes=tokens.ravel(), weights=weights.ravel())
    estimates = (found[::2] == found[1::2]).all(axis=2).mean(axis=1)
    exact = weights.min(axis=1).sum(axis=1) / weights.max(axis=1).sum(axis=1)
    errors = (estimates - exact) / np.sqrt(exact * (1 - exact) / samples)
    assert abs(errors.mean()) < 0.1
    assert abs(errors.std() - 1) < 0.07


@pytest.mark.parametrize("scheme", ["affine32", "legacy"])
def test_estimates_and_candidates(library, scheme):
    random = np.random.default_rng(5)
    rows = [random.choice(40, 25, replace=False).astype(np.uint32) for _ in range(60)]
    sketches = [MinHash(64, 1, hashfunc=int, scheme=scheme) for _ in rows]
    index, expected = MinHashLSH(0.6, 64), []
    for number, (row, sketch) in enumerate(zip(rows, sketches, strict=True)):
        sketch.update_batch(row.tolist())
        expected += [(other, number, sketch.jaccard(sketches[other])) for other in index.query(sketch)]
        index.insert(number, sketch)
    sign(library, scheme, 64, 1, np.arange(61) * 25, hashes=np.concatenate(rows))
    lines = library.output("candidates", "out.npy", 0.6).splitlines()
    assert 20 < len(expected) < 1000
    assert [tuple(map(float, line.split())) for line in lines] == sorted(expected)
