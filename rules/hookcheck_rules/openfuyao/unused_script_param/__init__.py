from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.params import rendered, undeclared, unmentioned
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, entry in rendered(scripts_of(inspection)):
        misspelt = {meant for _, _, meant in undeclared(script, entry)}
        if unused := [name for name in unmentioned(script, entry) if name not in misspelt]:
            names = ", ".join(f"`${{{name}}}`" for name in unused)
            message = f"`{entry.name}` never mentions {names}, and params do not reach the environment"
            yield Problem("unused-script-param", message, entry.params.key_span(unused[0]))
