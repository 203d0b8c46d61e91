"""Lints one file at a time while an editor changes it, and keeps what does not change."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from json import detect_encoding
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME, find_config
from hookcheck.lint.discovery.search import discover
from hookcheck.lint.engine import Linter, lint
from hookcheck.lint.fixes import mend_unsaved
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.excerpt import Excerpt, excerpts, showing
from hookcheck.lint.policy.comments import Comment, Comments
from hookcheck.model import limits
from hookcheck.model.completion import Completion, Cursor
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.finding import Finding
from hookcheck.model.report import Report
from hookcheck.model.settings import Config
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.secrets.concealing import Concealer
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, repository_of
from hookcheck.syntax.live import KeptFiles, LiveFiles, Stamps
from hookcheck.syntax.unsaved import UnsavedFiles

UNUSED_SUPPRESSION = "unused-suppression"
_BOM = "\ufeff"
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
    has_bundles: bool = False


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
        return self._plugins

    def preview(self, request: Request, earlier: str, is_unwanted: Callable[[], bool] = _never) -> Preview | None:
        """Of the edit from the `earlier` text. None if there is no shorter way than `check_own`, or if lint fails."""
        path, stamps = request.path, Stamps()
        with suppress(HookcheckError), blaming("lint"):
            project = self._open_live(request, stamps, is_unwanted)
            if not (both := excerpts(path, earlier, request.unsaved[path], project.files)):
                return None
            before, after = (self._lint_excerpt(path, each, project) for each in both)
            self._excerpts = list(zip(both, (before, after), strict=True))
            texts = dict(_texts(after, request, project.files))
            return Preview(before, Outcome(after, (), texts, stamps, Comments(project.files).of(path)))
        return None

    def check_own(self, request: Request, is_unwanted: Callable[[], bool] = _never) -> Outcome:
        """What the file's own bundles find. Raises `Interrupted` soon after `is_unwanted()`."""
        outcome = self._outcome(request, self._lint_own, is_unwanted)
        # Another bundle may need the comment.
        return replace(outcome, findings=tuple(each for each in outcome.findings if each.rule != UNUSED_SUPPRESSION))

    def check(self, request: Request) -> Outcome:
        """What `hookcheck lint FILE` finds. That takes in every bundle that uses the file."""
        return self._outcome(request, self._lint, _never)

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
        return text if mended is None else _BOM * text.startswith(_BOM) + as_in_editor(mended)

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

    def _lint(self, path: Path, project: Project) -> Report:
        return lint([path], project, self.plugins, replace(self._options_for(project), cache=self.options.cache))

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
            return Outcome(errors=(str(error),), stamps=stamps)
        return Outcome(report.findings, errors, texts, stamps, comments, bool(report.bundles))


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _with_fixes_in(path: Path, unused: Collection[int], finding: Finding) -> Finding:
    if finding.rule == UNUSED_SUPPRESSION and finding.span.line not in unused:
        return replace(finding, fixes=())
    own = (fix for fix in finding.fixes if all(real(edit.start.path) == real(path) for edit in fix.edits))
    return replace(finding, fixes=tuple(own))


def _top(request: Request) -> Path:
    return request.folder or repository_of(request.path.parent) or request.path.parent


def _contents(unsaved: Mapping[Path, str], saved: Files) -> dict[Path, bytes]:
    """As the editor would save each. It does not say in which encoding, but it keeps the one that the file has."""
    contents = {}
    for path, text in unsaved.items():
        try:
            on_disk = saved.content(path)
        except ParseError:
            on_disk = b""
        encoding = detect_encoding(on_disk)
        if on_disk.decode(encoding, errors="replace") == text:
            contents[path] = on_disk  # Also with the bytes that its encoding does not allow.
        else:
            is_marked = text.startswith(_BOM) and encoding in ("utf-8-sig", "utf-16", "utf-32")
            contents[path] = text[is_marked:].encode(encoding, errors="replace")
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
                yield target, as_in_editor(files.head(path, limits.FILE_BYTES))


def as_in_editor(content: bytes) -> str:
    """With its own line ends, and without a byte-order mark."""
    return content.decode(detect_encoding(content), errors="replace")
