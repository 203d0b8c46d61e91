"""What is told of a case's whole run, apart from the verdicts of its checks."""

from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.run import coverage
from hookcheck.run.checks.wording import Wording
from hookcheck.run.trace import Trace
from hookcheck.run.verdict import RunSummary


def summarise(bundle: Bundle, case: Case, trace: Trace, project: Project) -> RunSummary:
    place = Wording(project.cwd).place
    missed = coverage.unreached(bundle, [trace], project.files)
    return RunSummary(case.name, tuple(f"{place(m.span)}: {m.name}" for m in missed), trace.kept)
