"""The specification's own function cases, from the package substrait-extensions."""

import collections
import math
import re
import statistics
from importlib import resources

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw
from substrait_plans import Expression, Rel, Writer, column, parts_of, project, split, value_of

CASE = re.compile(r"(\(.*\) )?(\w+)\((.*)\)(?: OVER \w+)? (?:\[([\w:, ]*)\] )?= (.*)")

# Cases that contradict the function's definition in the same package, and what the definition gives.
ERRATA = {
    r"multiply\(-13::i8, -10::i8\) .*SATURATE": 127,
    r"shift_left\(301989888::i64, 8": 301989888 << 8,
    r"(sqrt|ln|log2|log10)\(.*:NAN\] = null": math.nan,
    r"extract\(SUNDAY_DAY_OF_WEEK.* 2016-12-25": 1,
    r"extract\(MONDAY_DAY_OF_WEEK.* 2016-12-25": 7,
    r"extract\(MILLISECOND.*:15::": 0,
    r"extract\(MILLISECOND.*\.155::": 155,
    r"extract\(MICROSECOND": 0,
    # These replace only the first match.
    r"regexp_replace\('a bcdef'::str, '\\S'": ", ,,,,,",
    r"regexp_replace\(' abcdef'::str, '\\w'": " 111111",
    r"regexp_replace\('abcabcabc'::str, '\[bc\]'": "addddaddddadddd",
}
SPREADS = {
    ("variance", "SAMPLE"): statistics.variance,
    ("variance", "POPULATION"): statistics.pvariance,
    ("std_dev", "SAMPLE"): statistics.stdev,
    ("std_dev", "POPULATION"): statistics.pstdev,
}


def all_cases():
    """Each is its kind, its text, and the table that was last defined."""
    for folder in sorted((resources.files("substrait_extensions") / "testcases").glob("*/*.test")):
        text, table = folder.read_text(encoding="utf-8"), None
        kind = re.match(r"### SUBSTRAIT_(\w+)_TEST", text)[1]
        for line in text.splitlines():
            if line.startswith("DEFINE"):
                table = re.fullmatch(r"DEFINE \w+\((.*)\) = (.*)", line).groups()
            elif line.strip() and not line.startswith("#"):
                yield kind, re.sub(r"\s+#[^']*$", "", line.strip()), table


def listed(text, type_text):
    return [value_of(item.strip("()"), type_text) for item in split(text[1:-1]) if item != "()"]


class Case:
    def __init__(self, kind, text, table):
        self.kind, self.text, self.table = kind, text, table
        self.rows, self.name, arguments, options, self.result = CASE.fullmatch(text).groups()
        self.arguments = split(arguments)
        self.options = dict(option.split(":") for option in split(options or ""))
        self.writer = Writer()
        self.gives = None if self.result.startswith("<!") else split(self.result, "::")[1]

    def operand(self, text, parameter=None):
        if text == parameter:
            path = {"direct_reference": {"struct_field": {}}, "lambda_parameter_reference": {}}
            return Expression(selection=path)
        if text.startswith("col0"):
            return column(0)
        value, type_text = split(text, "::")
        if type_text == "enum":
            return value
        if not (found := re.fullmatch(r"\((\w+) -> (\w+)\((.*)\)\)", value)):
            return self.writer.literal(text)
        body = self.writer.call(found[2], *(self.operand(one, found[1]) for one in split(found[3])))
        takes = self.writer.type(type_text).func.parameter_types
        return Expression(**{"lambda": {"parameters": {"types": takes}, "body": body}})

    def function(self, operands):
        return self.writer.function(self.name, *operands, gives=self.gives, **self.options)

    def column_given(self):
        """The type and the values of an aggregate's or a window function's input."""
        if self.table:
            type_text, values = self.table
        else:
            values, type_text = split(self.arguments[-1], "::")
        return type_text, listed((self.rows or values).strip(), type_text)

    def relation(self, in_columns):
        if self.kind == "SCALAR":
            operands, types, row = list(map(self.operand, self.arguments)), ["bool"], [True]
            for position, text in enumerate(self.arguments if in_columns else []):
                value, type_text = split(text, "::")
                if not type_text.startswith(("enum", "func")):
                    operands[position] = column(len(types))
                    types.append(type_text)
                    row.append(value_of(value, type_text))
            call = Expression(scalar_function=self.function(operands))
            return project(self.writer.values(types, [row]), len(types), call)
        type_text, values = self.column_given()
        rows = self.writer.values([type_text], [[value] for value in values])
        if self.kind == "WINDOW":
            return project(
                rows, 1, Expression(window_function=self.function(map(self.operand, self.arguments)))
            )
        operands = [*map(self.operand, self.arguments[:-1]), column(0)]
        return Rel(aggregate={"input": rows, "measures": [{"measure": self.function(operands)}]})

    def expected(self):
        value = split(self.result, "::")[0]
        return listed(value, self.gives) if self.kind == "WINDOW" else [value_of(value, self.gives)]

    def by_definition(self):
        """What the function's definition gives, where that is known without the case."""
        for pattern, value in ERRATA.items():
            if re.match(pattern, self.text):
                return [value]
        if self.name == "logb":  # The cases have the base first, and the definition has it last.
            x, base = (float(text.split("::")[0]) for text in self.arguments)
            with np.errstate(all="ignore"):
                return [float(np.log(x) / np.log(base))]
        if self.name in ("variance", "std_dev"):
            numbers = [x for x in self.column_given()[1] if x is not None]
            return [SPREADS[self.name, self.arguments[0].split("::")[0]](numbers)]
        return None

    def agree(self, ours, theirs):
        def same(x, y):
            if isinstance(x, float) and isinstance(y, float):
                tolerance = 2e-7 if "fp32" in self.result else 1e-15
                return math.isclose(x, y, rel_tol=tolerance) or (math.isnan(x) and math.isnan(y))
            return x == y

        return theirs is not None and len(ours) == len(theirs) and all(map(same, ours, theirs))

    def has_its_type(self, found):
        name, _, parameters = parts_of(self.gives)
        if name == "dec":
            return found == pa.decimal128(*map(int, parameters))
        numbers = {"fp32": "float", "fp64": "double", "bool": "bool"}
        numbers |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
        numbers |= {f"u!u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)}
        return name not in numbers or str(found) == numbers[name]

    def outcome(self, in_columns):
        plan = self.writer.finish(self.relation(in_columns), "result")
        try:
            lazy = sw.from_substrait(plan)
        except sw.errors.UnsupportedError as error:
            return "refused" if f"the function '{self.name}'" in str(error) else f"not named: {error}"
        except sw.Error as error:
            return f"not read: {error}"
        try:
            result = pa.table(lazy)["result"]
        except (OverflowError, ZeroDivisionError, sw.errors.InvalidValueError) as error:
            return "passed" if self.result == "<!ERROR>" else f"failed: {error}"
        ours = result.to_pylist()
        if self.result == "<!UNDEFINED>":
            return "passed"
        if self.gives and not self.has_its_type(result.type):
            return f"gave {ours} of {result.type}"
        if self.gives and self.agree(ours, self.expected()):
            return "passed"
        return "erratum" if self.agree(ours, self.by_definition()) else f"gave {ours}"


@pytest.mark.parametrize(
    ("backend", "in_columns"), [("interpreter", False), ("cpu", True)], ids=["literals", "columns"]
)
def test_nearly_all_pass_and_none_is_wrong(backend, in_columns):
    with sw.Context(device=backend):
        outcomes = [(case[1], Case(*case).outcome(in_columns)) for case in all_cases()]
    counts = collections.Counter(outcome for _, outcome in outcomes)
    wrong = [
        f"{text}: {outcome}" for text, outcome in outcomes if outcome not in ("passed", "refused", "erratum")
    ]
    assert not wrong, "\n".join(wrong)
    assert len(outcomes) > 1300
    assert counts["passed"] >= 0.95 * len(outcomes), counts


# In the same notation, for functions and options of which the specification has no case.
NOON = "2024-03-31T12:34:56.789123::pts<6>"
ZONED = "2024-03-30T23:30:00+00:00::ptstz<6>"
OSLO = "'Europe/Oslo'::str"
MORE_SCALARS = [
    f"extract(DAY::enum, ONE::enum, {ZONED}, {OSLO}) = 31::i64",
    f"extract(MONTH::enum, ZERO::enum, {NOON}) = 2::i64",
    f"extract(SUNDAY_DAY_OF_WEEK::enum, ZERO::enum, {NOON}) = 0::i64",
    f"extract(MICROSECOND::enum, {NOON}) = 123::i64",
    f"extract(SUBSECOND::enum, {NOON}) = 789123::i64",
    f"extract(TIMEZONE_OFFSET::enum, {ZONED}, {OSLO}) = 3600::i64",
    f"extract_boolean(IS_LEAP_YEAR::enum, {NOON}) = true::bool",
    f"add({ZONED}, P1M::iyear, {OSLO}) = 2024-04-29T22:30:00+00:00::ptstz<6>",
    "multiply(3::i32, P2D::iday) = P6D::iday",
    f"assume_timezone({NOON}, {OSLO}) = 2024-03-31T10:34:56.789123+00:00::ptstz<6>",
    f"local_timestamp({ZONED}, {OSLO}) = 2024-03-31T00:30:00::pts<6>",
    f"strftime({ZONED}, '%d %H'::str, {OSLO}) = '31 00'::str",
    "strptime_date('02/01/2024'::str, '%d/%m/%Y'::str) = 2024-01-02::date",
    f"round_temporal({NOON}, CEIL::enum, HOUR::enum, 5::i64, 2024-03-31T01:00:00::pts<6>)"
    " = 2024-03-31T16:00:00::pts<6>",
    f"round_calendar({NOON}, FLOOR::enum, MINUTE::enum, HOUR::enum, 25::i64) = 2024-03-31T12:25:00::pts<6>",
    "divide(1::fp64, 0::fp64) [on_division_by_zero:NULL] = null::fp64?",
    "divide(1::fp64, 0::fp64) [on_division_by_zero:ERROR] = <!ERROR>",
    "divide(inf::fp64, inf::fp64) [on_domain_error:NULL] = null::fp64?",
    "modulus(5::i8, 0::i8) [division_type:FLOOR] = <!ERROR>",
    "modulus(7.5::dec<2,1>, 2::dec<1,0>) = 1.5::dec<2,1>",
    "add(9.9::dec<2,1>, 0.15::dec<2,2>) = 10.1::dec<3,1>",
    "add(9.9::dec<2,1>, 9.9::dec<2,1>) [overflow:SATURATE] = 9.9::dec<2,1>",
    "multiply(0.99::dec<2,2>, 0.99::dec<2,2>) = 1::dec<5,0>",
    "divide(9::dec<1,0>, 0.01::dec<2,2>) = 900::dec<20,6>",
    "power(2::i64, 63::i64) = <!ERROR>",
    "logb(8::fp64, 2::fp64) = 3::fp64",
    "log1p(-1::fp64) [on_log_zero:ERROR] = <!ERROR>",
    "round(2.5::fp64, 0::i32) [rounding:TIE_TO_EVEN] = 2::fp64?",
    "sign(-4::i16) = -1::i16",
    "least(1::i8, null::i8?) = null::i8?",
    "greatest_skip_null(1::i8, null::i8?, 2::i8) = 2::i8?",
    "index_in(5::i32, [4, 5]::list<i32>) = 1::i64?",
    "strpos('banana'::str, 'AN'::str) [case_sensitivity:CASE_INSENSITIVE] = 2::i64",
    "count_substring('banana'::str, 'an'::str) = 2::i64",
    "replace_slice('banana'::str, 2::i64, 3::i64, '-'::str) = 'b-na'::str",
    "substring('banana'::str, -1::i32, 1::i32) [negative_start:ERROR] = <!ERROR>",
    "center('a'::str, 4::i32, '*'::str) [padding:LEFT] = '**a*'::str",
    "upper('æa'::str) [char_set:ASCII_ONLY] = 'æA'::str",
    "title('war of the worlds'::str) = 'War Of the Worlds'::str",
    "regexp_strpos('banana'::str, 'A'::str, 3::i64, 2::i64) [case_sensitivity:CASE_INSENSITIVE] = 6::i64",
    "regexp_strpos('banana'::str, 'a'::str, 0::i64, 1::i64) = <!ERROR>",
    "regexp_match_substring_all('a1 b2'::str, '[a-z](.)'::str, 1::i64, 1::i64) = ['1', '2']::list<str>",
]
MORE_AGGREGATES = [
    "avg((1, 2, 8)::i32) = 3::i32?",
    "sum0(()::i8) = 0::i64",
    "sum((9223372036854775807, 1)::i64) [overflow:SATURATE] = 9223372036854775807::i64?",
    "product((2, 3, Null)::i8) = 6::i8",
    "product((100, 2)::i8) = <!ERROR>",
    "median(EXACT::enum, (7, 1, 9)::i32) = 7::i32?",
    "mode((1, 2, 2)::i8) = 2::i8?",
    "any_value((Null, 4)::i8) = 4::i8?",
]


@pytest.mark.parametrize("text", MORE_SCALARS + MORE_AGGREGATES)
def test_more_cases(text):
    case = Case("SCALAR" if text in MORE_SCALARS else "AGGREGATE", text, None)
    assert case.outcome(in_columns=False) == "passed"


def test_a_median_that_a_float_would_round_is_refused():
    case = Case("AGGREGATE", "median(EXACT::enum, (9007199254740993)::i64) = 9007199254740993::i64?", None)
    assert case.outcome(in_columns=False) == "refused"
