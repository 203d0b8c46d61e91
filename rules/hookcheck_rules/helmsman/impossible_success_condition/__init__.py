from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
from hookcheck_rules.helmsman.conditions import WaitFault, faulty_waits


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for wait in inspection.shared(faulty_waits):
        written = wait.condition.written
        if wait.fault is WaitFault.NEVER_MET:
            message = f"{wait.subject} never becomes `{written}`, and the wait needs every object to, so it times out"
            yield wait.problem("impossible-success-condition", message, Severity.ERROR)
        elif wait.fault is WaitFault.UNKNOWN_KIND:
            message = f"whether {wait.subject} ever becomes `{written}` depends on its controller"
            yield wait.problem("not-analysed", message, Severity.NOTE)
