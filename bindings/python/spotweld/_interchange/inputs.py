"""Whatever a user passes, as a node."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._codecs import registered
from .._context import computed, current_context
from .._core import Node, Type, Value
from .._lazy import Lazy
from .._objects import is_logical
from .._results import Ragged
from .._strided import is_strided, strided_tensor
from .._terms import Term, each, each_with_nulls, nested, term_of, text, vector_of
from .._types import (
    DLPACK_CUDA,
    DLPACK_HOST,
    DLPACK_MANAGED,
    DLPACK_PINNED,
    NAN_ORIGIN,
    AnyArray,
    dtype_of,
    has_own_rules,
    item_of,
    kind_of,
    numeric_dtype,
    type_of,
)
from ..errors import InvalidValueError, TypeMismatchError
from .duckdb import from_relation
from .pandas import from_column, from_series
from .values import exactly, first_leaf, from_items, from_numpy, has_masks, is_missing_type, scalar


def term(given: Any) -> Term:
    if isinstance(given, Lazy):
        return given._term
    if (found := registered(type(given))) and (encode := found[1].encode):
        return term(encode(given))
    if type(given) is np.float64 and (number := _core.number_tensor(float(given), type_of(given.dtype))):
        return Term.of(number)
    if isinstance(given, np.ndarray | np.generic):
        return _from_array(np.asanyarray(given))
    if is_missing_type(type(given)):
        raise TypeMismatchError(
            f"lazy: {given!r} has no type; is_null finds nulls, and None makes them in np.where"
        )
    if isinstance(given, bool | int | float | str) or is_logical(given):
        return term_of(Node(from_items([given])[0]))
    if isinstance(given, tuple | Mapping):
        fields = list(given.values() if isinstance(given, Mapping) else given)
        names = [str(name) for name in given] if isinstance(given, Mapping) else []
        return Term(_core.structure([nested(term(field)) for field in fields], names), ())
    if isinstance(given, list | set | frozenset):
        return _from_list(list(given))
    if isinstance(given, range):
        return term(np.arange(given.start, given.stop, given.step))
    if isinstance(given, bytes | bytearray):
        return term(np.frombuffer(given, "u1"))
    if isinstance(given, Ragged):
        offsets = term(given.offsets).node
        return Term(
            _core.apply("segments", offsets, column("lazy", given.values, has_fields=True)), (len(given),)
        )
    return _from_other_library(given)


def column(operation: str, given: Any, *, has_fields: bool = False) -> Node:
    """An argument that must be an array.

    With `has_fields`, a tuple or a dict holds the columns of structs.
    """
    if has_fields and isinstance(given, tuple | Mapping):
        parts = given.values() if isinstance(given, Mapping) else given
        names = [str(name) for name in given] if isinstance(given, Mapping) else []
        return zipped([column(operation, part, has_fields=True) for part in parts], names)
    return vector_of(operation, array_term(given))


def zipped(columns: list[Node], names: Sequence[str] = ()) -> Node:
    """Columns of data in memory give data in memory."""
    held = [data for one in columns if (data := one.data()) is not None and data.gpu is None]
    if len(held) == len(columns):
        return Node(Value.zip(held, names))
    if len(columns) == 1:
        return _core.apply("map", columns[0], lambda only: _core.structure([only], names))
    rows = _core.apply("zip", *columns)
    if not names:
        return rows
    named = _core.structure([_core.parameter("x", one.type.element) for one in columns], names).type
    return text(f"as[vec[{named.text}]](rows)", rows=rows)


def array_term(given: Any) -> Term:
    """Where only an array will do, a tuple is one, and empty lists hold integers."""
    if not isinstance(given, tuple | list) or registered(type(given)) or is_logical(given):
        return term(given)
    if not given:
        return term_of(Node(from_items(given)))
    if all(isinstance(row, list) and not row for row in given):
        return term(np.zeros((len(given), 0), "i8"))
    return term(list(given))


def retyped_if_blank(found: Term, element: str) -> Node:
    """An empty list, or one of Nones alone, tells nothing of its type, and so takes `element`."""
    if found.shape == (0,):
        return text(f"[]: vec[{element}]")
    data = found.node.data() if str(found.node.type) == "vec[bool?]" else None
    if data is None or data.gpu is not None:
        return found.node
    if computed(text("map(v, |x| isvalid(x))", v=found.node)).numbers().any():
        return found.node
    return text(f"map(v, |x| null[{element}])", v=found.node)


def typed(name: str, given: Any, wanted: Type) -> Node:
    """An argument, with its numbers converted to the types of their places in `wanted`."""
    payload = wanted.non_null
    if given is None and wanted.is_nullable:
        return Node(Value.null(wanted))
    if isinstance(given, bool | int | float | np.number | np.bool) and payload.is_scalar:
        return Node(scalar(given, numeric_dtype(name, payload)))
    if payload.is_logical and (isinstance(given, int | float | str) or is_logical(given)):
        return Node(from_items([given], payload)[0])
    if isinstance(given, list | tuple | range) and payload.is_vector:
        return Node(from_items(given, payload.element))
    if isinstance(given, Mapping) and payload.is_dictionary:
        entries = from_items(list(given.items()), Type(f"{{{payload.key}, {payload.value}}}"))
        return Node(Value.dictionary(entries))
    if isinstance(given, Mapping) and payload.is_structure and set(given) == set(payload.field_names):
        given = tuple(given[field] for field in payload.field_names)
    if isinstance(given, tuple) and payload.is_structure and len(given) == len(payload.fields):
        fields = [typed(name, field, kind) for field, kind in zip(given, payload.fields, strict=True)]
        return _core.structure(fields, payload.field_names)
    found = term(given)
    is_nested = payload.is_vector and payload.element.non_null.is_vector and len(found.shape) > 1
    innermost = payload
    while is_nested and innermost.element.non_null.is_vector:
        innermost = innermost.element.non_null
    node = with_numbers_of(name, found.node, innermost)
    return vector_of(name, Term(node, found.shape)) if is_nested else node


def with_numbers_of(name: str, node: Node, wanted: Type) -> Node:
    """Integers must fit, and floats do not become integers."""
    if not item_of(wanted).is_nullable:
        node = with_nans(node)
    if has_own_rules(node.type) or has_own_rules(wanted):
        return _core.convert_argument(name, node, item_of(wanted).non_null)
    have, want = dtype_of(node.type), dtype_of(wanted)
    if have is None or want is None or have == want:
        return node
    if want.kind == "b" or (have.kind == "f" and want.kind != "f"):
        raise TypeMismatchError(f"{name}: holds {have}, where {want} is wanted")
    target = item_of(wanted).non_null
    return each(f"{target}(x)" if want.kind == "f" else f"checkedcast[{target}](x)", x=node)


def with_nans(node: Node) -> Node:
    """For a reader that takes no nulls: floats from pandas, with their NaNs back."""
    dtype = dtype_of(node.type)
    if (
        dtype is None
        or dtype.kind != "f"
        or not item_of(node.type).is_nullable
        or not _core.reads_origin(node, NAN_ORIGIN)
    ):
        return node
    return each_with_nulls(f"coalesce(x, {item_of(node.type).non_null}(nan))", x=node)


def plain_numbers(node: Node) -> Node:
    """For an operation that takes neither nulls nor halves."""
    return _core.cast(Type("f32"), with_nans(node)) if kind_of(node.type) == "f16" else with_nans(node)


def _from_array(array: AnyArray) -> Term:
    if packed := _core.packed_tensor(array):
        return Term.of(packed)
    if is_strided(array):
        return Term.of(strided_tensor(array))
    values = from_numpy(array)
    return Term(Node(values if array.ndim else values[0]), array.shape)


def _from_list(items: list[Any]) -> Term:
    """As `np.asarray`, if that gives numbers."""
    if items and isinstance(items[0], Lazy):
        raise TypeMismatchError("lazy: a list cannot hold lazy values; use a tuple, or np.concatenate")
    if has_masks(items):
        shapes = {item.shape if isinstance(item, np.ndarray) else None for item in items}
        if len(shapes) == 1 and None not in shapes:
            return _from_array(np.ma.stack(items))
    elif not (
        is_logical(leaf := first_leaf(items)) or isinstance(leaf, tuple | Mapping | str | bytes | Lazy | None)
    ):
        try:
            array = np.asarray(items)
        except ValueError:  # The rows differ in length.
            return term_of(Node(from_items(items)))
        if array.dtype.kind in "biufcmM":
            return _from_array(exactly(items, array))
    return term_of(Node(from_items(items)))


def _from_scipy(matrix: Any) -> Term:
    if matrix.ndim != 2:
        raise InvalidValueError(f"lazy: a sparse array must have 2 axes, not {matrix.ndim}")
    if matrix.format == "coo":
        entries = column("lazy", (matrix.row, matrix.col, matrix.data), has_fields=True)
        return Term(_core.apply("scatter_csr", entries, *matrix.shape), matrix.shape)
    if matrix.format == "csc":
        return Term(_core.apply("transpose", _from_scipy(matrix.T).node), matrix.shape)
    rows = matrix.tocsr()
    arrays = (rows.indptr, rows.indices[: rows.nnz], rows.data[: rows.nnz])
    indptr, indices, data = (term(array).node for array in arrays)
    return Term(_core.apply("csr", indptr, indices, data, *rows.shape), rows.shape)


def _capsule_of(tensor: Any) -> object:
    try:
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:  # It predates that version.
        return tensor.__dlpack__()


def _from_dlpack(tensor: Any) -> Term:
    device = tensor.__dlpack_device__()[0]
    if device not in (DLPACK_HOST, DLPACK_PINNED, DLPACK_CUDA, DLPACK_MANAGED):
        raise TypeMismatchError("lazy: a tensor must be in the memory of the host or of an NVIDIA GPU")
    try:
        if device in (DLPACK_HOST, DLPACK_PINNED):
            return _from_array(np.from_dlpack(tensor))
        values, shape = Value.view_on_gpu(_capsule_of(tensor), current_context()._core)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeMismatchError(f"lazy: the tensor cannot be shared: {error}") from error
    return Term(Node(values if shape else values[0]), tuple(shape))


def deferred_stream(given: Any) -> Term | None:
    """An Arrow stream that is to be read when it is evaluated. What has a length is taken to be in memory."""
    other_forms = ("__len__", "__arrow_c_array__", "__spotweld_lazy__")
    if not hasattr(given, "__arrow_c_stream__") or any(hasattr(given, name) for name in other_forms):
        return None
    return term_of(_core.from_arrow_deferred(given.__arrow_c_stream__()))


def _node_of(given: Any) -> Node:
    return term(given).node


def _from_other_library(given: Any) -> Term:
    if hasattr(given, "__spotweld_lazy__"):
        given = given.__spotweld_lazy__()
    if type(given).__name__ == "PyCapsule":
        return term_of(Node.from_capsule(given))
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(given):
        return _from_scipy(given)
    if (pandas := sys.modules.get("pandas")) and isinstance(given, pandas.Series | pandas.Index):
        return Term(from_series(given, _node_of), (len(given),))
    if pandas and isinstance(given, pandas.api.extensions.ExtensionArray):
        return term(pandas.Series(given))
    if pandas and isinstance(given, pandas.DataFrame):
        columns = [from_column(name, series, _node_of) for name, series in given.items()]
        return Term(zipped(columns, list(map(str, given.columns))), (len(given),))
    if (duckdb := sys.modules.get("duckdb")) and isinstance(given, duckdb.DuckDBPyRelation):
        return term_of(from_relation(given))
    if hasattr(given, "__arrow_c_array__"):
        return term_of(_core.from_arrow_array(*given.__arrow_c_array__()))
    if hasattr(given, "__arrow_c_stream__"):
        return term_of(_core.from_arrow_stream(given.__arrow_c_stream__()))
    if hasattr(given, "__dlpack__"):
        return _from_dlpack(given)
    if (array := np.asarray(given)).dtype.kind != "O" or array.ndim:
        return _from_array(array)
    raise TypeMismatchError(f"lazy: takes no {type(given).__name__}; spotweld.register adds a type")
