from collections.abc import Iterator

from hookcheck.api import Hop, Inspection, Problem
from hookcheck.formats.day2.details import ObjectsDetails


def inspect(inspection: Inspection) -> Iterator[Problem]:
    if not isinstance(objects := inspection.bundle.details, ObjectsDetails):
        return
    modules = objects.inventory.around(inspection.bundle.path)
    for use in objects.uses:
        for successor in (module.metadata for module in modules):
            if cause := next((each for each in successor.deprecates if each.covers(use.name, use.version)), None):
                message = f"{use.name} {use.version} is deprecated by {successor.name} {successor.version}"
                via = (Hop(cause.span, "deprecated here"),)
                yield Problem("deprecated-module", message, use.config.value_span("moduleVersion"), via)
                break
