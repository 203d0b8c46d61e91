"""`hookcheck new`."""

import argparse
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit, say
from hookcheck.hookspecs import traits_of
from hookcheck.plugins import Plugins
from hookcheck.project import Project


def register(add_command: AddCommand) -> None:
    parser = add_command("new", help="write a small bundle to start from, with its cases")
    parser.add_argument("format", metavar="FORMAT", help="day2, kubeadm, openfuyao, helmsman, or a plugin's")
    parser.add_argument("name", metavar="NAME", help="the name of the module, plugin, script set or app")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    from shlex import quote

    from hookcheck.authoring.creation import create

    made = create(arguments.format, arguments.name, Path.cwd(), Plugins.load())
    display = Project.open(Path.cwd()).display
    lines = [f"Wrote {display(path)}" for path in made.written]
    if made.cases:
        lines.append(f"Added to {display(made.config)}: the case{'s' * bool(made.cases[1:])} {', '.join(made.cases)}")
    if made.notes:
        lines += ["", *made.notes]
    path = quote(display(made.bundle.path))
    lines += ["", "Next:", f"  hookcheck lint --strict --strict-analysis {path}"]
    lines.append(f"  pytest --hookcheck --hookcheck-checks=all {path}")
    if traits_of(made.bundle).pack:
        lines.append(f"  hookcheck pack {path}")
    say("\n".join(lines))
    return Exit.CLEAN
