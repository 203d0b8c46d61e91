"""What every report says about the lint as a whole."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import BaselineUse, Report, Waived

NOTHING_TO_CHECK = "Found nothing to check."
_WAIVERS = {"allow": "the configuration", "comment": "a comment", "baseline": "the baseline"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def is_empty(report: Report) -> bool:
    """There was no bundle at all, as opposed to none that a change touches."""
    return not (report.bundles or report.untouched)


def summary(report: Report) -> str:
    counts = [counted(report.count(severity), severity) for severity in reversed(Severity) if report.count(severity)]
    if report.waived:
        kinds = sorted(Counter(entry.by for entry in report.waived).items())
        counts.append(f"{len(report.waived)} waived ({', '.join(f'{n} by {_waiver(by)}' for by, n in kinds)})")
    counts += [counted(number, kind) for kind, number in Counter(each.kind for each in report.failures).items()]
    if not report.bundles:
        opening = "No change touches a bundle" if report.untouched else NOTHING_TO_CHECK.rstrip(".")
        sentences = [f"{opening}: {', '.join(counts)}." if counts else f"{opening}."]
    else:
        coverage = report.coverage
        sentences = [
            f"Checked {counted(len(report.bundles), 'bundle')}: {', '.join(counts) or 'no findings'}.",
            f"Analysed {coverage.steps - coverage.unresolved} of {coverage.steps} tasks and commands in full.",
        ]
    if report.untouched:
        sentences.append(f"Left out {counted(report.untouched, 'untouched bundle')}.")
    return " ".join([*sentences, *remarks(report)])


def remarks(report: Report) -> Iterator[str]:
    """The rules that were left out, and what became of the baseline."""
    if report.left_out.rules or report.left_out.findings:
        rules = counted(len(report.left_out.rules), "deselected rule") if report.left_out.rules else "deselected rules"
        yield f"Left out {counted(report.left_out.findings, 'finding')} of {rules}."
    if report.baseline:
        yield from _baseline(report.baseline)


def _baseline(use: BaselineUse) -> Iterator[str]:
    if use.written is not None:
        kept = f", and kept {use.kept} that this lint did not cover" if use.kept else ""
        yield f"Recorded {counted(use.written, 'finding')} in {use.file}{kept}."
        if use.stale:
            yield f"Dropped {use.stale} no longer found."
    elif use.stale:
        yield f"{use.file} records {counted(use.stale, 'finding')} no longer found: --write-baseline renews it."


def waiver(entry: Waived) -> str:
    return f"waived by {_waiver(entry.by)}{f': {entry.reason}' if entry.reason else ''}"


def fails(finding: Finding, report: Report) -> bool:
    return finding.severity is Severity.ERROR or (report.strict and finding.severity is Severity.WARNING)


def gravest_first(report: Report) -> list[Finding]:
    """For a destination that shows only so many."""
    return sorted(report.findings, key=lambda finding: -list(Severity).index(finding.severity))


def digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _waiver(by: str) -> str:
    return _WAIVERS.get(by, by)
