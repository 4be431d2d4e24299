"""Does the main job with the package that this interpreter has installed, from Python and by the command.

With --self-contained, it also checks that no library comes from the system but those that every Linux has.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import spotweld as sw

prefix = Path(sys.prefix)
assert Path(sw.__file__).is_relative_to(prefix), sw.__file__
for part in (
    "py.typed",
    "_core.pyi",
    "include/spotweld/spotweld.h",
    "lib/cmake/spotweld/spotweld-config.cmake",
):
    assert (sw.cmake_prefix() / part).is_file(), part

files = sorted({file.resolve() for file in Path("/usr/share/doc").glob("*/copyright") if file.is_file()})
files = [file for file in files if file.read_bytes().isascii()]
groups = sw.near_duplicates([file.read_text() for file in files]).evaluate()
printed = subprocess.check_output(
    [prefix / "bin/spotweld", "dedup", *files], stderr=subprocess.STDOUT, text=True
)
summary = f"{len(files)} documents: {len(set(groups))} to keep"
assert len(set(groups)) < len(files)
assert summary in printed, printed
run = [sys.executable, "-I", "-m", "spotweld", "run", "-e", "sum([1, 2])"]
assert json.loads(subprocess.check_output(run)) == 3

if "--self-contained" in sys.argv:
    listing = subprocess.check_output(
        ["ldd", sw._core.__file__, sw.cmake_prefix() / "bin/spotweld"], text=True
    )
    found = re.findall(r"(\S+) => (\S+)", listing)
    assert any(name.startswith("libtbb") for name, _ in found), listing
    common = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")
    assert [name for name, path in found if not (path.startswith(str(prefix)) or common.match(name))] == []
print(summary)
