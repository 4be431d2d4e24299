"""The benchmark runs on small inputs, and notices a wrong result."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bench import cores, extension, gpu, growth, memory, sparse, spill, tables, tpch
from bench.__main__ import GPU_ROWS, ROWS, main
from bench.library import Library, NotBuiltError
from bench.race import MismatchError, Peer, Race
from bench.report import Line
from bench.rows import haversine, minhash

BUILD = os.environ.get("SPOTWELD_BUILD", str(Path(__file__).parent.parent / "build"))


@pytest.fixture
def run_bench(monkeypatch, capsys):
    for heavy_peer in ("tiledbsoma", "polars", "tensorstore"):
        monkeypatch.setitem(sys.modules, heavy_peer, None)

    monkeypatch.setattr(haversine, "RUNS", 1)

    def run(*rows):
        monkeypatch.setattr(sys, "argv", ["bench", "--build", BUILD, "--scale", "0.002", *rows])
        return main(), capsys.readouterr()

    return run


@pytest.fixture
def run_gpu_bench(run_bench, monkeypatch):
    for name in ("SPOTWELD_CUDA_DRIVER", "SPOTWELD_NVRTC"):
        monkeypatch.setenv(name, str(Path(BUILD, "tests/libspotweld_standin.so").resolve()))
    monkeypatch.syspath_prepend(Path(__file__).parent / "support/numpy_cupy")
    monkeypatch.setattr(gpu, "RUNS", 1)
    monkeypatch.setattr(minhash, "LONG", replace(minhash.LONG, rows=100_000, row_length=200))
    yield lambda *rows: run_bench("--gpu", "--scale", "0.00005", *rows)
    sys.modules.pop("cupy", None)


def table_in(text):
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")][1:]


def test_every_row_agrees_with_a_peer(run_bench):
    status, printed = run_bench()
    assert status == 0, printed.err
    table = table_in(printed.out)
    unbuilt = [row.name for row in ROWS if f"{row.name} skipped: " in printed.err]
    assert all(row.startswith(("duckdb-", "acero", "gandiva", "first-batch-")) for row in unbuilt)
    assert [cells[0] for cells in table] == [row.name for row in ROWS if row.name not in unbuilt]
    assert "none" not in [cells[2] for cells in table]
    assert "Polars skipped" in printed.out


def test_every_job_on_tables_agrees_with_its_peers(run_bench):
    status, printed = run_bench("--tables")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)[:-1]] == [job.name for job in tables.ROWS]


def test_every_job_on_a_sparse_matrix_agrees_with_scipy(run_bench):
    status, printed = run_bench("--sparse")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)[:-1]] == [job.name for job in sparse.ROWS]


def test_the_single_cell_analysis_runs_under_its_limit(run_bench):
    status, printed = run_bench("--single-cell", "ten-times")
    assert status == 0, printed.err
    assert "2,000 cells" in printed.out
    assert "spills 0.00 MiB" in printed.out


def test_every_job_of_the_extension_agrees_with_duckdb(run_bench):
    try:
        status, printed = run_bench("--extension")
    except NotBuiltError:
        pytest.skip("the build has no extension; see SPOTWELD_DUCKDB")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)[:-1]] == [job.name for job in extension.ROWS]


def test_a_wrong_table_is_noticed(run_bench, monkeypatch):
    monkeypatch.setattr(tables, "ROWS", (replace(tables.ROWS[0], sql="FROM sales WHERE price < 31"),))
    with pytest.raises(MismatchError, match="DuckDB"):
        run_bench("--tables")


@pytest.mark.parametrize(
    ("row", "method", "spoil"),
    [
        ("reindex-dense", "reindex", lambda positions: positions[::-1]),
        ("csr-tiled", "accumulate", lambda matrix: [matrix[0], matrix[1], matrix[2][::-1]]),
        ("minhash-short", "minhash", lambda signatures: signatures[::-1]),
        ("texts", "sign_texts", lambda signatures: signatures * 0),
        ("crop", "crop", lambda ranges: [ranges[0], ranges[1], ranges[2] + 1]),
        ("q6", "q6", lambda total: total + 1),
        ("chunked-read-small", "zarr_read", lambda values: values + 1),
        ("q1", "run", lambda columns: [*columns[:-1], columns[-1] + 1]),
        ("haversine", "haversine", lambda distances: distances * 1.000001),
        ("small-call", "small_calls", lambda total: total + 1),
        ("parse", "read_matrix", lambda entries: [*entries[:2], entries[2][::-1]]),
        ("end-to-end", "pipeline", lambda words: words + 1),
        ("zipf-matvec", "matvec", lambda product: product[::-1]),
        ("nulls-q6", "call", lambda columns: [columns[0] + 1]),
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


def test_a_write_that_stores_nothing_fails_the_run(run_bench, monkeypatch):
    monkeypatch.setattr(Library, "zarr_write", lambda *_: None)
    status, printed = run_bench("chunked-write-small")
    assert status == 1
    assert "our result differs" in printed.err


def test_every_memory_row_runs(run_bench):
    status, printed = run_bench("--memory")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)] == [row.name for row in memory.ROWS]


def test_every_growth_row_runs(run_bench):
    status, printed = run_bench("--growth", "--scale", "0.0005")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)] == [row.name for row in growth.ROWS]


def test_every_spill_row_spills(run_bench):
    status, printed = run_bench("--spill", "--scale", "0.02")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out) if float(cells[-1]) > 0] == [
        row.name for row in spill.ROWS
    ]


def test_the_tpch_rows_are_chosen_by_name_and_have_a_mean(run_bench):
    status, printed = run_bench("--tpch", "q1", "q13")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)] == ["q1", "q13", "geometric mean"]
    assert len(tpch.ROWS) == 22


def test_every_cores_row_runs(run_bench):
    status, printed = run_bench("--cores")
    assert status == 0, printed.err
    assert [cells[0] for cells in table_in(printed.out)] == [row.name for row in cores.ROWS]


def test_each_kind_of_peer_has_its_target():
    peers = [Peer("slow", 31), Peer("fast", 29), Peer("own", 59, must_reach=6)]
    peers += [Peer("near", 9.2, is_packaged=False), Peer("far", 9, is_packaged=False)]
    assert Line("row", 3, Race(10, peers)).misses() == ["fast", "own", "far"]


def test_the_peak_counts_memory_that_is_freed_again():
    size = 64 * memory.MEGABYTE
    peak, length = memory.peak_during(lambda: len(b"x" * size))
    assert length == size
    assert 0.9 * size < peak < 1.5 * size


def test_every_gpu_row_agrees_with_a_peer(run_gpu_bench):
    status, printed = run_gpu_bench()
    assert status == 0, printed.err
    table = table_in(printed.out)
    assert [cells[0] for cells in table] == [row.name for row in GPU_ROWS]
    assert "none" not in [cells[2] for cells in table]
    assert {line.split(":")[0] for line in printed.out.splitlines() if "MB to the GPU" in line} <= {
        "- minhash-long"
    }


def test_a_wrong_result_fails_each_gpu_row(run_gpu_bench, monkeypatch):
    def spoiled(correct):
        return lambda *args, **named: [array + 1 for array in correct(*args, **named)]

    for method in ("fetch", "run"):
        monkeypatch.setattr(Library, method, spoiled(getattr(Library, method)))
    status, printed = run_gpu_bench()
    assert status == 1
    assert [row.name for row in GPU_ROWS if f"\n{row.name}: our result differs" not in printed.err] == []


@pytest.mark.parametrize(
    ("remove", "message"),
    [
        (lambda patch: patch.setitem(sys.modules, "cupy", None), "CuPy cannot be imported"),
        (lambda patch: patch.delenv("SPOTWELD_CUDA_DRIVER"), "CuPy finds no GPU"),
        (lambda patch: patch.setenv("SPOTWELD_NVRTC", "/absent/libnvrtc.so"), "map: cuda: NVRTC cannot be"),
    ],
)
def test_the_gpu_rows_say_what_is_missing(run_gpu_bench, monkeypatch, remove, message):
    remove(monkeypatch)
    status, printed = run_gpu_bench("map")
    assert status == 1
    assert message in printed.err
    assert table_in(printed.out) == []
