"""`hookcheck lsp`."""

import argparse
from pathlib import Path

from hookcheck.cli.console import AddCommand
from hookcheck.cli.lint_options import cache_directory
from hookcheck.cli.rules import add_rules_dir


def register(add_command: AddCommand) -> None:
    parser = add_command("lsp", help="serve findings to an editor, by the Language Server Protocol")
    parser.add_argument("--stdio", action="store_true", help="talk on standard input and output, as it always does")
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="waive the findings that FILE, in each project, records"
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write results in $HOOKCHECK_CACHE")
    add_rules_dir(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from hookcheck.lint.session import SessionOptions
    from hookcheck.lsp.server import serve  # Loads pygls, which takes longer than a small lint.

    rule_directories = tuple(each.absolute() for each in arguments.rules_dir)
    return serve(
        SessionOptions(rule_directories, arguments.baseline, None if arguments.no_cache else cache_directory())
    )
