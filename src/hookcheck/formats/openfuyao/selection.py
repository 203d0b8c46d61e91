"""What the agent does with one listed script, tested in the agent's own order."""

from hookcheck.formats.openfuyao.config import ScriptEntry
from hookcheck.formats.openfuyao.configmap import NAMESPACE, ConfigMap, label_of
from hookcheck.formats.openfuyao.details import Fate


def fate_of(entry: ScriptEntry, stage: str, script: ConfigMap | None) -> tuple[Fate, str]:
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
