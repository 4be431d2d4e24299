"""Calls the functions of the C++ side on NumPy's or CuPy's memory. Neither inputs nor results are copied."""

import copy
import ctypes
import itertools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GpuArray = Any  # A cupy.ndarray.
Chunk = tuple[Array, Array, Array]


class Input(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_int64))


class Argument(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("length", ctypes.c_int64),
        ("validity", ctypes.c_void_p),
        ("chunk_length", ctypes.c_int64),
    )


@dataclass(frozen=True)
class Column:
    """An argument of IR text that is more than an array."""

    values: Array
    validity: Array | None = None  # An Arrow bitmap.
    chunk_length: int = 0


def as_argument(given: Array | Column) -> Argument:
    column = given if isinstance(given, Column) else Column(given)
    values = borrow(column.values, column.values.dtype.type)
    validity = None if column.validity is None else column.validity.ctypes.data
    return Argument(values.data, values.length, validity, column.chunk_length)


class Output(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_int64), ("dtype", ctypes.c_char_p))


class Handle(ctypes.c_void_p):
    """An object of the C++ side, which lives as long as this does."""


def checked(array: Array, dtype: type[Any]) -> Any:
    if array.dtype != dtype or array.ndim != 1 or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous vector of {dtype.__name__}, not {array.dtype} {array.shape}")
    return array


def borrow(array: Array, dtype: type[Any]) -> Input:
    return Input(checked(array, dtype).ctypes.data, len(array))


def borrow_on_gpu(array: GpuArray, dtype: type[Any]) -> Input:
    return Input(checked(array, dtype).data.ptr, len(array))


def borrow_entries(row_ids: Array, column_ids: Array, chunks: Sequence[Chunk]) -> tuple[object, ...]:
    fields = (
        (Input * len(chunks))(*(borrow(chunk[field], dtype) for chunk in chunks))
        for field, dtype in enumerate((np.int64, np.int64, np.float32))
    )
    return borrow(row_ids, np.int64), borrow(column_ids, np.int64), *fields, ctypes.c_int64(len(chunks))


class NotBuiltError(Exception):
    """A row needs an optional part of the build."""


class Library:
    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self._module = ctypes.CDLL(str(self.build / "bench/libspotweld_bench.so"))
        self._module.bench_error.restype = ctypes.c_char_p
        self._module.bench_output.restype = ctypes.POINTER(Output)
        self._module.bench_bytes_to_gpu.restype = ctypes.c_int64
        self._module.bench_bytes_spilled.restype = ctypes.c_int64
        self._module.bench_seconds_saved.restype = ctypes.c_double
        self._module.bench_has_array_job.restype = ctypes.c_bool
        self._module.bench_release.argtypes = [ctypes.c_void_p]
        self._module.bench_release.restype = None
        self._options = {
            "threads": 0,
            "vector_bits": 0,
            "is_fusing": 1,
            "uses_disk": 1,
            "memory_limit": 0,
            "simulated_cores": 0,
        }
        self._context = self._call("context", *self._options.values())

    def changed(self, **options: int) -> "Library":
        """The same functions in a new context, with other values for some of its options."""
        other = copy.copy(self)
        other._options = self._options | options
        other._context = self._call("context", *other._options.values())
        return other

    def bytes_spilled(self) -> int:
        return int(self._module.bench_bytes_spilled(self._context))

    def seconds_saved(self) -> float:
        """By the simulated cores, since the last call."""
        return float(self._module.bench_seconds_saved())

    def built(self, name: str) -> Path:
        if not (self.build / name).is_file():
            raise NotBuiltError(f"{self.build / name} is not built")
        return self.build / name

    def hasher(self, dim: int, samples: int, seed: int) -> Handle:
        return self._call("hasher", *map(ctypes.c_int64, (dim, samples, seed)))

    def reindex(self, keys: Array, ids: Array) -> Array:
        return self._evaluate("reindex", self._context, borrow(keys, np.int64), borrow(ids, np.int64))[0]

    def accumulate(self, entries: Sequence[object], is_stream: bool = False) -> list[Array]:
        """Takes what `borrow_entries` gives, and gives indptr, indices and data."""
        return self._evaluate("accumulate", self._context, *entries, ctypes.c_bool(is_stream))

    def pipeline(self, entries: Sequence[object], hasher: Handle, least: float) -> Array:
        return self._evaluate("pipeline", self._context, *entries, hasher, ctypes.c_float(least))[0]

    def minhash(self, hasher: Handle, indptr: Array, indices: Array, weights: Array) -> Array:
        """Gives uint32 of shape (rows, samples, 2)."""
        matrix = (borrow(indptr, np.int64), borrow(indices, np.int32), borrow(weights, np.float32))
        words = self._evaluate("minhash", self._context, hasher, *matrix)[0]
        return words.reshape(len(indptr) - 1, -1, 2)

    def matvec(self, indptr: Array, indices: Array, data: Array, vector: Array) -> Array:
        inputs = map(borrow, (indptr, indices, data, vector), (np.int32, np.int32, np.float64, np.float64))
        return self._evaluate("matvec", self._context, *inputs)[0]

    def normalize_rows(self, indptr: Array, indices: Array, data: Array, columns: int) -> list[Array]:
        """Gives indptr, indices and data."""
        inputs = map(borrow, (indptr, indices, data), (np.int32, np.int32, np.float32))
        return self._evaluate("normalize_rows", self._context, *inputs, ctypes.c_int64(columns))

    def sign_texts(self, offsets: Array, text: Array, samples: int) -> Array:
        """Gives uint32 of shape (texts, samples)."""
        inputs = (borrow(offsets, np.int64), borrow(text, np.uint8), ctypes.c_int64(samples))
        return self._evaluate("sign_texts", self._context, *inputs)[0].reshape(-1, samples)

    def crop(self, offsets: Array, begins: Array, ends: Array, lo: Array, hi: Array) -> list[Array]:
        """Gives offsets, begins and ends."""
        inputs = (borrow(array, np.int32) for array in (offsets, begins, ends, lo, hi))
        return self._evaluate("crop", self._context, *inputs)

    def q6(self, day: Array, discount: Array, quantity: Array, price: Array) -> float:
        amounts = (borrow(array, np.float64) for array in (discount, quantity, price))
        return float(self._evaluate("q6", self._context, borrow(day, np.int32), *amounts)[0][0])

    def haversine(self, latitudes: Array, longitudes: Array) -> Array:
        inputs = (borrow(array, np.float64) for array in (latitudes, longitudes))
        return self._evaluate("haversine", self._context, *inputs)[0]

    def small_calls(self, a: Array, b: Array, c: Array, calls: int) -> float:
        inputs = (borrow(array, np.float64) for array in (a, b, c))
        return float(self._evaluate("small_calls", self._context, *inputs, ctypes.c_int64(calls))[0][0])

    def has_array_job(self, name: str) -> bool:
        return bool(self._module.bench_has_array_job(name.encode()))

    def array_job(self, name: str, inputs: Sequence[Array], calls: int) -> Array:
        """Takes one or two arrays of doubles, and gives the result's elements."""
        shapes = [np.array(one.shape) for one in (inputs[0], inputs[-1])]
        x, y = (borrow(one.ravel(), np.float64) for one in (inputs[0], inputs[-1]))
        operands = (x, borrow(shapes[0], np.int64), y, borrow(shapes[1], np.int64))
        return self._evaluate("array_job", self._context, name.encode(), ctypes.c_int64(calls), *operands)[0]

    def read_matrix(self, path: Path) -> list[Array]:
        """Gives rows, columns and values."""
        return self._evaluate("read_matrix", self._context, bytes(path))

    def zarr_read(self, path: Path) -> Array:
        return self._evaluate("zarr_read", self._context, bytes(path))[0]

    def zarr_write(self, path: Path, values: Array) -> None:
        self._call("zarr_write", self._context, bytes(path), borrow(values, np.float32))

    def zarr_sum(self, path: Path) -> float:
        return float(self._evaluate("zarr_sum", self._context, bytes(path))[0][0])

    def chain(self, start: Array, steps: Array) -> Array:
        return self._evaluate("chain", borrow(start, np.int64), borrow(steps, np.int64))[0]

    def run(self, text: str, *arrays: Array | Column, context: Handle | None = None) -> list[Array]:
        """Runs IR text, whose parameters must have the arrays' types, and gives each column of its result."""
        return self.call(self.bind(text, *arrays, context=context))

    def bind(self, text: str, *arrays: Array | Column, context: Handle | None = None) -> Handle:
        """The first half of `run`, which compiles the text and views the arrays."""
        inputs = (Argument * len(arrays))(*map(as_argument, arrays))
        return self._call("bind", context or self._context, text.encode(), inputs)

    def call(self, bound: Handle) -> list[Array]:
        return self._evaluate("call", bound)

    def gpu_context(self) -> Handle:
        return self._call("gpu_context")

    def bytes_to_gpu(self, context: Handle) -> int:
        return int(self._module.bench_bytes_to_gpu(context))

    def compile(self, context: Handle, text: str) -> Handle:
        return self._call("compile", context, text.encode())

    def fetch(self, result: Handle) -> list[Array]:
        """Copies to the host the arrays of a result that one of the methods below has left on the GPU."""
        return self._evaluate("fetch", result)

    def gpu_run(self, context: Handle, program: Handle, *arrays: GpuArray) -> Handle:
        inputs = (Input * len(arrays))(*(borrow_on_gpu(array, array.dtype.type) for array in arrays))
        return self._call("gpu_run", context, program, inputs)

    def gpu_csr(
        self, context: Handle, entries: Sequence[GpuArray], shape: tuple[int, int], sum_duplicates: bool
    ) -> Handle:
        """Takes rows, columns and values."""
        inputs = map(borrow_on_gpu, entries, (np.int32, np.int32, np.float32))
        sizes = map(ctypes.c_int64, shape)
        return self._call("gpu_csr", context, *inputs, *sizes, ctypes.c_bool(sum_duplicates))

    def gpu_hasher(self, context: Handle, hasher: Handle) -> Handle:
        return self._call("gpu_hasher", context, hasher)

    def gpu_minhash(self, context: Handle, hasher: Handle, matrix: Sequence[GpuArray]) -> Handle:
        """Takes indptr, indices and weights."""
        inputs = map(borrow_on_gpu, matrix, (np.int64, np.int32, np.float32))
        return self._call("gpu_minhash", context, hasher, *inputs)

    def _call(self, name: str, *arguments: object) -> Handle:
        function = getattr(self._module, f"bench_{name}")
        function.restype = Handle
        handle: Handle = function(*arguments)
        if not handle:
            raise RuntimeError(self._module.bench_error().decode())
        weakref.finalize(handle, self._module.bench_release, handle.value)
        return handle

    def _evaluate(self, name: str, *arguments: object) -> list[Array]:
        result = self._call(name, *arguments)
        arrays = []
        for index in itertools.count():
            pointer = self._module.bench_output(result, ctypes.c_int64(index))
            if not pointer:
                break
            output = pointer.contents
            dtype = np.dtype(f"{chr(output.dtype[0])}{int(output.dtype[1:]) // 8}")
            memory: Any = (ctypes.c_byte * (output.length * dtype.itemsize)).from_address(output.data or 0)
            memory.owner = result
            arrays.append(np.frombuffer(memory, dtype))
        return arrays
