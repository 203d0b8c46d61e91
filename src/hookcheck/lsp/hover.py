"""The pages of the rules at a place: those of its findings, or the one that a suppression names there."""

import re
from collections.abc import Mapping

from lsprotocol.types import Hover, MarkupContent, MarkupKind, Position, Range

from hookcheck.lsp.diagnostics import Diagnostics, positions_in
from hookcheck.lsp.documents import Document
from hookcheck.lsp.positions import touches
from hookcheck.model.rule import Rule

_NAMED_BEFORE = re.compile(r"hookcheck:\s*ignore\[[^\]\n]*?([\w-]*)\Z")
_NAMED_AFTER = re.compile(r"[\w-]*")
_LONGEST_COMMENT = 500


def hover(document: Document, position: Position, shown: Diagnostics, rules: Mapping[str, Rule]) -> Hover | None:
    offset = positions_in(document.text, shown.encoding).offset_at(position)
    start = _NAMED_BEFORE.search(document.text, max(offset - _LONGEST_COMMENT, 0), offset)
    end = _NAMED_AFTER.match(document.text, offset)
    names = [start[1] + end[0]] if start and end else []
    here = [entry for entry in shown.by_uri[document.uri] if touches(entry[0].range, Range(position, position))]
    here.sort(key=lambda entry: entry[0].range.end.line - entry[0].range.start.line)
    names += (each.finding.rule for _, found in here for each in found)
    pages = [_page(rules[name]) for name in dict.fromkeys(names) if name in rules]
    return Hover(MarkupContent(MarkupKind.Markdown, "\n\n---\n\n".join(pages))) if pages else None


def _page(rule: Rule) -> str:
    page = rule.page
    return f"### {rule.id}\n\n{page.summary}\n\n**Fix:** {page.remedy}\n\n{page.body}".rstrip()
