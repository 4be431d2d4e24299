"""`spotweld dedup`, against exact similarities, and on the files that users have."""

import bz2
import gzip
import json
import os
import pty
import random
import re
import resource
from pathlib import Path

import brute_force
import numpy as np
import pytest
import zstandard
from cli_support import Cli
from dedup_support import ONE, OTHER, PACKERS, dedup, files_in, json_lines, members, write
from duplicate_cases import CASES


def families(count, words=200):
    """Texts in families of four, each further from the first, in no order."""
    chance = random.Random(count)
    texts = []
    for _ in range(count // 4):
        text = [f"w{chance.randrange(5000)}" for _ in range(words)]
        for _ in range(4):
            texts.append(" ".join(text))
            for _ in range(chance.randrange(1, 8)):
                text[chance.randrange(words)] = f"x{chance.randrange(5000)}"
    chance.shuffle(texts)
    return texts


def keepers_in(result):
    keepers = np.arange(result["documents"])
    for group in members(result, "document"):
        keepers[group] = group[0]
    return keepers


def check_quality(result, texts, threshold, **options):
    keepers = keepers_in(result)
    verdict = brute_force.judge(texts, keepers, threshold, **options)
    assert verdict.is_due.sum() >= 20
    assert verdict.recall() >= 0.99
    copies = np.flatnonzero(verdict.is_removed)
    assert result["links"] == sorted([keepers[one], one, verdict.similarities[one]] for one in copies)
    assert result["duplicates"] == len(copies)


@pytest.mark.parametrize("name", CASES)
def test_small_corpora(cli, name):
    texts, keepers = CASES[name]
    assert keepers_in(dedup(cli, write(cli, "a.jsonl", json_lines(texts)))).tolist() == keepers


def test_a_long_chain_is_settled_in_order(cli):
    words = [f"w{number}" for number in range(10_000)]
    texts = [" ".join(words[start : start + 200]) for start in range(0, 9000, 3)]
    check_quality(dedup(cli, write(cli, "a.jsonl", json_lines(texts)), "--threshold", 0.5), texts, 0.5)


def test_a_million_short_lines_are_all_kept(cli):
    lines = "".join(f'{{"text": "order {number} was sent"}}\n' for number in range(1_000_000))
    assert dedup(cli, write(cli, "a.jsonl", lines))["duplicates"] == 0


def test_quality_on_the_licence_files(cli):
    found = {}
    for path in sorted(Path("/usr/share/doc").glob("*/copyright")):
        if path.is_file():
            found.setdefault(path.stat().st_ino, path)
    if len(found) < 200:
        pytest.skip(f"/usr/share/doc has only {len(found)} copyright files")
    texts = [path.read_bytes().removeprefix(b"\xef\xbb\xbf") for path in found.values()]
    for threshold in (0.5, 0.8):
        check_quality(dedup(cli, *found.values(), "--threshold", threshold), texts, threshold)


def test_quality_on_edited_copies(cli):
    texts = families(800)
    write(cli, "corpus.jsonl", json_lines(texts))
    for threshold in (0.6, 0.8):
        check_quality(dedup(cli, "corpus.jsonl", "--threshold", threshold), texts, threshold)


@pytest.mark.parametrize("characters", [False, True])
def test_the_options_of_shingles_and_signatures(cli, characters):
    texts = families(200, words=60)
    options = ["--samples", 512, "--seed", 7, "--shingle-size", 4, "--threshold", 0.6]
    result = dedup(cli, write(cli, "a.jsonl", json_lines(texts)), *options, *["--characters"] * characters)
    check_quality(result, texts, 0.6, size=4, characters=characters)


@pytest.mark.parametrize("limit", ["1GB", "3MB"])
def test_texts_are_verified_wherever_they_come_from(cli, limit):
    """Under the lower limit, only the start of a compressed shard is held, and a pipe's texts are spilled."""
    texts = families(2000)
    lines = json_lines(texts)
    expected = dedup(cli, write(cli, "plain.jsonl", lines))
    check_quality(expected, texts, 0.8)
    names = [write(cli, f"a.jsonl{end}", pack(lines.encode())) for end, pack in PACKERS.items()]
    names.append(write(cli, "wide.jsonl", lines.encode("utf-16")))
    names.append(write(cli, "marked.jsonl", "\ufeff" + lines.replace("\n", " \r\n\n\ufeff  ")))
    for number, text in enumerate(texts):
        write(
            cli, f"files/{number:04}.txt{'.gz' * (number % 2)}", PACKERS[".gz" * (number % 2)](text.encode())
        )
    for name in [*names, "files", "-"]:
        assert dedup(cli, name, "--memory-limit", limit, input=lines)["links"] == expected["links"], name


def test_the_result_is_the_same_with_signatures_past_the_memory_limit(cli):
    write(cli, "corpus.jsonl", json_lines(families(20_000, words=40)))
    options = ["corpus.jsonl", "--id-field", "id", "--threshold", 0.6]
    expected = dedup(cli, *options)
    assert expected["duplicates"] > 1000
    assert dedup(cli, *options, "--memory-limit", "5MB", "--threads", 1) == expected
    assert dedup(cli, *options, "--memory-limit", "5MB", "--threads", 3) == expected
    assert dedup(cli, *options, "--memory-limit", "1MB") == expected
    assert "for each of the 20000 documents" in cli.error(1, "dedup", *options, "--memory-limit", "200kB")
    absent = os.environ | {"TMPDIR": str(cli.folder / "absent")}
    assert "TMPDIR" in cli.error(1, "dedup", *options, "--memory-limit", "5MB", env=absent)
    tight = [*options, "--memory-limit", "5MB"]
    assert dedup(cli, *tight, "--spill-folder", cli.folder, env=absent) == expected
    assert "absent: No such file" in cli.error(1, "dedup", *tight, "--spill-folder", "absent")
    assert "the spill limit of 4 MB" in cli.error(1, "dedup", *tight, "--spill-limit", "4MB")
    assert "spilling is off" in cli.error(1, "dedup", *tight, "--spill-limit", 0)
    assert dedup(cli, *options, "--memory-limit", "16MB", "--spill-limit", 0) == expected


def test_the_text_of_the_result(cli):
    write(cli, "a.txt", ONE)
    write(cli, "b.jsonl", json_lines([OTHER, "", ONE.upper(), "", OTHER]))
    assert cli.output("dedup", "a.txt", "b.jsonl", "--id-field", "id") == (
        "keep  a.txt\n1.00  b.jsonl:3  2\n\nkeep  b.jsonl:1  0\n1.00  b.jsonl:5  4\n\n"
        "6 documents: 4 to keep, and 2 near-duplicates in 2 groups\n"
    )
    (cli.folder / "empty").mkdir()
    nothing = {"documents": 0, "duplicates": 0, "groups": [], "links": [], "skipped": []}
    assert dedup(cli, "empty") == nothing


def test_folders_are_walked_in_order_and_each_file_is_read_once(cli):
    write(cli, "in/b/copy.txt.gz", gzip.compress(ONE.encode("utf-16")))
    write(cli, "in/a.txt", ONE)
    write(cli, os.fsdecode(b'in/c\xff\n".txt'), ONE)
    write(cli, "in/picture.png", b"\x89PNG\r\n\x1a\n\0\0")
    (cli.folder / "in/b/loop").symlink_to("..")
    (cli.folder / "in/gone").symlink_to("nowhere")
    os.mkfifo(cli.folder / "in/pipe")
    result = dedup(cli, "in", "in/a.txt", "-o", "out")
    assert members(result, "path") == [["in/a.txt", "in/b/copy.txt.gz", 'in/c\ufffd\n".txt']]
    assert [(one["path"], one["reason"]) for one in result["skipped"]] == [
        ("in/b/loop", "repeated"),
        ("in/gone", "dangling_link"),
        ("in/pipe", "special_file"),
        ("in/a.txt", "repeated"),
        ("in/picture.png", "not_text"),
    ]
    assert files_in(cli.folder / "out") == {"a.txt": ONE.encode(), "picture.png": b"\x89PNG\r\n\x1a\n\0\0"}
    assert "skipped 1 dangling link: in/gone\n" in cli.call("dedup", "in").stderr
    assert "in/gone: cannot follow this link" in cli.error(1, "dedup", "in/gone")
    assert "absent: cannot open" in cli.error(1, "dedup", "absent")
    assert "picture.png: this is not text" in cli.error(1, "dedup", "in/picture.png")


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any file")
def test_an_unreadable_file_is_an_error(cli):
    (cli.folder / write(cli, "in/secret", ONE)).chmod(0)
    assert "in/secret: cannot open: Permission denied" in cli.error(1, "dedup", "in")


def test_a_copy_keeps_bytes_layout_and_compression(cli):
    def lines(name, has_copy):
        copy = f'{{"text": "{ONE}"}}\r\n' if has_copy else ""
        kept = f'\n  {{ "n": NaN, "text" : "{name} \\u00e9 \u0a0a\u0100" }}\r\n'
        return f'\ufeff{copy}{kept}{copy}{{"text": null}}'

    write(cli, "first/a.txt", ONE)
    names = {f"second/{code}.jsonl{end}": (code, end) for code in ("utf-8", "utf-16-le") for end in PACKERS}
    for name, (code, end) in names.items():
        write(cli, name, PACKERS[end](lines(name, True).encode(code)))
    untouched = write(cli, "second/c4.json.gz", gzip.compress(json_lines([OTHER, "x"]).encode(), 1))
    (cli.folder / "out").mkdir()
    assert dedup(cli, "first", "second/", "-o", "out")["documents"] == 3 + 4 * len(names)

    written = files_in(cli.folder / "out")
    assert written.pop("first/a.txt") == ONE.encode()
    assert written.pop(untouched) == (cli.folder / untouched).read_bytes()
    assert written.keys() == names.keys()
    for name, (code, end) in names.items():
        unpack = {
            "": bytes,
            ".gz": gzip.decompress,
            ".zst": zstandard.ZstdDecompressor().decompressobj().decompress,
        }
        assert unpack[end](written[name]) == lines(name, False).encode(code)


def test_a_copy_is_refused_where_it_could_do_harm(cli):
    write(cli, "in/a.txt", ONE)
    write(cli, "full/b.txt", OTHER)
    write(cli, "far/in/a.txt", OTHER)
    (cli.folder / "link").symlink_to("in")
    (cli.folder / "deep").symlink_to("far/in")
    before = sorted(cli.folder.rglob("*"))
    for line, message in [
        ("in -o in", "would lie in the input folder"),
        ("in -o link/out", "would lie in the input folder"),
        ("in -o full", "not an empty folder"),
        ("in/a.txt -o in/a.txt", "not an empty folder"),
        ("in -o absent/out", "cannot create"),
        ("in/a.txt deep/../in/a.txt -o out", "both need the name a.txt"),
        ("- -o out", "a stream cannot give"),
    ]:
        assert message in cli.error(1, "dedup", *line.split(), input="")
    assert sorted(cli.folder.rglob("*")) == before
    (cli.folder / "empty").mkdir()
    inside = Cli(cli.path, cli.folder / "empty")
    assert "working folder cannot be replaced" in inside.error(1, "dedup", "../in", "-o", ".")


def test_a_failed_write_leaves_nothing(cli):
    write(cli, "in/long.txt", ONE * 1000)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "long.txt: cannot write" in cli.error(1, "dedup", "in", "-o", "out", preexec_fn=limit_files)
    assert [path.name for path in cli.folder.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": 1, "text": "cut', "expected a JSON object"),
        (b'{"id": 1, "text": "a"', "expected a JSON object"),
        (b'{"id": 1, "text": "a"}{"id": 2, "text": "b"}', "more follows the object"),
        (b'{"id": 1, "text": "\xe9"}', "byte 20 is not UTF-8"),
        (b'{"id": 1, "text": "\\ud8"}', "a string has a bad escape"),
        (b'["a"', "expected a JSON object"),
        (b"word", "expected a JSON object"),
    ],
)
def test_the_first_bad_line_is_named(cli, line, message):
    good = json_lines([ONE] * 5000).encode()
    write(cli, "bad.jsonl", good + line + b"\n" + good + b"{\n")
    assert f"bad.jsonl: line 5001: {message}" in cli.error(1, "dedup", "bad.jsonl", "--id-field", "id")


def test_zstd_is_read_in_frames_and_checked(cli):
    frame = PACKERS[".zst"](json_lines([ONE, OTHER]).encode())
    write(cli, "two.jsonl.zst", b"\x50\x2a\x4d\x18\1\0\0\0x" + frame + frame)
    assert members(dedup(cli, "two.jsonl.zst"), "line") == [[1, 3], [2, 4]]
    assert "is truncated" in cli.error(1, "dedup", write(cli, "cut.jsonl.zst", frame + frame[:-3]))
    assert "is corrupt" in cli.error(
        1, "dedup", write(cli, "bad.jsonl.zst", frame[:-1] + bytes([frame[-1] ^ 1]))
    )
    matrix = b"%%MatrixMarket matrix coordinate integer general\n1 2 1\n1 2 7\n"
    assert '"sum": 7' in cli.output("csr", write(cli, "m.mtx.zst", PACKERS[".zst"](matrix)), "--json")


def test_lines_of_any_length_come_through_a_pipe(cli):
    text = ONE + " " * (17 << 20)
    lines = "".join(json.dumps({"body": text, "url": url}) + "\n" for url in ("a\n", "é"))
    assert members(dedup(cli, "-", "--field", "body", "--id-field", "url", input=lines), "id") == [
        ["a\n", "é"]
    ]


def test_bzip2_is_refused_by_its_extension(cli):
    for level, texts in [*((level, [ONE]) for level in range(1, 10)), (9, [])]:
        write(cli, "a.jsonl.bz2", bz2.compress(json_lines(texts).encode(), level))
        assert "a.jsonl.bz2: cannot read bz2 files" in cli.error(1, "dedup", "a.jsonl.bz2")


def test_an_output_under_a_file_is_refused_before_any_text_is_read(cli):
    write(cli, "broken.jsonl", "{")
    write(cli, "file", "")
    assert "file/out: cannot create: Not a directory" in cli.error(
        1, "dedup", "broken.jsonl", "-o", "file/out"
    )


def test_appledouble_files_are_binary(cli):
    attributes = b"\0\5\x16\7\0\2\0\0Mac OS X        \0\2\0\0\0\x09"
    write(cli, "in/a.jsonl", json_lines([ONE, ONE]))
    write(cli, "in/._a.jsonl", attributes)
    result = dedup(cli, "in")
    assert members(result, "line") == [[1, 2]]
    assert result["skipped"] == [{"path": "in/._a.jsonl", "reason": "not_text"}]
    write(cli, "in/b.jsonl", attributes)
    assert "in/b.jsonl: " in cli.error(1, "dedup", "in")


def test_a_visible_file_is_kept_rather_than_a_hidden_copy(cli):
    names = ["in/z/notes.txt", "in/.checkpoints/notes.txt", "in/a/.notes.txt", "in/.checkpoints/.old"]
    for name in names:
        write(cli, name, ONE)
    write(cli, "in/.only", OTHER)
    assert members(dedup(cli, "in", "-o", "out"), "path") == [names]
    assert files_in(cli.folder / "out") == {"z/notes.txt": ONE.encode(), ".only": OTHER.encode()}


def test_a_copy_keeps_private_folders_private(cli):
    write(cli, "in/secret/open/a.txt", ONE)
    write(cli, "in/fixed/b.txt", OTHER)
    modes = {".": 0o750, "secret": 0o700, "secret/open": 0o777, "fixed": 0o555}
    for name, mode in modes.items():
        (cli.folder / "in" / name).chmod(mode)
    (cli.folder / "old").mkdir()
    (cli.folder / "old").chmod(0o715)
    for out, top in (("new", 0o750), ("old", 0o710)):
        dedup(cli, "in", "-o", out, umask=0o022)
        copied = [(cli.folder / out / name).stat().st_mode & 0o777 for name in modes]
        assert copied == [top, 0o700, 0o755, 0o755]


def test_a_document_too_large_for_the_memory_limit_is_named(cli):
    large = "a b " * 1_000_000
    write(cli, "in/a.txt", ONE)
    write(cli, "in/large.txt", large)
    write(cli, "lines.jsonl", json_lines([ONE, large, OTHER]))
    message = cli.error(1, "dedup", "in", "--memory-limit", "4MB")
    assert "in/large.txt: cannot hash this document of 4000000 bytes" in message
    assert "lines.jsonl: line 2: cannot hash" in cli.error(1, "dedup", "lines.jsonl", "--memory-limit", "4MB")


def test_a_document_too_large_to_compare_is_named(cli):
    large = " ".join(f"w{number}" for number in range(500_000))
    write(cli, "a.jsonl", json_lines([ONE, large, f"{large} more"]))
    message = cli.error(1, "dedup", "a.jsonl", "--memory-limit", "12MB")
    assert re.search(r"The largest has \d+ bytes, in a.jsonl:3", message)


def test_utf16_without_a_mark_is_binary(cli):
    binaries = {
        "controls": b"\1\0\2\0\3\0",
        "late": "word ".encode("utf-16-le") * 50_000 + b"\1\xdc",
        "odd": b"a\0b",
        "random": b"a\0" + random.Random(1).randbytes(3000),
    }
    for name, contents in binaries.items():
        write(cli, f"in/{name}", contents)
    write(cli, "in/a.txt", ONE)
    write(cli, "in/m.txt", f"\ufeff\t{ONE}\r\n".encode("utf-16-be"))
    result = dedup(cli, "in", "-o", "out")
    assert members(result, "path") == [["in/a.txt", "in/m.txt"]]
    assert result["skipped"] == [{"path": f"in/{name}", "reason": "not_text"} for name in binaries]
    assert files_in(cli.folder / "out") == binaries | {"a.txt": ONE.encode()}
    assert "ends inside a character" in cli.error(1, "dedup", write(cli, "marked", b"\xff\xfea\0b"))
    bare = write(cli, "bare.jsonl", json_lines([ONE]).encode("utf-16-le"))
    assert "bare.jsonl: this is not text: line 1 has a zero byte" in cli.error(1, "dedup", bare)
    cut = gzip.compress(b"\xff\xfe" + binaries["late"][:-2])[:-4]
    assert "is truncated" in cli.error(1, "dedup", write(cli, "cut.gz", cut))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "expected a JSON object"),
        ('{"text": "a"},', "expected a JSON object"),
        ('{"text": "\\x3d"}', "a string has a bad escape"),
    ],
)
def test_a_fault_in_the_first_line_does_not_hide_json_lines(cli, line, message):
    lines = f"\n{line}\n \r\n{json_lines([ONE])}"
    assert f"a.json: line 2: {message}" in cli.error(1, "dedup", write(cli, "a.json", lines), "-o", "out")
    assert f"standard input: line 2: {message}" in cli.error(1, "dedup", "-", input=lines)
    assert not (cli.folder / "out").exists()


def test_json_lines_are_found_after_blank_lines_and_behind_descriptors(cli):
    lines = "\n" * 100_000 + json_lines([ONE, ONE])
    expected = [[100_001, 100_002]]
    assert members(dedup(cli, write(cli, "a.json", lines)), "line") == expected
    for name in ("/dev/stdin", "/dev/fd/0"):
        assert members(dedup(cli, name, input=lines), "line") == expected
        with (cli.folder / "a.json").open() as file:
            assert members(dedup(cli, name, stdin=file), "line") == expected


@pytest.mark.parametrize("name", ["shard-00000", "a.jsonl.1", "xaa.gz"])
def test_json_lines_are_found_under_a_name_that_tells_no_format(cli, name):
    write(cli, f"in/{name}", json_lines([ONE, ONE, OTHER]))
    write(cli, "in/notes", '{"a": 1}\n{"b": 2}\n')
    found = dedup(cli, "in", "-o", "out")
    assert (found["documents"], members(found, "line")) == (3, [[1, 2]])
    assert dedup(cli, "out")["documents"] == 2


def test_the_manuals_json_is_what_it_prints(cli):
    words = [f"word{number}" for number in range(100)]
    texts = {"https://example.org/a": words, "https://example.org/a?print": words[:-2]}
    lines = [json.dumps({"id": name, "text": " ".join(text)}) + "\n" for name, text in texts.items()]
    write(cli, "crawl.jsonl", json_lines([ONE, OTHER]) + "".join(lines))
    write(cli, "notes/a.txt", " ".join(words[10:]))
    page = (Path(__file__).parents[2] / "docs/dedup.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    assert cli.output("dedup", "crawl.jsonl", "notes", "--id-field", "id", "--json").strip() == shown.strip()


def test_a_table_is_one_document_with_a_notice(cli):
    done = cli.call("dedup", write(cli, "a.csv", f"text\n{ONE}\n{ONE}\n"))
    assert done.stderr == "spotweld: read 1 input as one document, not as JSON Lines: a.csv\n"


def test_other_json_is_one_document_with_a_notice(cli):
    value = {"rows": [{"text": ONE}, {"text": OTHER}]}
    write(cli, "in/a.json", json_lines([ONE, OTHER, "x"]))
    write(cli, "in/b.json", json.dumps(value, indent=1))
    write(cli, "in/c.JSON.gz", gzip.compress(json.dumps(value).encode()))
    write(cli, "in/d.json", json.dumps(value).replace("[", "[\n"))
    write(cli, "in/e.json", json.dumps(value).replace(", ", ",\n"))
    write(cli, "in/f.txt", "y")
    done = cli.call("dedup", *sorted(f"in/{path.name}" for path in (cli.folder / "in").iterdir()), "--json")
    assert members(json.loads(done.stdout), "document") == [[3, 4, 5, 6]]
    assert done.stderr == "spotweld: read 4 inputs as one document each, not as JSON Lines: in/b.json, ...\n"
    done = cli.call("dedup", "-", input=ONE)
    assert done.stderr == "spotweld: read 1 input as one document, not as JSON Lines: standard input\n"


def test_a_terminal_shows_progress_and_verbose_the_phases(cli):
    write(cli, "a.txt", ONE)
    terminal, other_end = pty.openpty()
    done = cli.call("dedup", "a.txt", "-o", "out", "--verbose", stderr=other_end)
    os.close(other_end)
    shown = os.read(terminal, 1 << 16).decode()
    os.close(terminal)
    assert done.stdout == "1 document: 1 to keep, and 0 near-duplicates in 0 groups\n"
    assert re.search(r"hashing +\[#+\] 100%.*grouping.*writing.*\r +\rspotweld: read ", shown, re.DOTALL)


def test_text_in_another_encoding_is_named_by_its_line(cli):
    text = f"{ONE}\r\nà la carte\r\n"
    names = [
        write(cli, f"{encoding}.txt", text.encode(encoding)) for encoding in ("utf-8", "utf-16", "cp1252")
    ]
    assert members(dedup(cli, *names[:2]), "path") == [names[:2]]
    done = cli.call("dedup", *names)
    assert done.returncode == 0
    assert done.stderr.startswith("spotweld: read 1 file whose text is not UTF-8 as bytes: cp1252.txt:2\n")
