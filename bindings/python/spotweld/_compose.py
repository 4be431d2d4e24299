"""Making lazy values: from data, from one another, and from IR text."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np

from . import _core
from ._array import Array, traced
from ._codecs import registered
from ._interchange.inputs import column, deferred_stream, term, typed
from ._lazy import Lazy
from ._matrix import Csr, Matrix
from ._terms import Term, nested, number, term_of, text
from ._types import AnyArray, integer
from .errors import ProgramError, TypeMismatchError


def wrapped(found: Term) -> Any:
    if _core.is_matrix(found.type):
        return Matrix(found.node, found.shape or (None, None))
    return Array.of(found)


@overload
def lazy(data: AnyArray | np.generic | list[Any] | float | str) -> Array: ...
@overload
def lazy(data: Csr) -> Matrix: ...
@overload
def lazy(data: object) -> Any: ...
def lazy(data: object) -> Any:
    """A lazy `Array`, or for a sparse matrix a `Matrix`.

    NumPy's, Arrow's, DLPack's and SciPy's arrays are read in place, when the graph is evaluated. Lists, and
    types and byte orders that Spotweld lacks, are converted now. A tuple or a dict makes a struct. An object
    of a registered class evaluates to one again. A reader of Arrow batches is read by the first evaluation,
    in bounded memory.
    """
    if isinstance(data, Lazy):
        return data
    found = registered(type(data))
    if not found and (packed := _core.packed_tensor(data)):
        return Array.of(Term.of(packed))
    stream = None if found else deferred_stream(data)
    made = wrapped(term(data) if stream is None else stream)
    if isinstance(data, np.ndarray) and not data.flags.c_contiguous:
        made._strides = made._term.tensor.strides
    return made.decoded_as(found[0]) if found and found[1].encode and found[1].decode else made


def expression(code: str, /, **dependencies: object) -> Any:
    """A lazy value from an expression in IR text, in which each keyword names a dependency.

    A dependency is anything that `lazy` takes. The result fuses with those that are lazy, and with what reads
    it.

    >>> expression("sum(map(prices, |p| p * rate))", prices=[1.0, 2.0], rate=1.5).evaluate()
    np.float64(4.5)
    """
    nodes = {}
    for name, dependency in dependencies.items():
        if not (name.isascii() and name.isidentifier()):
            raise ProgramError(f"expression: {name!r} cannot be a name in IR text")
        nodes[name] = nested(term(dependency))
    return wrapped(term_of(text(code, **nodes)))


def zip(*arrays: object, **named: object) -> Array:
    """Arrays of one length as an array of structs, whose fields have names if they are given as keywords."""
    if bool(arrays) == bool(named):
        raise TypeMismatchError("zip: takes arrays, either all with names or all without")
    columns = [lazy(list(array) if isinstance(array, tuple) else array) for array in arrays or named.values()]
    fields = {name: columns[i] for i, name in enumerate(named)} or tuple(columns)
    node = column("zip", fields, has_fields=True)
    return Array(node, (next((one.shape[0] for one in columns if one.shape[0] is not None), None),))


def arange(count: int | Array) -> Array:
    """The int64s from 0 up to `count`, which a loop that reads them in order does not store."""
    if isinstance(count, Array):
        return Array(_core.apply("iota", count._node), (None,))
    return Array(_core.apply("iota", number(integer("count", count, 0))), (int(count),))


def segments(offsets: object, values: object) -> Array:
    """Ragged rows, with no copy. Row `i` is `values[offsets[i] : offsets[i + 1]]`."""
    bounds = lazy(offsets)
    node = _core.apply("segments", column("segments", bounds), column("segments", values, has_fields=True))
    return Array(node, (bounds.shape[0] - 1 if bounds.shape[0] else None,))


def iterate(start: object, step: Callable[..., tuple[Any, Any]]) -> Array:
    """Runs `step`, which is traced and gives (next state, whether to go on), and gives the last state."""
    first = term(start).node
    outcome = _core.Type(f"{{{first.type}, bool}}")
    advance = traced(step, lambda result: typed("iterate", result, outcome))
    return Array.of(term_of(_core.apply("iterate", first, advance)))
