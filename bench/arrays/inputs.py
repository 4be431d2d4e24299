"""The inputs of the array rows, by the names that the rows give them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from bench.library import Array

FULL_SIZE = 9_000_000


def side(size: int, axes: int, multiple: int = 1) -> int:
    return int(max(round(size ** (1 / axes) / multiple), 1 + 5 // multiple)) * multiple


_MAKERS: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "doubles": lambda r, n: r.normal(size=n),
    "positive": lambda r, n: r.random(n) + 0.5,
    "singles": lambda r, n: r.standard_normal(n, np.float32),
    "gappy": lambda r, n: np.where(r.random(n) < 0.1, np.nan, r.random(n)),
    "seconds": lambda r, n: r.integers(0, 2**31, n),
    "labels": lambda r, n: r.integers(0, 1000, n),
    "places": lambda r, n: r.integers(0, n, n),
    "knots": lambda r, n: np.sort(r.normal(size=1000)),
    "matrix": lambda r, n: r.random((side(n, 2, 4),) * 2),
    "matrix32": lambda r, n: r.standard_normal((side(n, 2, 4),) * 2, np.float32),
    "fortran": lambda r, n: r.random((side(n, 2, 4),) * 2).T,
    "line": lambda r, n: r.random(side(n, 2, 4)),
    "line32": lambda r, n: r.random(side(n, 2, 4), np.float32),
    "rows": lambda r, n: r.permutation(side(n, 2, 4))[::2],
    "square": lambda r, n: r.random((side(n // 9, 2),) * 2),
    "cube": lambda r, n: r.random((side(n, 3),) * 3),
    "small_cube": lambda r, n: r.random((side(n // 5, 3),) * 3),
    "levels": lambda r, n: r.random((side(n // 128, 2), side(n // 128, 2), 64)),
    "image": lambda r, n: r.integers(0, 256, (side(n // 3, 2), side(n // 3, 2), 3), np.uint8),
    "points": lambda r, n: r.random((n // 3 + 1, 3)),
    "features": lambda r, n: r.random((n // 45 + 10, 8)),
    "centres": lambda r, n: r.random((10, 8)),
    "bodies": lambda r, n: r.random((side(n // 4, 2), 3)),
    "masses": lambda r, n: r.random(side(n // 4, 2)),
    "batch": lambda r, n: r.standard_normal((n // 90 + 1, 32), np.float32),
}


@lru_cache(maxsize=4)
def made(name: str, size: int) -> Array:
    """A "'" after a name gives other numbers. A shape, such as "32x64", gives a layer's weights."""
    generator, kind = np.random.default_rng(list(name.encode())), name.rstrip("'")
    if kind[0].isdigit():
        return generator.standard_normal(tuple(map(int, kind.split("x"))), np.float32) / 8
    return np.asarray(_MAKERS[kind](generator, size))
