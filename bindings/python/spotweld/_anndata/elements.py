"""Between an AnnData's elements and Python's values."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._array import Array
from .._context import calling, current_context
from .._core import AnnElement, AnnKind
from .._interchange.inputs import term
from .._matrix import Matrix, from_dense
from .._terms import Term
from ..errors import TypeMismatchError


class AnnArray(Array):
    """An array, a column or a table of an AnnData. Put into another, it keeps its categories."""

    _origin: tuple[AnnElement, Term] | None = None
    """Views lack it, and an assignment gives another term."""

    def _element(self) -> AnnElement | None:
        return self._origin[0] if self._origin is not None and self._origin[1] is self._term else None

    def _column(self, key: object) -> Any:
        """A column is opened without the others."""
        table = self._element()
        return (
            decoded(table.at(key)) if table and isinstance(key, str) and table.kind == AnnKind.table else None
        )

    def __getitem__(self, key: Any) -> Array:
        column: Array | None = self._column(key)
        return super().__getitem__(key) if column is None else column

    def __contains__(self, name: object) -> bool:
        table = self._element()
        if table is None or table.kind != AnnKind.table:
            raise TypeMismatchError("in: takes the name of a table's column; np.isin looks for values")
        return isinstance(name, str) and table.contains(name)

    def field(self, key: str | int) -> Array:
        """One column, by its name or its place."""
        column: Array | None = self._column(key)
        return super().field(key) if column is None else column

    def normalize_rows(self, total: float | Array = 1.0) -> Array:
        """As `Matrix.normalize_rows`, for a dense X or layer."""
        return from_dense(self).normalize_rows(total).to_dense()

    @property
    def columns(self) -> list[str]:
        """The names of a table's columns."""
        return list(self._node.type.element.field_names)


class Members(Mapping[str, Any]):
    """Such as `layers` or `uns`. It is read-only: `AnnData.replace` changes it."""

    def __init__(self, element: AnnElement) -> None:
        self._element = element

    def __getitem__(self, name: str) -> Any:
        return decoded(self._element.at(str(name)))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._element.contains(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._element.names())

    def __len__(self) -> int:
        return len(self._element.names())

    def __repr__(self) -> str:
        return f"<lazy mapping of {', '.join(map(repr, self)) or 'nothing'}>"


def decoded(element: AnnElement) -> Any:
    if element.kind == AnnKind.null:
        return None
    if element.kind == AnnKind.mapping:
        return Members(element)
    node, shape = element.values(current_context()._core), tuple(element.shape)
    if element.kind == AnnKind.sparse:
        return Matrix(node, shape)
    array = AnnArray(node, shape)
    array._origin = element, array._term
    return array


def _from_pandas(given: Any, pandas: Any) -> AnnElement | None:
    if isinstance(given, pandas.DataFrame):
        columns = [(str(name), encoded(column)) for name, column in given.items()]
        return AnnElement.table(encoded(given.index), columns, str(given.index.name or ""))
    if not isinstance(getattr(given, "dtype", None), pandas.CategoricalDtype):
        return None
    values = pandas.Categorical(given)
    return AnnElement.categorical(encoded(values.codes), encoded(values.categories), bool(values.ordered))


def encoded(given: Any) -> AnnElement:
    if given is None:
        return AnnElement()
    if isinstance(given, Members):
        return given._element
    if isinstance(given, AnnArray) and (element := given._element()):
        return element
    if isinstance(given, Mapping):
        return AnnElement.mapping([(str(name), encoded(member)) for name, member in given.items()])
    if isinstance(given, np.ndarray) and given.dtype.names:
        return AnnElement.records([(name, encoded(given[name])) for name in given.dtype.names])
    if (pandas := sys.modules.get("pandas")) and (element := _from_pandas(given, pandas)):
        return element
    node, shape = term(list(given) if isinstance(given, tuple) else given)
    with calling({}) as call:
        extents = [-1 if extent is None else extent for extent in shape]
        return _core.AnnElement.of(node, extents, current_context()._core, call)
