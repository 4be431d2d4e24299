"""Fixtures for the tests of the built `spotweld` command."""

import os
from pathlib import Path

import pytest
from cli_support import Cli

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def cli(tmp_path: Path) -> Cli:
    """The command, run in the test's own folder."""
    path = Path(os.environ.get("SPOTWELD_CLI", ROOT / "build/bin/spotweld")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: build the target spotweld_cli, or set SPOTWELD_CLI")
    return Cli(path, tmp_path)
