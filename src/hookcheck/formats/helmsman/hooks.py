"""Turns an app's stages, own and inherited, into hooks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helmsman.fields import STAGES, Field, Fields, value_of
from hookcheck.formats.helmsman.manifests import ManifestContent, namespace_problems
from hookcheck.formats.helmsman.releases import Release
from hookcheck.formats.helmsman.state import App
from hookcheck.formats.helmsman.values import Target
from hookcheck.formats.helmsman.waits import option_problems
from hookcheck.model.bundle import Hook, Manifest, Program
from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop, PinnedText


@dataclass(frozen=True, slots=True)
class AppHooks:
    app: App
    release: Release
    fields: Fields  # Each of the nine keys is the app's own, or else inherited.
    targets: Mapping[str, Target]
    contents: Mapping[Target, ManifestContent]
    roots: tuple[tuple[str, Path], ...] = ()
    inherits: frozenset[str] | None = None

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
                self.content(stage).text,
                text(declared) if declared and declared.value == namespace else namespace,
                option("successCondition"),
                option("successTimeout"),
                self.deletes,
            )
        else:
            code = Program(
                tuple(PinnedText(word, entry.span) for word in text(entry).split()),
                target.file,
                roots=self.roots,
                inherits=self.inherits,
            )
        via = (Hop(entry.span, f"the {stage} hook of {self.app.label}"),) if target.is_manifest else ()
        return Hook(self.app.label, stage, entry.span, code, self.fires_once(stage), via)

    def fires_once(self, stage: str) -> bool:
        return stage.endswith("Install") and self.release.tracked

    @property
    def deletes(self) -> bool:
        return "successCondition" in self.fields and bool(value_of(self.fields, "deleteOnSuccess"))

    def content(self, stage: str) -> ManifestContent:
        return self.contents.get(self.targets[stage], ManifestContent())

    def can_fire(self, stage: str) -> bool:
        """Disabling an app is what fires its delete hooks."""
        return self.release.enabled or stage.endswith("Delete")

    def manifest_stages(self) -> list[str]:
        return [stage for stage, target in self.targets.items() if target.is_manifest and self.can_fire(stage)]

    def refusals(self) -> Iterator[Problem]:
        manifests = self.manifest_stages()
        yield from option_problems(self.fields, has_manifest=bool(manifests))
        for stage in manifests:
            yield from namespace_problems(
                self.content(stage), self.fields[stage], self.app.label, self.release.namespace
            )
