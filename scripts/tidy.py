"""Runs clang-tidy on C++ files, except those that passed before exactly as they are now.

    tidy.py CLANG_TIDY BUILD_FOLDER FILE...

A pass is remembered in the user's cache folder, under a hash of the file, the project's headers that it
includes, its flags, the configuration and clang-tidy's version. The checkout's path is left out, so clones
share passes. A header is checked through the sources that include it.

Sources that the build compiles as one unit are checked as one, which takes a quarter of the time. Their texts
are joined, since some checks pass over a file that is only included.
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
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPTIONS = ["--quiet"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    sources: tuple[Path, ...]  # All in one folder.
    flags: tuple[str, ...]
    files: frozenset[Path]  # The sources, and all of the project that they include.
    digest: str


@functools.cache
def direct_includes(file: Path, folders: tuple[Path, ...]) -> set[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    candidates = (folder / name for name in names for folder in (file.parent, *folders))
    return {candidate.resolve() for candidate in candidates if candidate.is_file()}


def sources_in(compiled: Path) -> tuple[Path, ...]:
    if compiled.parent.name != "Unity":
        return (compiled,)
    return tuple(Path(name).resolve() for name in INCLUDE.findall(compiled.read_text(encoding="utf-8")))


def describe(sources: tuple[Path, ...], command: str, version: str) -> Unit:
    words = shlex.split(command)
    flags = tuple(flag for flag in words[1 : words.index("-o")] if flag != "-Werror")
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith(f"-I{ROOT}"))
    files, pending = set(sources), list(sources)
    while pending:
        found = direct_includes(pending.pop(), folders) - files
        files |= found
        pending += found

    configurations = {folder / ".clang-tidy" for file in files for folder in file.parents}
    inputs = files | {file for file in configurations if file.is_relative_to(ROOT) and file.is_file()}
    contents = [(str(file.relative_to(ROOT)), file.read_text(encoding="utf-8")) for file in sorted(inputs)]
    key = json.dumps([version, OPTIONS, [flag.replace(str(ROOT), "") for flag in flags], contents])
    return Unit(sources, flags, frozenset(files), hashlib.sha256(key.encode()).hexdigest())


def run_joined(unit: Unit, tidy: str) -> tuple[bool, str]:
    """Whether the unit is clean, and what clang-tidy says, with each place given in its own file."""
    lines, places = [], []
    for source in unit.sources:
        # An #undef lets the next file include the same headers again.
        for number, line in enumerate([*source.read_text(encoding="utf-8").split("\n"), "#undef JOINED"], 1):
            lines.append(line)
            places.append(f"{source}:{number}")
    # It seems to lie beside the sources, so that their configuration and their neighbours are found.
    name = str(unit.sources[0].with_stem("joined"))
    with tempfile.TemporaryDirectory() as folder:
        joined, overlay = Path(folder, "joined"), Path(folder, "overlay")
        joined.write_text("\n".join(lines), encoding="utf-8")
        root = {"name": name, "type": "file", "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [root]}))
        command = [tidy, *OPTIONS, f"--vfsoverlay={overlay}", name, "--", *unit.flags]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    said = re.sub(rf"{re.escape(name)}:(\d+)", lambda at: places[int(at[1]) - 1], run.stdout + run.stderr)
    return run.returncode == 0, said


def check(unit: Unit, tidy: str, passes: Path) -> bool:
    is_clean, said = run_joined(unit, tidy)
    checked = unit.sources[0] if len(unit.sources) == 1 else unit.sources[0].parent
    verdict = "clean\n" if is_clean else f"failed\n{said}"
    # One write, so that threads do not mix their lines.
    print(f"{checked.relative_to(ROOT)}: {verdict}", end="", flush=True)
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
    commands = {sources_in(Path(entry["file"]).resolve()): entry["command"] for entry in database}
    units = [
        describe(sources, commands[sources], version) for sources in sorted(commands) if wanted & {*sources}
    ]
    unreached = wanted.difference(*(unit.files for unit in units))
    for file in sorted(unreached):
        print(f"{file}: cannot be checked, since nothing compiles or includes it")

    passes = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spotweld" / "clang-tidy"
    passes.mkdir(parents=True, exist_ok=True)
    changed = [unit for unit in units if not (passes / unit.digest).exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: check(unit, arguments.tidy, passes), changed)).count(False)
    print(f"{len(units)} units: {len(units) - len(changed)} unchanged, {failures} with findings")
    return 1 if failures or unreached else 0


if __name__ == "__main__":
    sys.exit(main())
