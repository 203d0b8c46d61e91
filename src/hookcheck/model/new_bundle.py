"""What a format's template gives to `hookcheck new`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class NewBundle:
    path: Path  # Of the bundle, which its cases name. It may exist already, if `directory` becomes a part of it.
    directory: Path  # It must not exist yet.
    files: Mapping[str, str]  # Their text, by path from `directory`. One that starts with `#!` is made executable.
    cases: tuple[Mapping[str, object], ...] = ()  # The keys of each `[[case]]`, without `path`.
    notes: tuple[str, ...] = ()  # What is left for the user to do.
