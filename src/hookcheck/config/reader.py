"""Turns a configuration file into a `Config`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookcheck.config.schema import keys_of, schema_for
from hookcheck.config.settings import Settings, written_paths
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Severity
from hookcheck.model.settings import (
    Allowance,
    AllowedLoss,
    Case,
    Config,
    Declaration,
    Preparation,
    Protected,
    SeedBundle,
)
from hookcheck.model.source import FileText, Span
from hookcheck.syntax.data import ParseError, listed, plain, printable, too_deep
from hookcheck.syntax.files import Files, leaves_repository, normal
from hookcheck.syntax.refusals import encoding_refusals
from hookcheck.syntax.toml_limits import check_toml

_VALUES = ("values", "reset", "secret_values")


def read_config(path: Path, formats: Mapping[str, Settings] | None) -> Config | None:
    """None for a `pyproject.toml` that says nothing about hookcheck."""
    if leaves_repository(path):
        raise UsageError(f"{path} is a link that leads out of the repository.", "Put a copy of the file in its place.")
    files = Files([path.parent, Path(os.path.realpath(path)).parent])
    shared = path.name == "pyproject.toml"
    try:
        text = files.text(path)
        if shared and "hookcheck" not in text:
            return None
        _refuse_stray_bytes(text)
        check_toml(text)
        table = printable(tomllib.loads(text))
    except ParseError as error:
        raise UsageError(f"{path}: {error.message}.", "Make it a readable TOML file.") from None
    except RecursionError:
        raise UsageError(f"{path}: {too_deep(Span(path)).message}.", "Flatten it.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", "Correct the syntax there.") from None
    if shared:
        tools = table.get("tool")
        if not isinstance(tools, dict) or "hookcheck" not in tools:
            return None
        table = tools["hookcheck"]

    _validate(table, path, formats)
    core = schema_for({})
    cases = tuple(_case(entry, _added(entry, core, "case"), path, files) for entry in table.get("case", ()))
    _refuse_twins(cases, path)
    declarations = tuple(
        Declaration(
            _existing(entry["path"], "bundle", path),
            entry["format"],
            _added(entry, core, "bundle"),
            path.parent,
            name=entry.get("name", ""),
        )
        for entry in table.get("bundle", ())
    )
    _refuse_twin_environments(declarations, path)
    for settings in (formats or {}).values():
        for name in (name for case in cases for name in written_paths(settings.case, case)):
            _existing(name, "case", path, "a path that exists")
        for name in (name for each in declarations for name in written_paths(settings.bundle, each)):
            _existing(name, "bundle", path, "a path that exists")
    return Config(
        directory=path.parent,
        file=path,
        cases=cases,
        allowances=tuple(Allowance(**entry) for entry in table.get("allow", ())),
        protected=Protected(**{key: tuple(globs) for key, globs in table.get("protect", {}).items()}),
        severities={rule: Severity(level) for rule, level in table.get("severity", {}).items()},
        declarations=declarations,
        kubernetes_version=table.get("kubernetes_version"),
        checks=tuple(listed(table.get("checks"))),
        allowed_losses=tuple(_allowed_loss(entry, path) for entry in table.get("allow_loss", ())),
    )


def _validate(table: Any, path: Path, formats: Mapping[str, Settings] | None) -> None:
    from hookcheck.config.validation import validate  # The validator is slow to load.

    schema = schema_for(formats or {})
    if formats is None:
        for name in ("case", "bundle"):
            del schema["properties"][name]["items"]["additionalProperties"]
    validate(table, schema, path)


def _added(entry: dict[str, Any], core: dict[str, Any], table: str) -> dict[str, Any]:
    """The keys that formats add to those of the core schema."""
    return {key: value for key, value in entry.items() if key not in keys_of(core, table)}


def _existing(name: str, table: str, config: Path, wanted: str = "the bundle's directory or file") -> Path:
    path = normal(config.parent / name)
    if not os.path.exists(path):  # noqa: PTH110 (`Path.exists` can raise)
        raise UsageError(
            f"{config}: a [[{table}]] names {name!r}, which does not exist.",
            f"Give {wanted}, relative to the configuration.",
        )
    return path


def _case(entry: dict[str, Any], settings: dict[str, Any], config: Path, files: Files) -> Case:
    return Case(
        path=_existing(entry["path"], "case", config),
        name=entry.get("name", "default"),
        values=_values(entry.get("values"), config, files),
        reset=_values(entry.get("reset"), config, files),
        order=tuple(entry.get("order", ())),
        secret_values=_secret_values(entry, config, files),
        ignore=entry.get("ignore", {}),
        ansible=entry.get("ansible"),
        distribution=entry.get("distribution"),
        network=entry.get("network", False),
        prepare=_preparation(entry.get("prepare", {}), config),
        settings=settings,
        directory=config.parent,
        run=entry.get("run", True),
        skip=entry.get("skip", {}),
        environment=entry.get("environment", ""),
        sources=tuple(normal(config.parent / entry[key]) for key in _VALUES if isinstance(entry.get(key), str)),
    )


def _allowed_loss(entry: dict[str, Any], config: Path) -> AllowedLoss:
    allowed = AllowedLoss(**entry)
    return replace(allowed, path=_existing(entry["path"], "allow_loss", config)) if "path" in entry else allowed


def _preparation(table: dict[str, Any], config: Path) -> Preparation:
    return Preparation(
        packages=tuple(table.get("packages", ())),
        files=table.get("files", {}),
        commands=table.get("commands", {}),
        units=tuple(table.get("units", ())),
        objects=tuple(_existing(name, "case", config, "a path that exists") for name in table.get("objects", ())),
        bundles=tuple(_seed_bundle(name, config) for name in table.get("bundles", ())),
        storage_classes=tuple(table.get("storage_classes", ())),
        images=table.get("images", {}),
        kubeconfigs=tuple(table.get("kubeconfigs", ())),
    )


def _seed_bundle(name: str, config: Path) -> SeedBundle:
    path, _, environment = name.rpartition("+")
    if not path or os.path.exists(config.parent / name):  # noqa: PTH110 (`Path.exists` can raise)
        path, environment = name, ""
    return SeedBundle(_existing(path, "case", config), environment)


def _values(given: dict[str, Any] | str | None, config: Path, files: Files) -> dict[str, Any] | None:
    if not isinstance(given, str):
        return given
    path = normal(config.parent / given)
    remedy = "Name a YAML or JSON file that holds a mapping, relative to the configuration and inside its directory."
    try:
        _refuse_stray_bytes(files.text(path))
        values, *others = [files.json(path)] if path.suffix == ".json" else files.documents(path) or [None]
    except ParseError as error:
        raise UsageError(f"{config}: values file {given}:{error.span.line}: {error.message}.", remedy) from None
    if others:
        raise UsageError(f"{config}: values file {given} holds more than one YAML document.", "Join them into one.")
    if not isinstance(values, dict | None):
        raise UsageError(f"{config}: values file {given} does not hold a mapping.", remedy)
    return dict(plain(values or {}))


def _secret_values(entry: dict[str, Any], config: Path, files: Files) -> dict[str, Any] | None:
    """A parser's message can quote the file, and a string that names no file may be the secret itself."""
    try:
        return _values(entry.get("secret_values"), config, files)
    except UsageError as error:
        cause = f"{config}: the `secret_values` of {entry['path']!r} name no file that holds a valid mapping."
        raise UsageError(cause, error.remedy) from None


def _refuse_stray_bytes(text: FileText) -> None:
    """Their encoding cannot be known, and a guess would end up in a path or on a node."""
    for problem in encoding_refusals(text, "hookcheck", takes_utf16=True):
        raise UsageError(f"{text.path}:{problem.span.line}: {problem.message}.", "Save it as UTF-8.")


def _refuse_twins(cases: tuple[Case, ...], config: Path) -> None:
    seen = set()
    for case in cases:
        if (case.path, case.environment, case.name) in seen:
            raise UsageError(
                f"{config}: {case.path.name} has two cases named {case.name!r}.",
                "Give each its own `name`, or remove one: `hookcheck init` writes a case for each bundle.",
            )
        seen.add((case.path, case.environment, case.name))


def _refuse_twin_environments(declarations: tuple[Declaration, ...], config: Path) -> None:
    named = [(each.path, each.name) for each in declarations if each.name]
    for path, name in named:
        if named.count((path, name)) > 1:
            raise UsageError(f"{config}: {path.name} has two environments named {name!r}.", "Give each its own `name`.")
