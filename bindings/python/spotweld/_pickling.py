"""A graph as IR text and bytes, and back."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _core
from ._context import computed
from ._core import Node, Value
from ._interchange.values import from_numpy
from ._strided import Elements, elements_of
from ._terms import text
from ._types import AnyArray
from .errors import TypeMismatchError


class Serialized(NamedTuple):
    kind: str
    stored: AnyArray

    def value(self) -> Value:
        kind = self.kind
        return computed(text(f"as[{kind}](deserialize[{kind}](b))", b=Node(from_numpy(self.stored))))


class Frozen(NamedTuple):
    function: str
    """It takes the graph's parameters, and then its data."""
    data: list[Serialized | Elements]
    result: str
    """The graph's type, with its origins, which the function's text leaves out."""

    def thaw(self, parameters: Sequence[Node] = ()) -> Node:
        data = [Node(part.value().as_input()) for part in self.data]
        graph = _core.apply_text(self.function, [*parameters, *data])
        return text(f"as[{self.result}](x)", x=graph)


def _frozen_data(part: Node) -> Serialized | Elements:
    data = part.data()
    if data is None:
        raise TypeMismatchError(
            "pickle: this value reads a stream or a stored array; persist it first, or pickle its source"
        )
    return elements_of(data) or Serialized(part.type.text, computed(_core.apply("serialize", part)).numbers())


def freeze(node: Node, parameters: Sequence[Node] = ()) -> Frozen:
    function, data = _core.as_text(node, parameters)
    return Frozen(function, list(map(_frozen_data, data)), node.type.text)
