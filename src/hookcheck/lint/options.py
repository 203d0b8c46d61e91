"""What the command line chooses for a lint, in `hookcheck lint` and under pytest alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.errors import UsageError


@dataclass(frozen=True, slots=True)
class LintOptions:
    strict: bool = False
    select: tuple[str, ...] = ()  # Rule ids or globs. None of them means all rules.
    ignore: tuple[str, ...] = ()
    baseline: Path | None = None
    writes_baseline: bool = False  # The findings are recorded in `baseline` first.
    changed_since: str | None = None  # A git revision.
    changed: tuple[Path, ...] | None = None  # Files that the caller knows to have changed.
    linters: tuple[str, ...] = ()  # The names after `--with`: other linters, and programs that loaders may run.
    strict_analysis: bool = False  # What could not be analysed fails.
    cache: Path | None = None  # The directory that keeps results.
    jobs: int | None = 1  # How many processes examine bundles. None: one for each core, if the work is long enough.

    @property
    def follows_changes(self) -> bool:
        return self.changed_since is not None or self.changed is not None


def names_in(values: Iterable[str], flag: str) -> tuple[str, ...]:
    """The names in the values of a repeated flag, each of which is a list with commas."""
    names: list[str] = []
    for value in values:
        if not (some := value.replace(",", " ").split()):
            raise UsageError(f"{flag} was given no name.", "Is a variable unset?")
        names += some
    return tuple(dict.fromkeys(names))
