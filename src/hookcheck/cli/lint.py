"""`hookcheck lint`."""

import argparse
import sys
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit, complain, standard_output
from hookcheck.lint import lint
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project


def register(add_command: AddCommand) -> None:
    parser = add_command("lint", help="find faults without running anything")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or directories (default: .)")
    parser.add_argument("--format", default="text", help="text (default) or json")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    plugins = Plugins.load()
    reporter = plugins.reporter(arguments.format)
    project = Project.open(Path.cwd(), arguments.paths)
    report = lint(arguments.paths, project, plugins)
    if report.bundles or report.findings or reporter.id != "text":
        with blaming(f"report format {reporter.id}"):
            rendered = reporter.render(report, project, standard_output())
        sys.stdout.write(rendered)
    for failure in report.failures:
        complain(failure, traceback=arguments.traceback)
    if report.failures:
        return Exit.FAILURE
    if not report.bundles:
        complain(nothing_found(arguments.paths, plugins))
        return Exit.NOTHING_TO_CHECK
    return Exit.FINDINGS if report.failed(arguments.strict) else Exit.CLEAN


def nothing_found(paths: list[Path], plugins: Plugins) -> HookcheckError:
    return HookcheckError(
        f"Found nothing to check in {', '.join(map(str, paths)) or 'the working directory'}.",
        f"Name a path that holds one of these formats: {', '.join(kind.id for kind in plugins.formats)}.",
    )
