from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for earlier, later in scripts_of(inspection).inventory.replaced:
        if later.is_ours:
            where = f"{inspection.project.display(earlier.span.path)}:{earlier.span.line}"
            message = f"`{later.name}` is also defined at {where}, and the one applied last replaces the other"
            yield Problem("duplicate-configmap", message, later.span)
