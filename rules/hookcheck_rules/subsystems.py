"""Parts of a node that a hook can change directly, through their files or through their daemons."""

from typing import NamedTuple

from hookcheck.api import Change, Resource, Verb
from hookcheck_rules.places import Configuration
from hookcheck_rules.units import INTERRUPTIONS, Daemons
from hookcheck_rules.wording import Deed, deed_of, verb_of


class Subsystem(NamedTuple):
    resource: Resource
    files: Configuration
    daemons: Daemons

    def judge(self, change: Change) -> Deed | None:
        if change.resource is self.resource or self.files.is_changed_by(change):
            return deed_of(change)
        if (change.verb in INTERRUPTIONS or change.verb is Verb.RELOAD) and (daemon := self.daemons.hit_by(change)):
            return Deed(verb_of(change), *daemon)
        return None
