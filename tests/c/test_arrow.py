"""pyarrow's arrays go in and come out, whole and a batch at a time."""

import ctypes
import datetime
import decimal
import gc
import random

import c_api as sw
import numpy as np
import pyarrow as pa
import pytest

WORDS = ["", "a", "twelve bytes", "thirteen byte", "größer als zwölf Bytes", "日本語"]
ROWS = 150
INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
# Those that also come out as they went in.
WRITTEN = [
    *INTEGERS,
    pa.bool_(),
    pa.float32(),
    pa.float64(),
    pa.date32(),
    pa.date64(),
    pa.timestamp("us", "Asia/Tokyo"),
    pa.time32("s"),
    pa.duration("ms"),
    pa.decimal32(9, 2),
    pa.decimal64(18, 2),
    pa.decimal128(18, 2),
    pa.decimal256(10, 2),
    pa.decimal128(38, 2),
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.binary_view(),
    pa.list_(pa.bool_()),
    pa.large_list(pa.list_(pa.string())),
    pa.list_(pa.string_view()),
    pa.struct({"a": pa.int8(), "b": pa.struct({"c": pa.string_view()}), "d": pa.list_(pa.decimal128(5, 2))}),
    pa.map_(pa.string(), pa.int32()),
]
ONLY_READ = [
    pa.dictionary(pa.int8(), pa.string()),
    pa.dictionary(pa.uint32(), pa.float64()),
    pa.list_(pa.dictionary(pa.int16(), pa.large_string())),
    pa.struct({"a": pa.dictionary(pa.int32(), pa.string()), "b": pa.dictionary(pa.int64(), pa.int8())}),
    pa.list_view(pa.int32()),
    pa.large_list_view(pa.string_view()),
    pa.list_(pa.float32(), 3),
    pa.list_(pa.list_(pa.string_view(), 2)),
]


@pytest.fixture(scope="module")
def cpu():
    return sw.context()


def draw(kind, chance, nulls):
    is_a = pa.types
    if chance.random() < nulls:
        return None
    if is_a.is_dictionary(kind):
        return draw(kind.value_type, chance, 0)
    if is_a.is_struct(kind):
        return {field.name: draw(field.type, chance, nulls) for field in kind}
    if is_a.is_map(kind):
        return [(key, draw(kind.item_type, chance, nulls)) for key in WORDS[: chance.randrange(3)]]
    if hasattr(kind, "value_type"):
        count = getattr(kind, "list_size", chance.randrange(4))
        return [draw(kind.value_type, chance, nulls) for _ in range(count)]
    if is_a.is_decimal(kind):
        return decimal.Decimal(chance.randrange(-999, 999)) / 100
    if is_a.is_date(kind):
        return datetime.date(1960 + chance.randrange(80), 2, 3)
    if "string" in str(kind) or "binary" in str(kind):
        return chance.choice(WORDS)
    return chance.random() < 0.5 if is_a.is_boolean(kind) else chance.randrange(100)


def sample(kind, nulls=0.2, seed=0):
    chance = random.Random(seed)
    return pa.array([draw(kind, chance, nulls) for _ in range(ROWS)], kind)


def values(array):
    return array.to_pylist()


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize("kind", WRITTEN + ONLY_READ, ids=str)
def test_an_array_comes_back_whole_sliced_and_in_chunks(kind, device):
    on = sw.context(spotweld_device=device)
    wanted = kind if kind in WRITTEN else None
    first, second, no_nulls = sample(kind), sample(kind, seed=1), sample(kind, nulls=0)
    chunks = pa.chunked_array([first[3:70], second[:0], second[9:], no_nulls[1:], first[70:]])
    for given in (first, first[13:140], no_nulls[5:], first[:0], chunks, pa.chunked_array([], kind)):
        result = sw.evaluate(on, given, wanted)
        assert values(result) == values(given)
        assert wanted is None or result.type == kind


@pytest.mark.parametrize("kind", WRITTEN + ONLY_READ, ids=str)
def test_a_deferred_stream_comes_back_from_disk_and_frees_its_arrays(cpu, kind):
    def batches():
        for first in range(0, 120, 15):
            column = sample(kind, nulls=first % 2 / 5, seed=first)[first:]
            expected.extend(values(column))
            yield pa.record_batch([column, pa.array([bytes(1000)] * len(column))], schema)

    schema, expected = pa.schema({"v": kind, "padding": pa.binary()}), []
    before = pa.total_allocated_bytes()
    table = sw.stream_node("from_arrow_deferred", pa.RecordBatchReader.from_batches(schema, batches()))
    assert expected == []
    tight = sw.context(weld_memory_limit="500kB")
    length = sw.evaluate(tight, sw.call("len", sw.field(table, "padding")))
    assert values(length) == [len(expected)]
    assert pa.total_allocated_bytes() - before < 1000 * len(expected) / 4
    assert values(sw.evaluate(cpu, sw.field(table, "v"), kind if kind in WRITTEN else None)) == expected


@pytest.mark.parametrize("kind", WRITTEN + ONLY_READ, ids=str)
def test_a_batch_comes_back_whole_selected_and_gathered(cpu, kind):
    schema = pa.schema({"other": pa.float16(), "v": kind})
    element = sw.text("arrow_type", sw.Schema.of(schema.field("v")))
    worker = sw.Worker(cpu, f"|v: vec[{element}]| v", schema, wanted=kind if kind in WRITTEN else None)
    state, expected = worker.state(), []
    for given in (sample(kind)[11:], sample(kind, nulls=0), sample(kind)[:0]):
        batch = pa.record_batch([pa.nulls(len(given), pa.float16()), given], schema).slice(min(2, len(given)))
        rows = values(batch["v"])
        selection = [row for row in (100, 7, 7, 0, 64) if row < len(rows)]
        assert values(worker.run(batch)) == rows
        assert values(worker.run(batch, selection)) == [rows[row] for row in selection]
        worker.add(batch, state)
        worker.add(batch, state, selection)
        expected += rows + [rows[row] for row in selection]
    assert values(worker.finish(state)) == expected


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (pa.decimal256(39, 0), "decimal"),
        (pa.run_end_encoded(pa.int32(), pa.int8()), "run_end_encoded"),
        (pa.dense_union([pa.field("a", pa.int8())]), "dense_union"),
    ],
    ids=str,
)
def test_any_other_type_is_refused_by_name_and_place_where_it_is_used(cpu, kind, name):
    table = pa.table({"a": [1, 2], "b": pa.nulls(2, kind)})
    assert values(sw.evaluate(cpu, sw.node(table, "{a: i64}"))) == [{"a": 1}, {"a": 2}]
    with pytest.raises(sw.SpotweldError, match=f"unsupported: column 'b': Arrow's {name}"):
        sw.evaluate(cpu, table)


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
def test_strings_are_read_in_place(kind):
    """The limit would not hold a copy of a tenth of them, nor one of their offsets."""
    chunk = pa.array(WORDS * 20_000, kind)
    total = sw.apply("|v: vec[str]| sum(map(v, |s| charlen(s)))", pa.chunked_array([chunk, chunk[1:]]))
    assert values(sw.evaluate(sw.context(weld_memory_limit="100kB"), total)) == [40_000 * len("".join(WORDS))]


def test_a_result_is_shared_and_outlives_all_else():
    on = sw.context()
    result = sw.new(
        "node", "evaluate", on, sw.apply("|v: vec[i64]| map(v, |x| {x, -x})", pa.array(range(9))), None
    )
    first, second = sw.to_arrow(result), sw.to_arrow(result)
    assert first.field(1).buffers()[1].address == second.field(1).buffers()[1].address
    negated = first.field(1)
    del on, result, first, second
    gc.collect()
    assert values(negated) == [-x for x in range(9)]


def test_an_input_lives_as_long_as_a_node_needs_it():
    before = pa.total_allocated_bytes()
    lengths = sw.apply("|v: vec[str]| map(v, |s| len(s))", pa.array(WORDS * 100, pa.string_view()))
    assert pa.total_allocated_bytes() > before
    assert values(sw.evaluate(sw.context(), lengths))[:3] == [0, 1, 12]
    del lengths
    assert pa.total_allocated_bytes() == before
    with pytest.raises(sw.SpotweldError, match="invalid_program"):
        sw.node(pa.array(range(1000)), "no type")
    gc.collect()
    assert pa.total_allocated_bytes() == before


def test_a_type_picks_columns_and_decides_what_is_nullable(cpu):
    table = pa.table({"a": [1, 2], "odd": pa.nulls(2), "b": ["x", None]})
    assert sw.text("node_type", sw.node(table.drop_columns("odd"))) == "vec[{a: i64, b: str?}]"
    picked = sw.node(table, "{b: str?, a: i64?}")
    assert values(sw.evaluate(cpu, picked)) == [{"b": "x", "a": 1}, {"b": None, "a": 2}]
    for element, message in [
        ("{b: str}", r"column 'b': row 1 has a null, but its type allows none\n  hint: a \? after"),
        ("{a: i32}", r"column 'a': Arrow's int64 \(format 'l'\) cannot be read as i32"),
        ("{c: i64}", r"nothing is named 'c' among \['a', 'odd', 'b'\]"),
    ]:
        with pytest.raises(sw.SpotweldError, match=message):
            sw.node(table, element)


def test_a_null_that_cannot_be_seen_is_no_error(cpu):
    structs = pa.StructArray.from_arrays([pa.array([1, None])], ["a"], mask=pa.array([False, True]))
    assert values(sw.evaluate(cpu, sw.node(structs, "{a: i64}?"))) == [{"a": 1}, None]
    assert values(sw.evaluate(cpu, sw.node(pa.array([[None], [2]])[1:], "vec[i64]"))) == [[2]]
    coded = pa.DictionaryArray.from_arrays([1, 1, 0], [None, "b"])
    assert values(sw.evaluate(cpu, sw.node(coded[:2], "str"))) == ["b", "b"]
    assert values(sw.evaluate(cpu, coded)) == ["b", "b", None]
    with pytest.raises(sw.SpotweldError, match="row 2 has a null"):
        sw.node(coded, "str")


@pytest.mark.parametrize(
    ("array", "buffer", "word", "number", "message"),
    [
        (pa.array(["ab", "c", "d"]), 1, 2, 1, "offset 2 is 1, and follows 2"),
        (pa.array([[1], [2]]), 1, 2, 3, "offset 2 is 3, past the 2 values"),
        (pa.array([[1], [2]]), 1, 0, -1, "offset 0 is -1"),
        (
            pa.array(["a", "b"]).dictionary_encode(),
            1,
            1,
            2,
            "dictionary index 2 is outside a table of length 2",
        ),
        (
            pa.array([[1], [2]], pa.list_view(pa.int8())),
            2,
            1,
            2,
            "a view of 2 values from 1 on reaches outside",
        ),
        (pa.array(["thirteen byte"], pa.string_view()), 1, 2, 1, "string buffer 1 is outside"),
        (pa.array(["thirteen byte"], pa.string_view()), 1, 3, 10**6, "a view of 13 values from 1000000 on"),
        (pa.array(["thirteen byte"], pa.string_view()), 1, 0, -1, "a view of -1 values"),
    ],
)
def test_damage_is_an_error(cpu, array, buffer, word, number, message):
    exported = sw.Array.of(array)
    ctypes.cast(exported.buffers[buffer], ctypes.POINTER(ctypes.c_int32))[word] = number
    with pytest.raises(sw.SpotweldError, match=f"Arrow array: {message}"):
        sw.evaluate(cpu, sw.new("node", "from_arrow", sw.Schema.of(array.type), exported, None))


@pytest.mark.parametrize(
    "whole",
    [pa.array([{"a": "x"}, {"a": "y"}]), pa.array([["x"], ["y"]])],
    ids=["struct", "list"],
)
def test_strings_end_within_their_bytes_though_the_parent_leaves_the_last_out(cpu, whole):
    array = whole[:1]
    assert values(sw.evaluate(cpu, array)) == array.to_pylist()
    exported = sw.Array.of(array)
    ctypes.cast(exported.children[0].contents.buffers[1], ctypes.POINTER(ctypes.c_int32))[1] = 100
    with pytest.raises(sw.SpotweldError, match="offset 1 is 100, past the 2 values"):
        sw.new("node", "from_arrow", sw.Schema.of(array.type), exported, None)


@pytest.mark.parametrize(
    ("member", "number", "message"),
    [("n_buffers", 3, "3 buffers and 1 children"), ("offset", -1, "the offset -1"), ("length", 3, "needs 3")],
)
def test_an_array_of_the_wrong_shape_is_refused_and_released(member, number, message):
    array = pa.array([{"a": 1}, {"a": 2}])
    exported = sw.Array.of(array)
    setattr(exported, member, number)
    with pytest.raises(sw.SpotweldError, match=message):
        sw.new("node", "from_arrow", sw.Schema.of(array.type), exported, None)
    assert not exported.release


@pytest.mark.parametrize("member", ["offset", "length"])
def test_nulls_are_not_sought_in_an_array_of_impossible_extent(member):
    array = pa.array([1, None])
    exported = sw.Array.of(array)
    setattr(exported, member, 2**62)
    with pytest.raises(sw.SpotweldError, match=f"the {member} {2**62}"):
        sw.new("node", "from_arrow", sw.Schema.of(array.type), exported, None)


def test_a_stream_that_fails_says_where():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise OSError("the tape broke")

    with pytest.raises(sw.SpotweldError, match=r"io: from_arrow: .* array 1: .*the tape broke"):
        sw.node(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))


def test_a_table_goes_out_as_a_stream_of_its_chunks():
    table = pa.Table.from_batches([pa.record_batch({"a": [1, None], "b": ["x", "y"]})] * 3)
    stream = sw.Stream()
    sw.invoke("to_arrow_stream", sw.node(table), sw.Schema.of(table.schema), stream)
    back = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
    assert back.equals(table)
    assert back["a"].num_chunks == 3
    assert back["a"].chunk(2).buffers()[1].address == table["a"].chunk(2).buffers()[1].address


def test_other_results_are_arrays_too(cpu):
    numbers = pa.array([3, 1, 3])
    assert values(sw.evaluate(cpu, sw.apply("|v: vec[i64]| {sum(v) > 0L, v, nullif(1, 1)}", numbers))) == [
        {"0": True, "1": [3, 1, 3], "2": None}
    ]
    counts = sw.apply(
        "|v: vec[i64]| result(for(v, dictmerger[i64, i32, +], |b, i, x| merge(b, {x, 1})))", numbers
    )
    assert values(sw.evaluate(cpu, counts)) == [{"key": 3, "value": 2}, {"key": 1, "value": 1}]
    nested = sw.apply("|d: dict[i64, i32]| [d]", counts)
    assert values(sw.evaluate(cpu, nested, pa.map_(pa.int64(), pa.int32()))) == [[(3, 2), (1, 1)]]
    with pytest.raises(sw.SpotweldError, match="result: i64 cannot be given as Arrow's string"):
        sw.evaluate(cpu, numbers, pa.string())
    coded = pa.dictionary(pa.int8(), pa.int64())
    assert sw.evaluate(cpu, numbers, coded).equals(pa.array([3, 1, 3], coded))
    with pytest.raises(sw.SpotweldError, match="not computed yet"):
        sw.to_arrow(counts)


def test_fields_may_be_renamed_but_not_under_each_others_names(cpu):
    rows = pa.array([{"a": 1, "b": 2}])
    assert values(sw.evaluate(cpu, rows, pa.struct({"a": "int64", "c": "int64"}))) == [{"a": 1, "c": 2}]
    with pytest.raises(sw.SpotweldError, match="are wanted in another order"):
        sw.evaluate(cpu, rows, pa.struct({"b": "int64", "a": "int64"}))


def test_a_gpu_takes_all_but_string_views(monkeypatch):
    for name in ("SPOTWELD_CUDA_DRIVER", "SPOTWELD_NVRTC"):
        monkeypatch.setenv(name, str(sw.BUILD / "tests/libspotweld_standin.so"))
    gpu, either = sw.context(spotweld_device="cuda"), sw.context(spotweld_device="auto")
    coded = pa.chunked_array(
        [sample(pa.dictionary(pa.int8(), pa.string()), seed=seed)[seed:] for seed in (1, 2)]
    )
    assert values(sw.evaluate(gpu, coded)) == values(coded)
    assert sw.statistic(gpu, "gpu_launches") > 0
    views = sample(pa.string_view())
    assert values(sw.evaluate(either, views)) == values(views)
    with pytest.raises(sw.SpotweldError, match="a GPU cannot read Arrow's string views"):
        sw.evaluate(gpu, views)


def test_a_result_goes_into_unaligned_memory_of_the_callers(cpu):
    program = sw.new("program", "compile_text", cpu, "|v: vec[f64?]| map(v, |x| x * 2.0)")
    given = sample(pa.float64())
    out, bits, length = (
        np.zeros(8 * ROWS + 1, np.uint8)[1:].view("f8"),
        np.zeros(19, np.uint8),
        ctypes.c_int64(),
    )
    sw.invoke(
        "run_into", program, [sw.node(given)], 1, None, *sw.buffers_of([(out, bits)]), ctypes.byref(length)
    )
    result = pa.Array.from_buffers(
        pa.float64(), length.value, [pa.py_buffer(bits), pa.py_buffer(out.tobytes())]
    )
    assert values(result) == [x and 2 * x for x in values(given)]
