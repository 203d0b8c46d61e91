"""Notifications that the calling play cannot answer."""

from collections.abc import Iterator, Sequence

from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import located


def handler_problems(firing: Firing, everything: Sequence[Firing]) -> Iterator[Problem]:
    # A role that a hook includes adds its handlers to the play.
    outlines = [other.outline for other in everything if set(other.plays) & set(firing.plays)]
    known = {name for outline in outlines for handler in outline.handlers for name in handler.answers_to}
    known |= {name for play in firing.plays for name in play.handlers}
    actions = [task.action for outline in outlines if not outline.complete for task in outline.tasks if task.action]
    may_be_unseen = any(action.module.endswith("_role") for action in actions) or any("{{" in name for name in known)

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
