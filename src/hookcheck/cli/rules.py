"""`hookcheck rules` and `hookcheck explain`."""

import argparse

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.plugins import Plugins


def register(add_command: AddCommand) -> None:
    add_command("rules", help="list the rules").set_defaults(run=list_rules)
    parser = add_command("explain", help="show a rule's page and examples")
    parser.add_argument("rule", metavar="RULE", help="an id from `hookcheck rules`")
    parser.set_defaults(run=explain)


def list_rules(arguments: argparse.Namespace) -> Exit:
    rules = Plugins.load().rules
    width = max(map(len, rules))
    for rule in rules.values():
        print(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}")
    return Exit.CLEAN


def explain(arguments: argparse.Namespace) -> Exit:
    print(Plugins.load().rule(arguments.rule).manual(), end="")
    return Exit.CLEAN
