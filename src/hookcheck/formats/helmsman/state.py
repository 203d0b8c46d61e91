"""The desired state: each DSF substituted and parsed, then all of them merged from left to right."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.formats.helmsman.fields import APP, NAMESPACE, SETTINGS, TOP, Field, Fields, Reader, is_open, value_of
from hookcheck.formats.helmsman.recognition import TOML, YAML
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span, Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError, listed

_MERGED_ALIASES = re.compile(r"<<\s*:\s*(\[[^\]]*\]|\S+)")


@dataclass(slots=True)
class App:
    entry: Field
    fields: Fields = field(default_factory=dict)
    hooks: Fields = field(default_factory=dict)  # Its own, without those that it inherits.
    collections: dict[str, list[Field]] = field(default_factory=dict)  # Lists and maps add up over the files.
    repositories: frozenset[str] = frozenset()  # Those that were known when its chart was read.

    @property
    def label(self) -> str:
        return self.entry.name


@dataclass(slots=True)
class State:
    sections: Fields = field(default_factory=dict)
    settings: Fields = field(default_factory=dict)
    global_hooks: Fields = field(default_factory=dict)
    namespaces: dict[str, Fields] = field(default_factory=dict)
    repositories: dict[str, str] = field(default_factory=dict)  # A preconfigured one has no URL.
    apps: dict[str, App] = field(default_factory=dict)

    def merge(self, path: Path, text: Text, problems: list[Problem]) -> None:
        reader = Reader(path.suffix.lower() in TOML, problems)
        top = reader.structure(_parse(path, text, problems), TOP)
        self.sections |= top
        settings = reader.structure(value_of(top, "settings"), SETTINGS)
        _override(self.settings, settings, problems)
        self.global_hooks |= {entry.key: entry for entry in reader.entries(value_of(settings, "globalHooks"))}
        self.repositories |= {str(each.key): str(each.value) for each in reader.entries(value_of(top, "helmRepos"))}
        for name in listed(value_of(top, "preconfiguredHelmRepos")):
            self.repositories.setdefault(str(name), "")
        for entry in reader.entries(value_of(top, "namespaces")):
            _override(
                self.namespaces.setdefault(str(entry.key), {}), reader.structure(entry.value, NAMESPACE), problems
            )
        templates = list(reader.entries(value_of(top, "appsTemplates")))
        for template in templates:
            reader.structure(template.value, APP)
        for entry in reader.entries(value_of(top, "apps")):
            if isinstance(entry.value, Map):
                self._merge_app(entry, reader)
                problems += _lost_template_hooks(entry, templates)
            elif not is_open(entry.value):
                message = f"the app `{entry.name}` has no map of settings, which Helmsman cannot load"
                problems.append(Problem("invalid-dsf", message, entry.key_span, remedy="Fill it in, or remove it."))

    def _merge_app(self, entry: Field, reader: Reader) -> None:
        app = self.apps.setdefault(str(entry.key), App(entry))
        fields = reader.structure(entry.value, APP)
        _override(app.fields, fields, reader.problems, false_counts=True)
        app.hooks |= {hook.key: hook for hook in reader.entries(value_of(fields, "hooks"))}
        for name, each in fields.items():
            if isinstance(each.value, list | dict):
                app.collections.setdefault(name, []).append(each)
        if "chart" in fields:
            app.repositories = frozenset(self.repositories)


def _override(earlier: Fields, later: Fields, problems: list[Problem], *, false_counts: bool = False) -> None:
    for name, each in later.items():
        if each.value or name not in earlier or (false_counts and each.value is False):
            earlier[name] = each
        elif earlier[name].value and not isinstance(each.value, list | dict):
            message = f"`{name}: {each.written}` does not override {earlier[name].span.path.name}: zero values never do"
            remedy = f"Remove `{name}` from the earlier file, and set it only where it is wanted."
            problems.append(Problem("overwritten-dsf-key", message, each.key_span, remedy=remedy))


def _parse(path: Path, text: Text, problems: list[Problem]) -> Map:
    if path.suffix.lower() in TOML:
        from hookcheck.syntax import toml  # Loads tree-sitter.

        return toml.load(text)
    if path.suffix.lower() not in YAML:
        message = f"Helmsman reads only .yaml, .yml, .toml and .tml files, not `{path.name}`"
        raise ParseError(message, Span(path), "invalid-dsf")
    first, *others = yaml.load_all(text, merge_overrides=True) or [None]
    for other in others:
        if isinstance(other, Map):
            message = "Helmsman reads only the first YAML document, and silently drops this one"
            remedy = "Join the documents, or pass each as a file of its own with `-f`."
            problems.append(Problem("unknown-dsf-key", message, other.span, remedy=remedy, severity=Severity.ERROR))
    if first is None:
        return Map(text, 0)
    if not isinstance(first, Map):
        raise ParseError("a DSF must be a map", Span(path), "invalid-dsf")
    if "<<" in text:
        problems += _overwritten(yaml.load_all(text)[0], first)
    return first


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
