"""`spotweld dedup` on folders of shards as they are published: with other files, and with odd records."""

import gzip
import json
import lzma
import os

import pyarrow as pa
import pyarrow.parquet
import pytest
from dedup_support import ONE, OTHER, dedup, files_in, json_lines, members, write

LICENCE = "Permission is hereby granted, free of charge, to any person obtaining a copy"


def reasons(result):
    return {one["path"]: one["reason"] for one in result["skipped"]}


@pytest.mark.parametrize("shard", ["part.jsonl", "deep/er/part.json.gz", "part-00000"])
def test_files_beside_shards_are_copied_and_not_judged(cli, shard):
    others = {
        "a/LICENSE": LICENCE,
        "b/LICENSE": LICENCE,
        "README.md": ONE,
        "info.json": '{"rows": 2}',
        "c.png": "\0",
    }
    for name, text in others.items():
        write(cli, f"in/{name}", text)
    (cli.folder / "in/c").mkdir()
    (cli.folder / "in/c/LICENSE").symlink_to("../a/LICENSE")
    os.link(cli.folder / "in/b/LICENSE", cli.folder / "in/c/COPYING")
    others |= {"c/LICENSE": LICENCE, "c/COPYING": LICENCE}
    pack, unpack = (gzip.compress, gzip.decompress) if shard.endswith(".gz") else (bytes, bytes)
    write(cli, f"in/{shard}", pack(json_lines([ONE, ONE]).encode()))

    result = dedup(cli, "in", "-o", "out")
    assert (result["documents"], members(result, "line")) == (2, [[1, 2]])
    assert reasons(result) == {f"in/{name}": "beside_shards" for name in others} | {"in/c.png": "not_text"}
    written = files_in(cli.folder / "out")
    assert unpack(written.pop(shard)).decode() == json_lines([ONE])
    assert written == {name: text.encode() for name, text in others.items()}
    assert "skipped 6 other files beside the shards" in cli.call("dedup", "in").stderr


def test_a_named_file_and_a_folder_without_shards_are_judged(cli):
    write(cli, "in/sub/part.jsonl", json_lines([ONE]))
    for name in ("in/named.txt", "in/other.txt", "notes/a.txt"):
        write(cli, name, ONE)
    result = dedup(cli, "in/named.txt", "in/sub", "in", "notes", "-o", "out")
    assert members(result, "path") == [["in/named.txt", "in/sub/part.jsonl", "notes/a.txt"]]
    assert files_in(cli.folder / "out").keys() == {"in/named.txt", "in/other.txt", "in/sub/part.jsonl"}


@pytest.mark.parametrize("order", [1, -1])
def test_what_is_named_inside_a_folder_of_shards_is_judged(cli, order):
    write(cli, "in/part.jsonl", json_lines([ONE]))
    write(cli, "in/old.zip", b"PK\3\4")
    for name in ("in/named.txt", "in/other.txt", "in/notes/a.txt"):
        write(cli, name, ONE)
    (group,) = members(dedup(cli, *["in", "in/notes", "in/named.txt"][::order]), "path")
    assert sorted(group) == ["in/named.txt", "in/notes/a.txt", "in/part.jsonl"]


def parquet_bytes():
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(pa.table({"text": [ONE, ONE]}), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("data/train-0.parquet", parquet_bytes(), "cannot read parquet files"),
        ("part-0.snappy.PARQUET", parquet_bytes(), "cannot read parquet files"),
        ("t.parquet.gzip", parquet_bytes(), "cannot read parquet files"),
        ("part0.xz", lzma.compress(b"{}"), "most of the input lies in archives"),
        ("train-000.tar.gz", gzip.compress(bytes(100_000)), "most of the input lies in archives"),
        ("t.json.snappy", b'\x10{"text": "a"}', "cannot read snappy files"),
        ("000000_0", parquet_bytes(), "cannot read parquet files"),
        ("data-0.arrow", b"\xff\xff\xff\xff\0", "cannot read arrow files"),
        ("a.jsonl.xz", lzma.compress(b"{}"), "cannot read xz files"),
        ("a.json.xz", lzma.compress(b"{}"), "cannot read xz files"),
        ("a.txt.xz", lzma.compress(b"text"), "cannot read xz files"),
        ("a.jsonl.lz4", b"\4\x22\x4d\x18\0", "cannot read lz4 files"),
        ("a.json", bytes(100), "this is not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_shard_that_cannot_be_read_is_an_error(cli, name, contents, message):
    write(cli, "in/README.md", ONE)
    write(cli, f"in/{name}", contents)
    assert f"in/{name}: {message}" in cli.error(1, "dedup", "in", "-o", "out")
    assert not (cli.folder / "out").exists()


def test_a_named_binary_file_and_a_missing_shard_are_errors(cli):
    write(cli, "in/a.jsonl", json_lines([ONE]))
    assert "b.bin: this is not text" in cli.error(1, "dedup", "in", write(cli, "b.bin", b"\0\0\0"))
    (cli.folder / "in/b.jsonl").symlink_to("../blobs/absent")
    assert "in/b.jsonl: cannot read this shard" in cli.error(1, "dedup", "in")


WITHOUT_TEXT = [b'{"id": 1, "body": "a"}', b'{"text": 7}', b'{"text": ["a"]}', b'{"text": {"a": 1}}', b"{}"]
WITHOUT_TEXT += [b'{"text": true}', b'{"text": -Infinity}', b'["a", NaN]', b"null", b"7", b'"\\ud800"']


@pytest.mark.parametrize("place", [0, 3000])
def test_records_without_text_are_kept_and_counted(cli, place):
    assert [json.loads(line) for line in WITHOUT_TEXT]
    good = json_lines(f"text number {number}" for number in range(3000)).encode().splitlines()
    kept = [*good[:place], *WITHOUT_TEXT * 2, *good[place:]]
    write(cli, "a.jsonl", b"\n".join([*kept, good[0]]))
    result = dedup(cli, "a.jsonl", "-o", "out")
    assert result["duplicates"] == 1
    assert result["skipped"] == [
        {"path": "a.jsonl", "reason": "no_text", "first_line": place + 1, "lines": 22}
    ]
    assert (cli.folder / "out/a.jsonl").read_bytes().splitlines() == kept
    assert f"kept 22 records with no text: a.jsonl:{place + 1}," in cli.call("dedup", "a.jsonl").stderr


@pytest.mark.parametrize(
    "odd",
    [
        rb'{"id": 1, "text": "TEXT \ud83d"}',
        rb'{"id": 1, "text": "TEXT \ude00\ud83d\ud83d\ude00\\ud83d"}',
        b'{"id": 1, "text": "TEXT \xed\xa0\xbd"}',
        rb'{"\ud800": 1, "id": "\udc00", "text": "TEXT"}',
        rb'{"id": 1, "text": "TEXT \u0000"}',
        b'{"id": 1, "text": "first", "text": "TEXT"}',
        b'{"id": null, "text": "TEXT"}',
        b'{"id": [1], "text": "TEXT"}',
        b'{"id": NaN, "text": "TEXT"}',
        b'{"text": "TEXT"}',
        b'{"id": ' + b"9" * 400 + b', "n": 1e999, "text": "TEXT"}',
        b'{"deep": ' + b"[" * 500 + b"]" * 500 + b', "id": 1, "text": "TEXT"}',
    ],
    ids=lambda line: ascii(line[:40]),
)
def test_other_odd_records_are_judged(cli, odd):
    line = odd.replace(b"TEXT", ONE.encode())
    assert json.loads(line)["text"].startswith(ONE)
    write(cli, "a.jsonl", json_lines([OTHER, ONE]).encode() + line + b'\n{"id": 3, "text": NaN}')
    result = dedup(cli, "a.jsonl", "--id-field", "id")
    assert (members(result, "line"), result["skipped"]) == ([[2, 3]], [])


@pytest.mark.parametrize("lines", [1, 5000])
def test_a_shard_in_which_no_record_has_a_field_is_refused(cli, lines):
    write(cli, "in/a.jsonl", '{"text": "a", "url": "u", "n": "1"}')
    write(cli, "in/b.jsonl", '{"id": 1, "text": "a", "n": 7}\n' * lines)
    for options, message in [
        (["--field", "url"], "there is no field 'url'; the object has 'id', 'text', 'n'"),
        (["--field", "n"], "the field 'n' must be a string, but starts with '7'"),
        (["--id-field", "url"], "there is no field 'url'"),
    ]:
        assert f"in/b.jsonl: line 1: {message}" in cli.error(1, "dedup", "in", *options)
