"""Positions as a code host wants them: from the top of the repository, and in a file that it has."""

import os
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.finding import Finding
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.applying import SavedLines
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import ConvertedText


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    line: int
    column: int
    member: str = ""  # `name:line` inside the archive that `path` is.
    end: Span | None = None

    def tell(self, message: str) -> str:
        return f"In {self.member} of this archive: {message}" if self.member else message

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else f"{self.path}:{self.line}"


class Checkout:
    def __init__(self, project: Project) -> None:
        self._files = project.files
        self.root = _root(project.cwd)

    def place(self, span: Span) -> Place:
        archive = next((parent for parent in span.path.parents if self._files.is_file(parent)), None)
        if archive:
            return Place(self.relative(archive), 1, 1, f"{span.path.relative_to(archive).as_posix()}:{span.line}")
        return Place(self.relative(span.path), max(span.line, 1), max(span.column, 1), end=span.end)

    def relative(self, path: Path) -> str:
        """A diff shows the lines of a linked file under the name of its target."""
        target = Path(os.path.realpath(path))
        try:
            return Path(os.path.relpath(target if target.is_relative_to(self.root) else path, self.root)).as_posix()
        except ValueError:  # On another drive.
            return path.as_posix()

    def line_end(self, span: Span) -> str:
        """The one that text takes which is inserted there."""
        try:
            text = self._files.text(span.path)
        except ParseError:
            return "\n"
        return SavedLines(text.with_own_line_ends if isinstance(text, ConvertedText) else text).line_end(span.line)

    def account(self, finding: Finding) -> list[str]:
        """The message, the trail and the remedy, a line each."""
        return [
            self.place(finding.span).tell(finding.message),
            *(f"via {self.place(hop.span)}: {hop.message}" for hop in finding.via),
            f"fix: {finding.remedy}",
        ]


def _root(cwd: Path) -> Path:
    """A job without git gets a checkout without `.git`, and then only its variables know the top."""
    here = Path(os.path.realpath(cwd))
    named = [Path(os.path.realpath(top)) for top in map(os.environ.get, ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")) if top]
    repositories = [parent for parent in (here, *here.parents) if os.path.lexists(parent / ".git")]
    return next((top for top in (*repositories, *named) if here.is_relative_to(top)), here)
