"""Fixes for suppression comments. They edit the file's own line, also where that is part of a script in a string."""

import re
from collections.abc import Collection

from hookcheck.lint.policy.comments import Comment
from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import FileText
from hookcheck.syntax.editing import edit_text, make_fix, replace_word

# Another tool's directive, or a comment after the reason. The reason itself may start with a `#`.
_NEXT_REMARK = re.compile(
    r"[ \t](?=#[ \t]*(?:noqa|yamllint|shellcheck|checkov|nosec|kics-scan|pragma|TODO|FIXME)\b)|[^\]\s][ \t]+(?=# )"
)
_NEXT_COMMENT = re.compile(r"\s*\n( *)#")


def without_rule(
    comment: Comment, rule: str, idle: Collection[str], text: FileText, *, is_safe: bool
) -> tuple[Fix, ...]:
    """The whole comment goes if all of its rules are `idle`."""
    if (start := _start(comment, text)) is None:
        return ()
    if set(comment.rules) <= set(idle):
        return make_fix("Remove the suppression", _removal(comment, start, text), is_safe=is_safe)
    name = rf"(?<=[\[,\s]){re.escape(rule)}"
    first, last = comment.written.index("["), comment.written.index("]") + 1
    found = re.compile(rf"{name}[,\s]++(?!\])|[,\s]+{name}(?=[,\s]*\])").search(comment.written, first, last)
    removal = edit_text(text, start + found.start(), start + found.end(), "") if found else None
    return make_fix(f"Remove `{rule}` from the suppression", removal, is_safe=is_safe)


def with_rule_renamed(comment: Comment, rule: str, meant: str | None, text: FileText) -> tuple[Fix, ...]:
    if (start := _start(comment, text)) is None or meant in comment.rules:
        return ()
    return replace_word(text.cut(start + comment.written.index("["), start + comment.written.index("]")), rule, meant)


def _start(comment: Comment, text: FileText) -> int | None:
    """None if the file spells it otherwise, with escapes or over several lines."""
    span = comment.span
    start = sum(len(line) + 1 for line in text.split("\n")[: span.line - 1]) + span.column - 1
    return start if text.startswith(comment.written, start) else None


def _removal(comment: Comment, start: int, text: FileText) -> Edit | None:
    if remark := _NEXT_REMARK.search(comment.written):
        return edit_text(text, start, start + remark.end(), "")
    end, line_start = start + len(comment.written), text.rfind("\n", 0, start) + 1
    if text.startswith("#", end):  # Another directive.
        return edit_text(text, start, end, "")
    before = text[line_start:start].rstrip(" \t")
    if before or text[end : end + 1] not in ("", "\n"):
        return None if before.endswith("\\") else edit_text(text, line_start + len(before), end, "")
    return None if _holds_apart(text, line_start, end) else edit_text(text, line_start, min(end + 1, len(text)), "")


def _holds_apart(text: str, start: int, end: int) -> bool:
    """Whether the lines around this one would mean something else without it."""
    ends_command = text.endswith("\\\n", 0, start)
    hides_shebang = start == 0 and text.startswith("\n#!", end)
    # A deeper comment would join the block scalar that this line ends.
    following, indent = _NEXT_COMMENT.match(text, end), text.index("#", start) - start
    return ends_command or hides_shebang or bool(following and len(following[1]) > indent)
