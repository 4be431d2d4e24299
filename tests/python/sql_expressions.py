"""Random scalar expressions, each in IR text and in DuckDB's SQL, and tables of edge values for them.

No expression can fail, so that every row is compared.
"""

import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

# No letter here joins its neighbour, since DuckDB reverses graphemes.
LETTERS = "aaabbAB  __%%01-.,\\éÉßİıǆΣσяЯⱥ漢😀"
NUMERALS = [
    *["0", "-0", "7", "+12", " 42 ", "-128", "127", "128", "2147483647", "2147483648", "-2147483648", "007"],
    *[
        "9223372036854775807",
        "-9223372036854775808",
        "9223372036854775808",
        "1.5",
        "-2.5",
        "0.005",
        ".5",
        "5.",
    ],
    *[
        "99999.994",
        "99999.995",
        "1e2",
        "15e-1",
        "1E+3",
        "1e30",
        "0e9",
        "1e",
        ".",
        "-",
        "",
        " ",
        "1 2",
        "--1",
        "1x",
    ],
    *[
        "12345678",
        "-123456789",
        "1234567890123456",
        "12345678901234567",
        "1234:678",
        "-.25",
        "1.2x",
        "-.",
        "100000.00",
    ],
    *["true", "F", "Yes", "no", "1", "tru"],
]
INSTANTS = [
    *[
        "2024-01-02 24:00:00",
        "2024-01-02 23:60:00",
        "2024-01-02 00:00:61",
        "2024-01-02_03:04:05",
        "2o24-01-02",
    ],
    *[
        "2024-01-02 03:04:05.",
        "2024-01-02 03:04:05.12345678",
        "2024-01-02 03:04:05.1Z",
        "2024-01-02 03:04:05.x",
    ],
    *[
        "2024-02-29",
        "2023-02-29",
        "1-1-1",
        " 1999/12/31",
        "2024-13-01",
        "2024-01-00",
        "0044-03-15 (BC)",
        "x",
        "",
    ],
    *[
        "2024-01-02 03:04:05",
        "2024-01-02T23:59:59.999999",
        "2024-01-02 3:4",
        "1969-12-31 23:59:59.5",
        "-5-06-07",
    ],
    *[
        "2024-01-02 03:04:05.1234567",
        "2024-01-02 10:00:00Z",
        "2024-01-02 10:60:00",
        "2024-01-02x",
        "2024-01/02",
    ],
]
PATTERNS = [
    "a+",
    "(a|b)(.)",
    "^.",
    "[A-Z]",
    "(?i)é",
    r"\s",
    r"\d+",
    ".$",
    r"[^\x00-\x7f]",
    "(b)?a",
    r"\pL{2}",
]
FORMATS = ["%Y-%m-%d", "%a %A %b %B", "%j/%U/%W/%V/%G", "%u%w %y", "%H:%M:%S.%f", "%I %p é%%", "%-d.%-m. %-H"]
ZONES = ["America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Sao_Paulo"]
PARTS = {
    **{name: name for name in ["year", "quarter", "month", "day", "hour", "minute", "second"]},
    **{"day_of_year": "doy", "day_of_week": "dow", "iso_day_of_week": "isodow"},
    **{"iso_year": "isoyear", "iso_week": "week"},
}
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"]


class Expression(NamedTuple):
    text: str
    sql: str


def _word(random, longest=12):
    return "".join(random.choices(LETTERS, k=random.choice([0, 1, 2, 3, 5, 8, longest])))


def _integer(random, bits):
    edge = 2 ** (bits - 1)
    return random.choice([0, 1, -1, 5, -15, 250, edge - 1, -edge, random.randrange(-edge, edge)])


def _float(random):
    edges = [
        0.0,
        -0.0,
        0.5,
        -2.5,
        0.285,
        1e15,
        1e16,
        1e-4,
        1e-5,
        5e-324,
        1.7e308,
        math.inf,
        -math.inf,
        math.nan,
    ]
    return random.choice([random.choice(edges), round(random.uniform(-999, 999), 3), random.random()])


def _decimal(random, precision, scale):
    most = 10**precision - 1
    units = random.choice(
        [0, 5, -50, 1250, most, -most, random.randint(-most, most), random.randint(-999, 999)]
    )
    return Decimal(f"{units}e-{scale}")


def _day(random):
    year = random.choice([1900, 1969, 1970, 2000, 2020, 2021, 2100, random.randint(1800, 2600)])
    near = random.choice([0, 59, 68, 89, 303, 364, random.randrange(365)])
    return date(year, 1, 1) + timedelta(near + random.randint(-3, 3))


def _instant(random):
    microseconds = random.choice([0, 1, 500_000, 999_999, 120_000])
    seconds = random.choice([0, 86_399, 5_400, 9_000, random.randrange(86_400)])
    return datetime.fromordinal(_day(random).toordinal()) + timedelta(0, seconds, microseconds)


COLUMNS = {
    "str": (pa.string(), lambda random: _word(random, 70)),
    "part": (pa.string(), lambda random: _word(random, 1)[:2]),
    "numeral": (pa.string(), lambda random: random.choice(NUMERALS)),
    "spelled": (pa.string(), lambda random: random.choice(INSTANTS)),
    "count": (pa.int32(), lambda random: random.randint(-6, 9)),
    "int": (pa.int32(), lambda random: _integer(random, 32)),
    "long": (pa.int64(), lambda random: _integer(random, 64)),
    "float": (pa.float64(), _float),
    "narrow": (pa.decimal128(7, 2), lambda random: _decimal(random, 7, 2)),
    "wide": (pa.decimal128(30, 6), lambda random: _decimal(random, 30, 6)),
    "bool": (pa.bool_(), lambda random: random.random() < 0.5),
    "date": (pa.date32(), _day),
    "timestamp": (pa.timestamp("us"), _instant),
}

# For each kind: IR text, and after a semicolon the SQL, if that differs. `{kind}` is an argument, which the
# SQL names by its place.
FORMS = {
    "str": [
        *[f"{name}({{str}})" for name in ["lower", "upper", "reverse", "trim", "ltrim", "rtrim"]],
        *[f"{name}({{str}}, {{part}})" for name in ["trim", "ltrim", "rtrim", "trim"]],
        *[f"{name}({{str}}, {{count}})" for name in ["left", "right", "substr", "repeat"]],
        *[f"{name}({{str}}, {{count}}, {{fill}})" for name in ["lpad", "rpad"]],
        "substr({str}, {count}, {count})",
        "replace({str}, {part}, {part})",
        "concat({str}, {str}); ({0} || {1})",
        "concat_ws({part}, {str}, {str}, {part})",
        "regexp_replace({str}, {pattern}, {rewrite}); regexp_replace({0}, {1}, {2}, 'g')",
        "regexp_replace({str}, {pattern}, {rewrite}, 0, 1); regexp_replace({0}, {1}, {2})",
        "regexp_extract({str}, {pattern}); nullif(regexp_extract({0}, {1}), '')",
        "strftime({timestamp}, {format})",
        "strftime({date}, {format})",
        *[f"str({{{kind}}}); ({{0}}::VARCHAR)" for kind in COLUMNS if COLUMNS[kind][0] != pa.string()],
    ],
    "bool": [
        "like({str}, {wildcards}); ({0} LIKE {1})",
        "like({str}, {wildcards}); ({0} LIKE {1})",
        "like({str}, {str}); ({0} LIKE {1})",
        "ilike({str}, {wildcards}); ({0} ILIKE {1})",
        "like({str}, concat({part}, {wildcards})); ({0} LIKE {1} || {2})",
        r"""like({str}, concat({str}, "%"), "sensitive", "a"); ({0} LIKE {1} || '%' ESCAPE 'a')""",
        "startswith({str}, {part}); starts_with({0}, {1})",
        "endswith({str}, {part}); ends_with({0}, {1})",
        "contains({str}, {part})",
        "regexp_matches({str}, {pattern})",
        "regexp_full_match({part}, {pattern})",
        "trycast[bool]({numeral}); TRY_CAST({0} AS BOOLEAN)",
        "({bool} && {bool}); ({0} AND {1})",
        "({bool} || {bool}); ({0} OR {1})",
        "(!{bool}); (NOT {0})",
        *[
            form.replace("?", f"{{{kind}}}")
            for kind in ["count", "part", "float", "narrow", "date"]
            for form in ["between(?, ?, ?); ({0} BETWEEN {1} AND {2})", "oneof(?, ?, ?); ({0} IN ({1}, {2}))"]
        ],
        *[f"oneof({{{kind}}}, {{{kind}_list}}); ({{0}} IN ({{1}}))" for kind in ["count", "part", "date"]],
        "isin({count}, [{count_list}]); ({0} IN ({1}))",
    ],
    "long": [
        "charlen({str}); length({0})",
        "(find({str}, {part}) + 1L); strpos({0}, {1})",
        "regexp_count({str}, {pattern}); len(regexp_extract_all({0}, {1}))",
        "trycast[i64]({numeral}); TRY_CAST({0} AS BIGINT)",
        "trycast[i64](str({long})); ({0})",
        "trymultiply({long}, {long}); TRY({0} * {1})",
        "tryabs({long}); TRY(abs({0}))",
        'date_part({timestamp}, "epoch"); floor(epoch_us({0})::DECIMAL(30) * 0.000001)::BIGINT',
        'date_part({timestamp}, "microsecond"); (microsecond({0}) % 1000000)',
        'date_part({date}, "days_in_month"); day(last_day({0}))',
        *[
            f"date_part({{{kind}}}, \"{ours}\"); date_part('{theirs}', {{0}})"
            for kind in ["date", "timestamp"]
            for ours, theirs in PARTS.items()
        ],
    ],
    "int": [
        "trycast[i32]({numeral}); TRY_CAST({0} AS INTEGER)",
        "tryadd({int}, {int}); TRY({0} + {1})",
        "saturatingmultiply({int}, {int}); "
        "greatest(least({0}::BIGINT * {1}, 2147483647), -2147483648)::INTEGER + 0 * {0} * {1}",
        "round({int} / 10, {count}); round({0} // 10, {1})",
    ],
    "float": [
        # DuckDB changes a float that has no such digits: its round(1e15, 8) is 999999999999999.9.
        "round({float}, {count}); if({1} > 0 AND abs({0}) * 10 ** {1} >= 2 ** 53, {0}, round({0}, {1}))",
        "round({float})",
        "trycast[f64]({numeral}); TRY_CAST({0} AS DOUBLE)",
        "f64(str({float})); ({0})",
    ],
    "narrow": [
        "trycast[decimal[7, 2]]({numeral}); TRY_CAST({0} AS DECIMAL(7, 2))",
        "decimal[7, 2](str({narrow})); ({0})",
        "trycast[decimal[7, 2]](str({wide})); TRY_CAST({0} AS DECIMAL(7, 2))",
        "trycast[decimal[7, 2]](round({narrow}, {digits})); "
        "TRY_CAST(round({0}::DECIMAL(12, 2), {1}) AS DECIMAL(7, 2))",
        'decimal_add[decimal[7, 2]]({wide}, {narrow}, "null"); TRY_CAST({0} + {1} AS DECIMAL(7, 2))',
    ],
    "wide": [
        "trycast[decimal[30, 6]]({numeral}); TRY_CAST({0} AS DECIMAL(30, 6))",
        "decimal[30, 6](str({wide})); ({0})",
        "decimal[30, 6](str({narrow})); ({0}::DECIMAL(30, 6))",
        "decimal[30, 6](decimal[20, 2]({narrow}) * {int}); ({0}::DECIMAL(20, 2) * {1})::DECIMAL(30, 6)",
        "trycast[decimal[30, 6]](round({wide}, {digits})); "
        "TRY_CAST(round({0}::DECIMAL(38, 6), {1}) AS DECIMAL(30, 6))",
        "decimal_multiply[decimal[30, 6]]({narrow}, {narrow}); ({0} * {1})::DECIMAL(30, 6)",
    ],
    "date": [
        "add_months({date}, {count}); ({0} + to_months({1}))::DATE",
        "date(str({date})); ({0})",
        "date({timestamp}); ({0}::DATE)",
        'strptime[date](strftime({date}, "%d %b %Y"), "%d %B %Y"); ({0})',
        *[f"date_trunc({{date}}, \"{unit}\"); date_trunc('{unit}', {{0}})::DATE" for unit in UNITS[:5]],
    ],
    "timestamp": [
        "add_months({timestamp}, {count}); ({0} + to_months({1}))",
        "timestamp[us](str({timestamp})); ({0})",
        'strptime[timestamp[us]](strftime({timestamp}, "%j %Y %I:%M:%S.%f%p"), "%j %Y %I:%M:%S.%f%p"); ({0})',
        "round_time({timestamp}, 7, \"minute\"); time_bucket(INTERVAL 7 MINUTE, {0}, TIMESTAMP '1970-01-01')",
        "round_time({timestamp}, 5, \"month\"); time_bucket(INTERVAL 5 MONTH, {0}, TIMESTAMP '1970-01-01')",
        *[f"date_trunc({{timestamp}}, \"{unit}\"); date_trunc('{unit}', {{0}})" for unit in UNITS],
        *[
            "local_timestamp(convert_timezone(assume_timezone({timestamp}, {zone}), {zone}));"
            " timezone({2}, timezone({1}, {0}))"
        ]
        * 3,
    ],
}
# Years before 1 are spelled and read alike, but formatted otherwise.
FORMS["str"] += [
    "str(trycast[date]({spelled})); TRY_CAST({0} AS DATE)::VARCHAR",
    "str(trycast[timestamp[us]]({spelled})); TRY_CAST({0} AS TIMESTAMP)::VARCHAR",
]
CHOICES = ["least(?, ?, ?)", "greatest(?, ?)", "coalesce(?, ?)", "if({bool}, ?, ?)"]


def table(random, rows):
    """A tenth of each column is null, but for the second of each kind."""
    return pa.table(
        {
            f"{kind}{number}": pa.array(
                [None if number == 0 and random.random() < 0.1 else make(random) for _ in range(rows)], arrow
            )
            for kind, (arrow, make) in COLUMNS.items()
            for number in range(2)
        }
    )


def _string(value):
    quoted = value.replace("\\", "\\\\")
    return Expression(f'str("{quoted}")', f"'{value}'")


def _constant(random, kind):
    words = {"pattern": PATTERNS, "format": FORMATS, "zone": ZONES, "fill": ["*", "é", "a漢b"]}
    words["rewrite"] = ["", "<\\0>", "é\\\\"]
    if kind in words:
        return _string(random.choice(words[kind]))
    if kind == "wildcards":
        return _string(
            "".join(random.choices(["%", "%", "%", "a", "b", "é", " ", "_"], k=random.randint(0, 5)))
        )
    if kind.endswith("_list"):
        items = [_constant(random, kind.removesuffix("_list")) for _ in range(random.choice([3, 12]))]
        if kind == "count_list" and random.random() < 0.5:
            items.append(Expression("null[i32]", "NULL"))
        return Expression(*(", ".join(side) for side in zip(*items, strict=True)))
    if kind == "digits":
        return Expression(*[str(random.randint(-3, 4))] * 2)
    value = COLUMNS[kind][1](random)
    if kind == "date":
        return Expression(f'date("{value}")', f"DATE '{value}'")
    return _string(value) if isinstance(value, str) else Expression(str(value), f"({value})")


def from_form(random, form, depth):
    text, _, sql = form.partition("; ")
    arguments = [expression(random, kind, depth - 1) for kind in re.findall(r"{(\w+)}", text)]
    numbers = iter(range(len(arguments)))
    text = re.sub(r"{\w+}", lambda _: f"{{{next(numbers)}}}", text)
    ours, theirs = zip(*arguments, strict=True)
    return Expression(text.format(*ours), f"({(sql or text).format(*theirs)})")


def expression(random, kind, depth):
    """It reads the columns of `table` as the fields of `r`."""
    has_constants = kind in ("count", "part", "numeral", "spelled")
    if kind not in COLUMNS or (has_constants and random.random() < 0.5):
        return _constant(random, kind)
    if depth <= 0 or random.random() < 0.2:
        name = f"{kind}{random.randrange(2)}"
        return Expression(f"r.{name}", name)
    if kind in FORMS and random.random() < 0.85:
        return from_form(random, random.choice(FORMS[kind]), depth)
    return from_form(random, random.choice(CHOICES).replace("?", f"{{{kind}}}"), depth)
