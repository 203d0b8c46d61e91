"""What one revision of a DSF says about its releases, for comparing it with another."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from hookcheck.formats.helmsman.dependencies import Supply, supply_of
from hookcheck.formats.helmsman.fields import value_of
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.settings import LOCAL, STAND_IN_CHARTS
from hookcheck.model.bundle import Bundle, Manifest, Plan, Program
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError

PLACEHOLDERS = {  # By the flag that has them replaced in values files.
    "subst-env-values": re.compile(r"(?<!\$)\$(?:\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)"),
    "subst-ssm-values": re.compile(r"\{\{ssm: [^{}\n]+\}\}"),
}
_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)
_UPGRADE_STAGES = ("preUpgrade", "postUpgrade")


class Chart(NamedTuple):
    name: str
    versions: tuple[str, str]  # In the DSF and in Chart.yaml.
    values: object  # For a stand-in, whose diff is always empty: what it is given.


def key_of(release: Release) -> str:
    """Helmsman knows a release by these two alone."""
    return f"{release.namespace}/{release.name}"


class Revision:
    def __init__(self, bundle: Bundle, case: Case, project: Project) -> None:
        self._bundle, self._case, self._project, self._files = bundle, case, project, project.files
        self.path = bundle.path
        self.deployment = cast("Deployment", bundle.details)
        self.invocation = self.deployment.invocation
        self.hooks = {(hook.name, hook.stage): hook for hook in bundle.hooks}
        self.declared = {key_of(each): each for each in self.deployment.releases}
        self.considered = [each for each in self.deployment.releases if each.targeted]
        self.installed = {key_of(each): each for each in self.considered if each.enabled}

    @property
    def is_whole(self) -> bool:
        return self.deployment.readings[0].is_whole

    @cached_property
    def context(self) -> str:
        return str(value_of(self.deployment.readings[0].state.sections, "context") or "default")

    def history(self) -> tuple[Plan, ...]:
        """The install, and one upgrade of the apps that have upgrade hooks: a real cluster holds what those leave."""
        plans = {plan.scenario: plan for plan in self._bundle.plans}
        apps = {app for app, stage in self.hooks if stage in _UPGRADE_STAGES}
        steps = tuple(step for step in plans["upgrade"].steps if step.hook.name in apps)
        return (plans["install"], Plan("upgrade", steps)) if steps else (plans["install"],)

    def says_enabled(self, release: Release) -> bool:
        """Whether its app has the key at all."""
        apps = self.deployment.readings[0].state.apps.values()
        return any(app.label == release.app and value_of(app.fields, "enabled") is not None for app in apps)

    def is_stand_in(self, release: Release) -> bool:
        return bool({release.chart, release.app}.intersection(STAND_IN_CHARTS.of(self._case)))

    def chart(self, release: Release) -> Chart:
        metadata: object = None
        if Path(release.chart).is_absolute():
            with suppress(ParseError):
                metadata = self._files.yaml(Path(release.chart, "Chart.yaml"))
        name, version = (str(metadata.get(key, "")) if isinstance(metadata, Map) else "" for key in ("name", "version"))
        values = self._values(release) if self.is_stand_in(release) else None
        return Chart(name or release.chart.rpartition("/")[2], (release.version, version), values)

    def supply(self, release: Release) -> Supply:
        return supply_of(release, self.invocation, self._project)

    def upgrade_code(self, release: Release) -> dict[str, object]:
        """Equal for hooks that do the same, wherever their files are."""
        code: dict[str, object] = {}
        for stage in _UPGRADE_STAGES:
            hook = self.hooks.get((release.app, stage))
            if hook and isinstance(each := hook.code, Manifest):
                code[stage] = (str(each.text), each.condition, each.timeout, each.delete_on_success)
            elif hook and isinstance(each := hook.code, Program):
                # In `bash hooks/a.sh`, the script is an argument.
                roots = self.deployment.roots
                words = map(roots.on_disk, each.argv) if roots else each.argv
                files = [each.script, *(self.invocation.directory / word for word in words)]
                code[stage] = (each.argv, [self._text(file) for file in files if file])
        return code

    def placeholders(self, release: Release, flag: str) -> set[str]:
        texts = (_COMMENT.sub("", self._text(Path(each))) for each in release.values_files)
        return {found for text in texts for found in PLACEHOLDERS[flag].findall(text)}

    def _values(self, release: Release) -> object:
        local = LOCAL.of(self._case)
        files = [self._text(local.get(each) or Path(each)) for each in (*release.values_files, *release.secrets_files)]
        return files, release.set_values, release.set_strings, release.set_files, release.helm_flags

    def _text(self, path: Path) -> str:
        return self._files.glance(path) if self._files.is_file(path) else ""
