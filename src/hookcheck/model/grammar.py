"""How a plugin says what a shell command or an Ansible module does.

A grammar is a pure function from one call to its outcomes. Any string that it is given may contain holes. Strings
that it passes on untouched keep their source positions.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from hookcheck.model.effect import Change, Guard
from hookcheck.model.holes import is_known

_TRUE = frozenset({"y", "yes", "on", "1", "1.0", "true", "t"})


@dataclass(frozen=True, slots=True)
class Command:
    """One simple command, after expansion. Redirections are the interpreter's business."""

    name: str  # Without its directory.
    args: tuple[str, ...]
    stdin: str | None = None  # None: nothing is piped or redirected in.


@dataclass(frozen=True, slots=True)
class ModuleCall:
    """One Ansible task, after templating. A value that is not known is a string with a hole."""

    name: str  # The short name.
    args: Mapping[str, object]


def as_flag(word: str) -> bool | None:
    """As an Ansible module reads a boolean argument. None if it is not known."""
    return word.strip().lower() in _TRUE if is_known(word) else None


@dataclass(frozen=True, slots=True)
class RunCommand:
    """Runs another command, with the same standard input and output unless it is deferred."""

    argv: tuple[str, ...]
    deferred: bool = False
    environment: tuple[str, ...] = ()  # Each as `NAME=value`.


@dataclass(frozen=True, slots=True)
class RunScript:
    """Hands text to a new shell."""

    text: str
    shell: str = "sh"
    arguments: tuple[str, ...] = ()  # From `$1` on.
    deferred: bool = False


@dataclass(frozen=True, slots=True)
class RunFile:
    """Hands a file to a new shell."""

    path: str
    shell: str = "sh"
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Copy:
    """Gives `destination`, a file on the node, the content of `source`, another one."""

    source: str
    destination: str


@dataclass(frozen=True, slots=True)
class Feed:
    """Runs a command on a file's content, as its standard input. If that is not known, `otherwise` happens."""

    path: str
    argv: tuple[str, ...]
    otherwise: tuple[Change, ...]


@dataclass(frozen=True, slots=True)
class Output:
    """What the command prints. Without one, its output is a hole that was read from the machine."""

    text: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the exit status says. Without one, a failure counts as a probe that found something to put right."""

    succeeds: bool | None = None
    on_success: tuple[Guard, ...] = ()
    on_failure: tuple[Guard, ...] = ()


Outcome = Change | RunCommand | RunScript | RunFile | Copy | Feed | Output | Verdict
CommandGrammar = Callable[[Command], Iterable[Outcome]]
ModuleGrammar = Callable[[ModuleCall], Iterable[Outcome]]
