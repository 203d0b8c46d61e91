"""Why a file below the root never runs, and whether that is a fault."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import mentions
from hookcheck.formats.kubeadm.names import meant, unknown_hook
from hookcheck.formats.kubeadm.registration import Entry
from hookcheck.loading.content import Content, content_of
from hookcheck.loading.mentions import unmentioned
from hookcheck.model.bundle import Idle
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError, mappings
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.tasks import action_of, is_block

_DATA_DIRECTORIES = ("templates", "files", "vars", "defaults", "meta", "docs", "examples", "tests", "molecule")
_SHARED_DIRECTORIES = ("tasks", "handlers", "roles", "common", "shared", "include", "includes", "lib")
_SWITCHED_OFF = (".disabled", ".off", ".bak", ".old", ".orig", ".example", ".sample", ".md", ".j2")
_SCRIPTS = (".sh", ".bash", ".py")


@dataclass(frozen=True, slots=True)
class Skipped:
    idle: Idle
    problem: Problem | None  # None if it was switched off on purpose.


@dataclass(frozen=True, slots=True)
class Leftovers:
    """Judges the entries that upstream does not run itself."""

    stages: Sequence[str]
    used: frozenset[Path]  # The hook files, and what they lead to.
    files: Files

    def skipped(self, entries: Sequence[Entry]) -> Iterator[Skipped]:
        unused = sorted((entry for entry in entries if entry.path not in self.used), key=lambda entry: entry.parts)
        task_files = [entry.path for entry in unused if not entry.is_hidden and self._holds_tasks(entry)]
        # An include whose path starts with a variable cannot always be followed, but it names the file.
        orphans = set(unmentioned(task_files, self.used, self.files))
        reported: set[Path] = set()
        for entry in unused:
            problem = None
            if entry.is_hidden:
                if entry.stage.lstrip(".") in self.stages and entry.path.suffix in YAML_SUFFIXES:
                    yield Skipped(_idle(entry, "its path has a hidden name, which switches it off"), None)
            elif entry.is_skipped_link:
                problem = self._link(entry)
            elif entry.passes_name_test and entry.stage not in self.stages:
                if self._is_meant_as_hook(entry, entry.path in orphans):
                    problem = unknown_hook(entry, self.stages)
                    yield Skipped(_idle(entry, problem.message), None if entry.directory(2) in reported else problem)
                    reported.add(entry.directory(2))
                    continue
                problem = self._task_file(entry) if entry.path in orphans else None
            elif entry.path in orphans:
                problem = self._task_file(entry)
            else:
                problem = self._script(entry)
            if problem:
                yield Skipped(_idle(entry, problem.message), problem)

    def _holds_tasks(self, entry: Entry) -> bool:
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

    def _is_meant_as_hook(self, entry: Entry, is_orphan: bool) -> bool:
        if entry.stage.lower() in self.stages:
            return True
        if meant(entry.stage, self.stages):
            return is_orphan or not self._is_named(f"{entry.stage}/")
        return is_orphan and entry.stage not in _SHARED_DIRECTORIES

    def _is_named(self, word: str) -> bool:
        return any(mentions(path, word, self.files) for path in self.used)

    def _task_file(self, entry: Entry) -> Problem:
        *directories, name = entry.parts
        stem = name.partition(".")[0]
        stage = next((part for part in (*directories, stem) if part in self.stages), None)
        if entry.stage in self.stages and len(directories) == 2:
            message = f"`{name}` never runs: a hook file's name needs `.yml` or `.yaml`, in lower case"
            return _problem(entry, message, f"Rename it to `{stem}.yml`.")
        if entry.stage in self.stages:
            message = f"`{entry.name}` never runs: subdirectories of a hook are not loaded, and nothing includes it"
            remedy = f"Move it up into `{entry.stage}/`, or add `include_tasks: {'/'.join(entry.parts[2:])}` there."
            return replace(_problem(entry, message, remedy), severity=Severity.WARNING)
        if entry.stage == "handlers":
            message = f"`{entry.name}` is never loaded: a plugin is not a role, and cannot declare handlers"
            remedy = "Run these tasks in the hook file, with `when: RESULT is changed`."
            return replace(_problem(entry, message, remedy), severity=Severity.WARNING)
        depth = "shallow" if len(directories) < 2 else "deep"
        cause = f"it lies too {depth} to be a hook file" if len(directories) != 2 else f"`{entry.stage}` is not a hook"
        message = f"`{entry.name}` never runs: {cause}, and nothing includes it"
        plugin = directories[0] if directories and directories[0] != stage else "PLUGIN"
        problem = _problem(entry, message, f"Move it to `{plugin}/{stage or 'HOOK'}/{name}`, or include it from there.")
        has_hooks = any(path.is_relative_to(entry.directory(1)) for path in self.used) if directories else self.used
        return problem if stage or not has_hooks else replace(problem, severity=Severity.WARNING)

    def _script(self, entry: Entry) -> Problem | None:
        name = entry.parts[-1]
        if entry.stage not in self.stages or len(entry.parts) != 3 or entry.path.suffix not in _SCRIPTS:
            return None
        if self._is_named(name):
            return None
        message = f"`{name}` never runs: only task files are loaded, and no task names it"
        remedy = f"Add a `.yml` file beside it, with the task `ansible.builtin.script: {name}`."
        return replace(_problem(entry, message, remedy), severity=Severity.WARNING)

    def _link(self, entry: Entry) -> Problem | None:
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
        message = f"`{entry.name}` is a symbolic link, which discovery skips in silence, so it never runs"
        return Problem("linked-hook", message, Span(path)) if matters else None


def _problem(entry: Entry, message: str, remedy: str) -> Problem:
    return Problem("skipped-hook-file", message, Span(entry.path), remedy=remedy)


def _idle(entry: Entry, reason: str) -> Idle:
    return Idle(entry.name, entry.stage, Span(entry.path), reason)
