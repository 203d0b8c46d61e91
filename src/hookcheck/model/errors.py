"""Failures that are explained to the user instead of shown as a traceback."""

from collections.abc import Iterable


class HookcheckError(Exception):
    """A cause and what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause


class UsageError(HookcheckError):
    """The command line or the configuration is wrong."""


class PluginError(HookcheckError):
    """A plugin, built in or not, could not be loaded or raised."""

    kind = "internal failure"  # What reports call it.


class CrashError(PluginError):
    """Code raised what nobody expected, so a traceback would help."""


class LinterError(PluginError):
    """Another linter that was asked for is missing, or gave no result."""

    kind = "linter failure"


class RuntimeUnavailableError(HookcheckError):
    """This machine cannot provide the node or cluster that a run needs."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for, ignoring letter case."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7)
    return by_lower[matches[0]] if matches else None
