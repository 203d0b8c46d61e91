"""What files that were named on the command line add to the bundle around them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.loading.content import Content, content_of
from hookcheck.loading.plans import APPLY
from hookcheck.loading.scripts import is_script, script_hook
from hookcheck.model.bundle import Hook, Playbook
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files


@dataclass(frozen=True, slots=True)
class Additions:
    reachable: tuple[Path, ...]  # Task and handler files.
    hooks: tuple[Hook, ...]  # Scripts and further playbooks.
    problems: tuple[Problem, ...]


def additions(named: Iterable[Path], bundle: Path, variables: Mapping[str, object], files: Files) -> Additions:
    reachable, hooks, problems = [], [], []
    for path in named:
        part = path.relative_to(bundle).parts[0]
        if path.suffix == ".j2" or part == "templates":  # Only what it renders to has a syntax.
            continue
        content = content_of(path, files)
        try:
            if content is Content.PLAYBOOK:
                hooks.append(Hook(path.name, APPLY, Span(path), Playbook(path, variables)))
            elif path.suffix in YAML_SUFFIXES:
                if isinstance(files.yaml(path), list) and (content is Content.TASKS or part in ("tasks", "handlers")):
                    reachable.append(path)
            elif is_script(path, files):
                hooks.append(script_hook(path, files))
        except ParseError as error:
            problems.append(error.as_problem())
    return Additions(tuple(reachable), tuple(hooks), tuple(problems))
