"""What makes a finding the same finding after its file has been edited."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from hookcheck.lint.identity.causes import Cause, Causes
from hookcheck.model.finding import Finding, Identity, Problem, digest
from hookcheck.model.report import Waived
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, as_on_linux
from hookcheck.syntax.outline import Section, Structure, outline_of_file, outline_of_script

# In a message, these change when lines move or when lint is started from another directory.
_PLACE = re.compile(r"(?:[^\s`'\"(]*/)?([^\s/`'\"(]+\.(?:ya?ml|json|toml|sh)):\d+(?::\d+)?")
_LINE_NUMBER = re.compile(r"\b(line|column) \d+")
_RELATIVE_TO_CWD = frozenset({"unread-plugins-root"})
_DIRECTORY = re.compile(r"(?<=`)[^`]*/")


class Fingerprints:
    def __init__(self, files: Files, root: Path) -> None:
        self._files, self._root = files, root
        self._scripts: dict[int, Structure] = {}

    def stamp(
        self, findings: Sequence[Finding], waived: Sequence[Waived], causes: Causes
    ) -> tuple[tuple[Finding, ...], tuple[Waived, ...]]:
        """Gives each its fingerprint. Identical copies are numbered from the top of the file."""
        copies: Counter[tuple[str, ...]] = Counter()
        stamped = {}
        name_of = cache(partial(relative, root=self._root))
        for finding in sorted((*findings, *(each.finding for each in waived)), key=lambda finding: finding.span):
            identity = self.identity(finding, causes.of(finding))
            parts = (name_of(finding.span.path), finding.rule, identity.fault, identity.code)
            copies[parts] += 1
            stamped[finding] = replace(finding, fingerprint=_digest(*parts, str(copies[parts]), length=32))
        return (
            tuple(stamped[finding] for finding in findings),
            tuple(replace(each, finding=stamped[each.finding]) for each in waived),
        )

    def identity(self, finding: Finding, cause: Cause) -> Identity:
        identity = finding.seal.identity if finding.seal else self.identity_by_message(finding)
        return identity._replace(fault=self.fault_of(cause.deeds)) if cause.deeds else identity

    def identity_by_message(self, fault: Problem | Finding) -> Identity:
        message, outline = self.steady(fault), self.outline(fault.span.path)
        code, neighbours = self._locate(outline, fault.span, message) if outline else ([], [])
        around = tuple(each and _digest(each, length=6) for each in neighbours)
        return Identity(_digest(message), _digest(*code), around)

    def fault_of(self, deeds: Iterable[str]) -> str:
        return _digest(*sorted(map(self._placeless, deeds)))

    def trigger(self, span: Span) -> str:
        """A digest of the task or command at `span`."""
        outline = self.outline(span.path)
        return _digest(*(self._locate(outline, span, None)[0] if outline else ()), length=8)

    def _placeless(self, text: str) -> str:
        return text.replace(f"{as_on_linux(self._root)}/", "")

    def steady(self, finding: Problem | Finding) -> str:
        """The message, without what changes when lines move."""
        message = self._placeless(finding.message)
        if finding.rule in _RELATIVE_TO_CWD:
            message = _DIRECTORY.sub("", message)
        return _LINE_NUMBER.sub(r"\1 N", _PLACE.sub(r"\1", message))

    def outline(self, path: Path) -> Structure | None:
        return self._files.remembered(_outline, path)

    def _script(self, text: Text) -> Structure:
        if id(text) not in self._scripts:
            self._scripts[id(text)] = outline_of_script(text)
        return self._scripts[id(text)]

    def _locate(self, outline: Structure, span: Span, message: str | None) -> tuple[list[str], list[str]]:
        """The code that a finding is about, after what encloses it; and the code on either side."""
        path = outline.path_to(span)
        if not path:
            return [], []
        *parents, block = path
        siblings = parents[-1].children if parents else outline.blocks
        heads = [parent.head for parent in parents]
        if outline.is_data and not block.head and not block.children:
            heads = heads[-1:]  # A task stays the same task in another play.
        if outline.is_data and message is not None and _is_about_the_whole(block, siblings, outline, span, message):
            return heads, []
        neighbours = _neighbours(block, siblings, outline)
        for extent, text in block.embedded:
            if outline.text.span(extent.start) <= span <= outline.last(extent):
                code, inner = self._locate(self._script(text), span, message)
                if code:
                    return [*heads, outline.code(block, [extent]), *code], [*inner, *neighbours]
        return [*heads, _label(block, outline)], neighbours


def _outline(files: Files, path: Path) -> Structure | None:
    try:
        return outline_of_file(path, files)
    except ParseError:  # A directory, or a file that cannot be read.
        return None


def _is_about_the_whole(block: Section, siblings: list[Section], outline: Structure, span: Span, message: str) -> bool:
    """A fault of a file, or of a key that is absent, points at whatever happens to come first."""
    is_first = block is siblings[0] and span <= outline.first(block)
    return is_first and (block.head not in message if block.head else span.column == 1)


def _label(block: Section, outline: Structure) -> str:
    return block.head if block.children else outline.code(block)


def _neighbours(block: Section, siblings: list[Section], outline: Structure) -> list[str]:
    at = bisect_left(siblings, block.start, key=lambda each: each.start)
    at = siblings.index(block, at)
    return [_label(siblings[each], outline) if 0 <= each < len(siblings) else "" for each in (at - 1, at + 1)]


def _digest(*parts: str, length: int = 16) -> str:
    return digest("\0".join(parts))[:length]


def relative(path: Path, root: Path) -> str:
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()
