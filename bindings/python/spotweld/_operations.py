"""Any operation, by its name."""

from typing import Any, NamedTuple

from . import _core
from ._array import traced
from ._compose import wrapped
from ._interchange.inputs import term
from ._terms import nested, term_of


class OperationInfo(NamedTuple):
    """What the reference page says of an operation."""

    group: str
    name: str
    signature: str
    summary: str
    sql_names: list[str]
    """Of the SQL functions that call it, without their prefix."""


def operations() -> list[OperationInfo]:
    """Every operation that `apply` and IR text can call."""
    return [OperationInfo(*fields) for fields in _core.operations()]


def apply(operation: str, /, *arguments: object, **named: object) -> Any:
    """A lazy value from the operation of that name, with the types and the rules of IR text.

    An argument is anything that `lazy` takes, or a function, which is traced. An option or a combiner is a
    number or a string. Keywords are the parameters' names.

    >>> apply("reindex", [30, 10], [10, 20, 30], missing="drop").evaluate()
    array([1, 0])
    """

    def passed(argument: object) -> Any:
        return traced(argument) if callable(argument) else nested(term(argument))

    keywords = {name: passed(argument) for name, argument in named.items()}
    return wrapped(term_of(_core.apply(operation, *map(passed, arguments), **keywords)))
