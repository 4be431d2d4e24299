"""A sparse matrix times something dense."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._array import Array
from .._context import Options
from .._interchange.inputs import array_term, plain_numbers
from .._terms import Term, known, number
from ..errors import InvalidValueError
from .statistics import extents_of

if TYPE_CHECKING:
    from .._matrix import Matrix


def _is_sparse(operand: Term) -> bool:
    return _core.is_matrix(operand.type)


def times_dense(matrix: "Matrix", given: Any) -> Array:
    dense = array_term(given)
    if _is_sparse(dense):  # The operation words the refusal.
        return Array(_core.apply("matmat", matrix._node, dense.node, number(0)), ())
    if len(dense.shape) == 1:
        return Array(_core.apply("matvec", matrix._node, plain_numbers(dense.node)), matrix.shape[:1])
    inner = {matrix.shape[1], *dense.shape[:1]} - {None}
    if len(dense.shape) != 2 or len(inner) > 1:
        raise InvalidValueError(f"matmul: the shapes {matrix.shape} and {dense.shape} do not meet")
    (width,) = known("matmul", dense.shape[1:])
    node = _core.apply("matmat", matrix._node, plain_numbers(dense.node), number(width))
    return Array(node, (matrix.shape[0], width))


def dense_times(given: Any, matrix: "Matrix") -> Array:
    dense = array_term(given)
    if _is_sparse(dense):
        return times_dense(matrix, given)
    inner = {matrix.shape[0], *dense.shape[-1:]} - {None}
    if len(dense.shape) not in (1, 2) or len(inner) > 1:
        raise InvalidValueError(f"matmul: the shapes {dense.shape} and {matrix.shape} do not meet")
    return times_dense(matrix.T, Array.of(dense).T).T


def scaled(matrix: "Matrix", ufunc: np.ufunc, given: Term) -> "Matrix":
    """Times, or divided by, an array that broadcasts along one of the axes."""
    shape = given.shape
    by_columns = shape[:-1] in ((), (1,)) and (shape[-1] != 1 or matrix.shape[1] == 1)
    if _is_sparse(given) or not (by_columns or shape[1:] == (1,)):
        other = "another sparse matrix" if _is_sparse(given) else f"an array of shape {shape}"
        raise InvalidValueError(
            f"{ufunc.__name__}: a matrix of shape {matrix.shape} cannot be scaled by {other}\n"
            "  hint: give a factor for each column, or one for each row as factors[:, None]"
        )
    factors = Array(given.node, (shape[-1 if by_columns else 0],))
    if ufunc is np.divide:  # As in SciPy, by way of the reciprocals.
        factors = 1 / factors.astype(np.divide.resolve_dtypes((matrix.dtype, factors.dtype, None))[2])
    return matrix.scale_columns(factors) if by_columns else matrix.scale_rows(factors)


def linear_operator(matrix: "Matrix", options: Options) -> Any:
    from scipy.sparse.linalg import LinearOperator

    def forward(dense: Any) -> Any:
        return (matrix @ np.asarray(dense)).evaluate(**options)

    def backward(dense: Any) -> Any:
        return (matrix.T @ np.asarray(dense)).evaluate(**options)

    return LinearOperator(
        extents_of("as_linear_operator", matrix.shape),
        matvec=lambda vector: forward(np.ravel(vector)),
        rmatvec=lambda vector: backward(np.ravel(vector)),
        matmat=forward,
        rmatmat=backward,
        dtype=matrix.dtype,
    )
