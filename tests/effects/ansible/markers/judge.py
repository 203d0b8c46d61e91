"""Compares the markers that ran with those that lint foresaw."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from hookcheck.effects.analyser import Analyser
from hookcheck.kubernetes import Validator
from hookcheck.model.bundle import Hook, Playbook
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.holes import Hole, fill, is_known, show
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project

from .projects import PLAYBOOK

EXACT_FLOOR = 0.8  # Of the values that ran. Without it, "everything is unknown" would pass.
# Of the values that lint foresaw. Without it, "everything may happen" would pass. It is low because lint must also
# allow for other inventories, other tags and failures, while a run has one inventory and no tags.
REAL_FLOOR = 0.3


def marker_grammar(call):
    value = "|".join(str(call.args[key]) for key in ("value", "extra") if key in call.args)
    yield Change(Verb.CHANGE, Resource.OBJECT, f"{call.args['id']}={value}")


def foresee(directory):
    """For each marker that lint reaches, the values that it may have."""
    project, plugins, path = Project.open(directory), Plugins.load(), directory / PLAYBOOK
    modules = {**plugins.modules, "marker": marker_grammar}
    analyser = Analyser(project.files, plugins.commands, modules, Validator(project))
    effects = analyser.analyse(Hook("site", "run", Span(path), Playbook(path))).effects
    noted = {effect.span for effect in effects if effect.change.resource is Resource.CODE}
    foreseen = defaultdict(set)
    for effect in effects:
        if effect.change.resource is Resource.OBJECT:
            marker, _, value = effect.change.name.partition("=")
            foreseen[marker].add(value)
            if effect.span in noted:  # Lint says that it has not tried every value.
                foreseen[marker].add(Hole.UNKNOWN.named("noted"))
    return dict(foreseen)


def matches(foreseen, value):
    """A hole matches anything."""
    return re.fullmatch(".*".join(map(re.escape, fill(foreseen, "\0").split("\0"))), value) is not None


@dataclass
class Score:
    """It counts pairs of a marker and a value, as lint does not say on which host a step runs."""

    exact: int = 0
    vague: list = field(default_factory=list)  # Foreseen only with a hole.
    missed: list = field(default_factory=list)
    foreseen: int = 0
    idle: list = field(default_factory=list)  # Foreseen, but it never ran.

    def add(self, markers, foreseen, locate):
        """`locate` says where a marker is written."""
        ran = defaultdict(lambda: defaultdict(set))
        for marker, value, host in markers:
            ran[marker][value].add(host)
        for marker, values in ran.items():
            expected = foreseen.get(marker, set())
            for value, hosts in values.items():
                if value in expected:
                    self.exact += 1
                    continue
                is_vague = any(matches(each, value) for each in expected if not is_known(each))
                (self.vague if is_vague else self.missed).append(
                    f"{locate(marker)}: {marker} ran on {', '.join(sorted(hosts))} with {value}; "
                    f"lint foresaw {', '.join(sorted(map(show, expected))) or 'no run'}"
                )
        for marker, expected in foreseen.items():
            self.foreseen += len(expected)
            for each in sorted(expected):
                if not any(matches(each, value) for value in ran[marker]):
                    self.idle.append(f"{locate(marker)}: {marker} never ran with {show(each)}")

    @property
    def ran(self):
        return self.exact + len(self.vague) + len(self.missed)

    def shortfalls(self):
        found = []
        if not self.ran:
            found.append("no marker ran")
        if self.missed:
            found.append(f"lint missed {len(self.missed)} of the values that ran")
        if self.exact < EXACT_FLOOR * self.ran:
            found.append(f"lint foresaw under {EXACT_FLOOR:.0%} of the values exactly")
        if self.foreseen - len(self.idle) < REAL_FLOOR * self.foreseen:
            found.append(f"under {REAL_FLOOR:.0%} of the values that lint foresaw ran")
        return found

    def summary(self):
        return (
            f"{self.ran} values ran: {self.exact} foreseen exactly, {len(self.vague)} with a hole, "
            f"{len(self.missed)} missed. {len(self.idle)} of the {self.foreseen} foreseen never ran."
        )


def locator(project, directory):
    def locate(marker):
        for name, text in project.files.items():
            if (start := text.find(f" id: {marker}\n")) >= 0:
                line = text.count("\n", 0, start)
                return f"{directory / name}:{line}"
        return str(directory)

    return locate
