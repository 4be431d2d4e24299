"""`near_duplicates`, against the exact similarity of every pair."""

import pickle
import random

import brute_force
import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw
from duplicate_cases import CASES

from bench.real_text import templated_pages


def removed(texts, **options):
    return np.flatnonzero(sw.near_duplicates(texts, **options).evaluate() != np.arange(len(texts))).tolist()


@pytest.mark.parametrize("name", CASES)
def test_small_corpora(name):
    texts, keepers = CASES[name]
    assert sw.near_duplicates(texts).evaluate().tolist() == keepers


def test_all_the_scripts_in_one_corpus(device):
    texts, keepers = [], []
    for name, (some, theirs) in CASES.items():
        if name != "windows":
            keepers += [keeper + len(texts) for keeper in theirs]
            texts += some
    assert sw.near_duplicates(texts).evaluate().tolist() == keepers


@pytest.mark.parametrize("copies", [0, 1000])
def test_templated_pages_lose_only_their_copies(copies):
    pages, planted = templated_pages(10_000, 0.7, copies)
    assert removed(pages) == planted


def test_a_million_short_lines_are_all_kept():
    assert removed(pa.array(f"order {number} was sent" for number in range(1_000_000))) == []


def test_many_equal_texts_go_to_the_first():
    assert not sw.near_duplicates(["the same few words, again and again"] * 100_000).evaluate().any()


def fresh_words(chance, count):
    return [f"{chance.getrandbits(32):x}" for _ in range(count)]


def edited(chance, words, count):
    words = list(words)
    for word in fresh_words(chance, count):
        words[chance.randrange(len(words))] = word
    return words


def cloud(chance):
    """Variants of one text, at every distance."""
    base = fresh_words(chance, 300)
    return [edited(chance, base, chance.randrange(2, 12)) for _ in range(3000)]


def revisions(chance):
    """Each is a few edits from some earlier one."""
    texts = [fresh_words(chance, 300)]
    for _ in range(3000):
        texts.append(edited(chance, chance.choice(texts[-20:]), chance.randrange(4)))
    return texts


def shuffled_revisions(chance):
    texts = revisions(chance)
    return chance.sample(texts, len(texts))


def late_bare_template(chance):
    """Pages with little text of their own match only through the template, after many that do not match."""
    template = fresh_words(chance, 170)
    sizes = [60] * 1000 + [2] + [chance.choice([24, 60]) for _ in range(1000)]
    return [template + fresh_words(chance, size) for size in sizes]


def long_chain(chance):
    words = fresh_words(chance, 30_000)
    return [words[start : start + 200] for start in range(0, len(words) - 200, 3)]


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9])
@pytest.mark.parametrize("make", [cloud, revisions, shuffled_revisions, late_bare_template, long_chain])
def test_dense_families(make, threshold):
    texts = [" ".join(words) for words in make(random.Random(1))]
    keepers = sw.near_duplicates(texts, threshold).evaluate()
    verdict = brute_force.judge(texts, keepers, threshold)
    assert verdict.is_removed[verdict.is_due].sum() >= 0.99 * verdict.is_due.sum()
    assert verdict.is_due.any() or threshold == 0.9
    np.testing.assert_array_equal(sw.near_duplicates(texts, threshold).evaluate(threads=1), keepers)


@pytest.mark.parametrize("seed", [0, 4, 24, 28, 39, 56])
def test_one_template_with_bodies_of_every_length(seed):
    """Two pages share only the template's 166 shingles, so each is most like the barest kept one."""
    sizes = np.random.default_rng(seed).integers(5, 80, 8000)
    template = " ".join(f"t{seed}x{word}" for word in range(170))
    pages = [
        template + "".join(f" p{page}w{word}" for word in range(size)) for page, size in enumerate(sizes)
    ]
    keepers = sw.near_duplicates(pages).evaluate()
    is_kept = keepers == np.arange(len(pages))
    assert (166 / (166 + sizes + sizes[keepers])[~is_kept] >= 0.8).all()
    barest = np.minimum.accumulate(np.r_[1000, np.where(is_kept, sizes, 1000)[:-1]])
    is_due = 166 / (166 + sizes + barest) >= 0.85
    assert is_kept[is_due].sum() <= 0.01 * is_due.sum()


def test_a_repetitive_text_is_not_hashed_again_for_each_of_its_copies():
    """That would take hours."""
    verse = " ".join(f"w{word}" for word in range(100))
    texts = [f"{verse} " * 50_000, *(f"{verse} page{page}" for page in range(50_000))]
    assert not sw.near_duplicates(texts).evaluate(timeout=100).any()


def test_long_texts_are_compared_exactly_in_little_memory():
    words = [f"w{number}" for number in range(1_000_004)]
    texts = [" ".join(words), " ".join(words[:800_004])]
    assert sw.near_duplicates(texts).evaluate(memory_limit=80_000_000).tolist() == [0, 0]
    assert removed(texts, threshold=0.800001) == []


def test_the_threshold_is_reached_exactly():
    words = [f"w{number}" for number in range(104)]
    texts = [" ".join(words), " ".join(words[:84])]
    assert (removed(texts, threshold=0.8), removed(texts, threshold=0.801)) == ([1], [])
    assert removed([*texts, texts[0].upper()], threshold=1) == [2]


def test_repeated_shingles_count_once():
    verse = "row row row your boat gently down the stream "
    assert removed([verse * 3, verse * 300]) == [1]


def test_options_and_other_forms_of_input():
    texts = ["a b c d", "d c b a", "abcd"]
    assert (removed(texts), removed(texts, size=1), removed(texts, size=2, unit="character")) == (
        [],
        [1],
        [2],
    )
    assert sw.near_duplicates([]).evaluate().tolist() == []
    assert removed(pa.chunked_array([[b"\xff one"], [b"\xfe one", b"\xff ONE"]])) == [2]
    assert pickle.loads(pickle.dumps(sw.near_duplicates(["é", "É"]))).evaluate().tolist() == [0, 0]
    with pytest.raises(sw.errors.InvalidValueError, match="near_duplicates: the threshold is 80"):
        sw.near_duplicates(texts, 80)
    with pytest.raises(sw.errors.TypeMismatchError, match="near_duplicates: a text must be str"):
        sw.near_duplicates([1, 2])


def test_estimates_make_stars_or_chains():
    signatures = sw.MinHash()(sw.shingles(CASES["windows"][0])).evaluate()
    groups = sw.lsh_clusters(signatures, 0.8).evaluate()
    assert 8 <= len(set(groups)) <= 20
    assert ((signatures == signatures[groups]).mean(1) >= 0.8).all()
    assert not sw.lsh_clusters(signatures, 0.8, transitive=True).evaluate().any()
