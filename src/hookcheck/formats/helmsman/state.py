"""The desired state: each DSF substituted and parsed, then all of them merged from left to right."""

from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.formats.helmsman.fields import (
    APP,
    NAMESPACE,
    SETTINGS,
    TOP,
    DroppedKeys,
    Field,
    Fields,
    Reader,
    is_open,
    value_of,
)
from hookcheck.formats.helmsman.recognition import TOML, YAML
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span, Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError, listed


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
    # How it was written.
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
        self.repositories |= {str(each.key): str(each.value) for each in reader.entries(value_of(top, "helmRepos"))}
        for name in listed(value_of(top, "preconfiguredHelmRepos")):
            self.repositories.setdefault(str(name), "")
        for entry in reader.entries(value_of(top, "namespaces")):
            _override(
                self.namespaces.setdefault(str(entry.key), {}), reader.structure(entry.value, NAMESPACE), self.dropped
            )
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

    def _merge_app(self, entry: Field, reader: Reader) -> None:
        app = self.apps.setdefault(str(entry.key), App(entry))
        fields = reader.structure(entry.value, APP)
        _override(app.fields, fields, self.dropped, false_counts=True)
        app.hooks |= {hook.key: hook for hook in reader.entries(value_of(fields, "hooks"))}
        for name, each in fields.items():
            if isinstance(each.value, list | dict):
                app.collections.setdefault(name, []).append(each)
        if "chart" in fields:
            app.repositories = frozenset(self.repositories)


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
