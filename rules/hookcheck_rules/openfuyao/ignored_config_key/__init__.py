from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, rename_key
from hookcheck.formats.openfuyao.configmap import ConfigMap
from hookcheck_rules.openfuyao.keys import all_entries, unknown_keys
from hookcheck_rules.openfuyao.scripts import scripts_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    scripts = scripts_of(inspection)
    for unknown in unknown_keys(scripts):
        fields, key, meant = unknown
        message = f"the agent drops the unknown key `{key}`" + (f"; it reads only `{meant}`" if meant else "")
        remedy = f"Write `{meant}`: keys are case-sensitive." if meant else ""
        severity = None if unknown.loses_scripts else Severity.WARNING
        fixes = rename_key(fields, key, meant, is_safe=key.lower() == str(meant).lower())
        yield Problem("ignored-config-key", message, fields.key_span(key), (), remedy, severity, fixes=fixes)
    for choice, config in scripts.configs:
        if config.top:
            yield from _repeated_keys(config.top)
            yield from _unused_selectors(config.top, choice.source)
    for entry in all_entries(scripts):
        yield from _repeated_keys(entry.fields)
        yield from _repeated_keys(entry.params)
    for batches in scripts.batches:
        if batches.mapping:
            yield from _repeated_keys(batches.mapping)


def _repeated_keys(fields: Map) -> Iterator[Problem]:
    for key, span in fields.duplicates:
        message = f"`{key}` is given twice, and the later value replaces the earlier"
        yield Problem("ignored-config-key", message, span, remedy="Keep one of them.", severity=Severity.WARNING)


def _unused_selectors(top: Map, source: ConfigMap) -> Iterator[Problem]:
    for key, kind in (("nodeIP", "node"), ("batchId", "batch")):
        if (value := top.get(key)) and not source.name.endswith(f"-config-{kind}-{value}"):
            message = f"`{key}` is never used: the name `{source.name}` alone decides which nodes get this config"
            remedy = f"Remove it, or name the ConfigMap `{source.name.partition('-')[0]}-config-{kind}-{value}`."
            yield Problem("ignored-config-key", message, top.key_span(key), remedy=remedy, severity=Severity.WARNING)
