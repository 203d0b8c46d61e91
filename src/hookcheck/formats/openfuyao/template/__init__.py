"""The script set that `hookcheck new` writes.

All of a cluster's ConfigMaps share one namespace, whichever directory holds them. So the set must take no name that
the project has. Its config is for one node, as a global one would replace or hide the others.
"""

from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from itertools import count
from pathlib import Path

from hookcheck.formats.openfuyao.configmap import STAGES, ConfigMap, is_config_name
from hookcheck.formats.openfuyao.details import ScriptSet
from hookcheck.kubernetes.names import name_of
from hookcheck.loading.templates import check_name, filled
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import UsageError
from hookcheck.model.new_bundle import NewBundle
from hookcheck.project import Project

# The agent saves a script as STEM-ADDRESS-NANOSECONDS.sh, and a file name has 255 bytes. An address has up to 39.
_LONGEST = 255 - len("-verify") - 40 - 20 - len(".sh")
_FIRST_EXAMPLE = ip_address("192.0.2.1")  # Reserved for documentation, so no node has it.


def new_script_set(name: str, project: Project, bundles: Sequence[Bundle]) -> NewBundle:
    reason = "it becomes part of the names of ConfigMaps, and of files on the node"
    allowed = "lowercase letters, digits, `-` and `.`, with a letter or digit at each end and on both sides of a `.`"
    check_name(name, "script set", reason, name_of("ConfigMap").pattern, _LONGEST, allowed)
    sets = [bundle.details for bundle in bundles if isinstance(bundle.details, ScriptSet)]
    taken = {key: each for found in sets for key, each in found.inventory.maps.items()}
    scripts = [f"{name}-apply.sh", f"{name}-verify.sh"]
    for script in scripts:
        _refuse_clash(script, taken, project)

    stage = next((each for each in STAGES if f"{each}-all-config" not in taken), STAGES[0])
    used = {address for found in sets for address in found.addresses}
    addresses = (str(_FIRST_EXAMPLE + number) for number in count())
    address = next(each for each in addresses if each not in used and f"{stage}-config-node-{each}" not in taken)
    notes = [f"Its config is for the example address {address}. Put a node's address in the name in config.yaml."]
    if hiding := taken.get(f"{stage}-all-config"):
        place = project.display(hiding.span.path)
        notes.append(f"In one cluster with `{hiding.name}` ({place}) that config is hidden. List the scripts there.")
    files = filled(Path(__file__).with_name("files"), name=name, stage=stage, address=address)
    return NewBundle(project.cwd / name, project.cwd / name, files, ({"order": scripts},), tuple(notes))


def _refuse_clash(script: str, taken: Mapping[str, ConfigMap], project: Project) -> None:
    if is_config_name(script):
        raise UsageError(
            f"`{script}` cannot name a script: the agent looks for a config there.", "Choose another name."
        )
    if other := taken.get(script):
        cause = f"{project.display(other.span.path)} already has the ConfigMap `{script}`, so nothing was written."
        raise UsageError(cause, "Choose another name.")
