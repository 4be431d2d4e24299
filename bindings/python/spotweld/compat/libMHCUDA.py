"""The five functions of minhashcuda. They run on a GPU if there is one, and on the CPU if not.

A seed draws other variables than in minhashcuda. To keep stored signatures comparable, carry its variables
over with `minhash_cuda_assign_vars`.
"""

import itertools
import sys
import time
from typing import Any, NamedTuple

from .._context import Context
from .._minhash import WeightedMinHash
from .._types import AnyArray, integer
from ..errors import InvalidValueError, TypeMismatchError

_LARGEST = 0xFFFFFFFF


class _Generator(NamedTuple):
    minhash: WeightedMinHash
    context: Context
    verbosity: int


_generators: dict[int, _Generator] = {}
_handles = itertools.count(1)


def _find(handle: int) -> _Generator:
    found = _generators.get(integer("gen", handle))
    if found is None:
        raise InvalidValueError(f"libMHCUDA: {handle} is not the handle of a live generator")
    return found


def minhash_cuda_init(
    dim: int,
    samples: int,
    seed: int | None = None,
    deferred: bool = False,
    devices: int = 0,
    verbosity: int = 0,
) -> int:
    """Gives a handle.

    `seed` is the time by default, and `devices` has a bit for each GPU, or is 0 for all.
    """
    dim, mask = integer("dim", dim, 1, _LARGEST), integer("devices", devices, 0, _LARGEST)
    context = Context({"spotweld.gpu.devices": mask or "all"}, device="auto")
    seed = int(time.time()) & _LARGEST if seed is None else seed
    handle = next(_handles)
    _generators[handle] = _Generator(
        WeightedMinHash(dim, samples, seed, deferred=deferred), context, verbosity
    )
    return handle


def minhash_cuda_retrieve_vars(gen: int) -> tuple[AnyArray, AnyArray, AnyArray]:
    """`rs`, `ln_cs` and `betas`, each float32 of shape (samples, dim)."""
    return _find(gen).minhash.variables()


def minhash_cuda_assign_vars(gen: int, rs: Any, ln_cs: Any, betas: Any) -> None:
    """Checks and copies them."""
    _find(gen).minhash.set_variables(rs, ln_cs, betas)


def minhash_cuda_calc(gen: int, csr_matrix: Any, row_start: int = 0, row_finish: int = _LARGEST) -> AnyArray:
    """uint32 of shape (rows, samples, 2), for the rows `[row_start, row_finish)`. The end is clamped."""
    generator = _find(gen)
    if getattr(csr_matrix, "format", None) != "csr":
        raise TypeMismatchError(f"libMHCUDA: takes a SciPy CSR matrix, not a {type(csr_matrix).__name__}")
    last = min(integer("row_finish", row_finish, 0), csr_matrix.shape[0])
    first = integer("row_start", row_start, 0, last)
    if generator.verbosity > 0:
        print(f"libMHCUDA: signing {last - first} rows", file=sys.stderr)
    return generator.minhash(csr_matrix, first, last).evaluate(context=generator.context)


def minhash_cuda_fini(gen: int) -> None:
    """Frees the generator."""
    _find(gen)
    del _generators[gen]
