"""The commands in the manual and in each `--help` run, and print what the manual shows."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import zstandard
from cli_support import NO_DRIVER, random_matrix

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", MANUAL, re.MULTILINE | re.DOTALL)


SESSIONS = [
    part.partition("\n")[::2] for block in blocks("console") for part in re.split(r"(?m)^\$ ", block)[1:]
]
LINES = [line for block in blocks("sh") for line in block.replace("\\\n", "").splitlines()]
OWN_LINES = [line for line in LINES if line.startswith("spotweld ")]


def words(first, count):
    return " ".join(f"word{number}" for number in range(first, first + count))


@pytest.fixture
def shell(cli):
    """Runs a line among the files that the examples name, and gives all that it prints."""
    cli.write_10x("filtered_feature_bc_matrix", random_matrix((2, 2), 3), ["g1", "g2"], ["c1", "c2"])
    cli.write_matrix("cells.mtx", random_matrix((2, 2), 3))
    cli.write_lines("barcodes.txt", ["c2"])
    cli.write_lines("genes.txt", ["g1"])
    for name in ("total.weld", "program.weld"):
        cli.write_lines(name, ["|prices: vec[f64]| sum(prices)"])
    cli.write_dataset("shard_0.fast_llm_dataset", [(3, []), (9, [(2, 6)])])
    np.save(cli.folder / "prices.npy", np.ones(3))
    for folder in ("articles", "notes"):
        (cli.folder / folder).mkdir()
        cli.write_lines(f"{folder}/a.txt", [words(0, 95)])
    pages = [{"url": f"https://example.org/{line}", "text": f"page {line}"} for line in range(1, 1204)]
    pages[11] = {"url": "https://example.org/a", "text": words(0, 100)}
    pages[872] = {"url": "https://example.org/a?print", "text": words(0, 102)}
    crawl = "".join(json.dumps(page) + "\n" for page in pages).encode()
    (cli.folder / "crawl.jsonl.gz").write_bytes(gzip.compress(crawl))
    (cli.folder / "crawl.jsonl.zst").write_bytes(zstandard.compress(crawl))
    (cli.folder / "build").mkdir()
    (cli.folder / "build/bin").symlink_to(cli.path.parent)

    def run(line, given="", status=0):
        environment = NO_DRIVER | {"PATH": f"{cli.path.parent}:{os.environ['PATH']}"}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "input": given}
        done = subprocess.run(["bash", "-c", line], cwd=cli.folder, env=environment, check=False, **options)
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


def without_figures(text):
    """Times and estimates, and the room that they take."""
    return re.sub(r" *\d+\.\d+", " #", text)


@pytest.mark.parametrize(("line", "shown"), SESSIONS, ids=[line for line, _ in SESSIONS])
def test_a_session_prints_what_is_shown(shell, line, shown):
    prompted = re.compile(r"^(?:>>>|\.\.\.) (.*\n)", re.MULTILINE)
    if "/usr/share/doc" in line:
        files = [path for path in Path("/usr/share/doc").glob("*/copyright") if path.exists()]
        if not files:
            pytest.skip("this machine has no licence files")
        printed = shell(line.replace("/usr/share/doc/*/copyright", " ".join(map(str, files))))
        assert re.search(re.sub(r"\d+", r"\\d+", shown.splitlines()[-1]), printed)
        return
    printed = shell(line, "".join(prompted.findall(shown)))
    assert without_figures(printed) == without_figures(prompted.sub("", shown))


@pytest.mark.parametrize("line", OWN_LINES)
def test_a_command_runs(shell, line):
    if "--device cuda" in line:
        assert "there is no NVIDIA driver" in shell(line, status=1)
        line = line.replace("--device cuda", "--device auto")
    assert "spotweld: " not in shell(line)


def test_the_scripts_that_the_other_lines_name_exist():
    scripts = re.findall(r"^((?:scripts|bench)/\S+)", "\n".join(LINES), re.MULTILINE)
    assert len(scripts) >= 5
    assert [script for script in scripts if not os.access(ROOT / script, os.X_OK)] == []


def test_the_optimisers_page_shows_its_plan(cli):
    program, plan = re.findall(r"```text\n(.*?)```", (ROOT / "docs/optimiser.md").read_text(), re.DOTALL)
    assert cli.output("explain", "-e", program) == plan


def test_the_architectures_page_shows_its_stages(cli):
    page = (ROOT / "docs/architecture.md").read_text()
    _, program, plan, kernel, _ = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert plan in cli.output("explain", "-e", program)
    assert kernel in cli.output("explain", "-e", program, "--stage", "kernel")


@pytest.mark.parametrize("command", ["run", "explain", "repl", "csr", "minhash", "dedup", "crop"])
def test_the_examples_in_the_help_work(cli, shell, command):
    assert command in cli.output("--help")
    text = cli.output(command, "--help")
    assert "--memory-limit" in text
    examples = re.findall(rf"^  (.*\bspotweld {command}\b.*)$", text, re.MULTILINE)
    assert examples
    for example in examples:
        assert "spotweld: " not in shell(example)
