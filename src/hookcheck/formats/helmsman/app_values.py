"""The values that Helmsman gives helm for an app. No variable's value and no secret is among them, but a hole."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hookcheck.formats.helm.chart import values_in
from hookcheck.formats.helm.values import Unknown, Values
from hookcheck.formats.helmsman.fields import Field, as_string, is_open, value_of
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.releases import Release, file_entries, resolved
from hookcheck.formats.helmsman.state import App
from hookcheck.formats.helmsman.substitution import DsfSubstitution, Substituted, on_disk
from hookcheck.model.holes import Hole, hole_names, show
from hookcheck.model.source import Hop, Piece, Span, SplicedText, Text, located
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import normal
from hookcheck.syntax.scalar import Scalar

_NO_SECRET = re.compile(r"true|false|null|\d{0,4}", re.IGNORECASE)  # Such a value often decides what is rendered.
_PLACEHOLDER = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)\}|\{\{ssm: ([^{}\n]*)\}\}")
_VALUES_FLAG = re.compile(r"--(values|set|set-string|set-json|set-literal|set-file)(?:=(.*))?|-(f)=?(.+)?", re.DOTALL)
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")


class AppValues:
    """What is wrong with a file is reported when the DSF is read. Here such a file is only not known."""

    def __init__(
        self, invocation: HelmsmanCommand, substitution: DsfSubstitution, local: Mapping[str, Path], project: Project
    ) -> None:
        self._invocation, self._local, self._project = invocation, local, project
        self._substitution = DsfSubstitution(substitution.environment, substitution.parameters, False, [])
        self._files: list[Text] = []
        self._settings: list[tuple[str, str]] = []
        self._set_files: list[tuple[str, str]] = []
        self._unknown = Unknown()
        self.lacks: list[str] = []  # What is not known, for a message.

    def of(self, app: App, release: Release, defaults: tuple[Hop, ...]) -> Values:
        for kind in ("valuesFile", "secretsFile"):
            for holder, value in file_entries(app, kind):
                path = self._path(resolved(str(value), holder))
                self._add_file(path, _written(value), is_secret=kind == "secretsFile")
        for name, flag in (("set", "set"), ("setString", "set-string")):
            for key, value in _table(app, name).items():
                self._set(flag, f"{key}={value}".replace(",", r"\,"))
        for key, value in _table(app, "setFile").items():
            self._set_file(key, value, app.fields["setFile"])
        self._add_flags(app)
        name, namespace = (
            _concealed(value if (value := value_of(app.fields, key)) == actual else actual)
            for key, actual in (("name", release.name), ("namespace", release.namespace))
        )
        paths = dict.fromkeys(text.span().path for text in self._files)
        hops = (Hop(Span(path), f"with the values of {path.name}") for path in paths)
        return Values(
            (Hop(release.span, f"installed as the app {release.app}"), *hops, *defaults),
            tuple(self._files),
            tuple(self._settings),
            tuple(self._set_files),
            name,
            namespace or "default",
            checks_schema="--skip-schema-validation" not in release.helm_flags,
            unknown=self._unknown | Unknown(frozenset([("Release",)] if is_open(name + namespace) else [])),
        )

    def _path(self, location: str) -> Path | None:
        """A case may put a file of the project in the place of a URL, or of a secrets file."""
        top = self._project.config.directory
        for written, stand_in in self._local.items():
            if location == written or Path(location) == normal(top / written):
                return stand_in
        return Path(location) if not is_open(location) and Path(location).is_absolute() else None

    def _add_file(self, path: Path | None, name: str, *, is_secret: bool = False, is_verbatim: bool = False) -> None:
        content: Any = None
        try:
            text: Text | None = self._project.files.text(path) if path else None
            text = text if text is None or is_verbatim else self._substituted(text)
            content = values_in(text) if text is not None else None
        except ParseError:
            text = None
        if text is None:
            self._unknown |= Unknown(is_any=True)
            self.lacks.append(f"`{name}`")
            return
        if is_secret and path not in self._local.values():
            content = _hidden({key: value for key, value in dict(content or {}).items() if key != "sops"}, "")
            text = located(json.dumps(content, ensure_ascii=False), text.span())
            self.lacks.append(f"the values in `{name}`")
        else:
            self.lacks += (f"`{hole}`" for _, value in _open_values(content) for hole in hole_names(value))
        self._files.append(text)
        self._unknown |= Unknown(frozenset(keys for keys, _ in _open_values(content)))

    def _substituted(self, text: Text) -> Text:
        if self._substitution.environment is not None or self._substitution.parameters is not None:
            done = self._substitution.apply(text)
            return _with_holes(done, list(_secrets(done, 0, len(done))))
        if self._invocation.declared:
            return text
        # The deployer may well pass `--subst-env-values`.
        return _with_holes(text, [(*each.span(), each[1] or each[2]) for each in _PLACEHOLDER.finditer(text)])

    def _set(self, flag: str, setting: str) -> None:
        self._settings.append((flag, setting))
        for pair in filter(is_open, _UNESCAPED_COMMA.split(setting)):
            key = pair.partition("=")[0]
            self._unknown |= Unknown(frozenset([_keys(key)]), is_open(key) or flag == "set-json")
            self.lacks += (f"`{each}`" for each in hole_names(pair))

    def _set_file(self, key: str, location: str, holder: Field) -> None:
        path = self._opened(location, holder)
        try:
            content = self._project.files.text(path) if path else None
        except ParseError:
            content = None
        if content is None:
            self._unknown |= Unknown(frozenset([_keys(key)]))
            self.lacks.append(f"`{show(location)}`")
        self._set_files.append((key, Hole.UNKNOWN.named(_keys(key)[-1]) if content is None else content))

    def _add_flags(self, app: App) -> None:
        """Only those that give values. Any other acts in a run, inside a node."""
        entries = [(word, each) for each in app.collections.get("helmFlags", ()) for word in each.value if word]
        words = iter([(_concealed(word), holder) for word, holder in entries])
        for word, holder in words:
            if not (match := _VALUES_FLAG.fullmatch(word)):
                if is_open(word) and not word.startswith("--"):  # It may be any flag.
                    self._unknown |= Unknown(is_any=True)
                    self.lacks += (f"`{each}`" for each in hole_names(word))
                continue
            flag, value = match[1] or "values", match[2] or match[4] or next(words, ("", holder))[0]
            if flag == "values":
                for location in value.split(","):
                    self._add_file(self._opened(location, holder), show(location), is_verbatim=True)
            elif flag == "set-file":
                for key, _, location in (pair.partition("=") for pair in _UNESCAPED_COMMA.split(value)):
                    self._set_file(key, location, holder)
            else:
                self._set(flag, value)

    def _opened(self, location: str, holder: Field) -> Path | None:
        """helm starts from the working directory, which lint may have wrong."""
        location = on_disk(location, holder.holder.source)
        bases = (self._invocation.directory, holder.directory, *holder.directory.parents)
        return self._local.get(location) or self._project.files.first_file(base / location for base in bases)


def _table(app: App, name: str) -> dict[str, str]:
    tables = (each.value for each in app.collections.get(name, ()))
    return {str(key): _setting(Field(table, key, table[key])) for table in tables for key in table}


def _setting(entry: Field) -> str:
    if isinstance(entry.value, str):
        return _concealed(entry.value)
    text = as_string(entry.holder, entry.key)
    return entry.concealed if is_open(entry.concealed) and not _NO_SECRET.fullmatch(text) else text


def _written(value: object) -> str:
    return show(_concealed(value))


def _concealed(value: object) -> str:
    text = str(value)
    if isinstance(value, Scalar) and isinstance(source := value.source, Substituted):
        for start, end, name in _secrets(source, value.start, value.end):
            if source[start:end] not in text:  # Quoting or folding has changed it.
                return Hole.UNKNOWN.named(name)
            text = text.replace(source[start:end], Hole.UNKNOWN.named(name))
    return text


def _secrets(text: Substituted, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Where variables have put what may be a secret, each with its name."""
    for each in text.replacements:
        is_directory = text.roots is not None and each.name in text.roots.values
        if start <= each.start < end and not is_directory and not _NO_SECRET.fullmatch(text[each.start : each.end]):
            yield each.start, each.end, each.name


def _with_holes(text: Text, extents: list[tuple[int, int, str]]) -> Text:
    pieces, done = [], 0
    for start, end, name in extents:
        pieces += [Piece(text[done:start], text, done), Piece(Hole.UNKNOWN.named(name), text, start, copied=False)]
        done = end
    return SplicedText([*pieces, Piece(text[done:], text, done)])


def _hidden(value: object, key: str) -> object:
    """sops and eyaml leave the keys of a file readable."""
    if isinstance(value, dict):
        return {str(name): _hidden(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_hidden(item, key) for item in value]
    return value if isinstance(value, bool | None) else Hole.UNKNOWN.named(key)


def _open_values(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string with a hole, after the keys that lead to it."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _open_values(item, (*keys, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _open_values(item, keys)
    elif is_open(value):
        yield keys, str(value)


def _keys(path: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\[\d+\]", "", path).split("."))
