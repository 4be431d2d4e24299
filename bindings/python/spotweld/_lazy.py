"""What every lazy value can do, and evaluating several together."""

import builtins
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar, Unpack, overload

from . import _core
from ._codecs import decoder
from ._context import Options, calling, computed, context_for
from ._core import Node, Value
from ._drawing import as_html
from ._pickling import Frozen, freeze
from ._results import decode, unshared
from ._terms import Term
from ._types import NAN_ORIGIN, AnyArray, Shape
from .errors import TypeMismatchError

_T = TypeVar("_T")
_U = TypeVar("_U")
_T_co = TypeVar("_T_co", covariant=True)


class Lazy(Generic[_T_co]):
    """A value that is not computed yet.

    It keeps its inputs alive, and reads them only when it is evaluated.
    """

    _decoded_as: type | None = None
    _recipe: tuple[Callable[..., Any], tuple[Any, ...]] | None = None
    """A call that gives this value again, for one that is pickled by its path."""

    def __init__(self, node: Node, shape: Shape = ()) -> None:
        self._value = Term(node, shape)

    @property
    def _term(self) -> Term:
        return self._value

    @property
    def _node(self) -> Node:
        return self._term.node

    @property
    def _shape(self) -> Shape:
        return self._value.shape

    @property
    def type(self) -> str:
        """Its type in the IR, such as "vec[f64?]"."""
        return str(self._term.type)

    def evaluate(self, **options: Unpack[Options]) -> _T_co:
        """Computes the value. `spotweld.evaluate` lists the options."""
        return evaluate(self, **options)

    def persist(self, **options: Unpack[Options]) -> Self:
        """Computes the value, and gives a lazy one that holds the result, on the device that made it."""
        with calling(options) as call:
            call.keep_on_gpu = True
            (value,) = context_for(options)._core.evaluate([self._node], call)
        if self._gives_nans(value):
            value = _core.with_origin_on_floats(value, NAN_ORIGIN)
        return self._holding(Node(value.as_input()), self._shape_of(value))

    def decoded_as(self, cls: builtins.type[_U]) -> "Lazy[_U]":
        """The same value, which evaluates to an object of a class that has been registered."""
        decoder(cls)
        twin: Lazy[Any] = self._holding(self._node)
        twin._decoded_as = cls
        return twin

    def explain(self, stage: str = "plan", **options: Unpack[Options]) -> str:
        """The program at one stage: ir, optimized, plan, kernel, llvm, asm, cuda, ptx or dot."""
        return context_for(options)._core.explain(self._node, str(stage))

    def __spotweld_lazy__(self) -> object:
        """A capsule named "spotweld::AnyLazy", for a C++ library."""
        return self._node.to_capsule()

    def __repr__(self) -> str:
        kind = self.type if len(self.type) <= 60 else self.type[:57] + "..."
        return f"<lazy {type(self).__name__} {kind}{f', shape {self._shape}' if self._shape else ''}>"

    def _repr_html_(self) -> str | None:
        return as_html(repr(self), self.explain("dot"), self.explain("ir"))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._recipe is None:
            return _thawed, (freeze(self._node), self._form())
        versions = _core.store_versions(self._node)
        if versions is None:  # The path no longer leads to this data.
            return self.persist().__reduce__()
        return _reopened, (*self._recipe, versions)

    def _form(self) -> tuple[Any, ...]:
        """All but the node, as `restored` takes it."""
        return type(self), self._shape, self._decoded_as

    def _holding(self, node: Node, shape: Shape | None = None) -> Self:
        cls, own, decoded_as = self._form()
        twin: Self = restored(node, cls, own if shape is None else shape, decoded_as)
        return twin

    def _shape_of(self, value: Value) -> Shape:
        """The shape, now that the value tells what was unknown."""
        return self._shape

    def _evaluated(self) -> Node:
        """The node whose value `_decode` takes."""
        return self._node

    def _decode(self, value: Value) -> Any:
        numbers = value.plain_numbers()
        return decode(value, self._gives_nans(value)) if numbers is None else numbers

    def _gives_numbers(self) -> bool:
        """Whether `Value.plain_numbers` does all that `_result` would."""
        term = self._term
        return self._decoded_as is None and len(term.shape) < 2 and term.plain_kind >= 0

    def _result(self, value: Value, seen: list[AnyArray]) -> Any:
        """What the user gets. It shares no memory with the arrays that were `seen` before, and joins them."""
        plain = unshared(self._decode(value), seen)
        return plain if self._decoded_as is None else decoder(self._decoded_as)(plain)

    def _gives_nans(self, value: Value) -> bool:
        """Whether null floats go back as the NaNs that pandas gave."""
        return "?" in str(value.type) and _core.reads_origin(self._node, NAN_ORIGIN)


def restored(node: Node, cls: type[Lazy[Any]], shape: Shape, decoded_as: type | None) -> Any:
    value = cls(node, shape)
    value._decoded_as = decoded_as
    return value


def _thawed(frozen: Frozen, form: tuple[Any, ...]) -> Any:
    return restored(frozen.thaw(), *form)


def _reopened(function: Callable[..., Any], arguments: tuple[Any, ...], versions: list[list[int]]) -> Any:
    value = function(*arguments)
    _core.require_store_versions(value._node, versions)
    return value


def results_of(values: Sequence[Lazy[Any]], data: Sequence[Value], options: Options) -> list[Any]:
    start = time.perf_counter()
    seen: list[AnyArray] = []
    results = [value._result(own, seen) for value, own in zip(values, data, strict=True)]
    if (profile := options.get("profile")) is not None:
        profile.decode_seconds += time.perf_counter() - start
    return results


@overload
def evaluate(value: Lazy[_T], /, **options: Unpack[Options]) -> _T: ...
@overload
def evaluate(first: Lazy[_T], second: Lazy[_U], /, **options: Unpack[Options]) -> tuple[_T, _U]: ...
@overload
def evaluate(*values: Lazy[Any], **options: Unpack[Options]) -> Any: ...
def evaluate(*values: Lazy[Any], **options: Unpack[Options]) -> Any:
    """Computes values together, so that what they share runs once. Several give a tuple.

    Other threads run meanwhile, and Ctrl-C stops it. The options are those of a `Context`, and:

    context: the one to use, in place of the current one.
    timeout: seconds after which it raises `DeadlineExceededError`.
    progress: True for a bar on standard error, or a function of a `Progress`, which may raise to stop.
    profile: a `Profile` to fill in.
    """
    for value in values:
        if not isinstance(value, Lazy):
            raise TypeMismatchError(f"evaluate: takes lazy values, not a {type(value).__name__}")
    if len(values) == 1 and not options:
        return values[0]._result(computed(values[0]._evaluated()), [])
    context = context_for(options)
    with calling(options) as call:
        data = context._core.evaluate([value._evaluated() for value in values], call)
    results = results_of(values, data, options)
    return results[0] if len(results) == 1 else tuple(results)
