"""Lays out the timings as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.race import Peer, Race

FLOOR_SLACK = 1.15


@dataclass(frozen=True)
class Line:
    name: str
    must_reach: float
    race: Race

    def ratio(self, peer: Peer) -> float:
        return peer.milliseconds / self.race.milliseconds

    def fastest(self, is_packaged: bool) -> Peer | None:
        peers = (peer for peer in self.race.peers if peer.is_packaged == is_packaged)
        return min(peers, key=lambda peer: peer.milliseconds, default=None)

    def misses(self) -> list[str]:
        """The peers against which it falls short. Hand-written code may lead by a tenth."""
        if self.race.floor is not None and self.race.milliseconds <= FLOOR_SLACK * self.race.floor:
            return []
        return [
            peer.name
            for peer in self.race.peers
            if self.ratio(peer) < (peer.must_reach or (self.must_reach if peer.is_packaged else 1 / 1.1))
        ]


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"


def describe_cpu() -> str:
    facts = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    model = re.search(r"^model name\s*: (.*)$", facts, re.MULTILINE)
    vectors = "AVX-512" if "avx512f" in facts else "AVX2" if "avx2" in facts else "128-bit vectors"
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {vectors}"


def times(ratio: float) -> str:
    return f"{figure(ratio)}x"


def table_row(line: Line, bandwidth: float | None) -> str:
    """`bandwidth` is in bytes a millisecond."""
    race = line.race
    peer, by_hand = line.fastest(is_packaged=True), line.fastest(is_packaged=False)
    cells = [
        line.name,
        figure(race.milliseconds),
        *([peer.name, figure(peer.milliseconds), times(line.ratio(peer))] if peer else ["none", "", ""]),
        f"{line.must_reach:g}x",
        times(line.ratio(by_hand)) if by_hand else "",
        times(race.one_thread / race.milliseconds) if race.one_thread else "",
        f"{race.bytes_moved / race.milliseconds / bandwidth:.0%}" if bandwidth and race.bytes_moved else "",
    ]
    return "| " + " | ".join(cells) + " |"


def details(line: Line) -> str:
    peers = [
        f"{peer.name} {figure(peer.milliseconds)} ms ({times(line.ratio(peer))})" for peer in line.race.peers
    ]
    if (floor := line.race.floor) is not None:
        peers.append(f"the floor {figure(floor)} ms (we take {times(line.race.milliseconds / floor)})")
    return f"- {line.name}: " + "; ".join(peers + line.race.notes)


def verdict(lines: Sequence[Line], scale: float) -> str:
    if scale != 1:
        return f"Inputs are {scale:g} of full size, so the targets do not apply."
    missed = [f"{line.name} ({', '.join(line.misses())})" for line in lines if line.misses()]
    return f"Short of its target: {'; '.join(missed)}." if missed else "Every row reaches its target."


def report(lines: Sequence[Line], machine: str, runs: int, scale: float, bandwidth: float | None) -> str:
    memory = f" Memory is read at {figure(bandwidth / 1e6)} GB/s." if bandwidth else ""
    return "\n".join(
        [
            f"{machine}. Best of {runs} runs.{memory}",
            "",
            "| row | ours, ms | fastest peer | peer, ms | ratio | target | by hand | threads | memory |",
            "|---|--:|---|--:|--:|--:|--:|--:|--:|",
            *(table_row(line, bandwidth) for line in lines),
            "",
            *map(details, lines),
            "",
            verdict(lines, scale),
        ]
    )
