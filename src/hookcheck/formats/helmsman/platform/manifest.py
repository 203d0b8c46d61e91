"""One firing of a manifest hook: apply, wait and delete, with a look at what the wait does not show."""

import re
import time
from collections.abc import Sequence

from hookcheck.formats.helmsman.platform import lookup
from hookcheck.harness.cluster import evidence, work
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.workstation import CommandResult, Workstation
from hookcheck.harness.trace import Wait
from hookcheck.model.bundle import Hook, Manifest

_KUBECTL_SECONDS = "30s"  # How long `kubectl wait` waits unless it is told.
_STEADY_SECONDS = 10  # How long a Deployment, or a Pod that always restarts, is watched for a crash.
_ONE_OFF_SECONDS = 60  # Any other Pod that is awaited as `Ready` is taken for a server after this long at most.
_DELETE_SECONDS = 30  # Beyond a Pod's grace period.
_FOLLOW_SECONDS = 0.2
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class ManifestHook:
    def __init__(self, hook: Hook, manifest: Manifest, file: str, text: str, terminal: Workstation) -> None:
        self._hook, self._manifest, self._file, self._terminal = hook, manifest, file, terminal
        self._selection = ("-n", manifest.namespace, "-f", file)
        self._references = lookup.references(text, manifest.namespace)
        self._condition = manifest.condition or ""
        self._deadline = self._met_at = 0.0
        self._excused: set[str] = set()
        self.objects: Sequence[Object] = ()  # As they were last seen.
        self.wait: Wait | None = None  # None until there is a verdict on the condition.

    def fire(self) -> CommandResult:
        earlier = self._existing() if self._manifest.condition is not None else []
        applied = self._terminal.run(["kubectl", "apply", *self._selection])
        if applied.failure:
            return CommandResult(f"was refused by `kubectl apply` ({applied.failure})", applied.output)
        if self._manifest.condition is None:
            self._look()
            return applied
        self._deadline = time.monotonic() + min(_seconds(self._manifest.timeout), self._terminal.seconds)
        waited = self._await_condition()
        pods, self._met_at = self._look(), time.monotonic()
        if waited.failure:
            unmet = [item for item in self.objects if not work.meets(item, self._condition)]
            shown = self._conclude(waited.failure, unmet or self.objects)
            return CommandResult(waited.failure, f"{waited.output}\n{shown}".strip())
        self._excused = {run for item in self.objects if work.is_ready(item) for run in work.crashes(item, pods)}
        self._refuse_leftovers(earlier)
        return self._delete() if self._manifest.delete_on_success else applied

    def follow(self) -> None:
        """Watches the work that goes on after the condition was met, until its end or the hook's timeout."""
        if self.wait or self._manifest.condition is None:
            return
        deadline = max(self._deadline, time.monotonic() + _STEADY_SECONDS)
        while True:
            pods, now = self._look(), time.monotonic()
            for item in self.objects:
                if fault := work.fault(item, pods, self._excused):
                    self._conclude(f"met `{self._condition}`, but {fault}", [item])
                    return
            busy = [item for item in self.objects if not work.is_done(item) and not self._is_server(item, pods, now)]
            if not busy:
                self.wait = Wait(self._hook)
                return
            if now > deadline:
                late = f"{work.label(busy[0])} had not finished its work within `successTimeout`"
                self._conclude(f"met `{self._condition}`, but {late}", busy)
                return
            time.sleep(_FOLLOW_SECONDS)

    def _is_server(self, item: Object, pods: Sequence[Object], now: float) -> bool:
        if not work.is_ready(item) or now < self._met_at + _STEADY_SECONDS:
            return False
        if not work.runs_once(item):
            return True
        awaited_as_one = self._condition.lower().partition("=")[0] in ("ready", "containersready")
        has_lasted = now >= min(self._deadline, self._met_at + _ONE_OFF_SECONDS)
        return awaited_as_one and has_lasted and self._excused.issuperset(work.crashes(item, pods))

    def _await_condition(self) -> CommandResult:
        timeout = [f"--timeout={self._manifest.timeout}"] if self._manifest.timeout is not None else []
        argv = ["kubectl", "wait", *self._selection, f"--for=condition={self._condition}", *timeout]
        result, reason = self._terminal.run_unless(argv, self._dead_end)
        if not result.failure:
            return result
        if reason:
            return CommandResult(f"cannot meet `{self._condition}`: {reason}")
        return CommandResult(
            f"did not meet `{self._condition}` in {self._manifest.timeout or _KUBECTL_SECONDS}", result.output
        )

    def _dead_end(self) -> str:
        pods = self._look()
        unmet = [item for item in self.objects if not work.meets(item, self._condition)]
        # kubectl takes the objects in turn, so it may have seen one of several Pods meet the condition and then end.
        final = (item for item in unmet if item["kind"] != "Pod" or len(self.objects) == 1)
        return next(filter(None, (*(work.dead_end(item, pods) for item in unmet), *map(work.unattainable, final))), "")

    def _refuse_leftovers(self, earlier: Sequence[Object]) -> None:
        spent = {item["metadata"]["uid"] for item in earlier if item["kind"] == "Job" or work.is_over(item)}
        if stale := [item for item in self.objects if item["metadata"]["uid"] in spent]:
            self._conclude(
                f"met `{self._condition}`, but {work.label(stale[0])} did not run: it is left from an earlier hook. "
                "Set `deleteOnSuccess: true`",
                stale,
            )

    def _delete(self) -> CommandResult:
        # Helmsman deletes at once. Letting the work go on first tells whether that would have cut it short.
        busy = {work.label(item) for item in self.objects if work.runs_once(item) and not work.is_done(item)}
        self.follow()
        cut = [item for item in self.objects if work.label(item) in busy and work.is_over(item)]
        if cut and self.wait == Wait(self._hook):
            early = f"{work.label(cut[0])} had finished, so `deleteOnSuccess` cuts its work short"
            self._conclude(f"met `{self._condition}` before {early}", cut)
        graces = (item["spec"]["terminationGracePeriodSeconds"] for item in self.objects if item["kind"] == "Pod")
        seconds = _DELETE_SECONDS + max(graces, default=0)
        deleted = self._terminal.run(["kubectl", "delete", *self._selection], seconds=seconds)
        if (left := self._existing()) and self.wait == Wait(self._hook):
            self._conclude(f"left {', '.join(map(_held, left))} despite `deleteOnSuccess`", left)
        return CommandResult(deleted.failure and f"failed in `kubectl delete` ({deleted.failure})", deleted.output)

    def _look(self) -> list[Object]:
        """Reads the hook's objects again, and returns the Pods that may be theirs."""
        self.objects = self._existing()
        owns_pods = any(item["kind"] in ("Job", "Deployment") for item in self.objects)
        return evidence.pods(self._terminal.api, self._manifest.namespace) if owns_pods else []

    def _existing(self) -> list[Object]:
        if self._references is None:
            return self._terminal.get(*self._selection)
        return list(filter(None, map(self._terminal.api.find, self._references)))

    def _conclude(self, fault: str, culprits: Sequence[Object]) -> str:
        self.wait = Wait(self._hook, fault, evidence.gather(self._terminal.api, self._manifest.namespace, culprits))
        return self.wait.evidence


def _held(item: Object) -> str:
    finalizers = ", ".join(item["metadata"].get("finalizers", ()))
    return work.label(item) + (f" (held by {finalizers})" if finalizers else "")


def _seconds(duration: str | None) -> float:
    parts = re.findall(r"(\d+(?:\.\d+)?)(ms|h|m|s)", duration or _KUBECTL_SECONDS)
    return sum(float(number) * _UNITS[unit] for number, unit in parts)
