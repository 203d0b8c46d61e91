"""What the agent does with one listed script, tested in the agent's own order."""

from collections.abc import Collection, Iterator

from hookcheck.formats.openfuyao.config import Entry
from hookcheck.formats.openfuyao.configmap import NAMESPACE, ConfigMap, label_of
from hookcheck.formats.openfuyao.details import Fate
from hookcheck.formats.openfuyao.inventory import Inventory
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity

_UNNOTICED = "so the agent skips it and still reports success"


def fate_of(entry: Entry, stage: str, script: ConfigMap | None) -> tuple[Fate, str]:
    if script is None:
        return Fate.SKIPPED, "no ConfigMap here has this name"
    if not script.is_visible:
        return Fate.SKIPPED, f"its ConfigMap is not in the namespace `{NAMESPACE}`"
    if script.refused:
        return Fate.SKIPPED, "Kubernetes refuses its ConfigMap"
    if script.labels.get(label_of(stage)) != "true":
        return Fate.SKIPPED, f'its ConfigMap lacks the label `{label_of(stage)}: "true"`'
    if script.name not in script.data:
        return Fate.FAILS, f"its ConfigMap has no data key `{script.name}`"
    for name, why in entry.refusals().items():
        return Fate.SKIPPED, f"the param `{name}` {why}"
    return Fate.RUNS, ""


def script_problems(script: ConfigMap, stage: str) -> Iterator[Problem]:
    label = label_of(stage)
    value = script.labels.get(label)
    if value != "true" and not (script.refused and value is True):
        if label in script.labels:
            fault, span = f"has the label `{label}` set to `{value}`", script.labels.key_span(label)
        else:
            similar = nearest(label, map(str, script.labels))
            fault = f"has the label `{similar}` and not `{label}`" if similar else f"lacks the label `{label}`"
            span = script.labels.key_span(similar) if similar else script.span
        message, remedy = f"`{script.name}` {fault}, {_UNNOTICED}", f'Label it `{label}: "true"`.'
        yield Problem("script-label", message, span, remedy=remedy, stage=stage)
    if script.name not in script.data:
        message = f"{script.lacks(script.name)}, so the stage fails and later scripts do not run"
        yield Problem("script-data-key", message, script.document.key_span("data"), stage=stage)


def meant_by(entry: Entry, inventory: Inventory, listed: Collection[str]) -> str | None:
    """The script that an entry was most likely meant to name: one that holds it as a key, or one that is not listed."""
    scripts = [each for each in inventory.maps.values() if each.resembles_script]
    holder = next((each.name for each in scripts if entry.name in each.data), None)
    return holder or nearest(entry.name, (each.name for each in scripts if each.name not in listed))


def not_found(entry: Entry, meant: str | None) -> Problem:
    message = f"no ConfigMap here is named `{entry.name}`"
    if meant:
        remedy = f"Did you mean `{meant}`? The `scriptName`, the ConfigMap's name and its data key must be the same."
        return Problem("script-not-found", f"{message}, {_UNNOTICED}", entry.span, (), remedy, Severity.ERROR)
    if "_" in entry.name or "/" in entry.name or entry.name != entry.name.lower().strip():
        remedy = "Name the script with lower-case letters, digits, `-` and `.` only."
        message = f"no ConfigMap can be named `{entry.name}`, {_UNNOTICED}"
        return Problem("script-not-found", message, entry.span, (), remedy, Severity.ERROR)
    return Problem("script-not-found", f"{message}; unless the cluster has one, the agent skips it", entry.span)
