"""Fast-LLM's dataset files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import DTypeLike

from . import _core
from ._array import Array
from ._context import Options, calling, computed, context_for
from ._interchange.inputs import column, retyped_if_blank, with_numbers_of
from ._lazy import Lazy
from ._ranges import Ranges, rows_of_ranges
from ._results import as_list, decode
from ._terms import term_of
from ._types import AnyArray, integer, type_of
from .errors import FileError

LOSS_MASKING_SPANS = "loss_masking_spans"


@dataclass(frozen=True)
class DatasetMetadata:
    """Of a dataset, or of a run of its documents. Adding them blends them."""

    num_documents: int
    num_tokens: int
    num_ranges: dict[str, int]
    """For each section that is present."""

    def __add__(self, other: "DatasetMetadata") -> "DatasetMetadata":
        ranges = {
            name: self.num_ranges.get(name, 0) + other.num_ranges.get(name, 0)
            for name in self.num_ranges | other.num_ranges
        }
        return DatasetMetadata(
            self.num_documents + other.num_documents, self.num_tokens + other.num_tokens, ranges
        )


class Dataset:
    """A dataset file, mapped into memory. `open_dataset` gives one. It pickles as its path."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._stamp = _stamp_of(path)  # First, so that it is never that of a newer file than the one mapped.
        self._core = _core.open_dataset(path)
        self.path = Path(path).absolute()
        self.metadata = DatasetMetadata(*self._core.metadata())

    def __len__(self) -> int:
        return self.metadata.num_documents

    @property
    def tokens(self) -> Array:
        """A lazy row for each document."""
        rows = Array(self._core.tokens(), (len(self),))
        rows._recipe = getattr, (self, "tokens")
        return rows

    def get_document(self, index: int, begin: int, end: int) -> AnyArray:
        """The tokens `[begin, end)` of one document, which must have them."""
        return computed(self._core.get_document(*_window(index, begin, end))).numbers()

    def get_split(self, begin_index: int, end_index: int) -> DatasetMetadata:
        """The counts of the documents `[begin_index, end_index)`."""
        return DatasetMetadata(
            *self._core.get_split(integer("begin_index", begin_index), integer("end_index", end_index))
        )

    def section(self, name: str = LOSS_MASKING_SPANS) -> "RangeSection":
        """Also "chosen_spans" or "rejected_spans". One that the file lacks has no ranges in any document."""
        self._core.ranges(name)
        return RangeSection(self, name)

    def __repr__(self) -> str:
        return f"<Dataset {self.path}, {len(self)} documents>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.path, self._stamp)


def _stamp_of(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """What tells a file from one that later takes its place."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _reopened(path: Path, stamp: tuple[int, int] | None) -> Dataset:
    dataset = Dataset(path)
    if _stamp_of(path) != stamp:
        raise FileError(f"{path}: it has changed since the pickled dataset was opened; open it again")
    return dataset


@dataclass(frozen=True)
class RangeSection:
    """One section of a dataset's ranges."""

    dataset: Dataset
    name: str

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def ranges(self) -> Lazy[Ranges]:
        """Every document's."""
        return Array(self.dataset._core.ranges(self.name), (len(self),)).decoded_as(Ranges)

    def get_document(self, index: int, begin: int, end: int) -> list[tuple[int, int]]:
        """One document's ranges, cropped to `[begin, end)` as by `crop_ranges`."""
        return as_list(
            decode(computed(self.dataset._core.get_ranges(self.name, *_window(index, begin, end))))
        )

    def get_split(self, begin_index: int, end_index: int) -> dict[str, int]:
        """`num_documents` and `num_ranges` of the documents `[begin_index, end_index)`."""
        counts = self.dataset.get_split(begin_index, end_index)
        return {"num_documents": counts.num_documents, "num_ranges": counts.num_ranges.get(self.name, 0)}


def _window(index: int, begin: int, end: int) -> tuple[int, int, int]:
    return integer("index", index), integer("begin", begin), integer("end", end)


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Checks the file's structure, and reads no token and no range."""
    return Dataset(path)


def open_ranges(path: str | os.PathLike[str], section: str = LOSS_MASKING_SPANS) -> RangeSection:
    """One section of a dataset's ranges."""
    return Dataset(path).section(section)


def write_dataset(
    path: str | os.PathLike[str],
    tokens: Any,
    ranges: dict[str, Any] | None = None,
    *,
    dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> None:
    """Writes rows of tokens, and for each named section a row of ranges for each, whole or not at all."""
    rows = column("write_dataset", tokens)
    if not rows.type.element.is_vector:
        rows = retyped_if_blank(term_of(rows), "vec[i64]")
    if dtype is not None:
        rows = _core.apply("map", rows, lambda row: with_numbers_of("write_dataset", row, type_of(dtype)))
    sections = {name: rows_of_ranges(spans) for name, spans in (ranges or {}).items()}
    with calling(options) as call:
        _core.write_dataset(path, rows, sections, context_for(options)._core, call)
