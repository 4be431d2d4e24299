"""`spotweld repl`."""

import os
import pty
import re
from pathlib import Path

import numpy as np
import pytest

SCALE = "|v: vec[i32], k: i32| map(v, |x| x * k)"


def script(*lines):
    return "".join(f"{line}\n" for line in lines)


def results(text):
    return re.findall(r"^result: (.*)$", text, re.MULTILINE)


def results_of(cli, *lines):
    return results(cli.output("repl", input=script(*lines)))


def on_terminal(cli, keys):
    ours, theirs = pty.openpty()
    try:
        os.write(ours, keys.encode())
        return cli.call("repl", stdin=theirs)
    finally:
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_a_program_shows_its_type_its_optimised_form_and_its_result(cli, device):
    program = "sum(map([1, 2, 3], |x| x * x))"
    optimized = cli.output("explain", "-e", program, "--stage", "optimized")
    shown = cli.output("repl", "--device", device, input=program)
    assert shown == f"type: i32\noptimized: {optimized}result: 14\n"


def test_no_input_is_no_failure(cli):
    assert cli.output("repl", input="") == ""
    assert cli.output("repl", input=script("", "  ", "# a comment (")) == ""


def test_an_entry_goes_on_while_it_is_unfinished(cli):
    lines = ["sum([1, # one )", "", "  2])", "1 +", "2 *", "3", "let a =", "5", ";", "a"]
    lines += ["|x: i32,", " y: i32|", "let z = x * y;", "z + 1", ":run x=2 y=4"]
    lines += ['check(true, 4, invalid_value, "(;#\\"", "two', 'lines")']
    assert results_of(cli, *lines) == ["3", "7", "5", "9", "4"]


def test_values_stay_and_may_be_shadowed(cli):
    lines = ["let a = 2; let v = [a, a];", "let a = let b = a; b + 1;", "{a, v}", "let c = 10; a * c", "c"]
    shown = cli.output("repl", input=script(*lines))
    assert shown.startswith("a: i32\nv: vec[i32]\na: i32\n")
    assert results(shown) == ["[3, [2, 2]]", "30", "10"]


def test_macros_types_and_functions_stay_and_may_be_defined_again(cli):
    lines = ["type row = vec[i32];", "macro twice(x) = (", "let y = x; y + y);", "let next = |x: i32| x + 1;"]
    lines += ["|v: row| twice(next(sum(v)))", ":run v=[1, 2]"]
    lines += ["macro twice(x) = {x, x}; type row = bool;", "|v: row| twice(v)", ":run v=true"]
    assert results_of(cli, *lines) == ["8", "[true, true]"]


def test_an_error_in_a_macro_shows_both_places_and_a_bad_one_is_not_kept(cli):
    lines = ["let a = 1;", "", "macro m(x) = x + absent;", "macro m(x) = );", "m(a)"]
    done = cli.call("repl", input=script(*lines))
    assert re.findall(r"line \d+, column \d+", done.stderr) == [
        "line 4, column 14",
        "line 3, column 18",
        "line 5, column 1",
    ]


def test_a_string_argument_may_hold_spaces_and_quotes(cli):
    assert results_of(cli, "|s: str| s", r''':run s="it's \" [ so"''') == [r'''"it's \" [ so"''']


def test_a_builder_may_get_its_type_from_the_rest_of_its_entry(cli):
    assert results_of(cli, "let a = 4; let b = appender[?]; result(merge(b, a))", "a") == ["[4]", "4"]


def test_a_program_holds_only_the_values_that_it_reads(cli):
    assert results_of(cli, 'let bad = check(false, 1, invalid_value, "op", "no");', "2") == ["2"]


def test_a_parameter_hides_a_value_but_not_from_other_values(cli):
    lines = ["let x = 100;", "let y = x + 1;", "|z: {i32, i32}, x: i32| {x, y}", ":run x=1 z=[0, 0]"]
    assert results_of(cli, *lines) == ["[1, 101]"]


def test_a_function_waits_for_its_arguments(cli):
    np.save(cli.folder / "my v.npy", np.array([5], "i4"))
    lines = [SCALE, ":run v=[1, 2] k=10", ":run k=-1 'v=[3, 4]'", ":run v=@'my v.npy' k=2"]
    shown = cli.output("repl", input=script(*lines))
    assert shown.startswith("type: |v: vec[i32], k: i32| -> vec[i32]\noptimized: |v: vec[i32], k: i32|")
    assert results(shown) == ["[10, 20]", "[-3, -4]", "[10]"]


@pytest.mark.parametrize("stage", ["", "ir", "dot"])
def test_explain_prints_a_stage_of_the_last_program(cli, stage):
    expected = cli.output("explain", "-e", SCALE, "--stage", stage or "plan")
    assert cli.output("repl", input=script("1", SCALE, f":explain {stage}")).endswith(expected)


def test_profile_runs_the_last_program(cli):
    shown = cli.output("repl", input=script(SCALE, ":profile v=[1, 2] k=3"))
    assert results(shown) == ["[3, 6]"]
    assert re.search(r" 2 +2 +12 +8 +parallel for v\n", shown)


def test_a_setting_holds_for_the_last_program_too(cli):
    lines = ["|v: vec[i32]| sum(map(v, |x| x * x))", ":set weld.optimization.passes=", ":explain optimized"]
    assert [form.count("for(") for form in cli.output("repl", input=script(*lines)).split("|v: ")[2:]] == [
        1,
        2,
    ]


def test_settings_add_to_those_on_the_command_line(cli):
    lines = script(":set weld.compile.dumpCode=true", "1")
    cli.output("repl", "--set", "weld.compile.dumpCodeDir=dump", input=lines)
    assert (cli.folder / "dump/program-1.weld").is_file()


def test_a_file_is_read_whole_and_its_definitions_stay(cli):
    cli.write_lines("a.weld", ["let k = 3;", "|x: i32| x", "  * k"])
    assert results_of(cli, ":load a.weld", ":run x=2", "k") == ["6", "3"]


def test_an_error_shows_its_place_as_written_and_the_session_goes_on(cli):
    cli.write_lines("bad.weld", ["let b = 1;", "", "b + absent"])
    lines = ["let a = 1;", "let v = [a,", "  a];", "let a = 2; a + absent", "|x: i32| a +", "  absent"]
    done = cli.call("repl", input=script(*lines, "let a = absent;", ":load bad.weld", "a"))
    assert (done.returncode, results(done.stdout)) == (2, ["2"])
    places = re.findall(r"^spotweld: (.*column \d+): .*\n(.*)\n( *)\^$", done.stderr, re.MULTILINE)
    assert [place for place, _, _ in places] == [
        "line 4, column 16",
        "line 6, column 3",
        "line 7, column 9",
        "bad.weld: line 3, column 5",
    ]
    assert all(line[len(gap) :].startswith("absent") for _, line, gap in places)
    assert done.stderr.endswith("spotweld: 4 entries failed\n")


@pytest.mark.parametrize(
    ("lines", "status", "message"),
    [
        (["1 / 0"], 1, "zero"),
        ([SCALE, ":run v=[1.5] k=1"], 1, "v[0]: expected an integer"),
        ([SCALE, ":run v=[1]"], 2, "the parameter 'k' needs a value"),
        ([SCALE, ":run 'v=[1] k=1"], 2, "a single quote is not closed"),
        ([":run"], 2, "there is no program yet"),
        (["1", ":explain x"], 2, "got 'x'"),
        ([":load absent.weld"], 2, "absent.weld"),
        ([":load"], 2, ":load takes one FILE"),
        ([":set weld.threads=100000"], 2, "threads is 100000"),
        ([":set colour=red"], 2, "there is no key 'colour'"),
        ([":"], 2, "there is no command ':'"),
        (["let;"], 2, "line 1, column 4"),
        (["1)"], 2, "line 1, column 2"),
        (["sum([1,", ":help"], 2, "the text ends"),
    ],
)
def test_a_failure_gives_its_status_at_the_end(cli, lines, status, message):
    done = cli.call("repl", input=script(*lines, "7"))
    assert (done.returncode, results(done.stdout)[-1]) == (status, "7")
    assert message in done.stderr


@pytest.mark.parametrize(("text", "message"), [("1 +", "the text ends"), ('"a\\', "no closing quote")])
def test_the_input_must_not_end_inside_an_entry(cli, text, message):
    assert message in cli.error(2, "repl", input=text)


def test_quit_ends_the_session(cli):
    assert results_of(cli, "1", ":quit", "2 +") == ["1"]


def test_a_full_standard_output_ends_the_session(cli):
    with Path("/dev/full").open("w") as full:
        error = cli.error(1, "repl", input=script("1", "2"), stdout=full)
    assert error.count("cannot write to standard output") == 1


def test_a_terminal_gets_prompts_and_ends_well_after_errors(cli):
    done = on_terminal(cli, script("1 +", "2", "sum([", "", "5") + "\x04")
    assert (done.returncode, results(done.stdout)) == (0, ["3", "5"])
    assert re.findall(r">>> |\.\.\. |the text ends", done.stderr) == [
        *[">>> ", "... "] * 2,
        "the text ends",
        *[">>> "] * 2,
    ]
