import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, rename_key
from hookcheck_rules.refused.plugins import unresolved
from hookcheck_rules.refused.steps import steps_of

# `unresolved-kubernetes-module` and `removed-kubernetes-module` judge these.
_KUBERNETES = re.compile(
    r"(?:kubernetes\.core|community\.kubernetes)\..*"
    r"|(?:ansible\.\w+\.)?(?:k8s\w*|kubernetes\w*|helm\w*|kubeconfig|openshift_raw|openshift_scale)"
)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    if inspection.bundle.ansible_cores:  # The platform's own rule says what its Ansible lacks.
        return
    faults = {}
    for step in inspection.shared(steps_of):
        if not step.module or "{{" in step.module or _KUBERNETES.fullmatch(step.module):
            continue
        if (key := (step.module, step.searched)) not in faults:
            faults[key] = unresolved("module", step.module, inspection, step.searched)
        if fault := faults[key]:
            node = step.task.node
            span, fixes = node.key_span(step.module), rename_key(node, step.module, fault.meant)
            yield Problem(
                "unknown-module", fault.message, span, remedy=fault.remedy, severity=fault.severity, fixes=fixes
            )
