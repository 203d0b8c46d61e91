"""JUnit XML: a case for each bundle, which fails exactly if one of its findings fails the lint."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding
from hookcheck.model.report import Report
from hookcheck.project import Project
from hookcheck.report.escaping import printable, printable_lines
from hookcheck.report.places import Checkout
from hookcheck.report.summary import NOTHING_TO_CHECK, fails, is_empty, summary
from hookcheck.report.text import render_findings, render_waived


def render(report: Report, project: Project, terminal: Terminal) -> str:
    cases = [*_bundle_cases(report, project, terminal), *_other_cases(report)]
    counts = {"tests": str(len(cases))} | {
        name: str(sum(case.find(tag) is not None for case in cases))
        for name, tag in (("failures", "failure"), ("errors", "error"))
    }
    root = Element("testsuites", counts, name="hookcheck")
    skipped = sum(case.find("skipped") is not None for case in cases)
    suite = SubElement(root, "testsuite", counts, name="hookcheck lint", skipped=str(skipped))
    suite.extend(cases)
    SubElement(suite, "system-out").text = printable(summary(report))
    indent(root)
    # Character references, so that the declaration is true whatever the encoding of standard output.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _bundle_cases(report: Report, project: Project, terminal: Terminal) -> Iterator[Element]:
    checkout = Checkout(project)
    owners = _owners(report)
    findings: dict[Path, list[Finding]] = {bundle.path: [] for bundle in report.bundles}
    for finding in report.findings:
        findings.setdefault(_owner(finding, owners), []).append(finding)
    waived = [(_owner(entry.finding, owners), entry) for entry in report.waived if terminal.show_waived]
    findings |= {path: [] for path, _ in waived if path not in findings}
    formats = {bundle.path: bundle.format for bundle in report.bundles}
    for path, own in findings.items():
        case = _case(project.display(path), formats.get(path, "files"))
        case.set("file", printable(checkout.relative(path)))
        if failing := [finding for finding in own if fails(finding, report)]:
            more = f" (and {len(failing) - 1} more)" if failing[1:] else ""
            message = printable(f"{failing[0].rule}: {failing[0].message}{more}")
            failure = SubElement(case, "failure", message=message, type=printable(failing[0].rule))
            failure.text = render_findings(failing, project)
        remarks = render_findings((finding for finding in own if not fails(finding, report)), project)
        if remarks := remarks + render_waived((entry for owner, entry in waived if owner == path), project):
            SubElement(case, "system-out").text = remarks
        yield case


def _other_cases(report: Report) -> Iterator[Element]:
    for number, failure in enumerate(report.failures, 1):
        case = _case(f"{failure.kind} {number}", "internal")
        SubElement(case, "error", message=printable(failure.cause)).text = printable_lines(str(failure))
        yield case
    if is_empty(report):
        case = _case("bundles", "discovery")
        SubElement(case, "error", message=NOTHING_TO_CHECK)
        yield case
    if report.untouched:
        case = _case("untouched bundles", "discovery")
        SubElement(case, "skipped", message=f"{report.untouched} that no change touches")
        yield case


def _case(name: str, kind: str) -> Element:
    return Element("testcase", classname=printable(f"hookcheck.{kind}"), name=printable(name))


def _owners(report: Report) -> dict[Path, Path]:
    """The bundle that each directory or file is known to belong to."""
    owners = dict(report.owners)
    owners |= {problem.span.path: bundle.path for bundle in report.bundles for problem in bundle.problems}
    owners |= {hook.span.path: bundle.path for bundle in report.bundles for hook in bundle.hooks}
    return owners | {bundle.path: bundle.path for bundle in report.bundles}


def _owner(finding: Finding, owners: dict[Path, Path]) -> Path:
    """The bundle in which the trail starts. A file that is in none is a case of its own."""
    paths = (*(hop.span.path for hop in finding.via), finding.span.path)
    return next((owners[each] for path in paths for each in (path, *path.parents) if each in owners), paths[-1])
