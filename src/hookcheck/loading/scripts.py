"""A shell script as a hook."""

from pathlib import Path

from hookcheck.loading.plans import APPLY
from hookcheck.model.bundle import Hook, ShellScript
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.shell.shebang import is_shell_script


def is_script(path: Path, files: Files) -> bool:
    try:
        return is_shell_script(path, files.text(path))
    except ParseError:
        return is_shell_script(path, "")


def script_hook(path: Path, files: Files) -> Hook:
    return Hook(path.name, APPLY, Span(path), ShellScript(files.text(path)))
