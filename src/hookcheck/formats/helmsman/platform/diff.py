"""Stands in for `helm diff`, with which Helmsman decides whether a release needs an upgrade."""

import json
from collections.abc import Sequence

import yaml

from hookcheck.formats.helm.platform.release import template_command
from hookcheck.harness.cluster.workstation import Workstation
from hookcheck.kubernetes.objects import dig


def is_up_to_date(upgrade: Sequence[str], namespace: str, terminal: Workstation) -> bool:
    """Whether this `helm upgrade` has the objects and hooks that the release has. In doubt, it does not."""
    wanted = terminal.read([*template_command(upgrade), "--is-upgrade", "--validate"])
    parts = (
        terminal.read(["helm", "get", part, upgrade[2], "--namespace", namespace]) for part in ("manifest", "hooks")
    )
    try:
        return _objects(wanted) == _objects("\n---\n".join(parts))
    except (yaml.YAMLError, TypeError):
        return False


def _objects(manifests: str) -> list[str]:
    documents = filter(None, yaml.load_all(manifests, yaml.CSafeLoader))
    compared = (each for each in documents if "test" not in str(dig(each, "metadata", "annotations", "helm.sh/hook")))
    return sorted(json.dumps(each, sort_keys=True, default=str) for each in compared)
