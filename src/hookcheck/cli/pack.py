"""`hookcheck pack`."""

import argparse
import sys
from functools import partial
from pathlib import Path

from hookcheck.cli import lint_options
from hookcheck.cli.console import AddCommand, Exit, complain, say, standard_output
from hookcheck.hookspecs import Terminal
from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.plugins import Plugins
from hookcheck.syntax.files import normal


def register(add_command: AddCommand) -> None:
    parser = add_command("pack", help="lint a day-2 module, build its archive, and print its index entry")
    parser.add_argument("module", metavar="MODULE", help="the module's directory")
    parser.add_argument("-o", "--output", default=".", metavar="DIR", help="where the archive goes (default: .)")
    parser.add_argument("--url", metavar="URL", help="the directory that it will be published in, for the entry's url")
    lint_options.add_strictness(parser)
    parser.add_argument("--baseline", type=Path, metavar="FILE", help="waive the findings that FILE records")
    parser.add_argument(
        "--rules-dir", action="append", default=[], type=Path, metavar="DIR", help="load and run the rules in DIR"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    from hashlib import sha256

    from hookcheck.authoring.packing import bundle_at, packed, request_for, store
    from hookcheck.model.package import UnpackableError

    _check_arguments(arguments)
    module, output = Path(arguments.module), normal(Path(arguments.output))
    plugins = Plugins.load(rule_directories=arguments.rules_dir)
    project = plugins.open_project(Path.cwd(), [module])
    options = LintOptions(arguments.strict, baseline=arguments.baseline, strict_analysis=arguments.strict_analysis)
    report = lint([module], project, plugins, options)
    if report.failures:
        raise report.failures[0]
    bundle = bundle_at(normal(module), report.bundles, project)
    render = plugins.reporter("text").render
    if report.failed():
        sys.stdout.write(render(report, project, standard_output()))
        complain(HookcheckError(f"{module} does not pass lint, so nothing was packed."))
        return Exit.FINDINGS
    # From here on, standard output is YAML.
    sys.stderr.write(render(report, project, Terminal()))
    request = request_for(bundle, output, arguments.baseline, project, partial(print, file=sys.stderr))
    try:
        package = packed(bundle, report, request, project, plugins)
    except UnpackableError as error:
        complain(error)
        return Exit.FINDINGS

    archive = output / package.file_name
    is_new = store(package, archive, project)
    checksum = sha256(package.content).hexdigest()
    lines = [f"Left out {project.display(path)}" for path in package.left_out if path != archive]
    lines.append(
        f"Wrote {project.display(archive)}" if is_new else f"{project.display(archive)} is there already, identical"
    )
    say("\n".join(f"# {line}".replace("\n", " ") for line in (*lines, f"sha256: {checksum}")))
    say(package.index_entry(checksum, _url_of(package.file_name, arguments.url)))
    return Exit.CLEAN


def _check_arguments(arguments: argparse.Namespace) -> None:
    for label, value in (("MODULE", arguments.module), ("--output", arguments.output), ("--url", arguments.url)):
        if value == "":
            raise UsageError(f"{label} is empty.", "Is a variable unset?")
    if arguments.output.endswith((".tgz", ".tar.gz")) and not Path(arguments.output).is_dir():
        raise UsageError("--output takes a directory.", "The archive is named after the module's name and version.")
    if arguments.url and ("://" not in arguments.url or {*arguments.url} & {*"?#"}):
        raise UsageError("--url is not the URL of a directory.", "Write it as in https://example.com/modules.")


def _url_of(file_name: str, directory: str | None) -> str | None:
    from urllib.parse import quote

    if directory is None or directory.endswith(f"/{quote(file_name)}"):
        return directory
    return f"{directory.rstrip('/')}/{quote(file_name)}"
