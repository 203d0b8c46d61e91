"""Whether two steps want different things in one file."""

import posixpath
import re

from hookcheck.api import Change, Verb, compile_safe, fill, is_known
from hookcheck_rules.node.steps import Step, lines_of

WRITERS = frozenset({"copy", "template"})
_LONGEST_LINE = 500  # For a pattern that the project supplies.


def clash(first: Step, one: Change, second: Step, other: Change) -> str:
    """What they disagree on, if they do."""
    if one.verb is Verb.WRITE and other.verb is Verb.WRITE:
        differ = _differ(one.content, other.content) and _names_file(first, one) and _names_file(second, other)
        return "write different content to" if differ else ""
    if one.verb is Verb.WRITE:  # A script may well write a file and then adjust it: it reports no change.
        is_declared = first.module in WRITERS or (not first.module and bool(second.module))
        content = None if one.content and _is_unknown(one.content) else one.content
        return "write and then edit" if is_declared and _alters(second, other, content) else ""
    if other.verb is Verb.WRITE:
        is_lost = other.content is not None and (second.module in WRITERS or not second.module)
        return "edit and then overwrite" if is_lost and _alters(first, one, other.content) else ""
    if first.module == second.module == "blockinfile":
        markers = [[step.text(name) for name in ("marker", "marker_begin", "marker_end")] for step in (first, second)]
        is_same = markers[0] == markers[1] and is_known("".join(markers[0]))
        return "put different blocks under one marker in" if is_same and _differ(one.content, other.content) else ""
    if first.module == second.module == "ini_file":
        keys = [(step.text("section"), step.text("option")) for step in (first, second)]
        is_same = keys[0] == keys[1] and is_known("".join(keys[0])) and "exclusive" not in {*first.args, *second.args}
        return f"set `{keys[0][1]}` differently in" if is_same and _differ(one.content, other.content) else ""
    for adder, added, remover, removed in ((first, one, second, other), (second, other, first, one)):
        if adder.module == "lineinfile" and not adder.flag("backrefs") and _displaces(remover, removed, added.content):
            return f"add and take away `{added.content}` in"
    return ""


def _differ(one: str | None, other: str | None) -> bool:
    """Text that is wholly unknown may equal any."""
    if one is None or other is None or _is_unknown(one) or _is_unknown(other):
        return False
    return fill(one, "").strip() != fill(other, "").strip()


def _is_unknown(text: str) -> bool:
    return not is_known(text) and not fill(text, "").strip()


def _names_file(step: Step, change: Change) -> bool:
    """A `dest` that is a directory gets a file for each `src`."""
    name = posixpath.basename(change.name)
    return "src" not in step.args or "." in name or name in step.text("src") or step.module == "template"


def _lines(text: str) -> list[str]:
    return [re.sub(r"\s+", "", line) for line in lines_of(text)]


def _matching(pattern: str, text: str) -> list[str]:
    compiled = compile_safe(pattern) if pattern and is_known(pattern) else None
    return [line for line in text.splitlines() if compiled and compiled.search(line[:_LONGEST_LINE])]


def _alters(step: Step, edit: Change, content: str | None) -> bool:
    """Whether the edit changes a file that holds `content`."""
    if edit.content is None or edit.content == step.args.get("regexp"):
        return False
    if content is None or edit.verb is Verb.APPEND:
        return bool(edit.content)
    if not edit.content:
        return bool(_matching(edit.removes, content))
    if step.module == "replace" or step.flag("backrefs"):
        return any(edit.content not in line for line in _matching(step.text("regexp", "regex"), content))
    if step.module == "blockinfile":
        return "BEGIN" not in content
    return not all(_may_hold(_lines(content), line, is_whole=bool(step.module)) for line in _lines(edit.content))


def _may_hold(lines: list[str], wanted: str, *, is_whole: bool) -> bool:
    """A hole may be anything, so only what comes before the first one is compared."""
    start = fill(wanted, "\0").partition("\0")[0]
    for line in lines:
        known = fill(line, "\0").partition("\0")[0]
        if line == wanted or (not is_whole and start in line):
            return True
        if (known != line and start.startswith(known)) or (start != wanted and known.startswith(start)):
            return True
    return False


def _displaces(step: Step, edit: Change, line: str | None) -> bool:
    """Whether the edit removes or replaces `line`."""
    if not line or edit.content is None or _is_unknown(line) or _is_unknown(edit.content):
        return False
    if not edit.content:
        return bool(_matching(edit.removes, line))
    if step.module == "replace":
        is_plain = "\\" not in edit.content and step.args.keys().isdisjoint(("before", "after"))
        return is_plain and edit.content not in line and bool(_matching(step.text("regexp"), line))
    is_other_line = step.module == "lineinfile" and not step.flag("backrefs") and _differ(edit.content, line)
    return is_other_line and bool(_matching(step.text("regexp", "regex"), line))
