"""`hookcheck doctor`."""

import argparse
from textwrap import indent

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.plugins import Plugins

_WIDTH = 11


def register(add_command: AddCommand) -> None:
    parser = add_command("doctor", help="say what this machine can run, and how to mend the rest")
    parser.add_argument("--driver", default="sandbox", help="the driver that decides the exit code (default: sandbox)")
    parser.set_defaults(run=doctor)


def doctor(arguments: argparse.Namespace) -> Exit:
    from hookcheck.model.maintenance import Health

    plugins = Plugins.load()
    deciding = plugins.driver(arguments.driver)
    code = Exit.CLEAN
    print("lint and plan work on this machine.")
    for name, provider in plugins.maintained.items():
        print(f"\n{name}")
        for diagnosis in provider.diagnose():
            text = indent(f"{diagnosis.finding}\n{diagnosis.remedy}", " " * _WIDTH).strip()
            print(f"  {diagnosis.health:{_WIDTH - 2}}{text}")
            if diagnosis.health is Health.MISSING and name == deciding.name:
                code = Exit.FINDINGS
    return code
