"""Where and how programs run."""

import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from numbers import Real
from typing import Any, Self, TypedDict, Unpack

from . import _core
from ._reports import Profile, Progress, ProgressBar
from .errors import TypeMismatchError


class Settings(TypedDict, total=False):
    """What a `Context` holds. None is the default."""

    device: str | None
    threads: int | None
    memory_limit: int | str | None
    spill_folder: str | os.PathLike[str] | None
    spill_limit: int | str | None
    passes: Sequence[str] | None
    dump_folder: str | os.PathLike[str] | None


class Options(Settings, total=False):
    """What a call that evaluates takes. Settings take the place of the context's."""

    context: "Context | None"
    timeout: float | None
    progress: bool | Callable[[Progress], object] | None
    profile: Profile | None


def _by_name(options: Mapping[str, Any], known: frozenset[str]) -> dict[str, str]:
    """The settings among `options`, under the names that C++ knows."""
    if unknown := options.keys() - known:
        raise TypeMismatchError(f"there is no option {min(unknown)!r}; there are {', '.join(sorted(known))}")
    named = {
        name: str(options[option])
        for option, name in (
            ("device", "spotweld.device"),
            ("threads", "weld.threads"),
            ("memory_limit", "weld.memory.limit"),
            ("spill_limit", "spotweld.spill.limit"),
        )
        if options.get(option) is not None
    }
    if (passes := options.get("passes")) is not None:
        named["weld.optimization.passes"] = passes if isinstance(passes, str) else ",".join(passes)
    if (folder := options.get("dump_folder")) is not None:
        named |= {"weld.compile.dumpCode": "true", "weld.compile.dumpCodeDir": os.fspath(folder)}
    if (folder := options.get("spill_folder")) is not None:
        named["spotweld.spill.dir"] = os.fspath(folder)
    return named


class Context:
    """Settings, and a cache of compiled code. Any thread may use it.

    `device` is "cpu", "cuda", "auto" or "interpreter". `memory_limit` is in bytes, or like "4GB". What does
    not fit it goes to `spill_folder`, up to `spill_limit`. `named` takes any setting by its name, such as
    "weld.threads". Inside `with context:` it is the default.
    """

    def __init__(self, named: Mapping[str, object] | None = None, /, **settings: Unpack[Settings]) -> None:
        texts = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in (named or {}).items()
        }
        self._named = texts | _by_name(settings, Settings.__optional_keys__)
        self._core = _core.Context(self._named)

    def statistics(self) -> dict[str, float]:
        """Counts of what has been planned, compiled and launched, and of the bytes held and spilled."""
        return self._core.statistics()

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (frozenset(self._named.items()),)

    def __repr__(self) -> str:
        return f"Context({self._named})"


_entered: ContextVar[tuple[Context, ...]] = ContextVar("spotweld contexts", default=())
_NO_SETTINGS: frozenset[tuple[str, str]] = frozenset()


@lru_cache(maxsize=32)
def _shared(named: frozenset[tuple[str, str]]) -> Context:
    return Context(dict(named))


def current_context() -> Context:
    """That of the innermost `with`, or else the default one."""
    entered = _entered.get()
    return entered[-1] if entered else _shared(_NO_SETTINGS)


def context_for(options: Mapping[str, Any], default: Context | None = None) -> Context:
    if not options:
        return default or current_context()
    context = options.get("context") or default or current_context()
    if not isinstance(context, Context):
        raise TypeMismatchError(f"context must be a Context, not a {type(context).__name__}")
    named = context._named | _by_name(options, Options.__optional_keys__)
    return context if named == context._named else _shared(frozenset(named.items()))


# `signal.getsignal` also tries to make an enum of the handler, which takes longer than a small call.
_handler_of = importlib.import_module("_signal").getsignal


def takes_interrupts() -> bool:
    """Whether Ctrl-C would stop Python in this thread."""
    return (
        _handler_of(signal.SIGINT) is signal.default_int_handler
        and threading.get_ident() == threading.main_thread().ident
    )


@contextmanager
def calling(options: Options) -> Iterator[_core.Call]:
    """One call into the runtime, which Ctrl-C stops if it would stop Python."""
    call = _core.Call()
    call.takes_interrupts = takes_interrupts()
    timeout: object = options.get("timeout")
    if timeout is not None and not isinstance(timeout, Real):
        raise TypeMismatchError(f"timeout must be a number of seconds, not a {type(timeout).__name__}")
    call.timeout = None if timeout is None else float(timeout)
    profile = options.get("profile")
    call.is_profiled = profile is not None
    progress = options.get("progress")
    bar = ProgressBar()
    if progress:
        report = progress if callable(progress) else bar.show
        call.report = lambda *figures: report(Progress(*figures))
    try:
        yield call
    finally:
        bar.clear()
    if profile is not None:
        profile._take(call.profile)


def computed(node: _core.Node, *, keep_chunks: bool = False) -> _core.Value:
    """In the current context."""
    return current_context()._core.evaluate_plainly(node, takes_interrupts(), keep_chunks)
