from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, TaskCall
from hookcheck_rules.calls import judge_calls


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _problems)


def _problems(call: TaskCall) -> Iterator[Problem]:
    if call.module == "k8s_exec" and not call.has_changed_when:
        message = "`k8s_exec` reports a change on each run, as this task has no `changed_when`"
        yield call.problem("always-changed", message)
