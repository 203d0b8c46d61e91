"""Turns an app's stages, own and inherited, into hooks, and finds those that cannot do what they are for."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hookcheck.formats.helmsman.fields import STAGES, Field, Fields, value_of
from hookcheck.formats.helmsman.firing import why_idle
from hookcheck.formats.helmsman.manifests import Content, lasting_jobs, namespace_problems
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.state import App
from hookcheck.formats.helmsman.values import Target
from hookcheck.formats.helmsman.waits import condition_problems, option_problems
from hookcheck.model.bundle import Hook, Manifest, Program
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import show
from hookcheck.model.source import Hop, PinnedText


@dataclass(frozen=True, slots=True)
class AppHooks:
    app: App
    release: Release
    fields: Fields  # Each of the nine keys is the app's own, or else inherited.
    targets: Mapping[str, Target]
    contents: Mapping[Target, Content]

    def hooks(self, *, conceal: bool) -> dict[str, Hook]:
        return {stage: self._hook(stage, conceal) for stage in STAGES if stage in self.targets}

    def _hook(self, stage: str, conceal: bool) -> Hook:
        def text(each: Field) -> str:
            return each.concealed if conceal else str(each.value)

        def option(name: str) -> str | None:
            return text(self.fields[name]) if name in self.fields else None

        entry, target = self.fields[stage], self.targets[stage]
        code: Manifest | Program
        if target.is_manifest:
            namespace, declared = self.release.namespace, self.app.fields.get("namespace")
            code = Manifest(
                entry.written if conceal else entry.value,
                self._content(stage).text,
                text(declared) if declared and declared.value == namespace else namespace,
                option("successCondition"),
                option("successTimeout"),
                self._deletes,
            )
        else:
            code = Program(tuple(PinnedText(word, entry.span) for word in text(entry).split()), target.file)
        via = (Hop(entry.span, f"the {stage} hook of {self.app.label}"),) if target.is_manifest else ()
        return Hook(self.app.label, stage, entry.span, code, self._fires_once(stage), via)

    def _fires_once(self, stage: str) -> bool:
        return stage.endswith("Install") and self.release.tracked

    @property
    def _deletes(self) -> bool:
        return "successCondition" in self.fields and bool(value_of(self.fields, "deleteOnSuccess"))

    def _content(self, stage: str) -> Content:
        return self.contents.get(self.targets[stage], Content())

    def can_fire(self, stage: str) -> bool:
        """Disabling an app is what fires its delete hooks."""
        return self.release.enabled or stage.endswith("Delete")

    def _manifest_stages(self) -> list[str]:
        return [stage for stage, target in self.targets.items() if target.is_manifest and self.can_fire(stage)]

    def left_behind(self) -> Iterator[tuple[str, str]]:
        """Each stage with the name of a Job that stays after it."""
        for stage in () if self._deletes else self._manifest_stages():
            yield from ((stage, name) for name in lasting_jobs(self._content(stage)))

    def problems(self, deployment: Deployment, job_uses: Counter[tuple[str, str]]) -> Iterator[Problem]:
        leftovers = list(self._leftovers(job_uses))
        yield from leftovers
        manifests = self._manifest_stages()
        all_classed = all(key in self.targets for key in self.fields if key in STAGES) and bool(self.targets)
        own = self.app.hooks if all_classed and self.release.enabled and not leftovers else {}
        yield from option_problems(self.fields, own, has_manifest=bool(manifests))
        for stage in manifests:
            entry, content = self.fields[stage], self._content(stage)
            yield from namespace_problems(content, entry, self.app.label, self.release.namespace)
            if condition := self.fields.get("successCondition"):
                yield from list(condition_problems(condition, entry, list(content.objects))) or self._undone(stage)
        yield from self._misfires(deployment)

    def _undone(self, stage: str) -> Iterator[Problem]:
        kinds = (item.get("kind") for item in self._content(stage).objects)
        lasting = [kind for kind in kinds if kind in ("CustomResourceDefinition", "APIService", "Deployment")]
        if self._deletes and lasting:
            message = f"`deleteOnSuccess` removes the {lasting[0]} in `{self.fields[stage].written}` once it is ready"
            remedy = "Set `deleteOnSuccess: false` in this app's `hooks`."
            yield Problem("unintended-uninstall", message, self.fields["deleteOnSuccess"].key_span, remedy=remedy)

    def _leftovers(self, job_uses: Counter[tuple[str, str]]) -> Iterator[Problem]:
        repeated: dict[str, str] = {}
        for stage, name in self.left_behind():
            once = self._fires_once(stage) or stage.endswith("Delete")
            # Even after a reinstall, the finished Job would meet the wait.
            if not once or "successCondition" in self.fields or job_uses[self.release.namespace, name] > 1:
                repeated[name] = stage
        for name, stage in repeated.items():
            message = f"the Job `{show(name)}` stays after `{stage}`, so it does not run when it is applied again"
            if value_of(self.fields, "deleteOnSuccess"):
                message += "; `deleteOnSuccess` needs a `successCondition`"
            yield Problem("leftover-job", message, self.fields[stage].span, stage=stage)

    def _misfires(self, deployment: Deployment) -> Iterator[Problem]:
        label, release = self.app.label, self.release
        for stage in self.targets:
            entry, is_own = self.fields[stage], stage in self.app.hooks
            if not (release.targeted and self.can_fire(stage)) or entry.value == "true":
                continue
            if deployment.invocation.has("destroy") and not stage.endswith("Delete"):
                continue
            if not release.tracked and stage.endswith("Install"):
                message = f"`{stage}` of `{label}` fires on every run: its namespace is not under `namespaces`"
                yield Problem("install-hook-repeats", message, entry.key_span, stage=stage)
            elif release.tracked and not deployment.invocation.has("destroy") and not (release.protected and is_own):
                continue
            elif reason := why_idle(release, stage, deployment):
                severity = Severity.ERROR if is_own and not release.tracked else Severity.WARNING
                message = f"`{stage}` of `{label}` never fires: {reason}"
                yield Problem("unreachable-release-hook", message, entry.key_span, severity=severity, stage=stage)
