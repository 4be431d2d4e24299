"""A reader of Arrow batches is read by the first evaluation, in bounded memory."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw

ROWS = 4096
SCHEMA = pa.schema([pa.field("x", pa.int64(), nullable=False), ("name", pa.string())])

# It prints the results, and by how many bytes they raised the peak of resident memory.
LARGE_STREAM = """
import json, re, sys
from pathlib import Path
import numpy as np, pyarrow as pa, spotweld as sw

limit, count, rows = map(int, sys.argv[1:4])
names = pa.array(["a name that is longer than a view", "b"] * (rows // 2), sys.argv[4])

def batch(number):
    x = np.arange(number * rows, (number + 1) * rows)
    return pa.record_batch({"x": x, "key": x % 4, "name": pa.concat_arrays([names])})

def summary(batches):
    table = sw.lazy(pa.RecordBatchReader.from_batches(batch(0).schema, map(batch, range(batches))))
    x = table["x"]
    totals = sw.evaluate(x.sum(), x.max(), table[table["key"] % 2 == 1]["x"].sum())
    keys, sums = x.group_by(table["key"]).sum().evaluate()
    return [*map(int, totals), sums.tolist(), int(table[table["name"] == "b"]["x"].sum().evaluate())]

def status(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

with sw.Context(memory_limit=limit, threads=2):
    summary(2)
    before = status("VmRSS")
    results = summary(count)
    growth = status("VmHWM") - before
    print(json.dumps([results, growth]))
"""


def numbered(count, asked=None):
    for number in range(count):
        if asked is not None:
            asked.append(number)
        x = np.arange(number * ROWS, (number + 1) * ROWS)
        yield pa.record_batch([x, pa.array(map(str, x % 7), pa.string())], SCHEMA)


def lazy_stream(batches, schema=SCHEMA):
    return sw.lazy(pa.RecordBatchReader.from_batches(schema, batches))


def total_of(count):
    return sum(range(count * ROWS))


@pytest.mark.parametrize("strings", ["string", "string_view"])
def test_a_stream_of_four_times_the_limit_stays_within_it(strings):
    limit, count, rows = 64 << 20, 128, 1 << 16
    command = [sys.executable, "-c", LARGE_STREAM, str(limit), str(count), str(rows), strings]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    results, growth = json.loads(done.stdout)
    length = count * rows
    assert length * 32 >= 4 * limit
    sums = [sum(range(key, length, 4)) for key in range(4)]
    assert results == [sum(sums), length - 1, sums[1] + sums[3], sums, sums[1] + sums[3]]
    assert growth < limit


def test_only_the_first_evaluation_reads_the_stream():
    asked = []
    table = lazy_stream(numbered(3, asked))
    total = table["x"].sum()
    assert "parallel for" in total.explain()
    assert asked == []
    context = sw.Context()
    assert total.evaluate(context=context) == total_of(3)
    assert table["name"].count().evaluate() == 3 * ROWS
    assert pa.table(table).equals(pa.Table.from_batches(numbered(3)))
    assert asked == [0, 1, 2]
    assert context.statistics()["bytes_spilled"] == 0


def test_a_table_in_memory_is_still_read_at_once():
    assert sw.lazy(pa.table({"a": [1, 2]}))["a"].shape == (2,)


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_a_result_does_not_share_what_later_evaluations_read(device):
    schema = pa.schema([pa.field("x", pa.dictionary(pa.int8(), pa.int64()), nullable=False)])
    codes = pa.DictionaryArray.from_arrays(np.zeros(100_000, "i1"), [7])
    x = lazy_stream([pa.record_batch([codes], schema)], schema)["x"]
    context = sw.Context(device=device, memory_limit="4MB")
    x.evaluate(context=context)[:] = 0
    assert x.sum().evaluate() == 700_000


def test_threads_share_one_reading():
    asked = []
    x = lazy_stream(numbered(40, asked))["x"]
    context = sw.Context(memory_limit="1MB")
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda _: x.sum().evaluate(context=context), range(4))
        assert list(totals) == [total_of(40)] * 4
    assert asked == list(range(40))
    assert context.statistics()["bytes_spilled"] > 0


def test_without_room_to_spill_it_fails_and_loses_nothing():
    total = lazy_stream(numbered(40))["x"].sum()
    with pytest.raises(MemoryError, match="memory limit"):
        total.evaluate(memory_limit="1MB", spill_limit=0)
    assert total.evaluate() == total_of(40)


def test_an_evaluation_that_is_stopped_loses_nothing():
    def slow():
        for batch in numbered(40, asked):
            time.sleep(0.02)
            yield batch

    asked = []
    total = lazy_stream(slow())["x"].sum()
    lazy_stream(numbered(1))["x"].sum().evaluate()  # So that the time does not go on compiling.
    with pytest.raises(TimeoutError):
        total.evaluate(timeout=0.2)
    assert len(asked) < 40
    assert total.evaluate() == total_of(40)


def test_a_stream_that_fails_does_so_in_every_evaluation():
    def broken():
        yield from numbered(2)
        raise OSError("the tape broke")

    total = lazy_stream(broken())["x"].sum()
    for _ in range(2):
        with pytest.raises(OSError, match=r"array 2: .*the tape broke"):
            total.evaluate()


def test_a_source_that_evaluates_its_own_stream_is_an_error():
    def circular():
        yield from numbered(1)
        total.evaluate()

    total = lazy_stream(circular())["x"].sum()
    with pytest.raises(sw.Error, match="evaluates the stream itself"):
        total.evaluate()


def test_a_null_that_the_schema_forbids_names_its_row_after_a_spill():
    last = pa.record_batch([pa.array([1, None]), pa.array(["a", "b"])], SCHEMA)
    with pytest.raises(ValueError, match=f"row {40 * ROWS + 1} has a null"):
        lazy_stream([*numbered(40), last])["x"].sum().evaluate(memory_limit="1MB")


@pytest.mark.parametrize("bad_batch", [20, 39])
def test_a_column_that_cannot_be_read_fails_only_where_it_is_used(bad_batch):
    def batch(number):
        codes = np.zeros(ROWS, "i1")
        codes[5] = number == bad_batch
        return pa.record_batch(
            {
                "x": np.arange(number * ROWS, (number + 1) * ROWS),
                "coded": pa.DictionaryArray.from_arrays(codes, [3], safe=False),
                "huge": pa.nulls(ROWS, pa.decimal256(39, 0)),
            }
        )

    table = lazy_stream(map(batch, range(40)), batch(0).schema)
    assert table["x"].sum().evaluate(memory_limit="1MB") == total_of(40)
    with pytest.raises(IndexError, match=f"dictionary index 1 .* element {bad_batch * ROWS + 5}") as failure:
        table["coded"].sum().evaluate()
    assert failure.value.position == bad_batch * ROWS + 5
    with pytest.raises(sw.Error, match="column 'huge'"):
        table["huge"].evaluate()


def test_an_ordered_dictionary_keeps_its_order():
    sizes = pa.DictionaryArray.from_arrays([2, 0, 1], ["small", "medium", "large"], ordered=True)
    assert sw.lazy(pa.table({"size": sizes}).to_reader())["size"].max().evaluate() == "large"
