"""Draws the ratios as bars on a logarithmic scale."""

from collections.abc import Sequence
from pathlib import Path

from bench.report import Line, times


def draw(lines: Sequence[Line], machine: str, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    shown = [(line, peer) for line in lines if (peer := line.fastest(is_packaged=True))]
    ratios = [line.ratio(peer) for line, peer in shown]
    places = range(len(shown))
    figure = Figure(figsize=(8, 1.2 + 0.22 * len(shown)), layout="constrained")
    axes = figure.subplots()
    colours = ["#d98c3f" if peer.name in line.misses() else "#4878a8" for line, peer in shown]
    bars = axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(
        bars,
        [f"{times(line.ratio(peer))} {peer.name.split(',')[0]}" for line, peer in shown],
        padding=5,
        fontsize=8,
    )
    axes.scatter([line.must_reach for line, _ in shown], places, marker="|", color="black", zorder=2)
    axes.set_yticks(places, [line.name for line, _ in shown], fontsize=8)
    axes.set(xscale="log", xlim=(0.4, 8 * max(ratios, default=1)), ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_title(
        f"Speed beside the fastest packaged peer. A tick marks the target.\n{machine}", fontsize=10
    )
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "spotweld"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
