"""Signatures and groups of near-duplicates, over partitions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask import delayed

from .. import _core
from .._lsh import lsh_bands, sizes_of
from .._minhash import MinHash, Signatures, TokenMinHash, WeightedMinHash
from .._shingles import ExactOptions, exact_options, texts_of
from .._types import AnyArray
from ..errors import TypeMismatchError
from ._partitions import partitions_of, shared
from ._search import Search, Stages

Generator = MinHash | TokenMinHash | WeightedMinHash


def _signed(generator: Generator, prepare: Callable[[Any], Any] | None, rows: Any) -> AnyArray:
    return generator(rows if prepare is None else prepare(rows)).evaluate()


def minhash(
    generator: Generator, partitions: Any, prepare: Callable[[Any], Any] | None = None
) -> dask.array.Array:
    """The signatures of each partition's rows, as a Dask array.

    `prepare`, such as `spotweld.shingles`, is applied to each partition first, and fuses with the signing.
    """
    parts = partitions_of("minhash", partitions)
    is_sized = isinstance(partitions, dask.array.Array) and prepare is None
    heights = partitions.chunks[0] if is_sized else [np.nan] * len(parts)
    rest = (generator.samples,) if isinstance(generator, MinHash) else (generator.samples, 2)
    held, step = shared(generator), shared(prepare)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(delayed(_signed)(held, step, part), (height, *rest), np.uint32)
            for part, height in zip(parts, heights, strict=True)
        ]
    )


def _estimated(threshold: float, bands: tuple[int, int]) -> _core.DuplicateStages:
    return _core.DuplicateStages.estimated(threshold, bands)


def lsh_clusters(
    signatures: dask.array.Array,
    threshold: float = 0.8,
    bands: tuple[int, int] | None = None,
    *,
    transitive: bool = False,
    shards: int | None = None,
) -> dask.array.Array:
    """`spotweld.lsh_clusters` of a Dask array of signatures, with the same result.

    The work is shuffled to `shards` tasks, by default one for each partition.
    """
    if not isinstance(signatures, dask.array.Array):
        raise TypeMismatchError(
            f"lsh_clusters: takes a Dask array, as minhash gives, not a {type(signatures).__name__}"
        )
    parts = partitions_of("lsh_clusters", signatures)
    sizes = sizes_of(lsh_bands(threshold, signatures.shape[1], "recall") if bands is None else bands)
    search = Search(partial(_estimated, float(threshold), sizes), sizes, parts, signatures.chunks[0], shards)
    return search.families() if transitive else search.keepers()


def _exact(options: ExactOptions) -> _core.DuplicateStages:
    return _core.DuplicateStages.exact(*options)


def _signed_texts(stages: Stages, texts: Any, samples: int) -> AnyArray:
    return Signatures(stages().sign(texts_of("near_duplicates", texts).node), (None, samples)).evaluate()


def near_duplicates(
    partitions: Any,
    threshold: float = 0.8,
    *,
    size: int = 5,
    unit: str = "word",
    samples: int = 128,
    seed: int = 1,
    shards: int | None = None,
) -> dask.array.Array:
    """`spotweld.near_duplicates` of partitions of texts, with the same result.

    The work is shuffled to `shards` tasks, by default one for each partition. Only the texts that may be
    copies, or have copies, leave their partition.
    """
    parts = partitions_of("near_duplicates", partitions)
    stages = partial(_exact, exact_options(threshold, size, unit, samples, seed))
    held = shared(stages)
    signatures = [delayed(_signed_texts)(held, part, samples) for part in parts]
    heights = partitions.chunks[0] if isinstance(partitions, dask.array.Array) else [np.nan] * len(parts)
    return Search(stages, stages().bands(), signatures, heights, shards).keepers(parts)
