"""What a report says of the rules that were left out, and of the baseline."""

from collections.abc import Iterator

from hookcheck.model.report import BaselineUse, LeftOut, Report

_MOST_NAMES = 3


def remarks(report: Report) -> Iterator[str]:
    if report.left_out.rules or report.left_out.findings:
        yield _left_out(report.left_out)
    if report.baseline:
        yield from _baseline(report.baseline)


def _left_out(left_out: LeftOut) -> str:
    rules = left_out.rules
    named = ", ".join(rules) if len(rules) <= _MOST_NAMES else f"{len(rules)} rules"
    findings = f"{left_out.findings} finding{'' if left_out.findings == 1 else 's'}"
    return f"Left out {named or 'rules of other linters'}, with {findings}."


def _baseline(use: BaselineUse) -> Iterator[str]:
    if use.written is None:
        if use.stale:
            yield f"{use.file} has {_entries(use.stale, 'stale')}: drop what is fixed with --write-baseline."
        return
    yield f"Wrote {_entries(use.written + use.kept)} to {use.file}."
    if use.stale:
        yield f"Dropped {_entries(use.stale, 'stale')}."
    if use.kept:
        yield f"Kept {_entries(use.kept, 'earlier')} that this lint did not cover."


def _entries(number: int, kind: str = "") -> str:
    return " ".join(filter(None, (str(number), kind, "entry" if number == 1 else "entries")))
