"""Wide tables and long formulas take few kernels, and give what Arrow and NumPy do."""

import functools
import operator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import spotweld as sw

ROWS = 300


def wide_table(columns):
    random = np.random.default_rng(columns)
    kinds = (
        lambda: pa.array(random.integers(9, size=ROWS)),
        lambda: pa.array(random.random(ROWS), mask=random.random(ROWS) < 0.1),
        lambda: pa.array(random.integers(999, size=ROWS).astype(str), mask=random.random(ROWS) < 0.1),
        lambda: pa.array(random.random(ROWS) < 0.5),
    )
    return pa.table({f"c{i}": kinds[i % len(kinds)]() for i in range(columns)})


JOBS = {
    "head": (lambda t: t[:5], lambda t: t[:5]),
    "filter": (lambda t: t[t["c0"] > 4], lambda t: t.filter(pc.greater(t["c0"], 4))),
    "none": (lambda t: t[t["c0"] > 9], lambda t: t[:0]),
    "take": (lambda t: t[np.array([7, 0, 7])], lambda t: t.take([7, 0, 7])),
    "sort": (lambda t: t.sort_by("c0"), lambda t: t.sort_by("c0")),
}


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize("job", JOBS)
def test_a_table_five_times_as_wide_takes_no_larger_kernels(job, is_chunked, tmp_path):
    ours, theirs = JOBS[job]
    sizes = []
    for columns in (60, 300):
        table = wide_table(columns)
        given = pa.Table.from_batches(table.to_batches(70)) if is_chunked else table
        with sw.Context(dump_folder=tmp_path / str(columns)):
            assert pa.table(ours(sw.lazy(given))).to_pydict() == theirs(table).to_pydict()
        sizes.append(
            sum(
                len(kernel.read_text().splitlines())
                for kernel in (tmp_path / str(columns)).glob("kernel-*.txt")
            )
        )
    assert 0 < sizes[1] < 1.2 * sizes[0]


def test_a_row_outside_a_wide_table_is_an_error():
    with pytest.raises(IndexError, match=str(ROWS)):
        pa.table(sw.lazy(wide_table(80))[np.array([0, ROWS])])


def test_thousands_of_nullable_terms_need_no_machine_code():
    values = pa.array([5, None, 2999, 3000])
    x = sw.lazy(values)
    with sw.Context({"spotweld.tier": "auto"}) as context:
        found = pa.array(functools.reduce(operator.or_, (x == k for k in range(3000))))
    assert found.to_pylist() == [True, None, True, False]
    assert context.statistics()["kernels_promoted"] == 0


def test_costly_scalars_are_worked_out_before_the_loop():
    values = np.random.default_rng(0).random((200, 200))
    a = sw.lazy(values)
    shifted = a + sum(np.tanh(a[i, i]) for i in range(200))
    assert "tanh" not in shifted.explain("plan").split("parallel for")[1]
    np.testing.assert_allclose(shifted.evaluate(), values + np.tanh(values.diagonal()).sum())
