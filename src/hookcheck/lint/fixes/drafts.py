"""The project as it would be after some fixes, and what lint finds in it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.fix import Edit
from hookcheck.model.report import Report
from hookcheck.project import Project
from hookcheck.syntax.applying import applied
from hookcheck.syntax.unsaved import UnsavedFiles


class Fault(NamedTuple):
    """What stays the same in a finding while the code around it is edited."""

    rule: str
    path: Path
    severity: Severity
    message: str


class Lints(NamedTuple):
    chosen: Callable[[Project], Report]  # With the rules whose findings are to be fixed.
    whole: Callable[[Project], Report] | None  # With every rule, if those are not all.


class Draft:
    """`contents` has the files that are edited, by their real paths."""

    def __init__(self, project: Project, lints: Lints, contents: Mapping[Path, bytes]) -> None:
        self.project, self._lints, self.contents = project, lints, contents
        self._fingerprints = Fingerprints(project.files, project.cwd)

    @cached_property
    def report(self) -> Report:
        return self._lints.chosen(self.project)

    @cached_property
    def whole_report(self) -> Report:
        return self._lints.whole(self.project) if self._lints.whole else self.report

    def edited(self, edits: Iterable[Edit], originals: Mapping[Path, bytes]) -> "Draft":
        """Raises `ValueError` for edits that do not fit their file. An edit that several fixes share is made once."""
        by_file: dict[Path, set[Edit]] = {}
        for edit in map(under_real_name, edits):
            by_file.setdefault(edit.start.path, set()).add(edit)
        contents = dict(self.contents)
        contents |= {path: applied(contents.get(path, originals[path]), own) for path, own in by_file.items()}
        files = UnsavedFiles.over(self.project.files, {**originals, **contents})
        return Draft(replace(self.project, files=files), self._lints, contents)

    def fault(self, finding: Finding) -> Fault:
        return Fault(finding.rule, finding.span.path, finding.severity, self._fingerprints.steady(finding))

    def added_since(self, earlier: "Draft", fixed: Sequence[Finding]) -> Iterator[Fault]:
        """What is found here beyond the findings of `earlier` that were not to be `fixed`."""
        expected = Counter(map(earlier.fault, earlier.whole_report.findings)) - Counter(map(earlier.fault, fixed))
        found = Counter(map(self.fault, self.whole_report.findings))
        # A message that quotes what a fix has changed is still about the same fault.
        reworded = Counter(fault[:3] for fault in (expected - found).elements())
        for fault in (found - expected).elements():
            reworded[fault[:3]] -= 1
            if reworded[fault[:3]] < 0:
                yield fault


def under_real_name(edit: Edit) -> Edit:
    path = Path(os.path.realpath(edit.start.path))
    return Edit(replace(edit.start, path=path), replace(edit.end, path=path), edit.text)
