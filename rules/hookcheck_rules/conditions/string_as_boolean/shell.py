"""Shell code that tests a flag for being empty, when it holds `true` or `false`."""

from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.code import clauses, commands, operands_of_test, values_of

_FALSE, _TRUE = {"false", "no", "0"}, {"true", "yes", "1"}


def problems(inspection: Inspection) -> Iterator[Problem]:
    for command in commands(inspection):
        for clause in clauses(operands_of_test(command.words)):
            if len(clause) == 1 and clause[0].startswith("${"):
                words = {value.lower() for value in values_of(clause[0], command)}
                if words & _FALSE and words <= _FALSE | _TRUE:
                    message = f'`{clause[0]}` may be "{min(words & _FALSE)}", which is not empty and so counts as true'
                    remedy = 'Compare it, as in `[ "$flag" = true ]`.'
                    yield Problem("string-as-boolean", message, command.span, remedy=remedy)
