"""What must hold of a lint, whatever its input: no crash, no hang, and every position inside its file."""

import os
import signal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from fuzz import tree
from hookcheck.hookspecs import Terminal
from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import UsageError
from hookcheck.model.report import Report
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

BASELINE = "baseline.json"
CONFIGURATION = "hookcheck.toml"
HANG_SECONDS = 20  # Of CPU time, so that a busy machine makes no difference. A usual input takes milliseconds.

REPORTS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")
plugins = cache(Plugins.load)


class Hang(BaseException):
    """Not an `Exception`, so that lint cannot catch it."""


def check(files: tree.Tree, reports: Iterable[str] = REPORTS) -> Report | None:
    """Lints the files and renders the reports. None means that the configuration or the baseline was refused."""
    with scratch(files) as root, _watchdog():
        paths = named_in(root)
        options = LintOptions(baseline=root / BASELINE if BASELINE in files else None)
        try:
            project = plugins().open_project(root, paths)
            report = lint(paths, project, plugins(), options)
        except UsageError:
            if any(name.startswith((BASELINE, CONFIGURATION, "pyproject.toml")) for name in files):
                return None
            raise
        for failure in report.failures:
            raise failure
        for finding in (*report.findings, *(waived.finding for waived in report.waived)):
            for span in (finding.span, *(hop.span for hop in finding.via)):
                assert is_inside(span, project), f"{finding.rule} points outside its file: {span}"
                if end := span.end:
                    is_sound = end.path == span.path and span < end and is_inside(end, project)
                    assert is_sound, f"{finding.rule} ends before its start or outside its file: {span}, {end}"
        for name in reports:
            plugins().reporter(name).render(report, project, Terminal(True, 80, True)).encode()
        return report


@contextmanager
def scratch(files: tree.Tree) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hookcheck-fuzz-") as directory:
        root = Path(directory)
        (root / ".git").mkdir()  # The project ends here.
        tree.write(files, root)
        yield root


def named_in(root: Path) -> list[Path]:
    """A script is a bundle only if it is named."""
    return [Path(), *(Path(script.name) for script in filter(os.path.exists, sorted(root.glob("*.sh"))))]


def is_inside(span: Span, project: Project) -> bool:
    """The end of a line counts as inside. What has no text, such as a directory, has only the position 1:1."""
    try:
        lines = project.files.text(span.path).removesuffix("\n").split("\n")
    except ParseError:
        exists = os.path.lexists(span.path) or project.files.is_dir(span.path)
        return (exists or project.files.is_file(span.path)) and (span.line, span.column) == (1, 1)
    return 1 <= span.line <= len(lines) and 1 <= span.column <= len(lines[span.line - 1]) + 1


@contextmanager
def _watchdog() -> Iterator[None]:
    def bark(*_: object) -> None:
        raise Hang(f"still running after {HANG_SECONDS} s of CPU time")

    previous = signal.signal(signal.SIGPROF, bark)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
