"""A module's `metadata.yaml`, and the files that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.day2.versions import Deprecation, deprecations, precedence, version_problem
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.fix import Fix
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.editing import rename_key, replace_word
from hookcheck.syntax.files import Files, normal
from hookcheck.syntax.refusals import encoding_refusals

METADATA = "metadata.yaml"
METADATA_NAMES = (METADATA, "metadata.yml")  # The platform reads only the first.
_REQUIRED = {"name": "my_module", "version": "1.0.0", "playbook": "main.yaml"}
_EXAMPLES = {**_REQUIRED, "valuesJsonSchema": "schema.json"}
_OPTIONAL = ("description", "docURL", "deprecates", "supportedDistributions")


@dataclass(frozen=True, slots=True)
class Metadata:
    """What could be made out. A file that is not named or not there is None."""

    name: str
    problems: tuple[Problem, ...]
    playbook: Path | None = None
    schema: Path | None = None
    version: str = ""
    deprecates: tuple[Deprecation, ...] = ()
    remarks: tuple[Problem, ...] = ()  # Faults that do not keep the playbook from being run.


def metadata_file(module: Path, files: Files) -> Path | None:
    return files.first_file(module / name for name in METADATA_NAMES)


def read_metadata(module: Path, files: Files) -> Metadata:
    path = metadata_file(module, files) or module / METADATA
    try:
        fields = files.yaml(path)
    except ParseError as error:
        return Metadata(module.name, (error.as_problem(),))
    if not isinstance(fields, Map):
        return Metadata(module.name, (Problem("invalid-metadata", f"{METADATA} holds no mapping", Span(path)),))

    problems = [problem for key in _EXAMPLES if (problem := _field_problem(fields, key))]
    problems += encoding_refusals(files.text(path), "the module builder", takes_utf16=True)
    if path.name != METADATA:
        message = f"the platform reads only `{METADATA}`, not `{path.name}`"
        problems.append(Problem("invalid-metadata", message, Span(path), remedy=f"Rename it to `{METADATA}`."))
    found: dict[str, Path] = {}
    for key, rule in (("playbook", "missing-playbook"), ("valuesJsonSchema", "missing-schema")):
        if written := _text(fields, key):
            target = normal(module / written)
            if not Path(written).is_absolute() and target.is_relative_to(module) and files.is_file(target):
                found[key] = target
            else:
                message = f"`{key}` names `{written}`, which is not a file in the module"
                meant = _near_miss(target, module, files)
                remedy = f"Did you mean `{meant}`? If not, add `{written}`." if meant else ""
                fixes = replace_word(fields[key], written, meant)
                problems.append(Problem(rule, message, fields.value_span(key), remedy=remedy, fixes=fixes))
    name = _text(fields, "name") or module.name
    version = _text(fields, "version")
    deprecated, remarks = deprecations(fields, name, version)
    if version and precedence(version) is None:
        remarks.append(version_problem(fields, "version"))
    remarks += _optional_problems(fields)
    playbook, schema = found.get("playbook"), found.get("valuesJsonSchema")
    return Metadata(name, tuple(problems), playbook, schema, version, tuple(deprecated), tuple(remarks))


def _optional_problems(fields: Map) -> Iterator[Problem]:
    def warning(message: str, span: Span, remedy: str, fixes: tuple[Fix, ...] = ()) -> Problem:
        return Problem("invalid-metadata", message, span, remedy=remedy, severity=Severity.WARNING, fixes=fixes)

    for key in fields:
        if key not in (*_EXAMPLES, *_OPTIONAL) and (meant := nearest(str(key), _OPTIONAL)):
            fixes = rename_key(fields, key, meant, is_safe=str(key).lower() == meant.lower())
            yield warning(f"`{key}` is not a field", fields.key_span(key), f"Rename it to `{meant}`.", fixes)
    for key, span in fields.duplicates:
        yield warning(f"`{key}` is given twice", span, "Keep one of them.")
    key, remedy = "supportedDistributions", "Write a list of entries such as `ubuntu/jammy`."
    if not isinstance(distributions := fields.get(key), list | None):
        yield Problem("invalid-metadata", f"`{key}` is not a list", fields.value_span(key), remedy=remedy)
        return
    for index, entry in enumerate(distributions or ()):
        if not re.fullmatch(r"[a-z]+/[a-z]+", str(entry)):
            yield warning(f"`{entry}` is not a distribution and its code name", fields[key].item_span(index), remedy)


def _text(fields: Map, key: str) -> str:
    value = fields.get(key)
    return value.strip() if isinstance(value, str) else ""


def _field_problem(fields: Map, key: str) -> Problem | None:
    line = f"`{key}: {_EXAMPLES[key]}`"
    slip = None if key in fields else nearest(key, (other for other in map(str, fields) if other not in _EXAMPLES))
    if _text(fields, key) or (key not in _REQUIRED and not slip and fields.get(key) in (None, "")):
        return None
    if key in fields:
        message = f"`{key}` must be a string that is not empty"
        return Problem("invalid-metadata", message, fields.value_span(key), remedy=f"Write it as in {line}.")
    remedy = f"Rename `{slip}` to `{key}`." if slip else f"Add a line such as {line}."
    message = f"the required field `{key}` is missing" if key in _REQUIRED else f"`{slip}` is not a field"
    fixes = rename_key(fields, slip, key, is_safe=str(slip).lower() == key.lower())
    return Problem("invalid-metadata", message, fields.key_span(slip), remedy=remedy, fixes=fixes)


def _near_miss(target: Path, module: Path, files: Files) -> str | None:
    siblings = files.children(target.parent) if target.parent.is_relative_to(module) else []
    close = nearest(target.name, (path.name for path in siblings if files.is_file(path) and path.name != METADATA))
    return target.with_name(close).relative_to(module).as_posix() if close else None
