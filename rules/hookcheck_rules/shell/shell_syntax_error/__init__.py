from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, ScriptRun, Severity, show
from hookcheck_rules.shell.scripts import judge_scripts

_REMEDIES = {
    "test": "Write `[ ... ]` with a blank inside each bracket, and `&&` or `||` between two whole tests.",
    "document": "Put the closing word alone at the start of a line. `<<-` allows tabs before it, but no spaces.",
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_scripts(inspection, _problems)


def _problems(script: ScriptRun) -> Iterator[Problem]:
    for fault in script.faults():
        is_certain = fault.kind != "document" and not script.is_computed
        span, remedy = script.text.span(fault.offset), _REMEDIES.get(fault.kind, "")
        yield script.problem(
            "shell-syntax-error", show(fault.message), span, remedy, None if is_certain else Severity.WARNING
        )
