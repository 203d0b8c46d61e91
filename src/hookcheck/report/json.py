"""The machine-readable report. Keys are only ever added."""

import json
from dataclasses import asdict

from hookcheck.hookspecs import Terminal
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.fix import Fix
from hookcheck.model.report import Report
from hookcheck.model.source import Span
from hookcheck.project import Project


def render(report: Report, project: Project, terminal: Terminal) -> str:
    document = {
        "version": 1,
        "bundles": [
            {"path": project.display(bundle.path), "format": bundle.format, **environment(bundle)}
            for bundle in report.bundles
        ],
        "findings": [_finding(finding, project) for finding in report.findings],
        "waived": [
            {**_finding(entry.finding, project), "by": entry.by, "reason": entry.reason} for entry in report.waived
        ],
        "failures": [failure.cause for failure in report.failures],
        "left_out": asdict(report.left_out),
        "baseline": report.baseline and asdict(report.baseline),
        "summary": {
            **{f"{severity}s": report.count(severity) for severity in reversed(Severity)},
            "steps": report.coverage.steps,
            "unresolved_steps": report.coverage.unresolved,
            "untouched": report.untouched,
        },
        "passed_over": asdict(report.passed_over),
    }
    if fixed := report.fixed:
        document["fixed"] = {"findings": fixed.findings, "files": fixed.files, "left_out": fixed.left_out}
    return json.dumps(document, indent=2) + "\n"


def environment(bundle: Bundle) -> dict[str, str]:
    return {"environment": bundle.variant.name} if bundle.variant.has_siblings else {}


def position(span: Span, project: Project) -> dict[str, object]:
    return {"path": project.display(span.path), "line": span.line, "column": span.column}


def _finding(finding: Finding, project: Project) -> dict[str, object]:
    end = finding.span.end
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "remedy": finding.remedy,
        **position(finding.span, project),
        "end_line": end.line if end else None,
        "end_column": end.column if end else None,
        "via": [{**position(hop.span, project), "message": hop.message} for hop in finding.via],
        "fingerprint": finding.fingerprint,
        **({"fixes": [_fix(fix, project) for fix in finding.fixes]} if finding.fixes else {}),
    }


def _fix(fix: Fix, project: Project) -> dict[str, object]:
    edits = [
        {**position(edit.start, project), "end_line": edit.end.line, "end_column": edit.end.column, "text": edit.text}
        for edit in fix.edits
    ]
    return {"title": fix.title, "safe": fix.is_safe, "edits": edits}
