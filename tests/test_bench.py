"""The benchmark runs on small inputs, and notices a wrong result."""

import os
import sys
from pathlib import Path

import pytest

from bench.__main__ import ROWS, main
from bench.library import Library

BUILD = os.environ.get("SPOTWELD_BUILD", str(Path(__file__).parent.parent / "build"))


@pytest.fixture
def run_bench(monkeypatch, capsys):
    for heavy_peer in ("tiledbsoma", "polars", "duckdb"):
        monkeypatch.setitem(sys.modules, heavy_peer, None)

    def run(*rows):
        monkeypatch.setattr(sys, "argv", ["bench", "--build", BUILD, "--scale", "0.002", *rows])
        return main(), capsys.readouterr()

    return run


def test_every_row_agrees_with_a_peer(run_bench):
    status, printed = run_bench()
    assert status == 0, printed.err
    table = [line.strip("| ").split(" | ") for line in printed.out.splitlines() if line.startswith("| ")][1:]
    assert [cells[0] for cells in table] == [row.name for row in ROWS]
    assert "none" not in [cells[2] for cells in table]
    assert "Polars skipped" in printed.out


@pytest.mark.parametrize(
    ("row", "method", "spoil"),
    [
        ("reindex-dense", "reindex", lambda positions: positions[::-1]),
        ("csr-tiled", "accumulate", lambda matrix: [matrix[0], matrix[1], matrix[2][::-1]]),
        ("minhash-short", "minhash", lambda signatures: signatures[::-1]),
        ("crop", "crop", lambda ranges: [ranges[0], ranges[1], ranges[2] + 1]),
        ("q6", "q6", lambda total: total + 1),
        ("group-10m", "run", lambda columns: [columns[0], columns[1] + 1]),
        ("chain", "chain", lambda numbers: numbers + 1),
        ("sort", "run", lambda columns: [columns[0], columns[1][::-1]]),
    ],
)
def test_a_wrong_result_fails_the_run(run_bench, monkeypatch, row, method, spoil):
    correct = getattr(Library, method)
    monkeypatch.setattr(Library, method, lambda *args, **named: spoil(correct(*args, **named)))
    status, printed = run_bench(row)
    assert status == 1
    assert f"{row}: our result differs" in printed.err
