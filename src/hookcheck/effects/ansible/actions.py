"""One call of a module: from its arguments to its outcomes, and from those to effects."""

import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from hookcheck.effects.ansible.arguments import Arguments
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.kubernetes import is_kubernetes_module
from hookcheck.effects.ansible.results import MAY_CHANGE, Ran
from hookcheck.effects.ansible.sources import Sources
from hookcheck.effects.commands.experiment import steady
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.values import Guards, Truth
from hookcheck.effects.modules.arguments import texts
from hookcheck.effects.record import Record, Site
from hookcheck.effects.shell.result import NO_STREAMS, Streams
from hookcheck.model.effect import Change, Guard, Resource, Test, Verb
from hookcheck.model.grammar import ModuleCall, Outcome, RunCommand, RunScript
from hookcheck.model.holes import show
from hookcheck.model.source import Text, located
from hookcheck.syntax.data import listed
from hookcheck.syntax.tasks import COMMANDS, FREE_FORM, Action

if TYPE_CHECKING:
    from hookcheck.effects.ansible.kubernetes.review import Review

_NEVER_CHANGE = frozenset({"debug", "assert", "fail", "stat", "slurp", "find", "setup", "ping", "wait_for", "pause"})
_TOLD_IN_WORDS = frozenset({Resource.NETWORK, Resource.FIREWALL, Resource.DISK, Resource.NODE_LABELS, Resource.MKE})
_USE = re.compile(r"\$(\w+)|\$\{(\w+)\}?")
_BY_FACT = {"service_mgr": "service", "pkg_mgr": "package"}


class Given(NamedTuple):
    """The fields of a `TaskCall` that depend on the world."""

    module: str
    args: Mapping[str, object]
    written: Mapping[str, object]


@dataclass(slots=True)  # Only `prepare` changes one.
class ActionCall:
    """A task with its variables filled in, in one world."""

    outcomes: tuple[Outcome, ...] = ()
    script: tuple[Text, tuple[str, ...]] | None = None  # A file of the project, and its arguments.
    streams: Streams = NO_STREAMS
    guards: Guards = ()
    changed: Truth = MAY_CHANGE
    examined: str = ""
    searched: tuple[str, ...] = ()
    review: "Review | None" = None
    operands: tuple[str, ...] = ()
    # For the rules. Worlds that differ only here have the same effects. A Kubernetes task has its `review` instead.
    given: Given | None = field(default=None, compare=False)


def prepare(action: Action, context: Context, evaluator: Evaluator, record: Record) -> ActionCall:
    args = Arguments(action, context, evaluator)
    module = action.module
    if "{{" in action.written:
        module = evaluator.text(templated(action.written, context.scope)).rpartition(".")[2]
        module = next((generic for fact, generic in _BY_FACT.items() if fact in action.written), module)
    call = _call(module, action, args, context, evaluator, record)
    if not call.review:
        call.given = Given(module, args.for_rules(module), args.written)
    if (overruled := context.changed_when) is not None:
        call.changed = overruled if isinstance(overruled, bool) else MAY_CHANGE
    return call


def _call(
    module: str, action: Action, args: Arguments, context: Context, evaluator: Evaluator, record: Record
) -> ActionCall:
    if "pipe" in str(action.args):
        dict(args)  # A lookup runs its command whichever argument it is in.
    if module in COMMANDS or module == "expect":
        return _command(module, args, context, evaluator, record)
    if (grammar := record.modules.get(module)) is None:
        return ActionCall((_unseen(f"the module `{show(module if '{{' in action.written else action.written)}`"),))
    calls = Sources(args, context, evaluator, record).calls(module)
    outcomes = tuple(outcome for each in calls for outcome in grammar(ModuleCall(module, each)))
    examined = args.text("path", "dest", "name") if module == "stat" else ""
    searched = tuple(texts(ModuleCall(module, args), "paths", "path", "name")) if module == "find" else ()
    review = None
    if is_kubernetes_module(action):
        from hookcheck.effects.ansible.kubernetes.review import review_of

        review = review_of(action, args, context, evaluator, record)
    changed = _changed(module, args, outcomes)
    return ActionCall(
        outcomes,
        changed=changed,
        examined=examined,
        searched=searched,
        review=review,
        operands=_operands(args, outcomes),
    )


def _operands(args: Arguments, outcomes: tuple[Outcome, ...]) -> tuple[str, ...]:
    """Only where a change is told in words, such as "iptables rules". Any other names what it acts on."""
    if any(isinstance(each, Change) and each.resource in _TOLD_IN_WORDS for each in outcomes):
        return tuple(f"{name}={args.text(name)}" for name in sorted(args))
    return ()


def perform(call: ActionCall, name: str, site: Site, execution: Execution) -> Ran:
    site = site.under(call.guards, certain=not call.guards)
    if site.operands != call.operands:
        site = site._replace(operands=call.operands)
    if call.review:
        from hookcheck.effects.ansible.kubernetes.review import report

        report(call.review, site, execution)
    if call.script:
        text, arguments = call.script
        path = text.span().path
        inside = site.through(f"runs {path.name}")._replace(directories=(path.parent,))
        interpreter = None if text.startswith("#!") or path.suffix in ("", ".sh", ".bash") else f"`{path.suffix}` files"
        return Ran(execution.script(text, interpreter, arguments, inside, call.streams), call.changed)
    result = execution.outcomes(call.outcomes, name, site, call.streams)
    if result.outputs[0].strip() in execution.probes.located:  # `which` prints nothing if the program is missing.
        result = result._replace(outputs=(*result.outputs, ""))
    if any(guard.test is not Test.EXISTS for guard in site.guards):  # A random value that is made only if missing.
        result = result._replace(outputs=tuple(map(steady, result.outputs)))
    return Ran(result, call.changed, call.examined, call.searched, execution.probes.are_fixed(result.outputs))


def _command(module: str, args: Arguments, context: Context, evaluator: Evaluator, record: Record) -> ActionCall:
    line = args.text(FREE_FORM, "cmd", "free_form", "command")
    streams = Streams(args.text("stdin") or None, args.text("chdir"))
    tests = ((Test.MISSING, args.text("creates")), (Test.EXISTS, args.text("removes")))
    guards = tuple(Guard(test, posixpath.join(streams.cwd, path)) for test, path in tests if path)
    outcomes: tuple[Outcome, ...] = ()
    script, environment = None, {}
    if not line and not args.get("argv"):
        outcomes = (_unseen(f"a `{module}` task without a command"),)
    elif module in ("shell", "raw"):
        environment = _environment(line, context, evaluator)
        shell = args.text("executable") or (_default_shell(context, evaluator) if module == "shell" else "sh")
        outcomes = (RunScript(located(line, context.site.span), shell),)
    elif argv := tuple(map(evaluator.text, listed(args.get("argv")))) or _words(line):
        if module != "script":
            environment = _environment(" ".join(argv), context, evaluator)
            if environment:  # Ansible expands those that are set, and leaves the rest.
                argv = tuple(_USE.sub(lambda use: environment.get(use[1] or use[2], use[0]), word) for word in argv)
            outcomes = (RunCommand(argv),)
        elif (source := Sources(args, context, evaluator, record).text(argv[0], "files", is_code=True)) is not None:
            environment = _environment(source, context, evaluator)
            script = (source, argv[1:])
        elif not Sources(args, context, evaluator, record).exists(argv[0], "files"):
            outcomes = (_unseen(f"the script `{show(argv[0])}`, which is not in the project"),)
    streams = streams.with_variables([f"{name}={value}" for name, value in environment.items()])
    streams = streams._replace(environment=_environment_names(context))
    return ActionCall(outcomes, script, streams, guards, MAY_CHANGE if guards else True)


def _default_shell(context: Context, evaluator: Evaluator) -> str:
    with evaluator.allowing_undefined():  # Only some of the hosts may have it.
        chosen = evaluator.force(evaluator.variable(context.scope, "ansible_shell_executable"))
    return "bash" if isinstance(chosen, str) and posixpath.basename(chosen) == "bash" else "sh"


def _words(line: str) -> tuple[str, ...]:
    if not any(special in line for special in "'\"\\"):
        return tuple(line.split())
    try:
        return tuple(shlex.split(line.replace("\\\n", " ")))
    except ValueError:
        return tuple(line.split())


def _environment_names(context: Context) -> frozenset[str]:
    """An empty name stands for those that only a template knows."""
    names = (str(name) for layer in context.environment for name in (layer if isinstance(layer, dict) else [""]))
    return frozenset("" if "{{" in name else name for name in names)


def _environment(text: str, context: Context, evaluator: Evaluator) -> dict[str, str]:
    """The variables of the `environment` keyword that `text` uses."""
    used = {first or second for first, second in _USE.findall(text)}
    settings: dict[str, str] = {}
    for written in context.environment if used else ():
        if isinstance(layer := evaluator.force(templated(written, context.scope)), dict):
            settings |= {name: evaluator.text(layer[name]) for name in layer if name in used}
    return settings


def _changed(module: str, args: Arguments, outcomes: tuple[Outcome, ...]) -> Truth:
    if module == "file" and args.text("state") == "touch":
        return not args.text("modification_time") or MAY_CHANGE
    restarts = any(isinstance(outcome, Change) and outcome.verb is Verb.RESTART for outcome in outcomes)
    return False if module in _NEVER_CHANGE else restarts or MAY_CHANGE


def _unseen(what: str) -> Change:
    return Change(Verb.RUN, Resource.CODE, what)
