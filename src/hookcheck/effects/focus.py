"""For a lint of a few roles: which tasks of the playbooks that use them need not be worked out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map
from hookcheck.syntax.tasks import Action

_STEERING = frozenset({"set_fact", "include_vars", "meta", "fail", "add_host", "group_by"})
_WORD = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Focus:
    roles: tuple[Path, ...]
    names: frozenset[str]  # Their own names, and the variables that they define: ways into their text.
    results: frozenset[str]  # The registered results that they may come to read.

    def holds(self, path: Path) -> bool:
        return any(path.parts[: len(role.parts)] == role.parts for role in self.roles)

    def concerns(self, action: Action, task: Map, roles: Iterable[Path], *, notifies: bool) -> bool:
        """Whether this task can change what is found in these roles. `roles` are those that it runs in."""
        return (
            action.module in _STEERING
            or notifies  # Any handler may include their tasks.
            or str(task.get("register", "")) in self.results
            or any(map(self.holds, (task.span.path, *roles)))
            or not self.names.isdisjoint(_WORD.findall(str(action.args)))
        )

    def wrote_script(self, written: Mapping[str, tuple[tuple[Text, ...], Span]]) -> bool:
        """Any later task may run it."""
        return any(
            self.holds(span.path) and (path.endswith(".sh") or any(text.startswith("#!") for text in texts))
            for path, (texts, span) in written.items()
        )
