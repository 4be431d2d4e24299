"""Plain MinHash of the five-word shingles of 20,000 texts of 600 words, from the text."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from bench.library import Array, Library
from bench.race import Race, scaled, start, time_best
from bench.report import figure

PAIRS = 10_000
WORDS = 600
SAMPLES = 128
SHINGLE = 5
PEERS_SHARE = 8  # They are timed on one text in this many.
SPACES = str.maketrans(string.punctuation, " " * len(string.punctuation))


def make_input(scale: float) -> list[str]:
    """Each text at an odd position starts with some share of the one before."""
    random = np.random.default_rng(107)
    letters = np.array(list(string.ascii_lowercase))
    vocabulary = np.array(["".join(random.choice(letters, random.integers(2, 10))) for _ in range(20_000)])
    texts = []
    for _ in range(max(scaled(PAIRS, scale), 4 * PEERS_SHARE)):
        first, second = random.choice(vocabulary, (2, WORDS))
        shared = random.integers(WORDS)
        second[:shared] = first[:shared]
        texts += [" ".join(words).capitalize() + "." for words in (first, second)]
    return texts


def shingles(text: str) -> list[str]:
    words = text.lower().translate(SPACES).split()
    return [" ".join(words[first : first + SHINGLE]) for first in range(len(words) - SHINGLE + 1)]


def similarities(signatures: Array) -> Any:
    return (signatures[::2] == signatures[1::2]).mean(axis=1)


def race(library: Library, scale: float) -> Race:
    texts = make_input(scale)
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    text = np.frombuffer("".join(texts).encode(), np.uint8)
    result, ours = start(library, lambda on: on.sign_texts(offsets, text, SAMPLES), offsets, text)
    result.notes.append(f"{figure(len(text) / 1e6)} MB")
    head = texts[: len(texts) // PEERS_SHARE // 2 * 2]
    factor = len(texts) / len(head)

    # Each tool has hashes of its own, so only their estimates agree, with a standard error under 0.07.
    def agrees(signatures: Sequence[Any]) -> bool:
        return bool(np.abs(similarities(np.array(signatures)) - similarities(ours[: len(head)])).mean() < 0.1)

    with result.against("rensa, with shingles from Python") as peer:
        from rensa import RMinHash

        def with_rensa(sets: Sequence[list[str]]) -> Any:
            return RMinHash.digests_from_token_sets(sets, SAMPLES, 1)

        peer.expect(agrees(peer.time(lambda: with_rensa(list(map(shingles, head))), factor)))
        ready = list(map(shingles, head))
        result.notes.append(
            f"rensa on ready shingles {figure(time_best(lambda: with_rensa(ready))[0] * factor)} ms"
        )

    with result.against("datasketch") as peer:
        from datasketch import MinHash

        def with_datasketch() -> list[Array]:
            sets = ([shingle.encode() for shingle in shingles(one)] for one in head)
            return [sketch.hashvalues for sketch in MinHash.bulk(sets, num_perm=SAMPLES)]

        peer.expect(agrees(peer.time(with_datasketch, factor)))

    return result
