from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.keys import all_entries
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for entry in all_entries(scripts_of(inspection)):
        for name, why in entry.refusals().items():
            message = f"the param `{name}` {why}, so the agent skips `{entry.name}` and still reports success"
            yield Problem("illegal-script-param", message, entry.params.key_span(name))
