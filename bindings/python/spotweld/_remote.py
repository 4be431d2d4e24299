"""How stores at URLs are reached."""

import os
from pathlib import Path
from typing import TypedDict, Unpack

from . import _core
from .errors import TypeMismatchError


class RemoteOptions(TypedDict, total=False):
    """What `set_remote_options` takes."""

    access_key_id: str
    secret_access_key: str
    session_token: str
    region: str
    endpoint: str
    anonymous: bool
    headers: dict[str, str]
    query: str
    ca_bundle: str
    timeout: float
    retries: int
    requests: int


def set_remote_options(prefix: str, **options: Unpack[RemoteOptions]) -> None:
    """Sets how this process reaches the URL `prefix`, and all under it. With no options, it removes those.

    The longest prefix wins, and what it leaves out comes from the environment. Pickles carry none of them.
    """
    given = _core.RemoteOptions()
    for name, value in options.items():
        if name not in RemoteOptions.__annotations__:
            known = ", ".join(RemoteOptions.__annotations__)
            raise TypeMismatchError(f"set_remote_options: there is no option {name!r}; there are {known}")
        try:
            setattr(given, name, os.fspath(value) if isinstance(value, os.PathLike) else value)
        except TypeError:
            wanted = RemoteOptions.__annotations__[name].__name__
            raise TypeMismatchError(f"set_remote_options: {name} must be of type {wanted}") from None
    _core.set_remote_options(prefix, given if options else None)


def location(path: str | os.PathLike[str]) -> str | Path:
    """The same place, by a path that outlasts a change of the working folder. A URL stays a string."""
    return os.fspath(path) if _core.is_url(path) else Path(path).absolute()
