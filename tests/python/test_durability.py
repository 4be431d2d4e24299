"""What would survive a power cut, judged from writers' system calls, and what happens when those fail."""

import platform
import re
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
import zarr
from python_support import same, script, stored_files

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata is currently not part")

STEPS = """
    import os, numpy as np, spotweld as sw, zarr
    from python_support import random_csr

    def step(name):
        os.access(f"/step/{name}", os.F_OK)

    zarr.create_group("g", zarr_format=VERSION)
    zarr.consolidate_metadata("g")
    os.mkdir("corpus")
    with open("corpus/a.jsonl", "w") as file:
        file.write('{"text": "a"}\\n{"text": "a"}\\n')
    step("create")
    z = sw.create_zarr("g/new/a", (40, 10), (2, 1))
    step("large write")
    z[:] = 1
    step("small write")
    z[0, 0] = 2
    step("removal")
    z[:2, :1] = 0
    step("append")
    z.append(np.ones((3, 10)))
    step("shrink")
    z.resize((5, 10))
    step("overwrite")
    sw.create_zarr(z.path, 1, 1, overwrite=True)
    step("matrix")
    sw.write_csr("folders/on/the/way", random_csr())
    step("dataset")
    sw.write_dataset("dataset", [[1, 2]])
    step("npz")
    sw.WeightedMinHash(3, 8, seed=7).save("variables.npz")
    step("dedup")
    os.spawnv(os.P_WAIT, CLI, [CLI, "dedup", "corpus", "-o", "kept"])
    step("end")
"""
CALLS = (
    "write,fsync,syncfs,rename,renameat,renameat2,unlink,unlinkat,mkdir,mkdirat,access,faccessat,faccessat2"
)


def is_hidden(path):
    return any(part.startswith(".spotweld") or part.endswith(".tmp") for part in path.parts)


class Disk:
    """Follows which contents and which folders' names are only in the cache."""

    def __init__(self):
        self.contents, self.folders = set(), set()
        self.published = self.syncs = 0

    def take(self, call, paths):
        if call == "write":
            self.contents.add(paths[0])
        elif call == "fsync":
            self.contents.discard(paths[0])
            self.folders.discard(paths[0])
        elif call == "syncfs":
            self.contents, self.folders = set(), set()
        elif call.startswith("rename"):
            self.rename(*paths)
        elif not is_hidden(paths[0]):
            self.folders.add(paths[0].parent)
        elif "gone" in paths[0].parts:
            assert not self.folders, "an old array is dropped before the new one is safe"
        self.syncs += "sync" in call

    def rename(self, old, new):
        moved = {path for path in self.contents if path.is_relative_to(old)}
        self.contents = self.contents - moved | {new / path.relative_to(old) for path in moved}
        if not is_hidden(new):
            assert not moved, f"{new} is published before it is synced"
            self.folders.add(new.parent)
            self.published += 1


@pytest.fixture(autouse=True)
def needs_strace():
    if (
        not shutil.which("strace")
        or subprocess.run(["strace", "-o/dev/null", "true"], check=False).returncode
    ):
        pytest.skip("strace is absent, or may not trace here")


@pytest.mark.parametrize("version", [2, 3])
def test_every_writer_syncs_before_it_publishes_and_before_it_returns(tmp_path, build, version):
    folder = (tmp_path / "work").resolve()
    folder.mkdir()
    code = STEPS.replace("VERSION", str(version)).replace("CLI", repr(str(build / "bin/spotweld")))
    trace = ["strace", "-fy", "-s0", "-e", "trace=" + ",".join(f"?{call}" for call in CALLS.split(","))]
    subprocess.run([*trace, "-o", tmp_path / "calls", *script(code, tmp_path)], cwd=folder, check=True)

    disks = {"setup": Disk()}
    for line in (tmp_path / "calls").read_text().splitlines():
        if step := re.search(r'"/step/(.*?)"', line):
            disks[step[1]] = Disk()
        elif (
            (call := re.match(r"\d+ +(\w+)\((.*)", line)) and "access" not in call[1] and " = -1 " not in line
        ):
            if call[1] in ("write", "fsync", "syncfs"):
                paths = [Path(re.search("<(.*?)>", call[2])[1])]
            else:
                found = re.findall(r'(?:<([^>]*)>, )?"(.*?)"', call[2])
                paths = [Path(base or folder) / name for base, name in found]
            if paths[0].is_relative_to(folder) and len(disks) > 1:
                [*disks.values()][-1].take(call[1], paths)

    del disks["setup"], disks["end"]
    assert len(disks) == 11
    for name, disk in disks.items():
        assert not disk.folders, f"{name} returns before its names are synced"
        assert all(map(is_hidden, disk.contents)), f"{name} returns before its files are synced"
        assert disk.published > 0 or name == "removal"
    assert disks["large write"].published == 200
    assert disks["large write"].syncs <= 6
    assert disks["small write"].syncs == 2


def run_with_faults(folder, faults, code):
    """Runs `code` on a consolidated group's array `z`, which holds 1 to 4. Gives the exit status."""
    code = "import numpy as np, pytest, spotweld as sw\nz = sw.open_zarr('g/a', 'r+')\n" + textwrap.dedent(
        code
    )
    options = [option for fault in faults for option in ("-e", f"inject={fault}")]
    calls = ",".join(fault.partition(":")[0] for fault in faults)
    command = ["strace", "-f", "-o/dev/null", "-e", f"trace={calls}", *options, *script(code, folder)]
    return subprocess.run(command, cwd=folder, check=False).returncode


@pytest.fixture(params=[2, 3])
def group(request, tmp_path):
    made = zarr.create_group(tmp_path / "g", zarr_format=request.param)
    made.create_array("a", data=np.arange(1, 5), chunks=(2,))
    zarr.consolidate_metadata(tmp_path / "g")
    return tmp_path / "g"


def test_a_sync_that_fails_is_reported_with_nothing_changed(tmp_path, group):
    code = """
        for change in (
            lambda: z.__setitem__(slice(1, 4), 9),
            lambda: z.append([5]),
            lambda: z.resize(1),
            lambda: sw.create_zarr(z.path, 1, 1, overwrite=True),
            lambda: sw.write_dataset("g/tokens", [[1]]),
        ):
            with pytest.raises(OSError, match="cannot sync: No space"):
                change()
    """
    before = stored_files(group)
    assert run_with_faults(tmp_path, ["fsync:error=ENOSPC"], code) == 0
    assert stored_files(group) == before
    assert [path.name for path in tmp_path.rglob(".spotweld*")] == [".spotweld.lock"]


def test_a_file_system_may_lack_hard_links_and_swapping(tmp_path, group):
    code = """
        first = z[:]
        z[1:] = 7
        second = z[:]
        sw.create_zarr(z.path, 4, 1, "i8", overwrite=True)
        z[:] = first * 10 + second
    """
    (group / "a/notes.txt").write_text("mine")
    # Some machines do every rename by renameat2, and not just swaps.
    faults = ["linkat:error=EPERM"] + ["renameat2:error=EINVAL"] * (platform.machine() == "x86_64")
    assert run_with_faults(tmp_path, faults, code) == 0
    same(zarr.open_group(group, use_consolidated=True)["a"][:], np.array([11, 27, 37, 47]))
    assert (group / "a/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("syncs", [2, 5, 6, 7])
def test_a_killed_overwrite_leaves_the_old_array_or_the_new(tmp_path, group, syncs):
    code = "sw.create_zarr(z.path, 3, 3, 'f4', fill_value=7, overwrite=True)"
    assert run_with_faults(tmp_path, [f"fsync:signal=KILL:when={syncs}"], code) == -signal.SIGKILL
    assert dict(zarr.open_group(group).members())["a"][:].tolist() in ([1, 2, 3, 4], [7, 7, 7])
