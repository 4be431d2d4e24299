"""These tests import the package from the build folder, and so do the processes that they start."""

import os
import sys
from pathlib import Path

import hypothesis
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPOTWELD_BUILD", ROOT / "build")).resolve()
sys.path.insert(0, str(BUILD / "python"))

IS_LONG = os.environ.get("SPOTWELD_TEST_LONG") == "1"
hypothesis.settings.register_profile(
    "spotweld",
    max_examples=150 if IS_LONG else 15,
    derandomize=not IS_LONG,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("spotweld")
hypothesis.configuration.set_hypothesis_home_dir(BUILD / "hypothesis")


@pytest.fixture(scope="module", autouse=True)
def importable():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{BUILD / 'python'}:{Path(__file__).parent}")
        yield


@pytest.fixture
def standin_gpu(monkeypatch):
    """Contexts that are made from now on find the stand-in, unless the tests are to use hardware."""
    if os.environ.get("SPOTWELD_TEST_GPU") != "real":
        for name in ("SPOTWELD_CUDA_DRIVER", "SPOTWELD_NVRTC"):
            monkeypatch.setenv(name, str(BUILD / "tests/libspotweld_standin.so"))


@pytest.fixture(params=["cpu", "interpreter", "cuda"])
def device(request):
    """Makes each back end the default in turn."""
    import spotweld as sw

    if request.param == "cuda":
        request.getfixturevalue("standin_gpu")
    with sw.Context(device=request.param) as context:
        yield context


@pytest.fixture
def build():
    return BUILD
