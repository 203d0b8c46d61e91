"""The stored form of a baseline: JSON, sorted, with one line for each finding."""

import json
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from hookcheck.model import limits
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Severity
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.saving import save

VERSION = 2
_COMMON = ("path", "rule", "message", "fault", "code", "severity", "neighbours")
_RESTORE = "Restore it from version control, or delete it and run `hookcheck lint --write-baseline` again."


class OperationMark(NamedTuple):
    """One way in which an operation comes about."""

    origin: str  # The playbook, role or hook where it starts. Empty if that makes no difference.
    digest: str  # Of what is done, with which operands, and through which steps, conditions and hosts.


class BaselineEntry(NamedTuple):
    path: str
    rule: str
    message: str  # For the reader alone, without secrets.
    fault: str  # A digest of what is wrong. Empty if the ways say it.
    code: str  # A digest of the task, key or command.
    severity: str
    neighbours: str  # Digests of the code around it, with colons between them.
    exits: str = ""  # Digests of the conditions that end the code before it, with spaces between them.
    ways: tuple[OperationMark, ...] = ()
    # Only an entry of version 1 has this: digests of what calls, includes or notifies a forbidden operation.
    triggers: str | None = None
    remarks: Mapping[str, object] = MappingProxyType({})  # Keys that people have added, such as a `reason`.

    @property
    def key(self) -> tuple[str, ...]:
        return self.path, self.rule, self.fault, self.code


def read(file: Path) -> list[BaselineEntry]:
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
        case {"version": 1 | 2 as version, "baseline": list(entries)}:
            return [_entry(entry, number, version, file) for number, entry in enumerate(entries, 1)]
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


def write(file: Path, entries: Iterable[BaselineEntry]) -> None:
    lines = ",".join(f"\n    {line}" for line in sorted(json.dumps(_stored(entry)) for entry in entries))
    text = f'{{\n  "version": {VERSION},\n  "baseline": [{lines}\n  ]\n}}\n'
    if len(text) > limits.BASELINE_BYTES:
        cause = f"The baseline {file} would be larger than the limit of {limits.BASELINE_BYTES // 2**20} MiB."
        raise UsageError(cause, "Record fewer rules with --select, or keep a baseline for each directory.")
    save(file, text)


def _stored(entry: BaselineEntry) -> dict[str, object]:
    stored: dict[str, object] = {name: getattr(entry, name) for name in _COMMON}
    if entry.triggers is not None:
        return {**stored, "triggers": entry.triggers, **entry.remarks}
    digests = defaultdict(list)
    for mark in entry.ways:
        digests[mark.origin].append(mark.digest)
    ways = {origin: " ".join(each) for origin, each in digests.items()}
    return {**stored, "exits": entry.exits, "ways": ways, **entry.remarks}


def _entry(stored: Any, number: int, version: int, file: Path) -> BaselineEntry:
    """A file of version 2 holds entries of version 1 until a lint has judged them."""
    stored = stored if isinstance(stored, dict) else {}
    is_old = version == 1 or "triggers" in stored
    names = (*_COMMON, "triggers") if is_old else (*_COMMON, "exits", "ways")
    for name in names:
        if not _is_valid(name, stored.get(name)):
            raise UsageError(f"The baseline {file} is damaged: entry {number} has no valid `{name}`.", _RESTORE)
    values = {name: stored[name] for name in names}
    if not is_old:
        values["ways"] = tuple(
            OperationMark(origin, each) for origin, digests in stored["ways"].items() for each in digests.split()
        )
    remarks = {name: value for name, value in stored.items() if name not in (*_COMMON, "triggers", "exits", "ways")}
    return BaselineEntry(**values, remarks=remarks)


def _is_valid(name: str, value: object) -> bool:
    if name == "ways":
        return isinstance(value, dict) and all(isinstance(each, str) for each in value.values())
    return value in tuple(Severity) if name == "severity" else isinstance(value, str)
