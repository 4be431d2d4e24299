"""Writes Substrait plans, with types and literals in the notation of the specification's cases."""

import datetime as dt
import re
from decimal import Context, Decimal

import pyarrow as pa
from substrait import algebra_pb2 as algebra
from substrait import plan_pb2, type_pb2

Expression = algebra.Expression
Rel = algebra.Rel
EPOCH = dt.datetime(1970, 1, 1)
TYPE_FIELDS = {
    "str": "string",
    "vchar": "varchar",
    "fchar": "fixed_char",
    "dec": "decimal",
    "pts": "precision_timestamp",
    "ptstz": "precision_timestamp_tz",
    "pt": "precision_time",
    "iday": "interval_day",
    "iyear": "interval_year",
}


def split(text, separator=","):
    """At the separators that are in no brackets and no quotes."""
    parts, depth = [""], 0
    for token in re.findall(r"'[^']*'|->|::|.", text):
        depth += (token in "([<") - (token in ")]>")
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def parts_of(type_text):
    """Its name, whether it is nullable, and its parameters."""
    name, mark, parameters = re.fullmatch(r"([\w!]+)(\??)(?:<(.*)>)?", type_text).groups()
    defaults = {"dec": ["38", "0"], "iday": ["6"]}
    return name, bool(mark), split(parameters) if parameters else defaults.get(name, [])


def interval(text):
    found = re.fullmatch(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?", text)
    years, months, days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return pa.MonthDayNano([years * 12 + months, days, ((hours * 60 + minutes) * 60 + seconds) * 10**9])


def value_of(text, type_text):
    name, _, parameters = parts_of(type_text)
    if text.lower() == "null":
        return None
    if name == "list":
        return [value_of(item, parameters[0]) for item in split(text[1:-1])]
    if name in ("str", "string", "vchar", "fchar"):
        return text[1:-1]
    readers = {
        "bool": lambda word: word == "true",
        "fp32": float,
        "fp64": float,
        "dec": Decimal,
        "date": dt.date.fromisoformat,
        "pt": dt.time.fromisoformat,
        "pts": dt.datetime.fromisoformat,
        "ptstz": dt.datetime.fromisoformat,
        "iday": interval,
        "iyear": interval,
    }
    return readers.get(name, lambda digits: int(digits.strip("(')")))(text)


def column(position):
    segment = {"struct_field": {"field": position}}
    return Expression(selection={"direct_reference": segment, "root_reference": {}})


class Writer:
    """Gathers the declarations of one plan."""

    def __init__(self):
        self.plan = plan_pb2.Plan(extension_urns=[{"urn": "extension:io.substrait:any"}])

    def declare(self, kind, name):
        anchor = len(self.plan.extensions) + 1
        self.plan.extensions.add(**{f"extension_{kind}": {f"{kind}_anchor": anchor, "name": name}})
        return anchor

    def type(self, text):
        name, is_nullable, parameters = parts_of(text)
        body = {"nullability": 1 if is_nullable else 2}
        if name.startswith("u!"):
            return type_pb2.Type(user_defined=body | {"type_reference": self.declare("type", name[2:])})
        if name == "dec":
            body |= {"precision": int(parameters[0]), "scale": int(parameters[1])}
        elif name == "list":
            body["type"] = self.type(parameters[0])
        elif name == "func":
            takes, gives = map(self.type, split(parameters[0], "->"))
            body |= {"parameter_types": [takes], "return_type": gives}
        elif parameters:
            body["length" if name.endswith("char") else "precision"] = int(parameters[0])
        return type_pb2.Type(**{TYPE_FIELDS.get(name, name): body})

    def constant(self, value, type_text):
        name, _, parameters = parts_of(type_text)
        field = TYPE_FIELDS.get(name, name)
        if value is None:
            field, value = "null", self.type(type_text)
        elif name.startswith("u!"):
            digits = {"fields": [{"string": str(value)}]}
            field, value = (
                "user_defined",
                {"type_reference": self.declare("type", name[2:]), "struct": digits},
            )
        elif name == "list" and not value:
            field, value = "empty_list", self.type(type_text).list
        elif name == "list":
            value = {"values": [self.constant(item, parameters[0]) for item in value]}
        elif name == "dec":
            precision, scale = map(int, parameters)
            units = int(value.scaleb(scale, Context(prec=50))).to_bytes(16, "little", signed=True)
            value = {"value": units, "precision": precision, "scale": scale}
        elif name == "date":
            value = (value - EPOCH.date()).days
        elif name in ("pts", "ptstz", "pt"):
            moment = dt.datetime.combine(EPOCH, value) if name == "pt" else value
            since = moment - EPOCH.replace(tzinfo=dt.UTC if moment.tzinfo else None)
            digits = int(parameters[0])
            value = {
                "precision": digits,
                "value": since // dt.timedelta(microseconds=1) * 10**digits // 10**6,
            }
        elif name == "iyear":
            field, value = "interval_year_to_month", {"months": value.months}
        elif name == "iday":
            span = {
                "days": value.days,
                "seconds": value.nanoseconds // 10**9,
                "precision": int(parameters[0]),
            }
            field, value = "interval_day_to_second", span
        elif name == "vchar":
            field, value = "var_char", {"value": value, "length": int(parameters[0])}
        return Expression.Literal(**{"boolean" if field == "bool" else field: value})

    def literal(self, text):
        """Such as "5::i32"."""
        value, type_text = split(text, "::")
        return Expression(literal=self.constant(value_of(value, type_text), type_text))

    def function(self, name, *arguments, gives=None, **options):
        """The fields that every kind of call has. An argument that is a string is an enumeration's."""
        fields = {
            "function_reference": self.declare("function", name),
            "arguments": [{"enum" if isinstance(one, str) else "value": one} for one in arguments],
            "options": [
                {"name": option, "preference": choices.split()} for option, choices in options.items()
            ],
        }
        return fields | ({"output_type": self.type(gives)} if gives else {})

    def call(self, name, *arguments, **rest):
        return Expression(scalar_function=self.function(name, *arguments, **rest))

    def schema(self, types):
        return {"names": list(types), "struct": {"types": [self.type(text) for text in types.values()]}}

    def scan(self, name, /, **types):
        return Rel(read={"base_schema": self.schema(types), "named_table": {"names": name.split(".")}})

    def values(self, types, rows):
        structs = [{"fields": [{"literal": one} for one in map(self.constant, row, types)]} for row in rows]
        schema = self.schema({f"c{i}": text for i, text in enumerate(types)})
        return Rel(read={"base_schema": schema, "virtual_table": {"expressions": structs}})

    def finish(self, relation, *names):
        plan = plan_pb2.Plan()
        plan.CopyFrom(self.plan)
        plan.relations.add(root={"input": relation, "names": names})
        return plan.SerializeToString()


def project(relation, width, *expressions):
    """Only the expressions, over a relation of `width` columns."""
    emit = {"output_mapping": range(width, width + len(expressions))}
    return Rel(project={"input": relation, "expressions": expressions, "common": {"emit": emit}})
