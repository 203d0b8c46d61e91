"""Which reports a lint writes, and where to."""

import argparse
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hookcheck.cli.console import standard_output
from hookcheck.hookspecs import Reporter, Terminal
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.report import Report
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.saving import check_writable, save

_STANDARD_OUTPUT = ("-", "/dev/stdout")


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    group.add_argument(
        "--format",
        action="append",
        metavar="NAME[=FILE]",
        help="text (default), json, sarif, github, gitlab, junit or markdown; repeat it for several reports",
    )
    group.add_argument("-o", "--output", metavar="FILE", help="write to FILE in place of standard output")
    group.add_argument("--show-waived", action="store_true", help="list the waived findings, each with its reason")
    group.add_argument("--show-notes", action="store_true", help="list each note, which text otherwise folds by cause")


@dataclass(frozen=True, slots=True)
class _Output:
    reporter: Reporter
    file: Path | None  # None is standard output.


@dataclass(frozen=True, slots=True)
class Outputs:
    outputs: tuple[_Output, ...]
    show_waived: bool = False
    show_notes: bool = False

    @classmethod
    def chosen(cls, arguments: argparse.Namespace, plugins: Plugins) -> Self:
        """Refuses whatever would otherwise go wrong only after the lint."""
        choices = arguments.format or ["text"]
        if arguments.output is not None and all("=" in choice for choice in choices):
            raise UsageError("--output has no report to take: every --format names its own file.", "Leave it out.")
        outputs: dict[str, _Output] = {}
        for choice in choices:
            output = _output(choice, arguments.output, plugins)
            if (other := outputs.setdefault(_identity(output.file), output)) is not output:
                first, second = other.reporter.id, output.reporter.id
                raise UsageError(
                    f"The {first} and {second} reports would both go to {output.file or 'standard output'}.",
                    f"Give one a file of its own, as in `--format {second}=FILE`.",
                )
            if output.file:
                check_writable(output.file)
        return cls(tuple(outputs.values()), arguments.show_waived, arguments.show_notes)

    def write(self, report: Report, project: Project) -> None:
        """Files come first, as a pipe may close early. One report that fails does not cost the others."""
        errors = []
        for output in sorted(self.outputs, key=lambda output: output.file is None):
            try:
                self._write(output, report, project)
            except HookcheckError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _write(self, output: _Output, report: Report, project: Project) -> None:
        shown = Terminal() if output.file else standard_output()
        terminal = Terminal(shown.colour, shown.width, self.show_waived, self.show_notes)
        with blaming(f"report format {output.reporter.id}"):
            text = output.reporter.render(report, project, terminal)
        if output.file:
            save(output.file, text)
        else:
            sys.stdout.write(text)


def _output(choice: str, default: str | None, plugins: Plugins) -> _Output:
    name, equals, own = choice.partition("=")
    reporter = plugins.reporter(name)
    file = own if equals else default
    if file == "":
        raise UsageError(f"The file of the {name} report has an empty name.", "Is a variable unset?")
    return _Output(reporter, None if file is None or file in _STANDARD_OUTPUT else Path(file))


def _identity(file: Path | None) -> str:
    return os.path.realpath(file) if file else ""
