"""SARIF 2.1.0, shaped for GitHub code scanning."""

import json
import os
import re
from dataclasses import replace
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding
from hookcheck.model.fix import Fix
from hookcheck.model.report import Report, Waived
from hookcheck.model.rule import Rule
from hookcheck.model.source import Hop, Span
from hookcheck.project import Project
from hookcheck.report.escaping import printable
from hookcheck.report.places import Checkout
from hookcheck.report.summary import NOTHING_TO_CHECK, is_empty, unread, waiver

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_LONGEST_DESCRIPTION = 1024  # GitHub's limit.

_Object = dict[str, Any]


def render(report: Report, project: Project, terminal: Terminal) -> str:
    checkout = Checkout(project)
    results = [_result(finding, checkout) for finding in report.findings]
    results += [_suppressed(entry, checkout) for entry in report.waived]
    indexes = {name: index for index, name in enumerate(sorted({result["ruleId"] for result in results}))}
    rules = [_rule(report.rules[name]) if name in report.rules else {"id": name} for name in indexes]
    failures = [*map(str, report.failures), *[NOTHING_TO_CHECK] * is_empty(report)]
    notices = [{"level": "error", "message": _message(each)} for each in failures]
    notices += [{"level": "note", "message": _message(unread(each))} for each in report.passed_over.hooks]
    run = {
        "tool": {"driver": {"name": "hookcheck", "version": version("hookcheck"), "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notices}],
        "originalUriBaseIds": {_ROOT: {"description": {"text": "The top of the repository."}}},
        "columnKind": "unicodeCodePoints",
        "results": [{**result, "ruleIndex": indexes[result["ruleId"]]} for result in results],
        "properties": {"bundles": len(report.bundles), "untouched": report.untouched},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> _Object:
    description = {"text": rule.summary[:_LONGEST_DESCRIPTION]}
    parts = (rule.summary, f"Fix: {rule.remedy}", rule.page.body)
    help_ = "\n\n".join(filter(None, parts))
    return {
        "id": rule.id,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": help_, "markdown": help_},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"problem.severity": rule.severity.replace("note", "recommendation")},
    }


def _result(finding: Finding, checkout: Checkout) -> _Object:
    place = checkout.place(finding.span)
    result: _Object = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(f"{place.tell(finding.message)}. Fix: {finding.remedy}"),
        "locations": [_location(finding.span, checkout)],
    }
    if finding.fingerprint:
        # GitHub's upload-sarif adds `primaryLocationLineHash` itself, and warns of any other value for it.
        result["partialFingerprints"] = {"hookcheck/v1": finding.fingerprint}
    if finding.fixes:
        result["fixes"] = [_fix(fix, checkout) for fix in dict.fromkeys(finding.fixes)]
    if finding.via:
        steps = [_step(hop, checkout) for hop in (*finding.via, Hop(finding.span, finding.message))]
        result["relatedLocations"] = [{"id": number, **step} for number, step in enumerate(steps[:-1], 1)]
        result["codeFlows"] = [{"threadFlows": [{"locations": [{"location": step} for step in steps]}]}]
    return result


def _fix(fix: Fix, checkout: Checkout) -> _Object:
    by_file: dict[str, list[_Object]] = {}
    for edit in sorted(set(fix.edits), key=lambda edit: edit.start, reverse=True):  # So none moves the next.
        start, end = edit.start, edit.end
        region = {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column}
        inserted = {"insertedContent": {"text": edit.text.replace("\n", checkout.line_end(start))}} if edit.text else {}
        by_file.setdefault(checkout.relative(start.path), []).append({"deletedRegion": region, **inserted})
    changes = [{"artifactLocation": _artifact(path), "replacements": own} for path, own in by_file.items()]
    return {"description": _message(fix.title), "artifactChanges": changes, "properties": {"safe": fix.is_safe}}


def _suppressed(entry: Waived, checkout: Checkout) -> _Object:
    """GitHub ignores suppressions. As a note, what was waived at least fails no pull request there."""
    kind = "inSource" if entry.by == "comment" else "external"
    result = _result(replace(entry.finding, fixes=()), checkout)
    return result | {
        "level": "note",
        "message": {"text": f"{result['message']['text']} {_message(f'({waiver(entry)})')['text']}"},
        "suppressions": [{"kind": kind, "status": "accepted", "justification": printable(entry.reason)}],
        "properties": {"severity": entry.finding.severity, "waivedBy": entry.by},
    }


def _step(hop: Hop, checkout: Checkout) -> _Object:
    return {**_location(hop.span, checkout), "message": _message(checkout.place(hop.span).tell(hop.message))}


def _location(span: Span, checkout: Checkout) -> _Object:
    place = checkout.place(span)
    region = {"startLine": place.line, "startColumn": place.column}
    if place.end:
        region |= {"endLine": place.end.line, "endColumn": place.end.column}
    return {"physicalLocation": {"artifactLocation": _artifact(place.path), "region": region}}


def _artifact(path: str) -> _Object:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _ROOT}


def _message(text: str) -> _Object:
    """In SARIF even plain text has links, `[text](target)`, and placeholders, `{0}`, so each brace is doubled."""
    line = printable(text)
    if "](" in line:
        line = re.sub(r"[\\\[\]]", r"\\\g<0>", line)
    return {"text": line.replace("{", "{{").replace("}", "}}")}
