"""Finds DSFs and spec files by their text, so that one which does not parse is still found."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helmsman.invocation import invocation_of, spec_entries
from hookcheck.hookspecs import Claim, Search
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

YAML = (".yaml", ".yml")
TOML = (".toml", ".tml")

_HINT = re.compile(r"apps|helmRepos|globalHooks", re.IGNORECASE)
_YAML_SECTION = re.compile(r"""^["']?([\w.-]+)["']?[ \t]*:""", re.MULTILINE)
_TOML_SECTION = re.compile(r"""^[ \t]*\[["']?([\w-]+)""", re.MULTILINE)
_KEY = re.compile(r"""\b(\w++)["']?[ \t]*+[:=\]]""")
_APP_LIST = re.compile(r"^apps:\s*+(?:#.*+\s*+)*+- ", re.MULTILINE)
_SPEC = re.compile(r"^stateFiles[ \t]*:", re.MULTILINE)
_STAGES = {f"{when}{action}" for when in ("pre", "post") for action in ("install", "upgrade", "delete")}
_SECTIONS = {"metadata", "certificates", "settings", "context", "namespaces", "apps", "helmrepos"}


def find(search: Search) -> Iterator[Claim]:
    project, files = search.project, search.project.files
    in_order = sorted(search.named)
    candidates = [*search.files, *_mentioning(in_order, files)]
    offered = set(candidates)
    merged: set[Path] = set()
    declared = project.config.declared("helmsman")
    for path in dict.fromkeys([*declared, *(path for path in candidates if is_spec(path, files))]):
        if path in merged:
            continue
        invocation = invocation_of(path, project)
        members = {path, *invocation.files}
        if invocation.spec:
            members |= {invocation.spec, *(found for _, found in spec_entries(invocation, files) if found)}
        if members & offered:
            merged |= members
            yield Claim(path, tuple(sorted(members)), tuple(sorted(members & search.named)))
    for path in dict.fromkeys(candidates):
        if path not in merged and is_dsf(path, files):
            named = tuple(file for file in in_order if file == path or file.name in _text(path, files))
            yield Claim(path, (path, *named), named)


def is_spec(path: Path, files: Files) -> bool:
    return path.suffix.lower() in YAML and "stateFiles" in (text := _text(path, files)) and bool(_SPEC.search(text))


def is_dsf(path: Path, files: Files) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (*YAML, *TOML, ".json") or not _HINT.search(text := _text(path, files)):
        return False
    sections = {name.lower() for name in _sections(path, text, files)}
    if not sections & {"apps", "settings", "namespaces"} or sections & {"apiversion", "kind"} or _APP_LIST.search(text):
        return False
    keys = {key.lower() for key in _KEY.findall(text)}
    if sections & {"helmrepos", "appstemplates", "preconfiguredhelmrepos"}:
        return True
    if "settings" in sections and "globalhooks" in keys:
        return True
    if "apps" not in sections or files.is_file(path.parent / "Chart.yaml"):
        return False
    if keys & _STAGES and "hooks" in keys and ("chart" in keys or sections <= _SECTIONS):
        return True
    # The values of an "app of apps" chart look much the same, but have sections and keys of their own.
    return "namespaces" in sections and sections <= _SECTIONS and "chart" in keys and "repourl" not in keys


def neighbours(path: Path, files: Files) -> list[Path]:
    """The DSFs nearby, with which this one may be merged by a command line that lint cannot see."""
    directories = {path.parent, path.parent.parent, *files.children(path.parent)}
    nearby = (file for directory in sorted(directories) for file in files.children(directory))
    return [file for file in nearby if file != path and is_dsf(file, files)]


def _sections(path: Path, text: str, files: Files) -> list[str]:
    if path.suffix.lower() != ".json":
        return (_TOML_SECTION if path.suffix.lower() in TOML else _YAML_SECTION).findall(text)
    try:
        document = files.json(path) if '"chart"' in text and '"namespaces"' in text else None
    except ParseError:
        return []
    return list(document) if isinstance(document, dict) else []


def _mentioning(named: list[Path], files: Files) -> Iterator[Path]:
    """The DSFs just above some scripts or manifests that name them."""
    paths = [path for path in named if not is_dsf(path, files)]
    places = {directory for path in paths for directory in path.parents[:3]}
    dsfs = {place: [file for file in files.children(place) if is_dsf(file, files)] for place in places}
    for path in paths:
        for file in (file for directory in path.parents[:3] for file in dsfs[directory]):
            if path.relative_to(file.parent).as_posix() in _text(file, files):
                yield file


def _text(path: Path, files: Files) -> str:
    try:
        return files.glance(path)
    except ParseError:
        return ""
