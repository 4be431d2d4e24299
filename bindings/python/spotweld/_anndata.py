"""Sparse matrices in zarr groups, as AnnData lays them out."""

import json
import os
from pathlib import Path
from typing import Any, Unpack

from . import _core
from ._array import Array
from ._context import Options, calling, context_for
from ._matrix import Matrix, as_matrix


def open_csr(path: str | os.PathLike[str]) -> Matrix:
    """A lazy matrix over a group such as "cells.zarr/X".

    Taking rows reads only their chunks. It pickles as its path.
    """
    folder = Path(path).absolute()
    node = _core.open_csr(folder)
    matrix = Matrix(node, tuple(json.loads(_core.group_attributes(folder))["shape"]))
    matrix._recipe = open_csr, (folder,)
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
    return Array(_core.obs_names(Path(store).absolute()), (None,))


def var_names(store: str | os.PathLike[str]) -> Array:
    """The names of their columns."""
    return Array(_core.var_names(Path(store).absolute()), (None,))
