"""The benchmark's programs and jobs, which are plain NumPy, give NumPy's results on lazy arrays."""

import sys
from pathlib import Path

import numpy as np
import pytest
import spotweld as sw
from python_support import same

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from bench.arrays.inputs import made
from bench.arrays.jobs import AXES, FLAT, PROGRAMS


@pytest.mark.parametrize("job", PROGRAMS + FLAT + AXES, ids=lambda job: job.name)
def test_a_program_runs_unchanged(job):
    inputs = [made(name, 20_000) for name in job.inputs.split()]
    copies = [one.copy() for one in inputs]
    ours, expected = job.function(*map(sw.lazy, inputs)), job.function(*copies)
    assert isinstance(ours, sw.Array)
    slack = 1e-5 if expected.dtype == np.float32 else 1e-11
    np.testing.assert_allclose(ours.evaluate(), expected, slack, slack, strict=True)
    for one, copy in zip(inputs, copies, strict=True):
        same(one, copy)
