"""What an array is after NumPy's `x[key] = values`."""

from typing import Any

import numpy as np

from . import _core, _indexing, _logical
from ._core import Node, Tensor
from ._inputs import array_term
from ._terms import Term, cast_term, combined, text
from ._types import dtype_of, has_own_rules, item_of
from .errors import InvalidValueError, NumberOverflowError, TypeMismatchError


def _converted(values: Any, target: Term) -> Term:
    """With the target's type of element, but for nulls."""
    element, dtype = item_of(target.type), dtype_of(target.type)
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
        else _logical.operand_term(values)
    )
    if item_of(given.type).non_null.is_same(element.non_null):
        return given
    if has_own_rules(element) or (dtype is not None and dtype_of(given.type) is not None):
        return cast_term(given, element.non_null)
    raise TypeMismatchError(f"assign: an array of {element} cannot take {item_of(given.type)}")


def assigned(target: Term, key: Any, values: Any) -> Tensor:
    given = _converted(values, target)
    parts = _indexing.parts_of(key)
    is_whole = all(part is ... or (isinstance(part, slice) and part == slice(None)) for part in parts)
    if _indexing.is_view(target, key) and (None not in target.shape or is_whole):
        return target.tensor.updated(parts, given.tensor)
    if not given.shape and (mask := _indexing.whole_mask(target, key)):
        return combined("assign", [mask, given, target], _core.choose).tensor
    shape = [extent for extent in target.shape if extent is not None]
    if len(shape) == len(target.shape):
        everywhere = Term.of(Tensor.positions(shape))
    else:
        everywhere = Term(_core.apply("iota", text("len(v)", v=target.node)), target.shape)
    return target.tensor.put(_indexing.index(everywhere, key).tensor, given.tensor)
