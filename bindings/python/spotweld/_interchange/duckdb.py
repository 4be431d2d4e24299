"""DuckDB's relations, whose Arrow schema does not say that an ENUM has an order."""

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._core import Node, Type, Value


def _of_fields(kind: Type, sql_types: Sequence[Any]) -> Type:
    fields = [_in_order(*pair) for pair in zip(kind.fields, sql_types, strict=True)]
    return _core.structure([_core.parameter("x", field) for field in fields], kind.field_names).type


def _in_order(kind: Type, sql: Any) -> Type:
    if "ENUM(" not in str(sql):
        return kind
    payload = kind.non_null
    if sql.id == "enum":
        payload = _core.category_type(Value.strings(sql.children[0][1]))
    elif sql.id == "struct":
        payload = _of_fields(payload, [child for _, child in sql.children])
    elif sql.id in ("list", "array"):
        payload = Type(f"vec[{_in_order(payload.element, sql.children[0][1]).text}]")
    elif sql.id == "map":
        payload = Type(f"vec[{_of_fields(payload.element, [child for _, child in sql.children]).text}]")
    return Type(f"{payload.text}?") if kind.is_nullable else payload


def from_relation(relation: Any) -> Node:
    sql_types = relation.types
    rows = _core.from_arrow_stream(relation.__arrow_c_stream__())
    ordered = _of_fields(rows.type.element, sql_types)
    return rows if ordered == rows.type.element else _core.cast(ordered, rows)
