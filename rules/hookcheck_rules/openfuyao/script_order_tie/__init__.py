from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.openfuyao.config import ScriptEntry
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    by_order: dict[tuple[str, str, int], list[ScriptEntry]] = {}
    for each in scripts_of(inspection).listed:
        if each.runs:
            by_order.setdefault((each.stage, each.target, each.entry.order), []).append(each.entry)
    for (stage, _, order), tied in by_order.items():
        if len(tied) > 1:
            names = ", ".join(f"`{entry.name}`" for entry in tied[:-1]) + f" and `{tied[-1].name}`"
            message = f"{names} share the `order` {order}, so which runs first is undefined"
            yield Problem("script-order-tie", message, tied[1].span, stage=stage)
