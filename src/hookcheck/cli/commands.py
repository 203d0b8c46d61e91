"""Parses the command line, runs the command, and turns its failure into an exit code."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from hookcheck.cli import cache, clean, doctor, init, lint, lsp, new, pack, plan, rules, setup
from hookcheck.cli.console import Exit, complain
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.plugins import blaming


def dispatch(argv: Sequence[str] | None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected report in its legacy code page, which is not valid JSON or XML.
        sys.stdout.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="backslashreplace")
    try:
        with blaming("the command"):
            return _run(arguments)
    except HookcheckError as error:
        complain(error, traceback=arguments.traceback)
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILURE
    except KeyboardInterrupt:
        return Exit.INTERRUPTED


def _run(arguments: argparse.Namespace) -> int:
    try:
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `hookcheck lint | head`. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    return code


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"hookcheck {version('hookcheck')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hookcheck",
        description="Check the code that cluster installers run on your nodes. To run it too: pytest --hookcheck.",
        epilog="Exit codes: 0 clean, 1 findings, 2 bad usage or configuration, 3 nothing to check, 4 internal failure.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (lint, lsp, plan, init, new, pack, rules, doctor, setup, clean, cache):
        module.register(commands.add_parser)
    for command in commands.choices.values():
        command.add_argument("--traceback", action="store_true", help="show where an internal failure happened")
    return parser
