"""What would survive a power cut, judged from the system calls that each writer makes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from python_support import script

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
CALLS = "write,fsync,syncfs,rename,renameat,renameat2,unlink,unlinkat,mkdir,mkdirat,access,faccessat,faccessat2"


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


@pytest.mark.parametrize("version", [2, 3])
def test_every_writer_syncs_before_it_publishes_and_before_it_returns(tmp_path, build, version):
    if not shutil.which("strace") or subprocess.run(["strace", "-o/dev/null", "true"], check=False).returncode:
        pytest.skip("strace is absent, or may not trace here")
    folder = (tmp_path / "work").resolve()
    folder.mkdir()
    code = STEPS.replace("VERSION", str(version)).replace("CLI", repr(str(build / "bin/spotweld")))
    trace = ["strace", "-fy", "-s0", "-e", "trace=" + ",".join(f"?{call}" for call in CALLS.split(","))]
    subprocess.run([*trace, "-o", tmp_path / "calls", *script(code, tmp_path)], cwd=folder, check=True)

    disks = {"setup": Disk()}
    for line in (tmp_path / "calls").read_text().splitlines():
        if step := re.search(r'"/step/(.*?)"', line):
            disks[step[1]] = Disk()
        elif (call := re.match(r"\d+ +(\w+)\((.*)", line)) and "access" not in call[1] and " = -1 " not in line:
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
