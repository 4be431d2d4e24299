"""Comparing texts by their runs of words."""

from typing import Any, NamedTuple, Self

from . import _core
from ._array import Array
from ._core import Node
from ._interchange.inputs import array_term, retyped_if_blank
from ._terms import Term, vector_of
from ._types import Shape, choice, integer

LAST_SEED = 2**32 - 1
_NEWEST_VERSION = 2


class Shingling(NamedTuple):
    is_by_character: bool
    size: int
    version: int


class ExactOptions(NamedTuple):
    threshold: float
    shingling: Shingling
    samples: int
    seed: int


class Shingles(Array):
    """Hashes that know how they were made, so that signatures of them do too."""

    _shingling: Shingling | None = None

    def _holding(self, node: Node, shape: Shape | None = None) -> Self:
        twin = super()._holding(node, shape)
        twin._shingling = self._shingling
        return twin


def _shingling(size: int, unit: str, version: int) -> Shingling:
    is_by_character = choice("unit", unit, {"word": False, "character": True})
    return Shingling(is_by_character, integer("size", size), integer("version", version, 1, _NEWEST_VERSION))


def texts_of(operation: str, texts: Any) -> Term:
    found = array_term(texts)
    return Term(retyped_if_blank(Term(vector_of(operation, found), found.shape), "str"), found.shape[:1])


def shingles(
    texts: Any, size: int = 5, unit: str = "word", *, bits: int = 32, version: int = _NEWEST_VERSION
) -> Array:
    """For each text, a hash of 32 or 64 `bits` for each run of `size` words.

    After NFKC and case folding, texts are split at white space and punctuation. In scripts without spaces,
    and with `unit="character"` in all, a character counts as a word. A text with too few is one shingle, and
    one with none, or a null, has no shingles. `version=1` knows only ASCII's letters and punctuation.
    """
    shingling = _shingling(size, unit, version)
    node, shape = texts_of("shingles", texts)
    kind = choice("bits", bits, {32: "u32", 64: "u64"})
    sets = Shingles(_core.apply("shingles", node, shingling.size, shingling.version, unit, kind), shape)
    sets._shingling = shingling if bits == 32 else None
    return sets


def exact_options(threshold: float, size: int, unit: str, samples: int, seed: int) -> ExactOptions:
    return ExactOptions(
        float(threshold),
        _shingling(size, unit, _NEWEST_VERSION),
        integer("samples", samples, 1),
        integer("seed", seed, 0, LAST_SEED),
    )


def near_duplicates(
    texts: Any,
    threshold: float = 0.8,
    *,
    size: int = 5,
    unit: str = "word",
    samples: int = 128,
    seed: int = 1,
) -> Array:
    """For each text, the position of the kept text that it copies, or its own.

    Texts are taken in order. Each is kept unless the exact Jaccard similarity of its `shingles` with a kept
    text's reaches `threshold`. A text of fewer than two shingles copies only one that is equal but for case,
    white space and NFKC. `samples` and `seed` are of the `MinHash` that finds the pairs to compare.
    """
    node, shape = texts_of("near_duplicates", texts)
    threshold, shingling, samples, seed = exact_options(threshold, size, unit, samples, seed)
    return Array(_core.apply("near_duplicates", node, threshold, shingling.size, unit, samples, seed), shape)
