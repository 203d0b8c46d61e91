"""A fault in a configuration file."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FileFault:
    message: str  # Follows the file's name: "is not valid JSON: ...". It quotes keys, but no value that may be secret.
    offset: int
    is_fatal: bool = False  # The reader refuses the whole file, and does not just pass over a line.
    needs_other_files: bool = False  # It holds unless the unit that this drop-in extends is unusual.
    slip: tuple[str, str] | None = None  # A word of that line, and the one that it most likely stands for.
