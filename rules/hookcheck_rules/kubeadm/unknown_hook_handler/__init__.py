from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hookcheck.api import Inspection, Problem, Severity, Text, nearest, replace_word
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.playbooks import UpstreamPlay
from hookcheck_rules.kubeadm.plugins_root import problem_in, root_of


class _Handlers(NamedTuple):
    known: set[str]
    may_be_unseen: bool


def inspect(inspection: Inspection) -> Iterator[Problem]:
    firings = root_of(inspection).firings
    plays = {firing.stage: firing.plays for firing in firings}
    handlers = {stage: _answerable(calling, firings) for stage, calling in plays.items()}
    for firing in firings:
        yield from _problems(firing, handlers[firing.stage])


def _answerable(plays: Sequence[UpstreamPlay], everything: Sequence[Firing]) -> _Handlers:
    """The handlers of these plays. A role that a hook includes adds its own."""
    outlines = [other.outline for other in everything if any(other.stage in play.stages for play in plays)]
    known = {name for outline in outlines for handler in outline.handlers for name in handler.answers_to}
    known |= {name for play in plays for name in play.handlers}
    actions = [task.action for outline in outlines if not outline.complete for task in outline.tasks if task.action]
    has_role = any(action.module.endswith("_role") for action in actions)
    return _Handlers(known, has_role or any("{{" in name for name in known))


def _problems(firing: Firing, handlers: _Handlers) -> Iterator[Problem]:
    known, may_be_unseen = handlers
    for task in firing.outline.tasks:
        for name in task.notifies:
            if "{{" in name or name in known or name.partition(" : ")[2] in known:
                continue
            message = f"the play that calls `{firing.stage}` has no handler `{name}`, so the first change is fatal"
            remedy = f"Notify `{close}`, if that is what you meant." if (close := _same_words(name, known)) else ""
            is_doubtful = may_be_unseen or task.node.get("changed_when") is False
            span = name.span() if isinstance(name, Text) else task.span
            severity = Severity.WARNING if is_doubtful else None
            problem = problem_in(firing, "unknown-hook-handler", message, span, remedy, severity)
            yield replace(problem, fixes=replace_word(name, name, close))


def _same_words(name: str, known: set[str]) -> str | None:
    """`Restart chrony` is close to `Restart kubelet`, but is no slip for it."""
    close = nearest(name, known)
    return close if close and nearest(name.rpartition(" ")[2], close.split()) else None
