"""Takes the secrets out of one bundle's problems, after noting all that identifies them. Then they may be stored."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from hookcheck.lint.identity.causes import Cause, Causes, Trail, Way, is_forbidden
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.model.bundle import Bundle, Hook, Playbook, Role, TaskFile
from hookcheck.model.effect import Effect
from hookcheck.model.finding import Problem, Seal, digest, key_of
from hookcheck.model.rule import Rule
from hookcheck.model.source import Notification
from hookcheck.project import Project
from hookcheck.secrets.concealing import Concealer
from hookcheck.syntax.reads import Reads

if TYPE_CHECKING:
    from hookcheck.lint.baseline.operations import Operations


class Offence(NamedTuple):
    """One of the effects that a problem sums up."""

    problem: Problem
    hook: Hook
    effect: Effect


class Sealer:
    def __init__(
        self, bundle: Bundle, project: Project, fingerprints: Fingerprints, operations: "Operations | None"
    ) -> None:
        given = [hook.code.variables for hook in bundle.hooks if isinstance(hook.code, Playbook | TaskFile)]
        self._concealer = Concealer(project, given)
        self._fingerprints, self._operations = fingerprints, operations

    def problems(self, problems: Iterable[Problem], rules: Mapping[str, Rule]) -> tuple[Problem, ...]:
        """Of the ways to one fault, a report shows the shortest."""
        shortest: dict[object, Problem] = {}
        for problem in sorted(problems, key=lambda each: len(each.via)):
            shortest.setdefault((problem.span, problem.rule, problem.message, problem.severity, problem.stage), problem)
        return tuple(self._sealed(problem, rules.get(problem.rule)) for problem in shortest.values())

    def causes(self, offences: Iterable[Offence]) -> Causes:
        causes = Causes()
        for offence in offences:
            self._note(offence, causes.at(key_of(offence.problem)))
        return causes

    def leaves_a_secret(self, offences: Iterable[Offence]) -> bool:
        """A fingerprint is one digest of the deeds of all bundles, so those have to stay as they are."""
        effects = (each.effect for each in offences if is_forbidden(each.problem.rule))
        return any(self._concealer.effect(effect).change.name != effect.change.name for effect in effects)

    def searched_for_a_secret(self, reads: Reads, problems: Iterable[Problem]) -> bool:
        """A search is made again to check a stored result, so its word has to stay as it is."""
        return self._concealer.masks_any({word for word, _, _ in reads.searched}, problems)

    def _sealed(self, problem: Problem, rule: Rule | None) -> Problem:
        recorded = self._operations.fault(problem) if self._operations else ""
        seal = Seal(digest(problem.message), self._fingerprints.identity_by_message(problem), recorded)
        return replace(self._concealer.fault(problem, rule), seal=seal)

    def _note(self, offence: Offence, cause: Cause) -> None:
        problem, hook, effect = offence
        if is_forbidden(problem.rule):
            change = effect.change
            cause.deeds.add(f"{change.verb} {change.resource} {change.name}{' later' * effect.deferred}")
        if not self._operations:
            return
        origin = hook.code.path if isinstance(hook.code, Playbook | Role | TaskFile) else hook.span.path
        runners = tuple(span for span in effect.runners if span != hook.span)
        deed = self._operations.deed(effect)
        for trail in (self._concealer.trail(effect.span, each) for each in _trails(effect.via)):
            cause.ways.append(Way(origin, hook.stage, trail, runners, effect.span, effect.certain, deed))
            for hop in trail[len(hook.via) :] if is_forbidden(problem.rule) else ():
                cause.triggers.setdefault(hop.span, trail)


def _trails(via: Trail) -> Iterator[Trail]:
    yield via
    for index, hop in enumerate(via):
        for other in hop.others if isinstance(hop, Notification) else ():
            yield from ((*trail, *via[index + 1 :]) for trail in _trails(other))
