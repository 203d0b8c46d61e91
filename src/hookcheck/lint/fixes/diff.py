"""A file's change as a patch that `git apply` takes. It is made of bytes, so line ends and encodings survive."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

_Step = tuple[str, int, int, int, int]  # One of difflib's opcodes.
_CONTEXTS = (3, 1)  # Without any line after a change, git takes it for the end of the file.


def patch(name: str, old: bytes, new: bytes, is_secret: Callable[[int], bool]) -> bytes | None:
    """None if it would have to show a line of `old` that `is_secret`, by its index."""
    before, after = (re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (old, new))
    for context in _CONTEXTS:
        groups = SequenceMatcher(None, before, after).get_grouped_opcodes(context)
        hunks = [_without_secret_lead(hunk, is_secret) for hunk in groups]
        if not any(is_secret(index) for hunk in hunks for index in range(hunk[0][1], hunk[-1][2])):
            first, second = _quoted(f"a/{name}"), _quoted(f"b/{name}")
            tab = b"\t" * (b" " in first)
            head = b"diff --git %s %s\n--- %s%s\n+++ %s%s\n" % (first, second, first, tab, second, tab)
            return head + b"".join(line for hunk in hunks for line in _lines(hunk, before, after))
    return None


def _without_secret_lead(hunk: Sequence[_Step], is_secret: Callable[[int], bool]) -> Sequence[_Step]:
    kind, start, end, _, _ = hunk[0]
    return hunk[1:] if kind == "equal" and any(map(is_secret, range(start, end))) else hunk


def _lines(hunk: Sequence[_Step], before: list[bytes], after: list[bytes]) -> Iterator[bytes]:
    yield b"@@ -%s +%s @@\n" % (_range(hunk[0][1], hunk[-1][2]), _range(hunk[0][3], hunk[-1][4]))
    for kind, start, end, new_start, new_end in hunk:
        lines = [(b" " if kind == "equal" else b"-") + line for line in before[start:end]]
        lines += (b"+" + line for line in after[new_start:new_end] if kind != "equal")
        yield from (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _quoted(name: str) -> bytes:
    plain = os.fsencode(name)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], plain)
    return plain if escaped == plain else b'"%s"' % escaped
