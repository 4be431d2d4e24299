"""What passes a limit is refused by name, in little memory and time. What stays under it works."""

import gzip
import io
import json
import os
import resource
import subprocess
import zlib

import numcodecs
import numpy as np
import pytest
import zarr
import zstandard

GIB = 1 << 30
HUGE = 10**18
BANNER = "%%MatrixMarket matrix coordinate real general"


def cap_memory_and_time():
    # A sanitizer reserves terabytes, and is slow.
    is_sanitized = "ASAN_OPTIONS" in os.environ
    if not is_sanitized:
        resource.setrlimit(resource.RLIMIT_DATA, (GIB // 2, GIB // 2))
    seconds = 100 if is_sanitized else 10
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def refusal(cli, status, *arguments):
    message = cli.error(status, *arguments, "--threads", 2, preexec_fn=cap_memory_and_time)
    assert len(message) < 2000
    return message


def lets(count, value):
    steps = "".join(f"let a{i + 1} = {value.replace('@', f'a{i}')};\n" for i in range(count))
    return f"|a0: i64| {steps} a{count}"


def macros(count, body):
    steps = "".join(f"macro m{i + 1}(x) = {body.replace('@', f'm{i}')};\n" for i in range(count))
    return f"macro m0(x) = x + x;\n{steps} |a0: i64| m{count}(a0)"


ALIASES = "type t0 = i64;" + "".join(f"type t{i + 1} = {{t{i}, t{i}}};" for i in range(60))
EMPTIES = "".join(f"let x{i} = [];" for i in range(3000))
OUTER = ",".join(f"x{i + 1}" for i in range(60))
PAIRS = ",".join(f"[{{x{i}, x{i}}}]" for i in range(60))
CHAIN = "".join(f"let u = [x{i}, {'[' * 20}x{i + 1}{']' * 20}];" for i in range(2999))
TOO_MUCH = {
    "doubled holes": (f"{EMPTIES} [{{{OUTER}}}, {{{PAIRS}}}]", "grow too large"),
    "nested holes": (f"{EMPTIES} {CHAIN} x0", "grow too large"),
    "doubled string": (f'macro d(x) = [x, x]; {"d(" * 12}"{"a" * 10**5}"{")" * 12}', "too large"),
    "brackets": ("(" * 10**6 + "1" + ")" * 10**6, "256 deep"),
    "signs": ("-" * 10**6 + "1", "256 deep"),
    "operators": ("1" + " + 1" * 10**6, "256 deep"),
    "fields": ("{1}" + ".$0" * 10**6, "256 deep"),
    "written type": ("|v: " + "vec[" * 10**5 + "i8" + "]" * 10**5 + "| v", "256 deep"),
    "nested type": (lets(10**4, "[@]"), "nests more than 512 deep"),
    "doubled type": (lets(60, "{@, @}"), "more than 100000 parts"),
    "doubled alias": (ALIASES + "|x: t60| x", "too large"),
    "doubled macro": (macros(30, "@(x) * @(x)"), "too large"),
    "deep macro": (macros(40, "@(x)"), "32 deep"),
    "size": ("[" + "1," * (3 << 20) + "1]", "more than 4 MiB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_program_past_a_limit_is_refused(cli, name):
    program, cause = TOO_MUCH[name]
    assert cause in refusal(cli, 2, "explain", cli.write_lines("program", [program]))


@pytest.mark.parametrize(
    ("program", "result"),
    [
        ("|a0: i64| " + "(" * 200 + "a0" + ")" * 200, 1),
        (lets(5000, "@ + 1L"), 5001),
        (lets(12, "[@]"), json.loads("[" * 12 + "1" + "]" * 12)),
        (macros(8, "@(x) + @(x)"), 512),
        ("|a0: i64| lookup([" + ",".join(map(str, range(50000))) + "], a0)", 1),
    ],
    ids=["brackets", "lets", "nested type", "macros", "table"],
)
def test_a_large_program_runs(cli, program, result):
    file = cli.write_lines("program", [program])
    output = cli.output("run", file, "a0=1", "--threads", 2, preexec_fn=cap_memory_and_time)
    assert json.loads(output) == result


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([BANNER, f"3 3 {HUGE}", "1 1 1"], f"line 3: the file ends after 1 of {HUGE} entries"),
        ([BANNER, f"{HUGE} 3 1", "1 1 1"], f"the {HUGE} x 3 matrix does not fit"),
        (
            [BANNER.replace("coordinate", "array"), "1000000000 1000000000", "1"],
            f"line 3: the file ends after 1 of {HUGE}",
        ),
        ([BANNER, "3 3 1", "1" * (17 << 20)], "line 3"),
    ],
    ids=["entries", "rows", "cells", "line"],
)
@pytest.mark.parametrize("command", ["csr", "minhash"])
def test_a_matrix_that_claims_too_much_is_refused(cli, command, lines, cause):
    message = refusal(cli, 1, command, cli.write_lines("m.mtx", lines), "-o", "out")
    assert f"m.mtx: {cause}" in message
    assert not (cli.folder / "out").exists()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("shape", "cause"), [((HUGE,), "truncated"), ((HUGE, HUGE), "too large")])
def test_an_array_that_claims_too_much_is_refused(cli, pack, shape, cause):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    (cli.folder / "v.npy").write_bytes(pack(file.getvalue() + bytes(80)))
    assert cause in refusal(cli, 1, "run", "-e", "|v: vec[f64]| len(v)", "v=@v.npy")


def test_an_array_of_too_many_axes_is_refused(cli):
    with (cli.folder / "v.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": True, "shape": (1,) * 65}
        )
    assert "65 axes" in refusal(cli, 1, "run", "-e", "|v: vec[u8]| len(v)", "v=@v.npy")


def test_a_list_of_ids_with_millions_of_columns_is_read_in_time(cli):
    cli.write_lines("m.mtx", [BANNER, "3 3 1", "2 1 1"])
    cli.write_lines("ids", ["2" + "," * (8 << 20) + '"x"', "3"])
    output = cli.output(
        "csr", "m.mtx", "--rows", "ids", "--json", "--threads", 2, preexec_fn=cap_memory_and_time
    )
    assert json.loads(output)["shape"] == [2, 3]


def test_a_packed_line_without_end_is_refused(cli):
    (cli.folder / "m.mtx").write_bytes(gzip.compress(b"1" * (1 << 24)) * 1000)
    assert "m.mtx: line 1" in refusal(cli, 1, "csr", "m.mtx")


def test_a_minhash_table_past_the_memory_limit_is_refused(cli):
    cli.write_lines("m.mtx", [BANNER, "1 1000000000 1", "1 1 1"])
    message = refusal(cli, 1, "minhash", "m.mtx", "-o", "out", "--memory-limit", "100GB")
    assert "1000000000 columns and 128 samples take 1536000000000 bytes" in message


def zarr_refusal(cli):
    """Of the array in the folder `a`."""
    request = json.dumps({"action": "read", "array": "a", "selection": []})
    options = {"capture_output": True, "text": True, "check": True, "preexec_fn": cap_memory_and_time}
    environment = os.environ | {"WELD_NUM_THREADS": "2"}
    done = subprocess.run(
        [cli.path.with_name("spotweld_zarr")], input=request, cwd=cli.folder, env=environment, **options
    )
    return json.loads(done.stdout)["error"]


def test_an_array_of_too_many_fields_is_refused(cli):
    metadata = {"zarr_format": 2, "shape": [1], "chunks": [1], "order": "C", "fill_value": None}
    fields = [[f"f{number}", "|u1"] for number in range(200_000)]
    (cli.folder / "a").mkdir()
    (cli.folder / "a/.zarray").write_text(json.dumps(metadata | {"dtype": fields}))
    assert "more than 10000 fields" in zarr_refusal(cli)


def zeros_through(stream, size):
    block = bytes(1 << 20)
    return b"".join(stream.compress(block) for _ in range(size >> 20)) + stream.flush()


def blosc_that_claims(size):
    packed = numcodecs.Blosc().encode(bytes(1 << 20))
    return packed[:4] + size.to_bytes(4, "little") + packed[8:]


BOMBS = {
    "zstd": (numcodecs.Zstd(), lambda: zeros_through(zstandard.ZstdCompressor().compressobj(), GIB)),
    "zlib": (numcodecs.Zlib(), lambda: zeros_through(zlib.compressobj(1), GIB * 5 // 8)),
    "blosc": (numcodecs.Blosc(), lambda: blosc_that_claims(GIB)),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_chunk_that_inflates_past_its_size_is_refused(cli, name):
    compressor, make_chunk = BOMBS[name]
    zarr.create_array(
        cli.folder / "a",
        shape=(1 << 22,),
        chunks=(1 << 22,),
        dtype="u1",
        zarr_format=2,
        compressors=compressor,
    )
    (cli.folder / "a/0").write_bytes(make_chunk())
    message = zarr_refusal(cli)
    assert "a/0" in message
    assert str(1 << 22) in message
