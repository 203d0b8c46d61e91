import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, Span
from hookcheck.formats.helmsman.fields import STAGES, Field
from hookcheck_rules.helmsman.dsf import holds_hooks, readings

_MERGED_ALIASES = re.compile(r"<<\s*:\s*(\[[^\]]*\]|\S+)")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for entry, span in dsf.state.dropped.repeated:
            yield from _repeated(entry, span)
        for name, zero, kept in dsf.state.dropped.zeros:
            message = f"`{name}: {zero.written}` does not override {kept.span.path.name}: zero values never do"
            remedy = f"Remove `{name}` from the earlier file, and set it only where it is wanted."
            yield Problem("overwritten-dsf-key", message, zero.key_span, remedy=remedy)
        for file in dsf.state.yaml_files:
            if isinstance(file.first, Map) and "<<" in file.text and isinstance(usual := file.as_usually_merged(), Map):
                yield from _overwritten(usual, file.first)
        for entry, templates in dsf.state.app_entries:
            yield from _lost_template_hooks(entry, templates)


def _repeated(entry: Field, span: Span) -> Iterator[Problem]:
    loses_hooks = entry.key in (*STAGES, "hooks", "globalHooks", "apps") or holds_hooks(entry.value)
    message = f"`{entry.name}` is repeated; only this last value counts, and the earlier one is silently lost"
    severity = Severity.ERROR if loses_hooks else Severity.WARNING
    yield Problem("overwritten-dsf-key", message, span, severity=severity)


def _overwritten(usual: Map, actual: Map, depth: int = 4) -> Iterator[Problem]:
    """Keys that most YAML readers would keep, but that a later `<<` overwrites in Helmsman."""
    for key, value in usual.items():
        offset = usual.places[key][1]
        if offset < usual.start:  # It is itself merged from an anchor.
            continue
        if actual.places[key][1] != offset and actual[key] != value:
            name = Field(usual, key, value).name
            message = f"a `<<` further down overwrites `{name}`: Helmsman merges in the order of the text"
            yield Problem("overwritten-dsf-key", message, usual.key_span(key), remedy=f"Move `<<` above `{name}`.")
        elif depth and isinstance(value, Map) and isinstance(actual[key], Map):
            yield from _overwritten(value, actual[key], depth - 1)


def _lost_template_hooks(app: Field, templates: list[Field]) -> Iterator[Problem]:
    hooks = app.value.get("hooks")
    if not isinstance(hooks, Map) or app.value.places["hooks"][1] < app.value.start:
        return
    aliases = re.findall(r"\*([\w.-]+)", " ".join(_MERGED_ALIASES.findall(app.holder.written(app.key))))
    for template in templates:
        anchor = template.holder.written(template.key).partition("\n")[0].strip().removeprefix("&")
        replaced = template.value.get("hooks") if anchor in aliases and isinstance(template.value, Map) else None
        if isinstance(replaced, Map) and (lost := [f"`{key}`" for key in replaced if key not in hooks]):
            message = f"these `hooks` replace all those of `{template.name}`, so `{app.name}` loses {', '.join(lost)}"
            remedy = "Repeat the keys here, or give the template's `hooks` an anchor and merge it into this map."
            yield Problem("overwritten-dsf-key", message, app.value.key_span("hooks"), remedy=remedy)
