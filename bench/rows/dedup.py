"""The command `spotweld dedup`, from JSON Lines in RAM to its verdicts, with its start-up included.

SPOTWELD_BASELINE may name the command of another build, which is then timed on the same file.
"""

import json
import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench import real_text
from bench.library import Library
from bench.race import Race, scaled, time_best, time_once
from bench.report import figure
from bench.rows.chunked import folder_in_memory
from bench.rows.texts import SAMPLES, shingles

CHARACTERS = 200_000_000
PAGES = 100_000
THRESHOLD = 0.8
PEERS_SHARE = 8  # They are timed on a corpus that is so many times smaller.
SLOWEST_BESIDE_BASELINE = 1.5
TURNS = 9  # Two builds differ by less than the machine drifts, so they take turns.


def run_of(command: Path | str, path: Path, *options: str) -> Callable[[], bytes]:
    return lambda: subprocess.check_output([command, "dedup", path, "--json", *options])


def copies_in(printed: bytes) -> set[int]:
    return {member["document"] for group in json.loads(printed)["groups"] for member in group[1:]}


def keep_first(path: Path, sketch_of: Callable[[list[str]], Any], index: Any) -> set[int]:
    """The usual loop around an index of LSH, which verifies by estimates."""
    kept: dict[int, Any] = {}
    removed = set()
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines):
            text = json.loads(line)["text"]
            sketch = sketch_of(shingles(text) or [text])
            if any(sketch.jaccard(kept[other]) >= THRESHOLD for other in index.query(sketch)):
                removed.add(number)
            else:
                kept[number] = sketch
                index.insert(number, sketch)
    return removed


def with_rensa(path: Path) -> set[int]:
    from rensa import RMinHash, RMinHashLSH

    def sketch_of(tokens: list[str]) -> Any:
        sketch = RMinHash(SAMPLES, 1)
        sketch.update(tokens)
        return sketch

    return keep_first(path, sketch_of, RMinHashLSH(THRESHOLD, SAMPLES, 16))


def with_datasketch(path: Path) -> set[int]:
    from datasketch import MinHash, MinHashLSH

    empty = MinHash(SAMPLES)

    def sketch_of(tokens: list[str]) -> Any:
        sketch = empty.copy()
        sketch.update_batch([token.encode() for token in tokens])
        return sketch

    return keep_first(path, sketch_of, MinHashLSH(num_perm=SAMPLES, params=(16, 8)))


def race(library: Library, texts: list[str], head: list[str], has_baseline: bool) -> Race:
    """The packaged peers are timed on `head`, and scaled up."""
    command = library.build / "bin/spotweld"
    with folder_in_memory() as folder:
        whole = real_text.write_json_lines(folder / "whole.jsonl", texts)
        part = real_text.write_json_lines(folder / "part.jsonl", head)
        one_thread = time_best(run_of(command, whole, "--threads", "1"))[0]
        milliseconds, printed = time_best(run_of(command, whole))
        size = whole.stat().st_size
        result = Race(milliseconds, bytes_moved=size, one_thread=one_thread)
        result.notes.append(f"{figure(size / 1e6)} MB, {len(copies_in(printed)):,} of {len(texts):,} removed")

        # The others go by estimates, so they agree only on most of what we remove.
        def agrees(ours: set[int], theirs: set[int]) -> bool:
            return len(ours & theirs) >= 0.7 * len(ours) > 0

        if has_baseline and (baseline := os.environ.get("SPOTWELD_BASELINE")):
            with result.against("the baseline", False, 1 / SLOWEST_BESIDE_BASELINE) as peer:
                peer.expect(agrees(copies_in(printed), copies_in(run_of(baseline, whole)())))
                turns = [
                    [time_once(run_of(one, whole))[0] for one in (command, baseline)] for _ in range(TURNS)
                ]
                result.milliseconds, peer.milliseconds = map(min, zip(*turns, strict=True))
        of_head = copies_in(run_of(command, part)())
        for name, search in (("rensa", with_rensa), ("datasketch", with_datasketch)):
            with result.against(name) as peer:
                theirs = peer.time(partial(search, part), size / part.stat().st_size)
                peer.expect(agrees(of_head, theirs))
                result.notes.append(f"{name} removes {len(theirs - of_head):,} of {len(head):,} that we keep")
    return result


def real(library: Library, scale: float) -> Race:
    characters = scaled(CHARACTERS, scale)
    return race(
        library, real_text.english(characters), real_text.english(characters / PEERS_SHARE), has_baseline=True
    )


def templated(library: Library, scale: float) -> Race:
    """The peers' time grows faster than the pages, so scaling it up flatters them."""
    count = scaled(PAGES, scale)
    pages, head = (
        real_text.templated_pages(some, 0.7, some // 100 + 1)[0] for some in (count, count // 50 + 10)
    )
    return race(library, pages, head, has_baseline=False)
