"""What happened when one case was run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

from hookcheck.harness.state import Difference
from hookcheck.harness.stops import Stop
from hookcheck.model.bundle import Hook, Step
from hookcheck.model.effect import Effect, Resource, Verb
from hookcheck.model.node import Completed
from hookcheck.model.source import Span

_INTERNAL = {"internal": True}  # Not for plugins.
_FILE_CLOCK_LAG = 0.005  # The kernel stamps files with the time of its last tick.


class Status(StrEnum):
    OK = auto()
    CHANGED = auto()  # As the task reports it. Only the node's state says whether that is true.
    SKIPPED = auto()
    FAILED = auto()
    IGNORED = auto()  # Failed, and the author said that it may.
    UNFINISHED = auto()


@dataclass(frozen=True, slots=True)
class TaskRun:
    name: str
    span: Span  # In the author's tree.
    status: Status
    detail: str = ""
    preparatory: bool = False  # It only gathers facts, or leads to other tasks.
    started: float = 0  # On the node's monotonic clock.
    seconds: float | None = None  # None if it did not end, or was not timed apart from its step.
    no_log: bool = False
    sealed: tuple[str, ...] = ()  # The files that it names, if it is `no_log`.
    may_reboot: bool = field(default=False, kw_only=True, metadata=_INTERNAL)  # Its command line has a reboot.

    def began_before(self, written: float) -> bool:
        """`written` is a file's time."""
        return self.status is not Status.SKIPPED and 0 < self.started <= written + _FILE_CLOCK_LAG

    def was_running(self, written: float) -> bool:
        return self.began_before(written) and (self.seconds is None or written <= self.started + self.seconds)


@dataclass(frozen=True, slots=True)
class CommandRun:
    """A command of a script that ran to its end, once or more."""

    number: int  # It tells the commands of one script apart.
    text: str  # The start of it, as written.
    span: Span
    passed_over: int = 0  # The status with which it failed, if the script went on without looking at that.


@dataclass(frozen=True, slots=True)
class Wait:
    """What came of a hook's success condition, and of the work behind it."""

    hook: Hook
    fault: str = ""  # Completes "the hook ...". Empty if the work ran and ended well.
    evidence: str = ""  # The conditions, events and logs of the objects at fault.


@dataclass(frozen=True, slots=True)
class NestedRun:
    """A hook that a step's own program ran and waited for, as helm does with a chart's."""

    hook: Hook
    failure: str = ""  # Completes "the hook ...". Empty if it succeeded.
    evidence: str = ""
    is_early: bool = False  # It came before the step's own work.


@dataclass(frozen=True, slots=True)
class StepRun:
    step: Step
    tasks: tuple[TaskRun, ...] = ()
    failure: str = ""  # Completes "the hook ...". Empty if it succeeded.
    stderr: str = ""
    stdout: str = ""  # Of a script.
    nested: tuple[NestedRun, ...] = field(default=(), kw_only=True)  # In the order in which they began.
    # The manifests that it made up and applied. A run cannot see into Pods, so `forbidden` judges these as lint does.
    rendered: tuple[Hook, ...] = field(default=(), kw_only=True, repr=False)
    # No code of the bundle ran on the node, so the node need not be read again.
    only_calls_cluster: bool = field(default=False, kw_only=True, repr=False)
    # What the node's watcher saw this step do.
    observed: tuple[Effect, ...] = field(default=(), metadata=_INTERNAL)
    # Those judged by the end of this step, which may be of earlier hooks.
    waits: tuple[Wait, ...] = field(default=(), metadata=_INTERNAL)
    started: float = field(default=0, metadata=_INTERNAL)  # On this machine's monotonic clock. 0: never started.
    seconds: float = field(default=0, metadata=_INTERNAL)
    commands: tuple[CommandRun, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)  # Of a script.
    unfollowed: str = field(default="", kw_only=True, metadata=_INTERNAL)  # Why a script's commands are not known.
    # What its tasks were given or gave under `no_log`.
    secrets: tuple[str, ...] = field(default=(), repr=False, metadata=_INTERNAL)
    # The allowed reboots that were carried out. Each has the `started` of the task that it came in or after.
    reboots: tuple[TaskRun, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)
    journal: str = field(default="", kw_only=True, metadata=_INTERNAL)  # Of the units that its failure names.
    cause: str = field(default="", kw_only=True, metadata=_INTERNAL)  # What the node lacks, if that is why it failed.
    is_slip: bool = field(default=False, kw_only=True, metadata=_INTERNAL)  # `cause` does not clear the hook.


def with_reboots(run: StepRun) -> list[TaskRun]:
    """The step's tasks and reboots, in order."""
    listed = list(run.tasks)
    for reboot in run.reboots:
        places = [index + 1 for index, task in enumerate(listed) if task.started == reboot.started]
        listed.insert(max(places, default=len(listed)), reboot)
    return listed


class Purpose(StrEnum):
    APPLY = auto()
    REPEAT = auto()
    REMOVE = auto()  # The platform's own uninstall. It is judged like an apply.
    RESET = auto()
    RESET_AGAIN = auto()
    REVERSE = auto()  # A round again on fresh nodes, with each tie reversed. Its changes are from the first time.
    REBOOT = auto()
    CONTROL = auto()  # A round again on fresh nodes, to see what differs between any two runs.
    EARLIER = auto()  # Another case's values or an earlier revision, as a node's past.
    TRANSITION = auto()  # The case's own values, after another's.
    UPGRADE = auto()  # The working tree's bundle, after an earlier revision.
    RECORD = auto()  # An apply on fresh nodes that pauses after each step, to see what that changed.
    INTERRUPT = auto()  # An apply on fresh nodes that is cut off.
    RESUME = auto()  # The same apply again, after it was cut off.
    EXTRA = auto()  # One that only a plugin's check asks for.


@dataclass(frozen=True, slots=True)
class Round:
    """One pass through a plan."""

    purpose: Purpose
    scenario: str = ""
    steps: tuple[StepRun, ...] = ()
    changes: tuple[Difference, ...] = ()  # Since the previous round.
    drift: tuple[Difference, ...] = ()  # Since the nodes were fresh.
    fault: str = ""  # Why the round could not be run, or not observed.
    label: str = field(default="", kw_only=True, metadata=_INTERNAL)  # What sets it apart from others of its purpose.
    lane: int = field(default=0, kw_only=True, metadata=_INTERNAL)  # Rounds on one set of nodes have one number.
    asker: str = field(default="", kw_only=True, metadata=_INTERNAL)  # The first check that asked for it.
    warnings: tuple[str, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)  # Of a reboot.
    # Of a recorded round, its steps. Of an interrupted one, the step after which it was stopped.
    stops: tuple[Stop, ...] = field(default=(), kw_only=True, repr=False, metadata=_INTERNAL)
    touched: tuple[str, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)  # Stand-ins.
    journal: str = field(default="", kw_only=True, repr=False, metadata=_INTERNAL)  # The end of what its nodes logged.

    @property
    def succeeded(self) -> bool:
        return not self.fault and not any(step.failure for step in self.steps)

    @property
    def tasks(self) -> tuple[TaskRun, ...]:
        return tuple(task for step in self.steps for task in step.tasks)


@dataclass(frozen=True, slots=True)
class Trace:
    rounds: tuple[Round, ...]
    answers: tuple[Mapping[str, Completed], ...] = ()  # One for each `Query` of a check, by the machine's name.
    examined: tuple[object, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)  # One for each `Examine`.
    stand_ins: tuple[str, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)
    derived_values: str = field(default="", kw_only=True, metadata=_INTERNAL)  # Which, if the case gave none.
    # Why forbidden operations may have gone unseen.
    unwatched: str = field(default="", kw_only=True, metadata=_INTERNAL)
    # Why some rounds that the check asked for could not be played.
    unplayed: str = field(default="", kw_only=True, metadata=_INTERNAL)
    # The commands that enter the nodes that were kept.
    kept: tuple[str, ...] = field(default=(), kw_only=True, metadata=_INTERNAL)
    # To be masked in whatever is told of this run.
    secrets: tuple[str, ...] = field(default=(), repr=False, kw_only=True, metadata=_INTERNAL)

    def of(self, purpose: Purpose) -> tuple[Round, ...]:
        return tuple(round_ for round_ in self.rounds if round_.purpose is purpose)


def reboots_in(run: StepRun) -> tuple[Effect, ...]:
    return tuple(effect for effect in run.observed if effect.change.verb is Verb.REBOOT)


def changed_nothing(rounds: Sequence[Round]) -> bool:
    """Whether hooks ran and succeeded, and left the state as it was without so much as restarting a unit."""
    runs = [run for round_ in rounds for run in round_.steps]
    is_still = all(round_.succeeded and not round_.changes for round_ in rounds)
    return (
        bool(runs) and is_still and all(each.change.resource is Resource.FILE for run in runs for each in run.observed)
    )
