"""Sparse matrices in zarr groups, as AnnData lays them out."""

import json
import os
from typing import Any, Unpack

from .. import _core
from .._array import Array
from .._context import Options, calling, context_for
from .._matrix import Matrix, as_matrix
from .._remote import location


def open_csr(path: str | os.PathLike[str]) -> Matrix:
    """A lazy matrix over a group such as "cells.zarr/X".

    It means the matrix as it is now. Taking rows reads only their chunks. It pickles as its path.
    """
    while True:  # Another writer may replace the matrix between the two calls.
        with calling({}) as call:
            attributes = _core.group_attributes(path, call)
            node = _core.open_csr(path, call)
            if _core.group_attributes(path, call) == attributes:
                break
    matrix = Matrix(node, tuple(json.loads(attributes)["shape"]))
    matrix._recipe = open_csr, (location(path),)
    return matrix


def write_csr(
    path: str | os.PathLike[str], matrix: Any, *, overwrite: bool = False, **options: Unpack[Options]
) -> None:
    """Writes a matrix as such a group, some rows at a time, and whole or not at all."""
    with calling(options) as call:
        _core.write_csr(
            path, as_matrix("write_csr", matrix)._node, bool(overwrite), context_for(options)._core, call
        )


def obs_names(store: str | os.PathLike[str]) -> Array:
    """The names of the rows of an AnnData store's matrices."""
    with calling({}) as call:
        return Array(_core.obs_names(store, call), (None,))


def var_names(store: str | os.PathLike[str]) -> Array:
    """The names of their columns."""
    with calling({}) as call:
        return Array(_core.var_names(store, call), (None,))
