"""Each layer uses only those before it, and only the first and the last know the operations."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["ir", "compiler", "runtime", "bindings"]
PUBLIC_FOLDERS = [
    ROOT / "ir/include",
    ROOT / "runtime/include",
    ROOT / "bindings/cpp/include",
    ROOT / "bindings/c/include",
]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
OPERATION = re.compile(r"reindex|scatter_?csr|min_?hash|crop_?ranges", re.IGNORECASE)


def sources(folder):
    files = sorted(file for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".c", ".cpp"))
    assert files, f"{folder} has no C++"
    return files


def includes(folder):
    """Each (file, header of the project that it includes) in a folder."""
    pairs = [
        (file, (base / name).resolve())
        for file in sources(folder)
        for name in INCLUDE.findall(file.read_text(encoding="utf-8"))
        for base in (file.parent, ROOT, *PUBLIC_FOLDERS)
        if (base / name).is_file()
    ]
    assert pairs, f"{folder} includes nothing of the project"
    return pairs


def is_within(file, folders):
    return any(file.is_relative_to(ROOT / folder) for folder in folders)


def includes_outside(folder, allowed):
    return [
        f"{file} includes {header}" for file, header in includes(folder) if not is_within(header, allowed)
    ]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_itself_and_those_before(layer):
    assert includes_outside(layer, LAYERS[: LAYERS.index(layer) + 1]) == []


def test_the_runtime_uses_neither_files_nor_jobs_and_files_use_no_jobs():
    def may_include(file, header):
        if is_within(header, ["runtime/jobs"]):
            return is_within(file, ["runtime/jobs"])
        return is_within(file, ["runtime/io", "runtime/jobs"]) or not is_within(header, ["runtime/io"])

    assert [pair for pair in includes("runtime") if not may_include(*pair)] == []


def test_only_the_wrappers_for_files_reach_the_jobs():
    users = {file.parent for file, header in includes("bindings") if is_within(header, ["runtime/jobs"])}
    assert users == {ROOT / "bindings/cpp/files"}


@pytest.mark.parametrize("client", ["bindings/cli", "examples", "bench"])
def test_a_client_includes_only_public_headers(client):
    assert includes_outside(client, [client, "examples/acero", *PUBLIC_FOLDERS]) == []


def test_the_acero_example_needs_only_the_c_interface():
    assert includes_outside("examples/acero", ["examples/acero", "bindings/c/include"]) == []


@pytest.mark.parametrize("layer", ["compiler", "runtime"])
def test_the_engine_names_no_operation(layer):
    mentions = [
        f"{file}:{number}: {line.strip()}"
        for file in sources(layer)
        if not is_within(file, ["runtime/io", "runtime/jobs", "runtime/include"])
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1)
        if OPERATION.search(line)
    ]
    assert mentions == []


def test_folders_include_each_other_in_no_cycle():
    uses = {}
    for layer in LAYERS:
        for file, header in includes(layer):
            if header.parent != file.parent:
                uses.setdefault(file.parent, set()).add(header.parent)
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) >= len(uses)
