"""Notifications that the calling play cannot answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.playbooks import Play
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import located


class Answerable(NamedTuple):
    known: set[str]
    may_be_unseen: bool


def answerable(plays: Sequence[Play], everything: Sequence[Firing]) -> Answerable:
    """The handlers of these plays. A role that a hook includes adds its own."""
    outlines = [other.outline for other in everything if any(other.stage in play.stages for play in plays)]
    known = {name for outline in outlines for handler in outline.handlers for name in handler.answers_to}
    known |= {name for play in plays for name in play.handlers}
    actions = [task.action for outline in outlines if not outline.complete for task in outline.tasks if task.action]
    has_role = any(action.module.endswith("_role") for action in actions)
    return Answerable(known, has_role or any("{{" in name for name in known))


def handler_problems(firing: Firing, handlers: Answerable) -> Iterator[Problem]:
    known, may_be_unseen = handlers
    for task in firing.outline.tasks:
        for name in task.notifies:
            if "{{" in name or name in known or name.partition(" : ")[2] in known:
                continue
            message = f"the play that calls `{firing.stage}` has no handler `{name}`, so the first change is fatal"
            remedy = f"Notify `{close}`, if that is what you meant." if (close := _same_words(name, known)) else ""
            is_doubtful = may_be_unseen or task.node.get("changed_when") is False
            span = located(name, task.span).span()
            yield firing.problem(
                "unknown-hook-handler", message, span, remedy, Severity.WARNING if is_doubtful else None
            )


def _same_words(name: str, known: set[str]) -> str | None:
    """`Restart chrony` is close to `Restart kubelet`, but is no slip for it."""
    close = nearest(name, known)
    return close if close and nearest(name.rpartition(" ")[2], close.split()) else None
