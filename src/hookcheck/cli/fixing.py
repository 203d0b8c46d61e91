"""`hookcheck lint --fix` and `--diff`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.cli.console import complain
from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Fixed, Report
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.report.escaping import inert, printable, printable_lines
from hookcheck.report.summary import counted
from hookcheck.secrets.concealing import Concealer
from hookcheck.syntax.saving import rewrite


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("fixes")
    group.add_argument("--fix", action="store_true", help="apply the safe fixes, and report what remains")
    group.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    group.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff: also those that are a guess")


def refuse_conflicts(arguments: argparse.Namespace) -> None:
    others = {"--format": arguments.format, "--output": arguments.output, "--write-baseline": arguments.write_baseline}
    for flag, value in others.items():
        if arguments.diff and value is not None:
            raise UsageError(f"--diff prints only a patch, so {flag} would have no effect.", "Leave one of them out.")


def fix(
    paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions, *, unsafe: bool
) -> tuple[Report, Project]:
    """Writes the fixes, and lints what is then on disk. A file that cannot be written does not stop the others."""
    from hookcheck.lint.fixes import mend

    mending = mend(paths, project, plugins, options, unsafe=unsafe)
    unwritable, written = dict(mending.unwritable), []
    for path, content in sorted(mending.contents.items()):
        try:
            rewrite(path, mending.originals[path], content)
            written.append(path)
        except OSError as error:
            unwritable[path] = error.strerror or str(error)
    for path, why in unwritable.items():
        complain(HookcheckError(f"{project.display(path)} was not fixed: {why}."))
    report = mending.report
    # Otherwise it has just been made, from the same files and with the same options.
    if mending.contents or options.select or options.ignore or options.linters or options.writes_baseline:
        project = plugins.open_project(project.cwd, paths, options.linters)
        report = lint(paths, project, plugins, options)
    count, files = sum(mending.fixed[path] for path in written), tuple(map(project.display, written))
    fixed = Fixed(count, files, mending.left_out, unsafe, bool(unwritable))
    return replace(report, fixed=fixed), project


def show_diff(
    paths: Sequence[Path], project: Project, plugins: Plugins, options: LintOptions, *, unsafe: bool
) -> tuple[Report, bool]:
    """Prints what `fix` would write. Returns what would remain, and whether any file would change."""
    from hookcheck.lint.fixes import mend
    from hookcheck.lint.fixes.diff import patch
    from hookcheck.report.places import Checkout

    mending = mend(paths, project, plugins, options, unsafe=unsafe, is_to_write=False)
    checkout, remarks = Checkout(project), list(mending.left_out)
    remarks += (f"{project.display(path)} would not be fixed: {why}." for path, why in mending.unwritable.items())
    for path, content in sorted(mending.contents.items()):
        if shown := patch(checkout.relative(path), mending.originals[path], content, _secrets_of(path, project)):
            _print(shown)
        else:
            remarks.append(f"The patch leaves out {project.display(path)}, as it would show a secret.")
    count = f"{counted(mending.fixed.total(), 'finding')} in {counted(len(mending.contents), 'file')}"
    for line in (*remarks, f"Would fix {count if mending.contents else 'nothing'}."):
        print(inert(printable(line)), file=sys.stderr)
    return mending.report, bool(mending.contents)


def _secrets_of(path: Path, project: Project) -> Callable[[int], bool]:
    """Whether a report would mask anything in a line, by its index in the file's bytes."""
    concealer, lines = Concealer(project), project.files.text(path).split("\n")
    is_one_line = b"\n" not in project.files.content(path)

    def is_masked(index: int) -> bool:
        shown, _ = concealer.line(Finding("", Severity.NOTE, "", "", Span(path, index + 1)))
        return index < len(lines) and shown != lines[index]

    return lambda index: any(map(is_masked, range(len(lines)) if is_one_line else [index]))


def _print(patch: bytes) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(printable_lines(patch.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(patch)
    sys.stdout.flush()
