from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, nearest
from hookcheck_rules.ansible.respelling import respelt
from hookcheck_rules.day2.modules import outline_of
from hookcheck_rules.day2.values import values_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for key in inspection.shared(values_of).undeclared:
        name, is_closed = key.name, key.holder.is_closed
        outcome = "so it can never be set" if is_closed else "so nothing checks it"
        meant = nearest(name, key.holder.declared)
        remedy = f"Did you mean `{meant}`? If not, declare `{name}`." if meant else f"Declare `{name}` in the schema."
        severity = Severity.ERROR if is_closed and not (key.is_guarded or key.read.conditional) else None
        message = f"the schema does not declare `{key.dotted}`, {outcome}"
        fixes = respelt(key.read, key.depth - 1, meant, outline_of(inspection))
        yield Problem("undeclared-value", message, key.read.span, remedy=remedy, severity=severity, fixes=fixes)
