"""The C interface through ctypes, with pyarrow on the other side of each Arrow struct."""

import ctypes
import os
import weakref
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pyarrow as pa

BUILD = Path(os.environ.get("SPOTWELD_BUILD", Path(__file__).resolve().parents[2] / "build"))
LIBRARY = ctypes.CDLL(str(BUILD / "libspotweld.so"))
LIBRARY.spotweld_error_message.restype = c_char_p
LIBRARY.spotweld_error_position.restype = c_int64
LIBRARY.spotweld_version.restype = c_char_p

STATUSES = [
    "ok",
    "invalid_program",
    "type_mismatch",
    "invalid_value",
    "out_of_range",
    "missing_key",
    "division_by_zero",
    "overflow",
    "out_of_memory",
    "io",
    "unsupported",
    "internal",
    "cancelled",
    "deadline_exceeded",
]
RELEASE = ctypes.CFUNCTYPE(None, c_void_p)


class SpotweldError(Exception):
    """Reads "status: message"."""

    def __init__(self, status):
        super().__init__(f"{STATUSES[status]}: {LIBRARY.spotweld_error_message().decode()}")
        self.position = LIBRARY.spotweld_error_position()


class Released(ctypes.Structure):
    def __del__(self):
        if self._b_needsfree_ and self.release:
            RELEASE(self.release)(ctypes.addressof(self))

    @classmethod
    def of(cls, exported):
        made = cls()
        exported._export_to_c(ctypes.addressof(made))
        return made


class Schema(Released):
    _fields_ = (("unused", c_void_p * 7), ("release", c_void_p), ("private_data", c_void_p))


class Stream(Released):
    _fields_ = (("unused", c_void_p * 3), ("release", c_void_p), ("private_data", c_void_p))


class Array(Released):
    pass


Array._fields_ = (
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", ctypes.POINTER(c_void_p)),
    ("children", ctypes.POINTER(ctypes.POINTER(Array))),
    *((name, c_void_p) for name in ("dictionary", "release", "private_data")),
)


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("capacity", c_int64), ("validity", c_void_p))


class Batch(ctypes.Structure):
    _fields_ = (("columns", c_void_p), ("selection", c_void_p), ("selection_length", c_size_t))


class Handle(c_void_p):
    pass


def as_c(argument):
    if isinstance(argument, str):
        return argument.encode()
    if isinstance(argument, int):
        return c_size_t(argument)
    if isinstance(argument, float):
        return ctypes.c_double(argument)
    if isinstance(argument, list) and any(isinstance(item, str) for item in argument):
        return (c_char_p * len(argument))(*map(as_c, argument))
    if isinstance(argument, list):
        return (c_void_p * len(argument))(*argument)
    return byref(argument) if isinstance(argument, ctypes.Structure) else argument


def invoke(name, *arguments):
    if status := getattr(LIBRARY, f"spotweld_{name}")(*map(as_c, arguments)):
        raise SpotweldError(status)


def new(kind, name, *arguments):
    handle = Handle()
    invoke(name, *arguments, byref(handle))
    weakref.finalize(handle, getattr(LIBRARY, f"spotweld_{kind}_free"), c_void_p(handle.value))
    return handle


def text(name, *arguments):
    pointer = c_char_p()
    invoke(name, *arguments, byref(pointer))
    copy = pointer.value.decode()
    LIBRARY.spotweld_text_free(pointer)
    return copy


def context(**settings):
    """The keys have `_` for `.`."""
    made = new("settings", "settings_new")
    for key, value in settings.items():
        invoke("settings_set", made, key.replace("_", "."), str(value))
    return new("context", "context_new", made)


def statistic(of, name):
    value = c_int64()
    invoke("context_statistic", of, name, byref(value))
    return value.value


def node(data, element_type=None):
    """Of a NumPy scalar, an int, a str, an Arrow array, or anything that gives an Arrow stream."""
    if isinstance(data, Handle):
        return data
    if isinstance(data, str):
        return new("node", "string", data, len(data.encode()))
    if isinstance(data, int | float | np.generic):
        value = np.array(data)
        name = "bool" if value.dtype == bool else f"{value.dtype.kind}{8 * value.itemsize}"
        return new("node", "scalar", name, c_void_p(value.ctypes.data))
    if isinstance(data, pa.Array):
        return new("node", "from_arrow", Schema.of(data.type), Array.of(data), element_type)
    return stream_node("from_arrow_stream", data, element_type)


def stream_node(function, data, element_type=None):
    capsule = data.__arrow_c_stream__()
    pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return new("node", function, c_void_p(pointer_in(capsule, b"arrow_array_stream")), element_type)


def call(name, *arguments):
    return new("node", "call", name, [node(one) for one in arguments], len(arguments))


def apply(program, *arguments):
    return new("node", "apply", program, [node(one) for one in arguments], len(arguments))


def field(whole, name):
    return new("node", "field", whole, str(name))


def imported(array, schema):
    result = pa.Array._import_from_c(ctypes.addressof(array), ctypes.addressof(schema))
    result.validate(full=True)
    return result


def to_arrow(result, wanted=None):
    schema, array = Schema(), Array()
    invoke("to_arrow", result, wanted and Schema.of(wanted), schema, array)
    return imported(array, schema)


def evaluate(on, lazy, wanted=None, control=None):
    return to_arrow(new("node", "evaluate", on, node(lazy), control), wanted)


def run(program, *arguments, wanted=None):
    given = [node(one) for one in arguments]
    return to_arrow(new("node", "run", program, given, len(given), None), wanted)


def buffers_of(columns):
    """Each column is a NumPy array, or a pair of one and its validity."""
    pairs = [column if isinstance(column, tuple) else (column, None) for column in columns]
    made = (
        Buffer(data.ctypes.data, len(data), bits if bits is None else bits.ctypes.data)
        for data, bits in pairs
    )
    return (Buffer * len(pairs))(*made), len(pairs)


class Worker:
    """With its batch program."""

    def __init__(self, on, program, schema, constants=None, wanted=None, control=None):
        compiled = new("program", "compile_text", on, program) if isinstance(program, str) else program
        names, values = list(constants or {}), [node(one) for one in (constants or {}).values()]
        given = (Schema.of(schema), names, values, len(names), wanted and Schema.of(wanted), control)
        self.program = new("batch_program", "batch_program_new", compiled, *given)
        self.handle = new("worker", "worker_new", self.program)

    def state(self):
        return new("state", "state_new", self.program)

    def run(self, batch, selection=None):
        return self._result("run", self._batch(batch, selection))

    def run_into(self, batch, *columns, selection=None):
        length = c_int64()
        invoke(
            "worker_run_into", self.handle, self._batch(batch, selection), *buffers_of(columns), byref(length)
        )
        return length.value

    def add(self, batch, state, selection=None):
        name = "worker_add_by_row" if isinstance(state, list) else "worker_add"
        invoke(name, self.handle, self._batch(batch, selection), state)

    def merge(self, into, other):
        invoke("worker_merge", self.handle, into, other)

    def finish(self, state):
        return self._result("finish", state)

    def _result(self, name, argument):
        schema, array = Schema(), Array()
        invoke(f"worker_{name}", self.handle, argument, array)
        invoke("batch_program_schema", self.program, schema)
        return imported(array, schema)

    @staticmethod
    def _batch(batch, selection):
        array = batch if isinstance(batch, Array) else Array.of(batch)
        rows = None if selection is None else (ctypes.c_uint32 * len(selection))(*selection)
        made = Batch(
            ctypes.addressof(array), None if rows is None else ctypes.addressof(rows), len(selection or [])
        )
        made.kept = (array, rows)
        return made
