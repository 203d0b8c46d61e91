"""The result of a lint."""

from dataclasses import dataclass

from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Finding, Severity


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


@dataclass(frozen=True, slots=True)
class Report:
    bundles: tuple[Bundle, ...]
    findings: tuple[Finding, ...]
    waived: tuple[Waived, ...] = ()
    coverage: Coverage = Coverage()
    failures: tuple[PluginError, ...] = ()

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def failed(self, strict: bool = False) -> bool:
        return bool(self.count(Severity.ERROR) or (strict and self.count(Severity.WARNING)))
