"""Tells whether a GitHub workflow shows every variable that it gives Helmsman. Other CI services keep some apart."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hookcheck.formats.helmsman.choice import SELECTING
from hookcheck.formats.helmsman.command_lines.state import Call
from hookcheck.formats.helmsman.command_lines.tree import Tree
from hookcheck.formats.helmsman.flags import parsed_flags
from hookcheck.formats.helmsman.invocation import CommandLine, Job
from hookcheck.syntax.files import YAML_SUFFIXES, normal

_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_SETTING = re.compile(r"""(?<![\w${])([A-Za-z_]\w*)["']? *(?:[?+]?=|:|<<)|\bexport((?: +[\w-]+)+)""")
_ACTION = re.compile(r"""\buses["']?: *["']?([^\s"'@,}]+)""")
_QUIET_ACTION = re.compile(
    r"actions/(?:checkout|cache|(?:up|down)load-artifact)|azure/setup-(?:helm|kubectl)", re.IGNORECASE
)
_RUNNER = re.compile(
    r"""\bruns-on["']?:(?! *["']?(?:ubuntu|macos)-(?:latest|[\d.]+)["']? *(?:[,}#]|$))""", re.MULTILINE
)
_HIDDEN_SETTING = re.compile(
    r"""\beval\b|\b(?:export|declare|env) +(?:-\w+ +)*["']?[$`]|\benv["']?: *["']?\$|BASH_ENV|::set-env"""
    r"""|(?<![\w}])\.env\b|(?:^|[{,]) *["']?container["']?:|\b(?:docker|podman|nerdctl|compose)\b.*\brun\b"""
    r"""|\bexec-env\b|^(?!.*\b(?:git|kubectl|grep|rm) ).*\s-- |\bshell["']?:.*\{0\}|^[-s]?include\s""",
    re.MULTILINE,
)
_SOURCE = re.compile(r"""(?:^|[;&|:"'(]|\bthen|\bdo)\s*(?:source|\.) +([^\s;]+)""", re.MULTILINE)
_PLAIN_EXPORT = re.compile(r"""\becho +["']?\w+=.*GITHUB_ENV|-[nz] +"?\$\{?GITHUB_ENV""")


@dataclass(frozen=True, slots=True)
class Workflow:
    path: Path
    text: str
    variables: frozenset[str]  # Whatever it or its scripts seem to set, in any step.

    @classmethod
    def if_closed(cls, path: Path, read: Collection[Path], code: Mapping[Path, str], tree: Tree) -> Self | None:
        """None if anything in it may set variables unseen. `code` has the project's scripts and Makefiles."""
        if path.parent.parts[-2:] != (".github", "workflows"):
            return None
        texts = {each: tree.text(each) for each in (path, *read)}
        while called := dict(_called("\n".join(texts.values()), code, texts)):
            texts |= called
        text = _COMMENT.sub("", "\n".join(texts.values()))
        names = {each.name for each in texts}
        if (
            _RUNNER.search(text)
            or _HIDDEN_SETTING.search(text)
            or "GITHUB_ENV" in _PLAIN_EXPORT.sub("", text)
            or not all(map(_QUIET_ACTION.fullmatch, _ACTION.findall(text)))
            or any(each.strip("\"'").rpartition("/")[2] not in names for each in _SOURCE.findall(text))
        ):
            return None
        # A script for workflows may be called under a name that is put together.
        settings = "\n".join([text, *(code[each] for each in _scripts(code) if "GITHUB_ENV" in code[each])])
        return cls(
            path, text, frozenset(name for found in _SETTING.findall(settings) for name in " ".join(found).split())
        )

    def job(self, call: Call, line: CommandLine, tree: Tree) -> Job | None:
        command = line.command
        flags = list(parsed_flags(call.arguments))
        env_files = [normal(command.directory / each) for each in command.values("e")]
        has_env_files = sum(map(tree.files.is_file, env_files)) == sum(name == "e" for name, _ in flags)
        # A path with a hole also matches files that the workflow is never run with.
        is_meant = not line.is_matched or all(each.name in self.text for each in command.files)
        if line.has_open_arguments or not (has_env_files and is_meant):
            return None
        deploys_all = not any(name in (*SELECTING, "destroy") for name, _ in flags)
        checks = not (command.has("skip-validation") or command.has("no-env-subst"))
        return Job(call.span, self.path, self.variables | set(call.variables), deploys_all, checks)


def _called(text: str, code: Mapping[Path, str], known: Collection[Path]) -> Iterator[tuple[Path, str]]:
    has_make = bool(re.search(r"\bmake\s", text))
    for path in _scripts(code):
        if path not in known and (path.name in text or (has_make and "akefile" in path.name)):
            yield path, code[path]


def _scripts(paths: Collection[Path]) -> list[Path]:
    return [path for path in paths if path.suffix not in YAML_SUFFIXES]
