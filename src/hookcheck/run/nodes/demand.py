"""Works out which packages a case's nodes should have on offer."""

import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from hookcheck.effects.analyser import Analysis
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Round, Status
from hookcheck.lint.judging import analyser_for
from hookcheck.model.bundle import Hook, Playbook, TaskFile
from hookcheck.model.effect import Resource, Verb
from hookcheck.model.errors import PluginError
from hookcheck.model.holes import fill
from hookcheck.model.packages import Demand
from hookcheck.plugins import Plugins, blaming

_MODULES = ("apt", "package")
_INSTALLERS = ("apt", "apt-get", "aptitude")
_INQUIRERS = (*_INSTALLERS, "apt-cache", "apt-mark")
_QUESTIONS = {"remove", "purge", "autoremove", "autopurge", "hold", "unhold", "show", "policy", "madison", "list"}
_COMPLAINTS = re.compile(
    r"(?:No package matching|Unable to locate package|hookcheck has not fetched the package"
    r"|no available installation candidate for|Dependency is not satisfiable:) '?(?P<name>[\w.+~:=*-]+)"
    r"|Package '(?P<obsolete>[\w.+-]+)' has no installation candidate"
    r"|Version '(?P<version>[^']+)' for '(?P<pinned>[\w.+-]+)' was not found"
    r"|Depends: (?P<needed>[\w.+-]+)(?: \(.*\))? but it is not installable"
)


def foreseen(plays: Iterable[tuple[Platform, Mapping[str, object]]], plugins: Plugins, missed: Iterable[str]) -> Demand:
    """What lint finds in each platform's bundle with those values, and the names that it has `missed` before."""
    installed, mentioned = list(missed), list[str]()
    analysed: list[Hook] = []
    for each, values in plays:
        analyser = analyser_for(each.project, plugins)
        for hook in (_given(step.hook, values) for plan in each.bundle.plans for step in plan.steps):
            if hook in analysed:
                continue
            analysed.append(hook)
            with suppress(PluginError), blaming(f"the analysis of {hook.name}"):  # The lint item tells of it.
                analysis = analyser.analyse(hook)
                installed += _installed(analysis)
                mentioned += _mentioned(analysis)
    return Demand.of(installed, mentioned)


def missed_in(rounds: Iterable[Round]) -> list[str]:
    """The packages that apt did not find, whether or not the hook went on."""
    runs = [run for round_ in rounds for run in round_.steps]
    details = (task.detail for run in runs for task in run.tasks if task.status in (Status.FAILED, Status.IGNORED))
    return complained_of("\n".join([*details, *(f"{run.stdout}\n{run.stderr}" for run in runs)]))


def complained_of(output: str) -> list[str]:
    found = _COMPLAINTS.finditer(output)
    names = (
        each["name"] or each["obsolete"] or each["needed"] or f"{each['pinned']}={each['version']}" for each in found
    )
    return list(Demand.of(names).installed)


def _given(hook: Hook, values: Mapping[str, object]) -> Hook:
    code = hook.code
    if not isinstance(code, Playbook | TaskFile):
        return hook
    variables = {**code.variables, **({"values": values} if "values" in code.variables else values)}
    return replace(hook, code=replace(code, variables=variables))


def _installed(analysis: Analysis) -> Iterator[str]:
    places = {call.span for call in analysis.calls if call.module in _MODULES}
    places |= {command.span for command in analysis.commands if command.name in _INSTALLERS}
    for effect in analysis.effects:
        change = effect.change
        if change.resource is Resource.PACKAGE and change.verb is not Verb.DELETE and effect.span in places:
            # What is not known in a kernel package's name is `uname -r`, and a node runs this machine's kernel.
            yield fill(change.name, platform.release()) if change.name.startswith("linux-") else change.name


def _mentioned(analysis: Analysis) -> Iterator[str]:
    for command in analysis.commands:
        if command.name in _INQUIRERS and _QUESTIONS.intersection(command.args):
            yield from (word for word in command.args if word not in _QUESTIONS)
