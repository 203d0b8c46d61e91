"""From a hook's code to its effects."""

import gc
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hookcheck.effects.calls import CommandCall, TaskCall
from hookcheck.effects.execution import Execution
from hookcheck.effects.focus import Focus
from hookcheck.effects.manifests import ClusterExecution, apply_manifest
from hookcheck.effects.record import Grammars, OutOfStepsError, Record, Site
from hookcheck.effects.repeat import weigh
from hookcheck.effects.scripts import FileUse, ScriptRun
from hookcheck.kubernetes import Validator
from hookcheck.model import limits
from hookcheck.model.bundle import Hook, Manifest, Playbook, Program, Role, ShellScript
from hookcheck.model.effect import Effect, SwitchedOff
from hookcheck.model.finding import Problem
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.holes import sole_hole
from hookcheck.model.source import Hop, Span
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.reads import Reads
from hookcheck.syntax.refusals import ansible_refusals

if TYPE_CHECKING:
    from hookcheck.kubernetes.custom import Definition

_IMPORTS = {"import_playbook", "ansible.builtin.import_playbook"}
_KEPT_ROLES = 4  # Those that a partial lint names are asked for twice. To keep all would take much memory.


@dataclass(frozen=True, slots=True)
class Analysis:
    effects: tuple[Effect, ...]
    problems: tuple[Problem, ...]
    reached: frozenset[Span]  # The tasks and commands that can run.
    uses_kubernetes: bool = False  # One of them is a task with a Kubernetes module.
    uses_historic_module: bool = False  # A task names `kubernetes`, and the project has no such module.
    switched_off: tuple[SwitchedOff, ...] = ()
    calls: tuple[TaskCall, ...] = ()
    commands: tuple[CommandCall, ...] = ()
    script_runs: tuple[ScriptRun, ...] = ()
    file_uses: tuple[FileUse, ...] = ()

    def after(self, trail: tuple[Hop, ...]) -> "Analysis":
        if not trail:
            return self
        effects = tuple(replace(effect, via=trail + effect.via) for effect in self.effects)
        problems = tuple(replace(problem, via=trail + problem.via) for problem in self.problems)
        off = (replace(each, effect=replace(each.effect, via=trail + each.effect.via)) for each in self.switched_off)
        calls = tuple(replace(call, via=trail + call.via) for call in self.calls)
        commands = tuple(replace(command, via=trail + command.via) for command in self.commands)
        runs = tuple(replace(run, via=trail + run.via) for run in self.script_runs)
        file_uses = tuple(replace(use, via=trail + use.via) for use in self.file_uses)
        return replace(
            self,
            script_runs=runs,
            file_uses=file_uses,
            effects=effects,
            problems=problems,
            switched_off=tuple(off),
            calls=calls,
            commands=commands,
        )


class _Walked(NamedTuple):
    analysis: Analysis
    reads: Reads
    applied: "tuple[Definition, ...]"  # `Validator.applied` after it.


class Analyser:
    def __init__(
        self,
        files: Files,
        commands: Mapping[str, CommandGrammar],
        modules: Mapping[str, ModuleGrammar],
        validator: Validator,
        focus: Focus | None = None,
    ) -> None:
        self._focus = focus
        self._files = files
        self._commands = Grammars(commands)
        self._modules = Grammars(modules)
        self._validator = validator
        self._carried: dict[type, object] = {}
        self._playbooks: dict[Hashable, _Walked] = {}
        self._roles: dict[Hashable, _Walked] = {}

    def begin_bundle(self) -> None:
        """A CustomResourceDefinition that a hook applies counts for the later hooks of its bundle, and no others."""
        self._validator.applied = ()

    def analyse(self, hook: Hook) -> Analysis:
        if isinstance(hook.code, Role):
            return self._walk_once(hook, hook, self._roles, has_room=len(self._roles) < _KEPT_ROLES)
        if not isinstance(hook.code, Playbook) or hook.code.variables or hook.code.reachable:
            return self._walk(hook)
        path, trail = self._behind_aliases(hook.code.path)
        direct = replace(hook, code=replace(hook.code, path=path), span=Span(path) if trail else hook.span, via=())
        return self._walk_once(direct, (path, hook.stage), self._playbooks).after((*hook.via, *trail))

    def _walk_once(
        self, hook: Hook, name: Hashable, kept: dict[Hashable, _Walked], *, has_room: bool = True
    ) -> Analysis:
        if walked := kept.get(key := (name, self._validator.applied)):
            self._files.rely_on(walked.reads)
            self._validator.applied = walked.applied
            return walked.analysis
        with self._files.recording() as reads:
            analysis = self._walk(hook)
        if has_room:
            kept[key] = _Walked(analysis, reads, self._validator.applied)
        return analysis

    def _behind_aliases(self, path: Path) -> tuple[Path, tuple[Hop, ...]]:
        """Large projects give a playbook several names, each a file that only imports it."""
        trail: tuple[Hop, ...] = ()
        while len(trail) < limits.INCLUDE_DEPTH and (alias := self._sole_import(path)):
            path, trail = alias[0], (*trail, Hop(alias[1], f"imports {alias[0].name}"))
        return path, trail

    def _sole_import(self, path: Path) -> tuple[Path, Span] | None:
        try:
            plays = self._files.yaml(path)
        except ParseError:
            return None
        if any(ansible_refusals(self._files.text(path))):
            return None  # Its own walk reports that.
        match plays:
            case [Map() as play] if len(keys := play.keys() - {"name"}) == 1 and keys <= _IMPORTS:
                found = self._files.first_file([path.parent / str(play[keys.pop()])])
                return (found, play.span) if found and found != path else None
        return None

    def _walk(self, hook: Hook) -> Analysis:
        record = Record(
            self._files, self._commands, self._modules, self._validator, hook.stage, self._carried, self._focus
        )
        site = Site(hook.span, hook.via, directories=(hook.span.path.parent,))
        try:
            with _rare_collections():
                _enter(hook, ClusterExecution(record), site)
        except ParseError as error:
            record.unparsed(error, site)
        except (limits.LimitError, OutOfStepsError) as error:
            record.past_limit(limits.LimitError(str(error)), site)
        except RecursionError:
            record.past_limit(limits.LimitError(f"it nests deeper than the limit of {limits.NESTING} levels"), site)
        return Analysis(
            weigh(record.effects),
            tuple(dict.fromkeys(record.problems)),
            frozenset(record.reached),
            record.uses_kubernetes,
            record.uses_historic_module,
            tuple(record.switched_off),
            tuple(record.calls),
            tuple(record.command_calls),
            tuple(record.script_runs),
            tuple(record.file_uses),
        )


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A walk makes many small objects and few cycles, so the usual pace costs a tenth of its time for nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _enter(hook: Hook, execution: Execution, site: Site) -> None:
    execution.uses.starts_in_project = isinstance(hook.code, ShellScript | Program)
    if isinstance(hook.code, ShellScript | Program):  # Only a plain script is started by who knows what.
        execution.uses.has_open_environment = isinstance(hook.code, ShellScript) and hook.code.arguments is None
    if isinstance(hook.code, ShellScript):
        execution.script(hook.code.text, hook.code.shell, hook.code.arguments, site)
    elif isinstance(hook.code, Manifest):
        apply_manifest(hook.code, execution.record, site)
    elif isinstance(hook.code, Program):
        _run(hook.code, execution, site)
    else:
        from hookcheck.effects.ansible import enter  # Loads Jinja.

        enter(hook.code, execution, site)
    execution.note_written_scripts()


def _named_root(program: Program) -> tuple[Path, ...]:
    """What `$ROOT` stood for in `$ROOT/hooks/a.sh`. The script inherits the variable, and names its helpers with it."""
    root, *rest = program.argv[0].split("/") if program.argv else ("",)
    if program.script and rest and sole_hole(root) and program.script.parts[-len(rest) :] == tuple(rest):
        return (program.script.parents[len(rest) - 1],)
    return ()


def _run(program: Program, execution: Execution, site: Site) -> None:
    execution.uses.roots = dict(program.roots)
    site = site._replace(directories=(*site.directories, *execution.uses.roots.values()))
    if program.script:
        inside = site.through(f"runs {program.script.name}")
        inside = inside._replace(directories=(program.script.parent, *site.directories, *_named_root(program)))
        for root in _named_root(program):
            execution.uses.roots[str(sole_hole(program.argv[0].partition("/")[0]))] = root
        execution.script(execution.record.files.text(program.script), None, program.argv[1:], inside)
    elif program.argv:
        execution.record.reached.add(site.span)
        execution.command(program.argv, site)
