"""The effect: what a step does to a machine or a cluster, however it was spelt and however it was seen."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from hookcheck.model.source import Hop, Span


class Resource(StrEnum):
    """What is acted on. The comment says what `Change.name` holds."""

    UNIT = auto()  # A systemd unit or init script, as written.
    PROCESS = auto()  # A process name, or the pattern that selects it.
    FILE = auto()  # A path: of a file, a directory or a device.
    MACHINE = auto()  # Nothing.
    NETWORK = auto()  # What changes, in words: "a route".
    FIREWALL = auto()  # What changes, in words: "iptables rules".
    DISK = auto()  # What changes, in words: "a partition table".
    NODE_LABELS = auto()  # Whose labels, in words: "Kubernetes node labels".
    MKE = auto()  # What changes, in words: "the MKE configuration".
    ACCOUNT = auto()  # A user or group name.
    PACKAGE = auto()  # A package name.
    OBJECT = auto()  # Something kept by a daemon or a cluster, as `kind/name`.
    CODE = auto()  # Code that was run but could not be analysed, in words: "the Python script x.py".


class Verb(StrEnum):
    START = auto()
    STOP = auto()
    RESTART = auto()
    RELOAD = auto()
    KILL = auto()
    ENABLE = auto()
    DISABLE = auto()
    MASK = auto()
    REBOOT = auto()  # Powering off and halting too.
    CREATE = auto()  # Makes it exist. For a file: a directory, a link, or a touch.
    WRITE = auto()  # Replaces a file's whole content.
    APPEND = auto()
    EDIT = auto()  # Changes part of a file's content.
    DELETE = auto()
    CHANGE = auto()  # Anything else. For a file: its mode or owner.
    RUN = auto()


@dataclass(frozen=True, slots=True)
class Hazard:
    """What goes wrong if a change is made a second time, unless something guards it."""

    reason: str  # Completes "a second run ...".
    fails: bool = False  # The second run exits non-zero, as opposed to leaving another state.
    certain: bool = True


@dataclass(frozen=True, slots=True)
class Variant:
    """The text that one way through a template gives."""

    text: str
    conditions: tuple[str, ...] = ()  # What leads there, in words: "`mirrors` is empty".
    is_doubtful: bool = False  # Its branches may exclude each other.
    uses_defaults: bool = False  # It rests on values that a deployer may replace.
    is_untried: bool = False  # It stands for all the branches that were not rendered.


@dataclass(frozen=True, slots=True)
class Change:
    """What a command or module does, apart from where and when. Strings may contain holes."""

    verb: Verb
    resource: Resource
    name: str = ""
    content: str | None = None  # What is written, appended or inserted, if that is known.
    hazard: Hazard | None = None
    removes: str = ""  # For an edit that deletes lines: a Python regular expression for them, if one is known.
    # The fields or rules that it touches within what `name` names, as paths. One that ends in `/*` has all below it.
    parts: tuple[str, ...] = ()
    # `content` shows all branches of a template at once. These show one each, if the file has a syntax that lint knows.
    variants: tuple[Variant, ...] = field(
        default=(), compare=False, repr=False, kw_only=True, metadata={"internal": True}
    )


class Test(Enum):
    """What a guard has found out about the machine when it lets a step run."""

    __test__ = False

    MISSING = auto()  # The path does not exist.
    EXISTS = auto()
    NO_MATCH = auto()  # The file has no line that matches the pattern.
    PROBE = auto()  # Something else that the step may well put right.
    CHANGED = auto()  # An earlier step has just changed something.


@dataclass(frozen=True, slots=True)
class Guard:
    """A condition on the machine's state, which may keep a step from running twice."""

    test: Test
    path: str = ""
    pattern: str = ""  # A Python regular expression.
    of: Resource | None = None  # What a probe looks at, if that is known. For a file, `path` names it.
    found: bool | None = None  # Whether the probe listed something or nothing, if the test tells.


@dataclass(frozen=True, slots=True)
class Effect:
    """A change, with the place that makes it and the conditions under which it does."""

    change: Change
    span: Span
    via: tuple[Hop, ...] = ()
    stage: str = ""
    certain: bool = True  # False behind a condition that may be false.
    guards: tuple[Guard, ...] = ()
    tolerated: bool = False  # A failure here does not fail the run.
    deferred: bool = False  # Planted to run later: by cron, a unit, `at`.
    assumption: str = ""  # What was guessed to arrive at this effect.
    # The command's words or the module's arguments, with their values. They may hold secrets.
    operands: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True, metadata={"internal": True})
    # The steps that run the scripts around it. A script that is kept in a variable is far from its task.
    runners: tuple[Span, ...] = field(default=(), compare=False, repr=False, kw_only=True, metadata={"internal": True})


@dataclass(frozen=True, slots=True)
class SwitchedOff:
    """An effect that does not happen, only because of the values that some variables are given."""

    effect: Effect
    variables: tuple[str, ...]
