"""What the analysis of one hook has found so far, and the circumstances of the step at hand."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from hookcheck.effects.calls import CommandCall, TaskCall
from hookcheck.effects.focus import Focus
from hookcheck.effects.scripts import FileUse, ScriptRun
from hookcheck.effects.worlds import World, explore
from hookcheck.kubernetes import Validator
from hookcheck.model import limits
from hookcheck.model.effect import Change, Effect, Guard, Resource, SwitchedOff, Verb
from hookcheck.model.finding import Problem
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.source import Hop, Span, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

T = TypeVar("T")


class Grammars(Generic[T]):
    """Grammars by name, or by a glob such as `mkfs.*`."""

    def __init__(self, table: Mapping[str, T]) -> None:
        self._table = table
        self._globs = [name for name in table if "*" in name]

    def get(self, name: str) -> T | None:
        if name in self._table:
            return self._table[name]
        return next((self._table[glob] for glob in self._globs if fnmatchcase(name, glob)), None)


class Site(NamedTuple):
    """Where a step is, how it was reached, and on what conditions."""

    span: Span
    via: tuple[Hop, ...] = ()
    certain: bool = True
    guards: tuple[Guard, ...] = ()
    tolerated: bool = False
    deferred: bool = False
    assumption: str = ""
    directories: tuple[Path, ...] = ()  # Where the files that it names may be in the project.
    depth: int = 0  # Of scripts, functions and wrappers.
    operands: tuple[str, ...] = ()
    runners: tuple[Span, ...] = ()

    def through(self, message: str, *, notifies: bool = False) -> Self:
        return self._replace(via=(*self.via, Hop(self.span, message, notifies=notifies)))

    def under(self, guards: tuple[Guard, ...], certain: bool = False) -> Self:
        if not guards:
            return self if certain or not self.certain else self._replace(certain=False)
        return self._replace(guards=tuple(dict.fromkeys(self.guards + guards)), certain=self.certain and certain)


@dataclass(slots=True)
class Record:
    files: Files
    commands: Grammars[CommandGrammar]
    modules: Grammars[ModuleGrammar]
    validator: Validator
    stage: str
    carried: dict[type, Any] = field(default_factory=dict)  # From one hook to the next.
    focus: Focus | None = None
    effects: list[Effect] = field(default_factory=list)
    switched_off: list[SwitchedOff] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    calls: list[TaskCall] = field(default_factory=list)
    command_calls: list[CommandCall] = field(default_factory=list)
    script_runs: list[ScriptRun] = field(default_factory=list)
    file_uses: list[FileUse] = field(default_factory=list)
    reached: set[Span] = field(default_factory=set)
    # What each file on the node may hold, and the step that put it there.
    written: dict[str, tuple[tuple[Text, ...], Span]] = field(default_factory=dict)
    steps: int = 0
    template_steps: int = 0
    includes: Counter[Path] = field(default_factory=Counter)
    uses_kubernetes: bool = False  # A task with a Kubernetes module was reached.
    uses_historic_module: bool = False  # A task names `kubernetes`, and the project has no such module.

    @property
    def progress(self) -> object:
        """The same before and after work that leaves no trace, and whose result may thus be used again."""
        return len(self.effects), len(self.problems), self.steps, self.validator.applied

    def add(self, change: Change, site: Site) -> None:
        self.effects.append(
            Effect(
                change,
                site.span,
                site.via,
                self.stage,
                site.certain,
                site.guards,
                site.tolerated,
                site.deferred,
                site.assumption,
                operands=site.operands,
                runners=site.runners,
            )
        )

    def called(self, name: str, args: tuple[str, ...], site: Site, stdin: str | None, cwd: str) -> None:
        circumstances = (site.certain, site.guards, site.tolerated, site.deferred, len(self.effects))
        self.command_calls.append(CommandCall(name, args, site.span, site.via, self.stage, stdin, cwd, *circumstances))

    def unseen(self, what: str, site: Site) -> None:
        self.add(Change(Verb.RUN, Resource.CODE, what), site)

    def problem(self, rule: str, message: str, site: Site) -> None:
        self.problems.append(Problem(rule, message, site.span, site.via, stage=self.stage))

    def unparsed(self, error: ParseError, site: Site) -> None:
        self.refused([error.as_problem()], site)

    def refused(self, problems: Iterable[Problem], site: Site) -> None:
        """Faults in how a file was saved, which show because `site` uses it."""
        self.problems += (replace(problem, via=site.via, stage=self.stage) for problem in problems)

    def past_limit(self, error: limits.LimitError, site: Site) -> None:
        self.problem("limit-exceeded", f"was not analysed: {error}", site)

    @contextmanager
    def aside(self, settings: tuple[str, ...]) -> Iterator[None]:
        """For code that `settings` switch off. Only its effects are kept, apart from the others."""
        effects, problems, calls = len(self.effects), len(self.problems), len(self.calls)
        commands = len(self.command_calls)
        runs, file_uses = len(self.script_runs), len(self.file_uses)
        kept = (self.reached, self.written, self.uses_kubernetes, self.uses_historic_module)
        self.reached, self.written = set(), dict(self.written)
        try:
            yield
        finally:
            self.switched_off += (SwitchedOff(effect, settings) for effect in self.effects[effects:])
            del self.effects[effects:], self.problems[problems:], self.calls[calls:], self.command_calls[commands:]
            del self.script_runs[runs:], self.file_uses[file_uses:]
            self.reached, self.written, self.uses_kubernetes, self.uses_historic_module = kept

    def spend(self) -> None:
        self.steps += 1
        if self.steps > limits.ANALYSIS_STEPS:
            raise OutOfStepsError(f"it takes more than the limit of {limits.ANALYSIS_STEPS:,} steps")

    def spend_on_templates(self, steps: int) -> None:
        self.template_steps += steps
        if self.template_steps > limits.HOOK_TEMPLATE_STEPS:
            raise OutOfStepsError(f"its templates take more than the limit of {limits.HOOK_TEMPLATE_STEPS:,} steps")

    def spend_on_include(self, path: Path) -> None:
        self.includes[path] += 1
        if self.includes[path] > limits.INCLUDES:
            raise OutOfStepsError(f"it includes {path.name} more than the limit of {limits.INCLUDES:,} times")

    def explore(self, evaluate: Callable[[World], T], site: Site, combinations: int = 0) -> list[T]:
        return explore(evaluate, lambda: self.overflowed(site), combinations)

    def untried_combinations(self, site: Site) -> None:
        self.unseen(f"some combinations of values, as more than {limits.COMBINATIONS} are possible here", site)

    def overflowed(self, site: Site) -> None:
        self.unseen(f"the values beyond the first {limits.POSSIBLE_VALUES} that are possible here", site)

    def lasting(self, kind: type[T]) -> T:
        """The one `kind` that all hooks of this run share."""
        if kind not in self.carried:
            self.carried[kind] = kind()
        found: T = self.carried[kind]
        return found


class OutOfStepsError(Exception):
    """Ends the analysis of a whole hook, where a `LimitError` ends that of one step."""
