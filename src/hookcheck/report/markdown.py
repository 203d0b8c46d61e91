"""Markdown, for a job summary or a comment on a pull request."""

from collections.abc import Iterable, Iterator

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding
from hookcheck.model.report import Report
from hookcheck.project import Project
from hookcheck.report.escaping import markdown, markdown_code, markdown_message
from hookcheck.report.places import Checkout
from hookcheck.report.summary import gravest_first, is_empty, summary, waiver

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536.


def render(report: Report, project: Project, terminal: Terminal) -> str:
    checkout = Checkout(project)
    verdict = "failed" if report.failures or report.failed() or is_empty(report) else "passed"
    sections = {
        "Failures": [f"- {markdown_code(failure.cause)}\n" for failure in report.failures],
        "Findings": [_item(each, checkout, f"Fix: {each.remedy}") for each in gravest_first(report)],
        "Waived": [_item(each.finding, checkout, waiver(each)) for each in report.waived if terminal.show_waived],
    }
    parts = [f"## hookcheck lint {verdict}\n\n{markdown(summary(report))}\n"]
    for title, items in sections.items():
        if items:
            shown = list(_fitting(items, _MOST_CHARACTERS - sum(map(len, parts))))
            parts += [f"\n### {title}\n\n", *shown]
            if len(shown) < len(items):
                parts.append(f"- {len(items) - len(shown)} more, which `--format text` lists\n")
    return "".join(parts)


def _item(finding: Finding, checkout: Checkout, closing: str) -> str:
    place = markdown_code(str(checkout.place(finding.span)))
    lines = [
        f"- **{finding.severity}** {markdown_code(finding.rule)} at {place}: {markdown_message(finding.message)}",
        *(
            f"  - via {markdown_code(str(checkout.place(hop.span)))}: {markdown_message(hop.message)}"
            for hop in finding.via
        ),
        f"  - {markdown_message(closing)}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _fitting(items: Iterable[str], room: int) -> Iterator[str]:
    for item in items:
        if len(item) <= room:
            room -= len(item)
            yield item
