"""The AnnData."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter, getitem
from pathlib import Path
from typing import Any, Literal, Unpack

from .. import _core
from .._array import Array
from .._context import Options, calling, context_for, current_context
from .._core import AnnData as Core
from .._interchange.inputs import array_term
from .._lazy import Lazy
from .._remote import location
from .._types import choice, integer
from ..errors import InvalidValueError, OutOfRangeError, TypeMismatchError
from .elements import AnnArray, Members, decoded, encoded

_Path = str | os.PathLike[str]
_Recipe = tuple[Callable[..., Any], tuple[Any, ...]]

_MAPPINGS = ("layers", "obsm", "varm", "obsp", "varp", "uns")


class AnnData:
    """A lazy matrix of cells by genes, and what is known of each. It never changes.

    `open_anndata` opens one. This makes one of a matrix and the parts that `replace` takes.
    """

    _core: Core
    _recipe: _Recipe
    """A call that gives it again, by which it is pickled."""

    def __init__(self, X: Any, **parts: Any) -> None:
        matrix = encoded(X)
        if len(matrix.shape) != 2:
            raise TypeMismatchError(f"AnnData: X must have 2 axes, not {len(matrix.shape)}")
        self._core = _changed(Core.blank(*matrix.shape).replace("X", matrix), parts)
        self._recipe = _made, (X, parts)

    @classmethod
    def _of(cls, core: Core, recipe: _Recipe) -> "AnnData":
        made = object.__new__(cls)
        made._core, made._recipe = core, recipe
        return made

    def _part(self, name: str) -> Any:
        return decoded(self._core.part(name))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of cells and of genes."""
        return self._core.shape

    @property
    def n_obs(self) -> int:
        """The number of cells."""
        return self.shape[0]

    @property
    def n_vars(self) -> int:
        """The number of genes."""
        return self.shape[1]

    @property
    def X(self) -> Any:
        """A `Matrix` if it is sparse, an `Array` if it is dense, or None."""
        return self._part("X")

    @property
    def obs(self) -> AnnArray:
        """A table with a row for each cell."""
        table: AnnArray = self._part("obs")
        return table

    @property
    def var(self) -> AnnArray:
        """A table with a row for each gene."""
        table: AnnArray = self._part("var")
        return table

    @property
    def obs_names(self) -> Array:
        """The cells' names."""
        return Array(self._core.part("obs").index(), self.shape[:1])

    @property
    def var_names(self) -> Array:
        """The genes' names."""
        return Array(self._core.part("var").index(), self.shape[1:])

    @property
    def layers(self) -> Members:
        """Other matrices with the shape of X."""
        return Members(self._core.part("layers"))

    @property
    def obsm(self) -> Members:
        """Arrays, matrices and tables with a row for each cell."""
        return Members(self._core.part("obsm"))

    @property
    def varm(self) -> Members:
        """The same for each gene."""
        return Members(self._core.part("varm"))

    @property
    def obsp(self) -> Members:
        """Matrices of cells by cells."""
        return Members(self._core.part("obsp"))

    @property
    def varp(self) -> Members:
        """Matrices of genes by genes."""
        return Members(self._core.part("varp"))

    @property
    def uns(self) -> Members:
        """Anything else, in mappings of any depth."""
        return Members(self._core.part("uns"))

    @property
    def raw(self) -> "AnnData | None":
        """Another X, var and varm for the same cells, if there is one."""
        raw = self._core.raw()
        return None if raw is None else AnnData._of(raw, (attrgetter("raw"), (self,)))

    def categories(self, column: str, table: Literal["obs", "var"] = "obs") -> Array:
        """Those of a categorical column, in their order."""
        values: Array = decoded(self._core.part(table).at(column).categories())
        return values

    def codes(self, column: str, table: Literal["obs", "var"] = "obs") -> Array:
        """Each row's position among those, or -1 for null."""
        element = self._core.part(table).at(column)
        return Array(element.codes(), tuple(element.shape))

    def __len__(self) -> int:
        return self.n_obs

    def __iter__(self) -> Any:
        raise TypeMismatchError("an AnnData cannot be looped over; CellLoader gives its cells in batches")

    def __getitem__(self, key: Any) -> "AnnData":
        """Cells, or (cells, genes), each a slice, a mask, positions or names. It evaluates the key."""
        given = key if isinstance(key, tuple) else (key,)
        if len(given) > 2:
            raise OutOfRangeError(f"index: an AnnData has 2 axes, not {len(given)}")
        keys = tuple(part.persist() if isinstance(part, Lazy) else part for part in given)
        cells, genes, *_ = (*map(_key, keys), _key(...), _key(...))
        with calling({}) as call:
            chosen = self._core.select(cells, genes, current_context()._core, call)
        return AnnData._of(chosen, (getitem, (self, keys)))

    def replace(self, **parts: Any) -> "AnnData":
        """With another X, layers, obs, var, obsm, varm, obsp, varp, uns, raw, obs_names or var_names.

        A dict adds or replaces the members that it names, and leaves the others. None removes.
        """
        return AnnData._of(_changed(self._core, parts), (_replaced, (self, parts)))

    def __reduce__(self) -> _Recipe:
        return self._recipe

    def __repr__(self) -> str:
        lines = [f"<lazy AnnData of {self.n_obs} cells by {self.n_vars} genes>"]
        parts = self._core.parts()
        for part in filter(parts.contains, ("obs", "var", *_MAPPINGS)):
            if names := self._core.part(part).names():
                lines.append(f"  {part}: {', '.join(map(repr, names))}")
        return "\n".join(lines + ["  raw"] * parts.contains("raw"))


def _key(part: Any) -> _core.Slice | _core.Node:
    if part is ...:
        return _core.Slice(None, None, 1)
    if isinstance(part, slice):
        start, stop = (
            None if one is None else integer("a slice's bound", one) for one in (part.start, part.stop)
        )
        return _core.Slice(start, stop, 1 if part.step is None else integer("a slice's step", part.step))
    found = array_term(part)
    if len(found.shape) > 1:
        raise TypeMismatchError(f"index: an AnnData takes keys of one axis, not {len(found.shape)}")
    return found.node


def _changed(core: Core, parts: Mapping[str, Any]) -> Core:
    pandas = sys.modules.get("pandas")
    for part, given in parts.items():
        if isinstance(given, AnnData):
            core = core.replace(part, given._core.parts())
        elif isinstance(given, Mapping):
            for name, member in given.items():
                core = core.replace_member(part, str(name), encoded(member))
        else:
            core = core.replace(part, element := encoded(given))
            is_frame = pandas is not None and isinstance(given, pandas.DataFrame) and part in ("obs", "var")
            if is_frame and given.index.dtype.kind not in "iu" and f"{part}_names" not in parts:
                core = core.replace(f"{part}_names", element)
    return core


def _made(matrix: Any, parts: dict[str, Any]) -> AnnData:
    return AnnData(matrix, **parts)


def _replaced(cells: AnnData, parts: dict[str, Any]) -> AnnData:
    return cells.replace(**parts)


def _stamp(path: _Path) -> tuple[int, int] | None:
    status = Path(path).stat() if Path(path).is_file() else None
    return status and (status.st_size, status.st_mtime_ns)


class _Versions:
    """Pickles as those of the zarr arrays that an AnnData reads, which are found only then."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def __reduce__(self) -> _Recipe:
        versions = _core.store_versions(self._core.inputs())
        if versions is None:
            raise InvalidValueError("pickle: the store has changed since this AnnData was opened")
        return list, (versions,)


def _reopened(path: _Path, sample: str | None, stamp: object, versions: list[list[int]]) -> AnnData:
    cells = open_anndata(path, sample=sample)
    if _stamp(path) != stamp:
        raise InvalidValueError(f"{path}: the file has changed since it was opened")
    _core.require_store_versions(cells._core.inputs(), versions)
    return cells


def open_anndata(path: _Path, *, sample: str | None = None) -> AnnData:
    """An .h5ad file, a zarr store (a folder, a zip file or a URL), a 10x .h5 file, or a 10x folder or prefix.

    It means the data as they are now, and reads them only when they are evaluated. `sample` is the prefix of
    one sample in a 10x folder, or a genome of an old 10x .h5 file.
    """
    stamp = _stamp(path)
    with calling({}) as call:
        core = _core.open_anndata(path, sample, current_context()._core, call)
    return AnnData._of(core, (_reopened, (location(path), sample, stamp, _Versions(core))))


def _core_of(operation: str, cells: object) -> Core:
    if not isinstance(cells, AnnData):
        kind = f"{type(cells).__module__.partition('.')[0]}.{type(cells).__name__}"
        raise TypeMismatchError(f"{operation}: takes a spotweld.AnnData, not {kind}")
    return cells._core


def write_anndata(
    path: _Path,
    cells: AnnData,
    *,
    compressor: Literal["none", "gzip", "zstd", "zlib", "blosc"] | None = None,
    level: int | None = None,
    format: int | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> None:
    """Writes every part to a path that ends in .h5ad or .zarr, some rows at a time, and whole or not at all.

    By default an .h5ad has no compressor, and takes only gzip. A zarr store has Blosc, and `format` 2.
    """
    chosen = None if compressor is None else choice("compressor", compressor, _core.Compressor.__members__)
    with calling(options) as call:
        _core.write_anndata(
            path,
            _core_of("write_anndata", cells),
            chosen,
            None if level is None else integer("level", level, -(2**31), 2**31 - 1),
            None if format is None else integer("format", format, 2, 3),
            bool(overwrite),
            context_for(options)._core,
            call,
        )


def concat_anndata(
    datasets: Sequence[AnnData] | Mapping[str, AnnData],
    join: Literal["inner", "outer"] = "inner",
    label: str | None = None,
    index_unique: str | None = None,
) -> AnnData:
    """The cells of all, end to end, with the genes that all have, or that any has.

    The keys of a dict, or else "0", "1" and so on, fill a new column `label`. With `index_unique`, each
    cell's name goes on with that and then its key.
    """
    keys = [str(key) for key in datasets] if isinstance(datasets, Mapping) else []
    cores = [
        _core_of("concat_anndata", one)
        for one in (datasets.values() if isinstance(datasets, Mapping) else datasets)
    ]
    is_outer = choice("join", join, {"inner": False, "outer": True})
    with calling({}) as call:
        core = _core.concat_anndata(cores, is_outer, label, keys, index_unique, current_context()._core, call)
    return AnnData._of(core, (concat_anndata, (datasets, join, label, index_unique)))
