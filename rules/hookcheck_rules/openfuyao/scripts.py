"""What the rules of this group share."""

from collections.abc import Collection
from typing import cast

from hookcheck.api import Inspection, nearest
from hookcheck.formats.openfuyao.config import ScriptEntry
from hookcheck.formats.openfuyao.configmap import ConfigMap
from hookcheck.formats.openfuyao.details import ScriptSet
from hookcheck.formats.openfuyao.inventory import ConfigMapIndex

UNNOTICED = "so the agent skips it and still reports success"


def scripts_of(inspection: Inspection) -> ScriptSet:
    return cast(ScriptSet, inspection.bundle.details)


def wanted(scripts: ScriptSet) -> list[tuple[ConfigMap, str]]:
    """Each script that is meant to run, with its stage. Without any config, they all are."""
    if not scripts.configs:
        return list(scripts.unlisted)
    return [(each.source, each.stage) for each in scripts.listed if each.source]


def strays(scripts: ScriptSet) -> list[ConfigMap]:
    """What looks like a config, but has a name that the agent does not look up."""
    return [each for each in scripts.inventory.maps.values() if each.resembles_config and not each.is_looked_up]


def missing(scripts: ScriptSet) -> list[tuple[ScriptEntry, str | None]]:
    """Each entry that names no ConfigMap, with the script that it most likely means."""
    if not scripts.inventory.complete:
        return []
    entries = (each.entry for each in scripts.listed if each.source is None and each.entry.name)
    listed = scripts.listed_names
    return [(entry, _meant_by(entry, scripts.inventory, listed)) for entry in entries]


def _meant_by(entry: ScriptEntry, inventory: ConfigMapIndex, listed: Collection[str]) -> str | None:
    """The script that an entry was most likely meant to name: one that holds it as a key, or one that is not listed."""
    scripts = [each for each in inventory.maps.values() if each.resembles_script]
    holder = next((each.name for each in scripts if entry.name in each.data), None)
    return holder or nearest(entry.name, (each.name for each in scripts if each.name not in listed))
