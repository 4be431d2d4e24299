"""Statistics of a sparse matrix, by axis or by groups of rows."""

from collections.abc import Iterator
from typing import Any

from .. import _core
from .._array import Array
from .._core import Node, Value
from .._interchange.inputs import column
from .._lazy import Lazy
from .._results import decode
from .._types import AnyArray, Shape
from ..errors import InvalidValueError, OutOfRangeError

STATISTICS = ("sum", "mean", "var", "std", "min", "max", "count_nonzero")


def extents_of(operation: str, shape: Shape) -> tuple[int, ...]:
    """Some of a matrix's extents, which a dense result needs beforehand."""
    if None in shape:
        raise InvalidValueError(
            f"{operation}: the matrix's shape is not known until its mask is evaluated\n"
            "  hint: select by position, as with np.flatnonzero(mask), or persist the matrix"
        )
    return tuple(extent for extent in shape if extent is not None)


class MatrixStatistics:
    """Each is of the columns (axis 0), of the rows (axis 1) or of all cells, and is dense.

    Cells that are not stored count as zeros, and duplicates as their sum.
    """

    @property
    def _node(self) -> Node:
        raise NotImplementedError

    @property
    def shape(self) -> Shape:
        """An extent is None where only evaluation tells it."""
        raise NotImplementedError

    def _statistic(self, name: str, axis: int | None, ddof: float = 0) -> Array:
        if axis is None:
            return Array(_core.apply("matrix_statistic", self._node, name, ddof), ())
        if axis not in (-2, -1, 0, 1):
            raise OutOfRangeError(f"{name}: axis {axis} is outside 2 axes")
        operation = ("column_statistics", "row_statistics")[axis]
        return Array(_core.apply(operation, self._node, name, ddof), (self.shape[1 - axis % 2],))

    def sum(self, axis: int | None = None) -> Array:
        """Of each column (axis 0), of each row (axis 1) or of all. It is dense, and typed as `Array.sum`."""
        return self._statistic("sum", axis)

    def mean(self, axis: int | None = None) -> Array:
        """Worked out in float64. Floats keep their type, and other numbers give float64."""
        return self._statistic("mean", axis)

    def var(self, axis: int | None = None, ddof: float = 0) -> Array:
        """The variance, which divides by the number of cells less `ddof`. It is typed as `mean`."""
        return self._statistic("var", axis, ddof)

    def std(self, axis: int | None = None, ddof: float = 0) -> Array:
        """The root of `var`."""
        return self._statistic("std", axis, ddof)

    def min(self, axis: int | None = None) -> Array:
        """The least cell, stored or not. Any NaN gives NaN."""
        return self._statistic("min", axis)

    def max(self, axis: int | None = None) -> Array:
        """The greatest cell, stored or not. Any NaN gives NaN."""
        return self._statistic("max", axis)

    def count_nonzero(self, axis: int | None = None) -> Array:
        """How many cells are not zero. A stored zero does not count."""
        return self._statistic("count_nonzero", axis)

    def group_by(self, labels: Any) -> "MatrixGroups":
        """The rows in groups, by a label for each."""
        return MatrixGroups(self._node, column("group_by", labels, has_fields=True), self.shape[1])


class GroupStatistics(Lazy[tuple[Any, AnyArray]]):
    """It evaluates to the labels as first seen, and a dense array with a row for each. It unpacks as both."""

    def __iter__(self) -> Iterator[Array]:
        yield Array(self._node.field(0), (None,))
        yield Array(self._node.field(1), (None, *extents_of("group_by", self._shape[1:])))

    def _decode(self, value: Value) -> tuple[Any, AnyArray]:
        groups = len(value[0])
        width = self._shape[1] if self._shape[1] is not None else len(value[1]) // max(groups, 1)
        return decode(value[0], self._gives_nans(value)), value[1].numbers().reshape(groups, width)


class MatrixGroups:
    """What `matrix.group_by(labels)` gives. Each method is that of a matrix on axis 0, for each group."""

    def __init__(self, matrix: Node, labels: Node, width: int | None) -> None:
        self._matrix, self._labels, self._width = matrix, labels, width

    def _statistic(self, name: str, ddof: float = 0) -> GroupStatistics:
        node = _core.apply("group_statistics", self._matrix, self._labels, name, ddof)
        return GroupStatistics(node, (None, self._width))

    def sum(self) -> GroupStatistics:
        """Each group's rows added up, as for a pseudobulk."""
        return self._statistic("sum")

    def mean(self) -> GroupStatistics:
        """Each group's mean row."""
        return self._statistic("mean")

    def var(self, ddof: float = 0) -> GroupStatistics:
        """The variance of each column within each group."""
        return self._statistic("var", ddof)

    def std(self, ddof: float = 0) -> GroupStatistics:
        """The root of `var`."""
        return self._statistic("std", ddof)

    def min(self) -> GroupStatistics:
        """The least cell of each column within each group."""
        return self._statistic("min")

    def max(self) -> GroupStatistics:
        """The greatest cell of each column within each group."""
        return self._statistic("max")

    def count_nonzero(self) -> GroupStatistics:
        """How many of each group's rows are not zero in each column."""
        return self._statistic("count_nonzero")
