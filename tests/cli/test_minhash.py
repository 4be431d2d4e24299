"""`spotweld minhash`, against datasketch."""

import numpy as np
import pytest
import scipy.sparse
from cli_support import SETTINGS, random_matrix, read_csr
from datasketch import WeightedMinHashGenerator

EMPTY = (0xFFFFFFFF, 0)


def signatures(cli, *arguments):
    assert cli.output("minhash", *arguments, "-o", "out.npy") == ""
    return np.load(cli.folder / "out.npy")


def assert_as_datasketch(found, matrix, samples=128, seed=1):
    generator = WeightedMinHashGenerator(matrix.shape[1], samples, seed)
    expected = np.empty((matrix.shape[0], samples, 2), np.uint32)
    for index, row in enumerate(matrix.toarray()):
        expected[index] = generator.minhash(row.copy()).hashvalues.astype(np.uint32) if row.any() else EMPTY
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    # NumPy's float32 logarithm varies with the CPU, which changes about one sample in a million.
    assert (found != expected).any(axis=2).sum() <= found.shape[0] * samples // 50_000


@pytest.mark.parametrize("transposed", [False, True])
def test_public_10x(cli, data, transposed):
    matrix = read_csr(data / "10x_v3")
    found = signatures(cli, data / "10x_v3", *["--transpose"] * transposed)
    assert_as_datasketch(found, matrix.T if transposed else matrix)


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize(("dtype", "samples", "seed"), [(np.int64, 1, 0), (np.float64, 19, 2**32 - 1)])
def test_seeded_matrices(cli, device, dtype, samples, seed):
    matrix = random_matrix((12, 9), 60, dtype)
    options = "--samples", samples, "--seed", seed, "--device", device
    found = signatures(cli, cli.write_matrix("m.mtx", matrix), *options)
    assert_as_datasketch(found, matrix, samples, seed)
    assert (found[-1] == EMPTY).all()


def test_long_rows_which_are_pruned(cli):
    random = np.random.default_rng(7)
    kept = random.random((8, 3000)) < np.linspace(0.05, 1, 8)[:, None]
    matrix = scipy.sparse.coo_array(random.lognormal(0, 3, kept.shape) * kept)
    assert_as_datasketch(signatures(cli, cli.write_matrix("m.mtx", matrix)), matrix)


def test_settings_change_no_byte(cli):
    matrix = random_matrix((300, 700), 60_000, np.float64)
    file = cli.write_matrix("m.mtx", matrix)
    results = [signatures(cli, file, "--transpose", "--samples", 37, *setting) for setting in SETTINGS]
    assert len({result.tobytes() for result in results}) == 1
    assert_as_datasketch(results[0], matrix.T, samples=37)


def test_repeated_entries_are_summed_before_they_are_checked(cli):
    matrix = scipy.sparse.coo_array(([5.0, 1.0, -2.0], ([0, 0, 0], [2, 0, 2])), shape=(1, 3))
    found = signatures(cli, cli.write_matrix("m.mtx", matrix), "--samples", 4)
    assert found.tolist() == [[[0, 0], [0, 0], [2, 0], [2, 1]]]


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_a_matrix_with_an_empty_axis(cli, shape):
    np.save(cli.folder / "m.npy", np.zeros(shape))
    found = signatures(cli, "m.npy", "--samples", 2)
    assert found.shape == (shape[0], 2, 2)
    assert found.tolist() == [[list(EMPTY)] * 2] * shape[0]


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_names_its_row(cli, weight):
    folder = cli.write_10x("10x", scipy.sparse.coo_array([[1.0, 2], [3, weight]]), ["g1", "g2"], ["c1", "c2"])
    error = cli.error(1, "minhash", folder, "-o", "out.npy")
    assert "row 1 has weight" in error
    assert "the row's id is 'g2'" in error
    assert not (cli.folder / "out.npy").exists()


def test_the_variables_must_fit_the_memory_limit(cli):
    file = cli.write_matrix("m.mtx", random_matrix((2, 10_000), 5))
    size = 12 * 10_000 * 16
    assert signatures(cli, file, "--samples", 16, "--memory-limit", size).shape == (2, 16, 2)
    error = cli.error(1, "minhash", file, "--samples", 16, "--memory-limit", size - 1, "-o", "out.npy")
    assert f"10000 columns and 16 samples take {size} bytes" in error
