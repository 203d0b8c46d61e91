"""What a request for a round does to a case's nodes. Checks whose actions are equal can share them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from hookcheck.checking import Play, Reboot
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round
from hookcheck.model.bundle import Plan
from hookcheck.model.settings import Case
from hookcheck.run.cases import values
from hookcheck.run.nodes.testbed import Testbed


@dataclass(frozen=True, slots=True)
class Playing:
    plan: Plan
    values: str  # As JSON, since in Python 1 equals True.
    refusal: str = field(default="", compare=False)  # Why the platform would not take the values.

    def perform(self, testbed: Testbed, purpose: Purpose) -> Round:
        if self.refusal:
            return Round(purpose, fault=self.refusal)
        return testbed.play(purpose, self.plan, json.loads(self.values))


@dataclass(frozen=True, slots=True)
class Rebooting:
    def perform(self, testbed: Testbed, purpose: Purpose) -> Round:
        return testbed.reboot(purpose)


Action = Playing | Rebooting


@dataclass(frozen=True, slots=True)
class Actions:
    """`chosen` are the values that the case runs with."""

    platform: Platform
    case: Case
    chosen: Mapping[str, object]

    def of(self, request: Play | Reboot, *, is_first: bool) -> Action:
        """`is_first`: its nodes are fresh."""
        if isinstance(request, Reboot):
            return Rebooting()
        plan = request.plan or (self.platform.schedule()[0][1] if is_first else self.platform.reset_plan())
        if request.values is None:
            return Playing(plan, json.dumps(self.chosen))
        given = values.with_secrets(request.values, self.case)
        key = "reset" if request.purpose is Purpose.RESET else "values"
        refusal = values.refusal(self.platform.bundle.values_schema, given, key)
        return Playing(plan, json.dumps(values.as_json(given)), refusal)
