"""Nodes with a shape, and building them from IR text."""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from . import _core
from ._core import Node, Tensor, Type
from ._interchange.values import scalar
from ._types import Shape, item_of
from .errors import InvalidValueError, TypeMismatchError


class Term:
    """A value with a shape, of which only the first extent may be unknown. It unpacks as (node, shape)."""

    __slots__ = ("_node", "_tensor", "shape")

    def __init__(self, node: Node, shape: Shape) -> None:
        self._node: Node | None = node
        self._tensor: Tensor | None = None
        self.shape = shape

    @classmethod
    def of(cls, tensor: Tensor) -> "Term":
        made = object.__new__(cls)
        made._node, made._tensor, made.shape = None, tensor, tensor.shape
        return made

    @property
    def node(self) -> Node:
        """An array's elements are a flat vector, in C order."""
        if self._node is None:
            self._node = self.tensor.flat()
        return self._node

    @property
    def tensor(self) -> Tensor:
        if self._tensor is None:
            self._tensor = Tensor(self.node, self.shape)
        return self._tensor

    @property
    def type(self) -> Type:
        """That of `node`, which this need not build."""
        return self.tensor.type if self._node is None else self._node.type

    @property
    def plain_kind(self) -> int:
        """That of `tensor`, which this builds only for numbers."""
        if self._tensor is not None:
            return self._tensor.plain_kind
        return -1 if self.node.type.plain_kind < 0 else self.tensor.plain_kind

    def __iter__(self) -> Iterator[Any]:
        return iter((self.node, self.shape))


def term_of(node: Node) -> Term:
    """With what the node itself tells of its shape."""
    if not node.type.is_vector:
        return Term(node, ())
    return Term(node, (node.known_length(),))


def is_nullable_row(node: Node | Term) -> bool:
    """Such a value has no axes, though it is no single element."""
    return node.type.is_nullable and node.type.non_null.is_vector


def number(whole: int) -> Node:
    """An i64 that is a parameter of the program, so that another compiles nothing."""
    return Node(scalar(whole, np.dtype("i8")))


def text(body: str, /, **named: Node | int) -> Node:
    """An expression in IR text, in which those names stand for those values."""
    nodes = [node if isinstance(node, Node) else number(node) for node in named.values()]
    parameters = ", ".join(f"{name}: {node.type.text}" for name, node in zip(named, nodes, strict=True))
    return _core.apply_text(f"|{parameters}| {body}" if named else body, nodes)


def each(body: str, /, **named: Node) -> Node:
    """The same for each position of those that are vectors. A null gives null."""
    return _each(body, named, [item_of(node.type).non_null for node in named.values()])


def each_with_nulls(body: str, /, **named: Node) -> Node:
    """The same, but `body` sees the nulls."""
    return _each(body, named, [item_of(node.type) for node in named.values()])


def _each(body: str, named: dict[str, Node], types: list[Type]) -> Node:
    parameters = ", ".join(f"{name}: {kind.text}" for name, kind in zip(named, types, strict=True))
    return _core.apply_to_each(f"|{parameters}| {body}", list(named.values()))


def flat(term: Term) -> Node:
    return term.node if term.shape else text("[x]", x=term.node)


def nested(term: Term) -> Node:
    """The value as one that needs no shape beside it."""
    return vector_of("lazy", term) if term.node.type.is_vector else term.node


def with_length(operation: str, vector: Node, length: int) -> Node:
    message = f'"{operation}", "the array has {{0}} elements, and its shape needs {{1}}"'
    return text(f"check(len(v) == n, v, invalid_value, {message}, len(v), n)", v=vector, n=length)


def masked(values: Node, mask: Node) -> Term:
    return Term(_core.apply("compress", values, mask), (None,))


def known(operation: str, shape: Shape) -> tuple[int, ...]:
    extents = tuple(extent for extent in shape if extent is not None)
    if len(extents) < len(shape):
        raise InvalidValueError(f"{operation}: the shape {shape} is not known yet; persist the array first")
    return extents


def size_of(shape: Shape) -> int | None:
    return None if None in shape else prod(known("size", shape))


def vector_of(operation: str, term: Term) -> Node:
    """With an element for each index of the first axis, so that two axes give a vector of vectors."""
    if not term.node.type.is_vector:
        raise TypeMismatchError(f"{operation}: takes an array, not {term.node.type}")
    node = term.node
    for axis in range(len(term.shape) - 1, 0, -1):
        width, rows = known(operation, term.shape[axis:])[0], size_of(term.shape[:axis])
        count = text("len(v) / max(width, 1L)", v=node, width=width) if rows is None else rows
        node = text(
            "segments(map(rangeiter(0L, n + 1L, 1L), |i| i * width), v)", v=node, n=count, width=width
        )
    return node


def first_extent(term: Term) -> Node | int:
    if term.shape[0] is not None:
        return term.shape[0]
    return text("len(v) / width", v=term.node, width=max(1, prod(known("shape", term.shape[1:]))))


def combined(operation: str, terms: Sequence[Term], function: Callable[..., Node]) -> Term:
    """`function` at each position of the broadcast terms. It must take vectors as well as single values."""
    return Term.of(Tensor.combine(operation, [term.tensor for term in terms], lambda nodes: function(*nodes)))


def each_element(operation: str, body: str, /, **named: Term) -> Term:
    """As `each`, for terms that are broadcast."""
    return combined(
        operation, list(named.values()), lambda *nodes: each(body, **dict(zip(named, nodes, strict=True)))
    )


def each_element_with_nulls(operation: str, body: str, /, **named: Term) -> Term:
    return combined(
        operation,
        list(named.values()),
        lambda *nodes: each_with_nulls(body, **dict(zip(named, nodes, strict=True))),
    )


def cast_term(term: Term, kind: Type) -> Term:
    own = item_of(term.type)
    if own.is_same(kind) and not own.origin:
        return term
    return combined("astype", [term], lambda node: _core.cast(kind, node))
