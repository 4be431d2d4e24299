"""scripts/pack-gpu makes an archive that stands alone, and scripts/check-gpu reports what happens to it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SPOTWELD_BUILD", ROOT / "build")).resolve()
BINARIES = ("tests/spotweld_tests", "bin/spotweld", "bench/libspotweld_bench.so")
PASSING_TEST = "echo '[ RUN      ] A.B'; echo '[       OK ] A.B (0 ms)'; echo '[  PASSED  ] 1 test.'"
SANITIZER = 'while [ "${1#--}" != "$1" ]; do shift 2; done; "$@"'
CLEAN_SANITIZER = f'{SANITIZER}; echo "========= ERROR SUMMARY: 0 errors"'


def run(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


def check_gpu(archive, logs, *arguments, **environment):
    script = ROOT / "scripts/check-gpu"
    return run(sys.executable, script, "--archive", archive, "--logs", logs, *arguments, **environment)


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH={os.defpath}\n{body}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "spotweld.tar.xz"
    packing = run(ROOT / "scripts/pack-gpu", "--build", BUILD, "--output", path)
    assert packing.returncode == 0, packing.stderr
    return path


@pytest.fixture
def check_scripts(tmp_path):
    """Runs check-gpu with shell scripts in place of the binaries and of compute-sanitizer."""

    def check(*arguments, tests=PASSING_TEST, sanitizer=CLEAN_SANITIZER):
        write_script(tmp_path / "files/bin/spotweld", "echo 14")
        write_script(tmp_path / "files/tests/spotweld_tests", tests)
        if sanitizer:
            write_script(tmp_path / "bin/compute-sanitizer", sanitizer)
        archive = shutil.make_archive(tmp_path / "scripts", "xztar", tmp_path / "files")
        return check_gpu(archive, tmp_path / "logs", *arguments, PATH=tmp_path, CUDA_HOME=tmp_path)

    return check


def test_only_glibc_comes_from_outside_the_archive(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    for binary in BINARIES:
        found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", tmp_path / binary).stdout))
        outside = {name for name, path in found.items() if not path.startswith(str(tmp_path))}
        assert "libstdc++.so.6" in found
        assert outside == {"libc.so.6", "libm.so.6", "libresolv.so.2"}


def test_the_packed_binaries_run_kernels(archive, tmp_path):
    stand_in = BUILD / "tests/libspotweld_standin.so"
    arguments = ("differential", "--programs", "3")
    done = check_gpu(archive, tmp_path, *arguments, SPOTWELD_CUDA_DRIVER=stand_in, SPOTWELD_NVRTC=stand_in)
    assert done.returncode == 0, done.stdout
    assert f"The driver is {stand_in}" in done.stdout
    assert "differential: passed, 1 ok" in done.stdout
    assert "seeds 0 to 2" in (tmp_path / "differential.log").read_text()


def test_with_no_gpu_it_says_so_and_stops(archive, tmp_path):
    done = check_gpu(archive, tmp_path, SPOTWELD_CUDA_DRIVER=tmp_path / "libcuda.so.1")
    assert done.returncode == 1
    assert re.search("probe: FAILED.*NVIDIA driver.*No kernel was seen to run", done.stdout, re.DOTALL)
    assert sorted(log.name for log in tmp_path.iterdir()) == ["probe.log", "summary.log"]


def test_packing_refuses_a_missing_binary_and_too_large_an_archive(tmp_path):
    command = (ROOT / "scripts/pack-gpu", "--build", tmp_path, "--output", tmp_path / "out", "--limit", "0")
    assert "tests/spotweld_tests has not been built" in run(*command).stderr
    for binary in BINARIES:
        (tmp_path / binary).parent.mkdir()
        shutil.copy("/bin/true", tmp_path / binary)
    done = run(*command)
    assert done.returncode == 1
    assert "must be under 0 MB" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_broken_archive_is_refused(archive, tmp_path):
    (tmp_path / "cut").write_bytes(archive.read_bytes()[:100_000])
    for name in ("cut", "absent"):
        done = check_gpu(tmp_path / name, tmp_path)
        assert done.returncode == 1
        assert done.stderr.startswith(f"check-gpu: cannot unpack {tmp_path / name}")


def test_the_sanitizer_is_given_tests_that_exist(check_scripts, tmp_path):
    assert check_scripts("memcheck", "racecheck").returncode == 0
    logs = (tmp_path / "logs/memcheck.log").read_text() + (tmp_path / "logs/racecheck.log").read_text()
    for names in set(re.findall(r"--gtest_filter=([^']+)", logs)):
        for name in re.split("[:-]", names):
            listing = run(BUILD / "tests/spotweld_tests", "--gtest_list_tests", f"--gtest_filter={name}")
            assert "\n  " in listing.stdout, name
    assert "GpuSchedules" in logs


def test_every_shard_and_seed_runs_once(check_scripts, tmp_path):
    tell = 'echo "$SPOTWELD_TEST_GPU $GTEST_SHARD_INDEX/$GTEST_TOTAL_SHARDS"'
    tell += '; echo "from $SPOTWELD_DIFFERENTIAL_SEED: $SPOTWELD_DIFFERENTIAL_PROGRAMS"'
    phases = ("suite", "differential", "memcheck", "racecheck", "synccheck")
    done = check_scripts(*phases, "--programs", "120", tests=f"{tell}; {PASSING_TEST}")
    assert done.returncode == 0, done.stdout
    assert re.findall(r"^(\w+): passed", done.stdout, re.MULTILINE) == ["probe", *phases]
    shards = re.findall(r"^real (\d+)/(\d+)$", (tmp_path / "logs/suite.log").read_text(), re.MULTILINE)
    assert sorted(int(index) for index, _ in shards) == list(range(int(shards[0][1])))
    seeds = re.findall(r"from (\d+: \d+)", (tmp_path / "logs/differential.log").read_text())
    assert set(seeds) == {"0: 50", "50: 50", "100: 20"}


@pytest.mark.parametrize(
    ("phase", "scripts", "expected"),
    [
        ("suite", {"tests": "echo '[  FAILED  ] A.B, where x = 1 (0 ms)'; exit 1"}, r"FAILED.*\n +A.B\n"),
        ("suite", {"tests": "echo '[ RUN      ] A.B'; exit 134"}, r"FAILED.*\n +A.B ended its process"),
        ("suite", {"tests": "echo '[  PASSED  ] 0 tests.'"}, r"FAILED.*\n.* 0 tests"),
        ("memcheck", {"sanitizer": None}, "NOT RUN: compute-sanitizer is neither"),
        (
            "racecheck",
            {"sanitizer": f'{SANITIZER}; echo "========= RACECHECK SUMMARY: 1 hazard displayed"'},
            r"FAILED.*\n +RACECHECK SUMMARY: 1 hazard",
        ),
        ("bench", {}, "FAILED"),
    ],
)
def test_a_phase_that_goes_wrong_fails_the_run(check_scripts, phase, scripts, expected):
    done = check_scripts(phase, **scripts)
    assert done.returncode == 1
    assert re.search(f"\n{phase}: {expected}", done.stdout), done.stdout


def test_a_phase_that_hangs_is_stopped_and_the_next_runs(check_scripts):
    hang = """case $1 in *=-*) echo '[ RUN      ] A.Hangs'; sleep 600;; esac"""
    done = check_scripts("suite", "memcheck", "--seconds", "8", tests=f"{hang}; {PASSING_TEST}")
    assert done.returncode == 1
    assert re.search(r"suite: TIMED OUT.*\n +A.Hangs was stopped\nmemcheck: passed", done.stdout), done.stdout
