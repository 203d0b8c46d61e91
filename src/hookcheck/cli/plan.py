"""`hookcheck plan`."""

import argparse
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit, complain
from hookcheck.cli.lint import nothing_found
from hookcheck.lint import analyser_for, discover
from hookcheck.lint.discovery.programs import with_programs, without_programs
from hookcheck.lint.options import names_in
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins

_LAYOUTS = {"text": "tree", "tree": "tree", "json": "json", "mermaid": "mermaid"}


def register(add_command: AddCommand) -> None:
    parser = add_command("plan", help="show which hook runs when and where, and why one never does")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or directories (default: .)")
    parser.add_argument("--scenario", metavar="NAME", help="only this scenario, such as init, upgrade or delete")
    parser.add_argument("--format", choices=_LAYOUTS, default="text", help="default: text, which is the tree")
    parser.add_argument(
        "--with", dest="programs", action="append", default=[], metavar="PROGRAMS", help="helm, to show charts' hooks"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    from hookcheck.plan.schedule import schedules

    plugins = Plugins.load()
    programs = names_in(arguments.programs, "--with")
    if unknown := [name for name in programs if name not in plugins.programs]:
        raise UsageError(f"A plan has no use for `{unknown[0]}`.", f"Choose from: {', '.join(plugins.programs)}.")
    project = plugins.open_project(Path.cwd(), arguments.paths, programs)
    found = discover(arguments.paths, without_programs(project), plugins)
    bundles, failures = with_programs(found.bundles, project)
    found = replace(found, bundles=bundles, failures=(*found.failures, *failures))
    planned = schedules(found.bundles, arguments.scenario, analyser_for(project, plugins), plugins.rules, project)
    sys.stdout.write(import_module(f"hookcheck.plan.{_LAYOUTS[arguments.format]}").render(planned, project))
    for failure in found.failures:
        complain(failure, traceback=arguments.traceback)
    if found.failures:
        return Exit.FAILURE
    if not found.bundles:
        complain(nothing_found(arguments.paths, plugins))
        return Exit.NOTHING_TO_CHECK
    return Exit.FINDINGS if any(schedule.obstacles for schedule in planned) else Exit.CLEAN
