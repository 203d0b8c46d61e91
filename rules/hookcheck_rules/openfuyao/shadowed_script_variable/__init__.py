from collections.abc import Iterator, Mapping

from hookcheck.api import Inspection, Problem
from hookcheck.formats.openfuyao.details import NODE_IP
from hookcheck.formats.openfuyao.script import ParsedScript
from hookcheck_rules.openfuyao.params import rendered, values_of
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, entry in rendered(scripts_of(inspection)):
        yield from _overridden(script, values_of(entry))
        if NODE_IP in entry.params:
            message = f"the param `{NODE_IP}` replaces the node's own address, on every node that gets this config"
            remedy = "Give the param another name, unless that is what you want."
            yield Problem("shadowed-script-variable", message, entry.params.key_span(NODE_IP), remedy=remedy)


def _overridden(script: ParsedScript, values: Mapping[str, str]) -> Iterator[Problem]:
    settings = [(each.name, each.words) for each in script.assignments]
    settings += ((loop.name, loop.words) for loop in script.loops)
    for name, words in settings:
        parts = [part for word in words for part in word if getattr(part, "text", None) != ""]
        own = [use for use in script.uses_in(words) if use.name == name]
        if name not in values or not parts or (own and len(parts) == 1 and parts[0] is own[0]):
            continue
        later = (use for use in script.uses if use.name == name and use.offset > parts[0].offset and use not in own)
        if use := next(filter(script.is_placeholder, later), None):
            message = f"`${{{name}}}` is replaced before the script runs, so it ignores what the script assigned"
            yield Problem("shadowed-script-variable", message, script.text.span(script.start(use)))
