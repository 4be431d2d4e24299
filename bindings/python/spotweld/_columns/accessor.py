"""What `array.str` and `array.dt` share."""

from typing import Any

from .. import _core
from .._array import Array
from .._arrays.logical import plain_values
from .._core import Tensor
from .._interchange.inputs import term
from .._terms import Term
from .._types import kind_of


class Accessor:
    def __init__(self, values: Term) -> None:
        is_categorical = kind_of(values.type) == "enum"
        self._values = Term(plain_values(values.node), values.shape) if is_categorical else values

    def _call(self, operation: str, *others: Any, **options: str) -> Array:
        """The operation of each element and the others, which are broadcast."""
        operands = [one.tensor for one in (self._values, *map(term, others))]
        found = Term.of(
            Tensor.map(operation, operands, lambda nodes: _core.apply(operation, *nodes, **options))
        )
        return Array(found.node, (None,)) if found.type.is_vector and not found.shape else Array.of(found)
