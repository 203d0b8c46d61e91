"""What every report says about the lint as a whole."""

import shlex
from collections import Counter
from collections.abc import Iterator

from hookcheck.model.finding import Finding, Severity
from hookcheck.model.gaps import is_gap
from hookcheck.model.report import BaselineUse, Report, UnreadHooks, Waived

NOTHING_TO_CHECK = "Found nothing to check."
_WAIVERS = {"allow": "the configuration", "comment": "a comment", "baseline": "the baseline"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def is_empty(report: Report) -> bool:
    """There was no bundle at all, as opposed to none that a change touches."""
    return not (report.bundles or report.untouched)


def summary(report: Report) -> str:
    return " ".join(summary_lines(report))


def summary_lines(report: Report) -> list[str]:
    """What was passed over, a line for each kind, and then the verdict."""
    lines = passed_over(report) if report.bundles else map(unread, report.passed_over.hooks)
    return [*lines, *_fixes(report), _verdict(report)]


def _fixes(report: Report) -> Iterator[str]:
    """What was fixed, and what could be."""
    offered = [finding.fixes for finding in report.findings if finding.fixes]
    safe = sum(any(fix.is_safe for fix in fixes) for fixes in offered)
    unsafe = len(offered) - safe
    if fixed := report.fixed:
        yield from fixed.left_out
        files = counted(len(fixed.files), "file")
        yield f"Fixed {counted(fixed.findings, 'finding')} in {files}." if fixed.findings else "Fixed nothing."
        safe, unsafe = 0, 0 if fixed.with_unsafe else unsafe
    if safe:
        yield f"--fix would mend {counted(safe, 'finding')}{f', and {unsafe} more with --unsafe-fixes' * bool(unsafe)}."
    elif unsafe:
        yield f"--fix --unsafe-fixes would mend {counted(unsafe, 'finding')}."


def _verdict(report: Report) -> str:
    counts = [counted(report.count(severity), severity) for severity in reversed(Severity) if report.count(severity)]
    if report.waived:
        kinds = sorted(Counter(entry.by for entry in report.waived).items())
        counts.append(f"{len(report.waived)} waived ({', '.join(f'{n} by {_waiver(by)}' for by, n in kinds)})")
    counts += [counted(number, kind) for kind, number in Counter(each.kind for each in report.failures).items()]
    if not report.bundles:
        opening = "No change touches a bundle" if report.untouched else NOTHING_TO_CHECK.rstrip(".")
        sentences = [f"{opening}: {', '.join(counts)}." if counts else f"{opening}."]
    else:
        sentences = [
            f"Checked {counted(len(report.bundles), 'bundle')}: {', '.join(counts) or 'no findings'}.",
            _analysed(report),
        ]
    if report.strict_analysis and (gaps := sum(map(is_gap, report.findings))):
        sentences.append(f"--strict-analysis fails on {counted(gaps, 'finding')}.")
    if report.untouched:
        sentences.append(f"Left out {counted(report.untouched, 'untouched bundle')}.")
    return " ".join([*sentences, *remarks(report)])


def _analysed(report: Report) -> str:
    """The words "in full" are kept for a count that has all of the code in it."""
    coverage, passed = report.coverage, report.passed_over
    count = f"Analysed {coverage.steps - coverage.unresolved} of {coverage.steps} tasks and commands"
    gaps = []
    if coverage.switched_off:
        gaps.append(f"variables switch off {counted(coverage.switched_off, 'forbidden step')}")
    if coverage.unread_files:
        gaps.append(f"{counted(coverage.unread_files, 'file')} could not be read to the end")
    if gaps:
        return f"{count}; {', and '.join(gaps)}."
    return f"{count}." if passed.tests or passed.scripts or passed.hooks or report.failures else f"{count} in full."


def passed_over(report: Report) -> Iterator[str]:
    tests, scripts = report.passed_over.tests, report.passed_over.scripts
    if tests:
        directories = "1 directory" if len(tests) == 1 else f"{len(tests)} directories"
        yield f"Passed over {directories} of test scaffolding: {_way_to_lint(tests)}."
    if scripts:
        yield f"Passed over {counted(len(scripts), 'shell script')} that no bundle runs: {_way_to_lint(scripts)}."
    yield from map(unread, report.passed_over.hooks)


def unread(hooks: UnreadHooks) -> str:
    first, *others = hooks.paths
    more = f" and {counted(len(others), 'other file')}" if others else ""
    return f"Passed over {hooks.kind}, which hookcheck does not read, in {first}{more}."


def _way_to_lint(paths: tuple[str, ...]) -> str:
    example = f"./{paths[0]}" if paths[0].startswith("-") else paths[0]
    return f"name {'one' if paths[1:] else 'it'} to lint it, as in `hookcheck lint {shlex.quote(example)}`"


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
    if report.strict_analysis and is_gap(finding):
        return True
    return finding.severity is Severity.ERROR or (report.strict and finding.severity is Severity.WARNING)


def gravest_first(report: Report) -> list[Finding]:
    """Errors, warnings, then notes, of which those that fail the lint come first."""
    return sorted(report.findings, key=lambda each: (-list(Severity).index(each.severity), not fails(each, report)))


def _waiver(by: str) -> str:
    return _WAIVERS.get(by, by)
