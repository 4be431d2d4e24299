"""`spotweld run`."""

import json
import math
import os

import numpy as np
import pytest

INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)]


def echo(type_name, text):
    """The arguments of a run that prints its one value."""
    return "run", "-e", f"|x: {type_name}| x", f"x={text}"


def limits_of(type_name):
    return np.iinfo(f"{type_name[0]}{int(type_name[1:]) // 8}")


def test_values_go_by_name(cli):
    file = cli.write_lines("scale.weld", ["|v: vec[i32], k: i32|", "  map(v, |x| x * k)"])
    assert cli.output("run", file, "k=-2", "v= [1,\n 2 ,3] ") == "[-2, -4, -6]\n"


@pytest.mark.parametrize("text", ["[1, 2]", "-1", "1.5"])
def test_a_program_needs_no_parameters(cli, text):
    assert cli.output("run", "-e", text) == text + "\n"


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize(
    ("type_name", "value"),
    [
        ("bool", True),
        ("vec[bool]", [True, False]),
        ("vec[i32]", []),
        ("vec[vec[i32]]", []),
        ("{}", []),
        ("vec[{}]", [[], []]),
        ("{i8, {f32, vec[u8]}}", [-1, [0.1, [65, 66]]]),
        ("vec[{i64, vec[vec[f64]]}]", [[1, []], [2, [[], [0.5, 3.0]]], [3, [[1e300]]]]),
        ("vec[f64]", [math.nan, math.inf, -math.inf, -0.0, 3.0, 1e15, 1e16, 1e-4, 1e-5, 5e-324]),
        ("dict[i64, f64]", [[7, -0.0], [-3, math.nan], [0, math.inf]]),
        ("dict[{i32, bool}, {bool, u64}]", [[[1, True], [False, 2**64 - 1]], [[1, False], [True, 0]]]),
        ("dict[i32, i32]", []),
        ("vec[dict[i32, i32]]", [[[1, 2], [3, 4]], [], [[1, 5]]]),
        ("str", ""),
        ("str", 'a "b" \\ / \b\f\n\r\t \x00\x1f\x7f é€😀 [{,:}]'),
        ("vec[str]", ["", "één", "", "null"]),
        ("i32?", None),
        ("f64?", 0.5),
        ("vec[str?]", ["a", None, "", None]),
        ("vec[vec[i64?]?]", [[1, None], None, []]),
        ("simd[f32]", [1.0, 2.0, 3.0, 0.1]),
        ("vec[simd[bool]]", [[True, False, False, True]]),
        ("{id: i64, at: {f64, f64}}", {"id": 1, "at": [0.5, 2.0]}),
        ("vec[{name: str, age: u8?}?]", [{"name": "Ann", "age": None}, None, {"name": "", "age": 7}]),
        ("dict[str, vec[i32]]", [["b", [1, 2]], ["a", []]]),
        ("dict[vec[i32], str?]", [[[1, 2], None], [[], "none"]]),
        ("dict[{city: str?, year: i16}, f32]", [[{"city": None, "year": 1}, 0.5]]),
    ],
)
def test_values_come_back_as_python_writes_them(cli, device, type_name, value):
    text = json.dumps(value, ensure_ascii=False)
    assert cli.output(*echo(type_name, text), "--device", device) == text + "\n"


@pytest.mark.parametrize(
    ("type_name", "text", "value"),
    [
        ("str", r'"\/\u0041\u00E9\u20ac\ud83d\ude00\udbff\udfff"', "/Aé€😀\U0010ffff"),
        ("vec[i8]", '"aé"', [97, -61, -87]),
        ("vec[vec[i8]]", '["", "a", [98]]', [[], [97], [98]]),
        ("{a: i32, b: bool}", '{ "b":true,"a":1 }', {"a": 1, "b": True}),
        ("{a: i32, b: bool}", "[1, true]", {"a": 1, "b": True}),
        ("dict[str, i32]", '{"b": 1, "a": 2}', [["b", 1], ["a", 2]]),
        ("dict[str, i32]", "{}", []),
    ],
)
def test_other_ways_to_write_a_value(cli, type_name, text, value):
    assert json.loads(cli.output(*echo(type_name, text))) == value


@pytest.mark.parametrize(
    "bad",
    [b"\x80", b"\xff", b"\xc3", b"\xc3(", b"\xc0\x80", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"],
)
def test_bytes_that_are_not_utf8_are_refused_in_and_replaced_out(cli, bad):
    assert "x: invalid string: ill-formed UTF-8 byte" in cli.error(
        1, *echo("str", os.fsdecode(b'"a' + bad + b'"'))
    )
    printed = cli.output("run", "-e", "|x: vec[u8]| as[str](x)", f"x={list(b'a' + bad)}")
    assert json.loads(printed) == "a" + "".join("\ufffd" if byte > 127 else chr(byte) for byte in bad)


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_a_dictionary_with_strings_for_keys_can_be_looked_up(cli, device):
    program = "|d: dict[str, vec[i32]], keys: vec[str]| map(keys, |k| lookup(d, k))"
    values = 'd={"één": [1], "": []}', 'keys=["", "één"]'
    assert cli.output("run", "-e", program, *values, "--device", device) == "[[], [1]]\n"


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_a_slice_of_vectors_prints_only_its_own_elements(cli, device):
    program = "|x: vec[vec[i32]]| slice(x, 1L, 2L)"
    assert (
        cli.output("run", "-e", program, "x=[[1], [2, 3], [], [4]]", "--device", device) == "[[2, 3], []]\n"
    )


@pytest.mark.parametrize("type_name", INTEGERS)
def test_integers_are_exact_to_their_limits(cli, type_name):
    limits = limits_of(type_name)
    inside = [limits.min, limits.max - 1, limits.max]
    assert json.loads(cli.output(*echo(f"vec[{type_name}]", inside))) == inside
    for outside in (limits.min - 1, limits.max + 1):
        assert f"x: '{outside}' does not fit {type_name}" in cli.error(1, *echo(type_name, outside))


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("3", "3.0"),
        ("0.1", "0.1"),
        ("16777217", "16777216.0"),
        ("-1e-60", "-0.0"),
        ("1e-45", "1e-45"),
        # Through an f64 this would land on a tie, and round down.
        ("1.00000005960464477539062500001", "1.0000001"),
    ],
)
def test_an_f32_is_rounded_once(cli, text, printed):
    assert cli.output(*echo("f32", text)) == printed + "\n"


def test_floats_of_any_bits_print_in_their_shortest_form(cli):
    bits = np.random.default_rng(1).bytes(80_000)
    doubles, singles = np.frombuffer(bits, np.float64), np.frombuffer(bits, np.float32)
    np.save(cli.folder / "f64.npy", doubles)
    np.save(cli.folder / "f32.npy", singles)
    assert cli.output(*echo("vec[f64]", "@f64.npy")) == json.dumps(doubles.tolist()) + "\n"
    printed = json.loads(cli.output(*echo("vec[f32]", "@f32.npy")))
    np.testing.assert_array_equal(printed, [float(str(single)) for single in singles])


def test_a_dictionary_can_be_looked_up(cli):
    program = "|d: dict[i32, f64], keys: vec[i32]| map(keys, |k| lookup(d, k))"
    assert cli.output("run", "-e", program, "d=[[5, 0.5], [9, 2]]", "keys=[9, 5, 9]") == "[2.0, 0.5, 2.0]\n"


def test_a_long_result_is_whole(cli):
    printed = cli.output("run", "-e", "map(rangeiter(0L, 500000L, 1L), |i| {i, i % 2L == 0L})")
    assert json.loads(printed) == [[i, i % 2 == 0] for i in range(500_000)]


@pytest.mark.parametrize(
    ("type_name", "array"),
    [
        ("f64", np.array(2.5)),
        ("vec[bool]", np.array([True, False])),
        ("vec[u16]", np.arange(5, dtype=">u2")),
        ("vec[vec[i32]]", np.arange(6, dtype="i4").reshape(2, 3).T),
        ("vec[vec[f32]]", np.zeros((2, 0), "f4")),
    ],
)
def test_npy_files(cli, type_name, array):
    np.save(cli.folder / "x.npy", array)
    assert json.loads(cli.output(*echo(type_name, "@x.npy"))) == array.tolist()


@pytest.mark.parametrize(
    ("type_name", "text", "message"),
    [
        ("i32", "", "x: expected an integer (i32), but the text ends"),
        ("i32", "1 2", "x: expected the end of the value, but found '2'"),
        ("bool", "1", "x: expected true or false"),
        ("f64", "nan", "x: expected a number (f64), but found 'nan'"),
        ("f64", "1.5x", "found '1.5x'"),
        ("f32", "1e39", "x: '1e39' does not fit f32"),
        ("vec[i32]", "7", "x: expected an array for vec[i32], but found '7'"),
        ("vec[i32]", "[1, 2.5]", "x[1]: expected an integer (i32), but found '2.5'"),
        ("vec[i32]", "[1, 2", "x: expected ',' or ']', but the text ends"),
        ("vec[i32]", "[1,]", "x[1]: expected an integer (i32), but found ']'"),
        ("vec[{i32, f64}]", "[[1, 2], [3, null]]", "x[1][1]: expected a number (f64), but found 'null'"),
        ("vec[{i32, f64}]", "[[1]]", "x[0]: {i32, f64} has 2 field(s), but this array has 1"),
        ("{i32}", "[1, 2]", "but this array has more"),
        ("dict[i32, i32]", '{"1": 2}', "[key, value] pairs"),
        ("dict[i32, i32]", "[[1, 2], [4, 4], [1, 3]]", "x: the pairs [0] and [2] have the same key"),
        ("str", "abc", "x: expected a string in double quotes, but found 'abc'"),
        ("str", "null", "but found 'null'"),
        ("str", '"abc', "x: invalid string: missing closing quote"),
        ("str", '"abc\\', "forbidden character after backslash"),
        ("str", '"a"b', "expected the end of the value"),
        ("str", '"a\nb"', r"must be escaped to \u000A"),
        ("str", r'"\é"', "forbidden character after backslash"),
        ("str", r'"\u12"', "must be followed by 4 hex digits"),
        ("str", r'"\u-123"', "must be followed by 4 hex digits"),
        ("vec[str]", r'["", "\ud83d"]', "x[1]: invalid string: surrogate U+D800..U+DBFF must be"),
        ("str", r'"\ud83d\u0041"', "must be followed by U+DC00..U+DFFF"),
        ("str", r'"\ude00\ude00"', "must follow U+D800..U+DBFF"),
        ("vec[u8]", '"abc"', "expected an array for vec[u8]"),
        ("vec[i32?]", "[null, nul]", "x[1]: expected an integer (i32), but found 'nul'"),
        ("simd[i32]", "[1, 2, 3]", "x: simd[i32] has 4 lane(s), but this array has 3"),
        ("{a: i32, b: i32}", '{"a": 1}', "x: the field 'b' of {a: i32, b: i32} is missing"),
        ("{a: i32}", '{"a": 1, "c": 2}', "x: {a: i32} has no field 'c'"),
        ("{a: i32}", '{"a": 1, "a": 2}', "x: the field 'a' is given twice"),
        ("{a: i32}", "{a: 1}", "expected a name in double quotes, but found 'a'"),
        ("{a: i32}", '{"a" 1}', "expected ':'"),
        ("{a: i32}", '{"a": 1', "expected ',' or '}'"),
        ("vec[{a: vec[i32]}]", '[{"a": [1, true]}]', "x[0].a[1]: expected an integer"),
        ("dict[str, i32]", '{"k": true}', "x['k']: expected an integer"),
        ("dict[str, i32]", '{"a": 1, "b": 2, "b": 3}', "x: the pairs [1] and [2] have the same key"),
        ("dict[i32?, i32]", "[[null, 1], [0, 2], [null, 3]]", "x: the pairs [0] and [2] have the same key"),
        ("vec[i32]", "@x.npy", "x: the parameter is vec[i32], but x.npy holds vec[f64]"),
        ("f64", "@x.npy", "x: the parameter is f64, but x.npy holds vec[f64]"),
        ("vec[f64]", "@absent.npy", "absent.npy"),
        ("vec[f64]", "@", "after '@'"),
        ("vec[f64]", "x.npy", "put '@' before its path"),
    ],
)
def test_a_bad_value_gives_status_1(cli, type_name, text, message):
    np.save(cli.folder / "x.npy", np.ones(2))
    assert message in cli.error(1, *echo(type_name, text))


def test_the_profile_goes_to_standard_error_and_names_the_steps_of_the_plan(cli):
    program = "|v: vec[i32]| let kept = filter(v, |x| x > 1); {kept, len(kept)}"
    done = cli.call("run", "-e", program, "v=[1, 2, 3]", "--profile")
    assert (done.returncode, done.stdout) == (0, "[[2, 3], 2]\n")
    heading, *rows, totals = done.stderr.splitlines()
    assert heading.split()[:2] == ["step", "runs"]
    assert totals.startswith("encode ")
    plan = cli.output("explain", "-e", program)
    steps = [row.split(maxsplit=8) for row in rows]
    assert all(f"{step[0]} = {step[8].removesuffix('...')}" in plan for step in steps)
    assert [step[4:8] for step in steps if step[8] == "parallel for v"] == [["3", "2", "12", "8"]]


def test_a_failed_run_gives_status_1(cli):
    assert "zero" in cli.error(1, "run", "-e", "|x: i32| 1 / x", "x=0")


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        ("a=@absent.npy", "the parameter 'b' needs a value"),
        ("a=1 b=2 c=3", "there is no parameter 'c'\n  hint: the program takes |a: i32, b: i32|"),
        ("a=1 b=2 a=1", "the parameter 'a' is given twice"),
        ("1 2", "expected NAME=VALUE, but got '1'"),
    ],
)
def test_a_bad_assignment_gives_status_2(cli, assignments, message):
    assert message in cli.error(2, "run", "-e", "|a: i32, b: i32| a + b", *assignments.split())


@pytest.mark.parametrize("command", ["run", "explain"])
@pytest.mark.parametrize("body", ["x + ;", "x + 1.0", "x + y"])
def test_a_bad_program_gives_status_2_and_names_its_file(cli, command, body):
    file = cli.write_lines("bad.weld", ["|x: i32|", body])
    assert cli.error(2, command, file).startswith("spotweld: bad.weld: line 2, column ")


def test_a_missing_program_gives_status_2(cli):
    assert "absent.weld" in cli.error(2, "run", "absent.weld")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_its_line(cli, ending):
    (cli.folder / "program").write_bytes(f"1 # One.{ending}+ 2{ending}".encode())
    assert cli.output("run", "program") == "3\n"
