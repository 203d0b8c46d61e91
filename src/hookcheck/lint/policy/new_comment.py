"""Where to put a suppression comment so that it covers a finding, covers little else, and changes no code."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.lint.policy.comments import Comments
from hookcheck.model.fix import Edit
from hookcheck.model.source import FileText, Span
from hookcheck.syntax.outline import Embedded, Structure, outline_of, outline_of_script
from hookcheck.syntax.unsaved import UnsavedFiles

_WITHOUT_COMMENTS = {".json", ".xml"}
_SHEBANG = re.compile(r"#!.*\b(?:ba|da|k|z)?sh\b")
_SCRIPT_KEY = re.compile(r"""\.(?:ba)?sh["']?:\s""")
_FOLDED = re.compile(r"[:-]\s+(?:[&!]\S*\s+)*>[-+\d]*\s*(?:#.*)?$")
_SHELL_CALL = re.compile(r"""\b(?:ba|da)?sh["']?(?:,|\s)+(?:- +)?["']?-\w*c["']?\s+(?:args:\s+)?- +\|[-+]?\s*\Z""")
_OPENS_FILE = re.compile(r"#!|#cloud-config|## *template:")  # It must stay the first line.


def suppression_for(rule: str, span: Span, text: FileText) -> Edit | None:
    """The comment has no reason, so `unexplained-suppression` stands until the author has written one."""
    if not _WITHOUT_COMMENTS.isdisjoint(text.path.suffixes):
        return None
    lines, outline = text.split("\n"), outline_of(text)
    # A fault of the whole file points at its first line, and a comment on the first block covers that.
    firsts = [outline.first(block).line for block in outline.blocks[:1]]
    for number in dict.fromkeys([*_block_starts(outline, span), *firsts]):
        line, above = lines[number - 1], lines[number - 2] if number > 1 else ""
        if above.endswith("\\") or _OPENS_FILE.match(line.lstrip()):
            continue
        comment = f"{line[: len(line) - len(line.lstrip())]}# hookcheck: ignore[{rule}] "
        edited = "\n".join([*lines[: number - 1], comment, *lines[number - 1 :]])
        if _is_covered(rule, Span(text.path, span.line + (span.line >= number)), edited, number):
            return Edit(Span(text.path, number), Span(text.path, number), f"{comment}\n")
    return None


def _block_starts(outline: Structure, span: Span) -> Iterator[int]:
    """The first lines of the blocks around `span`, from the innermost out."""
    for block in reversed(outline.path_to(span)):
        for embedded in block.embedded:
            holds = embedded.text.span().line <= span.line <= outline.last(embedded.extent).line
            if holds and _takes_comments(embedded, outline):
                yield from _block_starts(outline_of_script(embedded.text), span)
        yield outline.first(block).line


def _takes_comments(embedded: Embedded, outline: Structure) -> bool:
    """Only a string that is plainly a script, and keeps its lines apart, is none the worse for a comment.

    That of an Ansible `shell` task is not among them: an apostrophe in the reason would make Ansible refuse the task.
    """
    before = outline.text[max(embedded.extent.start - 200, 0) : embedded.extent.start].rstrip("\n")
    header = before.rpartition("\n")[2]
    if outline.is_data and (_FOLDED.search(header) or re.search(r"\b(?:shell|command|raw):\s", header)):
        return False
    return bool(_SHEBANG.match(embedded.text) or _SCRIPT_KEY.search(header) or _SHELL_CALL.search(before))


def _is_covered(rule: str, span: Span, text: str, line: int) -> bool:
    """As lint itself reads the comment on that line."""
    files = UnsavedFiles([Path(span.path.anchor)], {span.path: text.encode(errors="replace")})
    return any(comment.span.line == line for comment in Comments(files).covering(rule, span))
