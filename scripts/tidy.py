"""Runs clang-tidy on C++ files, except those that passed before exactly as they are now.

    tidy.py CLANG_TIDY BUILD_FOLDER FILE...

A pass is remembered in the user's cache folder, under a hash of the file, the project's headers that it
includes, its flags, the configuration and clang-tidy's version. The checkout's path is left out, so clones
share passes. A header is checked through the sources that include it.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPTIONS = ["--quiet", "--extra-arg=-Wno-error"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    source: Path
    files: frozenset[Path]  # The source, and all of the project that it includes.
    digest: str


@functools.cache
def direct_includes(file: Path, folders: tuple[Path, ...]) -> set[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    candidates = (folder / name for name in names for folder in (file.parent, *folders))
    return {candidate.resolve() for candidate in candidates if candidate.is_file()}


def describe(source: Path, command: str, version: str) -> Unit:
    flags = [flag for flag in shlex.split(command) if flag != "-Werror"]
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith(f"-I{ROOT}"))
    files, pending = {source}, [source]
    while pending:
        found = direct_includes(pending.pop(), folders) - files
        files |= found
        pending += found

    configurations = {folder / ".clang-tidy" for file in files for folder in file.parents}
    inputs = files | {file for file in configurations if file.is_relative_to(ROOT) and file.is_file()}
    contents = [(str(file.relative_to(ROOT)), file.read_text(encoding="utf-8")) for file in sorted(inputs)]
    key = json.dumps([version, OPTIONS, [flag.replace(str(ROOT), "") for flag in flags], contents])
    return Unit(source, frozenset(files), hashlib.sha256(key.encode()).hexdigest())


def check(unit: Unit, tidy: list[str], passes: Path) -> bool:
    run = subprocess.run([*tidy, unit.source], capture_output=True, text=True, check=False)
    is_clean = run.returncode == 0
    verdict = "clean\n" if is_clean else f"failed\n{run.stdout}{run.stderr}"
    # One write, so that threads do not mix their lines.
    print(f"{unit.source.relative_to(ROOT)}: {verdict}", end="", flush=True)
    if is_clean:
        (passes / unit.digest).touch()
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tidy")
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    wanted = {file.resolve() for file in arguments.files}

    # The lines after the first name the host's CPU.
    version = subprocess.check_output([arguments.tidy, "--version"], text=True).splitlines()[0]
    database = json.loads((arguments.build / "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    units = [describe(source, commands[source], version) for source in sorted(wanted & commands.keys())]
    unreached = wanted.difference(*(unit.files for unit in units))
    for file in sorted(unreached):
        print(f"{file}: cannot be checked, since nothing compiles or includes it")

    passes = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spotweld" / "clang-tidy"
    passes.mkdir(parents=True, exist_ok=True)
    tidy = [arguments.tidy, *OPTIONS, "-p", str(arguments.build)]
    changed = [unit for unit in units if not (passes / unit.digest).exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: check(unit, tidy, passes), changed)).count(False)
    print(f"{len(units)} sources: {len(units) - len(changed)} unchanged, {failures} with findings")
    return 1 if failures or unreached else 0


if __name__ == "__main__":
    sys.exit(main())
