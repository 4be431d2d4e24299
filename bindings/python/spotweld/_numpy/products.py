"""NumPy's products of arrays, and norms."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from .._array import Array
from .._terms import known
from .._types import integer
from ..errors import InvalidValueError, TypeMismatchError
from .dispatch import Integers, as_array, axes_in, each, stands_for
from .elementwise import as_floats
from .joining import stack
from .views import expand_dims, moveaxis

stands_for(np.matmul, np.linalg.matmul)(lambda x1, x2, /: as_array(x1) @ x2)
stands_for(np.dot)(lambda a, b: as_array(a).dot(b))
stands_for(np.vdot)(lambda a, b, /: as_array(a).ravel() @ as_array(b).ravel())
stands_for(np.outer, np.linalg.outer)(lambda a, b: as_array(a).ravel()[:, None] * as_array(b).ravel())
stands_for(np.matvec)(lambda x1, x2, /: (as_array(x1) @ as_array(x2)[..., None])[..., 0].copy())
stands_for(np.vecmat)(lambda x1, x2, /: (as_array(x1)[..., None, :] @ x2)[..., 0, :].copy())


def _expect_to_meet(operation: str, left: Sequence[int | None], right: Sequence[int | None]) -> None:
    if len(left) != len(right) or any(
        None not in pair and pair[0] != pair[1] for pair in zip(left, right, strict=True)
    ):
        raise InvalidValueError(f"{operation}: the extents {tuple(left)} and {tuple(right)} do not meet")


@stands_for(np.vecdot, np.linalg.vecdot)
def _vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    left, right = (moveaxis(as_array(one), axis, -1) for one in (x1, x2))
    _expect_to_meet("vecdot", left.shape[-1:], right.shape[-1:])
    products = left * right
    return products.sum(-1, products.dtype)


@stands_for(np.tensordot, np.linalg.tensordot)
def _tensordot(a: Any, b: Any, axes: int | Sequence[Integers] = 2) -> Array:
    left, right = as_array(a), as_array(b)
    if not isinstance(axes, Sequence):
        axes = range(-integer("axes", axes, 0), 0), range(axes)
    own, other = axes_in("tensordot", axes[0], left.ndim), axes_in("tensordot", axes[1], right.ndim)
    _expect_to_meet("tensordot", [left.shape[axis] for axis in own], [right.shape[axis] for axis in other])
    left, right = moveaxis(left, own, range(-len(own), 0)), moveaxis(right, other, range(len(other)))
    rows, columns = (
        known("tensordot", left.shape[: left.ndim - len(own)]),
        known("tensordot", right.shape[len(own) :]),
    )
    inner = prod(known("tensordot", right.shape[: len(own)]))
    return (
        (left.reshape(prod(rows), inner) @ right.reshape(inner, prod(columns))).reshape(rows + columns).copy()
    )


@stands_for(np.inner)
def _inner(a: Any, b: Any, /) -> Array:
    left, right = as_array(a), as_array(b)
    return left.dot(right) if right.ndim < 2 or not left.ndim else _tensordot(left, right, (-1, -1))


@stands_for(np.kron)
def _kron(a: Any, b: Any) -> Array:
    count = max(np.ndim(a), np.ndim(b))
    left, right = (as_array(one)[(None,) * (count - np.ndim(one))] for one in (a, b))
    blocks = expand_dims(left, range(1, 2 * count, 2)) * expand_dims(right, range(0, 2 * count, 2))
    extents = zip(known("kron", left.shape), known("kron", right.shape), strict=True)
    return blocks.reshape([outer * inner for outer, inner in extents]).copy()


@stands_for(np.cross, np.linalg.cross)
def _cross(a: Any, b: Any, *, axis: int = -1) -> Array:
    u, v = (moveaxis(as_array(one), axis, -1) for one in (a, b))
    if (u.shape[-1], v.shape[-1]) != (3, 3):
        raise InvalidValueError(f"cross: takes vectors of 3, not of {u.shape[-1]} and {v.shape[-1]}")
    return stack([u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def _vector_norm(array: Array, order: Any, axes: tuple[int, ...], keepdims: bool) -> Array:
    if order in (None, 2):
        return each(np.sqrt, (array * array).sum(axes, keepdims=keepdims))
    if isinstance(order, str):
        raise InvalidValueError(f"norm: a vector has no norm {order!r}")
    if order == 0:
        return (array != 0).sum(axes, array.dtype, keepdims=keepdims)
    if order == np.inf:
        return as_array(np.max(abs(array), axes, keepdims=keepdims, initial=0))
    if order == -np.inf:
        return abs(array).min(axes, keepdims=keepdims)
    if order == 1:
        return abs(array).sum(axes, keepdims=keepdims)
    return (abs(array) ** float(order)).sum(axes, keepdims=keepdims) ** (1 / float(order))


@stands_for(np.linalg.vector_norm)
def _linalg_vector_norm(
    x: Array, /, *, axis: Integers | None = None, keepdims: bool = False, ord: Any = 2
) -> Array:
    return _vector_norm(as_floats(x), ord, tuple(axes_in("vector_norm", axis, x.ndim)), keepdims)


@stands_for(np.linalg.norm)
def _norm(x: Array, ord: Any = None, axis: Integers | None = None, keepdims: bool = False) -> Array:
    array, axes = as_floats(x), tuple(axes_in("norm", axis, x.ndim))
    if len(axes) == 1 or (axis is None and ord is None):
        return _vector_norm(array, ord, axes, keepdims)
    if len(axes) != 2:
        raise InvalidValueError(f"norm: takes one axis or two, not {len(axes)}")
    if ord in (None, "fro"):
        return _vector_norm(array, 2, axes, keepdims)
    if ord not in (1, -1, np.inf, -np.inf):
        raise TypeMismatchError(f"norm: Spotweld lacks the norm {ord!r} of a matrix; evaluate it first")
    sums = abs(array).sum(axes[abs(ord) != 1], keepdims=True)
    return _vector_norm(sums, np.inf if ord > 0 else -np.inf, axes, keepdims)
