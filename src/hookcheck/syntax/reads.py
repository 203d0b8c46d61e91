"""The record of what a piece of work has asked about files, whatever the answers were."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from hashlib import blake2b
from pathlib import Path
from unicodedata import normalize


@dataclass(frozen=True, slots=True)
class Scan:
    """A look at every file of some kinds, wherever it is, for those that hold a word."""

    suffixes: tuple[str, ...]
    word: str = ""
    is_former: bool = False  # Only a file that has lost the word counts.


@dataclass(eq=False, slots=True)
class Reads:
    sought: set[Path] = field(default_factory=set)  # Asked what it is, or looked for in vain.
    absent: set[tuple[Path, str]] = field(default_factory=set)  # A directory, and the digest of a name not in it.
    directories: set[Path] = field(default_factory=set)  # Those that were asked for as directories, and are.
    read: set[Path] = field(default_factory=set)
    texts: set[Path] = field(default_factory=set)  # Those that were read whole, and are text.
    executables: set[Path] = field(default_factory=set)  # Asked whether git has them as such.
    listed: set[Path] = field(default_factory=set)
    picked: set[tuple[Path, re.Pattern[str]]] = field(default_factory=set)  # Listed only for the names that match.
    searched: set[tuple[str, Path, tuple[str, ...]]] = field(default_factory=set)  # The arguments of `Files.holding`.
    parts: set["Reads"] = field(default_factory=set)  # Of other work that it rests on. Many may share one.

    def flattened(self) -> "Reads":
        parts = list(self._with_parts())
        return Reads(**{kind: set().union(*(getattr(part, kind) for part in parts)) for kind in _KINDS})

    def close(self) -> None:
        """Nothing more is added. A lint keeps thousands of these, and each empty set takes 200 bytes."""
        for kind in (*_KINDS, "parts"):
            if not getattr(self, kind):
                setattr(self, kind, _NOTHING)

    def _with_parts(self) -> Iterator["Reads"]:
        seen, pending = {self}, [self]
        while pending:
            yield (part := pending.pop())
            pending += part.parts - seen
            seen |= part.parts


_NOTHING: frozenset[object] = frozenset()
_KINDS = [kind.name for kind in fields(Reads) if kind.name != "parts"]


def name_digest(name: str) -> str:
    """The same for all spellings that some file system takes for one name."""
    return blake2b(ascii(normalize("NFC", name).casefold()).encode(), digest_size=4).hexdigest()
