"""100,000 calls of a compiled `sum(a * b + c)` on 1,000 rows, from C++."""

import math

import numpy as np

from bench.library import Library
from bench.race import Race, scaled, time_best


def race(library: Library, scale: float) -> Race:
    a, b, c = np.random.default_rng(113).random((3, 1000))
    calls = scaled(100_000, scale)
    milliseconds, ours = time_best(lambda: library.small_calls(a, b, c, calls))
    result = Race(milliseconds)
    with result.against("NumPy") as peer:
        peer.expect(math.isclose(ours, peer.time(lambda: [(a * b + c).sum() for _ in range(calls)])[-1]))
    return result
