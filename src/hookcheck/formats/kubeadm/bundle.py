"""Puts a plugins root together as a bundle."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookcheck.effects.outline.walk import outline
from hookcheck.formats.kubeadm.content import load_failure
from hookcheck.formats.kubeadm.details import PluginsRoot
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.inventory import ROOT_VARIABLE, KubeadmInventory
from hookcheck.formats.kubeadm.names import fatal_names
from hookcheck.formats.kubeadm.playbooks import ALL, SCENARIOS, Playbooks, UpstreamPlay, playbooks_at
from hookcheck.formats.kubeadm.recognition import inventory_of, is_stray
from hookcheck.formats.kubeadm.registration import PluginFile, entries_below
from hookcheck.formats.kubeadm.revisions import Revision, revision_named
from hookcheck.formats.kubeadm.roots import GROUPS, link_problems, stray_directory, targets_of
from hookcheck.formats.kubeadm.settings import REVISION
from hookcheck.formats.kubeadm.skipped import Leftovers
from hookcheck.hookspecs import Claim
from hookcheck.loading.content import Content, content_of
from hookcheck.loading.scripts import is_script, script_hook
from hookcheck.model.bundle import Bundle, Hook, Idle, Plan, Step, TaskFile
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.files import as_on_linux


def assemble(claim: Claim, project: Project) -> Bundle:
    root, files = claim.path, project.files
    inventory = inventory_of(root, project)
    declaration = project.config.declared("kubeadm").get(root)
    revision = revision_named(REVISION.of(declaration)) or Revision.CURRENT
    playbooks = playbooks_at(revision)
    stages = playbooks.stages
    targets = ALL if declaration else targets_of(root, inventory, files)

    entries = entries_below(root, revision, files)
    called = [entry for entry in entries if entry.is_registered and entry.stage in stages]
    hooks = {entry: _hook(entry, root, inventory) for entry in called}
    failures = {entry: failure for entry in called if (failure := load_failure(entry, files))}
    loadable = [entry for entry in called if entry not in failures]
    firings = [Firing(entry, outline(entry.path, files, inventory.directory), playbooks, targets) for entry in loadable]

    fatal = list(fatal_names(entries, stages))
    used = frozenset(entry.path for entry in called).union(*(firing.outline.files for firing in firings))
    others = [path for path in claim.owns if is_stray(path) and os.path.realpath(path) != os.path.realpath(root)]
    strays = tuple(stray_directory(path, files) for path in others)
    skipped = tuple(Leftovers(stages, used, files).skipped(entries))

    calls = {name: [] if fatal else list(_steps(name, playbooks, list(hooks.values()), targets)) for name in SCENARIOS}
    plans = tuple(Plan(scenario, tuple(step for step, _ in steps)) for scenario, steps in calls.items())
    fired = {step.hook.name for plan in plans for step in plan.steps}
    reason = fatal[0].message if fatal else "no host that it fires on uses this plugins root"
    idle = [Idle(hook.name, hook.stage, hook.span, reason) for hook in hooks.values() if hook.name not in fired]
    plays = {step.id: play for steps in calls.values() for step, play in steps}
    named = [entry for entry in entries if entry.path in claim.named and entry.path not in used]
    return Bundle(
        root,
        "kubeadm",
        hooks=(*(hooks[entry] for entry in loadable), *_named_hooks(named, root, inventory, project)),
        plans=plans,
        problems=(*link_problems(root, files), *fatal, *failures.values()),
        idle=(*idle, *(each.idle for each in skipped), *(file for each in strays for file in each.idle)),
        details=PluginsRoot(
            inventory.directory,
            revision,
            GROUPS,
            plays,
            fatal[0].message if fatal else "",
            fatal_directories=frozenset(problem.span.path.parent for problem in fatal),
            inventory=inventory,
            stages=stages,
            firings=tuple(firings),
            used=used,
            skipped=skipped,
            strays=strays,
        ),
    )


def _hook(entry: PluginFile, root: Path, inventory: KubeadmInventory) -> Hook:
    variables = {
        "inventory_dir": as_on_linux(inventory.directory),
        ROOT_VARIABLE: as_on_linux(root),
        "item": as_on_linux(entry.path),
    }
    unsearched = (entry.directory(1),) if entry.stage else ()
    code = TaskFile(entry.path, variables, inventory.directory, unsearched)
    return Hook(entry.name, entry.stage, Span(entry.path), code, once=entry.stage.endswith("_init"))


def _named_hooks(
    named: Sequence[PluginFile], root: Path, inventory: KubeadmInventory, project: Project
) -> Iterator[Hook]:
    """A file that is named on the command line is analysed although nothing leads to it."""
    for entry in named:
        if content_of(entry.path, project.files) is Content.TASKS:
            yield _hook(entry, root, inventory)
        elif entry.path.suffix != ".j2" and is_script(entry.path, project.files):
            yield script_hook(entry.path, project.files)


def _steps(
    scenario: str, playbooks: Playbooks, hooks: Sequence[Hook], targets: Sequence[str]
) -> Iterator[tuple[Step, UpstreamPlay]]:
    """The hosts of a play go through each file together."""
    for play, stage in playbooks.calls(scenario):
        for hook in (hook for hook in hooks if hook.stage == stage):
            for target in (target for target in play.targets if target in targets):
                yield Step(f"{play.id}:{target}:{hook.name}", hook, target), play
