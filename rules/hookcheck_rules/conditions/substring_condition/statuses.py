"""Statuses whose name is a part of their opposite."""

import re

# A word, its opposite, and the commands or fields that give either.
_STATUSES = (
    ("active", "inactive", r"is-active|ActiveState|\b(?:systemctl|ufw|service)\b.*\bstatus\b|\bservices\b.*\.stat"),
    ("Ready", "NotReady", r"(?i:kubectl|\boc\b).*\bget\b.*\b(?:nodes?|no)\b(?!.*(?:json|yaml|template|columns))"),
    ("healthy", "unhealthy", r"(?i:health)|\b(?:docker|podman|nerdctl) ps"),
    ("Healthy", "Unhealthy", r"\bget (?:cs|componentstatus)"),
    ("running", "not running", r"firewall-cmd.*--state|/init\.d/.* status"),
    ("installed", "not installed", r"\brpm (?:-q|--query) "),
    ("connected", "disconnected", r"\bnmcli\b"),
)
WORDS = frozenset(word for word, _, _ in _STATUSES)


def opposite(word: str, source: str, around: str, *, ignores_case: bool = False) -> str | None:
    """What else `source` may give that holds `word`. None if the code `around` allows for that."""
    for status, longer, gives in _STATUSES:
        is_same = word.lower() == status.lower() if ignores_case else word == status
        if is_same and re.search(gives, source, re.DOTALL) and longer.lower() not in f"{source} {around}".lower():
            return longer
    return None


def message(word: str, longer: str) -> str:
    return f"`{word}` is also found in `{longer}`, so this search cannot tell the two apart"
