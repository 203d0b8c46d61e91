"""What the loaders have in common."""

from hookcheck.model.bundle import Hook, Plan, Step
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import ParseError

APPLY = "apply"


def applied(hook: Hook) -> tuple[Plan, ...]:
    """The plans of a bundle whose one hook is simply run."""
    return (Plan(APPLY, (Step(hook.name, hook),)),)


def unparsed(error: ParseError) -> Problem:
    return error.as_problem()
