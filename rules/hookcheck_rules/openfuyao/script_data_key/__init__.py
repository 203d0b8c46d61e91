from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, rename_key
from hookcheck_rules.openfuyao.scripts import scripts_of, wanted


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, stage in wanted(scripts_of(inspection)):
        if script.name not in script.data:
            message = f"{script.lacks(script.name)}, so the stage fails and later scripts do not run"
            fixes = rename_key(script.data, next(iter(script.data)), script.name) if len(script.data) == 1 else ()
            yield Problem("script-data-key", message, script.document.key_span("data"), stage=stage, fixes=fixes)
