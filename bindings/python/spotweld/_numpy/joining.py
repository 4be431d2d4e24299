"""NumPy's functions that put an array together from copies of others."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._array import Array
from .._arrays.ufuncs import promoted
from .._core import Padding, Tensor
from .._terms import known, text
from .._types import choice, integer
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import (
    Integers,
    as_array,
    axis_in,
    from_tensor,
    integers,
    on_axis,
    stands_for,
    with_axis,
)
from .making import full_like, places_on
from .views import at_least, broadcast_to, expand_dims

_SOURCES = (
    "flatten(map(enumerate(counts), |c| map("
    'iota(check(c.$1 >= 0L, c.$1, invalid_value, "repeat", "a count is {0}", c.$1)), |copy| c.$0)))'
)


def _parts(operation: str, arrays: Any) -> list[Array]:
    """Those of a sequence, or of an array along its first axis."""
    parts = [as_array(arrays[place]) for place in range(len(arrays))]
    if not parts:
        raise InvalidValueError(f"{operation}: takes one array or more")
    return parts


@stands_for(np.concatenate)
def concatenate(arrays: Any, /, axis: int | None = 0, *, dtype: DTypeLike | None = None) -> Array:
    parts = _parts("concatenate", arrays)
    if dtype is not None:
        if not all(np.can_cast(part.dtype, dtype, "same_kind") for part in parts):
            raise TypeMismatchError(f"concatenate: not every array can be cast to {np.dtype(dtype)}")
        parts = [part.astype(dtype) for part in parts]
    tensors = [term.tensor for term in promoted(parts)]
    if axis is None:
        tensors = [tensor.reshape([-1]) for tensor in tensors]
    if not all(tensor.shape for tensor in tensors):
        raise InvalidValueError("concatenate: the shapes of single values do not meet")
    return from_tensor(Tensor.concatenate(tensors, integer("axis", axis or 0)))


@stands_for(np.stack)
def stack(arrays: Any, axis: int = 0, *, dtype: DTypeLike | None = None) -> Array:
    parts = _parts("stack", arrays)
    if len(shapes := {part.shape for part in parts}) > 1:
        raise InvalidValueError(f"stack: the shapes {' and '.join(sorted(map(str, shapes)))} differ")
    along = axis_in("stack", axis, parts[0].ndim + 1)
    return concatenate([expand_dims(part, along) for part in parts], along, dtype=dtype)


@stands_for(np.hstack)
def _hstack(tup: Any, *, dtype: DTypeLike | None = None) -> Array:
    parts = [at_least(1, part) for part in _parts("hstack", tup)]
    return concatenate(parts, int(parts[0].ndim > 1), dtype=dtype)


@stands_for(np.vstack)
def _vstack(tup: Any, *, dtype: DTypeLike | None = None) -> Array:
    return concatenate([at_least(2, part) for part in _parts("vstack", tup)], dtype=dtype)


@stands_for(np.dstack)
def _dstack(tup: Any) -> Array:
    return concatenate([at_least(3, part) for part in _parts("dstack", tup)], 2)


@stands_for(np.column_stack)
def _column_stack(tup: Any) -> Array:
    return concatenate(
        [one if one.ndim > 1 else at_least(1, one)[:, None] for one in _parts("column_stack", tup)], 1
    )


@stands_for(np.append)
def _append(arr: Any, values: Any, axis: int | None = None) -> Array:
    return concatenate([arr, values], axis)


@stands_for(np.roll)
def _roll(a: Array, shift: Integers, axis: Integers | None = None) -> Array:
    if axis is None:
        return _roll(a.ravel(), shift, 0).reshape(known("roll", a.shape)).copy()
    shifts, axes = integers("shift", shift), integers("axis", axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise InvalidValueError(f"roll: {len(shifts)} shifts are given for {len(axes)} axes")
    tensor = a._term.tensor
    for steps, along in np.broadcast(shifts, axes):
        tensor = tensor.roll(int(along), int(steps))
    return from_tensor(tensor)


def _pairs(name: str, given: Any, count: int) -> Any:
    """A value for each side of each axis."""
    try:
        return np.broadcast_to(given, (count, 2))
    except ValueError:
        raise InvalidValueError(
            f"pad: {name} must give one or two values, for all {count} axes or for each"
        ) from None


@stands_for(np.pad)
def _pad(array: Array, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    modes = {"constant": None, "empty": None} | {
        name: getattr(Padding, name) for name in ("edge", "wrap", "reflect", "symmetric")
    }
    repeats, padded = choice("mode", mode, modes), array.copy()
    if isinstance(pad_width, dict):
        given = {axis_in("pad", axis, array.ndim): width for axis, width in pad_width.items()}
        pad_width = [_pairs("pad_width", given.get(axis, 0), 1)[0] for axis in range(array.ndim)]
    fills = _pairs("constant_values", constant_values, array.ndim)
    for axis, sides in enumerate(_pairs("pad_width", pad_width, array.ndim)):
        before, after = integers("pad_width", sides, 0)
        if repeats is not None:
            padded = from_tensor(padded._term.tensor.pad(axis, before, after, repeats))
        elif before or after:
            outer, inner = known("pad", padded.shape[:axis]), known("pad", padded.shape[axis + 1 :])
            front, back = (
                full_like(array, fill, shape=(*outer, width, *inner))
                for width, fill in zip((before, after), fills[axis], strict=True)
            )
            padded = concatenate([front, padded, back], axis)
    return padded


@stands_for(np.tile)
def _tile(A: Any, reps: Integers) -> Array:
    array, counts = as_array(A), integers("reps", reps, 0)
    shape = (1,) * (len(counts) - array.ndim) + known("tile", array.shape)
    pairs = list(zip([1] * (len(shape) - len(counts)) + counts, shape, strict=True))
    spaced = array.reshape([extent for _, own in pairs for extent in (1, own)])
    tiled = broadcast_to(spaced, [extent for pair in pairs for extent in pair])
    return tiled.reshape([count * extent for count, extent in pairs]).copy()


@stands_for(np.repeat)
def _repeat(a: Any, repeats: Any, axis: int | None = None) -> Array:
    array, along = with_axis("repeat", as_array(a) if np.ndim(a) else at_least(1, a), axis)
    if not isinstance(repeats, Array) and np.size(repeats) == 1 and None not in array.shape:
        count, shape = integer("repeats", np.ravel(repeats)[0], 0), known("repeat", array.shape)
        outer, inner = shape[:along], shape[along + 1 :]
        spread = broadcast_to(expand_dims(array, along + 1), (*outer, shape[along], count, *inner))
        return spread.reshape(*outer, shape[along] * count, *inner).copy()
    counts = as_array(repeats)
    if counts.dtype.kind not in "biu" or counts.ndim > 1:
        raise TypeMismatchError(f"repeat: takes one count or a vector of them, not {counts!r}")
    places = places_on(array, along)
    if counts.size not in (1, None, places.size) and places.size is not None:
        raise InvalidValueError(f"repeat: there are {counts.size} counts for {places.size} elements")
    sources = text(_SOURCES, counts=(counts.astype("i8") + places * 0)._node)
    if isinstance(repeats, Array) or places.size is None:
        return array[on_axis(along, Array(sources, (None,)))]
    return array[on_axis(along, Array(sources, (sum(integers("a count", np.asarray(repeats, "i8"), 0)),)))]


def _depth(arrays: Any) -> int:
    """How deep its lists are nested."""
    depths = {_depth(part) for part in arrays} if isinstance(arrays, list) else {-1}
    if len(depths) != 1 or isinstance(arrays, tuple):
        raise InvalidValueError("block: takes lists that are not empty, and are all nested equally deep")
    return depths.pop() + 1


def _most_axes(arrays: Any) -> int:
    return max(map(_most_axes, arrays)) if isinstance(arrays, list) else as_array(arrays).ndim


@stands_for(np.block)
def _block(arrays: Any) -> Array:
    rank = max(_depth(arrays), _most_axes(arrays))

    def joined(parts: Any) -> Array:
        if isinstance(parts, list):
            return as_array(np.concatenate(list(map(joined, parts)), -_depth(parts)))
        array = as_array(parts).copy()
        return expand_dims(array, tuple(range(rank - array.ndim)))

    return joined(arrays)
