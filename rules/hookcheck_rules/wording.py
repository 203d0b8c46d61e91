"""Turns the effects that a rule objects to into one problem for each place."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hookcheck.api import Activity, Change, Effect, Problem, Resource, Span, Verb, show

_MOST_NAMES = 6
_VERBS = {
    Verb.WRITE: "writes",
    Verb.APPEND: "appends to",
}


class Deed(NamedTuple):
    """What a step does, in words."""

    verb: str
    subject: str
    assumption: str = ""


def verb_of(change: Change) -> str:
    if change.resource is Resource.FILE and change.verb is Verb.CHANGE:
        return "changes the mode or owner of"
    return _VERBS.get(change.verb, f"{change.verb}s")


def deed_of(change: Change) -> Deed:
    return Deed(verb_of(change), show(change.name))


def listed(words: Iterable[str]) -> str:
    """`a, b and c`, each once."""
    unique = list(dict.fromkeys(words))
    if len(unique) > _MOST_NAMES:
        unique[_MOST_NAMES - 1 :] = [f"{len(unique) - _MOST_NAMES + 1} more"]
    return " and ".join(filter(None, (", ".join(unique[:-1]), unique[-1])))


def told(deeds: Sequence[Deed]) -> str:
    """`disables and stops docker and containerd`: verbs with the same subjects are said together."""
    subjects: dict[str, list[str]] = {}
    for deed in deeds:
        subjects.setdefault(deed.verb, []).append(deed.subject)
    verbs: dict[str, list[str]] = {}
    for verb, names in subjects.items():
        verbs.setdefault(listed(names), []).append(verb)
    return ", and ".join(f"{listed(each)} {names}" for names, each in verbs.items())


def by_place(effects: Iterable[Effect]) -> Iterable[list[Effect]]:
    places: dict[tuple[Span, str], list[Effect]] = {}
    for effect in effects:
        places.setdefault((effect.span, effect.stage), []).append(effect)
    return places.values()


def problem_at(rule: str, message: str, effects: Sequence[Effect], assumptions: Iterable[str] = ()) -> Problem:
    """A problem at the place of `effects`, by the shortest trail, with whatever was guessed on the way."""
    nearest = min(effects, key=lambda effect: len(effect.via))
    guesses = dict.fromkeys(filter(None, (*(effect.assumption for effect in effects), *assumptions)))
    remark = f" ({'; '.join(guesses)})" if guesses else ""
    return Problem(rule, show(message + remark), nearest.span, nearest.via, stage=nearest.stage, causes=tuple(effects))


def forbid(rule: str, activity: Activity, judge: Callable[[Change], Deed | None], why: str) -> Iterator[Problem]:
    """A problem wherever `judge` finds a deed. `why` follows the deeds and a comma."""
    deeds = {effect.change: deed for effect in activity.effects if (deed := judge(effect.change))}
    if not deeds:
        return
    for effects in by_place(effect for effect in activity.effects if effect.change in deeds):
        here = [deeds[effect.change] for effect in effects]
        when = " when it is run later" if all(effect.deferred for effect in effects) else ""
        yield problem_at(rule, f"{told(here)}{when}, {why}", effects, (deed.assumption for deed in here))
