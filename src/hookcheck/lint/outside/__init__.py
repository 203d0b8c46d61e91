"""Runs other linters on the files of the bundles, and reads their findings as ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.rule import Rule
from hookcheck.project import Project

NAMES = ("yamllint", "ansible-lint")


@dataclass(frozen=True, slots=True)
class Outside:
    problems: tuple[Problem, ...] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    failures: tuple[PluginError, ...] = ()


def run(names: Sequence[str], bundles: Sequence[Bundle], project: Project) -> Outside:
    return Outside(failures=tuple(PluginError(f"{name} was not run.", "Run it by itself.") for name in names))
