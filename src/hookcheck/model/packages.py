"""The Debian packages that a bundle may ask its node for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

REPOSITORY = "/usr/share/hookcheck/repository"  # Where a node has them.
MOST_NAMES = 300
# As apt and Ansible take it. An architecture, a suite and a least version choose nothing among what is offered.
_WANTED = re.compile(
    r"([a-z0-9][a-z0-9+._-]{0,98}[a-z0-9+])(?::\w+)?(?:(=\d[\w.+~:*-]{0,80})|=\*|/[\w-]+|>=.*)?", re.ASCII
)


@dataclass(frozen=True, slots=True)
class Demand:
    installed: tuple[str, ...] = ()  # Each is NAME or NAME=VERSION.
    mentioned: tuple[str, ...] = ()  # Only removed, held or asked about, so apt need only know of them.

    @classmethod
    def of(cls, installed: Iterable[str], mentioned: Iterable[str] = ()) -> Self:
        """The words come from a bundle. Those that are no package names, or are past the limit, are dropped."""
        wanted = _names(installed)
        return cls(wanted, _names(name.partition("=")[0] for name in mentioned if name not in wanted))

    def __bool__(self) -> bool:
        return bool(self.installed or self.mentioned)


def _names(words: Iterable[str]) -> tuple[str, ...]:
    matches = filter(None, (_WANTED.fullmatch(word.strip()) for word in words))
    names = dict.fromkeys(match[1] + (match[2] or "") for match in matches)
    return tuple(sorted(list(names)[:MOST_NAMES]))
