"""One call of a module: from its arguments to its outcomes, and from those to effects."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran
from hookcheck.effects.ansible.scope import OMIT
from hookcheck.effects.ansible.search import find_files
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.values import Guards, Truth
from hookcheck.effects.record import Record, Site
from hookcheck.effects.shell.result import Streams
from hookcheck.model.effect import Change, Guard, Resource, Test, Verb
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.grammar import ModuleCall, Outcome, RunCommand, RunScript
from hookcheck.model.holes import Hole, is_known, show
from hookcheck.model.source import Piece, SplicedText, Text, located
from hookcheck.syntax.data import ParseError, listed
from hookcheck.syntax.tasks import COMMANDS, FREE_FORM, Action

_NEVER_CHANGE = frozenset({"debug", "assert", "fail", "stat", "slurp", "find", "setup", "ping", "wait_for", "pause"})
_DEFINITIONS = {"template": "templates", "src": "files", "file_reference": "files"}


@dataclass(frozen=True, slots=True)
class Call:
    """A task with its variables filled in, in one world."""

    outcomes: tuple[Outcome, ...] = ()
    script: tuple[Text, tuple[str, ...]] | None = None  # A file of the project, and its arguments.
    streams: Streams = Streams()  # noqa: RUF009
    guards: Guards = ()
    changed: Truth = MAY_CHANGE
    examined: str = ""


class Arguments(Mapping[str, object]):
    """Templated only when they are read, as most have no bearing on what a task does."""

    def __init__(self, action: Action, context: Context, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        written = {**context.module_defaults.get(action.module, {}), **action.args}
        self.deferred = {str(name): templated(value, context.scope) for name, value in written.items()}
        if FREE_FORM in written and action.module not in COMMANDS:
            whole = evaluator.force(self.deferred[FREE_FORM])
            self.deferred |= whole if isinstance(whole, dict) else {}

    def __getitem__(self, name: str) -> object:
        value = self._evaluator.data(self.deferred[name])
        return None if value == OMIT else value

    def __iter__(self) -> Iterator[str]:
        return iter(self.deferred)

    def __len__(self) -> int:
        return len(self.deferred)

    def text(self, *names: str) -> str:
        return next((self._evaluator.text(value) for name in names if (value := self.get(name)) is not None), "")


def prepare(action: Action, context: Context, evaluator: Evaluator, record: Record) -> Call:
    args = Arguments(action, context, evaluator)
    module = action.module
    if "{{" in action.written:
        module = evaluator.text(templated(action.written, context.scope)).rpartition(".")[2]
    if "pipe" in str(action.args):
        dict(args)  # A lookup runs its command whichever argument it is in.
    if module in COMMANDS:
        return _command(module, args, context, evaluator, record)
    if (grammar := record.modules.get(module)) is None:
        return Call((_unseen(f"the module `{show(module if '{{' in action.written else action.written)}`"),))
    _read_sources(module, args, context, evaluator, record)
    outcomes = tuple(grammar(ModuleCall(module, args)))
    restarts = any(isinstance(outcome, Change) and outcome.verb is Verb.RESTART for outcome in outcomes)
    changed = False if module in _NEVER_CHANGE else restarts or MAY_CHANGE
    return Call(outcomes, changed=changed, examined=args.text("path", "dest", "name") if module == "stat" else "")


def perform(call: Call, name: str, site: Site, execution: Execution) -> Ran:
    site = site.under(call.guards, certain=not call.guards)
    if call.script:
        text, arguments = call.script
        path = text.span().path
        inside = site.through(f"runs {path.name}")._replace(directories=(path.parent,))
        interpreter = None if text.startswith("#!") or path.suffix in ("", ".sh", ".bash") else f"`{path.suffix}` files"
        return Ran(execution.script(text, interpreter, arguments, inside, call.streams), call.changed)
    return Ran(execution.outcomes(call.outcomes, name, site, call.streams), call.changed, call.examined)


def _command(module: str, args: Arguments, context: Context, evaluator: Evaluator, record: Record) -> Call:
    line = args.text(FREE_FORM, "cmd", "free_form")
    streams = Streams(args.text("stdin") or None, args.text("chdir"))
    tests = ((Test.MISSING, args.text("creates")), (Test.EXISTS, args.text("removes")))
    guards = tuple(Guard(test, posixpath.join(streams.cwd, path)) for test, path in tests if path)
    outcomes: tuple[Outcome, ...] = ()
    script = None
    if not line and not args.get("argv"):
        outcomes = (_unseen(f"a `{module}` task without a command"),)
    elif module in ("shell", "raw"):
        text = _with_environment(located(line, context.site.span), context, evaluator)
        outcomes = (RunScript(text, args.text("executable") or "sh"),)
    elif argv := tuple(map(evaluator.text, listed(args.get("argv")))) or _words(line):
        if module == "command":
            outcomes = (RunCommand(argv),)
        elif (source := _source(argv[0], "files", context, evaluator, record)) is not None:
            script = (source, argv[1:])
        else:
            outcomes = (_unseen(f"the script `{show(argv[0])}`, which is not in the project"),)
    return Call(outcomes, script, streams, guards, MAY_CHANGE if guards else True)


def _words(line: str) -> tuple[str, ...]:
    if not any(special in line for special in "'\"\\"):
        return tuple(line.split())
    try:
        return tuple(shlex.split(line.replace("\\\n", " ")))
    except ValueError:
        return tuple(line.split())


def _with_environment(script: Text, context: Context, evaluator: Evaluator) -> Text:
    settings = {name: value for layer in context.environment for name, value in layer.items()}
    preamble = "".join(
        f"{name}={shlex.quote(evaluator.text(templated(value, context.scope)))}\n"
        for name, value in settings.items()
        if isinstance(name, str) and name.isidentifier() and (f"${name}" in script or f"${{{name}" in script)
    )
    return SplicedText([Piece(preamble, script, 0, False), Piece(script, script)]) if preamble else script


def _read_sources(module: str, args: Arguments, context: Context, evaluator: Evaluator, record: Record) -> None:
    """Puts the content of the file that a task names among its arguments."""

    def read(name: str, kind: str, severity: Severity | None) -> object:
        text = _source(name, kind, context, evaluator, record, severity)
        return evaluator.template(text, context.scope, is_file=True) if text and kind == "templates" else text

    if module == "template":
        args.deferred["content"] = read(args.text("src"), "templates", Severity.ERROR)
    elif module == "copy" and "src" in args and args.text("remote_src").lower() in ("", "false", "no"):
        args.deferred["content"] = read(args.text("src"), "files", Severity.WARNING)
    elif module in ("k8s", "kubernetes"):
        for argument, kind in _DEFINITIONS.items():
            entries: list[Any] = listed(args.get(argument))
            names = [str(entry.get("path") if isinstance(entry, dict) else entry) for entry in entries]
            if names:
                unread = Hole.UNKNOWN.named("definition")
                severity = Severity.ERROR if kind == "templates" else None
                args.deferred["definition"] = [read(name, kind, severity) or unread for name in names]


def _source(
    name: str,
    kind: str,
    context: Context,
    evaluator: Evaluator,
    record: Record,
    severity: Severity | None = Severity.ERROR,
) -> Text | None:
    places = context.places(kind)
    if paths := find_files(record.files, name, places):
        try:
            return record.files.text(evaluator.world.choose(("source", name), paths))
        except ParseError:
            return None
    is_relative = is_known(name) and name and not name.startswith(("/", "~"))
    if severity and is_relative and not any(record.files.is_dir(place / name) for place in places):
        message = f"`{name}` is not in `{kind}/` or anywhere else that Ansible looks"
        site = context.site
        record.problems.append(Problem("missing-include", message, site.span, site.via, "", severity, record.stage))
    return None


def _unseen(what: str) -> Change:
    return Change(Verb.RUN, Resource.CODE, what)
