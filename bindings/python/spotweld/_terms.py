"""Nodes with a shape, and building them from IR text."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from . import _core
from ._core import Node, Type
from ._types import Shape, item_of
from ._values import scalar
from .errors import InvalidValueError, TypeMismatchError


class Term(NamedTuple):
    """An array is a flat vector in C order, and only its first extent may be unknown."""

    node: Node
    shape: Shape


def term_of(node: Node) -> Term:
    """With what the node itself tells of its shape."""
    if not node.type.is_vector:
        return Term(node, ())
    return Term(node, (node.known_length(),))


def is_nullable_row(node: Node) -> bool:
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


def quotient(dividend: str, divisor: str) -> str:
    """Of i64s from 0 to 2^50, in IR text.

    It is exact there, and unlike an integer division it runs in lanes.
    """
    return f"i64((f64({dividend}) + 0.5) * (1.0 / f64({divisor})))"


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


def strides_of(shape: Sequence[int]) -> list[int]:
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


def strided(node: Node, offset: int, shape: Sequence[int], strides: Sequence[int]) -> Term:
    """The elements that an array with that layout would find in a vector."""
    axes = [axis for axis, extent in enumerate(shape) if extent != 1]
    packed = strides_of(shape)
    if not shape:
        return Term(text("lookup(v, offset)", v=node, offset=offset), ())
    if not prod(shape) or all(strides[axis] == packed[axis] for axis in axes):
        start = offset if prod(shape) else 0
        return Term(text("slice(v, start, n)", v=node, start=start, n=prod(shape)), tuple(shape))
    rows, *extents = (shape[axis] for axis in axes)
    return Term(_gathered(node, offset, extents, [strides[axis] for axis in axes], rows), tuple(shape))


def _gathered(
    node: Node, offset: int, extents: Sequence[int], strides: Sequence[int], rows: Node | int
) -> Node:
    """`extents` are those after the first, which is `rows`.

    It is one flat loop, and so fuses with its reader.
    """
    named: dict[str, Node | int] = {
        "offset": offset,
        "rows": rows,
        "width": prod(extents),
        "step0": strides[0],
    }
    lets, place = "", "offset + i0 * step0"
    for axis in range(len(extents), 0, -1):
        named[f"n{axis}"], named[f"step{axis}"] = extents[axis - 1], strides[axis]
        lets += f"let i{axis - 1} = {quotient(f'i{axis}', f'n{axis}')};"
        place += f" + (i{axis} - i{axis - 1} * n{axis}) * step{axis}"
    return text(
        f"map(rangeiter(0L, rows * width, 1L), |i{len(extents)}| {lets} lookup(v, {place}))", v=node, **named
    )


def first_extent(term: Term) -> Node | int:
    if term.shape[0] is not None:
        return term.shape[0]
    return text("len(v) / width", v=term.node, width=max(1, prod(known("shape", term.shape[1:]))))


def broadcast_to(operation: str, term: Term, shape: Shape, like: Term | None = None) -> Node:
    """A single value stays one. If the first extent is not known, it is that of `like`.

    Where one side's length is not known, the caller must see that evaluation compares them.
    """
    source = (1,) * (len(shape) - len(term.shape)) + term.shape
    if not term.shape or source == shape:
        return term.node
    if source[1:] == shape[1:] and source[0] != 1 and None in (source[0], shape[0]):
        return term.node
    if len(source) > len(shape) or any(
        None not in (a, b) and a not in (1, b) for a, b in zip(source, shape, strict=True)
    ):
        raise InvalidValueError(f"{operation}: the shape {term.shape} does not broadcast to {shape}")
    packed = strides_of((1, *known(operation, source[1:])))
    strides = [0 if extent == 1 else stride for extent, stride in zip(source, packed, strict=True)]
    if like is None:
        known(operation, source)
        return strided(term.node, 0, known(operation, shape), strides).node
    rows = first_extent(term if source[0] is None else like)
    return _gathered(term.node, 0, known(operation, shape[1:]), strides, rows)


def broadcast(operation: str, terms: Sequence[Term]) -> tuple[list[Node], Shape]:
    """NumPy's broadcasting. A length that is not known yet is taken not to be 1."""
    shapes = {term.shape for term in terms if term.shape}
    if len(shapes) <= 1:
        return [term.node for term in terms], next(iter(shapes), ())
    try:
        shape: Shape = np.broadcast_shapes(*[[1 if n is None else n for n in one] for one in shapes])
    except ValueError:
        given = " and ".join(str(term.shape) for term in terms)
        raise InvalidValueError(f"{operation}: the shapes {given} do not broadcast") from None
    like = next(
        (term for term in terms if shape[0] == 1 and None in term.shape and len(term.shape) == len(shape)),
        None,
    )
    if like is not None:
        shape = (None, *shape[1:])
        terms = [strided(term.node, 0, (), ()) if set(term.shape) == {1} else term for term in terms]
    return [broadcast_to(operation, term, shape, like) for term in terms], shape
