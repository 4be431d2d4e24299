"""How our time and peak memory grow from the usual input to one ten times as large."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench import real_text
from bench.library import Library, borrow_entries
from bench.memory import MEGABYTE, peak_during
from bench.race import MismatchError, scaled, time_best
from bench.report import figure, times
from bench.rows import crop, csr, dedup, haversine, minhash, q1, reindex, relational

FACTOR = 10
Job = Callable[[], object]


def reindexing(spread: reindex.Spread, library: Library, scale: float) -> Job:
    return partial(library.reindex, *reindex.make_input(spread, scale))


def accumulating(order: csr.Order, library: Library, scale: float) -> Job:
    given = csr.make_input(order, scale)
    return lambda: library.accumulate(borrow_entries(*given))


def signing(library: Library, scale: float) -> Job:
    """More rows, over the same columns."""
    dim, *arrays = minhash.make_input(replace(minhash.SHORT, rows=scaled(minhash.SHORT.rows, scale)), 1)
    return partial(library.minhash, library.hasher(dim, minhash.SAMPLES, minhash.SEED), *arrays)


def cropping(library: Library, scale: float) -> Job:
    return partial(library.crop, *crop.make_input(None, scale))


def grouping(library: Library, scale: float) -> Job:
    return partial(library.run, relational.GROUP, *relational.make_input(100_000, scale).values())


def querying(library: Library, scale: float) -> Job:
    return partial(library.run, q1.TEXT, *q1.make_input(scale).values())


def measuring(library: Library, scale: float) -> Job:
    return partial(library.haversine, *haversine.make_input(scaled(haversine.ROWS, scale)))


def deduplicating(similarity: float, library: Library, scale: float) -> Job:
    """The command runs in a process of its own, whose peak is not seen here."""
    count = scaled(dedup.PAGES, scale)
    pages, planted = real_text.templated_pages(count, similarity, count // 100)
    folder = tempfile.TemporaryDirectory()
    real_text.write_json_lines(Path(folder.name, "pages.jsonl"), pages)

    def job() -> None:
        printed = dedup.run_of(library.build / "bin/spotweld", Path(folder.name))()
        if dedup.copies_in(printed) != set(planted):
            raise MismatchError("dedup has removed other pages than the planted copies")

    return job


def cost_of(job: Job) -> tuple[float, int]:
    return time_best(job)[0], peak_during(job)[0]


@dataclass(frozen=True)
class Row:
    name: str
    job: Callable[[Library, float], Job]

    def line(self, library: Library, scale: float) -> str:
        time, peak = cost_of(self.job(library, scale))
        more_time, more_peak = cost_of(self.job(library, scale * FACTOR))
        peaks = [figure(each / MEGABYTE) for each in (peak, more_peak)]
        return (
            "| "
            + " | ".join([self.name, figure(time), figure(more_time), times(more_time / time), *peaks])
            + " |"
        )


ROWS = (
    Row("reindex-dense", partial(reindexing, "dense")),
    Row("reindex-sparse", partial(reindexing, "sparse")),
    Row("csr-sorted", partial(accumulating, "sorted")),
    Row("csr-shuffled", partial(accumulating, "shuffled")),
    Row("minhash-short", signing),
    Row("dedup-0.63", partial(deduplicating, 0.63)),
    Row("dedup-0.70", partial(deduplicating, 0.70)),
    Row("crop", cropping),
    Row("q1", querying),
    Row("haversine", measuring),
    Row("group-100k", grouping),
)


def report(rows: Sequence[Row], library: Library, scale: float) -> str:
    heading = ["| row | ms | at 10x, ms | growth | peak, MiB | at 10x, MiB |", "|---|--:|--:|--:|--:|--:|"]
    return "\n".join([*heading, *(row.line(library, scale) for row in rows)])
