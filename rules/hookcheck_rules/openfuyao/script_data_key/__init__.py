from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.scripts import scripts_of, wanted


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, stage in wanted(scripts_of(inspection)):
        if script.name not in script.data:
            message = f"{script.lacks(script.name)}, so the stage fails and later scripts do not run"
            yield Problem("script-data-key", message, script.document.key_span("data"), stage=stage)
