"""The stored form of a baseline: JSON, sorted, with one line for each finding."""

import json
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hookcheck.model import limits
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Severity
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.saving import save

VERSION = 1
_RESTORE = "Restore it from version control, or delete it and run `hookcheck lint --write-baseline` again."


class Entry(NamedTuple):
    path: str
    rule: str
    message: str  # For the reader alone, without secrets.
    fault: str  # A digest of what is wrong.
    code: str  # A digest of the task, key or command.
    severity: str
    neighbours: str  # Digests of the code around it, with colons between them.
    triggers: str  # Digests of what calls, includes or notifies a forbidden operation, with spaces between them.

    @property
    def key(self) -> tuple[str, ...]:
        return self.path, self.rule, self.fault, self.code


def read(file: Path) -> list[Entry]:
    try:
        document = json.loads(decode(_content(file)))
    except FileNotFoundError:
        raise UsageError(f"There is no baseline {file}.", f"Write it: hookcheck lint --write-baseline {file}") from None
    except OSError as error:
        raise UsageError(f"The baseline {file} cannot be read: {error.strerror}.", "Name a readable file.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not a baseline: it is not valid JSON ({error}).", _RESTORE) from None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise UsageError(
                f"The baseline {file} is of version {version}, and this hookcheck reads version {VERSION}.",
                "Upgrade hookcheck.",
            )
        case {"version": 1, "baseline": list(entries)}:
            return [_entry(entry, number, file) for number, entry in enumerate(entries, 1)]
    raise UsageError(f"{file} is not a baseline: it needs `version` {VERSION} and a list `baseline`.", _RESTORE)


def _content(file: Path) -> bytes:
    # A pipe is fine from `<(git show ...)`. One in the project has no writer, and would block for ever.
    if not stat.S_ISREG(file.stat().st_mode) and not file.is_dir() and not file.is_relative_to("/dev"):
        raise UsageError(f"The baseline {file} is not a regular file.", _RESTORE)
    with file.open("rb") as stream:
        content = stream.read(limits.BASELINE_BYTES + 1)
    if len(content) > limits.BASELINE_BYTES:
        cause = f"The baseline {file} is larger than the limit of {limits.BASELINE_BYTES // 2**20} MiB."
        raise UsageError(cause, _RESTORE)
    return content


def write(file: Path, entries: Iterable[Entry]) -> None:
    lines = ",".join(f"\n    {json.dumps(entry._asdict())}" for entry in sorted(entries))
    save(file, f'{{\n  "version": {VERSION},\n  "baseline": [{lines}\n  ]\n}}\n')


def _entry(stored: Any, number: int, file: Path) -> Entry:
    for name in Entry._fields:
        value = stored.get(name) if isinstance(stored, dict) else None
        if not isinstance(value, str) or (name == "severity" and value not in tuple(Severity)):
            raise UsageError(f"The baseline {file} is damaged: entry {number} has no valid `{name}`.", _RESTORE)
    return Entry(*(stored[name] for name in Entry._fields))
