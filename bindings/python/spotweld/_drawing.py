"""Graphs in notebooks."""

import html
import shutil
import subprocess

_SECONDS = 5
_LONGEST = 20_000


def as_html(title: str, dot: str, program: str) -> str:
    """The drawing if Graphviz is installed and can make it quickly, and else the program's text."""
    heading = f"<p><code>{html.escape(title)}</code></p>"
    if (graphviz := shutil.which("dot")) is None:
        note = "Install Graphviz to see this as a drawing."
    else:
        try:
            drawn = subprocess.run(
                [graphviz, "-Tsvg"],
                input=dot,
                capture_output=True,
                encoding="utf-8",
                timeout=_SECONDS,
                check=True,
            ).stdout
            return heading + drawn[drawn.index("<svg") :]
        except (OSError, subprocess.SubprocessError):
            note = "Graphviz could not draw this in time."
    return f"{heading}<pre>{html.escape(program[:_LONGEST])}</pre><p>{note}</p>"
