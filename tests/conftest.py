"""What holds for every test."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_code_cache(tmp_path_factory):
    """The tests share their machine code, and leave the user's own cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPOTWELD_CACHE_DIR", str(tmp_path_factory.mktemp("code")))
        yield
