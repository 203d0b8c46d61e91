"""Checks the chart of each app with that app's values, and finds when the chart's own hooks fire."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.formats.helm.bundle import dropped_hooks, idle, steps
from hookcheck.formats.helm.chart import local_dependencies
from hookcheck.formats.helm.checking import ChartCheck
from hookcheck.formats.helm.hooks import SCENARIOS, TEST, firing, hooks_among
from hookcheck.formats.helm.recognition import METADATA, PROGRAM
from hookcheck.formats.helm.release import RenderedRelease
from hookcheck.formats.helmsman.app_values import AppValues
from hookcheck.formats.helmsman.fields import is_open
from hookcheck.formats.helmsman.firing import SCENARIOS as HELMSMAN_SCENARIOS
from hookcheck.formats.helmsman.firing import stages, why_idle
from hookcheck.formats.helmsman.releases import Deployment, Release
from hookcheck.formats.helmsman.state import App
from hookcheck.formats.helmsman.substitution import DsfSubstitution
from hookcheck.model.bundle import Hook, Idle, Step
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.project import Project

_WITH_THE_RELEASE = frozenset((*SCENARIOS["install"], *SCENARIOS["upgrade"]))  # Those that `--no-hooks` skips.
_ROLLING_BACK = ("--atomic", "--rollback-on-failure")
_MOST_NAMED = 4


@dataclass(slots=True)
class AppCharts:
    deployment: Deployment
    substitution: DsfSubstitution  # That of values files.
    local: Mapping[str, Path]
    project: Project
    steps: list[dict[str, list[Step]]] = field(default_factory=list)  # For each app, by scenario.
    idle: list[Idle] = field(default_factory=list)
    _checks: dict[Path, ChartCheck] = field(default_factory=dict)
    _problems: list[Problem] = field(default_factory=list)

    def add(self, app: App, release: Release) -> None:
        self.steps.append({})
        path = self.local.get(release.chart) or self._local_chart(release)
        is_installed = release.enabled and release.targeted
        if path is None:
            if is_installed and PROGRAM in self.project.programs and not Path(release.chart or "/").is_absolute():
                message = f"the chart `{app.fields['chart'].written}` was not rendered: it is not in the project"
                self._note(message, app.fields["chart"].span, "Map it to a copy in the `local` table of a case.")
            return
        if self.project.files.is_dir(path) and not self.project.files.is_file(path / METADATA):
            message = f"the directory that a case puts in place of `{release.chart}` has no {METADATA}"
            self._problems.append(Problem("invalid-chart", message, release.span, remedy="Name a chart in `local`."))
            return
        if path not in self._checks:
            self._checks[path] = check = ChartCheck(path, self.project, is_vetted=release.chart not in self.local)
            check.with_ci_values()
        check = self._checks[path]
        if not check.is_renderable or (check.chart and check.chart.is_library):
            return
        if not is_installed:
            message = (
                f"the chart of `{release.app}` was not rendered: {why_idle(release, 'preInstall', self.deployment)}"
            )
            self._note(message, release.span, "To check the chart by itself, name its directory.")
        elif rendered := self._render(app, release, check):
            self._plan(release, rendered, check)

    @property
    def hooks(self) -> list[Hook]:
        return [hook for check in self._checks.values() for hook in check.hooks]

    @property
    def problems(self) -> list[Problem]:
        return [*(problem for check in self._checks.values() for problem in check.problems), *self._problems]

    @property
    def rendered(self) -> tuple[RenderedRelease, ...]:
        return tuple(release for check in self._checks.values() for release in check.releases)

    @property
    def paths(self) -> tuple[Path, ...]:
        """Those of the charts, and of the charts that they name with `file://`."""
        charts = (check.chart for check in self._checks.values() if check.chart)
        return (*self._checks, *(path for chart in charts for path in local_dependencies(chart, self.project)))

    def _local_chart(self, release: Release) -> Path | None:
        path, files = Path(release.chart), self.project.files
        if is_open(release.chart) or not path.is_absolute():
            return None
        return path if files.is_file(path) or files.is_file(path / METADATA) else None

    def _render(self, app: App, release: Release, check: ChartCheck) -> RenderedRelease | None:
        source = AppValues(self.deployment.invocation, self.substitution, self.local, self.project)
        values = source.of(app, release, check.defaults)
        if lacks := list(dict.fromkeys(source.lacks)):
            more = f" and {len(lacks) - _MOST_NAMED} more" if lacks[_MOST_NAMED:] else ""
            message = f"the chart of `{release.app}` was rendered without {', '.join(lacks[:_MOST_NAMED])}{more}"
            self._note(message, release.span, "A run renders it with the `values` and the `local` files of a case.")
        if "postRenderer" in app.fields or any(flag.startswith("--post-renderer") for flag in release.helm_flags):
            message = f"the objects of `{release.app}` were checked as they are before its post-renderer"
            self._note(message, release.span, "A run applies the post-renderer, inside its node.")
        has_no_hooks = release.no_hooks or {"--no-hooks", "--no-hooks=true"} & {*release.helm_flags}
        return check.release(values, _WITH_THE_RELEASE if has_no_hooks else frozenset())

    def _plan(self, release: Release, rendered: RenderedRelease, check: ChartCheck) -> None:
        fired: set[str] = set()
        for scenario in HELMSMAN_SCENARIOS:
            if stages(release, scenario, self.deployment):
                events = SCENARIOS.get(scenario, SCENARIOS["upgrade"]) + (TEST,) * (
                    release.test and scenario != "delete"
                )
                hooks = (hook for event in events for hook in check.hooks_at(rendered, event))
                self.steps[-1][scenario] = list(steps(hooks, f"{release.app}/"))
                fired.update(events)
        self.idle += (*dropped_hooks(rendered), *self._unfired(release, rendered, fired - rendered.skipped_events))

    def _unfired(self, release: Release, rendered: RenderedRelease, fired: set[str]) -> Iterator[Idle]:
        for event in (event for events in SCENARIOS.values() for event in events if event not in fired):
            if event in rendered.skipped_events:
                reason = "the app is installed without its chart's hooks"
            elif event == TEST and not release.test:
                reason = "the app does not have `test: true`"
            elif event in SCENARIOS["rollback"]:
                is_atomic = any(flag.startswith(_ROLLING_BACK) for flag in release.helm_flags)
                reason = "it fires only if an upgrade fails" if is_atomic else "no scenario rolls a release back"
            else:
                reason = why_idle(release, "", self.deployment) or ""
            hooks = firing(hooks_among(rendered.documents_at(event)), event)
            yield from (idle(hook.document, event, reason) for hook in hooks)

    def _note(self, message: str, span: Span, remedy: str) -> None:
        self._problems.append(Problem("not-analysed", message, span, remedy=remedy))
