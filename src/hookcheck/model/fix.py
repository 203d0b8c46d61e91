"""A change to the source that mends a finding."""

from dataclasses import dataclass

from hookcheck.model.source import Span


@dataclass(frozen=True, slots=True)
class Edit:
    """Puts `text` in the place of all from `start` up to `end`, in one file. Its lines end in `\\n`."""

    start: Span
    end: Span  # The place after the last character. Equal to `start` for an insertion.
    text: str = ""


@dataclass(frozen=True, slots=True)
class Fix:
    title: str  # What it does, as an order: "Add `set -o pipefail`".
    edits: tuple[Edit, ...]
    is_safe: bool = False  # It keeps what the author meant, beyond doubt.
