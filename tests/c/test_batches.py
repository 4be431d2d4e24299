"""Programs on one batch at a time, and as aggregates."""

import c_api as sw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

COLUMNS = "|key: vec[i64], price: vec[f64?]|"


@pytest.fixture(scope="module")
def cpu():
    return sw.context()


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    prices = pa.array(random.integers(100, size=9000) / 4, mask=random.random(9000) < 0.1)
    return pa.table({"price": prices, "key": random.integers(50, size=9000)})


def batch_of(*keys):
    return pa.record_batch({"key": pa.array(keys, pa.int64())})


KEYS = batch_of().schema


def test_each_batch_gives_what_arrow_does_and_compiles_nothing_more(table):
    on = sw.context(spotweld_cache_disk="false")
    worker = sw.Worker(on, f"{COLUMNS} map(zip(key, price), |r| f64(r.$0) * r.$1)", table.schema)
    batches = [*table.to_batches(2048), table.drop_null().to_batches()[0]]
    results = [worker.run(batch) for batch in batches]
    assert results == [pc.multiply(batch["key"], batch["price"]) for batch in batches]
    again = sw.Worker(on, f"{COLUMNS} map(zip(key, price), |r| f64(r.$0) * r.$1)", table.schema)
    assert again.run(batches[0]) == results[0]
    assert sw.statistic(on, "kernels_compiled") == 1


@pytest.mark.parametrize("selection", [None, [2, 0]])
@pytest.mark.parametrize("is_aggregate", [False, True])
@pytest.mark.parametrize("text", [pa.string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())])
def test_after_prepare_the_first_batch_compiles_nothing(text, is_aggregate, selection):
    on = sw.context(spotweld_cache_disk="false", spotweld_tier="auto")
    batch = pa.record_batch({"key": [5, 6, 7], "name": pa.array(["a", None, "bcd"]).cast(text)})
    program = "|key: vec[i64], name: vec[str?]| map(zip(key, name), |r| r.$0 * len(r.$1))"
    worker = sw.Worker(on, program, batch.schema)
    sw.invoke("program_prepare", worker.program, is_aggregate + 2 * bool(selection), None)
    compiled = sw.statistic(on, "kernels_compiled")
    assert sw.statistic(on, "kernels_promoted") == compiled > 0
    if is_aggregate:
        worker.add(batch, state := worker.state(), selection)
    result = worker.finish(state) if is_aggregate else worker.run(batch, selection)
    assert result.to_pylist() == ([21, 5] if selection else [5, None, 21])
    assert sw.statistic(on, "kernels_compiled") == compiled


def test_prepare_takes_a_program_that_fails_on_no_rows(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| lookup(key, 1L)", KEYS)
    sw.invoke("program_prepare", worker.program, 0, None)
    assert worker.run(batch_of(10, 20)).to_pylist() == [20]


def test_constants_are_bound_once(cpu):
    program = """|key: vec[i64], known: vec[i64], shift: i64|
        let index = keyset(known); map(key, |k| find(index, k) + shift)"""
    worker = sw.Worker(cpu, program, KEYS, {"known": pa.array([30, 10]), "shift": 100})
    assert worker.run(batch_of(10, 20, 30)).to_pylist() == [101, 99, 100]


@pytest.mark.parametrize(
    ("program", "constants", "message"),
    [
        ("|id: vec[i64]| id", {}, r"nothing is named 'id' among \['key'\]"),
        ("|key: vec[i32]| key", {}, "column 'key': Arrow's int64 .* cannot be read as i32"),
        ("|key: vec[i64], n: i64| key", {}, "'n' is i64, and so cannot be a column"),
        ("|key: vec[i64], n: i64| key", {"n": 1.5}, "'n' is i64, but was given f64"),
        ("|key: vec[i64]| key", {"n": 1}, "the constant 'n' is no parameter"),
        ("|n: i64| n", {"n": 1}, "no parameter is a column"),
    ],
)
def test_a_program_that_does_not_suit_the_schema_is_refused(cpu, program, constants, message):
    with pytest.raises(sw.SpotweldError, match=f"type_mismatch: .*{message}"):
        sw.Worker(cpu, program, KEYS, constants)


def test_the_interpreter_runs_no_batches():
    with pytest.raises(sw.SpotweldError, match=r"unsupported: .*interpreter"):
        sw.Worker(sw.context(spotweld_device="interpreter"), "|key: vec[i64]| key", KEYS)


def test_rows_outside_the_selection_are_never_looked_at(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| map(key, |k| 60L / k)", KEYS)
    batch = batch_of(0, 5, None, 6)
    assert worker.run(batch, [3, 1]).to_pylist() == [10, 12]
    assert worker.run(batch, []).to_pylist() == []
    for selection, message, position in [
        ([1, 0], "division_by_zero", 1),
        ([1, 2], "column 'key': row 2 has a null", 2),
        ([1, 4], "the selection has row 4, but the batch has 4 rows", 1),
    ]:
        with pytest.raises(sw.SpotweldError, match=message) as raised:
            worker.run(batch, selection)
        assert raised.value.position == position
    assert worker.run(batch, [1]).to_pylist() == [12]


def test_a_null_selection_has_no_length(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| sum(key)", KEYS)
    batch = worker._batch(batch_of(1, 2), [0])
    batch.selection = None
    with pytest.raises(sw.SpotweldError, match="the batch's selection"):
        sw.invoke("worker_add", worker.handle, batch, worker.state())


def test_results_go_into_the_callers_buffers(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64?]| map(key, |k| {k + 1L, isnull(k)})", KEYS)
    numbers, bits, truths = np.full(4, -1), np.zeros(1, np.uint8), np.zeros(3, bool)
    assert worker.run_into(batch_of(1, None, 3), (numbers, bits), truths) == 3
    assert (numbers[[0, 2, 3]].tolist(), bits[0], truths.tolist()) == (
        [2, 4, -1],
        0b101,
        [False, True, False],
    )
    with pytest.raises(sw.SpotweldError, match="4 elements, but buffer 1 has room for 3"):
        worker.run_into(batch_of(1, 2, 3, 4), (numbers, bits), truths)
    odd = sw.Worker(cpu, "|key: vec[i64]| filter(key, |k| k % 2L == 1L)", KEYS)
    assert odd.run_into(batch_of(*range(8)), numbers) == 4
    assert numbers.tolist() == [1, 3, 5, 7]


def test_states_that_are_merged_give_arrows_groups(cpu, table):
    body = "result(for(zip(key, price), dictmerger[i64, f64?, +], |b, i, row| merge(b, row)))"
    worker = sw.Worker(cpu, f"{COLUMNS} {body}", table.schema)
    states = [worker.state() for _ in range(4)]
    for number, batch in enumerate(table.to_batches(2048)):
        worker.add(batch, states[1 + number // 2])
    for state in states[1:]:
        worker.merge(states[0], state)
    expected = table.group_by("key", use_threads=False).aggregate([("price", "sum")])
    found = worker.finish(states[0])
    assert found.field("key").to_pylist() == list(dict.fromkeys(table["key"].to_pylist()))
    assert {one["key"]: one["value"] for one in found.to_pylist()} == {
        one["key"]: one["price_sum"] for one in expected.to_pylist()
    }


def test_each_row_may_have_a_state_of_its_own(cpu, table):
    program = "|price: vec[f64]| {sum(price), lookup(sort(price, |x| x), len(price) / 2L), scan(price, max)}"
    worker = sw.Worker(cpu, program, table.schema)
    states = [worker.state() for _ in range(50)]
    for batch in table.to_batches(2048):
        worker.add(batch, [None if row["price"] is None else states[row["key"]] for row in batch.to_pylist()])
    for key, state in enumerate(states):
        prices = table.filter(pc.field("key") == key)["price"].drop_null().to_numpy()
        expected = [prices.sum(), np.sort(prices)[len(prices) // 2], np.maximum.accumulate(prices).tolist()]
        assert list(worker.finish(state)[0].as_py().values()) == expected


@pytest.mark.parametrize("leaves_rows_out", [False, True])
def test_the_totals_of_many_states_are_updated_together(cpu, table, leaves_rows_out):
    last = "reduce(key, associative(-1L, |x, y| if(y < 0L, x, y)))"
    narrow = "reduce(map(key, |k| {i8(-k), f32(k), k > 48L}), max)"
    worker = sw.Worker(cpu, f"{COLUMNS} {{len(key), sum(price), {last}, {narrow}}}", table.schema)
    groups = [None if leaves_rows_out and row % 5 == 0 else row * row % 7 for row in range(len(table))]
    early, late = ([worker.state() for _ in range(7)] for _ in range(2))
    for start, batch in zip(range(0, len(table), 2048), table.to_batches(2048), strict=True):
        states = early if start < 4000 else late
        worker.add(batch, [None if g is None else states[g] for g in groups[start : start + len(batch)]])
    for group in (0, 1, 2, 4):
        worker.merge(early[group], late[group])
        rows = table.filter([g == group for g in groups])
        keys = rows["key"].to_pylist()
        *found, extremes = worker.finish(early[group])[0].as_py().values()
        assert found == [len(keys), pc.sum(rows["price"]).as_py(), keys[-1]]
        assert list(extremes.values()) == [-min(keys), max(keys), max(keys) > 48]


def test_a_state_goes_on_after_it_is_finished(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| {len(key), unique(key)}", KEYS)
    state = worker.state()
    results = [worker.finish(state)]
    for keys in ([1, 1], range(100), []):
        worker.add(batch_of(*keys), state)
        results.append(worker.finish(state))
    sw.invoke("state_reset", state)
    results.append(worker.finish(state))
    assert [(one[0]["0"].as_py(), len(one[0]["1"])) for one in results] == [
        (0, 0),
        (2, 1),
        (102, 100),
        (102, 100),
        (0, 0),
    ]


def test_what_an_error_leaves_of_a_state(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| 600L / sum(map(key, |k| 60L / k))", KEYS)
    state, other = worker.state(), worker.state()
    with pytest.raises(sw.SpotweldError, match="division_by_zero"):
        worker.finish(state)
    worker.add(batch_of(2), state)
    with pytest.raises(sw.SpotweldError, match="row 1 has a null"):
        worker.add(batch_of(1, None), state)
    with pytest.raises(sw.SpotweldError, match="into itself"):
        worker.merge(state, state)
    with pytest.raises(sw.SpotweldError, match="another batch program"):
        sw.Worker(cpu, "|key: vec[i64]| sum(key)", KEYS).add(batch_of(1), state)
    assert worker.finish(state).to_pylist() == [20]

    with pytest.raises(sw.SpotweldError, match=r"division_by_zero: .*at element 3") as raised:
        worker.add(batch_of(1, 1, 0, 0), [other, state, None, state])
    assert raised.value.position == 3
    assert [sw.LIBRARY.spotweld_state_is_spoiled(one) for one in (state, other)] == [1, 1]
    for use in (lambda: worker.finish(state), lambda: worker.merge(worker.state(), state)):
        with pytest.raises(sw.SpotweldError, match="spoiled"):
            use()
    sw.invoke("state_reset", state)
    worker.add(batch_of(6), state)
    assert worker.finish(state).to_pylist() == [60]


def soon():
    control = sw.new("control", "control_new")
    sw.invoke("control_set_deadline", control, 0.3)
    return control


def test_a_worker_stops_at_its_deadline_and_can_be_given_another(cpu):
    worker = sw.Worker(cpu, "|key: vec[i64]| sum(map(key, |k| iterate(k, |x| {x + 1L, k > 0L})))", KEYS)
    stopped, untouched = worker.state(), worker.state()
    worker.add(batch_of(0), stopped)
    sw.invoke("worker_set_control", worker.handle, soon())
    for state in (stopped, untouched):
        with pytest.raises(sw.SpotweldError, match="deadline_exceeded"):
            worker.add(batch_of(0, 1), state)
    assert [sw.LIBRARY.spotweld_state_is_spoiled(one) for one in (stopped, untouched)] == [1, 0]
    sw.invoke("worker_set_control", worker.handle, None)
    assert worker.run(batch_of(0, -5)).to_pylist() == [-3]


def test_the_work_on_constants_stops_at_its_deadline(cpu):
    program = "|key: vec[i64], n: i64| let z = iterate(n, |x| {x + 1L, n > 0L}); map(key, |k| k + z)"
    with pytest.raises(sw.SpotweldError, match="deadline_exceeded"):
        sw.Worker(cpu, program, KEYS, {"n": 1}, control=soon())


def test_scratch_follows_the_largest_batch():
    worker = sw.Worker(sw.context(weld_memory_limit="8MB"), "|key: vec[i64]| map(key, |k| k + 1L)", KEYS)
    keys = pa.record_batch({"key": np.arange(900_000)})
    for rows in np.geomspace(2000, 900_000, 40).astype(int):
        assert len(worker.run(keys[:rows])) == rows
        assert 8 * rows <= sw.LIBRARY.spotweld_worker_scratch_bytes(worker.handle) < 3 * 8 * rows


def test_a_batch_looks_at_no_list_before_its_own(cpu):
    falling = np.array([9, 1, 2, 3], "i4")
    batch = pa.record_batch({"v": pa.ListArray.from_arrays([0, 1, 3], pa.array(["a", "b", "c"]))})
    exported = sw.Array.of(batch[1:])
    exported.children[0][0].children[0][0].buffers[1] = falling.ctypes.data
    assert sw.Worker(cpu, "|v: vec[vec[str]]| v", batch.schema).run(exported).to_pylist() == [["b", "c"]]
