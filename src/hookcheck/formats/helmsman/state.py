"""The desired state: each DSF substituted and parsed, then all of them merged from left to right."""

from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.formats.helmsman.fields import (
    APP,
    CUSTOM_QUOTA,
    LIMIT,
    NAMESPACE,
    QUOTAS,
    RESOURCES,
    SETTINGS,
    TOML_QUOTAS,
    TOP,
    DroppedKeys,
    Field,
    Fields,
    Reader,
    as_string,
    is_open,
    value_of,
)
from hookcheck.formats.helmsman.recognition import TOML, YAML
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span, Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError, listed, mappings


@dataclass(slots=True)
class App:
    entry: Field
    fields: Fields = field(default_factory=dict)
    hooks: Fields = field(default_factory=dict)  # Its own, without those that it inherits.
    collections: dict[str, list[Field]] = field(default_factory=dict)  # Lists and maps add up over the files.
    repositories: frozenset[str] = frozenset()  # Those that were known when its chart was read.
    layers: list[Fields] = field(default_factory=list)  # What each file says of it.

    @property
    def label(self) -> str:
        return self.entry.name


@dataclass(frozen=True, slots=True)
class Limit:
    span: Span
    fields: Fields
    bounds: dict[str, Fields]  # The resources under `max`, `min` and the like.


@dataclass(frozen=True, slots=True)
class Quotas:
    fields: Fields
    custom: list[Fields]


@dataclass(frozen=True, slots=True)
class YamlDsf:
    text: Text
    first: object  # The one document that Helmsman reads.
    others: tuple[object, ...]

    def as_usually_merged(self) -> object:
        """The first document as most YAML readers give it: a key wins over a `<<`, wherever that stands."""
        return yaml.load_all(self.text)[0]


@dataclass(slots=True)
class DesiredState:
    sections: Fields = field(default_factory=dict)
    settings: Fields = field(default_factory=dict)
    global_hooks: Fields = field(default_factory=dict)
    namespaces: dict[str, Fields] = field(default_factory=dict)
    repositories: dict[str, str] = field(default_factory=dict)  # A preconfigured one has no URL.
    apps: dict[str, App] = field(default_factory=dict)
    certificates: Fields = field(default_factory=dict)
    namespace_layers: dict[str, list[Fields]] = field(default_factory=dict)  # What each file says of it.
    # How it was written.
    repository_entries: Fields = field(default_factory=dict)
    namespace_entries: Fields = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    quotas: list[Quotas] = field(default_factory=list)
    yaml_files: list[YamlDsf] = field(default_factory=list)
    app_entries: list[tuple[Field, list[Field]]] = field(default_factory=list)  # Each with the templates of its file.
    dropped: DroppedKeys = field(default_factory=DroppedKeys)

    def merge(self, path: Path, text: Text, problems: list[Problem]) -> None:
        reader = Reader(path.suffix.lower() in TOML, problems, self.dropped)
        top = reader.structure(_parse(path, text, self.yaml_files), TOP)
        self.sections |= top
        settings = reader.structure(value_of(top, "settings"), SETTINGS)
        _override(self.settings, settings, self.dropped)
        self.global_hooks |= {entry.key: entry for entry in reader.entries(value_of(settings, "globalHooks"))}
        self.certificates |= _string_entries(value_of(top, "certificates"), reader)
        self.repository_entries |= _string_entries(value_of(top, "helmRepos"), reader)
        self.repositories |= {name: each.value for name, each in self.repository_entries.items()}
        for name in listed(value_of(top, "preconfiguredHelmRepos")):
            self.repositories.setdefault(str(name), "")
        for entry in reader.entries(value_of(top, "namespaces")):
            self._merge_namespace(entry, reader)
        templates = list(reader.entries(value_of(top, "appsTemplates")))
        for template in templates:
            reader.structure(template.value, APP)
        for entry in reader.entries(value_of(top, "apps")):
            if isinstance(entry.value, Map):
                self._merge_app(entry, reader)
                self.app_entries.append((entry, templates))
            elif not is_open(entry.value):
                message = f"the app `{entry.name}` has no map of settings, which Helmsman cannot load"
                problems.append(Problem("invalid-dsf", message, entry.key_span, remedy="Fill it in, or remove it."))

    def _merge_namespace(self, entry: Field, reader: Reader) -> None:
        fields = reader.structure(entry.value, NAMESPACE)
        self.namespace_entries.setdefault(str(entry.key), entry)
        self.namespace_layers.setdefault(str(entry.key), []).append(fields)
        _override(self.namespaces.setdefault(str(entry.key), {}), fields, self.dropped)
        for item in mappings(value_of(fields, "limits")):
            limit = reader.structure(item, LIMIT)
            bounds = {name: reader.structure(each.value, RESOURCES) for name, each in limit.items() if name != "type"}
            self.limits.append(Limit(item.span, limit, bounds))
        if quotas := reader.structure(value_of(fields, "quotas"), TOML_QUOTAS if reader.toml else QUOTAS):
            custom = [reader.structure(item, CUSTOM_QUOTA) for item in mappings(value_of(quotas, "customQuotas"))]
            self.quotas.append(Quotas(quotas, custom))

    def _merge_app(self, entry: Field, reader: Reader) -> None:
        app = self.apps.setdefault(str(entry.key), App(entry))
        fields = reader.structure(entry.value, APP)
        app.layers.append(fields)
        _override(app.fields, fields, self.dropped, false_counts=True)
        app.hooks |= {hook.key: hook for hook in reader.entries(value_of(fields, "hooks"))}
        for name, each in fields.items():
            if isinstance(each.value, list | dict):
                app.collections.setdefault(name, []).append(each)
        if "chart" in fields:
            app.repositories = frozenset(self.repositories)


def _string_entries(table: object, reader: Reader) -> Fields:
    entries = (each for each in reader.entries(table) if not isinstance(each.value, list | dict))
    return {str(each.key): Field(each.holder, each.key, as_string(each.holder, each.key)) for each in entries}


def _override(earlier: Fields, later: Fields, dropped: DroppedKeys, *, false_counts: bool = False) -> None:
    for name, each in later.items():
        if each.value or name not in earlier or (false_counts and each.value is False):
            earlier[name] = each
        elif earlier[name].value and not isinstance(each.value, list | dict):
            dropped.zeros.append((name, each, earlier[name]))


def _parse(path: Path, text: Text, parsed: list[YamlDsf]) -> Map:
    if path.suffix.lower() in TOML:
        from hookcheck.syntax import toml  # Loads tree-sitter.

        return toml.load(text)
    if path.suffix.lower() not in YAML:
        message = f"Helmsman reads only .yaml, .yml, .toml and .tml files, not `{path.name}`"
        raise ParseError(message, Span(path), "invalid-dsf")
    first, *others = yaml.load_all(text, merge_overrides=True) or [None]
    parsed.append(YamlDsf(text, first, tuple(others)))
    if first is None:
        return Map(text, 0)
    if not isinstance(first, Map):
        raise ParseError("a DSF must be a map", Span(path), "invalid-dsf")
    return first
