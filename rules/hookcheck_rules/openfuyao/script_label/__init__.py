from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, edit_value, make_fix, nearest, rename_key
from hookcheck.formats.openfuyao.configmap import label_of
from hookcheck_rules.openfuyao.scripts import UNNOTICED, scripts_of, wanted


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, stage in wanted(scripts_of(inspection)):
        label = label_of(stage)
        value = script.labels.get(label)
        if value != "true" and not (script.refused and value is True):
            if label in script.labels:
                fault, span = f"has the label `{label}` set to `{value}`", script.labels.key_span(label)
                is_true = str(value).lower() in ("true", "yes", "on", "1")
                quoted = edit_value(script.labels, label, '"true"') if is_true else None
                fixes = make_fix('Write `"true"`', quoted, is_safe=True)
            else:
                similar = nearest(label, map(str, script.labels))
                fault = f"has the label `{similar}` and not `{label}`" if similar else f"lacks the label `{label}`"
                span = script.labels.key_span(similar) if similar else script.span
                fixes = rename_key(script.labels, similar, label)
            message, remedy = f"`{script.name}` {fault}, {UNNOTICED}", f'Label it `{label}: "true"`.'
            yield Problem("script-label", message, span, remedy=remedy, stage=stage, fixes=fixes)
