"""Runs a program whose output is shown only if it fails."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).absolute().parents[2]
AS_ROOT = CHECKOUT / "scripts/as-root"
_LINES_SHOWN = 25


class SetupError(Exception):
    pass


def run(purpose: str, argv: Sequence[str | Path], on_line: Callable[[str], None] | None = None) -> list[str]:
    """Returns the lines of standard output, which `on_line` gets as they come."""
    lines = []
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace"
        ) as process:
            assert process.stdout
            for line in process.stdout:
                lines.append(line.rstrip())
                if on_line:
                    on_line(lines[-1])
        if process.returncode:
            errors.seek(0)
            said = errors.read().splitlines() or lines
            raise SetupError("\n".join([f"Could not {purpose}:", *said[-_LINES_SHOWN:]]))
    return lines
