"""Stores never lose what they held: lazy reads, checked writes, overwriting, and locks."""

import contextlib
import fcntl
import os
import pickle
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spotweld as sw
import zarr
from python_support import random_csr, refused, run_script, same, same_matrix, script, stored_files

pytestmark = pytest.mark.filterwarnings("error:.*is not recognized as a component")


def stored(path, values, chunks=1, **options):
    values = np.asarray(values)
    z = sw.create_zarr(path, values.shape, (chunks,) * values.ndim, values.dtype, **options)
    z[...] = values
    return z


def leftovers(folder):
    return [path for path in folder.rglob(".spotweld*") if path.name != ".spotweld.lock"]


@pytest.mark.parametrize("chunks", [1, 2])
def test_rows_are_swapped(tmp_path, chunks):
    z = stored(tmp_path / "a", [[0, 1], [2, 3]], chunks)
    z[0], z[1] = z[1], z[0]
    same(z[:], np.array([[2, 3], [0, 1]]))
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("version", [2, 3])
def test_old_values_are_put_back(tmp_path, version):
    z = stored(tmp_path / "a", [1, 2, 3], 2, zarr_format=version)
    old = z[:]
    z[:] = 0
    same(np.asarray(z), np.array([0, 0, 0]))
    z[:] = old
    same(z[:], np.array([1, 2, 3]))
    for _ in range(2):
        sw.create_zarr(z.path, 3, 1, "f4", overwrite=True)
    same(z[:], np.float32([0, 0, 0]))
    z[:] = old
    same(z[:], np.float32([1, 2, 3]))
    del old
    assert leftovers(tmp_path) == []


def test_a_mean_is_that_of_the_old_values(tmp_path, device):
    z = stored(tmp_path / "a", [1.0, 2, 3, 4], 3)
    m = z[:].mean()
    z[:2] = z[:2] - m
    z[2:] = z[2:] - m
    same(z[:], np.array([-1.5, -0.5, 0.5, 1.5]))


def test_reads_outlast_writes_through_another_path(tmp_path):
    z = stored(tmp_path / "a", [1, 2, 3])
    (tmp_path / "link").symlink_to(z.path)
    picked, whole = z[:][np.array([2, 0])], sw.lazy(sw.open_zarr(tmp_path / "link"))
    sw.open_zarr(tmp_path / "link", "r+")[2] = 9
    sw.create_zarr(z.path, 1, 1, overwrite=True)
    same(picked, np.array([3, 1]))
    same(whole, np.array([1, 2, 3]))


def test_a_matrix_outlasts_its_overwriting_and_leaves_its_group_as_usual(tmp_path):
    group = zarr.create_group(tmp_path / "g")
    first, second = random_csr(), random_csr(7, 5, "i2")
    sw.write_csr(tmp_path / "g/m", first)
    old = sw.open_csr(tmp_path / "g/m")
    sw.write_csr(tmp_path / "g/m", second, overwrite=True)
    values = sw.open_zarr(tmp_path / "g/m/data", "r+")
    newer = sw.open_csr(tmp_path / "g/m")
    values[:] = 1
    assert sorted(dict(group.members(max_depth=None))) == ["m", "m/data", "m/indices", "m/indptr"]
    assert group["m/data"].nchunks_initialized == 1
    same_matrix(old[[3, 1]], first[[3, 1]])
    same_matrix(newer, second)
    del old, newer
    assert leftovers(tmp_path) == []


def test_threads_that_add_at_once_are_counted_or_raise(tmp_path):
    z = stored(tmp_path / "a", [0, 0, 0], 2)

    def add(_):
        successes = 0
        for _ in range(100):
            try:
                z[:] += 1
                successes += 1
            except sw.errors.FileError as error:
                assert "another writer" in str(error)
        return successes

    with ThreadPoolExecutor(4) as pool:
        total = sum(pool.map(add, range(4)))
    assert total >= 100
    same(z[:], np.full(3, total))


@pytest.mark.parametrize(
    "write",
    [
        lambda z, read: z.__setitem__(slice(None), read + 1),
        lambda z, read: z.__setitem__(0, read.sum()),
        lambda z, read: z.__setitem__(slice(1), read[np.array([1])]),
        lambda z, read: z.append(read),
    ],
)
def test_a_write_raises_if_another_writer_came_after_its_read(tmp_path, write):
    z = stored(tmp_path / "a", [1, 2])
    read = z[:]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(z.__setitem__, 1, 7).result()
    before = stored_files(z.path)
    with refused(OSError, "another writer"):
        write(z, read)
    assert stored_files(z.path) == before
    same(stored(tmp_path / "b", read)[:], np.array([1, 2]))


def test_a_matrix_is_not_replaced_if_another_writer_came_after_its_read(tmp_path):
    sw.write_csr(tmp_path / "m", random_csr())
    read = sw.open_csr(tmp_path / "m")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(sw.write_csr, tmp_path / "m", random_csr(seed=1), overwrite=True).result()
    with refused(OSError, "another writer"):
        sw.write_csr(tmp_path / "m", read * 2, overwrite=True)
    same_matrix(sw.open_csr(tmp_path / "m"), random_csr(seed=1))


@pytest.mark.parametrize(
    "change", ["z[1] = 9", "z.resize(1)", "sw.create_zarr('a', 3, 2, 'i8', overwrite=True)"]
)
def test_what_another_process_has_changed_is_never_read(tmp_path, change):
    zarr.create_array(tmp_path / "a", data=np.array([1, 2, 3]), chunks=(2,))
    read = sw.open_zarr(tmp_path / "a")[1:]
    sent = pickle.dumps(read)
    run_script(f"import spotweld as sw; z = sw.open_zarr('a', 'r+'); {change}", tmp_path)
    for value in (read, pickle.loads(sent)):
        with refused(OSError, "since this lazy read was built"):
            value.sum().evaluate()


@pytest.mark.parametrize("value", [0, 9])
def test_what_zarr_python_has_changed_is_not_read(tmp_path, value):
    read = stored(tmp_path / "a", [1, 2, 3])[:]
    zarr.open_array(tmp_path / "a")[1] = value
    with refused(OSError, "c/1: another program has changed it"):
        read.evaluate()


def test_a_read_of_very_many_chunks_notices_one_that_zarr_python_has_replaced(tmp_path):
    z = sw.create_zarr(tmp_path / "a", 5000, 1, "i8")
    z[:2] = 1
    os.utime(z.path / "c/0", (time.time() + 3600,) * 2)
    read = z[:].sum()
    assert read.evaluate() == 2
    time.sleep(0.02)  # The clock that files are stamped by moves in ticks.
    zarr.open_array(z.path)[1] = 9
    with refused(OSError, "c/1: another program has changed it"):
        read.evaluate()


MANY_FILES = [
    (3, (1100,), np.s_[:]),
    (2, (1100,), np.s_[:]),
    (3, (1100, 1), np.s_[:]),
    (3, (3, 400), np.s_[:]),
    (2, (40, 40), np.s_[1:]),
    (3, (120, 20), np.s_[1::2]),
]


@pytest.mark.parametrize(("version", "shape", "key"), MANY_FILES)
def test_a_read_of_very_many_chunks_notices_one_that_zarr_python_has_removed(tmp_path, version, shape, key):
    z = stored(tmp_path / "a", np.ones(shape, "i8"), zarr_format=version)
    last = (-1,) * len(shape)
    z[(1,) + (0,) * (len(shape) - 1)] = 0
    time.sleep(0.02)
    old = z[key]
    assert old.sum().evaluate() == np.prod(old.shape) - 1
    zarr.open_array(z.path)[last] = 0
    before = stored_files(z.path)
    with refused(OSError, "another program has changed it"):
        z[key] = old
    assert stored_files(z.path) == before
    z[last] = 5  # What this saves for the read is not what the read had.
    with refused(OSError, "another program has changed it"):
        old.evaluate()


@pytest.mark.parametrize("version", [2, 3])
def test_a_read_of_a_huge_sparse_array_notices_a_new_chunk(tmp_path, version):
    z = sw.create_zarr(tmp_path / "a", (2**20, 2**20), (1, 1), "i8", zarr_format=version)
    z[0, 1] = 4
    old = z[:]
    sw.open_zarr(z.path, "r+")[0, 2] = 5
    zarr.open_array(z.path).attrs["note"] = "only the metadata"
    same(old[0, :3], np.array([0, 4, 0]))
    zarr.open_array(z.path)[0, 0] = 9
    with refused(OSError, "another program has changed it"):
        old[0, :3].evaluate()


@pytest.mark.parametrize("length", [6, 2200])
@pytest.mark.parametrize("value", [0, 9])
def test_a_write_by_another_process_does_not_hide_one_by_zarr_python(tmp_path, length, value):
    z = stored(tmp_path / "a", np.ones(length, "i8"), 2)
    old = z[1:]
    run_script("import spotweld as sw; sw.open_zarr('a', 'r+')[0] = 7", tmp_path)
    assert old.sum().evaluate() == length - 1
    zarr.open_array(z.path)[2:4] = value
    with refused(OSError, "c/1: another program has changed it"):
        old.evaluate()


def test_live_reads_hold_no_file_descriptors(tmp_path):
    code = """
        import resource, subprocess, sys, numpy as np, spotweld as sw
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        zs = [sw.create_zarr(f"a{i}", 2, 2) for i in range(300)]
        for i, z in enumerate(zs):
            z[:] = [i, i + 2]
        means = [z[:].mean() for z in zs]
        for z, mean in zip(zs, means):
            z[:] = z[:] - mean
        sums = []
        for i in range(300):
            z = sw.create_zarr("one", 2, 2, overwrite=True)
            z[:] = i
            sums.append(z[:].sum())
        # These clear the saved files of any process that holds no lock.
        for other in ("open_zarr('a0', 'r+').append([1])", "create_zarr('b', 1, 1, overwrite=True)"):
            subprocess.run([sys.executable, "-c", f"import spotweld; spotweld.{other}"], check=True)
        assert all(np.asarray(z)[:2].tolist() == [-1, 1] for z in zs)
        assert [mean.evaluate() for mean in means] == list(range(1, 301))
        assert [total.evaluate() for total in sums] == list(range(0, 600, 2))
    """
    run_script(code, tmp_path)
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("shape", [(8,), (8, 3)])
@pytest.mark.parametrize("chunks", [2, 3])
def test_threads_write_back_their_own_rows_of_one_read(tmp_path, shape, chunks):
    values = np.arange(np.prod(shape)).reshape(shape)
    z = stored(tmp_path / "a", values, chunks)
    x = z[:]

    def in_thread(key, new):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(z.__setitem__, key, new).result()

    for i in range(3):
        in_thread(np.s_[2 * i : 2 * i + 2], x[2 * i : 2 * i + 2] * 2)
    in_thread(6, x[4:][2] * 2)
    for stale in (x[6], x[5:][1:].sum(), x[7] + x[0], x[7] - x.mean(), x[::-1][1]):
        with refused(OSError, "another writer(.|\n)*evaluate or persist what writers share"):
            in_thread(7, stale)
    in_thread(7, x[7] * 2)
    same(z[:], values * 2)


def test_a_pickled_read_means_the_old_values_or_raises(tmp_path):
    z = stored(tmp_path / "a", np.arange(10_000), 4000)
    changed, spared = z[:2], z[2:]
    early, early_spared = pickle.dumps(changed), pickle.dumps(spared)
    z[0] = 7
    same(pickle.loads(pickle.dumps(changed)), np.array([0, 1]))
    for sent in (early_spared, pickle.dumps(spared)):
        assert len(sent) < 1000
        same(pickle.loads(sent), np.arange(2, 10_000))
    with refused(OSError, "a pickle holds only its path, and it has been changed since this lazy read"):
        pickle.loads(early).evaluate()


def test_a_pickled_matrix_or_dataset_means_the_old_one_or_raises(tmp_path):
    sw.write_csr(tmp_path / "m", random_csr())
    sw.write_dataset(tmp_path / "d", [[1, 2]])
    matrix, tokens = sw.open_csr(tmp_path / "m"), sw.open_dataset(tmp_path / "d").tokens
    sent_matrix, sent_tokens = pickle.dumps(matrix), pickle.dumps(tokens)
    sw.write_csr(tmp_path / "m", random_csr(seed=1), overwrite=True)
    sw.write_dataset(tmp_path / "d", [[3, 4]])
    same_matrix(pickle.loads(pickle.dumps(matrix)), random_csr())
    assert tokens.evaluate().tolist() == [[1, 2]]
    with refused(OSError, "since this lazy read was built"):
        pickle.loads(sent_matrix).evaluate()
    with refused(OSError, "has changed since"):
        pickle.loads(sent_tokens)


def test_what_a_killed_process_saved_is_cleared_by_the_next_writer(tmp_path):
    z, other = stored(tmp_path / "a", [1, 2]), stored(tmp_path / "b", [1, 2])
    code = """
        import os, signal, spotweld as sw
        z = sw.open_zarr("a", "r+")
        reads = z[:], sw.open_zarr("b")[:]
        z[:] = 5
        sw.create_zarr("b", 1, 1, overwrite=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    assert subprocess.run(script(code, tmp_path), cwd=tmp_path, check=False).returncode == -signal.SIGKILL
    assert len(leftovers(tmp_path)) == 2
    z[0] = 6
    sw.create_zarr(other.path, 1, 1, overwrite=True)
    assert leftovers(tmp_path) == []


def test_a_process_that_ends_with_live_reads_leaves_nothing(tmp_path):
    stored(tmp_path / "a", [1, 2])
    code = "import spotweld as sw; z = sw.open_zarr('a', 'r+'); old = z[:]; z[:] = 5"
    run_script(code, tmp_path)
    assert leftovers(tmp_path) == []


def test_rows_of_unknown_number_are_not_folded_into_a_column(tmp_path):
    x = np.arange(8).reshape(4, 2)
    z = stored(tmp_path / "a", x, 3)
    two_rows = sw.lazy(x)[np.array([True, False, True, False]) & sw.lazy(np.ones(4, bool))]
    assert two_rows.shape == (None, 2)
    with refused(ValueError, r"the shape \(2, 2\) does not fit \(4, 2\) along axis 1"):
        z.append(two_rows, axis=1)
    with refused(ValueError, "does not broadcast"):
        z[:, 0] = two_rows
    with refused(ValueError, "does not broadcast"):
        z[0, 0] = two_rows.ravel()
    with refused(ValueError, "4 values, but the selection takes 8"):
        z[:] = two_rows
    with refused(ValueError, "does not fit"):
        z.append(1)
    same(z[:], x)
    z.append(sw.lazy(x)[sw.lazy(x)[:, 0] >= 0], axis=1)
    same(z[:], np.hstack([x, x]))


def test_an_augmented_assignment_casts_as_in_numpy(tmp_path):
    z = stored(tmp_path / "a", np.uint8([5, 250]))
    with refused(TypeError, "divide: gives float64"):
        z[:] /= 2
    with refused(TypeError, "multiply: gives float64"):
        z[0] *= 1.5
    with refused(TypeError, "add: gives int64"):
        z[:] += np.array([1, 1])
    same(z[:], np.uint8([5, 250]))
    z[:] //= 2
    z[:] = z[:] / 2
    same(z[:], np.uint8([1, 62]))
    other = sw.lazy(np.array([3.0, 5.0]))
    other *= 1.5
    z[:] = other
    same(z[:], np.uint8([4, 7]))


@pytest.mark.parametrize(
    "values",
    [
        300,
        (1, 300),
        range(127, 129),
        np.int64(300),
        np.uint8(128),
        np.float64(-129),
        np.array([1, 300]),
        [np.array(1), np.array(300)],
        np.array([1, np.nan]),
        sw.lazy(np.array([1, 3])) * 100,
        sw.lazy(np.array([100, 200])).sum(),
    ],
)
def test_a_number_out_of_range_is_not_stored(tmp_path, values):
    z = stored(tmp_path / "a", np.int8([1, 2]))
    before = stored_files(z.path)
    with refused(OverflowError, "int8|i8"):
        z[:] = values
    if np.ndim(values) == 1:
        with refused(OverflowError, "int8|i8"):
            z.append(values)
    assert stored_files(z.path) == before
    z[:] = sw.lazy(np.array([1, 300])).astype("i1")
    same(z[:], np.int8([1, 44]))


@pytest.mark.parametrize("version", [2, 3])
def test_overwriting_keeps_what_is_not_the_arrays(tmp_path, version):
    z = stored(tmp_path / "a", [[1, 2]], zarr_format=version)
    kept = {"notes.txt": b"mine", "c/0/notes": b"deep", "plots/1": b"plot", ".hidden": b"", "2024": b"year"}
    for name, contents in kept.items():
        (z.path / name).parent.mkdir(parents=True, exist_ok=True)
        (z.path / name).write_bytes(contents)
    (z.path / "link").symlink_to("absent")
    sw.create_zarr(z.path, (1, 2), (1, 1), overwrite=True)
    same(z[:], np.zeros((1, 2)))
    assert stored_files(z.path).items() >= kept.items()
    assert set(stored_files(z.path)) == {*kept, "zarr.json"}
    assert (z.path / "link").readlink().name == "absent"

    before = stored_files(z.path)
    with refused(OSError, "2024: .* the new one needs its name"):
        sw.create_zarr(z.path, 3000, 1, zarr_format=2, overwrite=True)
    assert stored_files(z.path) == before
    assert leftovers(tmp_path) == []


def test_overwriting_a_matrix_keeps_other_files_and_permissions(tmp_path):
    path = tmp_path / "m"
    sw.write_csr(path, random_csr())
    for name in ("notes.txt", "data/notes.txt"):
        (path / name).write_text("mine")
    modes = {each: 0o750 if each.is_dir() else 0o600 for each in [path, *path.rglob("*")]}
    for each, mode in modes.items():
        each.chmod(mode)
    sw.write_csr(path, random_csr(seed=1), overwrite=True)
    assert {each: each.stat().st_mode & 0o777 for each in [path, *path.rglob("*")]} == modes
    assert (path / "data/notes.txt").read_text() == "mine"


def test_writing_keeps_permissions(tmp_path):
    z = stored(tmp_path / "a", [1, 2, 3], 2)
    modes = {"c/0": 0o600, "c/1": 0o666, "zarr.json": 0o640}
    owner = (12345, 54321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for name, mode in modes.items():
        (z.path / name).chmod(mode)
        os.chown(z.path / name, *owner)
    z[:] = 5
    z.append([6, 7])
    assert {name: (z.path / name).stat().st_mode & 0o777 for name in modes} == modes
    assert {((z.path / name).stat().st_uid, (z.path / name).stat().st_gid) for name in modes} == {owner}
    assert (z.path / "c/2").stat().st_mode & 0o137 == 0


def permissions_in(folder):
    found = [(path.is_dir(), path.stat()) for path in [folder, *folder.rglob("*")]]
    return {(is_folder, status.st_mode & 0o777, status.st_gid) for is_folder, status in found}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", [0o770, 0o777, 0o700])
def test_new_files_and_folders_take_after_their_store(tmp_path, version, mode):
    store, gid = tmp_path / "g", 1234 if os.geteuid() == 0 else os.getegid()
    zarr.create_group(store, zarr_format=version).create_array("a", shape=(2, 2), chunks=(1, 1), dtype="f8")
    zarr.consolidate_metadata(store)
    for path in [store, *store.rglob("*")]:
        os.chown(path, -1, gid)
        path.chmod(mode if path.is_dir() else mode & 0o666)
    expected = {(True, mode, gid), (False, mode & 0o666, gid)}
    z = sw.open_zarr(store / "a", "r+")
    z[:] = 1
    assert permissions_in(store) == expected
    sw.create_zarr(z.path, (3, 3), (1, 1), overwrite=True)[:] = 2
    z.append(np.ones((1, 3)))
    sw.create_zarr(store / "new/deep/b", 2, 1)[:] = 3
    sw.write_csr(store / "m", random_csr())
    assert permissions_in(store) == expected


def test_the_lock_file_follows_a_folder_that_is_shared_later(tmp_path):
    z = stored(tmp_path / "a", [1, 2])
    z.path.chmod(0o777)
    z[0] = 3
    assert (z.path / ".spotweld.lock").stat().st_mode & 0o777 == 0o666


@pytest.mark.parametrize(("inside", "path"), [(".", "."), ("c", ".."), ("c", "../../a"), (".", "c/..")])
def test_an_array_is_overwritten_from_inside(tmp_path, monkeypatch, inside, path):
    z = stored(tmp_path / "a", [1, 2])
    old = z[:]
    monkeypatch.chdir(z.path / inside)
    sw.create_zarr(path, 3, 1, "i8", overwrite=True)[:] = 4
    sw.open_zarr(".", "r+")[0] = 5
    same(z[:], np.array([5, 4, 4]))
    same(old, np.array([1, 2]))


@pytest.mark.parametrize("version", [2, 3])
def test_a_flipped_bit_is_an_error_here_and_in_zarr_python(tmp_path, version):
    z = stored(tmp_path / "a", np.random.default_rng(0).random(1000), 1000, zarr_format=version)
    file = z.path / ("0" if version == 2 else "c/0")
    whole = file.read_bytes()
    for place in np.linspace(20, len(whole) - 1, 51, dtype=int):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with refused(ValueError, "zstd data is corrupt"):
            z[:5].evaluate()
    with pytest.raises(RuntimeError, match="checksum"):
        zarr.open_array(z.path)[:]


def test_other_urls_and_the_names_of_other_formats_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for url in ("ftp://127.0.0.1/a.zarr", "zip::ftp://127.0.0.1/a.zarr"):
        for call in (sw.open_zarr, sw.open_csr, sw.obs_names, lambda path: sw.create_zarr(path, 1, 1)):
            with refused(ValueError, "it is a URL"):
                call(url)
        with refused(ValueError, "it is a URL"):
            sw.write_csr(url, random_csr())
    for name in ("o.h5ad", "o.h5ad/X", "o.npz"):
        with refused(ValueError, "would be a zarr folder"):
            sw.write_csr(name, random_csr())
    assert list(tmp_path.iterdir()) == []


@contextlib.contextmanager
def locked_by_another(z):
    with (z.path / ".spotweld.lock").open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        folder = os.open(z.path, os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_EX)
        try:
            yield
        finally:
            os.close(folder)


def test_waiting_for_a_lock_obeys_a_timeout(tmp_path):
    z = stored(tmp_path / "a", [1.0, 2.0])
    with locked_by_another(z):
        for call in (
            lambda **timeout: z.append([3], **timeout),
            lambda **timeout: z.resize(1, **timeout),
            lambda **timeout: sw.create_zarr(z.path, 1, 1, overwrite=True, **timeout),
        ):
            start = time.monotonic()
            with refused(TimeoutError, "deadline"):
                call(timeout=0.05)
            assert time.monotonic() - start < 1
    same(z[:], np.array([1.0, 2.0]))


def test_a_timeout_names_the_array_and_the_other_writer(tmp_path):
    z = stored(tmp_path / "a", [1.0, 2.0])
    code = f"""
        import pytest, spotweld as sw
        z = sw.open_zarr("a", "r+")
        with pytest.raises(TimeoutError, match="/a: the deadline .* writer, in process {os.getpid()}"):
            z.resize(1, timeout=0.05)
    """
    with locked_by_another(z):
        run_script(code, tmp_path)


@pytest.mark.parametrize(
    "call",
    [
        lambda z: z[:],
        lambda z: z.__setitem__(0, 5),
        lambda z: z.append([3]),
        lambda z: z.resize(1),
        lambda z: sw.create_zarr(z.path, 1, 1, overwrite=True),
        lambda z: sw.write_csr(z.path, random_csr(), overwrite=True),
    ],
)
def test_waiting_for_a_lock_obeys_ctrl_c(tmp_path, call):
    z = stored(tmp_path / "a", [1.0, 2.0])
    sw.write_csr(tmp_path / "compiled", random_csr())
    with locked_by_another(z):
        start = time.monotonic()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            call(z)
        assert time.monotonic() - start < 1.3
    same(z[:], np.array([1.0, 2.0]))
    assert leftovers(tmp_path) == []
