from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.ansible.mentions import Mentions
from hookcheck_rules.ansible.outlines import outlines

from .injection import bare_facts, injects_facts
from .keys import misspelt_settings, wrong_keys
from .names import unknown_names
from .provided import PLATFORMS
from .scope import outside_loops, set_too_late


def inspect(inspection: Inspection) -> Iterator[Problem]:
    code, mentions, kind = outlines(inspection), Mentions(inspection), inspection.bundle.format
    given = PLATFORMS.get(kind, frozenset()).union(*(getattr(hook.code, "variables", ()) for hook, _ in code))
    defined = given.union(*(outline.defined for _, outline in code))
    for hook, outline in code:
        # `undefined-value` knows all that a day-2 module is given, and `hook-loop-variable` a plugin's `item`.
        yield from unknown_names(outline, defined, mentions, only_facts=kind == "day2")
        yield from wrong_keys(outline)
        yield from misspelt_settings(outline, mentions)
        if not injects_facts(inspection):
            yield from bare_facts(outline, defined)
        yield from set_too_late(outline, given, mentions)
        yield from outside_loops(hook, outline, mentions)
