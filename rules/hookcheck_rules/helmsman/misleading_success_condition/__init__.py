from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
from hookcheck_rules.helmsman.conditions import WaitFault, faulty_waits


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for wait in inspection.shared(faulty_waits):
        written = wait.condition.written
        if wait.fault is WaitFault.MET_ON_FAILURE:
            message = f"`{written}` is met when {wait.subject} has failed, and never when it succeeds"
            yield wait.problem("misleading-success-condition", message, Severity.ERROR)
        elif wait.fault is WaitFault.PROVES_NOTHING:
            message = f"`{written}` does not prove that {wait.subject} has done its work"
            yield wait.problem("misleading-success-condition", message, Severity.WARNING)
