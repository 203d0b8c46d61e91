"""A node's state, and the differences between two of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

_INTERNAL = {"internal": True}  # Not for plugins.
CLUSTER = "the cluster"  # The target of every object.
ABANDONED = "abandoned"  # A fact of an object that a controller made, and that nothing will remove.


class Kind(StrEnum):
    UNIT = auto()
    USER = auto()
    GROUP = auto()
    PACKAGE = auto()
    SYSCTL = auto()
    KERNEL_MODULE = "kernel module"
    SETTING = auto()  # A file under /sys.
    FILE = auto()
    OBJECT = auto()


# They last for one boot.
OF_THE_KERNEL = (Kind.SYSCTL, Kind.KERNEL_MODULE, Kind.SETTING)


class Subject(NamedTuple):
    """Something that has a state."""

    target: str
    kind: Kind
    name: str


@dataclass(frozen=True, slots=True)
class Entry:
    """The state of one subject. Two entries are the same state if their facts are equal."""

    facts: Mapping[str, str]
    text: str | None = None  # A text file's content, for diffs.
    packaged: bool = False  # A file that is as a newly installed package shipped it.
    # When a file, or the database of packages, last changed. On the node's monotonic clock.
    written: float = field(default=0, compare=False, metadata=_INTERNAL)
    # The text as it may be shown, if it holds a secret.
    masked: str | None = field(default=None, compare=False, metadata=_INTERNAL)
    # A `no_log` task wrote it, so none of its text is shown.
    sealed: bool = field(default=False, compare=False, metadata=_INTERNAL)
    # A kernel module that was loaded only because another needs it.
    implied: bool = field(default=False, compare=False, metadata=_INTERNAL)


@dataclass(frozen=True, slots=True)
class Difference:
    """None stands for a subject that does not exist."""

    subject: Subject
    before: Entry | None
    after: Entry | None


def is_installed(package: Entry | None) -> bool:
    return package is not None and package.facts["status"].endswith(" installed")


def members(group: Entry) -> set[str]:
    return set(group.facts.get("members", "").split(",")) - {""}


def is_held(package: Entry | None) -> bool:
    return package is not None and package.facts.get("status", "").startswith("hold ")
