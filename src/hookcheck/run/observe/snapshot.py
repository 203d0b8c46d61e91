"""Reads a node's state with the probe, and compares two readings."""

import json
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from hookcheck.drivers.process import last_lines
from hookcheck.harness import volatile
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.run.in_node import probe
from hookcheck.run.node_programs import command_for

_MEMORY_TREES = ("/run", "/dev/shm")
_PROBE_SECONDS = 120
_SETTLE_SECONDS = 10
_RESPAWN_SECONDS = 2
_SHUTDOWN_SECONDS = 10
_SYSTEMCTL = ("systemctl", "--no-legend", "--plain")
_IDLE_UNIT = Entry({"at boot": "disabled", "now": "inactive"})

# A file that a snapshot does not mention is as it is in the node's image.
Snapshot = Mapping[Subject, Entry | None]


class ProbeError(HookcheckError):
    """The node did not say what state it is in."""


@dataclass(frozen=True, slots=True)
class Observer:
    """Watches the state of one node."""

    target: str
    node: Node
    ignored: Collection[str] = ()  # Globs of further paths that are not state. A directory includes what is in it.
    counted: str = ""  # A regular expression for paths that are read although they are not state.
    _memo: dict[str, object] = field(default_factory=dict, compare=False)  # The probe's, from its last reading.

    def snapshot(self) -> Snapshot:
        self._settle()
        ignored = volatile.files(self.ignored).pattern
        if self.counted:
            ignored = f"(?!{self.counted})(?:{ignored})"
        request: dict[str, object] = {
            "paths": list(self.node.touched_paths()),
            "trees": _MEMORY_TREES,
            "ignored": ignored,
        }
        request["memo"] = self._memo
        try:
            answer = json.loads(self._output(*command_for(probe), stdin=json.dumps(request).encode()))
        except ValueError:
            raise ProbeError("the node's state could not be read: its python3 no longer works") from None
        self._memo.update(answer.get("memo", ()))
        return {
            Subject(self.target, kind, name): Entry(**entry) if entry else None
            for kind in Kind
            if kind is not Kind.OBJECT
            for name, entry in answer[kind].items()
        }

    def compare(self, before: Snapshot, after: Snapshot) -> list[Difference]:
        differences = []
        for subject in sorted(before.keys() | after.keys()):
            old, new = self._entry(before, subject), self._entry(after, subject)
            if (old and old.facts) != (new and new.facts) and _is_state(subject, old, new):
                differences.append(Difference(subject, old, new))
        return differences

    def _settle(self) -> None:
        """Give jobs that a hook queued without waiting the time to finish, and crashing services time to give up."""
        start = time.monotonic()
        while (waited := time.monotonic() - start) < _SETTLE_SECONDS:
            respawning = waited < _RESPAWN_SECONDS and self._output(*_SYSTEMCTL, "list-units", "--state=auto-restart")
            if not (respawning or self._output(*_SYSTEMCTL, "list-jobs")):
                return
            time.sleep(0.1)

    def _output(self, *argv: str, stdin: bytes = b"") -> bytes:
        done = self.node.run(argv, stdin=stdin, timeout=_PROBE_SECONDS)
        if done.code:
            self._await_shutdown()
        if not self.node.running:
            raise ProbeError("the node went down: it was rebooted or powered off, or its init was killed")
        if done.truncated:
            raise ProbeError("the node's state could not be read: too much has changed")
        if done.code or done.timed_out:
            last_words = last_lines(done.stderr, 1)
            reason = "it did not answer in time" if done.timed_out else last_words or f"exit status {done.code}"
            raise ProbeError(f"the node's state could not be read: {reason}")
        return done.stdout.strip()

    def _await_shutdown(self) -> None:
        """A node that is going down fails the probe a moment before its init ends."""
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while self.node.running and time.monotonic() < deadline:
            time.sleep(0.05)

    def _entry(self, snapshot: Snapshot, subject: Subject) -> Entry | None:
        if subject.kind is Kind.UNIT:
            return snapshot.get(subject, _IDLE_UNIT)
        if subject.kind is not Kind.FILE:
            return snapshot.get(subject)
        entry = snapshot[subject] if subject in snapshot else self._in_image(subject.name)
        if entry and subject.name in volatile.ACCOUNT_FILES:
            return replace(entry, facts={**entry.facts, "content": "accounts"}, text=None)
        return entry

    def _in_image(self, path: str) -> Entry | None:
        if path.startswith(tuple(f"{tree}/" for tree in _MEMORY_TREES)):
            return None
        original = self.node.original(path)
        try:
            original.lstat()
            root = self.node.original("/").stat()
            described = probe.describe_file(original, root.st_uid, root.st_gid)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except PermissionError:
            return Entry({"type": "not readable in the image"})
        return replace(Entry(**described), written=0) if described else None


def _is_state(subject: Subject, old: Entry | None, new: Entry | None) -> bool:
    if subject.kind is Kind.UNIT:
        return not volatile.UNITS.fullmatch(subject.name)
    if subject.kind is Kind.SYSCTL:
        # Keys come and go with interfaces and with the host's kernel modules.
        return bool(old and new) and not volatile.SYSCTLS.fullmatch(subject.name)
    return True
