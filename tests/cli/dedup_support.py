"""Makes corpora, and runs `spotweld dedup` on them."""

import gzip
import json

import zstandard

ONE = "it was the best of times it was the worst of times"
OTHER = "call me ishmael some years ago never mind how long"
PACKERS = {"": bytes, ".gz": gzip.compress, ".zst": zstandard.ZstdCompressor(write_checksum=True).compress}


def write(cli, name, contents):
    path = cli.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def json_lines(texts):
    return "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts))


def dedup(cli, *arguments, **options):
    return json.loads(cli.output("dedup", *arguments, "--json", **options))


def members(result, key):
    return [[member[key] for member in group] for group in result["groups"]]


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
