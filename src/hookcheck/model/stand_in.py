"""Something that a node only simulates, and the signs that a step has touched it."""

from collections.abc import Iterable
from typing import Self

USE_LOG = "/run/hookcheck/used"  # A stand-in program appends its `mark` to this file, as a line of its own.
KERNEL_SETTINGS = "kernel-settings"  # The mark of a stand-in kernel, whose settings are judged after each step.


class StandIn(str):
    """A phrase for the report, which any one of its signs puts down to a round.

    It is a `str`, as a driver may give plain phrases. Those have no signs, and count as the node's general conditions.

    - `subjects` are globs over `KIND:NAME` of what a round changed, such as `file:/boot/*` or `sysctl:vm.*`.
    - `mark` is the line that its program appends to `USE_LOG`.
    - `words` is a regular expression for what is only read. It is sought in the source of the steps that ran.

    One that is `general` can be touched without a sign, so it also stays among the general conditions.
    """

    subjects: tuple[str, ...]
    mark: str
    words: str
    general: bool

    def __new__(
        cls, phrase: str, *, subjects: Iterable[str] = (), mark: str = "", words: str = "", general: bool = False
    ) -> Self:
        self = super().__new__(cls, phrase)
        self.subjects, self.mark, self.words, self.general = tuple(subjects), mark, words, general
        return self


def conditions(stand_ins: Iterable[str]) -> tuple[str, ...]:
    """Those of which it cannot be told that a step left them alone."""
    return tuple(each for each in stand_ins if not isinstance(each, StandIn) or each.general)


def marking(mark: str) -> str:
    """The line of shell with which a stand-in program records its use. It never fails."""
    return f"{{ mkdir -p {USE_LOG.rpartition('/')[0]} && echo {mark} >>{USE_LOG}; }} 2>/dev/null || true"
