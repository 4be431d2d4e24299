"""Prints the share of each folder's lines that have run, and fails unless each is above 90%.

    line_coverage.py BUILD_FOLDER FOLDER...

The build must have SPOTWELD_COVERAGE on. A line in a header has run if any source file ran it.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LEAST_SHARE = 0.9
FILES_SHOWN = 5


def lines_that_ran(build: Path) -> dict[Path, dict[int, bool]]:
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    for notes in build.rglob("*.gcno"):
        gcov = subprocess.run(["gcov", "--json-format", "--stdout", notes], capture_output=True, check=True)
        for source in json.loads(gcov.stdout)["files"]:
            lines = files[(build / source["file"]).resolve()]
            for line in source["lines"]:
                number = line["line_number"]
                lines[number] = lines.get(number, False) or line["count"] != 0
    return files


def report(folder: str, files: dict[Path, dict[int, bool]]) -> bool:
    inside = {file: lines for file, lines in files.items() if file.is_relative_to(ROOT / folder)}
    missed = {file: sum(not ran for ran in lines.values()) for file, lines in inside.items()}
    total = sum(map(len, inside.values()))
    share = 1 - sum(missed.values()) / total if total else 0
    print(f"{folder}: {share:.1%} of {total} lines")
    for file in sorted(missed, key=missed.__getitem__, reverse=True)[:FILES_SHOWN]:
        print(f"  {missed[file]} missed in {file.relative_to(ROOT)}")
    return share > LEAST_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", nargs="+")
    arguments = parser.parse_args()
    files = lines_that_ran(arguments.build)
    verdicts = [report(folder, files) for folder in arguments.folders]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
