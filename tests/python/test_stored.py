"""What each version of each format stored still opens, and what we compute now compares with it."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import spotweld as sw

STORED = Path(__file__).resolve().parents[1] / "samples/stored"
WEIGHTS = scipy.sparse.csr_array(np.array([[1, 0, 3], [0, 0, 0], [0.01, 9, 0], [0, 0, 5]], np.float32))
TEXTS = ["The quick brown fox jumps over the lazy dog", "", "Grüße, 世界!"]
TEXTS_2 = [*TEXTS, "\ufb01ne \u201cE\u0301TÉ\u201d, \u1112\u1161\u11ab글 ПРИВЕТ น้ำดื่ม ｶﾞｷﾞ 👍"]
GRID = np.arange(35, dtype=np.int16).reshape(5, 7)
ARRAYS = {
    "v2-blosc": {"zarr_format": 2, "compressor": "blosc"},
    "v3-zstd": {},
    "v3-sharded-gzip": {"compressor": "gzip", "shards": (6, 8)},
}

SIGNATURES = {
    "weighted": lambda: sw.WeightedMinHash(3, 8, seed=7)(WEIGHTS),
    "token": lambda: sw.TokenMinHash(8, seed=7)(WEIGHTS),
    "words": lambda: sw.MinHash(8, seed=7)(sw.shingles(TEXTS, version=1)),
    "characters": lambda: sw.MinHash(8, seed=7)(sw.shingles(TEXTS, 3, "character", version=1)),
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures_and_band_keys(device, name):
    stored = np.load(STORED / f"signatures-1/{name}.npy")
    np.testing.assert_array_equal(SIGNATURES[name]().evaluate(), stored, strict=True)
    keys = sw.band_keys(stored, (2, 4)).evaluate()
    np.testing.assert_array_equal(keys.values, np.load(STORED / f"band-keys-1/{name}.npy"), strict=True)


@pytest.mark.parametrize("name", SIGNATURES)
def test_bare_signatures_load_and_compare(name):
    stored = sw.load_signatures(STORED / f"signatures-1/{name}.npy")
    assert sw.jaccard(stored, [(0, 0), (2, 2)], others=SIGNATURES[name]()).evaluate().tolist() == [1, 1]


@pytest.mark.parametrize(("unit", "size"), [("word", 5), ("character", 3)])
def test_shingles_of_version_two_and_the_file_of_signatures(device, unit, size):
    stored = sw.load_signatures(STORED / f"signature-file-1/shingles-2-{unit}s.npz")
    fresh = sw.MinHash(8, seed=7)(sw.shingles(TEXTS_2, size, unit))
    np.testing.assert_array_equal(stored.evaluate(), fresh.evaluate(), strict=True)
    assert sw.jaccard(stored, [(3, 3)], others=fresh).evaluate().tolist() == [1]
    wide = sw.shingles(TEXTS_2, size, unit, bits=64).evaluate().values
    np.testing.assert_array_equal(wide, np.load(STORED / f"shingles-2/{unit}s.npy"), strict=True)


def test_minhash_variables():
    generator = sw.WeightedMinHash.load(STORED / "minhash-variables-1.npz")
    np.testing.assert_array_equal(
        generator(WEIGHTS).evaluate(), np.load(STORED / "signatures-1/weighted.npy")
    )


def test_a_serialised_value(device):
    data = np.fromfile(STORED / "serialized.bin", np.int8)
    value = "deserialize[{bool, f32, vec[{str?, vec[i16]}], dict[vec[i8], u64?]}](data)"

    def part(text):
        return sw.expression(f"let v = {value}; {text}", data=data).evaluate()

    assert (part("v.$0"), part("v.$1"), part('lookup(v.$3, "k")')) == (True, 1.5, 9)
    assert part("map(v.$2, |row| row.$0)").tolist() == ["é", None]
    assert part("map(v.$2, |row| row.$1)").tolist() == [[1, -2], []]


def test_serialised_logical_values(device):
    texts = {
        "date": "2024-02-29",
        "time[s]": "01:02:03",
        'timestamp[ms, "Europe/Oslo"]': "2024-02-29T12:30:00Z",
        "duration[us]": "PT-1.5S",
        "interval[ns]": "P14M-3DT0.000000007S",
        "decimal[9, 2]": "-1.50",
        "decimal[38, 1]": f"{10**36}.1",
        "i128": -(2**100),
        "f16": "1.5",
        "uuid": "123e4567-e89b-12d3-a456-426614174000",
        'enum["low", "high"]': "high",
    }
    data = np.fromfile(STORED / "serialized-logical.bin", np.int8)
    values = [f'{name}("{text}")' for name, text in texts.items()]
    np.testing.assert_array_equal(sw.expression(f"serialize({{{', '.join(values)}}})").evaluate(), data)
    are_equal = ", ".join(f"v.${i} == {value}" for i, value in enumerate(values))
    program = f"let v = deserialize[{{{', '.join(texts)}}}](data); [{are_equal}]"
    assert sw.expression(program, data=data).evaluate().tolist() == [True] * len(texts)


def test_a_dataset():
    dataset = sw.open_dataset(STORED / "three.fast_llm_dataset")
    assert dataset.tokens.evaluate().tolist() == [[1, 2, 3, 4], [], [5, 6]]
    assert [dataset.section().get_document(i, 0, 9) for i in range(3)] == [[(0, 1), (2, 4)], [], [(1, 2)]]


@pytest.mark.parametrize("name", ARRAYS)
def test_a_chunked_array(name):
    np.testing.assert_array_equal(sw.open_zarr(STORED / name)[:].evaluate(), GRID, strict=True)


def test_a_chunked_matrix():
    matrix = sw.open_csr(STORED / "matrix").evaluate().to_scipy()
    np.testing.assert_array_equal(matrix.toarray(), WEIGHTS.toarray(), strict=True)
