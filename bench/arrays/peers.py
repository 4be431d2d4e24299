"""A job as each peer runs it. What a peer compiles or converts beforehand is not timed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import sched_getaffinity
from types import FunctionType
from typing import Any

import numpy as np

from bench.arrays.jobs import Job
from bench.library import Array

Run = Callable[[], Any]
"""A peer that has no way to do a job gives None in place of one."""

_CORES = len(sched_getaffinity(0))


def with_numpy(name: str, job: Job, inputs: Sequence[Array]) -> Run | None:
    return lambda: job.function(*inputs)


def with_numexpr(name: str, job: Job, inputs: Sequence[Array]) -> Run | None:
    import numexpr

    named = dict(zip("xy", inputs, strict=False))
    return (lambda: numexpr.evaluate(job.numexpr, named)) if job.numexpr else None


def with_polars(name: str, job: Job, inputs: Sequence[Array]) -> Run | None:
    import polars

    if (function := job.polars) is None:
        return None
    series = [polars.Series(one) for one in inputs]
    return lambda: function(*series)


@cache
def _loop(name: str) -> Any:
    from bench.arrays import loops

    return loops.compiled(name)


def with_numba(name: str, job: Job, inputs: Sequence[Array]) -> Run | None:
    import numba

    if (loop := _loop(name)) is None:
        return None
    loop.compile(tuple(map(numba.typeof, inputs)))
    return lambda: loop(*inputs)


def with_jax(name: str, job: Job, inputs: Sequence[Array]) -> Run | None:
    import jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    own = job.function
    function = FunctionType(own.__code__, own.__globals__ | {"np": jax.numpy}, argdefs=own.__defaults__)
    try:
        compiled = jax.jit(function).lower(*inputs).compile()
    except (TypeError, IndexError):  # It takes no assignment, and no shape that depends on the data.
        return None
    held = jax.block_until_ready(jax.device_put(list(inputs)))
    return lambda: compiled(*held).block_until_ready()


PEERS = {
    "NumPy": with_numpy,
    "numexpr": with_numexpr,
    "Polars": with_polars,
    "numba": with_numba,
    "JAX": with_jax,
}


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_CORES)


def floor(read: int, written: int) -> Run:
    """Copies `written` bytes to new memory, and scans the rest of `read`, on all cores."""
    source = np.ones((_CORES, max(read, 64 * _CORES) // _CORES), np.uint8)
    width = written // _CORES
    copied = min(width, source.shape[1])

    def move(part: Array, target: Array) -> None:
        target[:copied], target[copied:] = part[:copied], 1
        part[copied:].max(initial=0)

    def run() -> Array:
        target = np.empty((_CORES, width), np.uint8)
        list(_threads().map(move, source, target))
        return target

    return run
