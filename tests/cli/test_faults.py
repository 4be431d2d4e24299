"""A write that fails or is interrupted leaves the old output or the new, and nothing else."""

import ctypes
import os
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from cli_support import random_matrix

MILLION = "map(rangeiter(0L, 1000000L, 1L), |i| i * i)"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.mark.parametrize("line", ["--help", "--version", "run -e 1", "explain -e 1", "csr m.mtx --json"])
def test_a_full_standard_output_gives_status_1(cli, line):
    cli.write_matrix("m.mtx", random_matrix((3, 3), 4))
    with Path("/dev/full").open("w") as full:
        assert "cannot write to standard output" in cli.error(1, *line.split(), stdout=full)


def test_a_closed_pipe_gives_status_1(cli):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert "cannot write to standard output" in cli.error(1, "run", "-e", MILLION, stdout=pipe)


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize("command", ["csr", "minhash"])
@pytest.mark.parametrize(
    ("line", "before_start", "message"),
    [
        ("absent.mtx", None, "absent.mtx"),
        ("short.mtx", None, "short.mtx"),
        ("m.mtx --memory-limit 100", None, "memory limit"),
        ("m.mtx", limit_file_size, "old"),
    ],
)
def test_a_failed_run_leaves_the_old_output(cli, command, line, before_start, message):
    cli.write_matrix("m.mtx", random_matrix((20, 20), 300))
    cli.write_lines("short.mtx", ["%%MatrixMarket matrix coordinate real general", "2 2 2", "1 1 1"])
    cli.write_lines("old", ["precious"])
    files = set(cli.folder.iterdir())
    assert message in cli.error(1, command, *line.split(), "-o", "old", preexec_fn=before_start)
    assert (cli.folder / "old").read_text() == "precious\n"
    assert set(cli.folder.iterdir()) == files


def obey_permissions():
    """Root too."""
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)


@pytest.mark.parametrize(
    "line", ["csr m.mtx -o shut/old", "minhash m.mtx -o shut/old", "dedup m.mtx -o shut/new"]
)
def test_a_read_only_folder_is_named_and_keeps_its_file(cli, line):
    cli.write_matrix("m.mtx", random_matrix((3, 3), 4))
    folder = cli.folder / "shut"
    folder.mkdir()
    cli.write_lines("shut/old", ["precious"])
    folder.chmod(0o555)
    error = cli.error(1, *line.split(), preexec_fn=obey_permissions)
    assert f"{line.split()[-1]}: cannot create: Permission denied" in error
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("old", "precious\n")]


@pytest.mark.parametrize("command", ["csr", "minhash"])
def test_a_full_device_is_named(cli, command):
    cli.write_matrix("m.mtx", random_matrix((3, 3), 4))
    assert "/dev/full: cannot write: No space left" in cli.error(1, command, "m.mtx", "-o", "/dev/full")


def signal_while_writing(cli, line, number, before_start=None):
    """Gives the exit status and the messages. The command is stopped meanwhile, lest it finish."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "preexec_fn": before_start}
    with subprocess.Popen([cli.path, *line.split()], cwd=cli.folder, **options) as process:
        while True:
            process.send_signal(signal.SIGSTOP)
            assert process.poll() is None, "it was never seen to write"
            if any(cli.folder.glob(".spotweld-*")):
                break
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        return process.wait(), process.stderr.read()


def write_tall_matrix(cli):
    cli.write_lines("m.mtx", ["%%MatrixMarket matrix coordinate real general", "200000 1 1", "1 1 1"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_write_leaves_the_old_file(cli, number):
    write_tall_matrix(cli)
    cli.write_lines("old", ["precious"])
    usual = partial(signal.signal, number, signal.SIG_DFL)
    assert signal_while_writing(cli, "minhash m.mtx -o old", number, usual) == (-number, b"")
    assert sorted(file.name for file in cli.folder.iterdir()) == ["m.mtx", "old"]
    old = cli.folder / "old"
    assert old.read_bytes() == b"precious\n" or np.load(old).shape == (200000, 128, 2)


def test_a_signal_that_is_ignored_stays_so(cli):
    write_tall_matrix(cli)
    ignore = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    assert signal_while_writing(cli, "minhash m.mtx -o new", signal.SIGHUP, ignore) == (0, b"")
    assert np.load(cli.folder / "new").shape == (200000, 128, 2)


def test_an_interrupted_copy_leaves_no_part_of_a_folder(cli):
    (cli.folder / "texts").mkdir()
    for number in range(5000):
        cli.write_lines(f"texts/{number}", [number])
    assert signal_while_writing(cli, "dedup texts -o kept", signal.SIGTERM) == (-signal.SIGTERM, b"")
    sizes = {folder.name: len(list(folder.iterdir())) for folder in cli.folder.iterdir()}
    assert sizes in ({"texts": 5000}, {"texts": 5000, "kept": 5000})


@pytest.mark.parametrize(
    "line",
    [
        "csr m.mtx -o m.mtx",
        "csr m.mtx -o link",
        "csr - -o m.mtx",
        "csr m.mtx --cols ids -o ids",
        "csr tenx -o tenx/barcodes.tsv",
        "minhash tenx -o tenx/matrix.mtx",
    ],
)
def test_an_output_never_replaces_an_input(cli, line):
    cli.write_matrix("m.mtx", random_matrix((2, 2), 4))
    cli.write_10x("tenx", random_matrix((2, 2), 4), ["f", "g"], ["a", "b"])
    cli.write_lines("ids", [1])
    (cli.folder / "link").symlink_to("m.mtx")
    output = cli.folder / line.split()[-1]
    before = output.read_bytes()
    with (cli.folder / "m.mtx").open() as matrix:
        assert "would replace an input" in cli.error(2, *line.split(), stdin=matrix)
    assert output.read_bytes() == before


def test_an_old_output_in_the_input_folder_is_replaced(cli):
    cli.write_10x("tenx", random_matrix((2, 2), 4), ["f", "g"], ["a", "b"])
    cli.output("csr", "tenx", "-o", cli.write_lines("tenx/m.npz", ["old"]))
    assert np.load(cli.folder / "tenx/m.npz")["shape"].tolist() == [2, 2]
