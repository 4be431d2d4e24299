"""Each block of code in the manual is in a test, and what its pages link to exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# The pages whose blocks of a language are all read by some test, and that test.
READERS = {
    "python": (
        "tests/python/test_manual.py",
        {
            "README",
            "python",
            "arrays",
            "dask",
            "formats",
            "chunked-arrays",
            "single-cell",
            "cell-loader",
            "anndata",
            "tables",
            "substrait",
            "sql-functions",
        },
    ),
    "sql": ("tests/engines/test_duckdb.py", {"README", "duckdb"}),
    "weld": ("tests/ir/text/manual_test.cpp", {"language", "library", "types", "sql-functions"}),
    "cmake": ("tests/package/test_package.py", {"cpp"}),
    "json": ("tests/cli/test_dedup.py", {"dedup"}),
}
# tests/cli/test_manual_commands.py takes the first two from every page. The last is not code.
ELSEWHERE = {"console", "sh", "text"}


def read(path):
    return path.read_text(encoding="utf-8")


def languages(page):
    return re.findall(r"^```(\w*)\n.*?^```$", read(page), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_block_is_in_a_test(page):
    sources = [*Path(__file__).parent.glob("*.cpp"), ROOT / "tests/python/test_manual.py"]
    tests = "".join(map(read, sources))
    compiled = [language for language in languages(page) if language in ("c", "cpp")]
    for number in range(1, len(compiled) + 1):
        assert f"snippets/{page.stem}-{number}.inc" in tests
    for language in set(languages(page)) - {*compiled, *ELSEWHERE}:
        reader, pages = READERS[language]
        assert page.stem in pages
        assert page.name in read(ROOT / reader)


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in read(PAGES[0])] == []
