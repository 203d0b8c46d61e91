"""Lints one file at a time while an editor changes it, and keeps what does not change."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME, find_config
from hookcheck.lint.cache.code import code_digest
from hookcheck.lint.discovery.search import discover
from hookcheck.lint.engine import Linter, lint
from hookcheck.lint.fixes import mend_unsaved
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.excerpt import Excerpt, excerpts, showing
from hookcheck.lint.partial.users import code_below, may_be_code
from hookcheck.lint.policy.comments import Comment, Comments
from hookcheck.model import limits
from hookcheck.model.completion import Completion, Cursor
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.finding import Finding
from hookcheck.model.report import Report
from hookcheck.model.settings import Config
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project, may_be_project
from hookcheck.secrets.concealing import Concealer
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import BOM, decode_as_saved, encode_like
from hookcheck.syntax.files import Files, real, repository_of
from hookcheck.syntax.live import FileStamps, KeptFiles, LiveFiles, Stamps
from hookcheck.syntax.unsaved import UnsavedFiles

UNUSED_SUPPRESSION = "unused-suppression"
_FEW_PATHS, _FEW_BYTES = 200, 2**14  # Lint takes some 10 ms for each KiB of tasks.
# In this order, they show the top of a project that has no repository and no configuration.
_SIGNS_OF_TOP = (("ansible.cfg", "roles", "group_vars", "metadata.yaml", "Chart.yaml", "kubeadm.plugins.d"), ("tasks",))
# What these say of a task rests on the others, which a preview leaves out.
_NEED_WHOLE_BUNDLE = frozenset({UNUSED_SUPPRESSION, "lost-at-boot", "not-analysed"})


@dataclass(frozen=True, slots=True)
class SessionOptions:
    rule_directories: tuple[Path, ...] = ()
    baseline: Path | None = None  # A relative one starts at each project's directory.
    cache: Path | None = None  # For `check`. What is typed changes too fast for it to help the others.


@dataclass(frozen=True, slots=True)
class Request:
    path: Path
    folder: Path | None = None  # The directory that the editor has opened, if it holds the file.
    unsaved: Mapping[Path, str] = field(default_factory=dict)  # The text of each open file.


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: tuple[Finding, ...] = ()
    errors: tuple[str, ...] = ()  # Why the findings may not be all.
    # Of the files that the findings name, as they were linted and as an editor has them. By their real paths.
    texts: Mapping[Path, str] = field(default_factory=dict)
    stamps: Stamps = field(default_factory=Stamps)  # Of all that it rests on.
    comments: tuple[Comment, ...] = ()  # The suppressions in the file itself.
    is_failure: bool = False  # Nothing could be linted.


@dataclass(frozen=True, slots=True)
class Preview:
    """What is found in the tasks that an edit touches, if they are linted alone."""

    before: tuple[Finding, ...]
    after: Outcome


def _never() -> bool:
    return False


class Session:
    """One lint at a time. Whatever is wrong with the configuration or a plugin is an error in the outcome."""

    def __init__(self, options: SessionOptions, plugins: Plugins | None = None) -> None:
        self.options, self._plugins = options, plugins
        self._kept = KeptFiles()
        # Both sides of the last preview. The next one is likely to start from one of them.
        self._excerpts: list[tuple[Excerpt, tuple[Finding, ...]]] = []

    @property
    def plugins(self) -> Plugins:
        if self._plugins is None:
            self._plugins = Plugins.load(rule_directories=self.options.rule_directories)
            if self.options.cache:
                code_digest(self._plugins)  # The first one is kept, and must be of the code as it is loaded.
        return self._plugins

    def preview(self, request: Request, earlier: str, is_unwanted: Callable[[], bool] = _never) -> Preview | None:
        """Of the edit from the `earlier` text. None if there is no shorter way than `check_own`, or if lint fails."""
        path = request.path
        with suppress(HookcheckError), blaming("lint"):
            project = self._open_live(request, FileStamps(), is_unwanted)
            if not (both := excerpts(path, earlier, request.unsaved[path], project.files)):
                return None
            before, after = (self._lint_excerpt(path, each, project) for each in both)
            self._excerpts = list(zip(both, (before, after), strict=True))
            texts = dict(_texts(after, request, project.files))
            return Preview(before, Outcome(after, texts=texts, comments=Comments(project.files).of(path)))
        return None

    def check_own(self, request: Request, is_unwanted: Callable[[], bool] = _never) -> Outcome:
        """What the file's own bundles find. Raises `Interrupted` soon after `is_unwanted()`."""
        outcome = self._outcome(request, self._lint_own, is_unwanted)
        # Another bundle may need the comment.
        return replace(outcome, findings=tuple(each for each in outcome.findings if each.rule != UNUSED_SUPPRESSION))

    def check(self, request: Request) -> Outcome:
        """What `hookcheck lint FILE` finds. That takes in every bundle that uses the file."""
        return self._outcome(request, partial(self._lint, cache=self.options.cache), _never)

    def check_if_small(self, request: Request, is_unwanted: Callable[[], bool] = _never) -> Outcome | None:
        """As `check`, in this thread. None if the project is too large to be linted on each key."""
        try:
            with blaming("lint"):
                is_small = _is_small(self._open(request), request.unsaved)
        except HookcheckError:  # `check_own` says why.
            return None
        return self._outcome(request, self._lint, is_unwanted) if is_small else None

    def fixed(self, request: Request, unused: Collection[int]) -> str:
        """The file's text after the safe fixes that keep to it. `unused` are the lines of its unused suppressions."""
        path, text = request.path, request.unsaved[request.path]
        with blaming("fixing"):
            project = self._open_live(request, Stamps(), _never)
            contents = _contents(request.unsaved, project.files)

            def lint_draft(draft: Project) -> Report:
                content = draft.files.content(path)
                files = LiveFiles(project.files, {**contents, path: content}, self._kept, Stamps(), _never)
                report = self._lint_own(path, replace(project, files=files))
                lines = unused if content == contents[path] else ()
                return replace(report, findings=tuple(_with_fixes_in(path, lines, each) for each in report.findings))

            mended = mend_unsaved(project, lint_draft).contents.get(real(path))
        return text if mended is None else BOM * text.startswith(BOM) + decode_as_saved(mended)

    def completions(self, request: Request, cursor: Cursor) -> Iterator[Completion]:
        """It may be called during a lint."""
        try:
            project = self._open(request)
        except UsageError:  # The findings say so.
            directory = _top(request)
            project = Project(directory, Config(directory), Files([directory]))
        # Without the line that is being typed, the file is more likely to parse.
        lines = cursor.text.split("\n")
        del lines[cursor.line - 1]
        contents = _contents({**request.unsaved, request.path: "\n".join(lines)}, project.files)
        project = replace(project, files=UnsavedFiles.over(project.files, contents))
        for kind in self.plugins.formats:
            if kind.completer:
                yield from import_module(kind.completer).complete(cursor, project)

    def _lint(self, path: Path, project: Project, cache: Path | None = None) -> Report:
        options = replace(self._options_for(project), cache=cache)
        report = lint([path], project, self.plugins, options)
        may_be_read = may_be_code(path) and path.name not in (NAME, SHARED_NAME)
        if report.bundles or not may_be_read or not may_be_project(project.root):
            return report
        # It is in no bundle, as `group_vars` are not.
        readers = lint([], project, self.plugins, replace(options, changed=(path,)))
        return readers if readers.bundles else report

    def _lint_own(self, path: Path, project: Project) -> Report:
        """As if the project had no other bundle."""
        linter = Linter(project, self.plugins, self._options_for(project))
        found = discover([path], project, self.plugins, linter.examiner)
        return linter.check(found.bundles, found.problems, found.failures, is_whole=True)

    def _lint_excerpt(self, path: Path, excerpt: Excerpt, project: Project) -> tuple[Finding, ...]:
        findings = next((found for known, found in self._excerpts if known == excerpt), None)
        if findings is None:
            report = self._lint_own(path, replace(project, files=showing(excerpt, project.files)))
            findings = tuple(replace(each, fixes=()) for each in report.findings if each.rule not in _NEED_WHOLE_BUNDLE)
        return findings

    def _options_for(self, project: Project) -> LintOptions:
        return LintOptions(baseline=self.options.baseline and project.cwd / self.options.baseline)

    def _open(self, request: Request) -> Project:
        """Lint starts at the top of the editor's folder, or else where a configuration is nearer to the file."""
        top, config = _top(request), find_config(request.path.parent)
        is_nearer = config.file is not None and config.directory.is_relative_to(top)
        is_only_hint = config.file is not None and not request.folder and not repository_of(top)
        return self.plugins.open_project(config.directory if is_nearer or is_only_hint else top)

    def _open_live(self, request: Request, stamps: Stamps, is_unwanted: Callable[[], bool]) -> Project:
        for directory in request.path.parents:
            for name in (NAME, SHARED_NAME, str(self.options.baseline or NAME)):
                stamps.note(directory / name)
        project = self._open(request)
        for case in project.config.cases:
            for source in case.sources:
                stamps.note(source)
        contents = _contents(request.unsaved, project.files)
        return replace(project, files=LiveFiles(project.files, contents, self._kept, stamps, is_unwanted))

    def _outcome(
        self, request: Request, run: Callable[[Path, Project], Report], is_unwanted: Callable[[], bool]
    ) -> Outcome:
        stamps = Stamps()
        try:
            with blaming("lint"):
                project = self._open_live(request, stamps, is_unwanted)
                report = run(request.path, project)
                concealer = Concealer(project)
                errors = tuple(concealer.text(str(failure), Span(request.path)) for failure in report.failures)
                texts = dict(_texts(report.findings, request, project.files))
                comments = Comments(project.files).of(request.path) if report.bundles else ()
        except HookcheckError as error:
            return Outcome(errors=(str(error),), stamps=stamps, is_failure=True)
        return Outcome(report.findings, errors, texts, stamps, comments)


def _with_fixes_in(path: Path, unused: Collection[int], finding: Finding) -> Finding:
    if finding.rule == UNUSED_SUPPRESSION and finding.span.line not in unused:
        return replace(finding, fixes=())
    own = (fix for fix in finding.fixes if all(real(edit.start.path) == real(path) for edit in fix.edits))
    return replace(finding, fixes=tuple(own))


def _top(request: Request) -> Path:
    """An editor that names no folder may have started the server in the project."""
    path = request.path
    if known := request.folder or repository_of(path.parent):
        return known
    around = list(filter(may_be_project, path.parents))
    with suppress(OSError):  # It may have been removed.
        if (start := Path.cwd()) in around:
            return start
    marked = (each for signs in _SIGNS_OF_TOP for each in around if any(os.path.lexists(each / sign) for sign in signs))
    return next(marked, path.parent)


def _is_small(project: Project, unsaved: Mapping[Path, str]) -> bool:
    paths = list(islice(code_below(project.root, project.files), _FEW_PATHS + 1))
    sizes = {path: path.stat().st_size for path in paths if project.files.is_file(path)}
    sizes |= {path: len(text) for path, text in unsaved.items() if may_be_code(path)}
    total = sum(size for path, size in sizes.items() if not path.name.startswith("."))
    return len(paths) <= _FEW_PATHS and total <= _FEW_BYTES


def _contents(unsaved: Mapping[Path, str], saved: Files) -> dict[Path, bytes]:
    """As the editor would save each."""
    contents = {}
    for path, text in unsaved.items():
        try:
            on_disk = saved.content(path)
        except ParseError:
            on_disk = b""
        contents[path] = encode_like(on_disk, text)
    return contents


def _texts(findings: tuple[Finding, ...], request: Request, files: Files) -> Iterator[tuple[Path, str]]:
    """There is none for a directory, a member of an archive, or a file that cannot be read."""
    unsaved = {real(path): text for path, text in request.unsaved.items()}
    paths = {request.path}
    for finding in findings:
        paths.update([finding.span.path], (hop.span.path for hop in finding.via))
        paths.update(edit.start.path for fix in finding.fixes for edit in fix.edits)
    for path in paths:
        if (target := real(path)) in unsaved:
            yield target, unsaved[target]
        elif os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` can raise)
            with suppress(ParseError):
                yield target, decode_as_saved(files.head(path, limits.FILE_BYTES))
