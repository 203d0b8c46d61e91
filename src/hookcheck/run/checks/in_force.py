"""Whether a change that apply made is still in force after a reset."""

from collections import Counter

from hookcheck.run.state import Difference, Entry, Kind
from hookcheck.run.volatile import any_of

REBOOT_REQUESTS = any_of(("/run/reboot-required*", "/run/day2/reboot-required", "/run/lcm/reboot-required"))
_BACKUPS = any_of(
    ("*~", "*.bak", "*.bak[.-]*", "*.backup", "*.backup[.-]*", "*.old", "*.orig", "*.dpkg-*", "/var/backups/*")
)


def is_exempt(left: Difference) -> bool:
    """Whether this difference from a fresh node is of a kind that never counts."""
    _, kind, name = left.subject
    if kind is Kind.PACKAGE:
        return left.after is not None and left.after.facts["status"].endswith(" installed")
    if kind is not Kind.FILE or left.after is None:
        return False
    # A new directory is either empty or answered for by the files in it.
    is_new_directory = left.before is None and left.after.facts["type"] == "directory"
    return is_new_directory or left.after.packaged or bool(REBOOT_REQUESTS.fullmatch(name) or _BACKUPS.fullmatch(name))


def survives(applied: Difference, now: Entry | None) -> bool:
    """Whether any part of `applied` is still to be seen in `now`."""
    fresh, changed = applied.before, applied.after
    if changed is None or now is None:
        # What apply deleted is still gone, or what it made or edited is.
        return changed is None and now is None
    if fresh is None:
        return _content_survives("", changed, now)
    return any(
        _content_survives(fresh.text, changed, now) if key == "content" else _fact_survives(key, fresh, changed, now)
        for key, value in changed.facts.items()
        if fresh.facts.get(key) != value
    )


def _fact_survives(key: str, fresh: Entry, changed: Entry, now: Entry) -> bool:
    if key == "members":
        were, became, are = (set(entry.facts.get(key, "").split(",")) - {""} for entry in (fresh, changed, now))
        return bool((became - were) & are or (were - became) - are)
    return now.facts.get(key) == changed.facts[key]


def _content_survives(fresh: str | None, changed: Entry, now: Entry) -> bool:
    """A text that the reset rewrote is judged line by line. Anything else that is still there survives."""
    if fresh is None or changed.text is None or now.text is None or now.text == changed.text:
        return True
    were, became, are = map(_settings, (fresh, changed.text, now.text))
    return bool((became - were) & (are - were) or (were - became) & (were - are))


def _settings(text: str) -> Counter[str]:
    lines = (line.strip() for line in text.splitlines())
    return Counter(line for line in lines if line and not line.startswith(("#", ";")))
