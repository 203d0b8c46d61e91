"""Helps formats to make the files of a new bundle."""

import re
from pathlib import Path

from hookcheck.model.errors import UsageError

_SUFFIX = ".in"  # It keeps linters and editors from taking a template for the real thing.
_PLACEHOLDER = re.compile(r"@([a-z_]+)@")
_LONGEST_FILE_STEM = 200  # Of a file name's 255 bytes, the rest is left for a version or a temporary file's prefix.


def filled(directory: Path, **values: str) -> dict[str, str]:
    """The text of each `FILE.in` below `directory`, by the path of FILE, with each `@key@` replaced."""
    files = {}
    for path in sorted(directory.rglob(f"*{_SUFFIX}")):
        name = path.relative_to(directory).as_posix().removesuffix(_SUFFIX)
        files[name] = _PLACEHOLDER.sub(lambda match: values[match[1]], path.read_text(encoding="utf-8"))
    return files


def check_name(name: str, noun: str, reason: str, pattern: str, longest: int, allowed: str) -> None:
    """`reason` says what the platform makes of the name, and `allowed` says `pattern` in words."""
    if len(name) > longest:
        cause = f"The name of a {noun} can have {longest} characters, not {len(name)}: {reason}."
        raise UsageError(cause, "Choose a shorter one.")
    if not re.fullmatch(pattern, name):
        raise UsageError(f"`{name}` cannot name a {noun}: {reason}.", f"Use {allowed}.")


def check_file_name(name: str, noun: str, reason: str) -> None:
    """For a platform that has no rule but that of a portable file name."""
    allowed = "ASCII letters, digits, `_`, `-` and `.`, and neither start with `-` or `.` nor end with `.`"
    check_name(name, noun, reason, r"(?a)\w(?:[\w.-]*[\w-])?", _LONGEST_FILE_STEM, allowed)
