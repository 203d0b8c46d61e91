"""Why a file below the root never runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import mentions
from hookcheck.formats.kubeadm.names import meant, why_not_a_hook
from hookcheck.formats.kubeadm.registration import PluginFile
from hookcheck.loading.content import Content, content_of
from hookcheck.loading.mentions import unmentioned
from hookcheck.model.bundle import Idle
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError, mappings
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.tasks import action_of, is_block

_DATA_DIRECTORIES = ("templates", "files", "vars", "defaults", "meta", "docs", "examples", "tests", "molecule")
_SHARED_DIRECTORIES = ("tasks", "handlers", "roles", "common", "shared", "include", "includes", "lib")
_SWITCHED_OFF = (".disabled", ".off", ".bak", ".old", ".orig", ".example", ".sample", ".md", ".j2")
_SCRIPTS = (".sh", ".bash", ".py")


class SkipCause(Enum):
    HIDDEN = auto()
    LINK = auto()
    UNKNOWN_HOOK = auto()
    EXTENSION = auto()
    SUBDIRECTORY = auto()
    HANDLERS = auto()
    MISPLACED = auto()
    SCRIPT = auto()


@dataclass(frozen=True, slots=True)
class SkippedFile:
    entry: PluginFile
    cause: SkipCause
    reason: str  # As a plan shows it.

    @property
    def idle(self) -> Idle:
        return Idle(self.entry.name, self.entry.stage, Span(self.entry.path), self.reason)


@dataclass(frozen=True, slots=True)
class Leftovers:
    """Picks, from the entries that upstream does not run, those that look meant to run."""

    stages: Sequence[str]
    used: frozenset[Path]  # The hook files, and what they lead to.
    files: Files

    def skipped(self, entries: Sequence[PluginFile]) -> Iterator[SkippedFile]:
        unused = sorted((entry for entry in entries if entry.path not in self.used), key=lambda entry: entry.parts)
        task_files = [entry.path for entry in unused if not entry.is_hidden and self._holds_tasks(entry)]
        # An include whose path starts with a variable cannot always be followed, but it names the file.
        orphans = set(unmentioned(task_files, self.used, self.files))
        return filter(None, (self._skipped(entry, entry.path in orphans) for entry in unused))

    def _skipped(self, entry: PluginFile, is_orphan: bool) -> SkippedFile | None:
        if entry.is_hidden:
            if entry.stage.lstrip(".") in self.stages and entry.path.suffix in YAML_SUFFIXES:
                return SkippedFile(entry, SkipCause.HIDDEN, "its path has a hidden name, which switches it off")
            return None
        if entry.is_skipped_link:
            return self._link(entry)
        if entry.passes_name_test and entry.stage not in self.stages and self._is_meant_as_hook(entry, is_orphan):
            return SkippedFile(entry, SkipCause.UNKNOWN_HOOK, why_not_a_hook(entry.stage, self.stages))
        return self._task_file(entry) if is_orphan else self._script(entry)

    def _holds_tasks(self, entry: PluginFile) -> bool:
        path = entry.path
        if any(part in _DATA_DIRECTORIES or part.startswith(".") for part in entry.parts[1:-1]):
            return False
        if path.suffix in YAML_SUFFIXES:
            return content_of(path, self.files) is not Content.OTHER
        if path.suffix in _SWITCHED_OFF:
            return False
        try:
            return any(is_block(task) or action_of(task) for task in mappings(self.files.yaml(path)))
        except ParseError:
            return False

    def _is_meant_as_hook(self, entry: PluginFile, is_orphan: bool) -> bool:
        if entry.stage.lower() in self.stages:
            return True
        if meant(entry.stage, self.stages):
            return is_orphan or not self._is_named(f"{entry.stage}/")
        return is_orphan and entry.stage not in _SHARED_DIRECTORIES

    def _is_named(self, word: str) -> bool:
        return any(mentions(path, word, self.files) for path in self.used)

    def _task_file(self, entry: PluginFile) -> SkippedFile:
        *directories, name = entry.parts
        if entry.stage in self.stages and len(directories) == 2:
            reason = f"`{name}` never runs: a hook file's name needs `.yml` or `.yaml`, in lower case"
            return SkippedFile(entry, SkipCause.EXTENSION, reason)
        if entry.stage in self.stages:
            reason = f"`{entry.name}` never runs: subdirectories of a hook are not loaded, and nothing includes it"
            return SkippedFile(entry, SkipCause.SUBDIRECTORY, reason)
        if entry.stage == "handlers":
            reason = f"`{entry.name}` is never loaded: a plugin is not a role, and cannot declare handlers"
            return SkippedFile(entry, SkipCause.HANDLERS, reason)
        depth = "shallow" if len(directories) < 2 else "deep"
        cause = f"it lies too {depth} to be a hook file" if len(directories) != 2 else f"`{entry.stage}` is not a hook"
        return SkippedFile(entry, SkipCause.MISPLACED, f"`{entry.name}` never runs: {cause}, and nothing includes it")

    def _script(self, entry: PluginFile) -> SkippedFile | None:
        name = entry.parts[-1]
        if entry.stage not in self.stages or len(entry.parts) != 3 or entry.path.suffix not in _SCRIPTS:
            return None
        if self._is_named(name):
            return None
        reason = f"`{name}` never runs: only task files are loaded, and no task names it"
        return SkippedFile(entry, SkipCause.SCRIPT, reason)

    def _link(self, entry: PluginFile) -> SkippedFile | None:
        path, files = entry.path, self.files
        match entry.parts:
            case [_] if files.is_dir(path):
                matters = any(meant(child.name, self.stages) for child in files.children(path))
            case [_]:  # It may lead out of the project.
                matters = not files.is_file(path) and not re.search(r"\.\w{2,4}$|^[A-Z]+$", path.name)
            case [_, name]:
                matters = not files.is_file(path) and bool(meant(name, self.stages))
            case _:
                matters = entry.passes_name_test and bool(meant(entry.stage, self.stages))
        reason = f"`{entry.name}` is a symbolic link, which discovery skips in silence, so it never runs"
        return SkippedFile(entry, SkipCause.LINK, reason) if matters else None
