"""Everyday work on arrays. One function serves NumPy, lazy arrays and, where it can trace that, JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.arrays import programs


@dataclass(frozen=True)
class Job:
    name: str
    inputs: str  # Their names in inputs.py.
    function: Callable[..., Any]
    numexpr: str | None = None  # Of the inputs x and y.
    polars: Callable[..., Any] | None = None  # Of a series for each input.
    only_moves: bool = False  # Whether it does so little arithmetic that memory sets its speed.


GREY = np.array([0.3, 0.6, 0.1], np.float32)

FLAT = (
    Job("axpy", "doubles positive", lambda x, y: 2.5 * x + y, "2.5 * x + y", only_moves=True),
    Job(
        "formula",
        "doubles positive",
        lambda x, y: np.exp(-x * x) * np.sin(y) + np.log(y),
        "exp(-x * x) * sin(y) + log(y)",
    ),
    Job("tanh", "singles", lambda x: np.tanh(x), "tanh(x)"),
    Job("power", "positive doubles", lambda x, y: x**y, "x**y"),
    Job(
        "where", "doubles positive", lambda x, y: np.where(x > 0, x, y), "where(x > 0, x, y)", only_moves=True
    ),
    Job("days", "seconds", lambda x: x // 86400, polars=lambda x: x // 86400, only_moves=True),
    Job("sum", "doubles", lambda x: x.sum(), polars=lambda x: x.sum(), only_moves=True),
    Job("dot", "doubles positive", lambda x, y: x @ y, only_moves=True),
    Job("std", "doubles", lambda x: x.std(), polars=lambda x: x.std(0)),
    Job("argmax", "singles", lambda x: x.argmax(), polars=lambda x: x.arg_max(), only_moves=True),
    Job("nanmax", "gappy", lambda x: np.nanmax(x), polars=lambda x: x.max(), only_moves=True),
    Job("mask", "doubles", lambda x: x[x > 0], polars=lambda x: x.filter(x > 0), only_moves=True),
    Job(
        "masked-sum",
        "doubles",
        lambda x: x[x > 0].sum(),
        polars=lambda x: x.filter(x > 0).sum(),
        only_moves=True,
    ),
    Job("gather", "doubles places", lambda x, at: x[at], polars=lambda x, at: x.gather(at)),
    Job("cumsum", "positive", lambda x: x.cumsum(), polars=lambda x: x.cum_sum(), only_moves=True),
    Job("diff", "doubles", lambda x: np.diff(x), only_moves=True),
    Job("sort", "doubles", lambda x: np.sort(x), polars=lambda x: x.sort()),
    Job("argsort", "doubles", lambda x: np.argsort(x), polars=lambda x: x.arg_sort()),
    Job("top-100", "doubles", lambda x: np.sort(x)[:100], polars=lambda x: x.bottom_k(100).sort()),
    Job("median", "doubles", lambda x: np.median(x), polars=lambda x: x.median()),
    Job("unique", "labels", lambda x: np.unique(x), polars=lambda x: x.unique().sort()),
    Job("histogram", "doubles", lambda x: np.histogram(x, 100, (-4, 4))[0]),
    Job(
        "searchsorted",
        "knots doubles",
        lambda knots, x: np.searchsorted(knots, x),
        polars=lambda knots, x: knots.search_sorted(x),
    ),
)

AXES = (
    Job("matrix-vector", "matrix line", lambda a, v: a @ v, only_moves=True),
    Job("vector-matrix", "line matrix", lambda v, a: v @ a, only_moves=True),
    Job("matrix-matrix", "square square'", lambda a, b: a @ b),
    Job("outer", "line line'", lambda u, v: np.outer(u, v), only_moves=True),
    Job("row-squares", "matrix", lambda a: (a * a).sum(1), "sum(x * x, axis=1)", only_moves=True),
    Job("column-sums", "matrix", lambda a: a.sum(0), only_moves=True),
    Job("column-maxima", "matrix32", lambda a: a.max(0), only_moves=True),
    Job("row-argmax", "matrix", lambda a: a.argmax(1), only_moves=True),
    Job("middle-sums", "cube", lambda c: c.sum(1), only_moves=True),
    Job("outer-means", "cube", lambda c: c.mean((0, 2)), only_moves=True),
    Job("standardise", "matrix", lambda a: (a - a.mean(0)) / a.std(0)),
    Job("broadcast", "matrix line", lambda a, v: a * v + 1, "x * y + 1", only_moves=True),
    Job("fortran", "fortran", lambda a: a * 2 + 1, "x * 2 + 1", only_moves=True),
    Job("transpose", "matrix", lambda a: a.T.copy(), only_moves=True),
    Job("symmetrise", "matrix", lambda a: a + a.T),
    Job(
        "stencil",
        "matrix",
        lambda u: 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]),
        only_moves=True,
    ),
    Job("roll", "matrix", lambda u: np.roll(u, 1, 0) + np.roll(u, -1, 1) - 2 * u, only_moves=True),
    Job("pad", "matrix", lambda a: np.pad(a, 2, "edge"), only_moves=True),
    Job("concatenate", "matrix matrix'", lambda a, b: np.concatenate([a, b], 1), only_moves=True),
    Job("downsample", "matrix", lambda a: a.reshape(len(a) // 4, 4, -1, 4).mean((1, 3)), only_moves=True),
    Job("take-columns", "matrix rows", lambda a, at: a[:, at], only_moves=True),
    Job("lengths", "points", lambda p: np.linalg.norm(p, axis=1), only_moves=True),
    Job("grey", "image", lambda image: image @ GREY),
    Job("nearest", "features centres", lambda x, c: ((x[:, None] - c) ** 2).sum(2).argmin(1)),
    Job("row-cumsum", "matrix", lambda a: a.cumsum(1), only_moves=True),
    Job("column-cumsum", "matrix", lambda a: a.cumsum(0), only_moves=True),
    Job("row-sort", "matrix", lambda a: np.sort(a, 1)),
    Job("column-medians", "matrix", lambda a: np.median(a, 0)),
)

PROGRAMS = (
    Job("heat", "small_cube", programs.heat),
    Job("jacobi", "square", programs.jacobi),
    Job("softmax", "matrix32", programs.softmax),
    Job("layer-norm", "matrix32 line32 line32'", programs.layer_norm),
    Job("k-means", "features", programs.k_means),
    Job("n-body", "bodies bodies' masses", programs.n_body),
    Job("mlp", "batch 32x64 64 64x64 64' 64x10 10", programs.mlp),
    Job("diffusion", "levels levels'", programs.diffusion),
)
