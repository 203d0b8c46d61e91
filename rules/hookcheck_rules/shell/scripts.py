"""What the rules of this group share."""

from collections.abc import Callable, Iterable, Iterator

from hookcheck.api import Inspection, Problem, ScriptRun
from hookcheck_rules.repeats import once_each


def judge_scripts(inspection: Inspection, judge: Callable[[ScriptRun], Iterable[Problem]]) -> Iterator[Problem]:
    """One problem for each place, however many ways and values lead to it."""
    scripts = {
        (each.text, each.text.span(), each.arguments, each.environment, each.options, each.uses_shebang): each
        for activity in reversed(inspection.activities)
        for each in reversed(activity.script_runs)
    }
    return once_each(problem for script in reversed(scripts.values()) for problem in judge(script))
