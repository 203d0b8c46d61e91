"""The loader reports a mapping that does not parse."""

from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, make_fix, replace_word
from hookcheck.formats.openfuyao.lookup import is_address
from hookcheck_rules.openfuyao.batches import without_config
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    for batches in scripts.batches:
        if (mapping := batches.mapping) is None:
            continue
        for key in mapping:
            if not is_address(key):
                message = f"`{key}` matches no node: a key is compared with the node's IP address as plain text"
                yield Problem("invalid-batch-mapping", message, mapping.key_span(key))
        if not scripts.inventory.complete:
            continue
        for batch, meant in without_config(batches).items():
            name, address = f"{batches.stage}-config-batch-{batch}", batches.members[batch][0]
            message = f"there is no `{name}` here, so {address} gets its node config or none"
            remedy = f"Did you mean the batch `{meant}`?" if meant else "Add that ConfigMap, or correct the batch id."
            severity = None if meant else Severity.WARNING
            renamings = (replace_word(mapping[each], batch, meant) for each in batches.members[batch])
            fixes = make_fix(f"Write `{meant}`", *(edit for own in renamings for fix in own for edit in fix.edits))
            span = mapping.key_span(address)
            yield Problem("invalid-batch-mapping", message, span, remedy=remedy, severity=severity, fixes=fixes)
