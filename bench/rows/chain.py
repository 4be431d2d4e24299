"""A chain of 10,000 lazy operations against ten times one of 1,000, compilation included."""

import numpy as np

from bench.library import Array, Library
from bench.race import Race, scaled, time_best


def with_numpy(x: Array, steps: Array) -> Array:
    for step in steps:
        x = (np.add, np.multiply, np.bitwise_xor)[step % 3](x, step)
    return x


def race(library: Library, scale: float) -> Race:
    """The operations follow no pattern, so no two kernels are alike. Odd factors lose no bits."""
    random = np.random.default_rng(106)
    start = random.integers(1000, size=1000)
    short = scaled(1000, scale)
    steps = 2 * random.integers(1000, size=10 * short) + 1
    milliseconds, ours = time_best(lambda: library.chain(start, steps))
    result = Race(milliseconds)
    with result.against("ours, scaled up from a tenth") as peer:
        peer.time(lambda: library.chain(start, steps[:short]), factor=10)
        peer.expect(np.array_equal(ours, with_numpy(start, steps)))
    return result
