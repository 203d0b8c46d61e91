"""The result of a lint."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.gaps import is_gap
from hookcheck.model.rule import Rule


@dataclass(frozen=True, slots=True)
class Waived:
    """A finding that the project has chosen to live with."""

    finding: Finding
    by: str
    reason: str


@dataclass(frozen=True, slots=True)
class Coverage:
    """How many tasks and commands were reached, and how many of those were not fully understood."""

    steps: int = 0
    unresolved: int = 0
    switched_off: int = field(default=0, repr=False)  # Of the unresolved.
    unread_files: int = field(default=0, repr=False)  # Broken, encrypted or past a limit, so their steps are not known.
    files: frozenset[Path] = field(default=frozenset(), repr=False, compare=False)  # With a step or a problem.


@dataclass(frozen=True, slots=True)
class UnreadHooks:
    """The files with hooks of one kind that no format reads."""

    kind: str
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PassedOver:
    """Code that no bundle reaches, by its paths as they are shown."""

    tests: tuple[str, ...] = ()  # Directories.
    scripts: tuple[str, ...] = ()
    hooks: tuple[UnreadHooks, ...] = ()


@dataclass(frozen=True, slots=True)
class LeftOut:
    """The rules that the command line deselects, and how many findings they had."""

    rules: tuple[str, ...] = ()
    findings: int = 0


@dataclass(frozen=True, slots=True)
class BaselineUse:
    file: str
    stale: int  # Entries whose finding is gone.
    written: int | None = None  # How many findings were recorded, if the file was written.
    kept: int = 0  # Entries that were written back unjudged, as this lint did not cover them.


@dataclass(frozen=True, slots=True)
class Fixed:
    """What `--fix` did before this lint."""

    findings: int = 0
    files: tuple[str, ...] = ()  # As they are shown.
    left_out: tuple[str, ...] = ()  # A sentence for each fix that was not applied.
    with_unsafe: bool = False
    has_unwritable: bool = False  # A file that had fixes could not be written.


@dataclass(frozen=True, slots=True)
class Report:
    bundles: tuple[Bundle, ...]
    findings: tuple[Finding, ...]
    waived: tuple[Waived, ...] = ()
    coverage: Coverage = Coverage()
    failures: tuple[PluginError, ...] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)  # By id, at least those of the findings.
    strict: bool = False  # Warnings fail too.
    untouched: int = 0  # How many bundles were left out because no change reaches them.
    left_out: LeftOut = LeftOut()
    baseline: BaselineUse | None = None
    strict_analysis: bool = False  # What could not be analysed fails too.
    passed_over: PassedOver = field(default=PassedOver(), kw_only=True, metadata={"internal": True})
    # For each file in which a rule's `inspect` found something, the path of the bundle that it inspected.
    owners: Mapping[Path, Path] = field(default_factory=dict, kw_only=True, metadata={"internal": True})
    fixed: Fixed | None = field(default=None, kw_only=True, metadata={"internal": True})

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def failed(self, strict: bool = False) -> bool:
        if self.strict_analysis and any(map(is_gap, self.findings)):
            return True
        return bool(self.count(Severity.ERROR) or ((strict or self.strict) and self.count(Severity.WARNING)))
