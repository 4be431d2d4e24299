"""The ranges of 5 million documents, each cropped to a window of its own."""

import numpy as np

from bench import plain
from bench.library import Array, Library
from bench.race import Race, same_arrays, scaled, start
from bench.rows import skew

WINDOW = 2048


def make_input(skewed: skew.Skew | None, scale: float) -> tuple[Array, Array, Array, Array, Array]:
    """offsets, begins, ends, lo and hi. Unless skewed, a document has up to 8 ranges."""
    random = np.random.default_rng(104)
    documents = scaled(5_000_000, scale)
    offsets = np.zeros(documents + 1, np.int32)
    np.cumsum(random.integers(8, size=documents, endpoint=True), out=offsets[1:])
    if skewed:
        offsets = skew.make_offsets(skewed, scale)
    begins = random.integers(2 * WINDOW, size=int(offsets[-1]), dtype=np.int32)
    lengths = random.integers(1, 512, size=begins.size, dtype=np.int32)
    lo = random.integers(WINDOW, size=documents, dtype=np.int32)
    return offsets, begins, begins + lengths, lo, lo + WINDOW


def with_numpy(offsets: Array, begins: Array, ends: Array, lo: Array, hi: Array) -> list[Array]:
    per_document = offsets[1:] - offsets[:-1]
    origins = lo.repeat(per_document)
    new_begins = np.maximum(begins, origins) - origins
    new_ends = np.minimum(ends, hi.repeat(per_document)) - origins
    survives = new_begins < new_ends
    survivors_before = np.zeros(len(begins) + 1, np.int32)
    np.cumsum(survives, dtype=np.int32, out=survivors_before[1:])
    return [survivors_before[offsets], new_begins[survives], new_ends[survives]]


def race(skewed: skew.Skew | None, library: Library, scale: float) -> Race:
    arrays = make_input(skewed, scale)
    result, ours = start(library, lambda on: on.crop(*arrays), arrays)
    if skewed != "huge-row":  # It would run on one core.
        with result.against(plain.NAME, is_packaged=False) as peer:
            by_hand = plain.Plain(library.build)
            peer.expect(same_arrays(ours, peer.time(lambda: by_hand.crop(*arrays))))
    with result.against("NumPy") as peer:
        peer.expect(same_arrays(ours, peer.time(lambda: with_numpy(*arrays))))
    return result
