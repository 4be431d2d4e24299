"""Loops of many steps, whose graphs are evaluated in stages."""

import numpy as np
import pytest
import spotweld as sw

GRID = np.random.default_rng(0).random((40, 30))


def heat(u, steps):
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def two_fields(u, steps):
    v, rate = 1 - u, np.exp(-u) * 0.1
    for _ in range(steps):
        u, v = u + rate * (np.roll(v, 1, 0) - u), v + rate * (np.roll(u, 1, 1) - v)
    return u + v


def with_energy(u, steps):
    energy = 0
    for _ in range(steps):
        u = (u + np.roll(u, 1, 0)) * 0.499
        energy = energy + (u * u).sum()
    return u + energy


def soft_means(points, steps):
    """Its largest arrays are the only ones alive in mid-step."""
    centres = points[:20] * 1
    for _ in range(steps):
        centres = np.tanh(points[:, None, :] - centres[None]).mean(0)
    return centres


def evaluated(value):
    context = sw.Context()
    return value.evaluate(context=context), context.statistics()


@pytest.mark.parametrize("loop", [heat, two_fields, with_energy])
def test_more_steps_need_no_more_plans_kernels_or_memory(loop):
    _, few = evaluated(loop(sw.lazy(GRID), 250))
    result, many = evaluated(loop(sw.lazy(GRID), 1000))
    np.testing.assert_allclose(result, loop(GRID, 1000))
    assert many["programs_planned"] <= 4
    assert many["kernels_compiled"] + many["kernels_from_disk"] <= 12
    assert many["peak_bytes"] <= 1.5 * few["peak_bytes"] <= 15 * GRID.nbytes


def test_a_stage_ends_where_little_is_alive():
    result, counts = evaluated(soft_means(sw.lazy(GRID), 500))
    np.testing.assert_allclose(result, soft_means(GRID, 500))
    assert counts["peak_bytes"] < 10 * GRID.nbytes


def test_what_each_step_records_holds_no_state_past_its_stage():
    def recorded(u):
        totals = []
        for _ in range(600):
            u = (u + np.roll(u, 1, 0)) * 0.499
            totals.append(u.sum())
        return u, *totals

    context = sw.Context()
    for found, wanted in zip(
        sw.evaluate(*recorded(sw.lazy(GRID)), context=context), recorded(GRID), strict=True
    ):
        np.testing.assert_allclose(found, wanted)
    assert context.statistics()["peak_bytes"] < 60 * GRID.nbytes


def test_terms_that_were_written_early_wait_for_their_readers():
    x = sw.lazy(GRID.ravel())
    result, counts = evaluated(sum([x * k for k in range(1500)]))
    np.testing.assert_allclose(result, GRID.ravel() * sum(range(1500)))
    assert counts["peak_bytes"] < 5 * GRID.nbytes


def counted_up(steps):
    x = sw.lazy(np.arange(4))
    for _ in range(steps):
        x = np.maximum(x, x + 1)
    return x


def test_what_only_a_branch_needs_is_not_evaluated():
    failing = counted_up(100)[sw.lazy([0, 7])]
    for _ in range(200):
        failing = np.maximum(failing, failing + 1)
    values = {"kept": counted_up(200), "failing": failing}
    chosen = sw.expression("if(lookup(kept, 0L) == 200L, kept, failing)", **values)
    assert chosen.evaluate().tolist() == [200, 201, 202, 203]
    with pytest.raises(sw.errors.OutOfRangeError, match="7"):
        sw.expression("if(lookup(kept, 0L) != 200L, kept, failing)", **values).evaluate()


def test_an_early_stage_fails_as_the_whole_graph_does():
    x = sw.lazy(np.arange(5))[counted_up(3)]
    with pytest.raises(sw.errors.OutOfRangeError) as whole:
        x.evaluate()
    for _ in range(200):
        x = np.maximum(x, x + 1)
    with pytest.raises(sw.errors.OutOfRangeError) as staged:
        x.evaluate()
    assert str(staged.value) == str(whole.value)


def test_stages_on_each_device(device):
    x = sw.lazy(np.ma.array([0, 1, 2, 3], mask=[0, 1, 0, 0]))
    for _ in range(100):
        x = np.maximum(x, x + 1)
    assert x.evaluate().tolist() == [100, None, 102, 103]


def test_a_profile_counts_the_runs_of_every_stage():
    profile = sw.Profile()
    heat(sw.lazy(GRID), 300).evaluate(profile=profile)
    loops = [line.split() for line in str(profile).splitlines() if "parallel for" in line]
    assert len(loops) < 150
    assert sum(int(words[1]) for words in loops) == 300


def test_the_result_may_go_to_the_first_state():
    state = GRID.copy()
    heat(sw.lazy(state), 200).evaluate(out=state)
    np.testing.assert_allclose(state, heat(GRID, 200))
