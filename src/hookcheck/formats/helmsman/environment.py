"""The variables that Helmsman sees: its own environment, overridden by `.env` and then by each `-e` file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helmsman.env_syntax import refused_lines
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.roots import Roots
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import Hole
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)", re.ASCII)
CIPHERTEXTS = ("\0GITCRYPT", "-----BEGIN", "age-encryption.org", "$ANSIBLE_VAULT", "{")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.]+)(?:[ \t]*=[ \t]*|:[ \t]+)(?:'([^'\n]*)'|"((?:\\.|[^"\\\n])*)"|([^#\n]*))""",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Environment:
    variables: Mapping[str, str]
    written_at: Mapping[str, Span]  # For those that an env file sets.
    recursive: bool
    roots: Roots | None = None

    def value(self, name: str, problems: list[Problem], used_at: Span, lossy: list[tuple[str, Span]]) -> str | None:
        """None if the variable is not set. It is added to `lossy` if its value names one that is not."""
        if name not in self.variables:
            return None
        value, span = self.variables[name], self.written_at.get(name, used_at)
        for _ in range(limits.VARIABLE_DEPTH):
            references = [braced or bare for braced, bare in REFERENCE.findall(value)]
            if not self.recursive or not references:
                return value
            if any(inner not in self.variables for inner in references):
                lossy.append((name, span))
            if _length(value, self.variables) > limits.TEXT_LENGTH or len(references) > limits.SUBSTITUTIONS:
                break
            value = REFERENCE.sub(lambda match: self.variables.get(match[1] or match[2], ""), value)
        message = f"the value of `{name}` refers to itself, so Helmsman expands it for ever"
        remedy = "Remove the reference, or pass `--no-recursive-env-expand`."
        problems.append(Problem("mangled-variable", message, span, remedy=remedy, severity=Severity.ERROR))
        return Hole.UNKNOWN.named(name)


def read_environment(
    invocation: HelmsmanCommand, inherited: Mapping[str, str], files: Files, problems: list[Problem]
) -> Environment:
    variables, written_at = dict(inherited), {}
    for name in (".env", *invocation.values("e")):
        path = normal(invocation.directory / name)
        if not files.is_file(path):
            continue  # Such files hold secrets and are seldom committed. What they would set is reported as unset.
        try:
            text: Text = files.text(path)
        except ParseError as error:
            problems.append(error.as_problem())
            continue
        problems += _refusals(text, path, invocation)
        room = limits.FILE_BYTES
        for match in _ASSIGNMENT.finditer(text):
            key, literal, quoted, bare = match.groups()
            value = quoted or (bare or "").strip()
            if (room := room - _length(value, variables)) < 0:
                message = f"its variables make it larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
                problems.append(Problem("limit-exceeded", message, text.span(match.start(1))))
                break
            variables[key] = literal if literal is not None else _expanded(value, variables)
            written_at[key] = text.span(match.start(1))
    return Environment(variables, written_at, not invocation.has("no-recursive-env-expand"))


def _refusals(text: Text, path: Path, invocation: HelmsmanCommand) -> Iterator[Problem]:
    if text.startswith(CIPHERTEXTS):
        return
    is_surely_read = invocation.declared or invocation.home.parent == path.parent
    for reason, span in refused_lines(text):
        message, remedy = f"Helmsman loads {path.name} and stops: {reason}", "Correct it, or start it with `#`."
        yield Problem(
            "invalid-dsf", message, span, remedy=remedy, severity=None if is_surely_read else Severity.WARNING
        )


def _length(value: str, variables: Mapping[str, str]) -> int:
    """At least that of `value` once it is expanded."""
    return len(value) + sum(len(variables.get(braced or bare, "")) for braced, bare in REFERENCE.findall(value))


def _expanded(value: str, variables: Mapping[str, str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return variables.get(name, Hole.UNKNOWN.named(name))

    return REFERENCE.sub(replacement, value)
