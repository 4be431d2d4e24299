"""The distances on the globe from one place to 30 million others, and the wait for the first of them."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Array, Library
from bench.race import RUNS, Race, scaled, start, time_once

FORMULA = "12742 * arcsin(sqrt(sin((lat - 0.7) / 2)**2 + 0.76 * cos(lat) * sin((lon + 1.3) / 2)**2))"
ROWS = 30_000_000
FIRST_ROWS = 10


def make_input(rows: int) -> tuple[Array, Array]:
    random = np.random.default_rng(112)
    return random.uniform(-1.5, 1.5, rows), random.uniform(-3, 3, rows)


def with_numpy(lat: Array, lon: Array) -> Any:
    return 12742 * np.arcsin(
        np.sqrt(np.sin((lat - 0.7) / 2) ** 2 + 0.76 * np.cos(lat) * np.sin((lon + 1.3) / 2) ** 2)
    )


def with_numba() -> Callable[[Array, Array], Any]:
    import numba

    jitted: Callable[[Array, Array], Any] = numba.njit(parallel=True)(with_numpy)
    return jitted


def agree(ours: Any, theirs: Any) -> bool:
    """Near the opposite point, the arcsine magnifies the last bit of its argument."""
    return np.allclose(ours, theirs, rtol=1e-11, atol=0)


def race(library: Library, scale: float) -> Race:
    lat, lon = make_input(scaled(ROWS, scale))
    result, ours = start(library, lambda on: on.haversine(lat, lon), lat, lon)

    with result.against("numexpr") as peer:
        import numexpr

        peer.expect(agree(ours, peer.time(lambda: numexpr.evaluate(FORMULA, {"lat": lat, "lon": lon}))))

    with result.against("numba", is_packaged=False) as peer:
        jitted = with_numba()
        peer.expect(agree(ours, peer.time(lambda: jitted(lat, lon))))

    with result.against("NumPy") as peer:
        peer.expect(agree(ours, peer.time(lambda: with_numpy(lat, lon))))

    return result


def first_call(side: str) -> tuple[float, list[float]]:
    """`side` is "numba", or our build folder. Importing the one and loading the other are not timed."""
    places = make_input(FIRST_ROWS)
    if side == "numba":
        jitted = with_numba()
        milliseconds, distances = time_once(lambda: jitted(*places))
    else:
        library = Library(Path(side))
        milliseconds, distances = time_once(lambda: library.changed(uses_disk=False).haversine(*places))
    return milliseconds, distances.tolist()


def first_call_in_new_processes(side: str) -> tuple[float, list[float]]:
    command = [sys.executable, "-m", __name__, side]
    root = Path(__file__).parents[2]
    milliseconds, distances = min(json.loads(subprocess.check_output(command, cwd=root)) for _ in range(RUNS))
    return milliseconds, distances


def cold(library: Library, _scale: float) -> Race:
    milliseconds, ours = first_call_in_new_processes(str(library.build))
    result = Race(milliseconds)
    with result.against("numba") as peer:
        with_numba()  # Skips the peer, if it is absent.
        peer.milliseconds, theirs = first_call_in_new_processes("numba")
        peer.expect(agree(ours, theirs))
    return result


if __name__ == "__main__":
    print(json.dumps(first_call(sys.argv[1])))
