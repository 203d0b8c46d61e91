"""The report as a short summary, for a job's page or a comment on a pull request."""

from collections.abc import Iterator, Sequence

from hookcheck.report.escaping import markdown, markdown_block, markdown_code
from hookcheck.report.summary import counted
from hookcheck.run.report.results import BundleResults, ItemResult, Results, duration

_MAX_BYTES = 60_000  # GitHub takes 65,536 characters in a comment. The rest is for the last line, and for the user.
_MAX_ROWS = 50
_MAX_NAME = 200
_MAX_ROW = 400
_MAX_BLOCK = 3000
_MAX_JOURNAL_LINES = 20
_SIGNS = {
    ItemResult.ERROR: "❗",
    ItemResult.FAILED: "❌",
    ItemResult.NOT_RUN: "⏸️",
    ItemResult.SKIPPED: "⏭️",
    ItemResult.PASSED: "✅",
}


def render(results: Results) -> str:
    """What matters most comes first, as the end is left out of a long summary."""
    kept, room, left_out = [], _MAX_BYTES, 0
    for block in _blocks(results):
        room -= len(block.encode()) + 2
        if room < 0:
            left_out += 1
        else:
            kept.append(block)
    if left_out:
        kept.append(f"Left out for length: {counted(left_out, 'section')}. The HTML report has everything.")
    return "\n\n".join(kept) + "\n"


def _blocks(results: Results) -> Iterator[str]:
    bundles = results.bundles
    counts = [counted(n, "error") if each is ItemResult.ERROR else f"{n} {each}" for each, n in results.counts.items()]
    counts += [counted(results.warnings, "warning")] if results.warnings else []
    yield f"## {_SIGNS[results.result]} hookcheck: {results.headline}"
    yield " · ".join([*counts, duration(results.seconds), f"{markdown(results.driver)} driver"])
    yield from (f"> {markdown(_cut(caveat, _MAX_ROW))}" for caveat in results.caveats)
    if bundles:
        yield "\n".join(["| Bundle | Checks |", "|---|---|", *map(_row, bundles[:_MAX_ROWS])])
    if bundles[_MAX_ROWS:]:
        yield f"And {counted(len(bundles) - _MAX_ROWS, 'more bundle')}."
    items = [(f"{item.bundle}::{item.name}", item) for bundle in bundles for item in bundle.items]
    for name, item in items:
        if item.result.is_bad:
            heading = f"### {_SIGNS[item.result]} {markdown_code(_cut(name, _MAX_NAME))}"
            yield f"{heading}\n\n{markdown_block(_cut(item.message, _MAX_BLOCK))}"
    unjudged = [(name, item) for name, item in items if item.result in (ItemResult.SKIPPED, ItemResult.NOT_RUN)]
    yield from _folded("Warnings", [f"{name}: {text}" for name, item in items for text in item.warnings])
    yield from _folded("Skipped or not run", [f"{name}: {item.message or item.result}" for name, item in unjudged])
    yield from _folded("Notes", [f"{name}: {text}" for name, item in items for text in item.notes])
    yield from _folded("Steps that no case reached", [place for bundle in bundles for place in bundle.unreached])
    yield from _folded(
        "Stand-ins that were touched", [f"{each.name}::{line}" for each in bundles for line in each.touched]
    )
    general = dict.fromkeys(phrase for bundle in bundles for phrase in bundle.stand_ins)
    yield from _folded("Stand-ins: the nodes' general conditions", list(general))
    yield from _folded("Journals of failed cases", [line for bundle in bundles for line in _journals(bundle)])


def _journals(bundle: BundleResults) -> Iterator[str]:
    for run in bundle.runs:
        lines = [line for round_ in run["rounds"] for line in round_.get("journal", "").splitlines()]
        if lines and bundle.has_failed(run["case"]):
            yield "\n".join([f"{bundle.name}[{run['case']}]:", *lines[-_MAX_JOURNAL_LINES:]])


def _row(bundle: BundleResults) -> str:
    parts = []
    for result in ItemResult:
        if names := [item.name.removesuffix("[default]") for item in bundle.items if item.result is result]:
            listed = ", ".join(names)
            parts.append(f"{result}: {markdown(listed)}" if len(listed) <= _MAX_NAME else f"{result}: {len(names)}")
    if idle := [item.name for item in bundle.items if item.changed_nothing and item.name.startswith("apply[")]:
        parts.append(f"changed nothing: {markdown(_cut(', '.join(idle).replace('[default]', ''), _MAX_NAME))}")
    return f"| {_SIGNS[bundle.result]} {_cell(_cut(bundle.name, _MAX_NAME))} | {'<br>'.join(parts)} |"


def _cell(name: str) -> str:
    """As code if it can be, since GitHub finds mentions even in escaped text."""
    return markdown(name) if "|" in name else markdown_code(name)


def _folded(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        block = markdown_block(_cut("\n".join(lines), _MAX_BLOCK))
        yield f"<details><summary>{title} ({len(lines)})</summary>\n\n{block}\n\n</details>"


def _cut(text: str, limit: int) -> str:
    """In the middle: a message begins with what failed, and output ends with why."""
    return text if len(text) <= limit else f"{text[: limit // 2]} … (cut) … {text[-limit // 2 :]}"
