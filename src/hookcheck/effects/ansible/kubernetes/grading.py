"""How much a fault of an object counts, given how the module sends it and where its values came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hookcheck.effects.ansible.kubernetes.request import Object
from hookcheck.effects.jinja.evaluator import Evaluator, Templated
from hookcheck.effects.jinja.values import Wrapper
from hookcheck.effects.remarks import Remark, of_object, of_placeholder, source_at, when_pruned
from hookcheck.kubernetes.objects import Fault, dig, position
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax.files import Files
from hookcheck.syntax.scalar import Scalar

_OPENS, _CLOSES = re.compile(r"\{%[-+]?\s*(?:if|for)\b"), re.compile(r"\{%[-+]?\s*end(?:if|for)\b")
_PLACEHOLDER = re.compile(r"(?i)<[\w .-]+>|(?:change|replace)[-_ ]?(?:me|this)|\b(?:todo|fixme|tbd)\b|\byour[-_ ]")
_EMPTY: tuple[object, ...] = ("", [], {})
_TYPE_FIELDS = (("kind",), ("apiVersion",))
_SEARCHED_DEPTH = 3  # How far into a variable an empty value is looked for.


def softened(problem: Problem) -> Problem:
    is_note = problem.severity is Severity.NOTE or problem.rule.startswith("unknown-")
    return problem if is_note else replace(problem, severity=Severity.WARNING)


@dataclass(frozen=True, slots=True)
class Grader:
    evaluator: Evaluator
    files: Files

    def remarks(self, found: Object, faults: Iterable[tuple[Fault, Problem]]) -> list[Remark]:
        remarks = []
        for fault, problem in faults:
            above, line = source_at(problem.span, self.files)
            if self.evaluator.shared.blended and "{%" in line:
                continue
            if self._is_unfilled(found, fault, line):
                remarks.append(of_placeholder(fault, problem))
            else:
                remarks.append(of_object(fault, self._graded(found, fault, problem, above)))
        return remarks

    def _graded(self, found: Object, fault: Fault, problem: Problem, above: str) -> Problem:
        """A fault is no error if it may come from a default that users replace, or from a branch that is not taken."""
        is_in_branch = self.evaluator.shared.blended and len(_OPENS.findall(above)) > len(_CLOSES.findall(above))
        trails = _TYPE_FIELDS if fault.trail in _TYPE_FIELDS else ()
        spans = (problem.span, *(position(found, trail, problem.span) for trail in trails))
        is_default = self.evaluator.read_default and any("{{" in source_at(span, self.files)[1] for span in spans)
        # Whoever switches a branch on also sets the variables that it needs.
        if is_in_branch and is_default and not fault.stray:
            return replace(problem, severity=Severity.NOTE)
        problem = when_pruned(found, fault, problem)
        return softened(problem) if is_in_branch or is_default else problem

    def _is_unfilled(self, found: Object, fault: Fault, line: str) -> bool:
        """Whether the fault comes from a variable that is left for its user to fill in."""
        if fault.stray or fault.rule != "invalid-object":
            return False
        value = dig(found, *fault.trail)
        is_templated = "{{" in line or line.rstrip().endswith((">", ">-", "|", "|-"))
        if value == {} and "{}" not in line:  # A template may print it below its key.
            is_templated = True
        if not is_templated:
            return False
        if isinstance(value, str) and _PLACEHOLDER.search(value):
            return not _PLACEHOLDER.search(line)
        if not fault.has_gap and value not in _EMPTY:
            return False
        variables = self.evaluator.shared.reads.values()
        return self.evaluator.read_default or any(_may_explain(each, value) for each in variables)


def _may_explain(variable: object, value: object, depth: int = 0) -> bool:
    """Whether `variable` is empty, or holds `value` as something computed earlier, such as a loop's item."""
    if isinstance(variable, Wrapper):
        return any(_may_explain(part, value, depth) for part in variable.values)
    if isinstance(variable, Templated):
        return _may_explain(variable.raw, value, depth)
    if isinstance(variable, dict) and variable and depth < _SEARCHED_DEPTH:
        return any(_may_explain(item, value, depth + 1) for item in variable.values())
    is_computed = isinstance(variable, str) and not isinstance(variable, Scalar)
    return variable is None or variable in _EMPTY or (is_computed and variable == value)
