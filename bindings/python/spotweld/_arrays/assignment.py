"""What an array is after NumPy's `x[key] = values`."""

from typing import Any

import numpy as np

from .. import _core
from .._core import Node, Tensor, Type
from .._interchange.inputs import array_term
from .._terms import Term, cast_term, combined, known, text
from .._types import dtype_of, has_own_rules, item_of
from ..errors import InvalidValueError, NumberOverflowError, TypeMismatchError
from . import indexing, logical


def converted(values: Any, element: Type) -> Term:
    """With that type of element, but for nulls."""
    dtype = dtype_of(element)
    if values is None:
        return Term(Node(_core.Value.null(element)), ())
    if dtype is not None and type(values) in (bool, int, float):
        try:
            values = np.array(values, dtype)
        except OverflowError as error:
            raise NumberOverflowError(f"assign: {error}") from None
        except ValueError as error:
            raise InvalidValueError(f"assign: {error}") from None
    given = (
        array_term(values)
        if dtype is not None or not isinstance(values, int)
        else logical.operand_term(values)
    )
    if item_of(given.type).non_null.is_same(element.non_null):
        return given
    if has_own_rules(element) or (dtype is not None and dtype_of(given.type) is not None):
        return cast_term(given, element.non_null)
    raise TypeMismatchError(f"assign: an array of {element} cannot take {item_of(given.type)}")


def assigned(target: Term, key: Any, values: Any) -> Tensor:
    given = converted(values, item_of(target.type))
    parts = indexing.parts_of(key)
    is_whole = all(part is ... or (isinstance(part, slice) and part == slice(None)) for part in parts)
    if (
        is_whole
        and None in target.shape
        and len(given.shape) == len(target.shape)
        and given.shape[0] not in (None, 1)
    ):
        # Evaluation compares the two lengths.
        rows = given.tensor.broadcast_to(known("assign", (given.shape[0], *target.shape[1:])), "assign")
        given = Term(rows.flat(), target.shape)
    if indexing.is_view(target, key) and (None not in target.shape or is_whole):
        return target.tensor.updated(parts, given.tensor)
    if not given.shape and (mask := indexing.broadcast_mask(target, key)):
        return combined("assign", [mask, given, target], _core.choose).tensor
    return target.tensor.put(indexing.index(positions(target), key).tensor, given.tensor)


def positions(target: Term) -> Term:
    """Each element's position in C order."""
    shape = [extent for extent in target.shape if extent is not None]
    if len(shape) == len(target.shape):
        return Term.of(Tensor.positions(shape))
    return Term(_core.apply("iota", text("len(v)", v=target.node)), target.shape)
