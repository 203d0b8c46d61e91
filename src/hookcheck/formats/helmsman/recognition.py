"""Finds DSFs and spec files by what they parse to. One that does not parse is found by its text."""

import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from hookcheck.model.source import Span, located
from hookcheck.syntax import yaml
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

YAML = (".yaml", ".yml")
TOML = (".toml", ".tml")

_PLACEHOLDER = re.compile(r"\{\{ ?ssm:[^{}\n]*\}\}|\$\{[^{}\n]*\}|\$\w+")
_NO_CONTENT = re.compile(r"^(?:[ \t]*#.*|%.*|---[ \t]*)$", re.MULTILINE)
_YAML_SECTION = re.compile(r"""^["']?([\w.-]+)["']?[ \t]*:""", re.MULTILINE)
_TOML_SECTION = re.compile(r"""^[ \t]*\[["']?([\w-]+)""", re.MULTILINE)
_KEY = re.compile(r"""\b(\w++)["']?[ \t]*+[:=\]]""")
_APP_LIST = re.compile(r"^apps:\s*+(?:#.*+\s*+)*+- ", re.MULTILINE)
_STAGES = {f"{when}{action}" for when in ("pre", "post") for action in ("install", "upgrade", "delete")}
_SECTIONS = {"metadata", "certificates", "settings", "context", "namespaces", "apps", "helmrepos"}
_ALL_SECTIONS = _SECTIONS | {"appstemplates", "preconfiguredhelmrepos"}
_TELLING_KEYS = {"valuesfile", "valuesfiles", "secretsfile", "secretsfiles", "helmflags", "setstring", "kubecontext"}
_TELLING_KEYS |= {"storagebackend", "reversedelete", "protected", "nohooks", "helmrepos"}
_NAMESPACE_KEYS = {"labels", "annotations", "quotas", "protected", "limits"}
_FRAGMENT_START = re.compile(
    r"""^(?:\{ ?|[ \t]*\[)?["']?(?:apps|namespaces|settings|context|helmRepos)\b""", re.I | re.MULTILINE
)
_OBJECT = re.compile(r"^(?:apiVersion|kind)[ \t]*:\s", re.MULTILINE)  # Manifests are many, and some are huge.
_JSON_SECTION = re.compile(r'"namespaces"\s*:', re.IGNORECASE)


class _Shape(NamedTuple):
    """Names are in lower case."""

    sections: set[str]
    keys: set[str]  # At any depth.
    lists_apps: bool  # Helmsman's `apps` is a mapping.


def is_spec(path: Path, files: Files) -> bool:
    if path.suffix.lower() not in YAML or "stateFiles" not in (text := text_of(path, files)):
        return False
    return "statefiles" in _shape(path, text, files).sections


def is_dsf(path: Path, files: Files) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (*YAML, *TOML, ".json") or not _may_be_dsf(text := text_of(path, files), suffix):
        return False
    sections, keys, lists_apps = _shape(path, text, files)
    if suffix == ".json" and not ("chart" in keys and "namespaces" in keys):
        return False
    if not sections & {"apps", "settings", "namespaces"} or sections & {"apiversion", "kind"} or lists_apps:
        return False
    if sections & {"helmrepos", "appstemplates", "preconfiguredhelmrepos"}:
        return True
    if "settings" in sections and "globalhooks" in keys:
        return True
    if "apps" not in sections or files.is_file(path.parent / "Chart.yaml"):
        return False
    if keys & _STAGES and "hooks" in keys and ("chart" in keys or sections <= _SECTIONS):
        return True
    # The values of an "app of apps" chart look much the same, but have sections and keys of their own.
    if not sections <= _SECTIONS or "repourl" in keys:
        return False
    if "namespaces" in sections and "chart" in keys:
        return True
    is_whole_app = keys >= {"chart", "version", "namespace", "enabled"} and "values" not in path.name.lower()
    return is_whole_app or bool(
        keys & _TELLING_KEYS and keys & {"chart", "valuesfile", "valuesfiles"} and _has_apps(path, files)
    )


def is_fragment(path: Path, files: Files) -> bool:
    """Whether it has only what a DSF may have. Whether it is one depends on the files around it."""
    text = text_of(path, files) if path.suffix.lower() in (*YAML, *TOML) else ""
    if _OBJECT.search(text) or not _FRAGMENT_START.search(text):
        return False
    sections, keys, lists_apps = _shape(path, text, files)
    if lists_apps or not {name for name in sections if not name.startswith(("x-", "."))} <= _ALL_SECTIONS:
        return False
    if any(files.is_file(directory / "Chart.yaml") for directory in path.parents[:2]) and not keys & _TELLING_KEYS:
        return False
    top = top_level(path, files)
    if not top:
        return bool(sections and keys & _TELLING_KEYS)
    if top.get("apps"):
        return _has_apps(path, files)
    namespaces = top.get("namespaces")
    return bool(keys & _TELLING_KEYS) or (isinstance(namespaces, dict) and _are_made_of(namespaces, _NAMESPACE_KEYS))


def top_level(path: Path, files: Files) -> dict[str, object]:
    """Its sections, by their names in lower case. Empty if it does not parse."""
    try:
        documents = [each for each in _documents(path, text_of(path, files), files) if isinstance(each, dict)]
    except ParseError:
        return {}
    return {str(key).lower(): value for document in documents[:1] for key, value in document.items()}


def _has_apps(path: Path, files: Files) -> bool:
    from hookcheck.formats.helmsman.fields import APP  # Most trees have no DSF.

    apps = top_level(path, files).get("apps")
    return isinstance(apps, dict) and _are_made_of(apps, {key.lower() for key in APP})


def _are_made_of(entries: dict[object, object], known: set[str]) -> bool:
    """Whether at least half of their keys are known ones. The others may be misspelt."""
    keys = [str(key).lower() in known for entry in entries.values() if isinstance(entry, dict) for key in entry]
    return all(isinstance(entry, dict | None) for entry in entries.values()) and 2 * sum(keys) >= len(keys)


def neighbours(path: Path, files: Files) -> list[Path]:
    """The DSFs nearby, with which this one may be merged by a command line that lint cannot see.

    One with the same apps is another environment.
    """
    own = _app_names(path, files)
    directories = {path.parent, path.parent.parent, *files.children(path.parent)}
    nearby = (file for directory in sorted(directories) for file in files.children(directory))
    return [file for file in nearby if file != path and is_dsf(file, files) and not own & _app_names(file, files)]


def _app_names(path: Path, files: Files) -> set[object]:
    apps = top_level(path, files).get("apps")
    return set(apps) if isinstance(apps, dict) else set()


def _may_be_dsf(text: str, suffix: str) -> bool:
    """Only spares other files from being parsed."""
    if (suffix in YAML and _OBJECT.search(text)) or (suffix == ".json" and not _JSON_SECTION.search(text)):
        return False
    words = text.lower()
    if any(word in words for word in ("helmrepos", "appstemplates", "globalhooks")):
        return True
    return "apps" in words and any(word in words for word in ("chart", "hooks", "valuesfile"))


def _shape(path: Path, text: str, files: Files) -> _Shape:
    """What the file parses to or, if it does not parse, what its lines suggest."""
    try:
        documents = [each for each in _documents(path, text, files) if isinstance(each, dict)]
    except ParseError:
        if path.suffix.lower() == ".json":
            return _Shape(set(), set(), False)
        text = dedent(_NO_CONTENT.sub("", text))
        sections = (_TOML_SECTION if path.suffix.lower() in TOML else _YAML_SECTION).findall(text)
        keys = {key.lower() for key in _KEY.findall(text)}
        return _Shape({name.lower() for name in sections}, keys, bool(_APP_LIST.search(text)))
    top = {str(key).lower(): value for document in documents for key, value in document.items()}
    return _Shape(set(top), set(_keys_in(documents)), isinstance(top.get("apps"), list))


def _documents(path: Path, text: str, files: Files) -> list[object]:
    """Helmsman fills in its placeholders before it parses, so they need not be valid where they stand."""
    is_toml = path.suffix.lower() in TOML
    if not is_toml:
        try:
            return files.documents(path)
        except ParseError as error:
            if error.rule != "syntax-error":
                raise
    filled = located(_PLACEHOLDER.sub("0", text), Span(path))
    if not is_toml:
        return yaml.load_all(filled)
    from hookcheck.syntax import toml  # Slow to load, and most trees have no DSF in TOML.

    return [toml.load(filled)]


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(key).lower() for key in value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys_in(item)


def mentioning(named: list[Path], files: Files) -> Iterator[Path]:
    """The DSFs just above some scripts or manifests that name them."""
    paths = [path for path in named if not is_dsf(path, files)]
    places = {directory for path in paths for directory in path.parents[:3]}
    dsfs = {place: [file for file in files.children(place) if is_dsf(file, files)] for place in places}
    for path in paths:
        for file in (file for directory in path.parents[:3] for file in dsfs[directory]):
            if path.relative_to(file.parent).as_posix() in text_of(file, files):
                yield file


def text_of(path: Path, files: Files) -> str:
    try:
        return files.glance(path)
    except ParseError:
        return ""
