"""What a call tells of itself: while it runs, and afterwards."""

import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from . import _core


class Progress(NamedTuple):
    """What the `progress` function of a call is given, at most ten times a second."""

    seconds: float
    loops: int
    """How many loops have begun."""
    rows: int
    """Of the loop at hand."""
    rows_done: int


class ProgressBar:
    """One line on standard error."""

    _WIDTH = 30

    def __init__(self) -> None:
        self._shown = ""

    def show(self, progress: Progress) -> None:
        share = progress.rows_done / progress.rows if progress.rows else 0
        bar = "#" * round(share * self._WIDTH)
        self._shown = f"loop {progress.loops} [{bar:{self._WIDTH}}] {share:4.0%} {progress.seconds:.1f} s"
        print("\r" + self._shown, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown) + "\r", end="", file=sys.stderr, flush=True)


@dataclass
class Profile:
    """Pass one as `profile=`, and the call fills it in. As a string, it is a table of the plan's steps."""

    encode_seconds: float = 0
    compile_seconds: float = 0
    run_seconds: float = 0
    decode_seconds: float = 0
    _table: str = field(default="", init=False, repr=False)

    def _take(self, profile: _core.Profile) -> None:
        self.encode_seconds = profile.encode_seconds
        self.compile_seconds = profile.compile_seconds
        self.run_seconds = profile.run_seconds
        self.decode_seconds = profile.decode_seconds
        self._table = str(profile)

    def __str__(self) -> str:
        return self._table
