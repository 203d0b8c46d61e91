"""The code that discovery met and no bundle reaches. The summary counts it, so that it is not taken for clean."""

import os
from collections.abc import Collection
from pathlib import Path

from hookcheck.lint.discovery.search import Discovery
from hookcheck.lint.discovery.unread_hooks import unread_hooks
from hookcheck.model.bundle import ShellScript
from hookcheck.model.report import PassedOver, UnreadHooks
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.shell.shebang import is_shell_script

_SHEBANG_BYTES = 256


def passed_over(found: Discovery, analysed: Collection[Path], project: Project) -> PassedOver:
    analysed_targets = set(map(os.path.realpath, analysed))
    tests, scripts = set(), []
    for path in found.files:
        directory = found.scaffolding.get(path)
        is_code = (directory and path.suffix in YAML_SUFFIXES) or _is_script(path, project.files)
        if not is_code or not project.files.is_file(path) or os.path.realpath(path) in analysed_targets:
            continue
        if directory:
            tests.add(directory)
        else:
            scripts.append(path)
    shown = tuple(map(project.display, sorted(tests))), tuple(map(project.display, scripts))
    return PassedOver(*shown, hooks_passed_over(found, project))


def hooks_passed_over(found: Discovery, project: Project) -> tuple[UnreadHooks, ...]:
    """Not those of a file in which a format, which may be a plugin's, has found commands."""
    hooks = (hook for bundle in found.bundles for hook in bundle.hooks)
    read = {hook.span.path for hook in hooks if isinstance(hook.code, ShellScript)}
    return unread_hooks((path for path in found.files if path not in read), project)


def _is_script(path: Path, files: Files) -> bool:
    if path.suffix not in ("", ".sh", ".bash"):
        return False
    try:
        return is_shell_script(path, decode(files.head(path, _SHEBANG_BYTES)))
    except ParseError:
        return is_shell_script(path, "")
