"""Substrait through the C interface: expressions on batches, and a plan on whole tables."""

import c_api as sw
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.substrait
import pytest
from substrait.extended_expression_pb2 import ExtendedExpression

from bench.tpch import workload

TABLE = pa.table(
    {
        "tags": pa.array([[("a", 1)]] * 4, pa.map_(pa.string(), pa.int8())),
        "units": pa.array([1, None, 3, 2**30], pa.int32()),
        "item": ["tea", "jam", None, "tea"],
    }
)


def serialized(**expressions):
    message = pyarrow.substrait.serialize_expressions(
        list(expressions.values()), list(expressions), TABLE.schema
    )
    return bytes(message)


def worker_of(message):
    on = sw.context()
    return sw.Worker(on, sw.new("program", "compile_substrait", on, message, len(message)), TABLE.schema)


def test_expressions_run_on_each_batch():
    expressions = {"next": pc.field("units") + 1, "is_tea": pc.field("item") == "tea"}
    worker = worker_of(serialized(**expressions))
    for batch in TABLE.to_batches(3):
        assert (
            worker.run(batch).to_pylist() == pyarrow.dataset.dataset(batch).to_table(expressions).to_pylist()
        )


@pytest.mark.parametrize("values", [[b"ab", None], [[1, None]], [{"p": 1, "q": {"r": "a"}}]])
def test_a_column_or_a_literal_comes_back_as_it_went(values):
    batch, on = pa.record_batch({"c": values}), sw.context()
    expressions = [pc.field("c"), pc.scalar(b"xy")]
    message = bytes(pyarrow.substrait.serialize_expressions(expressions, ["a", "b"], batch.schema))
    worker = sw.Worker(on, sw.new("program", "compile_substrait", on, message, len(message)), batch.schema)
    assert worker.run(batch).to_pylist() == [{"a": value, "b": b"xy"} for value in values]


def test_only_the_selected_rows_can_overflow():
    worker = worker_of(serialized(twice=pc.multiply_checked(pc.field("units"), pa.scalar(2, pa.int32()))))
    (batch,) = TABLE.to_batches()
    assert worker.run(batch, [2, 0]).field("twice").to_pylist() == [6, 2]
    with pytest.raises(sw.SpotweldError, match="overflow: "):
        worker.run(batch)


def test_a_literal_has_a_row_for_each_of_the_batch():
    assert worker_of(serialized(one=pc.scalar(1))).run(TABLE.to_batches()[0]).to_pylist() == [{"one": 1}] * 4


def test_measures_are_an_aggregate():
    message = ExtendedExpression.FromString(serialized(total=pc.field("units")))
    message.extensions.add(
        extension_function={"function_anchor": 9, "name": "sum:i32", "extension_urn_reference": 9}
    )
    (only,) = message.referred_expr
    units = only.expression.SerializeToString()
    only.measure.function_reference = 9
    only.measure.arguments.add().value.ParseFromString(units)
    worker = worker_of(message.SerializeToString())
    state = worker.state()
    for batch in TABLE.to_batches(3):
        worker.add(batch, state)
    assert worker.finish(state).to_pylist() == [{"total": 2**30 + 4}]


def test_a_column_that_spotweld_lacks_is_refused_where_it_is_used():
    with pytest.raises(sw.SpotweldError, match=r"unsupported: .*tags: .*'map'"):
        worker_of(serialized(tags=pc.field("tags")))


def test_expressions_and_plans_apply_to_whole_tables():
    table, message = sw.node(TABLE), serialized(word=pc.field("item"))
    words = sw.new("node", "apply_substrait", message, len(message), table)
    assert sw.evaluate(sw.context(), words).field("word").to_pylist() == TABLE["item"].to_pylist()
    plan = workload.plan("select count(units) as n from t where item = 'tea'", {"t": TABLE})
    counted = sw.new("node", "from_substrait", plan, len(plan), ["t"], [table], 1)
    assert sw.evaluate(sw.context(), counted).to_pylist() == [{"n": 2}]
    with pytest.raises(
        sw.SpotweldError, match="invalid_program: substrait: at byte 0: the plan has no relation"
    ):
        sw.new("node", "from_substrait", None, 0, None, None, 0)
