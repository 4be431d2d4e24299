"""Everyday work on a matrix of counts, as each library's users would write it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.library import Array

FULL_ROWS = 40_000
COLUMNS = 20_000
PER_ROW = 300
WIDTH = 32  # Of the dense matrices.
GROUPS = 20


def make_counts(rows: int, per_row: int, seed: int = 0) -> Any:
    """A canonical matrix of float32, whose rows have about `per_row` entries."""
    import scipy.sparse

    random = np.random.default_rng(seed)
    cells = np.cumsum(random.geometric(per_row / COLUMNS, rows * per_row))
    cells = cells[cells < rows * COLUMNS]
    indptr = np.searchsorted(cells, np.arange(rows + 1) * COLUMNS).astype("i4")
    counts = random.geometric(0.5, len(cells)).astype("f4")
    return scipy.sparse.csr_array((counts, (cells % COLUMNS).astype("i4"), indptr), (rows, COLUMNS))


@dataclass(frozen=True)
class Operands:
    """Dense inputs. Those that are called `per_row` or `tall` have an element or a row for each row."""

    per_column: Array
    per_row: Array
    wide: Array
    tall: Array
    labels: Array
    rows: Array
    mask: Array
    columns: Array


def make_operands(rows: int) -> Operands:
    random = np.random.default_rng(1)
    return Operands(
        per_column=random.random(COLUMNS, "f4"),
        per_row=random.random(rows, "f4"),
        wide=random.random((COLUMNS, WIDTH), "f4"),
        tall=random.random((rows, WIDTH), "f4"),
        labels=np.arange(rows) % GROUPS,
        rows=random.permutation(rows)[: rows // 4 + 1],
        mask=random.random(rows) < 0.8,
        columns=np.sort(random.permutation(COLUMNS)[: COLUMNS // 10]),
    )


@dataclass(frozen=True)
class Job:
    """Each function takes its library's module, its matrix and the `Operands`."""

    name: str
    ours: Callable[[Any, Any, Operands], Any]
    scipy: Callable[[Any, Any, Operands], Any]
    is_by_columns: bool = False  # Whether the matrix is stored as CSC.


def _alike(name: str, function: Callable[[Any, Any, Operands], Any], is_by_columns: bool = False) -> Job:
    return Job(name, function, function, is_by_columns)


def _normalized(sparse: Any, m: Any, _: Operands) -> Any:
    factors = 1e4 / np.maximum(m.sum(1), 1)
    return sparse.csr_array((m.data * np.repeat(factors, np.diff(m.indptr)), m.indices, m.indptr), m.shape)


def _group_sums(sparse: Any, m: Any, given: Operands) -> Any:
    rows = np.arange(m.shape[0], dtype="i4")
    members = sparse.csr_array((np.ones(len(rows), "f4"), (given.labels.astype("i4"), rows)))
    return (members @ m).toarray()


def _column_scaled(sparse: Any, m: Any, given: Operands) -> Any:
    return sparse.csr_array((m.data * given.per_column[m.indices], m.indices, m.indptr), m.shape)


JOBS = (
    _alike("row-sums", lambda _, m, __: m.sum(1)),
    _alike("column-sums", lambda _, m, __: m.sum(0)),
    _alike("column-means", lambda _, m, __: m.mean(0)),
    Job("column-variances", lambda _, m, __: m.var(0), lambda _, m, __: m.power(2).mean(0) - m.mean(0) ** 2),
    Job("row-maxima", lambda _, m, __: m.max(1), lambda _, m, __: m.max(1).toarray()),
    Job("column-maxima", lambda _, m, __: m.max(0), lambda _, m, __: m.max(0).toarray()),
    _alike("column-counts", lambda _, m, __: m.count_nonzero(0)),
    Job("group-sums", lambda _, m, given: list(m.group_by(given.labels).sum())[1], _group_sums),
    _alike("times-vector", lambda _, m, given: m @ given.per_column),
    _alike("transpose-times-vector", lambda _, m, given: m.T @ given.per_row),
    _alike("times-dense", lambda _, m, given: m @ given.wide),
    _alike("transpose-times-dense", lambda _, m, given: m.T @ given.tall),
    Job("log1p", lambda _, m, __: np.log1p(m), lambda _, m, __: m.log1p()),
    _alike("times-number", lambda _, m, __: m * 2),
    Job("normalize-rows", lambda _, m, __: m.normalize_rows(1e4), _normalized),
    Job("scale-columns", lambda _, m, given: m * given.per_column, _column_scaled),
    _alike("pick-rows", lambda _, m, given: m[given.rows]),
    _alike("mask-rows", lambda _, m, given: m[given.mask]),
    _alike("pick-columns", lambda _, m, given: m[:, given.columns]),
    _alike("slice-columns", lambda _, m, __: m[:, 1000:11_000]),
    _alike("stack", lambda library, m, _: library.vstack([m, m])),
    Job("transpose", lambda _, m, __: m.T, lambda _, m, __: m.T.tocsr()),
    _alike("csc-row-sums", lambda _, m, __: m.sum(1), is_by_columns=True),
    _alike("csc-times-dense", lambda _, m, given: m @ given.wide, is_by_columns=True),
)
