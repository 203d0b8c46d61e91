"""The findings which say that some code was not analysed."""

from hookcheck.model.effect import Change, Resource
from hookcheck.model.finding import Finding, Problem
from hookcheck.model.holes import is_known, show

SWITCHED_OFF = "switched-off"
# Topics of findings about a file that was not read, under rules that also have other uses.
ENCRYPTED = "a file that Ansible Vault encrypts"
UNDECODED = "a file in an encoding that cannot be told"

STEP_RULES = frozenset({"not-analysed", "limit-exceeded", "missing-include", SWITCHED_OFF})
_FILE_RULES = frozenset(
    {"syntax-error", "unreadable-file", "limit-exceeded", "missing-playbook", "invalid-chart", "broken-template"}
)
GAP_RULES = STEP_RULES | _FILE_RULES


def leaves_file_unread(fault: Problem | Finding) -> bool:
    """Whether a file, or the rest of one, was not analysed. How many steps it has is then not known."""
    return fault.rule in _FILE_RULES or ENCRYPTED in fault.topics or UNDECODED in fault.topics


def is_gap(fault: Problem | Finding) -> bool:
    return fault.rule in STEP_RULES or leaves_file_unread(fault)


def topics_of(finding: Problem | Finding) -> tuple[str, ...]:
    """What it may have in common with others. Empty if only its message says."""
    if finding.topics or finding.rule != "not-analysed":
        return finding.topics
    return tuple(dict.fromkeys(_unknown_part(effect.change) for effect in finding.causes))


def _unknown_part(change: Change) -> str:
    if change.resource is Resource.CODE:
        return show(change.name)
    if change.resource is Resource.FILE:
        return f"what is written to {change.name}" if is_known(change.name) else "a path that is not known"
    return f"a {change.resource} whose name is not known"
