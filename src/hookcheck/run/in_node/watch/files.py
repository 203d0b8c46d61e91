"""Changes to files, and writes to the decoy disk."""

from __future__ import annotations

import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from . import inotify
from .log import Log

DECOY = "/dev/hookcheck-disk"
PACKAGE_LISTS = "/var/lib/dpkg/info"
MAX_TEXT = 256 * 1024
CHANGES = (
    inotify.MODIFY | inotify.ATTRIB | inotify.CLOSE_WRITE
    | inotify.MOVED_FROM | inotify.MOVED_TO | inotify.CREATE | inotify.DELETE
)  # fmt: skip
# Large or busy, and home to nothing that a built-in rule protects.
UNWATCHED = re.compile(
    r"/(proc|sys|dev|snap|opt/(ansible|hookcheck)[-\d.]*)$"
    r"|/usr/(?!local$|lib$|lib/(systemd|netplan|ufw|firewalld)(/|$)|local/)|/usr/local/lib/python"
    r"|/var/(cache|log|lib/(apt|dpkg|hookcheck|containerd|containers|kubelet/pods|docker/(?!volumes).*))$"
    r"|/run/(hookcheck|log|udev|containerd|docker|systemd/(journal|units|transient|generator.*))$"
    r"|.*/(\.ansible|__pycache__|ansible_collections|ansible-tmp-[^/]*|ansible_[^/]*_payload_[^/]*)$"
)
# Whether a change to one of these is forbidden depends on what it says.
SETTINGS = re.compile(r"docker|kubelet|rancher|k3s|rke2")
UNIT_FILE = re.compile(r"/(etc|run)/systemd/system/[^/]+")


class FileWatch:
    def __init__(self, log: Log, also: list[str]) -> None:
        self._log = log
        self._also = also
        self._inotify = inotify.Inotify()
        self._texts: dict[str, str] = {}
        self._found_late: set[str] = set()
        self._last_unpacking = _stamp(PACKAGE_LISTS)
        self._decoy = _stamp(DECOY)
        self._inotify.watch("/dev", CHANGES)
        self._descend("/", is_new=False)

    def fileno(self) -> int:
        return self._inotify.fd

    def read(self) -> None:
        for mask, path in self._inotify.events():
            if path == DECOY:
                self._touch_decoy(mask)
            elif not self._is_watched(path):
                continue
            elif mask & (inotify.DELETE | inotify.MOVED_FROM):
                self._report("delete", path, self._news(path, ""), moved=bool(mask & inotify.MOVED_FROM))
            elif mask & (inotify.CREATE | inotify.MOVED_TO):
                self._appear(path, bool(mask & inotify.IS_DIRECTORY), is_new=bool(mask & inotify.CREATE))
            elif mask & inotify.MODIFY:
                self._report("write", path)
            elif mask & inotify.ATTRIB:
                self._report("change", path)
            elif (text := _text(path)) and (news := self._news(path, text)):
                self._report("write", path, news)

    def add_missed_drafts(self) -> None:
        """A package's file is known by dpkg's draft of it, which in a new directory may be gone before it is seen."""
        late, self._found_late = self._found_late, set()
        since, self._last_unpacking = self._last_unpacking, _stamp(PACKAGE_LISTS)
        if late and since != self._last_unpacking:
            for path in sorted(late & _unpacked(since)):
                self._report("create", f"{path}.dpkg-new")

    def _is_watched(self, path: str) -> bool:
        if any(f"{path}/".startswith(f"{tree}/") or tree.startswith(f"{path}/") for tree in self._also):
            return not path.startswith(("/proc", "/sys"))
        return not UNWATCHED.match(path) and not path.startswith("/dev/")

    def _descend(self, directory: str, is_new: bool) -> None:
        """What a new directory already holds was put there before it could be watched."""
        self._inotify.watch(directory, CHANGES)
        try:
            entries = [(entry.path, entry.is_dir(follow_symlinks=False)) for entry in os.scandir(directory)]
        except OSError:
            return
        for path, is_directory in entries:
            if not is_new and not is_directory:
                if text := _text(path):
                    self._texts[path] = text
            elif not self._is_watched(path):
                continue
            elif is_new:
                self._found_late.add(path)
                self._appear(path, is_directory, is_new=True)
            else:
                self._descend(path, is_new=False)

    def _appear(self, path: str, is_directory: bool, is_new: bool) -> None:
        if is_directory:
            self._report("create", path)
            self._descend(path, is_new=True)
        elif UNIT_FILE.fullmatch(path) and os.path.realpath(path) == os.devnull:
            self._log.add("mask", "unit", path.rpartition("/")[2])
        else:
            text = _text(path)
            self._report("write", path, self._news(path, text) if text else None, new=is_new)

    def _report(self, verb: str, path: str, content: str | None = None, **more: bool) -> None:
        # The rules know these two by the names that they have on every distribution.
        name = path[len("/usr") :] if path.startswith(("/usr/lib/netplan", "/usr/lib/ufw")) else path
        self._log.add(verb, "file", name, content=content, **more)

    def _touch_decoy(self, mask: int) -> None:
        """A write through a memory map shows only in the file's times."""
        before, self._decoy = self._decoy, _stamp(DECOY)
        if not mask & (inotify.ATTRIB | inotify.CLOSE_WRITE) or (mask & inotify.CLOSE_WRITE and before != self._decoy):
            self._report("write", DECOY)

    def _news(self, path: str, text: str) -> str | None:
        """The settings that came or went since the file was last read."""
        old = self._texts.pop(path, "")
        if text:
            self._texts[path] = text
        return "\n".join(sorted(_settings(old) ^ _settings(text))) or None


def _unpacked(since: int) -> set[str]:
    paths: list[str] = []
    for listing in Path(PACKAGE_LISTS).glob("*.list"):
        if _stamp(str(listing)) > since:
            with suppress(OSError):
                paths += os.fsdecode(listing.read_bytes()).splitlines()
    return {f"/usr{path}" if path.startswith("/lib/") else path for path in paths} | set(paths)


def _settings(text: str) -> set[str]:
    try:
        return {json.dumps({key: value}, sort_keys=True) for key, value in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError):
        return set(text.splitlines())


def _text(path: str) -> str:
    if not SETTINGS.search(path):
        return ""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_TEXT:
            return ""
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _stamp(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0
