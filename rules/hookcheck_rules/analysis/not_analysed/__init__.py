from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Activity, Change, Effect, Hole, Manifest, Problem, Resource, Span, Verb, fill, is_known
from hookcheck_rules.places import WRITES, matches, node_path
from hookcheck_rules.protected import CLUSTER_DAEMONS, ENGINE_SETTINGS, FIREWALL_DAEMONS, NETWORK_DAEMONS, SYSRQ_TRIGGER
from hookcheck_rules.units import INTERRUPTIONS, Daemons
from hookcheck_rules.wording import by_place, listed, problem_at, verb_of

_OWN_SCRIPT = Hole.UNKNOWN.named("0")
_IN_A_POD = "Review it by hand, or write the commands in the manifest. No run watches what a Pod does to its node."


def check(activity: Activity) -> Iterator[Problem]:
    daemons = (CLUSTER_DAEMONS.plus(activity.protected.units), NETWORK_DAEMONS, FIREWALL_DAEMONS)
    gaps = {effect.change: gap for effect in activity.effects if (gap := _gap(effect.change, daemons))}
    # A copy is first recorded without its content, and again with it if the source can be read.
    filled = {(effect.span, effect.change.name) for effect in activity.effects if effect.change.content is not None}
    unseen = (effect for effect in activity.effects if effect.change in gaps and not _is_superseded(effect, filled))
    for effects in by_place(unseen):
        message = f"could not analyse {listed(gaps[each.change] for each in effects)}"
        problem = problem_at("not-analysed", message, effects)
        yield replace(problem, remedy=_IN_A_POD) if isinstance(activity.hook.code, Manifest) else problem


def _is_superseded(effect: Effect, filled: set[tuple[Span, str]]) -> bool:
    return effect.change.content is None and (effect.span, effect.change.name) in filled


def _called(kind: str, name: str) -> str:
    """What a command printed has no name that the author would recognise."""
    return f"the computed {kind}" if Hole.PROBED.within(name) else f"the {kind} `{name}`"


def _gap(change: Change, daemons: tuple[Daemons, ...]) -> str | None:
    """What is not known about `change`, if that could hide a forbidden operation."""
    if change.resource is Resource.CODE:
        return change.name
    if change.verb in INTERRUPTIONS:
        undecided = any(each.may_be_hit_by(change) for each in daemons)
        if undecided and not any(each.hit_by(change) for each in daemons):
            return f"{_called(change.resource, change.name)} that it {verb_of(change)}"
    elif (change.verb in WRITES or change.verb is Verb.DELETE) and (path := node_path(change)):
        could_be_anywhere = not is_known(change.name) and fill(change.name, "").strip("/*") in ("", "dev")
        # A name with the time or a random part in it is no configuration file.
        if could_be_anywhere and not Hole.VOLATILE.within(change.name) and change.name != _OWN_SCRIPT:
            return f"{_called('path', change.name)} that it {verb_of(change)}"
        if path == SYSRQ_TRIGGER and (change.content is None or not is_known(change.content)):
            return f"the key that it writes to {SYSRQ_TRIGGER}"
        is_blank = change.content is None or (not is_known(change.content) and not fill(change.content, "").strip())
        if change.verb is Verb.WRITE and is_blank and matches(path, ENGINE_SETTINGS):
            return f"what it writes to {change.name}, which may hold engine labels"
    return None
