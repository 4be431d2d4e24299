"""Signatures of sets and of weighted rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._array import Array
from ._context import computed
from ._core import Node, Type, Value
from ._interchange.inputs import array_term
from ._interchange.values import from_items
from ._lazy import Lazy
from ._matrix import as_matrix
from ._shingles import LAST_SEED, Shingles
from ._terms import known, vector_of
from ._types import AnyArray, Shape, choice, converted, integer
from .errors import InvalidValueError, TypeMismatchError

_IS_LEGACY = {"affine32": False, "legacy": True}


class Signatures(Lazy[AnyArray]):
    """Lazy signatures.

    They evaluate to uint32 of shape (rows, samples), or if weighted (rows, samples, 2).
    """

    @property
    def shape(self) -> Shape:
        """The number of rows is None where only evaluation tells it."""
        return self._shape

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes them to an .npz file with their scheme, seed and shingles, whole or not at all."""
        _core.save_signatures(computed(self._node), path)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> AnyArray:
        return np.asarray(self.evaluate(), dtype)

    def _shape_of(self, value: Value) -> Shape:
        return int(value[1].numbers()), *self._shape[1:]

    def _decode(self, value: Value) -> AnyArray:
        return (
            value[0]
            .numbers()
            .view(np.uint32)
            .reshape(int(value[1].numbers()), *known("shape", self._shape[1:]))
        )


def load_signatures(path: str | os.PathLike[str]) -> Signatures:
    """Reads what `Signatures.save` wrote, or an .npy file, which does not say what made its signatures."""
    node = _core.load_signatures(path)
    value = computed(node)
    pairs = (2,) if str(node.type.fields[0]) == "vec[u64]" else ()
    return Signatures(node, (int(value[1].numbers()), int(value[2].numbers()), *pairs))


def signatures_of(operation: str, given: Any) -> Signatures:
    """Lazy signatures, or an array of them. datasketch's are int64 if weighted, and may be uint64 if not."""
    if isinstance(given, Signatures):
        return given
    array = np.asarray(given)
    if array.dtype.kind not in "iu" or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] == 2)):
        raise TypeMismatchError(
            f"{operation}: signatures are integers of shape (rows, samples) or (rows, samples, 2), "
            f"not {array.dtype} of shape {array.shape}"
        )
    words = array.astype(np.uint32, copy=False) if array.ndim == 3 else converted(array, np.dtype(np.uint32))
    return Signatures(_core.view_signatures(np.require(words, requirements=["C", "A"])), array.shape)


def _rows(operation: str, given: Any, as_sets: bool) -> tuple[Node, int | None]:
    """Ragged rows, and how many they are. A sparse matrix stays one, or with `as_sets` gives its columns."""
    found = array_term(given)
    if _core.is_matrix(found.node.type):
        rows = _core.apply("nonzero_columns", found.node) if as_sets else found.node
        return rows, found.shape[0] if found.shape else None
    return vector_of(operation, found), found.shape[0]


def _sets(given: Any) -> Any:
    """Lists of hashes are integers however large, and even if there are none."""
    if isinstance(given, list | tuple):
        return Array(Node(from_items(given, Type("vec[u32]"))), (len(given),))
    return given


def _weighted(given: Any) -> Any:
    """Lists hold pairs, even if there are none."""
    if not isinstance(given, list):
        return given
    rows = [list(row.items()) if isinstance(row, Mapping) else row for row in given]
    is_blank = all(isinstance(row, list) and not row for row in rows)
    return Array(Node(from_items(rows, Type("vec[{i64, f64}]") if is_blank else None)), (len(rows),))


@dataclass(frozen=True)
class MinHash:
    """Plain MinHash, equal to datasketch's `MinHash(samples, seed, scheme=scheme)`."""

    samples: int = 128
    seed: int = 1
    scheme: str = "affine32"

    def __post_init__(self) -> None:
        integer("samples", self.samples, 1)
        integer("seed", self.seed, 0, LAST_SEED)
        choice("scheme", self.scheme, _IS_LEGACY)

    def __call__(self, sets: Any) -> Signatures:
        """`sets` are rows of 32-bit hashes, as `shingles` gives, or the columns in a matrix's rows."""
        node, count = _rows("MinHash", _sets(sets), as_sets=True)
        made = sets._shingling if isinstance(sets, Shingles) else None
        shingling = (made.size, made.version, made.is_by_character) if made else ()
        signatures = _core.apply("minhash", node, self.samples, self.seed, self.scheme, *shingling)
        return Signatures(signatures, (count, self.samples))


@dataclass(frozen=True)
class TokenMinHash:
    """Weighted minhash with no table, for 64-bit hashed tokens."""

    samples: int = 128
    seed: int = 1

    def __post_init__(self) -> None:
        integer("samples", self.samples, 1)
        integer("seed", self.seed, 0, LAST_SEED)

    def __call__(self, rows: Any) -> Signatures:
        """`rows` are rows or dicts of (integer token, weight), or a matrix whose columns are the tokens."""
        node, count = _rows("TokenMinHash", _weighted(rows), as_sets=False)
        return Signatures(
            _core.apply("token_minhash", node, self.samples, self.seed), (count, self.samples, 2)
        )


class WeightedMinHash:
    """Consistent weighted sampling, with the variables of datasketch's `WeightedMinHashGenerator`.

    They take `12 * dim * samples` bytes. With `deferred`, none are drawn, and `set_variables` must give them.
    """

    def __init__(self, dim: int, samples: int = 128, seed: int = 1, *, deferred: bool = False) -> None:
        sizes = integer("dim", dim), integer("samples", samples)
        seed = integer("seed", seed, 0, LAST_SEED)
        self._core = (
            _core.WeightedMinHash.deferred(*sizes) if deferred else _core.WeightedMinHash(*sizes, seed)
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what `save` wrote."""
        generator = cls.__new__(cls)
        generator._core = _core.WeightedMinHash.load(path)
        return generator

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the variables to an .npz file, whole or not at all."""
        self._core.save(path)

    @property
    def dim(self) -> int:
        """The number of columns that it has variables for. An entry in any other is an error."""
        return self._core.dim

    @property
    def samples(self) -> int:
        """How many (column, t) pairs each row's signature has."""
        return self._core.samples

    def variables(self) -> tuple[AnyArray, AnyArray, AnyArray]:
        """Copies of `r`, `ln_c` and `beta`, each float32 of shape (samples, dim)."""
        return self._core.variables()

    def set_variables(self, r: Any, ln_c: Any, beta: Any) -> None:
        """Checks and copies them. Lazy values that were made before keep the old ones."""
        self._core.set_variables(
            *(np.require(converted(one, np.dtype("f4")), requirements=["C", "A"]) for one in (r, ln_c, beta))
        )

    def __call__(self, matrix: Any, begin: int = 0, end: int | None = None) -> Signatures:
        """The signatures of a sparse or a dense matrix's rows, from `begin` up to `end`, which is clamped."""
        rows = as_matrix("WeightedMinHash", matrix)
        count = rows.shape[0]
        if begin == 0 and end is None:
            return Signatures(self._core.sign(rows._node, None), (count, self.samples, 2))
        begin, end = integer("begin", begin), 2**63 - 1 if end is None else integer("end", end)
        count = None if count is None else max(0, min(count, end) - begin)
        return Signatures(self._core.sign(rows._node, (begin, end)), (count, self.samples, 2))

    def __repr__(self) -> str:
        return f"WeightedMinHash(dim={self.dim}, samples={self.samples})"

    def __getstate__(self) -> tuple[Any, ...]:
        return self.dim, self.samples, self.variables() if self._core.has_variables else None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        dim, samples, variables = state
        self._core = _core.WeightedMinHash.deferred(dim, samples)
        if variables is not None:
            self.set_variables(*variables)


def to_datasketch(signatures: Any, seed: int = 1, scheme: str = "affine32") -> list[Any]:
    """A datasketch `MinHash` or `WeightedMinHash` for each row, which its `MinHashLSH` takes.

    `seed` and `scheme` must be the generator's, since an array of signatures does not record them.
    """
    import datasketch

    array = signatures_of("to_datasketch", signatures).evaluate()
    if array.ndim == 3:
        return [datasketch.WeightedMinHash(seed, row) for row in array.view(np.int32).astype(np.int64)]
    has_schemes = not datasketch.__version__.startswith(("0.", "1."))
    if not (choice("scheme", scheme, _IS_LEGACY) or has_schemes):
        raise InvalidValueError(
            f"to_datasketch: datasketch {datasketch.__version__} has only the scheme 'legacy'"
        )
    named = {"seed": seed, "scheme": scheme} if has_schemes else {"seed": seed}
    permutations = datasketch.MinHash(array.shape[1], **named).permutations
    return [datasketch.MinHash(hashvalues=row, permutations=permutations, **named) for row in array]
