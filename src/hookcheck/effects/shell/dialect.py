"""Reports Bash syntax in code that `sh` runs."""

import posixpath
from pathlib import Path
from typing import Literal, NamedTuple

from hookcheck.effects.record import Record, Site
from hookcheck.effects.shell import to_bash
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Text
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.shell.bashisms import bashisms, minds_its_shell

_MOST_NAMED = 4
_CODE = (*YAML_SUFFIXES, ".sh")
_RED_HAT_SIGNS = ("yum:", "dnf:", "yum_repository:", "yum install", "dnf install")
_DEBIAN_SIGNS = ("apt:", "apt_", "apt-get", "apt install", "Debian", "debian", "Ubuntu", "ubuntu")
_OTHER_SHELL_SIGNS = ("ansible_shell_executable", "Alpine", "apk:", "FreeBSD", "OpenBSD", "NixOS")
_INVENTORIES = (*YAML_SUFFIXES, ".ini", "hosts", "inventory")


class PlainShell(NamedTuple):
    """Why a process is `sh` and not Bash."""

    reason: str
    way_to_bash: str
    strict: bool = False  # Otherwise the author may know that `/bin/sh` is Bash on these nodes.
    chosen_by: Literal["shebang", "task"] | None = None  # Where a fix could choose Bash.

    def check(self, text: Text, site: Site, record: Record) -> None:
        """One problem for the whole text, since one change of shell mends it all."""
        if not (found := bashisms(text)):
            return
        first = next((each for each in found if each.breaks), found[0])
        others = list(dict.fromkeys(each.construct for each in found if each.construct != first.construct))
        outcome = "fails" if first.breaks else "gives another result"
        message = f"{first.construct} needs Bash, but {self.reason}: it {outcome} in dash, the sh of Debian and Ubuntu"
        if others:
            message += f" (also here: {', '.join(others[:_MOST_NAMED])})"
        remedy = f"Use {first.portable}, or {self.way_to_bash}."
        severity = Severity.ERROR if self.strict and first.breaks else None
        span = text.span(first.offset)
        if not self.strict and _is_only_for_red_hat(span.path, record.files):
            severity = Severity.NOTE
            message += "; the project seems to be only for Red Hat's family, where sh is Bash"
        fixes = to_bash.by_shebang(text) if self.chosen_by == "shebang" else ()
        if self.chosen_by == "task":
            only_pipefail = all(each.construct == "`set -o pipefail`" for each in found)
            is_safe = only_pipefail and not _may_lack_bin_bash(span.path, record.files)
            fixes = to_bash.by_executable(site.span, record.files, is_safe=is_safe)
        problem = Problem("bash-syntax-in-sh", message, span, site.via, remedy, severity, record.stage, fixes=fixes)
        record.problems.append(problem)


def _is_only_for_red_hat(path: Path, files: Files) -> bool:
    """Whether the tree that holds `path` installs with yum or dnf, and has no word of Debian's family."""
    root = files.tree_of(path)
    if root is None or not any(files.holding(sign, root, _CODE) for sign in _RED_HAT_SIGNS):
        return False
    mentions = (found for sign in _DEBIAN_SIGNS for found in files.holding(sign, root, _CODE))
    # A hidden file sets up CI, and a vendored definition describes its fields in prose.
    return all(found.name.startswith(".") or "CustomResourceDefinition" in files.glance(found) for found in mentions)


def _may_lack_bin_bash(path: Path, files: Files) -> bool:
    """Whether the tree that holds `path` chooses its nodes' shell, or names a system that comes without that file."""
    root = files.tree_of(path)
    if root is None or files.holding("\nexecutable", root, ("ansible.cfg",)):
        return True
    return any(files.holding(sign, root, _INVENTORIES) for sign in _OTHER_SHELL_SIGNS)


def plain_shell(text: str, shell: str | None, shebang: str | None, caller: str) -> PlainShell | None:
    """None for Bash, and for a shell that is not known. `caller` is the command or module that starts it, if any."""
    name = posixpath.basename(shell or shebang or "")
    if name not in ("sh", "dash") or caller == "raw" or minds_its_shell(text):  # `raw` uses the login shell.
        return None
    if shell is None:
        return PlainShell(
            f"the shebang names {shebang}", "start the script with `#!/bin/bash`", name == "dash", "shebang"
        )
    if caller == "shell":
        return PlainShell(
            "the `shell` module runs /bin/sh", "give the task `executable: /bin/bash`", name == "dash", "task"
        )
    if shell == "/bin/sh" and not caller:
        restart = 'begin with `[ -n "${BASH_VERSION:-}" ] || exec bash "$0"`'
        return PlainShell("the platform runs the script with /bin/sh, whatever its shebang", restart, strict=True)
    return PlainShell(f"{name} runs this code", "run it with `bash`", name == "dash")
