"""Chunks of (row id, column id, value) entries, in whatever form they come."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import Node, Type
from .._ids import id_type, none_like
from .._terms import term_of, text
from .._types import numeric_dtype, type_of
from ..errors import TypeMismatchError
from .inputs import column, plain_numbers, retyped_if_blank, with_numbers_of, zipped

SOMA_COLUMNS = ("soma_dim_0", "soma_dim_1", "soma_data")


class Chunk:
    """Three arrays, or a table with SOMA's three columns or with just three."""

    def __init__(self, given: Any) -> None:
        if isinstance(given, tuple | list):
            columns = [column("accumulate", array) for array in given]
        else:
            table = column("accumulate", given, has_fields=True)
            row = table.type.element
            if row.is_structure and set(SOMA_COLUMNS) <= set(row.field_names):
                columns = [table.field(name) for name in SOMA_COLUMNS]
            else:
                columns = [table.field(i) for i in range(len(row.fields) if row.is_structure else 0)]
        if len(columns) != 3:
            found = f"{len(columns)} columns" if columns else "one array; put a single chunk in a list"
            raise TypeMismatchError(f"accumulate: a chunk must have rows, columns and values, not {found}")
        self.rows, self.columns, self.values = *columns[:2], plain_numbers(columns[2])
        self.dtype = numeric_dtype("accumulate", self.values.type)
        self.is_empty = all((data := one.data()) is not None and not len(data) for one in columns)
        self.has_listed_values = isinstance(given, tuple | list) and isinstance(given[2], tuple | list)

    def entries(self, row_ids: Node, col_ids: Node, value: Type, *, may_round: bool) -> Node:
        """With values of that type. Unless `may_round`, only a list's may lose precision."""
        if self.is_empty:
            return no_entries(row_ids, col_ids, value)
        wanted = numeric_dtype("accumulate", value)
        if wanted.kind == "f" and not (
            may_round or self.has_listed_values or np.can_cast(self.dtype, wanted)
        ):
            raise TypeMismatchError(
                f"accumulate: these values are {self.dtype}, but the first were {wanted}; pass a dtype"
            )
        rows = retyped_if_blank(term_of(self.rows), id_type(row_ids))
        columns = retyped_if_blank(term_of(self.columns), id_type(col_ids))
        return zipped([rows, columns, with_numbers_of("accumulate", self.values, value)])


def no_entries(row_ids: Node, col_ids: Node, value: Type) -> Node:
    return zipped([none_like(row_ids), none_like(col_ids), text(f"[]: vec[{value}]")])


def value_type(chunks: Iterable[Chunk]) -> Type:
    """The common type of their values, or float32 if they tell none."""
    telling = [chunk for chunk in chunks if not (chunk.is_empty and chunk.has_listed_values)]
    dtypes = {chunk.dtype for chunk in telling if not chunk.is_empty} or {chunk.dtype for chunk in telling}
    return type_of(np.result_type(*dtypes) if dtypes else "f4")


def joined(chunks: Sequence[Chunk], row_ids: Node, col_ids: Node, value: Type) -> Node:
    """As one array, with no copy unless their types differ."""
    parts = [chunk.entries(row_ids, col_ids, value, may_round=True) for chunk in chunks if not chunk.is_empty]
    if len(parts) <= 1:
        return parts[0] if parts else no_entries(row_ids, col_ids, value)
    if not all(part.type.is_same(parts[0].type) for part in parts):
        parts = [
            zipped([_any_id(part.field(0), row_ids), _any_id(part.field(1), col_ids), part.field(2)])
            for part in parts
        ]
    return _core.apply("concat", *parts)


def _any_id(ids: Node, keys: Node) -> Node:
    """In one type that will do for all chunks."""
    key = keys.type.key if keys.type.is_dictionary else keys.type.element.non_null
    return text(
        "map(v, nullable)", v=with_numbers_of("accumulate", ids, key if str(key) == "u64" else Type("i64"))
    )
