"""What all commands share: help, options, exit statuses and the handling of output."""

import os
import re

import pytest
from cli_support import NO_DRIVER

SQUARES = "|v: vec[f64]| sum(map(v, |x| x * x))"
MILLION = "map(rangeiter(0L, 1000000L, 1L), |i| i * i)"


def test_version(cli):
    assert re.fullmatch(r"spotweld \d+\.\d+\.\d+\n", cli.output("--version"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command is needed"),
        ("frobnicate", "frobnicate"),
        ("run", "run needs a program"),
        ("run -e 1 --fast", "--fast"),
        ("run -e 1 --device tpu", "--device: expected cpu, cuda, auto or interpreter, but got 'tpu'"),
        ("run -e 1 --gpus 0,1", "--gpus: expected a mask with bit i for GPU i"),
        ("run -e 1 --gpu-memory-limit lots", "--gpu-memory-limit: expected a size"),
        ("run -e 1 --threads -1", "--threads: expected a whole number"),
        ("run -e 1 --threads 100000", "threads is 100000"),
        ("run -e 1 --vector-bits 100", "128, 256 or 512"),
        ("run -e 1 --passes cse,magic", "there is no pass 'magic'"),
        ("run -e 1 --memory-limit lots", "--memory-limit: expected a size"),
        ("run -e 1 --memory-limit 4XB", "'4XB'"),
        ("run -e 1 --memory-limit=-1GB", "'-1GB'"),
        ("run -e 1 --memory-limit 1e30", "'1e30'"),
        ("run -e 1 --set weld.threads", "--set: expected KEY=VALUE, but got 'weld.threads'"),
        ("run -e 1 --set weld.thread=1", "there is no key 'weld.thread'"),
        ("run -e 1 --set weld.threads=two", "--set: weld.threads: expected a whole number"),
        ("explain", "explain needs one program"),
        ("explain a.weld -e 1", "explain needs one program"),
        ("csr", "INPUT"),
        ("csr - --rows -", "only one of"),
        ("dedup", "PATH"),
        ("dedup a.txt --threshold 80", "--threshold: expected a number from 0 to 1"),
        ("dedup a.txt --shingle-size 0", "--shingle-size: expected a whole number from 1"),
        ("dedup a.txt -o -", "--output: expected a folder"),
        ("minhash m.mtx", "--output"),
        ("minhash m.mtx -o s.npy --samples 0", "--samples: expected a whole number from 1"),
        ("minhash m.mtx -o s.npy --seed 4294967296", "--seed: expected a whole number from 0 to 4294967295"),
    ],
)
def test_a_bad_command_gives_status_2(cli, line, message):
    assert message in cli.error(2, *line.split())


@pytest.mark.parametrize("line", ["--device cuda run", "run --device=cuda", "run --set spotweld.device=cuda"])
def test_cuda_needs_a_driver_wherever_the_option_stands(cli, line):
    error = cli.error(1, *line.split(), "-e", "sum([1, 2])", env=NO_DRIVER)
    assert "there is no NVIDIA driver: /absent/libcuda.so.1" in error


def test_auto_needs_no_driver(cli):
    options = ["--device", "auto", "--gpus", "all", "--gpu-memory-limit", "1GB"]
    assert cli.output("run", "-e", "sum([1, 2])", *options, env=NO_DRIVER) == "3\n"


@pytest.mark.parametrize("start", ["--device cuda run", "run --device cuda"])
def test_the_last_of_a_repeated_option_wins(cli, start):
    assert cli.output(*start.split(), "-e", "1", "--device", "cpu") == "1\n"


@pytest.mark.parametrize(
    ("size", "said"), [("4096", "4.096 kB"), ("2MB", "2 MB"), ("1.5 MiB", "1.573 MB"), ("3k", "3 kB")]
)
def test_the_memory_limit_stops_a_run(cli, size, said):
    assert f"memory limit of {said}\n" in cli.error(1, "run", "-e", MILLION, "--memory-limit", size)


@pytest.mark.parametrize(
    "line",
    [
        "run --set weld.memory.limit=2000 --set weld.llvm.optimization.level=3",
        "--set weld.memory.limit=2kB run",
        "run --set weld.memory.limit=1GB --memory-limit 2000",
        "run --memory-limit 1GB --set weld.memory.limit=2000",
        "--set weld.memory.limit=1GB run --set weld.memory.limit=2000",
    ],
)
def test_a_setting_and_its_option_are_one(cli, line):
    assert "memory limit of 2 kB\n" in cli.error(1, *line.split(), "-e", MILLION)


def test_code_is_dumped_only_when_the_settings_say_so(cli):
    run = ["run", "-e", "1", "--set", "weld.compile.dumpCodeDir=a=b"]
    cli.output(*run)
    assert list(cli.folder.iterdir()) == []
    cli.output(*run, "--set", "weld.compile.dumpCode=true")
    assert (cli.folder / "a=b/program-1.weld").is_file()


def test_the_environment_gives_the_threads_unless_the_command_does(cli):
    environment = os.environ | {"WELD_NUM_THREADS": "many"}
    assert "WELD_NUM_THREADS: expected a whole number" in cli.error(2, "run", "-e", "1", env=environment)
    assert cli.output("run", "-e", "1", "--threads", 1, env=environment) == "1\n"


@pytest.mark.parametrize("line", ["--verbose run", "run --verbose"])
def test_verbose_reports_each_phase(cli, line):
    uncached = os.environ | {"SPOTWELD_DISK_CACHE": "false"}
    done = cli.call(*line.split(), "--threads", 1, "-e", SQUARES, "v=[1, 2]", env=uncached)
    assert (done.returncode, done.stdout) == (0, "5.0\n")
    seconds = dict(re.findall(r"^spotweld: (\w+) +(\d+\.\d+) s", done.stderr, re.MULTILINE))
    assert list(seconds) == ["read", "compile", "run", "write"]
    assert float(seconds["compile"]) > 0
    assert "most threads on a loop: 1" in done.stderr


def test_the_dump_folder_gets_programs_plans_and_kernels(cli):
    cli.output("run", "-e", SQUARES, "v=[1]", "--dump-folder", "dump")
    assert {"program-1", "kernel-1"} <= {path.stem for path in (cli.folder / "dump").iterdir()}
