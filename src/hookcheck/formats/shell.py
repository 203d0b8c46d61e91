"""A shell script that is named on the command line or by a case. Any other belongs to the bundle that refers to it."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.effects.execution import is_shell_script
from hookcheck.formats.loading import APPLY, applied, unparsed
from hookcheck.hookspecs import Claim, Search
from hookcheck.model.bundle import Bundle, Hook, ShellScript
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


def find(search: Search) -> Iterator[Claim]:
    for path in search.files:
        if path in search.named and is_script(path, search.project.files):
            yield Claim(path, (path,), (path,))


def load(claim: Claim, project: Project) -> Bundle:
    try:
        hook = script_hook(claim.path, project.files)
    except ParseError as error:
        return Bundle(claim.path, "shell", problems=(unparsed(error),))
    return Bundle(claim.path, "shell", (hook,), applied(hook))


def is_script(path: Path, files: Files) -> bool:
    try:
        return is_shell_script(path, files.text(path))
    except ParseError:
        return is_shell_script(path, "")


def script_hook(path: Path, files: Files) -> Hook:
    return Hook(path.name, APPLY, Span(path), ShellScript(files.text(path)))
