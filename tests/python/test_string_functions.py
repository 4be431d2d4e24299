"""`.str`, and casts to and from text, beside Python's own."""

import pickle
import re
import uuid
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw

TEXTS = ["", "a", " Two  words\t", "écran ÉCRAN", "漢字\u3000", "a😀b" * 30, "x,y,,z", None]


def listed(array):
    return pa.array(array).to_pylist()


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *[
            (name, ())
            for name in ["lower", "upper", "swapcase", "capitalize", "title", "strip", "lstrip", "rstrip"]
        ],
        ("strip", ("aéN😀b",)),
        ("ljust", (7, "é")),
        ("rjust", (7,)),
        ("count", ("a",)),
        ("count", ("",)),
        ("replace", (",", "→")),
    ],
)
def test_methods_are_pythons(device, method, arguments):
    expected = [None if text is None else getattr(text, method)(*arguments) for text in TEXTS]
    assert listed(getattr(sw.lazy(pa.array(TEXTS)).str, method)(*arguments)) == expected


def test_arguments_may_be_arrays(device):
    x = sw.lazy(["abc", "éa"]).str
    assert listed(x.head([1, -1])) == ["a", "é"]
    assert listed(x.tail(pa.array([2, None]))) == ["bc", None]
    assert listed(x.like(["a!%", "_a%"], escape="!")) == [False, True]
    assert listed(x.repeat(np.array([0, 2], "u8")).str.cat("|", x.reverse())) == ["|cba", "éaéa|aé"]
    assert listed(x.center([4, 1], "*")) == ["abc*", "éa"]
    assert listed(x.upper(ascii=True)) == ["ABC", "éA"]
    assert sw.lazy("Éa").str.ilike("é%").evaluate()


def test_a_string_is_not_taken_for_true_or_false():
    with pytest.raises(TypeError, match="which strings are true"):
        np.count_nonzero(sw.lazy(["0", "1"]))


def test_every_letter_has_duckdbs_cases():
    # These blocks are the same in every recent version of Unicode.
    codes = [
        *range(1, 0x180),
        *range(0x370, 0x590),
        *range(0x1E00, 0x2200),
        *range(0x10400, 0x10450),
        0x10FFFF,
    ]
    text = "".join(map(chr, codes))
    x = sw.lazy([text]).str
    (expected,) = duckdb.execute("SELECT lower($1), upper($1)", [text]).fetchall()
    assert (listed(x.lower())[0], listed(x.upper())[0]) == expected


def test_another_like_pattern_of_one_shape_compiles_nothing():
    x = sw.lazy(["forest green", "dark blue"]).str
    with sw.Context(device="cpu") as context:
        assert listed(x.like("for%gr%")) == [True, False]
        before = context.statistics()["programs_planned"]
        assert listed(x.like("d%blu%")) == [False, True]
        assert context.statistics()["programs_planned"] == before


@pytest.mark.parametrize("pattern", [r"\w+", r"(?i)É(.)", r"a*", r",(?!,)", r"(?<=a)\S", r"^|$", r"\Bz"])
def test_regular_expressions_are_pythons(pattern):
    texts = TEXTS[:-1]
    x = sw.lazy(texts).str
    theirs = re.compile(pattern, 0 if "(?i)" in pattern else re.ASCII)
    first = [theirs.search(text) for text in texts]
    assert listed(x.contains(pattern, regex=True)) == [match is not None for match in first]
    assert listed(x.find(pattern, regex=True)) == [match.start() if match else -1 for match in first]
    assert listed(x.extract(pattern, 0)) == [match and match[0] for match in first]
    assert listed(x.fullmatch(pattern)) == [theirs.fullmatch(text) is not None for text in texts]
    assert listed(x.extract_all(pattern)) == [[match[0] for match in theirs.finditer(text)] for text in texts]


def test_each_row_may_have_its_own_regular_expression():
    numbers = range(5000)
    x = sw.lazy([f"<{i % 100}>" for i in numbers]).str
    found = x.replace([f"<({i % 100})>" for i in numbers], r"\1!", regex=True)
    assert listed(found) == [f"{i % 100}!" for i in numbers]


def test_a_program_with_library_calls_is_pickled():
    found = sw.lazy(["a1.5", "b2"]).str.split("[a-z]", regex=True).map(lambda parts: parts[1]).astype("f8")
    assert listed(pickle.loads(pickle.dumps(found))) == [1.5, 2]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: x.contains("(", regex=True), r"the pattern '\(' is invalid: missing \)"),
        (lambda x: x.contains(["a", "[b"], regex=True), r"the pattern '\[b' is invalid"),
        (lambda x: x.contains("(?<=a+)b", regex=True), "is invalid: lookbehind"),
        (lambda x: x.extract("a"), "has no group 1"),
        (lambda x: x.extract(r"\C", 0), "splits a character"),
        (lambda x: x.replace("a", r"\n", regex=True), "a digit or a backslash must follow"),
        (lambda x: x.repeat(40).str.contains(r"^(?=(.|\S)*\d)", regex=True), "too much backtracking"),
        (lambda x: x.like("a!", escape="!"), "ends with its escape"),
        (lambda x: x.like(["a", "!"], escape="!"), r"ends with its escape character \(at element 1\)"),
        (lambda x: x.like("a", escape="é"), "one ASCII character"),
        (lambda x: x.rjust(2, ""), "lpad: the fill is empty"),
        (lambda x: x.lower().astype("i4"), r"cast: 'a' is no value of i32 \(at element 0\)"),
        (lambda x: x.strptime("date", "%Y"), "strptime: 'a' is no date in the format '%Y'"),
        (lambda x: x.strptime("date", "%Q"), "the code %Q in the format is not supported"),
    ],
)
def test_bad_input_is_named_and_nothing_is_printed(capfd, build, message):
    with pytest.raises(ValueError, match=message):
        build(sw.lazy(["a", "é"]).str).evaluate()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_reach_their_ends_as_text(device, dtype):
    limits = np.iinfo(dtype)
    numbers = [limits.min, limits.min + 1, 0, 9, 10, limits.max]
    texts = sw.lazy(np.array(numbers, dtype)).astype(str)
    assert listed(texts) == list(map(str, numbers))
    assert listed(texts.astype(dtype)) == numbers
    beyond = sw.lazy([str(limits.min - 1), str(limits.max + 1), f"{limits.max}.5", "1e999999999", "9" * 60])
    kind = sw.lazy(np.zeros(1, dtype))[0].type
    assert listed(beyond.map(lambda text: sw.apply(f"trycast[{kind}]", text))) == [None] * 5


def test_other_types_have_duckdbs_text(device):
    most = Decimal("-." + "9" * 38)
    columns = [
        pa.array([most, Decimal(0)], pa.decimal128(38, 38)),
        pa.array([-800_000, 3_000_000], pa.date32()),
        pa.array([0, 86_399_120_000], pa.time64("us")),
        pa.array([1, -1], pa.timestamp("ns")),
        pa.array(
            [(14, 3, 360_001_500_000_000), (-1, -1, -(10**9)), (0, 0, 0), (24, 0, 0)],
            pa.month_day_nano_interval(),
        ),
        pa.array([timedelta(hours=30), timedelta(0)]),
    ]
    for column in columns:
        expected = duckdb.from_arrow(pa.table({"x": column})).select("x::VARCHAR").fetchall()
        assert listed(sw.lazy(column).astype(str)) == [text for (text,) in expected]
    name = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    assert sw.expression(f'str(uuid("{name}"))').evaluate() == str(name)
    ends = [str(-(2**127)), str(2**127 - 1)]
    assert listed(sw.lazy(ends).astype("i128").astype(str)) == ends
    assert listed(sw.lazy(pa.array([" 2024-2-9 ", None])).astype("date")) == [date(2024, 2, 9), None]
