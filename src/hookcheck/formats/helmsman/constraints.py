"""Version constraints as Helmsman reads them: with Masterminds/semver 1.5, which is stricter than helm's own."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

_LABELS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_PART = r"[0-9xX*]{1,18}"
_VERSION = re.compile(
    rf"v?([0-9]{{1,18}})(?:\.([0-9]{{1,18}}))?(?:\.([0-9]{{1,18}}))?(?:-({_LABELS}))?(?:\+{_LABELS})?"
)
_BOUND = rf"v?{_PART}(?:\.{_PART}){{0,2}}(?:-{_LABELS})?(?:\+{_LABELS})?"
_RANGE = re.compile(rf"(?<![^\s,|])({_BOUND})\s+-\s+({_BOUND})")
_COMPARISON = re.compile(
    rf"(|=|!=|>|<|>=|=>|<=|=<|~|~>|\^)\s*v?({_PART})(?:\.({_PART}))?(?:\.({_PART}))?(-{_LABELS})?(?:\+{_LABELS})?"
)
_ANY = ("x", "X", "*")


class Version(NamedTuple):
    """Compares as SemVer orders."""

    major: int
    minor: int
    patch: int
    is_release: bool
    labels: tuple[tuple[bool, int, str], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `ValueError` if it is no version. `1.2` and `v1` are."""
        if not (match := _VERSION.fullmatch(text)):
            raise ValueError(text)
        labels = match[4].split(".") if match[4] else []
        ranks = tuple((False, int(label), "") if label.isdigit() else (True, 0, label) for label in labels)
        return cls(int(match[1]), int(match[2] or 0), int(match[3] or 0), not labels, ranks)


@dataclass(frozen=True, slots=True)
class _Comparison:
    operator: str
    bound: Version
    wildcard: str  # The first part that may be anything, if there is one.

    def holds(self, version: Version) -> bool:
        operator, bound = self.operator, self.bound
        if operator == "!=" and not self.wildcard:
            return version != bound
        if bound.is_release and not version.is_release:
            return False
        any_minor = self.wildcard == "minor"
        in_series = version.major == bound.major and (any_minor or version.minor == bound.minor)
        match operator:
            case "!=":
                return not in_series
            case ">":
                return version > bound
            case ">=" | "=>":
                return version >= bound
            case "<" | "<=" | "=<" if self.wildcard:
                return version.major <= bound.major and (any_minor or version.minor <= bound.minor)
            case "<":
                return version < bound
            case "<=" | "=<":
                return version <= bound
            case "^":
                return version >= bound and version.major == bound.major
            case "" | "=" if not self.wildcard:
                return version == bound
        is_unbounded = bound[:3] == (0, 0, 0) and self.wildcard in ("", "major")
        return version >= bound and (is_unbounded or in_series)


class Constraint:
    def __init__(self, text: str) -> None:
        """Raises `ValueError` if Helmsman finds it improper."""
        alternatives = _RANGE.sub(r">= \1, <= \2", text).split("||")
        self._alternatives = [[_comparison(each) for each in group.split(",")] for group in alternatives]

    def allows(self, version: Version) -> bool:
        return any(all(each.holds(version) for each in group) for group in self._alternatives)


def _comparison(text: str) -> _Comparison:
    if not (match := _COMPARISON.fullmatch(text.strip())):
        raise ValueError(text)
    operator, major, minor, patch, prerelease = match.groups("")
    if major in _ANY:
        return _Comparison(operator, Version.parse("0"), "major")
    if not minor or minor in _ANY:
        return _Comparison(operator, Version.parse(major + prerelease), "minor")
    if patch in _ANY:
        return _Comparison(operator, Version.parse(f"{major}.{minor}{prerelease}"), "patch")
    return _Comparison(operator, Version.parse(f"{major}.{minor}.{patch or 0}{prerelease}"), "")
