"""What applying Kubernetes objects does, to the cluster and, through their Pods, to its nodes."""

from hookcheck.effects.execution import Execution
from hookcheck.effects.record import Site
from hookcheck.kubernetes import objects_in
from hookcheck.kubernetes.objects import Object
from hookcheck.model.bundle import Manifest
from hookcheck.model.holes import show
from hookcheck.syntax.yaml import load_all


def apply_manifest(manifest: Manifest, execution: Execution, site: Site) -> None:
    """Records what the objects do. Validating them is left to the format that loaded the manifest."""
    if manifest.text is None:
        execution.record.unseen(f"the manifest `{show(manifest.location)}`, which is not in the project", site)
        return
    for document in objects_in(load_all(manifest.text)):
        run_pods(document, execution, site)


def run_pods(document: Object, execution: Execution, site: Site) -> None:
    """Records what the Pods of one object do to their node and to the cluster."""
    if "hostPID" in str(document) or "hostPath" in str(document):
        execution.record.unseen("a Pod that reaches into its node", site)
