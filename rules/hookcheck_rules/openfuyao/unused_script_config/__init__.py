from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.openfuyao.batches import without_config
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    for choice, _ in scripts.configs:
        if winner := choice.outranked_by:
            message = f"`{choice.source.name}` is never used: `{winner.name}` outranks it, and configs are not merged"
            yield Problem("unused-script-config", message, choice.source.span)
    for batches in scripts.batches:
        is_unreadable = batches.source is not None and batches.mapping is None
        if is_unreadable or not scripts.inventory.complete:
            continue
        misspelt = set(without_config(batches).values())
        for batch, config in batches.configs.items():
            if batch not in batches.members and batch not in misspelt:
                message = f"`{config.name}` is never used: no node is mapped to the batch `{batch}`"
                remedy = f"Map a node's IP to it in `{batches.stage}-node-batch-mapping`."
                yield Problem("unused-script-config", message, config.span, remedy=remedy)
