"""What every command shares: exit codes, error messages and the terminal."""

import argparse
import os
import sys
from collections.abc import Callable
from enum import IntEnum

from hookcheck.hookspecs import Terminal
from hookcheck.model.errors import HookcheckError
from hookcheck.report.escaping import inert, printable_lines

AddCommand = Callable[..., argparse.ArgumentParser]


class Exit(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    USAGE = 2
    NOTHING_TO_CHECK = 3
    FAILURE = 4
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def complain(error: HookcheckError, *, traceback: bool = False) -> None:
    if traceback and error.__cause__:
        from traceback import format_exception

        sys.stderr.write(inert(printable_lines("".join(format_exception(error.__cause__)))))
    print(inert(printable_lines(f"hookcheck: {error}")), file=sys.stderr)


def say(text: str) -> None:
    """For lines that hold the user's names."""
    print(inert(printable_lines(text)))


def standard_output() -> Terminal:
    if not sys.stdout.isatty():
        return Terminal()
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else os.get_terminal_size(sys.stdout.fileno()).columns
    return Terminal(colour, width or None)
