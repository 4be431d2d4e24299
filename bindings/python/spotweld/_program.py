"""Programs that are compiled once and called many times."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from . import _core
from ._compose import wrapped
from ._context import Context, Options, calling, context_for, takes_interrupts
from ._core import Node, Type
from ._interchange.inputs import term, typed
from ._lazy import Lazy, evaluate, restored, results_of
from ._pickling import Frozen, freeze
from ._terms import term_of
from .errors import TypeMismatchError


class Program:
    """What `compile` gives. Any thread may call it, and it pickles."""

    def __init__(self, core: _core.Program, context: Context, form: Lazy[Any]) -> None:
        """`form` stands for the result, and says how it is decoded."""
        self._core = core
        self._caller = _core.PlainCaller(core, takes_interrupts)
        self._context = context
        self._form = form
        self._gives_numbers = form._gives_numbers()
        self._names = core.names
        self._types = core.types

    @property
    def parameters(self) -> dict[str, str]:
        """Each one's name and type."""
        return dict(zip(self._names, map(str, self._types), strict=True))

    def __call__(self, /, *arguments: object, **named: object) -> Any:
        """Runs it. Arguments are anything that `lazy` takes, and numbers are converted if they fit."""
        if not named and (result := self._caller.run(arguments)) is not None:
            return result.plain_numbers() if self._gives_numbers else self._form._result(result, [])
        return self.run(self._in_order(arguments, named))

    def run(self, arguments: Sequence[object], **options: Unpack[Options]) -> Any:
        """A call with the options of `evaluate`."""
        nodes = self._nodes(arguments)
        context = context_for(options, self._context)
        data = [
            held
            for node, kind in zip(nodes, self._types, strict=True)
            if node.type.is_same(kind) and (held := node.data()) is not None
        ]
        if context is not self._context or len(data) < len(nodes):
            return evaluate(
                self._form._holding(self._core.apply(nodes)), **options | Options(context=context)
            )
        with calling(options) as call:
            result = self._core.run(data, call)
        return results_of([self._form], [result], options)[0]

    def apply(self, /, *arguments: object, **named: object) -> Any:
        """The result as a lazy value, which fuses with lazy arguments."""
        return self._form._holding(self._core.apply(self._nodes(self._in_order(arguments, named))))

    def explain(self, stage: str = "plan") -> str:
        """As `Lazy.explain`."""
        return self._core.explain(str(stage))

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}: {kind}" for name, kind in self.parameters.items())
        return f"<Program |{parameters}| -> {self._form.type}>"

    def __reduce__(self) -> tuple[Any, ...]:
        variables = _variables(self._names, self._types)
        frozen = freeze(self._core.apply(variables), variables)
        return _thawed, (
            self._names,
            [str(kind) for kind in self._types],
            frozen,
            self._context,
            self._form._form(),
        )

    def _in_order(self, arguments: Sequence[object], named: Mapping[str, object]) -> list[object]:
        rest = self._names[len(arguments) :]
        if set(named) != set(rest):
            raise TypeMismatchError(f"program: takes the arguments ({', '.join(self._names)}), each once")
        return [*arguments, *(named[name] for name in rest)]

    def _nodes(self, arguments: Sequence[object]) -> list[Node]:
        if len(arguments) != len(self._names):
            raise TypeMismatchError(f"program: takes {len(self._names)} arguments, not {len(arguments)}")
        return list(map(typed, self._names, arguments, self._types))


def _variables(names: Sequence[str], types: Sequence[Type]) -> list[Node]:
    return list(map(_core.parameter, names, types))


def _thawed(
    names: list[str], types: list[str], frozen: Frozen, context: Context, form: tuple[Any, ...]
) -> Program:
    variables = _variables(names, list(map(Type, types)))
    body = frozen.thaw(variables)
    return Program(context._core.compile(variables, body), context, restored(body, *form))


def compile(source: str | Callable[..., object], /, *types: str, **options: Unpack[Options]) -> Program:
    """A program from IR text, or from a function that is traced on lazy values of those types.

    >>> compile("|v: vec[i32]| map(v, |e| e + 1)")([1, 2])
    array([2, 3], dtype=int32)
    >>> compile(lambda v, k: (v * k).sum(), "vec[f64]", "f64")([1, 2], 10)
    np.float64(30.0)
    """
    context = context_for(options)
    if isinstance(source, str):
        if types:
            raise TypeMismatchError("compile: IR text states its own types")
        core = context._core.compile(source)
        return Program(core, context, wrapped(term_of(core.apply(_variables(core.names, core.types)))))
    try:
        inspect.signature(source).bind(*types)
    except TypeError as error:
        raise TypeMismatchError(
            f"compile: wants a function, and a type for each of its arguments: {error}"
        ) from None
    given = [
        name
        for name, one in inspect.signature(source).parameters.items()
        if one.kind <= one.POSITIONAL_OR_KEYWORD
    ]
    names = [given[i] if i < len(given) else f"argument{i}" for i in range(len(types))]
    variables = _variables(names, list(map(Type, types)))
    result = source(*(wrapped(term_of(variable)) for variable in variables))
    form = result if isinstance(result, Lazy) else wrapped(term(result))
    return Program(context._core.compile(variables, form._node), context, form)
