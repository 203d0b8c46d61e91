from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.helmsman.dsf import readings
from hookcheck_rules.helmsman.stages import meant_to_fire, repeats


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for app in dsf.apps:
            for stage in meant_to_fire(app, dsf):
                if repeats(app, stage):
                    message = (
                        f"`{stage}` of `{app.app.label}` fires on every run: its namespace is not under `namespaces`"
                    )
                    yield Problem("install-hook-repeats", message, app.fields[stage].key_span, stage=stage)
