"""Reads a node's state between two steps, saves it, and gives it to a fresh node."""

import hashlib
import json
from collections.abc import Collection, Iterable

from hookcheck.harness import volatile
from hookcheck.harness.state import OF_THE_KERNEL, Difference, Kind, Subject
from hookcheck.harness.stops import SavedFiles
from hookcheck.harness.workspace import COPY
from hookcheck.model.node import Node
from hookcheck.run.in_node import changed_since
from hookcheck.run.node_programs import command_for
from hookcheck.run.observe.snapshot import Observer

_SECONDS = 120
_MOST_BYTES = 16 * 2**20
# These are no state, but the next run may stumble over them: a lock, or half a download in a cache.
_LEFTOVERS = volatile.any_of(
    ("/var/cache/*", "*/.cache/*", "/opt/*/cache/*", "/var/lib/*/cache/*", "/run/lock/*", "/run/*.lock", "*.pid")
)
_OTHERS = volatile.any_of(
    volatile.trees(*(f"/var/cache/{name}" for name in ("apt", "debconf", "ldconfig", "man")), "*/__pycache__")
)
_OWN_FILES = rf"{COPY}/(?!.*(?:hookcheck-|\.ansible|\.log\Z)).*"  # What a hook writes beside itself.
_COUNTED = f"(?!{_OTHERS.pattern})(?:{_LEFTOVERS.pattern}|{_OWN_FILES})"
_NOT_SAVED = volatile.any_of(volatile.trees(volatile.WORKSPACE, "/var/log/journal", "*/tmp/systemd-private-*"))
# What the probe does not read, and files cannot bring back. After the empty line come the processes of services.
_LIVE_STATE = r"""
ip -brief link; ip -brief address; ip route; ip rule; nft --stateless list ruleset; hostname
{ iptables-save; ip6tables-save; } | sed -e '/^#/d' -e 's/\[[0-9:]*\]$//'
cut -d ' ' -f 2,3 /proc/1/mounts
echo; grep -l '^PPid:.1$' /proc/[0-9]*/status
"""
_TAR = ("tar", "--absolute-names", "--numeric-owner", "--xattrs", "--xattrs-include=*", "--file=-")


class NodeState:
    """Make it while the node is fresh. `ignored` are the globs of paths that are not state."""

    def __init__(self, target: str, node: Node, ignored: Collection[str]) -> None:
        self._node = node
        self._observer = Observer(target, node, ignored, counted=_COUNTED)
        self._fresh = self._now = self._observer.snapshot()
        self._touched_when_fresh = node.touched_paths()
        self._live_when_fresh = self._live = self._read_live_state()
        self._drift: list[Difference] = []
        self._since = float(node.run(["date", "+%s.%N"], timeout=_SECONDS).stdout or 0)

    @property
    def digest(self) -> str:
        """Of what differs from the fresh node, as last read."""
        facts = [(change.subject, change.after and change.after.facts) for change in self._drift]
        kernel = "" if self._live[0] == self._live_when_fresh[0] else self._live[0]
        return hashlib.sha256(json.dumps([facts, kernel], sort_keys=True).encode()).hexdigest()

    @property
    def is_going_down(self) -> bool:
        state = self._node.run(["systemctl", "is-system-running"], timeout=_SECONDS).stdout.strip()
        return state == b"stopping" or not self._node.running

    def read(self) -> frozenset[Subject]:
        """Returns what has changed since the last reading."""
        before, self._now = self._now, self._observer.snapshot()
        self._drift = self._observer.compare(self._fresh, self._now)
        self._live = self._read_live_state()
        return frozenset(change.subject for change in self._observer.compare(before, self._now))

    def save(self) -> SavedFiles | None:
        """None unless files alone hold the state that was last read, and they are small."""
        if self._live != self._live_when_fresh or not all(_is_only_files(change.subject) for change in self._drift):
            return None
        files = (change.subject.name for change in self._drift if change.subject.kind is Kind.FILE)
        touched = (*self._touched_when_fresh, *self._node.touched_paths())
        paths = sorted({*files, *(path for path in touched if not _NOT_SAVED.fullmatch(path))})
        request = json.dumps({"paths": paths, "since": self._since}).encode()
        listed = self._node.run(command_for(changed_since), stdin=request, timeout=_SECONDS)
        if listed.code or listed.truncated or not listed.stdout:
            return None
        found = json.loads(listed.stdout)
        if found["bytes"] > _MOST_BYTES:
            return None
        pack = [*_TAR, "--create", "--format=posix", "--no-recursion", "--null", "--files-from=-"]
        packed = self._node.run(pack, stdin=_separated(found["changed"]), timeout=_SECONDS)
        if packed.code or packed.truncated:
            return None
        return SavedFiles(packed.stdout, tuple(found["missing"]), self.digest)

    def restore(self, saved: SavedFiles) -> bool:
        """Whether the node then has the state that was saved."""
        removed = self._node.run(["xargs", "-0r", "rm", "-rf", "--"], stdin=_separated(saved.removed), timeout=_SECONDS)
        unpacked = self._node.run([*_TAR, "--extract", "--same-permissions"], stdin=saved.archive, timeout=_SECONDS)
        self.read()
        return not removed.code and not unpacked.code and self.digest == saved.digest

    def _read_live_state(self) -> tuple[str, str]:
        output = self._node.run(["sh", "-c", _LIVE_STATE], timeout=_SECONDS).stdout.decode(errors="replace")
        kernel, _, processes = output.rpartition("\n\n")
        return kernel, processes


def _is_only_files(subject: Subject) -> bool:
    """systemd may or may not have read a unit's file by now."""
    return subject.kind not in (Kind.UNIT, *OF_THE_KERNEL) and "/systemd/" not in subject.name


def _separated(paths: Iterable[str]) -> bytes:
    return b"".join(path.encode(errors="surrogateescape") + b"\0" for path in paths)
