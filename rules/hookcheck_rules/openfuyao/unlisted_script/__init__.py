from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.keys import unknown_keys
from hookcheck_rules.openfuyao.scripts import missing, scripts_of, strays


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    is_unreadable = any(problem.rule == "invalid-script-config" for problem in inspection.bundle.problems)
    is_misread = any(key.loses_scripts for key in unknown_keys(scripts))
    if is_unreadable or is_misread or strays(scripts) or not scripts.inventory.complete:
        return  # Nothing sure is known about which scripts are wanted.
    misspelt = {meant for _, meant in missing(scripts)}
    for script, _ in scripts.unlisted:
        if script.name not in misspelt:
            yield Problem("unlisted-script", f"no config here lists `{script.name}`, so it never runs", script.span)
            if not scripts.configs:
                return  # The one fault is that there is no config.
