"""The plan of a bundle that has one hook."""

from hookcheck.model.bundle import Hook, Plan, Step

APPLY = "apply"


def applied(hook: Hook) -> tuple[Plan, ...]:
    """The plans of a bundle whose one hook is simply run."""
    return (Plan(APPLY, (Step(hook.name, hook),)),)
