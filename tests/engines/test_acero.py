"""The example node gives what Acero's own nodes do."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("SPOTWELD_BUILD", Path(__file__).resolve().parents[2] / "build"))
EXAMPLE = BUILD / "examples/acero/acero"


@pytest.mark.skipif(not EXAMPLE.is_file(), reason="the build has no Arrow; see SPOTWELD_ARROW")
def test_each_query_agrees():
    done = subprocess.run([EXAMPLE], capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.split(",")[-2].split(": ")[-1] for line in done.stdout.splitlines()] == [
        "1 row(s)",
        "155 row(s)",
        "1 row(s)",
        "0 row(s)",
    ]
