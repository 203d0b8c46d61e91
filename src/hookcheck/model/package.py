"""A bundle as it is published."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.errors import HookcheckError


class UnpackableError(HookcheckError):
    """A fault of the bundle keeps it from being packed."""


@dataclass(frozen=True, slots=True)
class PackRequest:
    output: Path  # The directory that gets the archive. It may be inside the bundle.
    own_files: Collection[Path] = ()  # hookcheck's configuration and baseline, whatever their names.
    values_files: Collection[Path] = ()  # Those of the cases.
    ignored: Collection[Path] = ()  # By git. A clean checkout does not have them.


@dataclass(frozen=True, slots=True)
class PackedBundle:
    file_name: str
    content: bytes
    left_out: tuple[Path, ...]
    index_entry: Callable[[str, str | None], str]  # Given the SHA-256 and the archive's URL, if that is known.
