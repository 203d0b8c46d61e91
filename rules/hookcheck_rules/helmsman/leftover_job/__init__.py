from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, show
from hookcheck.formats.helmsman.fields import value_of
from hookcheck_rules.helmsman.dsf import readings
from hookcheck_rules.helmsman.jobs import leftovers


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for app, stage, name in leftovers(dsf):
            message = f"the Job `{show(name)}` stays after `{stage}`, so it does not run when it is applied again"
            if value_of(app.fields, "deleteOnSuccess"):
                message += "; `deleteOnSuccess` needs a `successCondition`"
            yield Problem("leftover-job", message, app.fields[stage].span, stage=stage)
