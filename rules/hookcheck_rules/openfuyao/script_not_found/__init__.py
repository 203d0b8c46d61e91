from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, replace_word
from hookcheck.formats.openfuyao.config import ENTRY_KEYS, ScriptEntry
from hookcheck_rules.openfuyao.keys import all_entries, key_meant
from hookcheck_rules.openfuyao.scripts import UNNOTICED, missing, scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    for entry in all_entries(scripts):
        unknown = entry.fields.keys() - ENTRY_KEYS
        if not entry.name and "scriptName" not in (key_meant(key, list(ENTRY_KEYS)) for key in unknown):
            message = "this item has no `scriptName`, so the agent skips it"
            yield Problem("script-not-found", message, entry.span, severity=Severity.ERROR)
    for entry, meant in missing(scripts):
        yield _not_found(entry, meant)


def _not_found(entry: ScriptEntry, meant: str | None) -> Problem:
    message = f"no ConfigMap here is named `{entry.name}`"
    if meant:
        remedy = f"Did you mean `{meant}`? The `scriptName`, the ConfigMap's name and its data key must be the same."
        message, fixes = f"{message}, {UNNOTICED}", replace_word(entry.fields.get("scriptName"), entry.name, meant)
        return Problem("script-not-found", message, entry.span, (), remedy, Severity.ERROR, fixes=fixes)
    if "_" in entry.name or "/" in entry.name or entry.name != entry.name.lower().strip():
        remedy = "Name the script with lower-case letters, digits, `-` and `.` only."
        message = f"no ConfigMap can be named `{entry.name}`, {UNNOTICED}"
        return Problem("script-not-found", message, entry.span, (), remedy, Severity.ERROR)
    return Problem("script-not-found", f"{message}; unless the cluster has one, the agent skips it", entry.span)
