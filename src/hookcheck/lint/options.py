"""What the command line chooses for a lint, in `hookcheck lint` and under pytest alike."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class LintOptions:
    strict: bool = False
    select: tuple[str, ...] = ()  # Rule ids or globs. None of them means all rules.
    ignore: tuple[str, ...] = ()
    baseline: Path | None = None
    changed_since: str | None = None  # A git revision.
    changed: tuple[Path, ...] | None = None  # Files that the caller knows to have changed.
    linters: tuple[str, ...] = ()  # Other linters to run too.

    @property
    def follows_changes(self) -> bool:
        return self.changed_since is not None or self.changed is not None
