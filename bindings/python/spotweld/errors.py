"""What Spotweld raises. Each error is an `Error`, and also the built-in exception, if one fits."""


class Error(Exception):
    """The base of Spotweld's errors. The message starts with the operation that failed."""

    position: int | None = None
    """The lowest offending position in the input, where the failure has one."""


class ProgramError(Error, ValueError):
    """Text that does not parse, or a misused name or builder."""


class TypeMismatchError(Error, TypeError):
    """An operand or an argument has the wrong type, or a function does not take lazy values."""


class InvalidValueError(Error, ValueError):
    """The types are right and the data is not."""


class OutOfRangeError(Error, IndexError):
    """An index or a position lies outside its bounds."""


class MissingKeyError(Error, KeyError):
    """A key or an id is absent."""

    __str__ = Exception.__str__  # KeyError's would quote the message.


class DivisionByZeroError(Error, ZeroDivisionError):
    """IR text divided an integer by zero."""


class NumberOverflowError(Error, OverflowError):
    """A number does not fit its type."""


class OutOfMemoryError(Error, MemoryError):
    """The memory limit was reached, or the system refused."""


class FileError(Error, OSError):
    """A file cannot be opened, read or written."""


class UnsupportedError(Error, ValueError):
    """A valid request that this build or this machine cannot serve."""


class InternalError(Error, RuntimeError):
    """A fault in Spotweld."""


class CancelledError(Error):
    """The call was stopped."""


class DeadlineExceededError(Error, TimeoutError):
    """The call took longer than its `timeout`."""


# In the order of C++'s `ErrorCode`.
_BY_CODE = (
    ProgramError,
    TypeMismatchError,
    InvalidValueError,
    OutOfRangeError,
    MissingKeyError,
    DivisionByZeroError,
    NumberOverflowError,
    OutOfMemoryError,
    FileError,
    UnsupportedError,
    InternalError,
    CancelledError,
    DeadlineExceededError,
)


def _from_core(code: int, message: str, position: int | None, cause: BaseException | None) -> BaseException:
    """What to raise for an error of C++'s. One that the user's own code raised comes back as itself."""
    if cause is not None:
        cause.add_note(message.partition(" was not fetched")[0])
        return cause
    error = _BY_CODE[code](message)
    error.position = position
    return error
