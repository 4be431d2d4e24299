"""The stages of the search for near-duplicates, with shuffles between them.

First the bands' keys go to the shards, which link similar rows into families. Then each family goes whole to
one shard, which decides what to keep of it.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

import dask.array
import numpy as np
from dask import delayed
from dask.delayed import Delayed

from .. import _core, _lsh
from .._array import Array
from .._compose import lazy
from .._compose import zip as zip_arrays
from .._core import Node
from .._ids import reindex
from .._minhash import signatures_of
from .._operations import apply
from .._shingles import texts_of
from .._terms import number
from .._types import AnyArray, integer
from ._partitions import exchange, parcels, shared

Stages = Callable[[], _core.DuplicateStages]
"""Makes the stages of a search. Unlike them, it can be pickled."""


def _keys(signatures: AnyArray, bands: tuple[int, int], shards: int) -> list[Any]:
    """For each shard, the keys of bands that fall to it, and their rows."""
    rows, keys = apply("explode", _lsh.band_keys(signatures, bands))
    return parcels((keys % shards).astype(np.int64), [keys, rows], shards)


def _requests(received: list[Any]) -> list[AnyArray]:
    """For each partition, its rows that have a key in this shard which another row has too."""
    keys = _joined(received, 0)
    counts = apply("dictionary", keys, keys.map(lambda _: 1), "+").persist()
    return [lazy(rows)[counts[keys] > 1].unique().evaluate() for keys, rows in received]


def _answers(signatures: AnyArray, first: int, requests: list[AnyArray]) -> list[tuple[AnyArray, AnyArray]]:
    return [(rows + first, signatures[rows]) for rows in requests]


def _moved(rows: Array, targets: Node) -> Any:
    """The pairs of a row and its target, for those of `rows` whose target, a position in them, is another."""
    pairs = zip_arrays(rows, rows[Array(targets, (None,))])
    return pairs.filter(lambda row, target: row != target).evaluate()


def _joined(received: Sequence[Sequence[Any]], part: int) -> Array:
    return cast(Array, np.concatenate([lazy(parcel[part]) for parcel in received]))


def _signatures_in(received: Sequence[Sequence[Any]]) -> Node:
    return signatures_of("lsh_clusters", np.concatenate([parcel[1] for parcel in received]))._node


def _links(stages: Stages, received: list[tuple[AnyArray, AnyArray]], shard: int, shards: int) -> Any:
    return _moved(_joined(received, 0), stages().families(_signatures_in(received), shard, shards))


def _groups(links: list[Any], starts: AnyArray) -> AnyArray:
    edges = zip_arrays(_joined(links, 0), _joined(links, 1))
    groups: AnyArray = Array(
        _core.apply("connected_groups", number(int(starts[-1])), edges._node), (None,)
    ).evaluate()
    return groups


def _split(groups: AnyArray, starts: AnyArray) -> list[AnyArray]:
    return np.split(groups, starts[1:-1])


def _with_relatives(families: AnyArray, starts: AnyArray) -> list[AnyArray]:
    """Each partition's families, with -1 for the rows that are alone in theirs."""
    return _split(np.where(np.bincount(families)[families] > 1, families, -1), starts)


def _relatives(
    stages: Stages, signatures: AnyArray, texts: Any, families: AnyArray, first: int, shards: int
) -> list[tuple[Any, ...]]:
    """For each shard, the rows of the families that fall to it, and their signatures, families and texts."""
    all_texts = None if texts is None else texts_of("near_duplicates", texts).node

    def texts_at(rows: AnyArray) -> Array | None:
        if all_texts is None:
            return None
        return Array(stages().take(all_texts, lazy(rows)._node), (len(rows),)).persist()

    related = lazy(np.flatnonzero(families >= 0))
    labels = lazy(families)[related]
    return [
        (rows + first, signatures[rows], own, texts_at(rows))
        for rows, own in parcels(labels % shards, [related, labels], shards)
    ]


def _copies(stages: Stages, received: list[tuple[Any, ...]]) -> Any:
    rows = _joined(received, 0)
    families = reindex(rows, _joined(received, 2))
    texts = None if received[0][3] is None else _joined(received, 3)._node
    return _moved(rows, stages().keepers(_signatures_in(received), families._node, texts))


class Search:
    """Of partitions of signatures. `heights` are their lengths, or NaN where those are not known."""

    def __init__(
        self,
        stages: Stages,
        bands: tuple[int, int],
        signatures: list[Delayed],
        heights: Sequence[float],
        shards: int | None,
    ) -> None:
        count = len(signatures) if shards is None else integer("shards", shards, 1)
        self._stages, self._signatures, self._heights, self._shards = (
            shared(stages),
            signatures,
            heights,
            count,
        )
        self._starts = starts = delayed(np.cumsum)([0, *map(delayed(len), signatures)])
        keys = exchange([delayed(_keys)(part, bands, count) for part in signatures], count)
        requests = exchange([delayed(_requests)(received) for received in keys], len(signatures))
        answers = exchange(
            [delayed(_answers)(part, starts[i], requests[i]) for i, part in enumerate(signatures)], count
        )
        links = [delayed(_links)(self._stages, answers[shard], shard, count) for shard in range(count)]
        self._families = delayed(_groups)(links, starts)

    def families(self) -> dask.array.Array:
        return self._as_array(self._families)

    def keepers(self, texts: Sequence[Delayed] | None = None) -> dask.array.Array:
        """An exact search needs the partitions' `texts`."""
        families = delayed(_with_relatives)(self._families, self._starts)
        outboxes = [
            delayed(_relatives)(
                self._stages,
                part,
                None if texts is None else texts[i],
                families[i],
                self._starts[i],
                self._shards,
            )
            for i, part in enumerate(self._signatures)
        ]
        copies = [delayed(_copies)(self._stages, received) for received in exchange(outboxes, self._shards)]
        return self._as_array(delayed(_groups)(copies, self._starts))

    def _as_array(self, groups: Delayed) -> dask.array.Array:
        parts = delayed(_split)(groups, self._starts)
        return dask.array.concatenate(
            [dask.array.from_delayed(parts[i], (height,), np.int64) for i, height in enumerate(self._heights)]
        )
