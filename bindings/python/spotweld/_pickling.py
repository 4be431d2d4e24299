"""A graph as IR text and bytes, and back."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _core
from ._context import computed
from ._core import Node
from ._terms import text
from ._types import AnyArray
from ._values import from_numpy
from .errors import TypeMismatchError


class Frozen(NamedTuple):
    function: str
    """It takes the graph's parameters, and then its data."""
    data: list[tuple[str, AnyArray]]
    """Each one's type, and what `serialize` gives."""
    result: str
    """The graph's type, with its origins, which the function's text leaves out."""

    def thaw(self, parameters: Sequence[Node] = ()) -> Node:
        data = [
            Node(computed(text(f"as[{kind}](deserialize[{kind}](b))", b=Node(from_numpy(stored)))).as_input())
            for kind, stored in self.data
        ]
        graph = _core.apply_text(self.function, [*parameters, *data])
        return text(f"as[{self.result}](x)", x=graph)


def freeze(node: Node, parameters: Sequence[Node] = ()) -> Frozen:
    function, data = _core.as_text(node, parameters)
    if any(part.data() is None for part in data):
        raise TypeMismatchError(
            "pickle: this value reads a stream or a stored array; persist it first, or pickle its source"
        )
    stored = [(part.type.text, computed(_core.apply("serialize", part)).numbers()) for part in data]
    return Frozen(function, stored, node.type.text)
