"""The Ansible code of a bundle."""

from hookcheck.api import Hook, Inspection, Outline, Task, Variable


def outlines(inspection: Inspection) -> list[tuple[Hook, Outline]]:
    return [(hook, outline) for hook in inspection.bundle.hooks if (outline := inspection.outline(hook))]


def holders(outline: Outline) -> list[Task | Variable]:
    """All that has Jinja in it."""
    return [*outline.tasks, *outline.handlers, *outline.templated]
