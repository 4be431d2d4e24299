"""A corpus of this machine's sources, docs, man pages and message catalogues, with planted copies."""

import gettext
import gzip
import json
import random
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

LOCALES = {
    "German": ("de",),
    "Russian": ("ru",),
    "Chinese": ("zh_CN", "zh_TW"),
    "Japanese": ("ja",),
    "Korean": ("ko",),
    "Thai": ("th",),
}
ENGLISH_FOLDERS = (
    "/usr/share/man/man*",
    "/usr/share/doc",
    "/usr/share/perl",
    "/usr/lib/python3*",
    "/usr/include",
)
LONGEST_FILE = 200_000
CATALOGUE_PAGE = 1200  # Characters.
COPIED_SHARE = 0.1
LEAST_COPIES = 500


def _files_in(pattern: str) -> Iterator[Path]:
    for folder in sorted(Path("/").glob(pattern.lstrip("/"))):
        yield from sorted(file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())


def _texts_in(pattern: str) -> Iterator[str]:
    for file in _files_in(pattern):
        try:
            stored = file.read_bytes()
            text = (gzip.decompress(stored) if file.suffix == ".gz" else stored).decode()
        except (OSError, UnicodeDecodeError):
            continue
        if 0 < len(text) <= LONGEST_FILE and "\0" not in text:
            yield text


def _catalogue_pages(locale: str) -> Iterator[str]:
    for file in _files_in(f"/usr/share/locale/{locale}/LC_MESSAGES"):
        try:
            with file.open("rb") as stream:
                messages = vars(gettext.GNUTranslations(stream))["_catalog"]
        except (OSError, UnicodeDecodeError, ValueError, IndexError):
            continue
        text = "\n".join(message for key, message in messages.items() if key)
        yield from (text[start : start + CATALOGUE_PAGE] for start in range(0, len(text), CATALOGUE_PAGE))


def _up_to(texts: Iterable[str], characters: float) -> Iterator[str]:
    for text in texts:
        if characters <= 0:
            return
        characters -= len(text)
        yield text


def _edited(text: str, chance: random.Random) -> str:
    """With up to 4% of its words, or runs of three characters, replaced by others of its own."""
    parts = re.findall(r"[\x00-\u0dff\uac00-\ud7a3]+?(?:\s+|$)|.{1,3}", text, re.DOTALL)
    for _ in range(round(len(parts) * chance.uniform(0, 0.04))):
        parts[chance.randrange(len(parts))] = chance.choice(parts)
    return "".join(parts)


RETYPINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.upper,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: text.replace("\n", " \r\n"),
)


def with_copies(texts: list[str], seed: int) -> list[str]:
    """The texts, and among them copies of some that are edited and typed in another way."""
    chance = random.Random(seed)
    count = max(round(len(texts) * COPIED_SHARE), min(len(texts), LEAST_COPIES))
    copies = [chance.choice(RETYPINGS)(_edited(text, chance)) for text in chance.sample(texts, count)]
    mixed = texts + copies
    chance.shuffle(mixed)
    return mixed


def english(characters: float) -> list[str]:
    """ASCII files of so many characters in all, or as many as there are, and then the copies."""
    files = (text for pattern in ENGLISH_FOLDERS for text in _texts_in(pattern) if text.isascii())
    return with_copies(list(_up_to(files, characters)), seed=1)


def translated(language: str, characters: float) -> list[str]:
    def pages() -> Iterator[str]:
        for locale in LOCALES[language]:
            yield from _catalogue_pages(locale)
            yield from _texts_in(f"/usr/share/man/{locale}")

    return with_copies(list(_up_to(pages(), characters)), seed=2)


def templated_pages(count: int, similarity: float, copies: int) -> tuple[list[str], list[int]]:
    """Pages of 200 words, each two of which have about that similarity, and the positions of planted copies.

    A copy comes after its original, and differs from it in one word.
    """
    shingles = 196
    shared = round(2 * shingles * similarity / (1 + similarity)) + 4
    chance = random.Random(count)
    template = " ".join(f"t{word}" for word in range(shared))
    pages = [
        " ".join([template, *(f"{chance.getrandbits(32):x}" for _ in range(200 - shared))])
        for _ in range(count)
    ]
    places = sorted(chance.sample(range(count // 2, count), copies))
    for place, original in zip(places, chance.sample(range(count // 2), copies), strict=True):
        words = pages[original].split()
        words[chance.randrange(len(words))] = "changed"
        pages[place] = " ".join(words)
    return pages, places


def write_json_lines(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    return path
