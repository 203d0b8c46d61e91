from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, add_entry, make_fix, replace_word
from hookcheck.formats.openfuyao.configmap import NAMESPACE
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    listed = scripts.listed_names
    maps = [each for each in scripts.inventory.maps.values() if each.is_ours or each.name in listed]
    for each in maps:
        if not each.is_visible:
            message = f"`{each.name}` is in the namespace `{each.namespace}`, but the agent looks only in `{NAMESPACE}`"
            fixes = replace_word(each.metadata.get("namespace"), each.namespace, NAMESPACE)
            yield Problem("configmap-namespace", message, each.metadata.key_span("namespace"), fixes=fixes)
    if unplaced := [each for each in maps if not each.namespace]:
        more = f" (nor do {len(unplaced) - 1} more)" if unplaced[1:] else ""
        message = f"`{unplaced[0].name}` names no namespace{more}, so it is found only if applied with `-n {NAMESPACE}`"
        entry = f"namespace: {NAMESPACE}"
        edits = (None if "namespace" in each.metadata else add_entry(each.metadata, "name", entry) for each in unplaced)
        fixes = make_fix(f"Add `{entry}`", *edits)
        yield Problem("configmap-namespace", message, unplaced[0].span, severity=Severity.WARNING, fixes=fixes)
