"""Finding similar rows by their signatures, which are lazy or arrays. An empty row is similar to nothing."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._array import Array
from ._compose import zip as zip_arrays
from ._interchange.inputs import array_term, column
from ._minhash import signatures_of
from ._types import choice, integer


class Bands(NamedTuple):
    """Band `i` is the samples from `i * size` up to `(i + 1) * size`."""

    number: int
    size: int


def sizes_of(bands: tuple[int, int]) -> tuple[int, int]:
    return integer("the number of bands", bands[0]), integer("the size of a band", bands[1])


def lsh_bands(threshold: float, samples: int = 128, rule: str = "balanced") -> Bands:
    """The "balanced" bands are datasketch's.

    Those for "recall" find 99% of the pairs well above `threshold`.
    """
    wants_recall = choice("rule", rule, {"balanced": False, "recall": True})
    return Bands(*_core.lsh_bands(float(threshold), integer("samples", samples), wants_recall))


def band_keys(signatures: Any, bands: tuple[int, int]) -> Array:
    """For each row, a uint64 hash of each band and its place, for an index of your own.

    An empty row has none.
    """
    rows = signatures_of("band_keys", signatures)
    return Array(_core.apply("band_keys", rows._node, sizes_of(bands)), rows.shape[:1])


def lsh_candidates(signatures: Any, bands: tuple[int, int]) -> Array:
    """The (lower row, higher row) pairs that agree in a band, sorted.

    Equal rows pair only with their first.
    """
    return Array(
        _core.apply("lsh_candidates", signatures_of("lsh_candidates", signatures)._node, sizes_of(bands)),
        (None,),
    )


def lsh_clusters(
    signatures: Any, threshold: float = 0.8, bands: tuple[int, int] | None = None, *, transitive: bool = False
) -> Array:
    """For each row, the number of the first row in its group.

    Candidates match if their `jaccard` is at least `threshold`. Each row matches its group's first, or with
    `transitive`, a chain of matches leads there. By default the bands are for recall. `jaccard` is an
    estimate, so to delete documents use `near_duplicates`.
    """
    rows = signatures_of("lsh_clusters", signatures)
    sizes = [] if bands is None else [sizes_of(bands)]
    return Array(
        _core.apply(
            "lsh_clusters", rows._node, float(threshold), "transitive" if transitive else "star", *sizes
        ),
        rows.shape[:1],
    )


def jaccard(signatures: Any, pairs: Any, *, others: Any = None) -> Array:
    """For each (row, row) of `pairs`, the share of their samples that agree.

    `pairs` is a list of tuples, an array of shape (n, 2), or what `lsh_candidates` gives. A tuple of two
    arrays is always two columns. With `others`, the second row of a pair is one of those.
    """
    left = signatures_of("jaccard", signatures)._node
    right = left if others is None else signatures_of("jaccard", others)._node
    is_two = isinstance(pairs, tuple) and len(pairs) == 2
    are_columns = is_two and all(isinstance(one, np.ndarray | Array) for one in pairs)
    given = zip_arrays(*pairs) if are_columns else Array.of(array_term(pairs))
    if given.shape == (0,) and given.dtype != object:
        given = given.astype(int).reshape(0, 2)
    node = column(
        "jaccard", (given[:, 0], given[:, 1]) if given.shape[1:] == (2,) else given, has_fields=True
    )
    return Array(_core.apply("jaccard", left, node, right), given.shape[:1])
