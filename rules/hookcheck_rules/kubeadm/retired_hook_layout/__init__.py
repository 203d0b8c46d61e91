from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT
from hookcheck.formats.kubeadm.names import meant
from hookcheck_rules.kubeadm.plugins_root import root_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root = root_of(inspection)
    for stray in root.strays:
        if stray.retired_stage is not None and stray.idle:
            remedy = f"Move its files to `{DEFAULT_ROOT}/PLUGIN/{meant(stray.retired_stage, root.stages) or 'HOOK'}/`."
            yield Problem("retired-hook-layout", stray.idle[0].reason, stray.idle[0].span, remedy=remedy)
