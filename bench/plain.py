"""Calls the hand-written C++ in by_hand/."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.library import Array, Chunk

NAME = "hand-written C++"


class Plain:
    def __init__(self, build: Path) -> None:
        self._module = ctypes.CDLL(str(build / "bench/libspotweld_bench_plain.so"))

    def sum(self, numbers: Array) -> int:
        total = np.empty(1, np.int64)
        self._call("sum", numbers, len(numbers), total)
        return int(total[0])

    def reindex(self, keys: Array, ids: Array) -> Array:
        positions = np.empty(len(ids), np.int64)
        self._call("reindex", keys, len(keys), ids, len(ids), positions)
        return positions

    def accumulate(self, row_ids: Array, column_ids: Array, chunks: Sequence[Chunk]) -> list[Array]:
        fields = [np.array([array.ctypes.data for array in field]) for field in zip(*chunks, strict=True)]
        lengths = np.array([len(chunk[0]) for chunk in chunks])
        count = lengths.sum()
        matrix = [np.empty(len(row_ids) + 1, "i4"), np.empty(count, "i4"), np.empty(count, "f4")]
        ids = (row_ids, len(row_ids), column_ids, len(column_ids))
        self._call("accumulate", *ids, *fields, lengths, len(chunks), *matrix)
        return matrix

    def minhash(self, variables: Array, indptr: Array, indices: Array, weights: Array) -> Array:
        signatures = np.empty((len(indptr) - 1, variables.shape[2], 2), np.int32)
        self._call("minhash", variables, indptr, len(signatures), indices, weights, signatures)
        return signatures

    def crop(self, offsets: Array, begins: Array, ends: Array, lo: Array, hi: Array) -> list[Array]:
        kept = [np.empty_like(array) for array in (offsets, begins, ends)]
        self._call("crop", offsets, len(lo), begins, ends, lo, hi, *kept)
        return [kept[0], kept[1][: kept[0][-1]], kept[2][: kept[0][-1]]]

    def q6(self, *columns: Array) -> float:
        total = np.empty(1)
        self._call("q6", *columns, len(columns[0]), total)
        return float(total[0])

    def q1(self, *columns: Array) -> Array:
        totals = np.zeros((3, 2, 6))
        self._call("q1", *columns, len(columns[0]), totals)
        return totals

    def _call(self, name: str, *arguments: Array | int) -> None:
        words = (ctypes.c_int64(each if isinstance(each, int) else each.ctypes.data) for each in arguments)
        getattr(self._module, f"plain_{name}")(*words)
