"""The installation that the package carries: the command, the library and its headers."""

import os
import signal
import sys
from pathlib import Path


def cmake_prefix() -> Path:
    """For CMAKE_PREFIX_PATH, so that a C++ library links to the very Spotweld that Python has loaded."""
    return Path(__file__).parent


def main() -> None:
    """Becomes the `spotweld` command."""
    # Python ignores these, and the command would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    command = str(cmake_prefix() / "bin/spotweld")
    os.execv(command, [command, *sys.argv[1:]])
