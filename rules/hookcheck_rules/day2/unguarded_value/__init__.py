from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.day2.values import values_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for key in inspection.shared(values_of).unguarded:
        message = f"`{key.dotted}` is optional in the schema, and this fails without it"
        if any("default" in schema for schema, _ in key.holder.child(key.name).parts):
            message += "; a schema's `default` is not known to be filled in"
        yield Problem("unguarded-value", message, key.read.span)
