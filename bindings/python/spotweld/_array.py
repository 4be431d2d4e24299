"""The lazy array."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar, copy_context
from functools import wraps
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import assignment, indexing, logical, reductions, ufuncs
from ._arrays.operators import Operators
from ._arrays.reductions import Axis
from ._arrays.views import Viewable
from ._core import Node, Tensor
from ._interchange.inputs import array_term, retyped_if_blank, term, typed
from ._numpy.calls import NUMPY_FUNCTIONS, as_method, call_numpy, with_numpys_options, written_to
from ._terms import (
    Term,
    cast_term,
    combined,
    each_element_with_nulls,
    is_nullable_row,
    known,
    size_of,
    term_of,
    vector_of,
)
from ._types import (
    DType,
    Shape,
    choice,
    dtype_of,
    has_own_rules,
    integer,
    item_of,
    kind_of,
    numeric_dtype,
    time_dtype,
    type_named,
    type_of,
)
from .errors import InvalidValueError, TypeMismatchError

if TYPE_CHECKING:
    from ._columns.groups import Groups
    from ._columns.strings import Strings
    from ._columns.tables import Window
    from ._columns.times import Times

DEVICE = "lazy"

_F = TypeVar("_F", bound=Callable[..., Any])

_IS_TRACING_CELLS = ContextVar("is_tracing_cells", default=False)
"""Rows of one length make two axes, so a function that was meant for rows may be given their elements."""


def count_of_parameters(function: Callable[..., Any]) -> int:
    if not callable(function):
        raise TypeMismatchError(f"function: a {type(function).__name__} cannot be called")
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return 1
    return sum(one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD for one in parameters)


def traced(
    function: Callable[..., Any], as_node: Callable[[Any], Node] = lambda result: term(result).node
) -> Callable[[Node], Node]:
    """A user's function of an element, or of each of its fields."""
    count = count_of_parameters(function)

    def call(element: Node) -> Node:
        whole = Array.of(term_of(element))
        if count > 1 and (not element.type.is_structure or len(element.type.fields) != count):
            raise TypeMismatchError(f"function: takes {count} values, but an element is {element.type}")
        return as_node(function(*whole) if count > 1 else function(whole))

    return call


def _as_measure(function: str, sample_function: str | None = None) -> Callable[[_F], _F]:
    """Lets `agg` work out the same reduction for each group."""

    def decorate(method: _F) -> _F:
        @wraps(method)
        def call(self: "Array", *arguments: Any, **named: Any) -> Any:
            result = method(self, *arguments, **named)
            name = (
                function if named in ({}, {"ddof": 0}) else sample_function if named == {"ddof": 1} else None
            )
            if name and not arguments and self.ndim == 1:
                result._measure = (name, self._term)
            return result

        return cast(_F, call)

    return decorate


class Array(Operators, Viewable):
    """A lazy array, or with no axes a single value. `spotweld.lazy` makes one.

    Operators, indexing, reductions and NumPy's ufuncs give other lazy arrays, with NumPy's types and results.
    """

    __pandas_priority__ = 5000  # So that a Series leaves an operator to this.

    _measure: tuple[Any, ...] | None = None
    """If it is the reduction of a column: the function's name in `agg`, the column, and the rest."""

    @property
    def shape(self) -> Shape:
        """The first extent is None where only evaluation tells it."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes in `shape`, which is 0 for a single value and 1 for ragged rows."""
        return len(self._shape)

    @property
    def size(self) -> int | None:
        """The number of elements, nulls included, or None where only evaluation tells it."""
        return None if is_nullable_row(self._term) else size_of(self._shape)

    @property
    def nbytes(self) -> int | None:
        """Those of the result, if it is of numbers or times."""
        return None if self.size is None or self.dtype == object else self.size * self.dtype.itemsize

    @property
    def dtype(self) -> DType:
        """`object`, unless the elements are numbers, dates, timestamps or durations."""
        kind = self._term.type
        return dtype_of(kind) or time_dtype(kind) or np.dtype(object)

    def __len__(self) -> int:
        if not self._shape or self._shape[0] is None:
            raise TypeMismatchError(f"len: {self!r} has no length that is known; count() is a lazy one")
        return self._shape[0]

    def __bool__(self) -> bool:
        raise TypeMismatchError(
            "a lazy value is neither true nor false; use np.where, & and |, or evaluate it"
        )

    def __float__(self) -> float:
        raise TypeMismatchError("a lazy value is no number yet; evaluate it, or use NumPy's functions on it")

    def __int__(self) -> int:
        return int(float(self))

    def __round__(self, decimals: int = 0) -> "Array":
        return self.round(decimals)

    def __iter__(self) -> Iterator["Array"]:
        """The fields of a struct, the columns of an array of them, or else the rows of several axes."""
        struct = item_of(self._term.type).non_null
        if not struct.is_structure:
            if self.ndim > 1 and self._shape[0] is not None:
                return map(self.__getitem__, range(len(self)))
            raise TypeMismatchError("a lazy array cannot be looped over; use map, or evaluate it")
        return map(self.field, range(len(struct.fields)))

    def __getitem__(self, key: Any) -> "Array":
        """NumPy's indexing, the name of a field, or keys of a dictionary. Integers and slices give a view."""
        if not indexing.is_view(self._term, key):
            return Array.of(indexing.index(self._term, key))
        parts = indexing.parts_of(key)
        view = self._view(lambda base: base.at(parts), lambda base, new: base.updated(parts, new), parts)
        return view if view._shape or view._link else Array.of(term_of(view._node))

    def __setitem__(self, key: Any, values: Any) -> None:
        """Changes this lazy array and its views, but neither its data nor what was built from it before."""
        if not self._shape and self._link is not None and key is ...:
            given = assignment.converted(values, self._term.type)
            self._replace(given.tensor.reshape([]))
            return
        if isinstance(key, str) or not self._shape:
            raise TypeMismatchError(
                f"assign: takes an array's elements, and not {'a field' if self._shape else 'a single value'}"
            )
        is_basic = indexing.is_view(self._term, key)
        # `x[1:] += 1` has changed the view already.
        if not (is_basic and isinstance(values, Array) and values._is_view(self, indexing.parts_of(key))):
            self._replace(assignment.assigned(self._term, key, values))

    def _operate_in_place(self, ufunc: np.ufunc, other: Any) -> Self:
        result = self._operate(ufunc, self, other)
        if not self._shape and self._link is None:
            if self._recipe is not None:  # An element of a store, to which the result is about to be written.
                self._expect_castable(ufunc.__name__, result)
            return result
        self._receive(ufunc.__name__, result)
        return self

    def _expect_castable(self, operation: str, result: "Array") -> None:
        if self.dtype != object and not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeMismatchError(
                f"{operation}: gives {result.dtype}, which an array of {self.dtype} cannot take in place; "
                "convert the array with astype"
            )

    def _receive(self, operation: str, result: "Array") -> None:
        """As NumPy writes to `out`."""
        self._expect_castable(operation, result)
        if result.ndim > self.ndim:
            raise InvalidValueError(
                f"{operation}: the shape {result.shape} does not broadcast to {self._shape}"
            )
        self[...] = result

    def copy(self, order: str = "C") -> "Array":
        """An array with these elements, which shares no changes. It copies nothing now."""
        if order != "C":
            return self._copy(order)
        tensor = self._term.tensor
        is_in_order = tensor.computed_order() == list(range(self.ndim))
        return Array.of(self._term if is_in_order else Term(self._node, self._shape))

    def field(self, key: str | int) -> "Array":
        """One field of each struct, by its name or its place."""
        return Array.of(indexing.field(self._term, key))

    def fill(self, value: Any) -> None:
        """As `x[...] = value`."""
        self[...] = value

    def reshape(self, *shape: int | Sequence[int], order: str = "C") -> "Array":
        """One extent may be -1. It is a view where NumPy's is."""
        if choice("order", order, {"C": False, "F": True}):
            return self.T.reshape(np.ravel(shape).tolist()[::-1]).T
        wanted = [integer("an extent", extent, -1) for extent in np.ravel(shape).tolist()]
        reshaped = Term.of(self._term.tensor.reshape(wanted))
        is_view = (
            not self._shape
            or None in self._shape
            or Tensor.reshapes_in_place(
                known("reshape", self._shape), self._numpy_strides(), known("reshape", reshaped.shape)
            )
        )
        if not is_view:
            return Array.of(reshaped)
        own = [-1 if extent is None else extent for extent in self._shape]
        return self._view(lambda base: base.reshape(wanted), lambda _, new: new.reshape(own))

    def ravel(self, order: str = "C") -> "Array":
        """The elements in one axis. Ragged rows stay rows; `flatten` joins them."""
        flat = self.reshape(-1, order=order)
        is_packed = (
            flat._link is None or None in flat._shape or len(flat) < 2 or list(flat._numpy_strides()) == [1]
        )
        return flat if is_packed else flat.copy()

    def transpose(self, *axes: int | Sequence[int] | None) -> "Array":
        """A view with the axes in that order, by default reversed."""
        given: list[int] = [] if len(axes) == 1 and axes[0] is None else np.array(axes).ravel().tolist()
        order = [integer("axis", axis) for axis in given] or list(range(self.ndim))[::-1]
        return self._view(
            lambda base: base.transpose(order),
            lambda _, new: new.transpose(np.argsort(np.mod(order, len(order))).tolist()),
        )

    @property
    def T(self) -> "Array":
        """The axes reversed. With two or more, every extent must be known."""
        return self.transpose()

    @property
    def mT(self) -> "Array":
        """A view with the last two axes swapped."""
        return self._matrix_transpose()

    @property
    def real(self) -> "Array":
        """The array itself."""
        return self

    @property
    def imag(self) -> "Array":
        """Zeros, which are read-only."""
        return self._zeros_like()._view(lambda base: base)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> "Array":
        """A view that is read-only."""
        arguments = integer("offset", offset), integer("axis", axis1), integer("axis", axis2)
        return self._view(lambda base: base.diagonal(*arguments))

    _matrix_transpose: Callable[..., "Array"] = as_method(np.matrix_transpose)
    _copy: Callable[..., "Array"] = as_method(np.copy)
    _zeros_like: Callable[..., "Array"] = as_method(np.zeros_like)
    squeeze: Callable[..., "Array"] = as_method(np.squeeze)
    swapaxes: Callable[..., "Array"] = as_method(np.swapaxes)
    repeat: Callable[..., "Array"] = as_method(np.repeat)
    take: Callable[..., "Array"] = as_method(np.take)
    trace: Callable[..., "Array"] = as_method(np.trace)
    searchsorted: Callable[..., "Array"] = as_method(np.searchsorted)
    nonzero: Callable[..., tuple["Array", ...]] = as_method(np.nonzero)
    put: Callable[..., None] = as_method(np.put)

    def astype(self, dtype: DTypeLike | object, *, copy: bool = True) -> "Array":
        """To a dtype, an Arrow type, or a type in IR text such as "decimal[10, 2]".

        Integers wrap. Floats saturate to integers, and NaN gives 0. Times and decimals convert by value, and
        one that does not fit is an error. Text is read and written as DuckDB spells it.
        """
        if not copy and item_of(self._term.type).non_null.is_same(type_named(dtype)):
            return self
        return Array.of(combined("astype", [self._term], lambda node: logical.astype(node, dtype)))

    def storage(self) -> "Array":
        """The integers that store times, decimals or ordered categories, with no copy."""
        return Array(_core.storage(self._node), self._shape)

    def _operate(self, ufunc: np.ufunc, *operands: Any) -> Self:
        if hasattr(operands[-1], "_is_sparse"):
            return NotImplemented  # type: ignore[no-any-return]
        return type(self).of(ufuncs.apply(ufunc, operands))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **named: Any) -> Any:
        if hasattr(operands[-1], "_is_sparse"):
            return NotImplemented
        name = ufunc.__name__
        if method == "outer" and ufunc.signature is None:
            left, right = operands
            left = (
                left if ufuncs.is_weak(left) else Array.of(array_term(left))[(..., *[None] * np.ndim(right))]
            )
            operands = (left, right)
        elif method != "__call__" or ufunc in NUMPY_FUNCTIONS:
            key = ufunc if method == "__call__" else getattr(ufunc, method)
            return call_numpy(f"{name}.{method}".removesuffix(".__call__"), key, operands, named)
        (out,), dtype = named.pop("out", (None,)), named.pop("dtype", None)
        mask = True if out is None else named.pop("where", True)
        if named:
            raise TypeMismatchError(f"{name}: Spotweld lacks the argument {min(named)!r}")
        result = Array.of(ufuncs.apply(ufunc, operands, None if dtype is None else np.dtype(dtype)))
        if mask is not True:
            np.copyto(out, result, where=mask)
            return out
        return result if out is None else written_to(name, result, out)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        from . import array_api

        if api_version not in (None, "2021.12", "2022.12", "2023.12", array_api.__array_api_version__):
            raise InvalidValueError(f"the array API has no version {api_version!r} here")
        return array_api

    @property
    def device(self) -> str:
        """For the array API. A lazy array is on no device: the context that evaluates it chooses one."""
        return DEVICE

    def to_device(self, device: str, /, *, stream: None = None) -> Self:
        """For the array API."""
        return choice("device", device, {DEVICE: self})

    def __array_function__(
        self, function: Callable[..., Any], types: object, arguments: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        return call_numpy(function.__name__, function, arguments, dict(named))

    def __matmul__(self, other: Any) -> "Array":
        if hasattr(other, "_is_sparse"):
            return NotImplemented
        left, right = self._term, array_term(other)
        dtypes = [numeric_dtype("matmul", one.type) for one in (left, right) if not has_own_rules(one.type)]
        if len(dtypes) < 2:
            if len(right.shape) != 1:
                raise TypeMismatchError(
                    f"matmul: {left.type} and {right.type} multiply only if the second has one axis"
                )
            return (self * Array.of(right)).sum(-1)
        common = np.result_type(*dtypes)
        left, right = (cast_term(one, type_of(common)) for one in (left, right))
        return Array.of(cast_term(Term.of(left.tensor.matmul(right.tensor)), type_named(common)))

    def __rmatmul__(self, other: Any) -> "Array":
        return Array.of(array_term(other)) @ self

    def __imatmul__(self, other: Any) -> "Array":
        self._receive("matmul", self @ other)
        return self

    def dot(self, other: Any) -> "Array":
        """As `np.dot`."""
        right = Array.of(array_term(other))
        if not self.ndim or not right.ndim:
            return self * right
        if right.ndim <= 2 or self.ndim == 1:
            return self @ right
        rows = self[(..., *[None] * (right.ndim - 1), slice(None))]
        return (rows @ right)[..., 0, :]

    def _refuse_a_cell(self) -> None:
        if not self._shape and not is_nullable_row(self._term) and _IS_TRACING_CELLS.get():
            raise TypeMismatchError(
                "function: it reduces a single value, and is given single elements of an array of several "
                "axes; as_rows() gives the rows"
            )

    def _reduced(self, result: Term, axis: Axis, keepdims: bool) -> "Array":
        self._refuse_a_cell()
        if not keepdims:
            return Array.of(result)
        return Array.of(
            Term.of(result.tensor.with_unit_axes(reductions.axes_of("keepdims", self._term, axis)))
        )

    @_as_measure("sum")
    @with_numpys_options
    def sum(self, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> "Array":
        """Floats add as float64, and keep their type. Like every reduction, it skips nulls."""
        return self._reduced(reductions.total("sum", self._term, axis, dtype), axis, keepdims)

    @_as_measure("product")
    @with_numpys_options
    def prod(self, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> "Array":
        """Bools and integers widen to 64 bits unless `dtype` is given, and wrap. Floats keep their type."""
        return self._reduced(reductions.total("prod", self._term, axis, dtype), axis, keepdims)

    @_as_measure("min")
    @with_numpys_options
    def min(self, axis: Axis = None, *, keepdims: bool = False) -> "Array":
        """Any NaN gives NaN. With no values it is an error, or null if the elements are nullable."""
        return self._reduced(reductions.extreme("min", self._term, axis), axis, keepdims)

    @_as_measure("max")
    @with_numpys_options
    def max(self, axis: Axis = None, *, keepdims: bool = False) -> "Array":
        """Any NaN gives NaN. With no values it is an error, or null if the elements are nullable."""
        return self._reduced(reductions.extreme("max", self._term, axis), axis, keepdims)

    @with_numpys_options
    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        """Where the first NaN is, or else the first least value. With no values it is an error."""
        return self._reduced(reductions.position("argmin", self._term, axis), axis, keepdims)

    @with_numpys_options
    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> "Array":
        """Where the first NaN is, or else the first greatest value. With no values it is an error."""
        return self._reduced(reductions.position("argmax", self._term, axis), axis, keepdims)

    @_as_measure("bool_or")
    @with_numpys_options
    def any(self, axis: Axis = None, *, keepdims: bool = False) -> "Array":
        """Whether some element is nonzero. Nulls are skipped, and with nothing else it is false."""
        return self._reduced(reductions.truth("any", self._term, axis), axis, keepdims)

    @_as_measure("bool_and")
    @with_numpys_options
    def all(self, axis: Axis = None, *, keepdims: bool = False) -> "Array":
        """Whether every element is nonzero. Nulls are skipped, and with nothing else it is true."""
        return self._reduced(reductions.truth("all", self._term, axis), axis, keepdims)

    @_as_measure("count")
    def count(self, axis: Axis = None, *, keepdims: bool = False) -> "Array":
        """How many elements are not null."""
        return self._reduced(reductions.count(self._term, axis), axis, keepdims)

    @_as_measure("mean")
    @with_numpys_options
    def mean(self, axis: Axis = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> "Array":
        """Worked out in float64, then cast to `dtype`: by default a float's own type, or else float64."""
        exact = self._reduced(reductions.mean(self._term, axis), axis, keepdims)
        if dtype is None and has_own_rules(exact._term.type):
            return exact
        return exact.astype(dtype or reductions.mean_dtype(self._term))

    @_as_measure("var_pop", "var_samp")
    @with_numpys_options
    def var(
        self, axis: Axis = None, dtype: DTypeLike | None = None, *, ddof: float = 0, keepdims: bool = False
    ) -> "Array":
        """In two passes."""
        squares = (self - self.mean(axis, "f8", keepdims=axis is not None)) ** 2
        freedom = np.maximum(self.count(axis, keepdims=keepdims) - ddof, 0)
        return (squares.sum(axis, keepdims=keepdims) / freedom).astype(
            dtype or reductions.mean_dtype(self._term)
        )

    @_as_measure("std_pop", "std_samp")
    @with_numpys_options
    def std(
        self, axis: Axis = None, dtype: DTypeLike | None = None, *, ddof: float = 0, keepdims: bool = False
    ) -> "Array":
        """The square root of `var`, whose divisor is `count` less `ddof`."""
        return self.var(axis, dtype, ddof=ddof, keepdims=keepdims) ** 0.5

    @with_numpys_options
    def cumsum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        """Running sums along `axis`, or of all the elements. It skips nulls."""
        self._refuse_a_cell()
        return Array.of(reductions.running("cumsum", "+", self._term, axis, dtype))

    @with_numpys_options
    def cumprod(self, axis: int | None = None, dtype: DTypeLike | None = None) -> "Array":
        """Running products along `axis`, or of all the elements. It skips nulls."""
        self._refuse_a_cell()
        return Array.of(reductions.running("cumprod", "*", self._term, axis, dtype))

    @with_numpys_options
    def clip(self, min: Any = None, max: Any = None) -> "Array":
        """Each element held between the bounds. Either may be None, and where they cross `max` wins."""
        if self.dtype.kind in "iu":  # A bound beyond the type's own does nothing.
            limits = np.iinfo(self.dtype)
            min = None if type(min) is int and min <= limits.min else min
            max = None if type(max) is int and max >= limits.max else max
        raised = self.copy() if min is None else self._operate(np.maximum, self, min)
        return raised if max is None else self._operate(np.minimum, raised, max)

    def round(self, decimals: int = 0) -> "Array":
        """Halves go to the even neighbour, and those of a decimal away from zero."""
        if kind_of(self._term.type) == "decimal":
            digits = integer("decimals", decimals, -37)
            return self.map(lambda x: Array(_core.apply("round_decimal", x._node, digits)))
        dtype, scale = numeric_dtype("round", self._term.type), 10.0 ** abs(decimals)
        if decimals >= 0:
            return self._operate(np.rint, self * scale) / scale if dtype.kind == "f" else self.copy()
        return (self._operate(np.rint, self / scale) * scale).astype(dtype)

    def _traced(self, function: Callable[..., Any]) -> Callable[[Node], Node]:
        call, context = traced(function), copy_context()
        context.run(_IS_TRACING_CELLS.set, self.ndim > 1 and not self._term.type.element.non_null.is_vector)
        return lambda element: context.run(call, element)

    def as_rows(self) -> "Array":
        """An array of several axes as ragged rows, which `map` and `filter` then take whole."""
        return Array(vector_of("as_rows", self._term), self._shape[:1])

    def map(self, function: Callable[..., Any]) -> "Array":
        """`function` of each element. It is called once, now, on a lazy element or on each of its fields."""
        if not self._shape:
            return Array.of(term_of(traced(function)(self._node)))
        call = self._traced(function)
        return Array.of(Term.of(Tensor.map("map", [self._term.tensor], lambda one: call(one[0]))))

    def filter(self, keep: Callable[..., Any]) -> "Array":
        """The elements for which `keep`, which is traced as in `map`, is true."""
        return Array(_core.apply("filter", self._node, self._traced(keep)), (None,))

    def reduce(
        self, function: Callable[[Any, Any], Any], identity: Any, *, commutative: bool = False
    ) -> "Array":
        """The elements combined by an associative function, which reads only its arguments and numbers."""
        element = item_of(self._term.type)

        def combine(left: Node, right: Node) -> Node:
            return term(function(Array(left), Array(right))).node

        return Array(_core.reduce(self._node, typed("identity", identity, element), combine, commutative))

    def sort(
        self, key: Callable[..., Any] | None = None, *, axis: int = -1, descending: bool = False
    ) -> "Array":
        """A copy that is sorted along `axis`. It is stable, and puts NaNs and then nulls last."""
        name, key_of = "sortbydesc" if descending else "sortby", traced(key or (lambda x: x))
        return self._along("sort", axis, lambda line: _core.apply(name, line, key_of))

    def argsort(self, axis: int = -1, kind: str | None = None, *, descending: bool = False) -> "Array":
        """The indices that `sort` along `axis`: stably, with NaNs and then nulls last."""
        order = "descending" if descending else "ascending"
        return self._along("argsort", axis, lambda line: _core.apply("argsort", line, order))

    def _along(self, operation: str, axis: int, function: Callable[[Node], Node]) -> "Array":
        if not self._shape:
            raise TypeMismatchError(f"{operation}: takes an array, not a single value")
        return Array.of(
            Term.of(self._term.tensor.along(reductions.axes_of(operation, self._term, axis)[0], function))
        )

    def unique(self) -> "Array":
        """The distinct elements, as first seen. `np.unique` sorts them."""
        return Array(_core.apply("unique", self._node), (None,))

    def measure(self, function: str, *arguments: Any) -> "Array":
        """One of SQL's aggregates by its name, such as "median" or "count_distinct". `agg` takes it too."""
        others = [term(one).node for one in arguments]
        result = Array(_core.apply("measure", vector_of(function, self._term), function, *others))
        result._measure = (function, self._term, *arguments)
        return result

    def group_by(self, keys: Any) -> "Groups":
        """The elements in groups of equal keys. A tuple or a dict of arrays makes one key of several.

        A table also takes the name of a column, or a list of names.
        """
        from ._columns.groups import Groups

        return Groups(Array.of(self._term), keys)

    def join(
        self,
        other: Any,
        on: str | Sequence[str],
        how: str = "inner",
        *,
        right_on: str | Sequence[str] | None = None,
    ) -> "Array":
        """The rows of two tables whose keys are equal, in any order. A null key matches nothing.

        `how` is inner, left, right, full, semi or anti. A key of one name in both tables gives one column,
        and any other name that is taken ends in "_right".
        """
        from ._columns.tables import joined

        return joined(self, other, on, right_on, how)

    def sort_by(
        self,
        keys: str | Sequence[str],
        *,
        descending: bool | Sequence[bool] = False,
        nulls_first: bool | Sequence[bool] = False,
        limit: int | None = None,
    ) -> "Array":
        """A table's rows by the named columns, stably, or the first `limit` of them."""
        from ._columns.tables import sorted_by

        return sorted_by(self, keys, descending, nulls_first, limit)

    def window(
        self,
        partition_by: str | Sequence[str] = (),
        order_by: str | Sequence[str] = (),
        *,
        descending: bool | Sequence[bool] = False,
        nulls_first: bool | Sequence[bool] = False,
        rows: tuple[int | None, int | None] | None = None,
    ) -> "Window":
        """SQL's OVER. `rows` is how many before and after each row are in its frame, with None for all.

        By default a frame runs from the partition's start to the last row that ties with the current one.
        """
        from ._columns.tables import Window

        return Window(Array.of(self._term), partition_by, order_by, descending, nulls_first, rows)

    def is_null(self) -> "Array":
        """Whether each element is null. NaN is not, unless it came from pandas."""
        return Array.of(each_element_with_nulls("is_null", "isnull(x)", x=self._term))

    def fill_null(self, value: Any) -> "Array":
        """Each null replaced by `value`, which is broadcast and promoted as an operand is."""
        filled = Array(retyped_if_blank(self._term, "str"), self._shape) if isinstance(value, str) else self
        x, y = ufuncs.promoted([filled, value])
        return Array.of(each_element_with_nulls("fill_null", "coalesce(x, y)", x=x, y=y))

    def drop_nulls(self) -> "Array":
        """The elements that are not null, in one axis whose length only evaluation tells. NaNs stay."""
        return Array(_core.apply("dropnulls", self._node), (None,))

    def flatten(self, order: str = "C") -> "Array":
        """The elements in one axis, and so those of ragged rows end to end."""
        is_ragged = self._shape and self._term.type.element.is_vector
        return (
            Array(_core.apply("flatten", self._node), (None,))
            if is_ragged
            else self.reshape(-1, order=order).copy()
        )

    @property
    def dt(self) -> "Times":
        """The functions of dates and times."""
        from ._columns.times import Times

        return Times(self._term)

    @property
    def str(self) -> "Strings":
        """The functions of strings."""
        from ._columns.strings import Strings

        return Strings(self._term)
