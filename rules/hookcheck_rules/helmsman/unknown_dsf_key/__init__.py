from collections.abc import Iterator, Mapping

from hookcheck.api import Inspection, Map, Problem, Severity, nearest, rename_key
from hookcheck.formats.helmsman.fields import OPTIONS, STAGES, TOP, Field
from hookcheck_rules.helmsman.dsf import holds_hooks, readings


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for entry, types in dsf.state.dropped.unknown:
            yield from _unknown(entry, types)
        for file in dsf.state.yaml_files:
            for other in file.others:
                if isinstance(other, Map):
                    message = "Helmsman reads only the first YAML document, and silently drops this one"
                    remedy = "Join the documents, or pass each as a file of its own with `-f`."
                    yield Problem("unknown-dsf-key", message, other.span, remedy=remedy, severity=Severity.ERROR)


def _unknown(entry: Field, types: Mapping[str, type]) -> Iterator[Problem]:
    close = nearest(str(entry.key), types)
    if types is TOP and entry.holder.written(entry.key).count("&") and not close:
        return  # A place to keep anchors.
    remedy = f"Write `{close}`." if close else ""
    misplaced = str(entry.key).lower() in (key.lower() for key in (*STAGES, *OPTIONS))
    if about_hooks := misplaced or holds_hooks(entry.value) or entry.key in ("hooks", "globalHooks"):
        remedy = "Hooks and their options go in an app's `hooks`, or in `settings.globalHooks`."
    message = f"Helmsman silently drops the unknown key `{entry.name}`"
    severity = Severity.ERROR if about_hooks else None
    # Helmsman reads these keys in any letter case.
    is_given = close is not None and close.lower() in (str(key).lower() for key in entry.holder)
    fixes = () if misplaced or is_given else rename_key(entry.holder, entry.key, close)
    yield Problem("unknown-dsf-key", message, entry.key_span, remedy=remedy, severity=severity, fixes=fixes)
