"""Signatures and groups of near-duplicates, over partitions."""

from collections.abc import Callable
from typing import Any

import dask.array
import numpy as np
from dask import delayed

from .. import _core, _lsh
from .._array import Array
from .._compose import expression, lazy
from .._minhash import MinHash, TokenMinHash, WeightedMinHash
from .._terms import number
from .._types import AnyArray, integer
from ..errors import TypeMismatchError
from ._partitions import exchange, parcels, partitions_of, shared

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


def _keys(signatures: AnyArray, bands: tuple[int, int], shards: int) -> list[Any]:
    """For each shard, the keys of bands that fall to it, and their rows."""
    numbered = "result(for(keys, appender, |b, row, all| for(all, b, |b, i, key| merge(b, {key, row}))))"
    keys, rows = expression(numbered, keys=_lsh.band_keys(signatures, bands))
    return parcels((keys % shards).astype(np.int64), [keys, rows], shards)


def _requests(received: list[Any]) -> list[AnyArray]:
    """For each partition, its rows that have a key in this shard which another row has too."""
    keys = np.concatenate([lazy(keys) for keys, _ in received])
    tally = "result(for(keys, dictmerger[u64, i64, +], |b, i, key| merge(b, {key, 1L})))"
    counts = expression(tally, keys=keys).persist()
    return [lazy(rows)[counts[keys] > 1].unique().evaluate() for keys, rows in received]


def _answers(signatures: AnyArray, first: int, requests: list[AnyArray]) -> list[tuple[AnyArray, AnyArray]]:
    return [(rows + first, signatures[rows]) for rows in requests]


def _links(received: list[tuple[AnyArray, AnyArray]], threshold: float, bands: tuple[int, int]) -> Any:
    """Each row of this shard that is not the first of its group, and that first."""
    rows = lazy(np.concatenate([rows for rows, _ in received]))
    groups = _lsh.lsh_clusters(np.concatenate([signatures for _, signatures in received]), threshold, bands)
    return expression(
        "filter(zip(rows, firsts), |pair| pair.$0 != pair.$1)", rows=rows, firsts=rows[groups]
    ).evaluate()


def _groups(links: list[Any], starts: AnyArray) -> list[AnyArray]:
    ends = [np.concatenate([lazy(pair[side]) for pair in links]) for side in range(2)]
    edges = expression("zip(a, b)", a=ends[0], b=ends[1])
    groups = Array(_core.connected_groups(number(int(starts[-1])), edges._node), (None,)).evaluate()
    return np.split(groups, starts[1:-1])


def lsh_clusters(
    signatures: dask.array.Array,
    threshold: float = 0.8,
    bands: tuple[int, int] | None = None,
    *,
    shards: int | None = None,
) -> dask.array.Array:
    """`spotweld.lsh_clusters` of a Dask array of signatures, with the same result.

    The bands' keys are shuffled to `shards` tasks, by default one for each partition. Each fetches the
    signatures of only those rows that share a key, and verifies them. One last task joins the groups, with 8
    bytes for a row.
    """
    if not isinstance(signatures, dask.array.Array):
        raise TypeMismatchError(
            f"lsh_clusters: takes a Dask array, as minhash gives, not a {type(signatures).__name__}"
        )
    parts = partitions_of("lsh_clusters", signatures)
    count = len(parts) if shards is None else integer("shards", shards, 1)
    sizes = tuple(_lsh.lsh_bands(threshold, signatures.shape[1], "recall") if bands is None else bands)
    starts = delayed(np.cumsum)([0, *map(delayed(len), parts)])
    keys = exchange([delayed(_keys)(part, sizes, count) for part in parts], count)
    requests = exchange([delayed(_requests)(received) for received in keys], len(parts))
    answers = exchange(
        [delayed(_answers)(part, starts[i], requests[i]) for i, part in enumerate(parts)], count
    )
    groups = delayed(_groups)([delayed(_links)(received, threshold, sizes) for received in answers], starts)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(groups[i], (height,), np.int64)
            for i, height in enumerate(signatures.chunks[0])
        ]
    )
