"""Turns a directory of rule directories into rules."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from hookcheck.model.errors import PluginError, UsageError
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.rule import Page, Rule

_PAGE = re.compile(
    rf"# (?P<id>\S+) \((?P<severity>{'|'.join(Severity)})\)\s*\n"
    r"(?P<summary>[^\n]+)\s*\n"
    r"\*\*Fix:\*\* +(?P<remedy>\S.*?)(?:\n\n(?P<body>.*)|\s*)",
    re.DOTALL,
)
FIXED_EXAMPLES = ("fixed", "fixed-unsafe")  # What `--fix` changes in `failing`, without and with `--unsafe-fixes`.
_FORMATS = "formats.txt"
_Formats = tuple[str, ...]
_LAYOUT = "A rule is a subdirectory NAME with its page in NAME/README.md and `check(activity)` in NAME/__init__.py."


def rules_in(directory: Path) -> list[Rule]:
    """One rule for each directory, here or one level down, that holds a `README.md` or a `failing` example.

    The id is the directory's name, with hyphens for underscores. Its `__init__.py`, if it has one, defines `check`,
    `inspect` or both. A `formats.txt` in it, or in its group, names the only formats that it judges.
    """
    return [_rule(place, formats, is_lazy=bool(formats)) for place, formats in _rule_directories(str(directory))]


def lazy_rules_in(directory: Path) -> list[Rule]:
    """As `rules_in`, but each rule's code is imported, and any fault in it raised, only when the rule is first run."""
    return [_rule(place, formats, is_lazy=True) for place, formats in _rule_directories(str(directory))]


def vet_directory(directory: Path) -> None:
    """Raises `UsageError` unless the directory holds rules, and no code that would never be called."""
    try:
        places = {Path(place) for place, _ in _rule_directories(str(directory))}
    except OSError as error:
        raise UsageError(f"The rules directory {directory} cannot be read: {error.strerror}.", _LAYOUT) from error
    if stray := next(_stray_code(directory, places), None):
        raise UsageError(f"{stray} is not part of a rule, so it would never run.", _LAYOUT)
    if not places:
        raise UsageError(f"The rules directory {directory} holds no rule.", _LAYOUT)


def _stray_code(directory: Path, places: set[Path]) -> Iterator[Path]:
    checked = {place for place in places if (place / "__init__.py").exists()}
    examples = {place / kind for place in places for kind in ("failing", "passing", *FIXED_EXAMPLES)}
    for file in sorted(directory.rglob("*.py")):
        hidden = any(part.startswith(".") for part in file.relative_to(directory).parts)
        if not hidden and (checked | examples).isdisjoint(file.parents) and not _only_marks_a_package(file):
            yield file


def _only_marks_a_package(file: Path) -> bool:
    return file.name == "__init__.py" and not re.search(rb"(?m)^(?:def|from|import) ", file.read_bytes())


# Every lint walks every rule, and plain strings are several times faster than `Path` here.
def _rule_directories(directory: str, formats: _Formats = (), grouped: bool = False) -> Iterator[tuple[str, _Formats]]:
    with os.scandir(directory) as entries:
        places = sorted(entry.path for entry in entries if entry.is_dir() and entry.name[0] not in "._")
    for place in places:
        own = tuple(Path(place, _FORMATS).read_text("utf-8-sig").split()) if _holds(place, _FORMATS) else formats
        if _holds(place, "README.md") or _holds(place, "failing"):
            yield place, own
        elif not grouped:
            yield from _rule_directories(place, own, grouped=True)


def _holds(directory: str, name: str) -> bool:
    return os.access(f"{directory}{os.sep}{name}", os.F_OK)


def _rule(place: str, formats: _Formats, *, is_lazy: bool) -> Rule:
    rule_id = place.rpartition(os.sep)[2].replace("_", "-")
    read_page = partial(_read_page, rule_id, place)
    if not _holds(place, "__init__.py"):
        return Rule(rule_id, read_page, formats=formats)
    code = cache(partial(_import, rule_id, place))
    if is_lazy:
        return Rule(rule_id, read_page, partial(_call, code, "check"), partial(_call, code, "inspect"), formats)
    return Rule(rule_id, read_page, _function(code(), "check"), _function(code(), "inspect"))


def _function(module: ModuleType, name: str) -> Callable[[Any], Iterable[Problem]] | None:
    found = vars(module).get(name)
    return found if callable(found) else None  # It may have imported the module `inspect`.


def _call(code: Callable[[], ModuleType], name: str, subject: object) -> Iterable[Problem]:
    function = _function(code(), name)
    return function(subject) if function else ()


def _import(rule_id: str, place: str) -> ModuleType:
    """Imports by location, as a directory of rules need not be an installed package."""
    file = Path(place, "__init__.py")
    spec = spec_from_file_location(f"_hookcheck_rule_{file.parent.name}", file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise PluginError(f"The rule {rule_id} cannot be imported: {type(error).__name__}: {error}") from error
    if not any(_function(module, name) for name in ("check", "inspect")):
        remedy = "Define `check(activity)` or `inspect(inspection)`, or remove the file."
        raise PluginError(f"The rule {rule_id} has no check in {file}.", remedy)
    return module


def _read_page(rule_id: str, place: str) -> Page:
    file = Path(place, "README.md")
    remedy = f"Start it with `# {rule_id} (error)`, a one-line summary and `**Fix:** ...`, each as a paragraph."
    try:
        match = _PAGE.fullmatch(file.read_text(encoding="utf-8"))
    except (OSError, UnicodeDecodeError) as error:
        raise PluginError(f"The page of the rule {rule_id} cannot be read: {error}.", remedy) from error
    if not match or match["id"] != rule_id:
        raise PluginError(f"{file} is not a page for the rule {rule_id}.", remedy)
    fix = " ".join(match["remedy"].split())
    return Page(Severity(match["severity"]), match["summary"].strip(), fix, (match["body"] or "").strip(), file.parent)
