"""Random sequences of reads, writes and changes of shape, beside zarr-python's eager behaviour.

Each step agrees, or raises with nothing changed. SPOTWELD_STORE_SEEDS says how many sequences to run.
"""

import gc
import os
import pickle

import numpy as np
import pytest
import spotweld as sw
import zarr
from python_support import same, stored_files

SEEDS = int(os.environ.get("SPOTWELD_STORE_SEEDS", "8"))
STEPS = 40

pytestmark = [
    pytest.mark.filterwarnings("ignore:Consolidated metadata is currently not part"),
    pytest.mark.filterwarnings("error:.*is not recognized as a component"),
]


class Twins:
    """Our array in a consolidated group, and zarr-python's in memory. A read is a lazy and an eager one."""

    def __init__(self, folder, seed):
        self.random = np.random.default_rng(seed)
        self.folder, self.version = folder, self.pick([2, 3])
        self.rank = self.pick([1, 2, 2, 3])
        self.reads = []
        zarr.create_group(folder, zarr_format=self.version)
        zarr.consolidate_metadata(folder)
        self.overwrite()
        self.ours = sw.open_zarr(folder / "a", "r+")

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def extents(self, least, most):
        return tuple(self.random.integers(least, most + 1, self.rank).tolist())

    def key(self, shape=None):
        """One that selects `shape` if that is given and there is room, or else any."""
        extents = self.theirs.shape
        if shape is not None and len(shape) == self.rank and all(np.less_equal(shape, extents)):
            starts = self.random.integers(np.subtract(extents, shape) + 1).tolist()
            return tuple(slice(start, start + n) for start, n in zip(starts, shape, strict=True))

        def subscript(n):
            if n and self.random.random() < 0.2:
                return int(self.random.integers(-n, n))
            start, stop = sorted(self.random.integers(0, n + 2, 2).tolist())
            return slice(self.pick([None, start]), self.pick([None, stop]), self.pick([1, 1, 2, 3]))

        return tuple(map(subscript, extents))

    def numbers(self, shape):
        """Often the fill value, so that chunks come and go."""
        values = self.random.integers(0, self.pick([1, 3, 100, 100, 200]), shape)
        return np.asarray(values + self.theirs.fill_value, self.pick(["i8", "f8"]))

    def both(self, ours, theirs, *, is_valid):
        """Ours must raise exactly if the step is not valid."""
        if is_valid:
            ours()
            theirs()
            return
        before = stored_files(self.folder)
        with pytest.raises(sw.Error):
            ours()
        assert stored_files(self.folder) == before

    def fits(self, values):
        if self.theirs.dtype.kind == "f" or not np.size(values):
            return True
        limits = np.iinfo(self.theirs.dtype)
        return limits.min <= np.trunc(np.min(values)) and np.trunc(np.max(values)) <= limits.max

    def assign(self, key, lazy, eager):
        wanted = np.empty(self.theirs.shape)[key].shape
        try:
            np.empty(wanted)[...] = eager
        except ValueError:
            does_broadcast = False
        else:
            does_broadcast = True
        if does_broadcast and 0 in wanted and not self.fits(eager):
            return  # NumPy itself sometimes refuses numbers that it would not store, and sometimes not.

        def theirs():
            whole = np.empty(wanted, self.theirs.dtype)
            whole[...] = eager
            self.theirs[key] = whole

        self.both(
            lambda: self.ours.__setitem__(key, lazy), theirs, is_valid=does_broadcast and self.fits(eager)
        )

    def read(self):
        key = self.key()
        self.reads.append((self.ours[key], np.asarray(self.theirs[key])))

    def derive(self):
        lazy, eager = self.pick(self.reads)
        function = self.pick([lambda x: x // 2 + 1, lambda x: x.astype("i8").sum() % 7])
        self.reads.append((function(lazy), np.asarray(function(eager))))

    def evaluate(self):
        same(*self.pick(self.reads))

    def send(self):
        key = self.key()
        lazy, eager = self.ours[key], np.asarray(self.theirs[key])
        self.pick([self.write, self.resize, self.append])()
        self.reads.append((pickle.loads(pickle.dumps(lazy)), eager))

    def drop(self):
        same(*self.reads.pop(self.random.integers(len(self.reads))))

    def write(self):
        key = self.key()
        shape = np.empty(self.theirs.shape)[key].shape
        values = self.numbers(self.pick([shape, shape, shape, (), shape[1:], self.extents(1, 3)]))
        self.assign(key, values, values)

    def write_a_read(self):
        lazy, eager = self.pick(self.reads)
        self.assign(self.key(eager.shape), lazy, eager)

    def update(self):
        key, number = self.key(), self.pick([1, 2, 0.5])
        eager = np.asarray(self.theirs[key])

        def ours():
            self.ours[key] += number

        def theirs():
            self.theirs[key] = np.add(eager, number, out=eager)

        self.both(ours, theirs, is_valid=number != 0.5 or eager.dtype.kind == "f")

    def append(self):
        axis = int(self.random.integers(self.rank))
        shape = list(self.theirs.shape)
        shape[self.pick([axis] * 4 + [0])] = int(self.random.integers(4))
        lazy = eager = self.numbers(shape)
        if self.reads and self.random.random() < 0.3:
            lazy, eager = self.pick(self.reads)
        others = [
            np.delete(one, axis).tolist() for one in (self.theirs.shape, eager.shape) if len(one) == self.rank
        ]
        self.both(
            lambda: self.ours.append(lazy, axis),
            lambda: self.theirs.append(eager.astype(self.theirs.dtype), axis),
            is_valid=len(others) == 2 and others[0] == others[1] and self.fits(eager),
        )

    def resize(self):
        shape = self.extents(self.pick([0, 1, 1, 1]), 7)
        self.ours.resize(shape)
        # zarr-python leaves old values in the chunks at a new edge, and would show them once it grew again.
        for axis, extent in enumerate(shape):
            self.theirs[(slice(None),) * axis + (slice(extent, None),)] = self.theirs.fill_value
        self.theirs.resize(shape)

    def overwrite(self):
        shape, chunks = self.extents(1, 7), self.extents(1, 4)
        dtype, fill = self.pick(["i1", "i4", "f8"]), self.pick([0, 5])
        is_sharded = self.version == 3 and self.random.random() < 0.3
        options = {"shards": tuple(2 * n for n in chunks)} if is_sharded else {}
        options["compressor"] = self.pick(["zstd", "none", "blosc"])
        sw.create_zarr(self.folder / "a", shape, chunks, dtype, fill_value=fill, overwrite=True, **options)
        self.theirs = zarr.create_array({}, shape=shape, chunks=chunks, dtype=dtype, fill_value=fill)

    def step(self):
        steps = [self.read, self.write] * 3 + [self.update, self.append, self.resize, self.send]
        if self.reads:
            steps += [self.write_a_read] * 3 + [self.derive, self.evaluate, self.drop]
        self.pick(steps * 2 + [self.overwrite] * 3)()
        same(self.ours[...], self.theirs[...])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_step_agrees_with_zarr_python_or_changes_nothing(tmp_path, seed):
    twins = Twins(tmp_path / "group", seed)
    for step in range(STEPS):
        twins.step()
        if step % 4 == 3:
            group = zarr.open_group(twins.folder, mode="r", use_consolidated=step % 8 == 7)
            same(dict(group.members())["a"][...], twins.theirs[...])
    while twins.reads:
        twins.drop()
    gc.collect()  # The tracebacks of refused steps hold their values.
    assert [path.name for path in tmp_path.rglob(".spotweld*")] == [".spotweld.lock"]
