"""`hookcheck clean`."""

import argparse

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.plugins import Plugins


def register(add_command: AddCommand) -> None:
    parser = add_command("clean", help="remove what killed runs left; running nodes and images stay")
    parser.add_argument("--kept", action="store_true", help="also remove the nodes that --hookcheck-keep spared")
    parser.set_defaults(run=clean)


def clean(arguments: argparse.Namespace) -> Exit:
    found = False
    for provider in Plugins.load().maintained.values():
        for sentence in provider.clean(kept=arguments.kept):
            print(sentence)
            found = True
    if not found:
        print("Nothing to remove.")
    return Exit.CLEAN
