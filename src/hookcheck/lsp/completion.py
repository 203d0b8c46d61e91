"""What may be written at a place. The formats know the words."""

import re
from collections.abc import Iterable
from dataclasses import replace

from lsprotocol.types import CompletionItem, CompletionItemKind, Position, TextEdit

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.lint.session import Request, Session
from hookcheck.lsp.diagnostics import positions_in
from hookcheck.lsp.positions import as_linted
from hookcheck.model.completion import ITEM, Completion, Cursor
from hookcheck.syntax.cursor import cursor_at

TRIGGERS = (".", "[", "'", '"')
_IN_SUPPRESSION = re.compile(r"#\s*hookcheck:\s*ignore\[[^\]]*$")
_STAGE_KEYS = {NAME: ("allow", ITEM, "stage"), SHARED_NAME: ("tool", "hookcheck", "allow", ITEM, "stage")}


def complete(request: Request, position: Position, session: Session, encoding: str) -> list[CompletionItem]:
    text = request.unsaved[request.path]
    positions = positions_in(text, encoding)
    cursor = cursor_at(request.path, as_linted(text), len(as_linted(text[: positions.offset_at(position)])))
    cursor = replace(cursor, names_stage=not cursor.is_key and cursor.keys == _STAGE_KEYS.get(request.path.name))
    found: Iterable[Completion]
    if _IN_SUPPRESSION.search(cursor.before):
        found = (Completion(rule.id, "rule", rule.summary) for rule in session.plugins.rules.values())
    else:
        found = session.completions(request, cursor)
    items: dict[str, CompletionItem] = {}
    for each in found:
        length = _begun(cursor) if each.replaces is None else each.replaces
        inserted = each.inserted or each.word
        item = CompletionItem(
            each.word,
            kind=CompletionItemKind.Property if cursor.is_key else CompletionItemKind.Value,
            detail=each.detail or None,
            documentation=each.description or None,
            # An editor matches what is to be replaced against this.
            filter_text=each.word if inserted == each.word else f".{each.word}",
            text_edit=TextEdit(positions.span_before(position, length), inserted),
        )
        items.setdefault(each.word, item)
    return list(items.values())


def _begun(cursor: Cursor) -> int:
    """How much of a word is written. In TOML, a dot parts two keys."""
    word = re.match(r"[\w-]*" if cursor.is_toml else r"[\w./-]*", cursor.before[::-1])
    return word.end() if word else 0
