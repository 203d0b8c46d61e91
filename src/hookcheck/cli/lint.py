"""`hookcheck lint`."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from hookcheck.cli import fixing, lint_options, outputs
from hookcheck.cli.console import AddCommand, Exit, complain
from hookcheck.lint import lint
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins
from hookcheck.report.summary import passed_over


def register(add_command: AddCommand) -> None:
    parser = add_command("lint", help="find faults without running anything")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or directories (default: .)")
    lint_options.add_options(parser)
    fixing.add_options(parser)
    outputs.add_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    fixing.refuse_conflicts(arguments)
    plugins = Plugins.load(rule_directories=arguments.rules_dir)
    chosen = outputs.Outputs.chosen(arguments, plugins)
    paths = [] if arguments.changed else arguments.paths
    options = lint_options.chosen(arguments)
    project = plugins.open_project(Path.cwd(), paths, options.linters)
    has_diff = False
    if arguments.diff:
        report, has_diff = fixing.show_diff(paths, project, plugins, options, unsafe=arguments.unsafe_fixes)
    elif arguments.fix:
        report, project = fixing.fix(paths, project, plugins, options, unsafe=arguments.unsafe_fixes)
    else:
        report = lint(paths, project, plugins, options)
    try:
        if not arguments.diff:
            chosen.write(report, project)
    finally:
        for failure in report.failures:
            complain(failure, traceback=arguments.traceback)
    if arguments.write_baseline and (report.failures or not report.bundles):
        complain(HookcheckError(f"{arguments.write_baseline} was not written, as the lint is not complete."))
    if report.failures:
        return Exit.FAILURE
    if report.fixed and report.fixed.has_unwritable:
        return Exit.USAGE
    if not report.bundles and not report.untouched and not report.failed():
        complain(nothing_found(paths, plugins, passed_over(report)))
        # A commit hook must let through the commits before the first bundle, and the one that removes the last.
        return Exit.CLEAN if arguments.changed else Exit.NOTHING_TO_CHECK
    fails = has_diff if arguments.diff else report.failed()
    return Exit.FINDINGS if fails else Exit.CLEAN


def nothing_found(paths: list[Path], plugins: Plugins, hints: Iterable[str] = ()) -> HookcheckError:
    remedy = f"Name a path that holds one of these formats: {', '.join(kind.id for kind in plugins.formats)}."
    return HookcheckError(
        f"Found nothing to check in {', '.join(map(str, paths)) or 'the working directory'}.",
        "\n".join([remedy, *hints]),
    )
