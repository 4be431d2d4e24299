"""Settings, nodes, programs and errors."""

import ctypes
import os
import subprocess
import sys
import threading
from pathlib import Path

import c_api as sw
import datasketch
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from duplicate_cases import CASES

ENDLESS = "|n: i64| iterate(n, |x| {x + 1L, n > 0L})"


@pytest.fixture(scope="module")
def cpu():
    return sw.context()


def parameter(name, kind):
    return sw.new("node", "parameter", name, kind)


def function(parameters, body):
    return sw.new("node", "function", parameters, len(parameters), body)


def test_a_program_of_nodes_is_one_loop(cpu):
    numbers, least, x = parameter("numbers", "vec[i32?]"), parameter("least", "i32"), parameter("x", "i32?")
    kept = sw.call("filter", numbers, function([x], sw.call(">=", x, least)))
    square = function([x], sw.call("*", sw.call("checkedcast[i64]", x), sw.call("+", sw.call("i64", x), 1)))
    body = sw.call("reduce", sw.call("map", kept, square), "max")
    program = sw.new("program", "compile", cpu, [numbers, least], 2, body)
    assert sw.run(program, pa.array([3, None, -9, 2], pa.int32()), np.int32(0)).to_pylist() == [12]
    assert sw.run(program, pa.array([3], pa.int32()), np.int32(4)).to_pylist() == [None]
    assert sw.text("explain", program, "plan").count("parallel for") == 1
    assert sw.text("program_result_type", program) == "i64?"
    assert sw.LIBRARY.spotweld_program_parameter_count(program) == 2
    assert sw.text("program_parameter", program, 1, None) == "i32"


def test_a_function_may_be_used_twice_and_hold_another(cpu):
    rows, row, x = sw.node(pa.array([[3, 1], [2]])), parameter("row", "vec[i64]"), parameter("x", "i64")
    share = function([x], sw.call("-", sw.call("sum", row), x))
    both = sw.new(
        "node", "struct", [sw.call("map", row, share), sw.call("sortby", row, share)], ["rest", "falling"], 2
    )
    result = sw.call("map", rows, function([row], both))
    assert sw.evaluate(cpu, sw.field(result, "rest")).to_pylist() == [[1, 3], [0]]
    assert sw.evaluate(cpu, sw.field(result, 1)).to_pylist() == [[3, 1], [2]]


def test_ids_become_a_matrix_and_signatures(cpu):
    random = np.random.default_rng(2)
    cells, genes = random.permutation(40) * 7, random.permutation(30)
    rows, columns = np.divmod(random.permutation(40 * 30)[:500], 30)
    weights = random.integers(1, 9, 500).astype("f4")
    names = pa.array(genes).cast(pa.string())
    entries = pa.table(
        {"cell": cells[rows], "gene": names.take(columns).dictionary_encode(), "count": weights}
    )
    matrix = sw.call("sort_indices", sw.call("accumulate", pa.array(cells), names, entries))
    expected = scipy.sparse.csr_array((weights, (rows, columns)), (40, 30))
    found = sw.evaluate(cpu, sw.field(matrix, 0))
    assert found.offsets.to_pylist() == expected.indptr.tolist()
    assert [part.to_pylist() for part in found.values.flatten()] == [
        expected.indices.tolist(),
        expected.data.tolist(),
    ]

    words = sw.evaluate(cpu, sw.field(sw.call("weighted_minhash", matrix, 30, 16, 1), 0)).to_numpy()
    generator = datasketch.WeightedMinHashGenerator(30, 16, 1)
    assert words.view("i4").reshape(40, 16, 2).tolist() == [
        generator.minhash(row).hashvalues.tolist() for row in expected.toarray()
    ]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda on: sw.new("program", "compile_text", on, "|x: i64| x +"),
            "invalid_program: line 1, column 13",
        ),
        (
            lambda on: sw.new("program", "compile_text", None, "1"),
            "invalid_value: .*context is a null pointer",
        ),
        (lambda on: sw.invoke("compile_text", on, "1", None), "the output is a null pointer"),
        (lambda on: sw.context(weld_threads="many"), "weld.threads: expected a whole number"),
        (lambda on: sw.call("nothing", 1), "there is no function 'nothing'"),
        (lambda on: sw.call("+", 1, 2.0), "type_mismatch"),
        (lambda on: sw.call("sqrt", 1.0, 2.0), r"sqrt: takes 1 argument\(s\), not 2"),
        (lambda on: sw.call("bitcast", 1), r"takes a type, as in bitcast\[T\]"),
        (lambda on: sw.call("map", pa.array([1]), 1), "takes a function"),
        (lambda on: sw.call("map", pa.array([1]), function([], sw.node(1))), "but that takes 0"),
        (lambda on: sw.call("reduce", pa.array([1]), "-"), "the combiner must be"),
        (
            lambda on: sw.call("shingles", pa.array(["a"]), parameter("n", "i64")),
            "argument 2 must be a number",
        ),
        (lambda on: function([sw.node(1)], sw.node(1)), "straight from spotweld_parameter"),
        (lambda on: sw.evaluate(on, parameter("x", "i64")), "invalid_program: .*x"),
        (lambda on: sw.evaluate(on, sw.call("lookup", pa.array([1]), 1)), "out_of_range: lookup: index 1"),
        (lambda on: sw.run(sw.new("program", "compile_text", on, ENDLESS)), r"takes 1 argument\(s\), not 0"),
        (
            lambda on: sw.text("explain", sw.new("program", "compile_text", on, "1"), "best"),
            "ptx or dot, but got 'best'",
        ),
    ],
)
def test_a_mistake_is_a_status_and_a_message(cpu, mistake, message):
    with pytest.raises(sw.SpotweldError, match=message):
        mistake(cpu)


def test_a_program_calls_a_function_of_the_hosts():
    double = ctypes.POINTER(ctypes.c_double)

    @ctypes.CFUNCTYPE(None, double, double)
    def halve(given, result):
        result[0] = given[0] / 2

    settings = sw.new("settings", "settings_new")
    sw.invoke("settings_add_function", settings, "halve", "{f64}", "f64", halve)
    halves = sw.apply("|v: vec[f64]| map(v, |x| cudf[halve, f64](x))", pa.array([1.0, 5.0]))
    assert sw.evaluate(sw.new("context", "context_new", settings), halves).to_pylist() == [0.5, 2.5]


def test_another_thread_cancels(cpu):
    control = sw.new("control", "control_new")
    threading.Timer(0.2, sw.LIBRARY.spotweld_control_cancel, [control]).start()
    with pytest.raises(sw.SpotweldError, match="cancelled"):
        sw.evaluate(cpu, sw.apply(ENDLESS, 1), control=control)


def test_a_report_of_progress_cancels(cpu):
    seconds = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_double))
    def report(_, progress):
        seconds.append(progress[0])
        return len(seconds) < 4

    control = sw.new("control", "control_new")
    sw.invoke("control_set_progress", control, 0.05, report, None)
    with pytest.raises(sw.SpotweldError, match="cancelled"):
        sw.evaluate(cpu, sw.apply(ENDLESS, 1), control=control)
    assert len(seconds) == 4
    assert min(np.diff([0, *seconds])) >= 0.05


def test_near_duplicates_and_the_options_of_estimates(cpu):
    def evaluated(*call):
        return sw.evaluate(cpu, sw.call(*call)).to_pylist()

    for texts, keepers in CASES.values():
        assert evaluated("near_duplicates", pa.array(texts), 0.8) == keepers
    assert evaluated("near_duplicates", pa.array(["a b c", "c b a"]), 0.8, 1) == [0, 0]
    accented = pa.array(["é", "É"])
    assert [len({one for (one,) in evaluated("shingles", accented, 5, *more)}) for more in ([], [1])] == [
        1,
        2,
    ]
    chain = sw.call("minhash", sw.call("shingles", pa.array(CASES["windows"][0]), 5), 128, 1)
    assert any(evaluated("lsh_clusters", chain, 0.8))
    assert not any(evaluated("lsh_clusters", chain, 0.8, 1))
    with pytest.raises(sw.SpotweldError, match="takes 1 to 7 argument"):
        sw.call("near_duplicates")


def in_another_process(**environment):
    """Gives how many kernels it compiled, and how many it read."""
    script = (
        "import c_api as sw, pyarrow as pa; on = sw.context();"
        "words = pa.array(['a b c d e f', 'a b c d e f', 'g']);"
        "groups = sw.call('lsh_clusters', sw.call('minhash', sw.call('shingles', words, 5), 16, 1), 0.8);"
        "assert sw.evaluate(on, groups).to_pylist() == [0, 0, 2];"
        "print(sw.statistic(on, 'kernels_compiled'), sw.statistic(on, 'kernels_from_disk'))"
    )
    own = {name: value for name, value in os.environ.items() if "CACHE" not in name} | environment
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, env=own, text=True
    )
    return tuple(map(int, printed.split()))


def test_a_second_process_compiles_nothing(tmp_path):
    compiled, read = in_another_process(HOME=str(tmp_path))
    assert (compiled > 5, read) == (True, 0)
    assert len(list((tmp_path / ".cache/spotweld/code").iterdir())) == compiled
    assert in_another_process(XDG_CACHE_HOME=str(tmp_path / ".cache")) == (0, compiled)
    assert in_another_process(HOME=str(tmp_path), SPOTWELD_DISK_CACHE="false") == (compiled, 0)
