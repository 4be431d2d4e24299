"""What holds for every test."""

import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


# Most inputs here are small, and would never reach LLVM.
os.environ.setdefault("SPOTWELD_TIER", "optimized")


@pytest.fixture(scope="session", autouse=True)
def own_code_cache(tmp_path_factory):
    """The tests share their machine code, and leave the user's own cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPOTWELD_CACHE_DIR", str(tmp_path_factory.mktemp("code")))
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts its background jobs with SIGINT ignored, and the tests of Ctrl-C would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of public matrices."""
    folder = Path(os.environ.get("SPOTWELD_TEST_DATA", ROOT.parent / "shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"there is no test data in {folder}; set SPOTWELD_TEST_DATA")
    return folder
