"""`spotweld dedup` on this machine's own text in seven languages, and on templated pages.

SPOTWELD_TEXT_MB is the size of the English part, and SPOTWELD_PAGES the number of templated pages.
"""

import json
import os

import brute_force
import numpy as np
import pytest

from bench import real_text

CHARACTERS = float(os.environ.get("SPOTWELD_TEXT_MB", "3")) * 1e6
PAGES = int(os.environ.get("SPOTWELD_PAGES", "10000"))
LEAST_DUE = 50


def search(cli, texts):
    """Each text's keeper, and the similarity that is printed for it."""
    real_text.write_json_lines(cli.folder / "corpus.jsonl", texts)
    links = json.loads(cli.output("dedup", "corpus.jsonl", "--json"))["links"]
    (cli.folder / "corpus.jsonl").unlink()
    keepers, similarities = np.arange(len(texts)), np.ones(len(texts))
    for keeper, copy, similarity in links:
        keepers[copy], similarities[copy] = keeper, similarity
    return keepers, similarities


def test_each_language_loses_its_copies_and_nothing_else(cli):
    parts = {language: real_text.translated(language, CHARACTERS / 8) for language in real_text.LOCALES}
    parts["English"] = real_text.english(CHARACTERS)
    texts = [text for part in parts.values() for text in part]
    languages = np.repeat(list(parts), [len(part) for part in parts.values()])
    keepers, printed = search(cli, texts)
    verdict = brute_force.judge(texts, keepers, 0.8)
    np.testing.assert_array_equal(printed[verdict.is_removed], verdict.similarities[verdict.is_removed])

    lacking = []
    for language, part in parts.items():
        own = languages == language
        if verdict.is_due[own].sum() < LEAST_DUE:
            lacking.append(language)
            continue
        print(
            f"{language}: {sum(len(text.encode()) for text in part) / 1e6:.1f} MB, {len(part)} documents, "
            f"{verdict.is_removed[own].sum()} removed, {verdict.is_due[own].sum()} due, "
            f"recall {verdict.recall(own):.4f}"
        )
        assert verdict.recall(own) >= 0.99, language
    if lacking:
        pytest.skip(f"this machine has too little text in {', '.join(lacking)}")


@pytest.mark.parametrize("similarity", [0.63, 0.70])
@pytest.mark.parametrize("copies", [0, 1000])
def test_templated_pages_lose_only_their_planted_copies(cli, similarity, copies):
    pages, planted = real_text.templated_pages(PAGES, similarity, copies)
    keepers, _ = search(cli, pages)
    assert np.flatnonzero(keepers != np.arange(PAGES)).tolist() == planted
