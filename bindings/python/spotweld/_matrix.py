"""Sparse matrices in compressed sparse row form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._array import Array, count_of_parameters
from ._arrays import indexing, ufuncs
from ._arrays.operators import Operators
from ._codecs import register
from ._context import Options
from ._core import Node, Value
from ._interchange.inputs import array_term, column, plain_numbers, term, zipped
from ._lazy import Lazy
from ._matrices import products
from ._matrices.statistics import STATISTICS, MatrixStatistics, extents_of
from ._terms import Term, each_element, flat, known, number, size_of, text, vector_of
from ._types import AnyArray, DType, Shape, dtype_of, integer, item_of, numeric_dtype, type_of
from .errors import InvalidValueError, OutOfRangeError, TypeMismatchError


@dataclass(frozen=True, eq=False)
class Csr:
    """An evaluated matrix. `indptr` and `indices` are int32 if the entries and both extents fit that."""

    indptr: AnyArray
    indices: AnyArray
    data: AnyArray
    shape: tuple[int, int]
    is_canonical: bool = False
    """Whether each row is known to have its columns in rising order, each once."""

    @property
    def nnz(self) -> int:
        """The number of stored entries, which counts duplicates and stored zeros."""
        return len(self.data)

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` that shares the three arrays, in constant time."""
        import scipy.sparse

        matrix = scipy.sparse.csr_array((self.data, self.indices, self.indptr), self.shape, copy=False)
        if self.is_canonical:
            matrix.has_canonical_format = True
        return matrix

    def to_torch(self) -> Any:
        """A sparse CSR tensor. PyTorch needs the canonical form, so any other is first brought to that."""
        import torch

        rows = self if self.is_canonical else _view(self).sum_duplicates().evaluate()
        arrays = map(torch.from_numpy, (rows.indptr, rows.indices, rows.data))
        return torch.sparse_csr_tensor(*arrays, size=self.shape, check_invariants=False)

    def toarray(self) -> AnyArray:
        """Every cell. Duplicates add."""
        dense: AnyArray = _view(self).to_dense().evaluate()
        return dense


class Matrix(Operators, Lazy[Csr], MatrixStatistics):
    """A lazy sparse matrix. Operations that go row by row fuse into one loop."""

    _is_sparse = True
    """An `Array` leaves its operators to an operand that has this."""

    @property
    def shape(self) -> Shape:
        """An extent is None where only evaluation tells it."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """That of the stored values."""
        return numeric_dtype("dtype", self._node.type.fields[0].element.element.fields[1])

    def __getitem__(self, key: Any) -> Any:
        """Rows, or (rows, columns), each a slice, a mask, an array of indices or one index, as in SciPy.

        Two arrays or two indices are broadcast and paired, and give an `Array` of the cells. So does a mask
        of two axes. All else gives a `Matrix`, as do indices of two axes. A block's columns must be distinct.
        """
        if (mask := _mask_of_cells(key)) is not None:
            return self._masked(mask)
        parts = indexing.spelled_out(key, 2)
        if len(parts) > 2:
            raise OutOfRangeError("index: a matrix takes no new axis")
        if any(isinstance(part, slice) for part in parts):
            return self._take(parts[0], 0)._take(parts[1], 1)
        return self._paired(self._positions(parts[0], 0), self._positions(parts[1], 1))

    def __iter__(self) -> Any:
        raise TypeMismatchError("a lazy matrix cannot be looped over; index it, or evaluate it")

    def _positions(self, key: Any, axis: int) -> Term:
        extent = self._shape[axis]
        length = text(("len(m.$0)", "m.$1")[axis], m=self._node) if extent is None else extent
        return indexing.positions(key, length, extent)

    def _take(self, key: Any, axis: int) -> "Matrix":
        if isinstance(key, slice) and key == slice(None):
            return self
        extent = self._shape[axis]
        taken = indexing.picked(key, extent) if extent is not None and isinstance(key, slice) else None
        if isinstance(taken, range) and taken.step == 1:
            bounds = number(taken.start), number(taken.start + len(taken))
            node = _core.apply(("slice_rows", "slice_columns")[axis], self._node, *bounds)
            return self._resized(node, axis, len(taken))
        if not isinstance(key, slice):
            key = Array.of(array_term([key] if indexing.is_integer(key) else key))
            if item_of(key._term.type).non_null.is_string:
                function = ("rows_by_name", "columns_by_name")[axis]
                raise TypeMismatchError(f"index: a matrix has no names\n  hint: {function} is given them")
            if axis == 0 and item_of(key._term.type).is_same(type_of(np.dtype(bool))) and key.ndim == 1:
                indexing.expect_mask(key.shape, (extent,))
                return self._resized(_core.apply("compress_rows", self._node, key._node), 0, None)
        indices = self._positions(key, axis)
        if len(indices.shape) != 1:
            raise TypeMismatchError(f"index: a matrix takes indices of one axis, not {len(indices.shape)}")
        return self._along(indices, axis)

    def _along(self, indices: Term, axis: int) -> "Matrix":
        node = _core.apply(("take_rows", "take_columns")[axis], self._node, flat(indices))
        return self._resized(node, axis, size_of(indices.shape))

    def _resized(self, node: Node, axis: int, extent: int | None) -> "Matrix":
        return Matrix(node, (extent, self._shape[1]) if axis == 0 else (self._shape[0], extent))

    def rows_by_name(self, names: Any, wanted: Any) -> "Matrix":
        """The rows that are called `wanted`, if they are all called `names`.

        A wanted name that is absent, or that several rows have, is an error.
        """
        lists = array_term(names), array_term(wanted)
        node = _core.apply(
            "take_rows_by_name", self._node, *(vector_of("rows_by_name", one) for one in lists)
        )
        return self._resized(node, 0, lists[1].shape[0])

    def columns_by_name(
        self, names: Any, wanted: Any, missing: Literal["error", "zero"] = "error"
    ) -> "Matrix":
        """The same for columns, which are distinct. With `missing="zero"`, an absent name gives zeros."""
        lists = array_term(names), array_term(wanted)
        vectors = (vector_of("columns_by_name", one) for one in lists)
        return self._resized(
            _core.apply("take_columns_by_name", self._node, *vectors, missing), 1, lists[1].shape[0]
        )

    def _paired(self, rows: Term, columns: Term) -> "Matrix | Array":
        axes = len(rows.shape), len(columns.shape)
        if max(axes) > 2:
            raise OutOfRangeError(f"index: a matrix takes indices of up to 2 axes, not {max(axes)}")
        is_outer = rows.shape[1:] == (1,) and columns.shape[:-1] in ((), (1,))
        if is_outer or sum(axes) == 1:
            return self._along(rows, 0)._along(columns, 1)
        if max(axes) == 2:
            down, across = (each_element("index", name, x=rows, y=columns) for name in "xy")
            return from_dense(
                Array(_core.apply("take_cells", self._node, down.node, across.node), down.shape)
            )
        cells = _core.apply("take_cells", self._node, flat(rows), flat(columns))
        if max(axes) == 0:
            return Array(text("lookup(v, 0L)", v=cells), ())
        counts = [count for count in rows.shape + columns.shape if count not in (None, 1)]
        if len(set(counts)) > 1:
            raise OutOfRangeError(f"index: {counts[0]} rows cannot be paired with {counts[1]} columns")
        return Array(cells, (counts[0] if counts else 1 if rows.shape == columns.shape == (1,) else None,))

    def _masked(self, mask: "Matrix") -> Array:
        """An extent that is not known yet is checked when it is evaluated."""
        indexing.expect_mask(mask._shape, self._shape)
        return Array(_core.apply("take_masked", self._node, mask._node), (None,))

    @property
    def T(self) -> "Matrix":
        """Each row of the transpose is sorted. Its three arrays are this matrix's in CSC form."""
        return Matrix(_core.apply("transpose", self._node), self._shape[::-1])

    def sort_indices(self) -> "Matrix":
        """Each row sorted by column, stably."""
        return Matrix(_core.apply("sort_indices", self._node), self._shape)

    def sum_duplicates(self) -> "Matrix":
        """The canonical form: each row sorted, and the entries of one column summed."""
        return Matrix(_core.apply("sum_duplicates", self._node), self._shape)

    def to_dense(self) -> Array:
        """Every cell. Duplicates add."""
        return Array(
            _core.apply("to_dense", self._node), (self._shape[0], *known("to_dense", self._shape[1:]))
        )

    def entries(self) -> Array:
        """The (row, column, value) of each entry, in stored order."""
        return Array(_core.apply("to_entries", self._node), (None,))

    def map(self, function: Callable[..., Any]) -> "Matrix":
        """Each stored value replaced, after duplicates are summed.

        `function` is traced, on a value or on (row, column, value).
        """
        return Matrix(_core.apply("map_entries", self._node, _of_entry(function)), self._shape)

    def filter(self, keep: Callable[..., Any]) -> "Matrix":
        """The stored cells for which `keep`, which sees them as in `map`, is true."""
        return Matrix(_core.apply("filter_entries", self._node, _of_entry(keep)), self._shape)

    def astype(self, dtype: DTypeLike) -> "Matrix":
        """Each stored value cast as by `Array.astype`. Duplicates are summed first, and zeros stay stored."""
        return self.map(lambda value: value.astype(dtype))

    def scale_rows(self, factors: Any) -> "Matrix":
        """Each row times its one of `factors`."""
        return Matrix(
            _core.apply("scale_rows", self._node, plain_numbers(column("scale_rows", factors))), self._shape
        )

    def scale_columns(self, factors: Any) -> "Matrix":
        """Each column times its one of `factors`, as by `matrix * factors`."""
        node = _core.apply("scale_columns", self._node, plain_numbers(column("scale_columns", factors)))
        return Matrix(node, self._shape)

    def normalize_rows(self, total: float | Array = 1.0) -> "Matrix":
        """Each row scaled so that it sums to `total`, unless it sums to zero."""
        return Matrix(_core.apply("normalize_rows", self._node, term(total).node), self._shape)

    def __matmul__(self, dense: Any) -> Array:
        return products.times_dense(self, dense)

    def __rmatmul__(self, dense: Any) -> Array:
        return products.dense_times(dense, self)

    def gram(self) -> Array:
        """The transpose times the matrix, as a dense array of float64."""
        return Array(_core.apply("gram", self._node), extents_of("gram", self._shape[1:]) * 2)

    def as_linear_operator(self, **options: Unpack[Options]) -> Any:
        """A `scipy.sparse.linalg.LinearOperator`. Each product evaluates the matrix anew, with `options`."""
        return products.linear_operator(self, options)

    def _operate(self, ufunc: np.ufunc, *operands: Any) -> Self:
        result: Self = self.__array_ufunc__(ufunc, "__call__", *operands)
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> AnyArray:
        raise TypeMismatchError("a sparse matrix is no NumPy array; to_dense makes one of it")

    def __array_function__(
        self, function: Callable[..., Any], types: object, arguments: Sequence[Any], named: dict[str, Any]
    ) -> Array:
        name = {"amin": "min", "amax": "max"}.get(function.__name__, function.__name__)
        takes = {"axis", "ddof"} if name in ("var", "std") else {"axis"}
        if name not in STATISTICS or len(arguments) > 2 or set(named) - takes:
            raise TypeMismatchError(f"{function.__name__}: Spotweld lacks this function for a sparse matrix")
        statistic: Array = getattr(self, name)(*arguments[1:], **named)
        return statistic

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **named: Any) -> Any:
        """A product with an array, or a function of the matrix and numbers that leaves zero as it is."""
        if method == "__call__" and not named and ufunc in (np.matmul, np.multiply, np.divide):
            left, right = operands
            other = right if left is self else left
            if ufunc is np.matmul:
                return self @ other if left is self else self.__rmatmul__(other)
            is_scaled = other is not self and (left is self or ufunc is np.multiply)
            if is_scaled and not np.isscalar(other) and (factors := array_term(other)).shape:
                return products.scaled(self, ufunc, factors)
        return self._each_value(ufunc, method, operands, named)

    def _each_value(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], named: object) -> Self:
        """Duplicates are summed first. As in SciPy, rows are sorted too, unless it only scales."""
        is_plain = method == "__call__" and not named and ufunc.nout == 1
        is_plain &= all(one is self or isinstance(one, int | float | np.number | np.bool) for one in operands)
        with np.errstate(all="ignore"):
            if (
                not is_plain
                or ufunc(*(np.zeros((), self.dtype) if one is self else one for one in operands)) != 0
            ):
                raise TypeMismatchError(
                    f"{ufunc.__name__}: a matrix takes only functions of it and numbers that keep its zeros"
                )
        only_scales = (
            ufunc in (np.multiply, np.divide, np.negative) and sum(one is self for one in operands) == 1
        )

        def function(value: Array) -> Array:
            return Array.of(ufuncs.apply(ufunc, [value if one is self else one for one in operands]))

        return self._holding((self if only_scales else self.sum_duplicates()).map(function)._node)

    def _shape_of(self, value: Value) -> Shape:
        return len(value[0]), int(value[1].numbers())

    def _decode(self, value: Value) -> Csr:
        indptr, indices, data, shape, is_canonical = _core.decode_matrix(value)
        return Csr(indptr.numbers(), indices.numbers(), data.numbers(), shape, is_canonical)


def _mask_of_cells(key: Any) -> Matrix | None:
    """A key that is a sparse or a dense array of bools with two axes."""
    if key is None or key is Ellipsis or isinstance(key, tuple | slice) or indexing.is_integer(key):
        return None
    node, shape = array_term(key)
    if _core.is_matrix(node.type):
        mask = Matrix(node, shape or (None, None))
        return mask if mask.dtype == bool else None
    return (
        from_dense(Array(node, shape)) if len(shape) == 2 and dtype_of(node.type) == np.dtype(bool) else None
    )


def _of_entry(function: Callable[..., Any]) -> Callable[[Node], Node]:
    takes_place = count_of_parameters(function) == 3
    return lambda entry: (
        term(function(*Array(entry)) if takes_place else function(Array(entry.field(2)))).node
    )


def _extents(shape: Sequence[int]) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise InvalidValueError(f"a matrix has 2 extents, not {shape}")
    return integer("the number of rows", shape[0], 0), integer("the number of columns", shape[1], 0)


def csr(indptr: Any, indices: Any, data: Any, shape: Sequence[int]) -> Matrix:
    """A lazy matrix over SciPy's three arrays, which may be memory maps or zarr arrays. It copies nothing."""
    arrays = [plain_numbers(column("csr", array)) for array in (indptr, indices, data)]
    return Matrix(_core.apply("csr", *arrays, *_extents(shape)), _extents(shape))


def scatter_csr(
    rows: Any,
    cols: Any,
    values: Any,
    shape: Sequence[int],
    *,
    sum_duplicates: bool = False,
    sort_indices: bool = False,
) -> Matrix:
    """A matrix from (row, column, value) entries. By default they keep their order, and duplicates stay."""
    entries = zipped([plain_numbers(column("scatter_csr", part)) for part in (rows, cols, values)])
    matrix = Matrix(_core.apply("scatter_csr", entries, *_extents(shape)), _extents(shape))
    return matrix.sum_duplicates() if sum_duplicates else matrix.sort_indices() if sort_indices else matrix


def from_dense(array: Any) -> Matrix:
    """The matrix of the elements that are not zero."""
    node, shape = array_term(array)
    extents = _extents(known("from_dense", shape))
    return Matrix(_core.apply("from_dense", plain_numbers(node), *extents), extents)


def _stack(operation: str, given: Sequence[Any], axis: int) -> Matrix:
    matrices = [as_matrix(operation, one) for one in given]
    node = _core.apply(operation, *(one._node for one in matrices))
    along = [one.shape[axis] for one in matrices]
    across = {one.shape[1 - axis] for one in matrices} - {None}
    if len(across) > 1:
        raise InvalidValueError(f"{operation}: the shapes {[one.shape for one in matrices]} do not fit")
    extents = (None if None in along else sum(known(operation, tuple(along))), next(iter(across), None))
    return Matrix(node, extents if axis == 0 else extents[::-1])


def vstack(matrices: Sequence[Any]) -> Matrix:
    """Sparse matrices, one below another. Their values are promoted to one type."""
    return _stack("vstack", matrices, 0)


def hstack(matrices: Sequence[Any]) -> Matrix:
    """Sparse matrices, side by side. Their values are promoted to one type."""
    return _stack("hstack", matrices, 1)


def as_matrix(operation: str, given: Any) -> Matrix:
    """A dense array of two axes will do as well."""
    node, shape = array_term(given)
    if _core.is_matrix(node.type):
        return Matrix(node, shape or (None, None))
    if len(shape) != 2:
        raise TypeMismatchError(f"{operation}: takes a matrix, not {node.type} of shape {shape}")
    return from_dense(Array(node, shape))


def _view(matrix: Csr) -> Matrix:
    return csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape)


register(Csr, encode=_view)
