"""What is told of a case's whole run, apart from the verdicts of its checks."""

from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.model.verdict import RunSummary
from hookcheck.project import Project
from hookcheck.run.checks.wording import Wording
from hookcheck.run.report import coverage
from hookcheck.run.report.masking import Mask
from hookcheck.run.report.record import record


def summarise(bundle: Bundle, case: Case, trace: Trace, project: Project) -> RunSummary:
    wording, mask = Wording(project.cwd), Mask(trace.secrets)
    missed = coverage.unreached(bundle, [trace], project.files)
    unreached = tuple(f"{wording.place(each.span)}: {mask.text(each.name)}" for each in missed)
    stopped = not all(round_.succeeded for round_ in trace.of(Purpose.APPLY))
    return RunSummary(case.name, unreached, trace.kept, record(trace, wording), stopped)
