"""The installed package serves a project outside the checkout, and shows it nothing private."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import scipy.io

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPOTWELD_BUILD", ROOT / "build")).resolve()
HEADERS = sorted(
    header.name
    for layer in ("ir", "runtime", "bindings/cpp", "bindings/c")
    for header in (ROOT / layer / "include/spotweld").glob("*.h")
)
LIBRARIES = ["libspotweld", "libspotweld_core"]

CHECKED_EXAMPLES = sorted(file.stem for file in (ROOT / "examples").glob("*.cpp") if file.stem != "tour")

# Four genes by five cells. The tour keeps cells 1, 3 and 5, which have four of the entries.
SMALL_MATRIX = """\
%%MatrixMarket matrix coordinate integer general
4 5 6
1 1 3
4 1 1
2 2 7
3 3 2
1 4 5
2 5 1
"""

SUM_OF_SQUARES = """\
#include <iostream>
#include <spotweld/spotweld.h>
namespace sw = spotweld;
int main() {
  const std::vector<int> numbers = {1, -2, 3};
  const auto positive = sw::filter(sw::view(numbers), [](auto x) { return x > 0; });
  std::cout << sw::evaluate(sw::sum(positive * positive)) << '\\n';
}
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def compiler():
    cache = (BUILD / "CMakeCache.txt").read_text(encoding="utf-8")
    return re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)$", cache, re.MULTILINE)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards, so that it can depend on no absolute path."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


@pytest.fixture(scope="module")
def examples(tmp_path_factory, prefix, compiler):
    project = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("outside") / "examples")
    build = project / "build"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run("cmake", "-S", project, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build)
    return build


@pytest.fixture(scope="module")
def tour(examples):
    return examples / "tour"


def expected_ending(cells, genes, entries):
    return [
        f"{cells} x {genes} with {entries} entries, and {cells} signatures of 128 samples",
        "sales: 24",
        "roots: 6",
    ]


def test_the_tour_loads_the_installed_library(tour, prefix):
    assert re.search(rf"libspotweld\S* => {re.escape(str(prefix))}/", run("ldd", tour))


def test_the_tour_runs_on_a_small_matrix(tour, tmp_path):
    matrix = tmp_path / "small.mtx"
    matrix.write_text(SMALL_MATRIX, encoding="utf-8")
    lines = run(tour, matrix).splitlines()
    assert lines[-3:] == expected_ending(cells=3, genes=4, entries=4)
    assert any("log1p" in line for line in lines[:-3]), "the plan is printed first"


def test_the_tour_runs_on_10x_data(tour, data):
    kept = scipy.io.mmread(data / "10x_v3/matrix.mtx.gz").T.tocsr()[::2]
    assert run(tour, data / "10x_v3").splitlines()[-3:] == expected_ending(*kept.shape, kept.nnz)


@pytest.mark.parametrize("size", ["1", "20011"])
@pytest.mark.parametrize("name", CHECKED_EXAMPLES)
def test_an_example_agrees_with_plain_cpp(examples, name, size):
    assert run(examples / name, size).splitlines()[-1] == "This agrees with plain C++."


@pytest.mark.parametrize("size", ["0", "12x", ""])
def test_an_example_refuses_a_bad_size(examples, size):
    done = subprocess.run([examples / "haversine", size], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("usage: ")


def test_two_shared_libraries_fuse_into_one_loop(examples):
    program = examples / "two_libraries"
    assert {"libtariff.so", "libthermometer.so"} <= set(run("ldd", program).split())
    assert "thermometer" not in run("ldd", examples / "libtariff.so")
    assert "tariff" not in run("ldd", examples / "libthermometer.so")
    plan = run(program, "1000")
    assert plan.count("parallel for") == 1
    assert "appender" not in plan


def test_the_manuals_cmake_lines_build_a_program(prefix, compiler, tmp_path):
    (lines,) = re.findall(
        r"```cmake\n(.*?)```", (ROOT / "docs/cpp.md").read_text(encoding="utf-8"), re.DOTALL
    )
    start = "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nadd_executable(app app.cpp)\n"
    (tmp_path / "CMakeLists.txt").write_text(start + lines)
    (tmp_path / "app.cpp").write_text(
        "#include <spotweld/type.h>\n"
        'int main() { return spotweld::parse_type("vec[i32]").is_vector() ? 0 : 1; }'
    )
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *options)
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/app") == ""


def configure_app(folder, prefix, compiler, libraries):
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nfind_package(spotweld REQUIRED)\n"
        f"add_executable(app app.cpp)\ntarget_link_libraries(app PRIVATE {libraries})\n"
    )
    (folder / "app.cpp").write_text(SUM_OF_SQUARES)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    command = ["cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def test_a_program_of_the_core_loads_no_library_of_file_formats(prefix, compiler, tmp_path):
    configuring = configure_app(tmp_path, prefix, compiler, "spotweld::core")
    assert configuring.returncode == 0, configuring.stderr
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/app") == "10\n"

    def loaded_by(program):
        return set(re.findall(r"^\s*lib([\w+]+)\S* =>", run("ldd", program), re.MULTILINE))

    formats = {"zip", "blosc", "isal", "xxhash"}
    assert formats <= loaded_by(prefix / "bin/spotweld")
    assert "spotweld_core" in loaded_by(tmp_path / "build/app")
    assert loaded_by(tmp_path / "build/app") & {"spotweld", *formats} == set()


def test_cmake_refuses_a_program_that_links_both_libraries(prefix, compiler, tmp_path):
    configuring = configure_app(tmp_path, prefix, compiler, "spotweld::core spotweld::spotweld")
    assert configuring.returncode != 0
    assert "SPOTWELD_LIBRARY" in configuring.stderr


def test_the_whole_library_has_all_that_the_core_does(prefix):
    assert set(exported_symbols(prefix, "libspotweld_core")) < set(exported_symbols(prefix, "libspotweld"))


def test_the_public_headers_are_installed_and_no_others(prefix):
    installed = [file.relative_to(prefix / "include") for file in (prefix / "include").rglob("*.h")]
    assert "spotweld.h" in HEADERS
    assert sorted(installed) == [Path("spotweld", name) for name in HEADERS]


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_compiles_alone_without_the_back_ends(prefix, compiler, tmp_path, header):
    source, dependencies = tmp_path / "alone.cpp", tmp_path / "alone.d"
    source.write_text(f"#include <spotweld/{header}>\n", encoding="utf-8")
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{prefix}/include"]
    # Where TBB is installed, libstdc++ includes it for its own parallel algorithms unless told not to.
    run(compiler, *flags, "-D_GLIBCXX_USE_TBB_PAR_BACKEND=0", "-MD", "-MF", dependencies, source)
    included = dependencies.read_text(encoding="utf-8").split()
    assert str(prefix / "include/spotweld" / header) in included
    assert [
        path for path in included if re.search(r"/(llvm|llvm-c|tbb|oneapi)/|/cuda[^/]*(/|\.h)", path)
    ] == []


def exported_symbols(prefix, name):
    (library,) = prefix.rglob(f"{name}.so")
    options = ["--dynamic", "--defined-only", "--demangle", "--just-symbols", "--without-symbol-versions"]
    # GNU ld also lists the version of the symbols.
    return [line for line in run("nm", *options, library).splitlines() if line != f"{name[3:].upper()}_0"]


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_library_exports_only_its_public_interface(prefix, name):
    symbols = exported_symbols(prefix, name)
    assert any(symbol.startswith("spotweld::Context::evaluate") for symbol in symbols)
    ours = re.compile(r"((typeinfo|typeinfo name|vtable) for )?spotweld::|spotweld_[a-z_]+$")
    private = re.compile(r"\b(llvm|tbb|spotweld::(ir|compiler|runtime|io|jobs|arrow|c))::")
    assert [symbol for symbol in symbols if not ours.match(symbol) or private.search(symbol)] == []


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_c_header_is_plain_c_and_all_of_it_is_exported(prefix, name):
    header = prefix / "include/spotweld/c_api.h"
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc", header)
    declared = set(re.findall(r"\b(spotweld_\w+)\(", header.read_text(encoding="utf-8")))
    assert declared == {symbol for symbol in exported_symbols(prefix, name) if symbol.startswith("spotweld_")}


def test_a_c_program_finds_the_groups_that_the_command_does(examples, prefix):
    files = sorted({str(file.resolve()) for file in Path("/usr/share/doc").glob("*/copyright")})[:300]
    files = [file for file in files if Path(file).is_file() and Path(file).read_bytes().isascii()]
    groups = {}
    for line in run(examples / "dedup_in_c", *files).splitlines():
        file, first = line.split("\t")
        groups.setdefault(first, []).append(file)
    printed = run(prefix / "bin/spotweld", "dedup", *files)
    kept = re.findall(r"^keep +(.*)$", printed, re.MULTILINE)
    assert kept
    assert kept == [first for first, members in groups.items() if len(members) > 1]
    assert f"{len(files)} documents: {len(groups)} to keep" in printed


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("if (sw::sum(numbers) > 0) return 1;", "use sw::if_else"),
        ("sw::view(std::vector<int>(3));", "use sw::own"),
        ("numbers & 1;", "& does not take operands of this type"),
        ("sw::filter(numbers, [](auto x) { return x + 1; });", "the function of filter must give bool"),
        ("sw::reindex(numbers, numbers);", "the keys and the ids of reindex must be integers"),
        ("sw::slice(numbers, 0.5, 1);", "must be integers"),
        ("sw::sum(sw::sum(numbers));", "this operation takes a lazy array"),
        ('numbers == "one";', "the operands must both be numbers, or have one type"),
        ("sw::str::words(numbers);", "this function takes strings"),
        ("sw::try_add(numbers, 1);", "try_add takes integers"),
        ("sw::lookup(numbers, 1);", "this operation takes a lazy dictionary"),
        ("sw::find(sw::dictionary(numbers, numbers), sw::iota(3));", "the dictionary's key type"),
        (
            "sw::scan(numbers, sw::associative(0, [](auto a, auto b) { return a < b; }));",
            "a combiner must give",
        ),
        ("auto key = [](auto x) { return x; }; sw::join(numbers, sw::iota(3), key, key);", "keys of a join"),
    ],
)
def test_a_type_mistake_is_first_reported_in_plain_words(prefix, compiler, tmp_path, mistake, message):
    source = tmp_path / "mistake.cpp"
    source.write_text(
        "#include <spotweld/spotweld.h>\nnamespace sw = spotweld;\n"
        f"int use(const sw::Array<double>& numbers) {{ {mistake} return 0; }}\n",
        encoding="utf-8",
    )
    command = [compiler, "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", source]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert message in next(line for line in done.stderr.splitlines() if "error:" in line)
