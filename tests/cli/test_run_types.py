"""Logical types in the arguments and results of `spotweld run`, as JSON and as .npy files."""

import json

import numpy as np
import pytest

UUID = "123e4567-e89b-12d3-a456-426614174000"
LEVELS = 'enum["low", "high", "a \\"b\\""]'

# Each is as the command prints it.
VALUES = {
    "date": ['"2024-02-29"', '"-0001-12-31"', '"12345-01-01"'],
    "time[s]": ['"00:00:00"', '"24:00:00"'],
    "time[ns]": ['"23:59:59.999999999"', '"01:02:03.500"'],
    "timestamp[D]": ['"1969-12-31"'],
    "timestamp[ns]": ['"1677-09-21T00:12:43.145224193"', '"2024-02-29T12:30:00"'],
    'timestamp[ms, "Europe/Oslo"]': ['"2024-02-29T12:30:00.250Z"'],
    "duration[D]": ['"P-3D"'],
    "duration[us]": ['"PT-1.500S"', '"PT0S"', '"PT9223372036854.775807S"'],
    "interval[ns]": ['"P1M2DT3S"', '"P14M-3DT0.000000001S"', '"PT0S"'],
    "decimal[5, 2]": ["-999.99", "0.10", "0.00"],
    "decimal[38, 10]": ["1234567890123456789012345678.0123456789", "-0.0000000001"],
    "i128": [str(-(2**127)), str(2**127 - 1)],
    "f16": ["0.1", "65500.0", "-0.0", "6e-08", "3.0", "NaN", "-Infinity"],
    "uuid": [f'"{UUID}"'],
    'enum[i32, "30", "10"]': ["10", "30"],
    'enum[decimal[3, 2], "1.5", "0.25"]': ["1.50", "0.25"],
    'enum[date, "2024-02-29"]': ['"2024-02-29"'],
    LEVELS: ['"high"', '"a \\"b\\""'],
}


def echo(type_name, text, body="x"):
    return "run", "-e", f"|x: {type_name}| {body}", f"x={text}"


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize("body", ["x", "deserialize[{}](serialize(x))"])
@pytest.mark.parametrize("name", VALUES)
def test_values_come_back_as_they_were_given(cli, device, body, name):
    first, every = VALUES[name][0], ", ".join(VALUES[name])
    whole = f"{{one: {name}, none: {name}?, rows: vec[vec[{name}?]], map: dict[{name}, {{{name}, i8}}]}}"
    text = (
        f'{{"one": {first}, "none": null, "rows": [[{every}, null], []], "map": [[{first}, [{first}, 1]]]}}'
    )
    assert cli.output(*echo(whole, text, body.format(whole)), "--device", device) == text + "\n"


@pytest.mark.parametrize(
    ("name", "text", "printed"),
    [
        ("timestamp[s]", '"2024-02-29 12:30"', '"2024-02-29T12:30:00"'),
        ('timestamp[s, "UTC"]', '"2024-02-29T00:30:00+01:00"', '"2024-02-28T23:30:00Z"'),
        ("duration[s]", '"P1DT2H"', '"PT93600S"'),
        ("decimal[5, 2]", "15e-1", "1.50"),
        ("decimal[5, 2]", '"1.500"', "1.50"),
        ("i128", '"-5"', "-5"),
        ("f16", "0.10001", "0.10004"),
        ("f16", "1e-400", "0.0"),
        ("uuid", f'"{UUID.upper().replace("-", "")}"', f'"{UUID}"'),
        ("dict[date, i32]", '{"2024-02-29": 1}', '[["2024-02-29", 1]]'),
    ],
)
def test_other_ways_to_write_a_value(cli, name, text, printed):
    assert cli.output(*echo(name, text)) == printed + "\n"


def test_values_are_computed_with_by_their_meaning(cli):
    program = f"|p: vec[decimal[20, 2]], d: date, e: {LEVELS}| {{sum(p), d + 1, storage(d), storage(e)}}"
    printed = cli.output("run", "-e", program, "p=[0.1, 90071992547409.93]", 'd="1970-01-31"', 'e="high"')
    assert printed == '[90071992547410.03, "1970-02-01", 30, 1]\n'


def test_every_half_prints_as_in_numpy(cli):
    halves = np.arange(0, 2**16, 1, "u2").view("f2")[::37]
    np.save(cli.folder / "x.npy", halves)
    printed = json.loads(cli.output(*echo("vec[f16]", "@x.npy")))
    np.testing.assert_array_equal(printed, [float(str(half)) for half in halves])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("vec[date]", '["2024-01-01", "2023-02-29"]', "x[1]: '2023-02-29' is no value of date"),
        ("date", "19000", "x: expected a string in double quotes for date, but found '19000'"),
        (
            "{at: timestamp[s]}",
            '{"at": "2024-01-01T00:00:00.5"}',
            "x.at: '2024-01-01T00:00:00.5' is no value",
        ),
        ("timestamp[s]", '"2024-01-01T00:00:00Z"', "is no value of timestamp[s]"),
        ('timestamp[s, "UTC"]', '"2024-01-01T00:00:00"', "such as 2024-02-29T12:30:00Z"),
        ("time[s]", '"24:00:01"', "is no value of time[s]"),
        ("duration[s]", '"P1M"', "is no value of duration[s]"),
        ("vec[decimal[3, 1]]", "[1.25]", "x[0]: '1.25' is no value of decimal[3, 1]"),
        ("decimal[3, 1]", "100", "is no value of decimal[3, 1]"),
        ("decimal[3, 1]", "null", "x: expected a number (decimal[3, 1]), but found 'null'"),
        ("i128", str(2**127), "is no value of i128"),
        ("f16", "70000", "x: '70000' is no value of f16"),
        ("f16", "nan", "x: expected a number (f16)"),
        (f"vec[{LEVELS}?]", '[null, "mid"]', "x[1]: 'mid' is no value of enum"),
        (LEVELS, "0", "expected a string in double quotes"),
        ("dict[uuid, i8]", '{"12": 1}', "x: '12' is no value of uuid"),
    ],
)
def test_a_bad_value_names_its_place(cli, name, text, message):
    assert message in cli.error(1, *echo(name, text))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("vec[timestamp[ns]?]", np.array(["2024-02-29T01:02:03.000000004", "NaT"], "M8[ns]")),
        ("vec[timestamp[s]?]", np.array([1, 2], ">M8[s]")),
        ("vec[vec[duration[ms]?]]", np.array([[1, 2, "NaT"], [4, 5, 6]], "m8[ms]").T),
        ("vec[date]", np.array(["2024-02-29"], "M8[D]")),
        ("timestamp[us]?", np.array("NaT", "M8[us]")),
        ("duration[h]?", np.array(3, "m8[h]")),
        ("vec[vec[vec[f16]]]", np.arange(12, dtype=">f2").reshape(2, 3, 2)),
        ("vec[vec[timestamp[s]]]", np.zeros((2, 0), "M8[s]")),
        ("vec[bool]", np.array([True, False])),
        ("vec[u8?]", np.array([1, 2], "u1")),
    ],
)
def test_npy_files_in_and_out(cli, name, array):
    np.save(cli.folder / "x.npy", array)
    assert cli.output(*echo(name, "@x.npy"), "-o", "y.npy") == ""
    native = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.load(cli.folder / "y.npy"), native, strict=True)


@pytest.mark.parametrize(
    ("name", "array", "printed"),
    [
        ("timestamp[s]?", np.array(["2024-02-29T01:02:03", "NaT"], "M8[ns]"), ["2024-02-29T01:02:03", None]),
        ("date", np.array(["2024-02", "1969-12"], "M8[M]"), ["2024-02-01", "1969-12-01"]),
        ("duration[ms]", np.array([2], "m8[15m]"), ["PT1800S"]),
    ],
)
def test_a_file_of_times_converts_to_the_parameters_unit(cli, name, array, printed):
    np.save(cli.folder / "x.npy", array)
    assert json.loads(cli.output(*echo(f"vec[{name}]", "@x.npy"))) == printed


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("timestamp[s]", np.array(["NaT"], "M8[s]"), "x: x.npy holds NaT, which is null"),
        ("timestamp[s]", np.array([1], "M8[ms]"), "x: x.npy: a value has no equal in timestamp[s]"),
        ("i64", np.array([1], "M8[s]"), "x.npy holds vec[timestamp[s]]"),
        ("timestamp[s]", np.array([1]), "x.npy holds vec[i64]"),
        ('timestamp[s, "UTC"]', np.array([1], "M8[s]"), "x.npy holds vec[timestamp[s]]"),
        ("u16", np.array([1], "f2"), "x.npy holds vec[f16]"),
        ("duration[D]", np.array([1], "m8[M]"), "x.npy: the dtype '<m8[M]' (timedelta64) is not supported"),
        ("duration[D]", np.array([1], "m8"), "x.npy: these timedelta64 have no unit"),
    ],
)
def test_a_file_that_does_not_suit_its_parameter(cli, name, array, message):
    np.save(cli.folder / "x.npy", array)
    assert message in cli.error(1, *echo(f"vec[{name}]", "@x.npy"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("vec[decimal[3, 2]]", "[1.5]", "y.npy: the format cannot hold decimal[3, 2]"),
        ('timestamp[s, "UTC"]', '"2024-01-01T00:00Z"', 'cannot hold timestamp[s, "UTC"]'),
        (f"vec[{LEVELS}]", '["low"]', "cannot hold enum"),
        ("vec[{i32, i32}]", "[]", "cannot hold {i32, i32}"),
        ("vec[i32?]", "[1, null]", "y.npy: a value is null"),
        ("vec[vec[i32]]", "[[1], [2, 3]]", "y.npy: axis 1 is ragged: row 1 has 2 elements, but row 0 has 1"),
    ],
)
def test_a_result_that_no_npy_file_holds_writes_nothing(cli, name, text, message):
    assert message in cli.error(1, *echo(name, text), "-o", "y.npy")
    assert not list(cli.folder.iterdir())


def test_a_slice_of_rows_saves_only_its_own_elements(cli):
    cli.output(*echo("vec[vec[i32]]", "[[1], [2, 3], [4, 5], []]", "slice(x, 1L, 2L)"), "-o", "y.npy")
    assert np.load(cli.folder / "y.npy").tolist() == [[2, 3], [4, 5]]


def test_the_output_does_not_replace_an_input(cli):
    np.save(cli.folder / "x.npy", np.ones(2))
    assert "would replace an input" in cli.error(2, *echo("vec[f64]", "@x.npy"), "-o", "x.npy")
