"""Runs one helm command on a release, and tells what came of the chart's hooks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import TEST
from hookcheck.formats.helm.platform import records
from hookcheck.formats.helm.platform.records import History, Json, Start
from hookcheck.formats.helm.platform.rendered import Rendered
from hookcheck.harness.cluster.workloads import Workloads
from hookcheck.harness.cluster.workstation import Workstation
from hookcheck.harness.trace import NestedRun, StepRun
from hookcheck.model.bundle import Step
from hookcheck.project import Project

_AWAITED_HOOKS = ("Job", "Pod")
_SERVERS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Pod", "PersistentVolumeClaim")
_MOST_CULPRITS = 3
_SKIPPED = re.compile(r'skipping unknown hook: "(.*)"')
_OF_HELM_2 = ("crd-install", "test-failure")  # Charts keep these on purpose.
_ONLY_FOR_UPGRADE = (
    *("--install", "-i", "--history-max", "--cleanup-on-fail"),
    *("--reuse-values", "--reset-values", "--reset-then-reuse-values"),
)


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    namespace: str
    chart: Path | None  # In the project. None for one that has no templates there.
    driver: str = "secret"  # `HELM_DRIVER`.


def is_bookkeeping(item: Json) -> bool:
    """Helm's records, and the Jobs and Pods of hooks, which stay or go as their delete policies say."""
    is_hook = "helm.sh/hook" in item["metadata"].get("annotations", ())
    return (is_hook and item["kind"] in _AWAITED_HOOKS) or records.is_record(item)


def template_command(upgrade: Sequence[str]) -> list[str]:
    """Prints what this `helm upgrade --install` would apply."""
    kept = (word for earlier, word in pairwise(upgrade[1:]) if earlier != "--history-max")
    return ["helm", "template", *(word for word in kept if word.partition("=")[0] not in _ONLY_FOR_UPGRADE)]


def play(
    step: Step, commands: Sequence[Sequence[str]], release: Release, workstation: Workstation, project: Project
) -> StepRun:
    """Each is a `helm upgrade --install`, `helm test` or `helm uninstall`. The first failure ends the step."""
    calls: list[_Call] = []
    for argv in commands:
        calls.append(_Call(step, argv, release, project))
        calls[-1].run(workstation)
        if calls[-1].failure:
            break
    fires_hooks = "--no-hooks" not in commands[0]
    return StepRun(
        step,
        failure=calls[-1].failure,
        stdout=calls[-1].output,
        nested=(*(_skipped(step, calls[0].output) if fires_hooks else ()), *(n for call in calls for n in call.nested)),
        rendered=calls[0].rendered().hooks(fires_hooks=fires_hooks) if commands[0][1] == "upgrade" else (),
        only_calls_cluster=not any(word.startswith("--post-renderer") for word in commands[0]),
    )


def _skipped(step: Step, output: str) -> Iterator[NestedRun]:
    """Helm drops an object whose hook it does not know. Only a line of its log tells of that."""
    if names := [f"`{name}`" for name in dict.fromkeys(_SKIPPED.findall(output)) if name not in _OF_HELM_2]:
        yield NestedRun(step.hook, f"lost an object: helm knows no hook {', '.join(names)}, so it never makes it")


class _Call:
    def __init__(self, step: Step, argv: Sequence[str], release: Release, project: Project) -> None:
        self._step, self._argv, self._release, self._project = step, argv, release, project
        self._history = History(release.name, {"test": TEST, "uninstall": "delete"}.get(argv[1]))
        self._rendered: Rendered | None = None
        self._stuck: Document | None = None  # What helm was waiting for in vain when it was stopped.
        self.failure = self.output = ""
        self.nested: list[NestedRun] = []

    def run(self, workstation: Workstation) -> None:
        namespace = self._release.namespace
        collection = records.collection(namespace, self._release.driver)
        with workstation.workloads(namespace) as workloads:
            with workstation.following(collection, self._history.written):
                result, reason = workstation.run_unless(self._argv, lambda: self._dead_end(workloads))
            self.output, starts = result.output, self._history.starts
            self.nested = [self._nested(start) for start in starts]
            if not result.failure:
                return
            if fault := self._fault_of_last_hook(workloads, reason):
                shown = workloads.evidence(self._document(starts[-1]).content) or result.output
                self.nested[-1] = self._nested(starts[-1], f"failed: {fault}", shown)
                reason, evidence = f"its {starts[-1].event} hook: {fault}", [shown]
            else:
                faults = ((each, workloads.fault(each.content)) for each in self._servers())
                culprits = [each for each in faults if each[1]][:_MOST_CULPRITS]
                reason = reason or "; ".join(fault for _, fault in culprits)
                evidence = [workloads.evidence(each.content) for each, _ in culprits]
        self.failure = f"`{' '.join(self._argv[:3])}` failed ({reason or result.failure})"
        self.output = "\n".join(filter(None, dict.fromkeys([result.output, *evidence])))

    def rendered(self) -> Rendered:
        if not self._rendered or self._rendered.is_empty:
            self._rendered = Rendered(self._history.record, self._release.chart, self._step.hook.span, self._project)
        return self._rendered

    def _document(self, start: Start) -> Document:
        return self.rendered().hook_document(start.index)

    def _nested(self, start: Start, failure: str = "", evidence: str = "") -> NestedRun:
        hook = self.rendered().hook(start.index, start.event)
        return NestedRun(hook, failure, evidence, is_early=start.event.startswith("pre-"))

    def _fault_of_last_hook(self, workloads: Workloads, reason: str) -> str:
        if not self._history.starts:
            return ""
        last = self._history.starts[-1]
        document, phase = self._document(last), self._history.phase(last)
        if self._stuck or phase == "Succeeded":
            return reason if self._stuck is document else ""
        if document.kind in _AWAITED_HOOKS and (fault := workloads.fault(document.content)):
            return fault
        # A failed uninstall leaves no word of the hook's end in the record.
        is_refused = phase == "Failed" or document.source in self.output
        return f"{document.kind} {document.name} could not be made" if is_refused else ""

    def _dead_end(self, workloads: Workloads) -> str:
        for document in self._awaited():
            if reason := workloads.dead_end(document.content) or self._deadlock(document, workloads):
                self._stuck = document
                return reason
        return ""

    def _deadlock(self, document: Document, workloads: Workloads) -> str:
        """Any other missing object may yet be made by a controller, so helm is left to wait for it."""
        for need in workloads.lacks(document.content):
            for later, when in self._made_after(document):
                if (later.kind, later.name) == (need.kind, need.name):
                    needs = f"{document.kind} {document.name} needs the {need.kind} {need.name}"
                    return f"{needs}, which helm makes only afterwards, {when}"
        return ""

    def _made_after(self, awaited: Document) -> Iterator[tuple[Document, str]]:
        history = self._history
        for start in history.still_to_come():
            weight = history.hooks[start.index].get("weight", 0)
            yield self._document(start), f"as a {start.event} hook of weight {weight}"
        is_hook = awaited not in self.rendered().ordinary
        if is_hook and history.starts[-1].event in ("pre-install", "pre-upgrade"):
            yield from ((each, "with the release's other objects") for each in self.rendered().ordinary)

    def _awaited(self) -> Iterator[Document]:
        if not self._history.record:
            return
        if starts := self._history.starts:
            hook = self._document(starts[-1])
            if hook.kind in _AWAITED_HOOKS and self._history.phase(starts[-1]) == "Running":
                yield hook
        yield from self._servers()

    def _servers(self) -> list[Document]:
        """Those for which `--wait` waits."""
        flags = {word.removesuffix("=true") for word in self._argv}
        if flags.isdisjoint(("--wait", "--atomic")) or self._argv[1] != "upgrade":
            return []
        kinds = (*_SERVERS, "Job") if "--wait-for-jobs" in flags else _SERVERS
        return [each for each in self.rendered().ordinary if each.kind in kinds]
