"""The Ansible code of a bundle."""

from hookcheck.api import Hook, Inspection, Outline


def outlines(inspection: Inspection) -> list[tuple[Hook, Outline]]:
    return [(hook, outline) for hook in inspection.bundle.hooks if (outline := inspection.outline(hook))]
