from collections.abc import Iterator

from hookcheck.api import Inspection, Problem


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for task in inspection.tasks:
        if task.action.args.get("state") == "latest":
            yield Problem("package-latest", "`state: latest` does not pin a version", task.argument_span("state"))
