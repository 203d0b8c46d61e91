"""Services that still run with settings which a later round has replaced on the disk."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import cast

from hookcheck.checking import CheckContext
from hookcheck.harness.state import Difference, Entry, Kind
from hookcheck.harness.trace import Round, TaskRun
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.node import Node
from hookcheck.model.rule import Activity
from hookcheck.run.checks.comparison.cosmetic import is_cosmetic
from hookcheck.run.checks.comparison.lane import Lane
from hookcheck.run.checks.wording import Wording, differences

_SECONDS = 60
# One paragraph of NAME=VALUE lines for each service, with its main process's arguments and environment.
_LIST = r"""
for unit in $(systemctl list-units --type=service --state=running --no-legend --plain --full | cut -d' ' -f1); do
  shown=$(systemctl show -p Id,MainPID,ExecMainStartTimestampMonotonic,NeedDaemonReload,FragmentPath \
    -p EnvironmentFiles,ExecStart -- "$unit")
  printf '%s\n' "$shown"
  pid=$(printf '%s\n' "$shown" | sed -n 's/^MainPID=//p')
  tr '\n\0' ' \n' <"/proc/$pid/cmdline" | sed 's/^/Argument=/'; echo End=
  tr '\n\0' ' \n' <"/proc/$pid/environ" | sed 's/^/Variable=/'; echo End=
  echo
done
"""
# What a process gets when it starts. `daemon-reload` puts the other settings of a unit in force.
_AT_START = re.compile(
    r"\s*(ExecStart|Environment\w*|User|\w*Groups?|\w*Directory|Limit\w+|Nice|UMask|CPUAffinity|OOMScoreAdjust"
    r"|Protect\w+|Private\w+|\w*Capabilit\w+|NoNewPrivileges|Standard\w+)\s*="
)
_PATH = re.compile(r"/[\w./@+-]+")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|perl|ruby|node")


@dataclass(frozen=True, slots=True)
class Service:
    target: str
    name: str
    started: float  # On the node's monotonic clock.
    needs_daemon_reload: bool
    unit_file: str
    environment_files: frozenset[str]
    command_files: frozenset[str]  # The paths on its command line.
    programs: frozenset[str]  # Those of them that it executes.
    given: frozenset[str]  # The arguments and the variables of its process.

    def is_defined_in(self, path: str) -> bool:
        names = {self.name, re.sub(r"@.*\.", "@.", self.name)}
        is_drop_in = path.endswith(".conf") and PurePosixPath(path).parent.name in {f"{name}.d" for name in names}
        return is_drop_in or path.removeprefix("/usr") == self.unit_file.removeprefix("/usr")


@dataclass(frozen=True, slots=True)
class Stale:
    told: str
    is_certain: bool


def running_services(nodes: Mapping[str, Node], rounds: Sequence[Round]) -> list[Service]:
    """For `Examine`."""
    found = []
    for target, node in nodes.items():
        listing = node.run(["sh", "-c", _LIST], timeout=_SECONDS).stdout.decode(errors="replace")
        found += [_service(target, paragraph) for paragraph in listing.split("\n\n") if "Id=" in paragraph]
    return found


def _service(target: str, paragraph: str) -> Service:
    pairs = [line.partition("=")[::2] for line in paragraph.split("\n")]
    facts = dict(pairs)

    def each(*keys: str) -> list[str]:
        return [value for key, value in pairs if key in keys]

    arguments = each("Argument")
    runs_a_script = bool(arguments) and _INTERPRETER.fullmatch(PurePosixPath(arguments[0]).name)
    commands = re.findall(r"argv\[\]=(.*?) ; ignore_errors", "\n".join(each("ExecStart")))
    return Service(
        target,
        facts["Id"],
        int(facts.get("ExecMainStartTimestampMonotonic") or 0) / 1e6,
        facts.get("NeedDaemonReload") == "yes",
        facts.get("FragmentPath", ""),
        frozenset(value.rpartition(" (")[0] for value in each("EnvironmentFiles")),
        frozenset(_PATH.findall(" ".join([*commands, *arguments]))),
        frozenset([*(command.partition(" ")[0] for command in commands), *arguments[: 2 if runs_a_script else 1]]),
        frozenset(each("Argument", "Variable")),
    )


def services(
    context: CheckContext, examined: Sequence[object], reference: Sequence[Round], later: Sequence[Round]
) -> list[Stale]:
    """`examined` has the services of the reference lane, and then those after the `later` rounds."""
    fresh, tried = cast(Sequence[list[Service]], examined)
    twins = {(service.target, service.name): service for service in fresh}
    wording, stale = Wording(context.project.cwd), []
    for service in tried:
        twin = twins.get((service.target, service.name))
        if not twin or Lane(later).asks_for_reboot(service.target):
            continue
        missed = list(_missed(service, twin, reference, later))
        if missed and not _is_protected(service, context, later):
            is_certain = any(certain for _, certain in missed)
            changes = differences([change for change, _ in missed], "before", "now", wording.writers(later))
            remedy = "`systemctl daemon-reload` and then restart it" if service.needs_daemon_reload else "restart it"
            verb = "still runs" if is_certain else "may still run"
            told = f"{service.name} {verb} with its old settings, while a fresh node's has the new ones:\n{changes}\n"
            stale.append(Stale(f"{told}Whenever such a file changes, {remedy}, as from a handler.", is_certain))
    return stale


def _missed(
    service: Service, twin: Service, reference: Sequence[Round], later: Sequence[Round]
) -> Iterator[tuple[Difference, bool]]:
    """Each changed file that the service has not read, and whether that is certain."""
    began = min((task.started for task in _tasks_on(service.target, later)), default=0)
    is_reloaded = _was_reloaded(service, later)
    fresh = {change.subject: change.after for change in reference[-1].drift}
    for change in (change for round_ in later for change in round_.changes):
        target, kind, path = change.subject
        if target != service.target or kind is not Kind.FILE or not _changes_a_setting(change):
            continue
        wanted = fresh.get(change.subject)
        if wanted and twin.started < wanted.written and not _was_reloaded(twin, reference):
            continue  # A fresh node's service has not read it either.
        is_older = service.started < (change.after.written if change.after else began)
        is_untouched = service.started < began and not is_reloaded
        if service.is_defined_in(path):
            if _start_settings(change.before) != _start_settings(change.after):
                is_certain = is_untouched or service.needs_daemon_reload or _keeps_a_word(service, twin, change)
                if is_certain or is_older:
                    yield change, is_certain
            elif service.needs_daemon_reload:
                yield change, False
        elif is_older and path in service.environment_files:
            yield change, is_untouched or _keeps_a_word(service, twin, change)
        elif is_older and path in service.command_files and not is_reloaded:
            # A program may watch its configuration, or be sent a signal that systemd does not hear of.
            yield change, is_untouched and path in service.programs


def _tasks_on(target: str, rounds: Sequence[Round]) -> list[TaskRun]:
    runs = (run for round_ in rounds for run in round_.steps if run.step.target == target)
    return [task for run in runs for task in run.tasks if task.started]


def _changes_a_setting(change: Difference) -> bool:
    old, new = change.before, change.after
    if (old and old.facts.get("content")) == (new and new.facts.get("content")):
        return False
    before, after = (entry.text if entry else "" for entry in (old, new))
    return before is None or after is None or not is_cosmetic(change.subject.name, before, after)


def _start_settings(unit: Entry | None) -> list[str]:
    lines = _text(unit).replace("\\\n", " ").splitlines()
    return sorted(" ".join(line.split()) for line in lines if _AT_START.match(line))


def _keeps_a_word(service: Service, twin: Service, change: Difference) -> bool:
    """Whether its process was given something that only the old file says."""
    old, new = (re.sub("[\"']", "", _text(entry)) for entry in (change.before, change.after))

    def says(text: str, word: str) -> bool:
        return bool(re.search(rf"(?:^|[\s=]){re.escape(word)}(?!\S)", text))

    return any(says(old, word) and not says(new, word) for word in service.given - twin.given if word)


def _text(entry: Entry | None) -> str:
    return entry.text or "" if entry else ""


def _was_reloaded(service: Service, rounds: Sequence[Round]) -> bool:
    """systemd's `reload-or-restart` is seen as a restart."""
    runs = (run for round_ in rounds for run in round_.steps if run.step.target == service.target)
    seen = (effect.change for run in runs for effect in run.observed)
    return any(change.verb in (Verb.RELOAD, Verb.RESTART) and change.name == service.name for change in seen)


def _is_protected(service: Service, context: CheckContext, later: Sequence[Round]) -> bool:
    """Whether the rules forbid the restart that would be the remedy."""
    hook = later[-1].steps[-1].step.hook
    restart = Effect(Change(Verb.RESTART, Resource.UNIT, service.name), hook.span, stage=hook.stage)
    activity = Activity(hook, (restart,), context.project.config.protected)
    rules = (rule for rule in context.services.plugins.rules.values() if rule.id.startswith("forbidden-"))
    return any(list(rule.check(activity)) for rule in rules if rule.check and rule.applies_to(context.bundle.format))
