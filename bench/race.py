"""How a row is timed: each side warms up once, and then its best of three runs counts."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from bench.library import Array, Library

T = TypeVar("T")

RUNS = 3


class MismatchError(Exception):
    """Two results for one input differ."""


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def time_once(run: Callable[[], T]) -> tuple[float, T]:
    """Gives milliseconds and the result, whose allocation is timed and whose release is not."""
    start = time.perf_counter()
    result = run()
    return (time.perf_counter() - start) * 1e3, result


def time_best(run: Callable[[], T], runs: int = RUNS) -> tuple[float, T]:
    run()  # Compiles, and starts threads.
    earlier = [time_once(run)[0] for _ in range(runs - 1)]
    last, result = time_once(run)
    return min([last, *earlier]), result


def same_arrays(ours: Sequence[Array], theirs: Sequence[Array]) -> bool:
    return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))


@dataclass
class Peer:
    name: str
    milliseconds: float = 0
    is_packaged: bool = True  # Or else it was written for the benchmark.
    must_reach: float | None = None  # In place of the row's target, for this peer alone.

    def time(self, run: Callable[[], T], factor: float = 1) -> T:
        """`factor` scales up a peer that is given only part of the input."""
        milliseconds, result = time_best(run)
        self.milliseconds = milliseconds * factor
        return result

    def expect(self, agrees: bool) -> None:
        if not agrees:
            raise MismatchError(f"our result differs from that of {self.name}")


@dataclass
class Race:
    milliseconds: float
    peers: list[Peer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bytes_moved: int = 0  # Of the inputs and the result.
    one_thread: float | None = None  # Our milliseconds with no second core.
    floor: float | None = None  # The milliseconds of the codec alone, where the row is little else.

    @contextmanager
    def against(self, name: str, is_packaged: bool = True, must_reach: float | None = None) -> Iterator[Peer]:
        """Enters a peer, which is skipped if the block cannot import it."""
        peer = Peer(name, 0, is_packaged, must_reach)
        try:
            yield peer
        except ImportError as error:
            self.notes.append(f"{name} skipped: {error}")
        else:
            self.peers.append(peer)


def bytes_in(held: object) -> int:
    if isinstance(held, np.ndarray):
        return held.nbytes
    return sum(map(bytes_in, held)) if isinstance(held, Iterable) else 0


def start(library: Library, run: Callable[[Library], T], *inputs: object) -> tuple[Race, T]:
    """Times our side on one thread and on all, and gives its result. It reads the arrays in `inputs`."""
    alone = library.changed(threads=1)
    one_thread = time_best(lambda: run(alone))[0]
    milliseconds, ours = time_best(lambda: run(library))
    return Race(milliseconds, bytes_moved=bytes_in([inputs, ours]), one_thread=one_thread), ours
