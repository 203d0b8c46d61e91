import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.openfuyao.configmap import MAPPING_KEY, STAGES, ConfigMap
from hookcheck.formats.openfuyao.lookup import is_address, suffixed
from hookcheck_rules.openfuyao.scripts import scripts_of, strays


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    yield from map(_misnamed, strays(scripts))
    for stage in STAGES:
        for address, source in suffixed(f"{stage}-config-node-", scripts.inventory):
            if not (is_address(address) or source.refused):
                dotted = address.replace("-", ".")
                remedy = f"Name it `{stage}-config-node-{dotted if is_address(dotted) else '<ip>'}`, with dots."
                message = f"`{source.name}` is never read: `{address}` is not a node's IP address"
                yield Problem("misnamed-script-config", message, source.span, remedy=remedy)


def _misnamed(source: ConfigMap) -> Problem:
    stage = STAGES["post" in source.name.lower()]
    if MAPPING_KEY in source.data:
        meant = f"{stage}-node-batch-mapping"
    elif address := re.search(r"\d+(?:[.-]\d+){3}", source.name):
        meant = f"{stage}-config-node-{address[0].replace('-', '.')}"
    elif batch := re.search(r"batch-(?:config-)?(.+?)(?:-config)?$", source.name):
        meant = f"{stage}-config-batch-{batch[1]}"
    else:
        meant = f"{stage}-all-config"
    message = f"`{source.name}` is never read: the agent looks up no ConfigMap of that name"
    return Problem("misnamed-script-config", message, source.span, remedy=f"Name it `{meant}`.")
