"""Picks the one bundle, case or target that an author's own test means."""

from collections.abc import Mapping
from typing import TypeVar

from hookcheck.model.errors import UsageError

T = TypeVar("T")


def pick(noun: str, known: Mapping[str, T], wanted: str | None, default: str | None = None) -> T:
    """What is wanted; or else the default, if it exists, or the only one."""
    if wanted is None and len(known) == 1:
        return next(iter(known.values()))
    name = default if wanted is None else wanted
    if name is not None and name in known:
        return known[name]
    if not known:
        raise UsageError(f"there is no {noun} to run", "`hookcheck plan` shows what would run.")
    raise UsageError(
        f"there is more than one {noun}" if wanted is None else f"there is no {noun} {wanted!r} to run",
        f'Name one with @pytest.mark.hookcheck_host({noun}="..."): {", ".join(known)}',
    )
