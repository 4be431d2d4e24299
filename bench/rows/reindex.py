"""The positions of 20 million ids among a million keys, with the index built each time."""

from typing import Literal

import numpy as np

from bench import plain
from bench.library import Array, Library
from bench.race import Race, same_arrays, scaled, start

Spread = Literal["dense", "sparse", "steps"]


def make_input(spread: Spread, scale: float) -> tuple[Array, Array]:
    """Distinct keys in no order, and ids of which one in ten is no key.

    Dense keys fill a quarter of their range. Sparse ones are scattered over 62 bits, and steps are
    multiples of 2^32.
    """
    random = np.random.default_rng(101)
    key_count = scaled(1_000_000, scale)
    limit = 1 << 62 if spread == "sparse" else 4 * key_count
    known = random.choice(limit, size=key_count * 10 // 9, replace=False) << (32 if spread == "steps" else 0)
    return known[:key_count], random.choice(known, size=scaled(20_000_000, scale))


def race(spread: Spread, library: Library, scale: float) -> Race:
    keys, ids = make_input(spread, scale)
    result, ours = start(library, lambda on: on.reindex(keys, ids), keys, ids)

    with result.against(plain.NAME, is_packaged=False) as peer:
        by_hand = plain.Plain(library.build)
        peer.expect(same_arrays([ours], [peer.time(lambda: by_hand.reindex(keys, ids))]))

    with result.against("SOMA IntIndexer") as peer:
        from tiledbsoma import IntIndexer, SOMATileDBContext

        threads = SOMATileDBContext()
        theirs = peer.time(lambda: IntIndexer(keys, context=threads).get_indexer(ids))
        peer.expect(same_arrays([ours], [theirs]))

    with result.against("pandas") as peer:
        from pandas import Index

        theirs = peer.time(lambda: Index(keys).get_indexer(ids))
        peer.expect(same_arrays([ours], [theirs]))

    with result.against("Arrow index_in") as peer:
        from pyarrow import array, compute

        theirs = peer.time(lambda: compute.index_in(array(ids), value_set=array(keys)))
        peer.expect(same_arrays([ours], [theirs.fill_null(-1).to_numpy()]))

    return result
