"""What a request for a round does to a case's nodes. Checks whose actions are equal can share them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hookcheck.checking import Interrupt, Play, Reboot, Turn
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round
from hookcheck.model.bundle import Plan
from hookcheck.model.errors import HookcheckError
from hookcheck.model.settings import Case
from hookcheck.run.cases import values
from hookcheck.run.interruption.action import Interrupting
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.revisions.earlier import Earlier
from hookcheck.run.revisions.history import History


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
class Recalling:
    """A round of a node's past, with another case or an earlier revision. What it does is not this run's to judge."""

    playing: Playing
    earlier: Earlier | None = None

    def perform(self, testbed: Testbed, purpose: Purpose) -> Round:
        if self.earlier:
            round_ = self.earlier.relocated(self._perform_as(self.earlier.platform, testbed, purpose))
        else:
            round_ = self.playing.perform(testbed, purpose)
        return replace(round_, steps=tuple(replace(run, observed=(), rendered=()) for run in round_.steps))

    def _perform_as(self, platform: Platform, testbed: Testbed, purpose: Purpose) -> Round:
        round_ = Round(purpose)
        try:
            with testbed.serving(platform):
                round_ = self.playing.perform(testbed, purpose)
        except HookcheckError as error:
            return replace(round_, fault=round_.fault or error.cause)
        return round_


@dataclass(frozen=True, slots=True)
class Rebooting:
    def perform(self, testbed: Testbed, purpose: Purpose) -> Round:
        return testbed.reboot(purpose)


Action = Playing | Recalling | Rebooting | Interrupting


@dataclass(frozen=True, slots=True)
class Actions:
    """`chosen` are the values that the case runs with."""

    platform: Platform
    case: Case
    chosen: Mapping[str, object]
    history: History
    secrets: list[object] = field(default_factory=list)  # Those of the other cases and revisions that were asked for.
    # Each bundle and set of values that a round was asked for with.
    asked: list[tuple[Platform, Mapping[str, object]]] = field(default_factory=list)

    def of(self, request: Turn, *, is_first: bool) -> Action:
        """`is_first`: its nodes are fresh."""
        if isinstance(request, Reboot):
            return Rebooting()
        if isinstance(request, Interrupt):
            return Interrupting(request.at, request.plan, request.earlier, json.dumps(self.chosen))
        if request.revision is not None:
            earlier = self.history.earlier(request.revision, self.platform.bundle, self.case)
            if isinstance(earlier, str):
                return Playing(Plan(request.revision, ()), "{}", earlier)
            then = replace(self, platform=earlier.platform, case=earlier.platform.case, chosen=earlier.values)
            self.secrets.append(then.case.secret_values)
            return Recalling(then._playing(request, is_first=is_first), earlier)
        if request.case:
            self.secrets.append(request.case.secret_values)
            return Recalling(replace(self, case=request.case)._playing(request, is_first=is_first))
        return self._playing(request, is_first=is_first)

    def _playing(self, request: Play, *, is_first: bool) -> Playing:
        plan = request.plan or (self.platform.schedule()[0][1] if is_first else self.platform.reset_plan())
        if request.values is None:
            self.asked.append((self.platform, self.chosen))
            return Playing(plan, json.dumps(self.chosen))
        given = values.with_secrets(request.values, self.case)
        key = "reset" if request.purpose is Purpose.RESET else "values"
        refusal = values.refusal(self.platform.bundle.values_schema, given, key)
        self.asked.append((self.platform, values.as_json(given)))
        return Playing(plan, json.dumps(values.as_json(given)), refusal)
