"""Rows as a user of numba writes them. Each has the name of its row."""

from typing import Any

import numba
import numpy as np
from numba import prange


def compiled(name: str) -> Any:
    """None if the row has no loop here."""
    function = globals().get(name.replace("-", "_"))
    return function and numba.njit(parallel=True, fastmath={"reassoc", "contract"}, cache=False)(function)


def flat_axpy(x: Any, y: Any) -> Any:
    return 2.5 * x + y


def flat_formula(x: Any, y: Any) -> Any:
    return np.exp(-x * x) * np.sin(y) + np.log(y)


def flat_masked_sum(x: Any) -> Any:
    total = 0.0
    for i in prange(len(x)):
        total += x[i] if x[i] > 0 else 0.0
    return total


def flat_dot(x: Any, y: Any) -> Any:
    total = 0.0
    for i in prange(len(x)):
        total += x[i] * y[i]
    return total


def flat_days(x: Any) -> Any:
    return x // 86400


def flat_gather(x: Any, places: Any) -> Any:
    out = np.empty(len(places))
    for i in prange(len(places)):
        out[i] = x[places[i]]
    return out


def axes_row_squares(a: Any) -> Any:
    out = np.empty(len(a))
    for i in prange(len(a)):
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j] * a[i, j]
        out[i] = total
    return out


def axes_column_sums(a: Any) -> Any:
    parts = np.zeros((16, a.shape[1]))
    for part in prange(16):
        for i in range(part * len(a) // 16, (part + 1) * len(a) // 16):
            for j in range(a.shape[1]):
                parts[part, j] += a[i, j]
    return parts.sum(0)


def axes_transpose(a: Any) -> Any:
    out = np.empty(a.shape[::-1])
    for block in prange((len(out) + 31) // 32):
        for j in range(len(a)):
            for i in range(32 * block, min(32 * block + 32, len(out))):
                out[i, j] = a[j, i]
    return out


def axes_stencil(u: Any) -> Any:
    out = np.empty((len(u) - 2, u.shape[1] - 2))
    for i in prange(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = 0.25 * (u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2])
    return out


def axes_lengths(p: Any) -> Any:
    out = np.empty(len(p))
    for i in prange(len(p)):
        out[i] = np.sqrt(p[i, 0] ** 2 + p[i, 1] ** 2 + p[i, 2] ** 2)
    return out


def axes_grey(image: Any) -> Any:
    out = np.empty(image.shape[:2], np.float32)
    red, green, blue = np.float32(0.3), np.float32(0.6), np.float32(0.1)
    for i in prange(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = red * image[i, j, 0] + green * image[i, j, 1] + blue * image[i, j, 2]
    return out


def axes_nearest(x: Any, centres: Any) -> Any:
    out = np.zeros(len(x), np.int64)
    for i in prange(len(x)):
        least = np.inf
        for k in range(len(centres)):
            distance = 0.0
            for j in range(x.shape[1]):
                distance += (x[i, j] - centres[k, j]) ** 2
            if distance < least:
                least, out[i] = distance, k
    return out


def axes_row_cumsum(a: Any) -> Any:
    out = np.empty(a.shape)
    for i in prange(len(a)):
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j]
            out[i, j] = total
    return out
