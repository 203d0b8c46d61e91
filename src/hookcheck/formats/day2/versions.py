"""SemVer, and the versions that a module deprecates."""

import re
from dataclasses import dataclass

from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, Seq, mappings
from hookcheck.syntax.editing import replace_word

_NUMBER = r"(?:0|[1-9][0-9]{0,18})"
_LABEL = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
SEMVER = rf"({_NUMBER}\.{_NUMBER}\.{_NUMBER})(?:-({_LABEL}(?:\.{_LABEL})*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
Precedence = tuple[tuple[int, ...], bool, tuple[tuple[bool, int, str], ...]]


@dataclass(frozen=True, slots=True)
class Deprecation:
    name: str
    version: str
    span: Span

    def covers(self, name: str, version: str) -> bool:
        ceiling, rank = precedence(self.version), precedence(version)
        return name == self.name and ceiling is not None and rank is not None and rank <= ceiling


def precedence(version: object) -> Precedence | None:
    """What versions are sorted by, or None if this is not SemVer."""
    if not isinstance(version, str) or not (match := re.fullmatch(SEMVER, version)):
        return None
    labels = match[2].split(".") if match[2] else []
    ranks = tuple((False, int(label), "") if label.isdigit() else (True, 0, label) for label in labels)
    return tuple(map(int, match[1].split("."))), not labels, ranks


def version_problem(holder: Map, key: str) -> Problem:
    message = f"`{key}: {holder.written(key)}` is not SemVer" if key in holder else f"`{key}` is missing"
    written = str(holder.get(key))
    bare = written.lstrip("vV")
    fixes = replace_word(holder.get(key), written, bare) if precedence(bare) else ()
    return Problem("invalid-version", message, holder.value_span(key), fixes=fixes)


def deprecations(fields: Map, name: str, version: str) -> tuple[list[Deprecation], list[Problem]]:
    rule, entries = "invalid-deprecation", fields.get("deprecates")
    if entries is None:
        return [], []
    if not isinstance(entries, Seq):
        return [], [Problem(rule, "`deprecates` is not a list", fields.key_span("deprecates"))]
    found, problems = [], []
    for index, entry in enumerate(entries):
        if not isinstance(entry, Map) or "version" not in entry:
            problems.append(Problem(rule, "this entry of `deprecates` has no `version` key", entries.item_span(index)))
        elif precedence(entry["version"]) is None:
            problems.append(version_problem(entry, "version"))
        else:
            found.append(Deprecation(str(entry.get("name") or name), entry["version"], entry.value_span("version")))
    for entry in mappings(entries):
        for key in (key for key in entry if key not in ("name", "version") and "version" in entry):
            message, remedy = f"`{key}` is not a field of `deprecates`", "The fields are `name` and `version`."
            problems.append(Problem(rule, message, entry.key_span(key), remedy=remedy, severity=Severity.WARNING))
    for each in found:
        if each.covers(name, version):
            message = (
                f"`deprecates` covers {each.version} and all lower versions, so {name} {version} deprecates itself"
            )
            remedy = f"Name a version below {version}, or add the `name` of the module that you mean."
            problems.append(Problem(rule, message, each.span, remedy=remedy, severity=Severity.WARNING))
    return found, problems
