"""What the platform and the rules need: `Bundle.details` is a `Deployment`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.formats.helmsman.fields import Field, as_string, is_open, value_of
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.roots import Roots
from hookcheck.formats.helmsman.state import App, DesiredState
from hookcheck.formats.helmsman.substitution import on_disk
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map
from hookcheck.syntax.files import normal

if TYPE_CHECKING:
    from hookcheck.formats.helm.release import RenderedRelease
    from hookcheck.formats.helmsman.reading import DsfReading


@dataclass(frozen=True, slots=True)
class Release:
    app: str  # The name of its hooks in a plan.
    span: Span
    name: str
    namespace: str
    chart: str  # `repository/chart`, a URL, or an absolute path.
    version: str
    enabled: bool  # Also if a variable that is not known decides it.
    priority: int
    wait: bool
    test: bool
    protected: bool
    tracked: bool  # Its namespace is declared. Otherwise Helmsman never sees it, and installs it on every run.
    targeted: bool
    values_files: tuple[str, ...]  # URLs or absolute paths.
    secrets_files: tuple[str, ...]
    helm_flags: tuple[str, ...] = field(repr=False)
    set_values: Mapping[str, str] = field(repr=False)
    set_strings: Mapping[str, str] = field(repr=False)
    set_files: Mapping[str, str]
    timeout: int = 0
    no_hooks: bool = False  # Concerns the chart's hooks only.
    post_renderer: str = ""  # A program on the PATH, or a path from the working directory.
    max_history: int = 0


@dataclass(frozen=True, slots=True)
class DeclaredNamespace:
    name: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Deployment:
    invocation: HelmsmanCommand
    releases: tuple[Release, ...]
    namespaces: tuple[DeclaredNamespace, ...]
    repositories: Mapping[str, str] = field(repr=False)
    environment: Mapping[str, str] = field(repr=False, metadata={"for_runs": True})  # What commands inherit.
    reverse_delete: bool = False
    readings: tuple["DsfReading", ...] = field(default=(), repr=False, compare=False)
    roots: Roots | None = field(default=None, kw_only=True)
    rendered: tuple["RenderedRelease", ...] = field(default=(), repr=False, compare=False)  # Under `--with helm`.


def release_of(app: App, state: DesiredState, invocation: HelmsmanCommand) -> Release:
    def text(name: str) -> str:
        return str(value_of(app.fields, name, ""))

    def switch(name: str) -> bool:
        return value_of(app.fields, name) is True

    def number(name: str) -> int:
        return value if isinstance(value := value_of(app.fields, name), int) else 0

    def table(name: str) -> dict[str, str]:
        return {key: value for each in app.collections.get(name, ()) for key, value in _strings(each.value).items()}

    def paths(name: str) -> tuple[str, ...]:
        return tuple(resolved(str(value), each) for each, value in file_entries(app, name))

    name = text("name") or str(app.entry.key)
    namespace = invocation.namespace_override or text("namespace")
    chart, inherited = text("chart"), value_of(state.settings, "globalMaxHistory")
    if chart and chart.partition("/")[0] not in app.repositories:
        chart = resolved(chart, app.fields["chart"])
    return Release(
        app=app.label,
        span=app.entry.key_span,
        name=name,
        namespace=namespace,
        chart=chart,
        version=text("version"),
        enabled=bool(value_of(app.fields, "enabled")),
        priority=number("priority"),
        wait=switch("wait"),
        test=switch("test"),
        protected=switch("protected") or value_of(state.namespaces.get(namespace, {}), "protected") is True,
        # Any other namespace that is not declared is an error of its own, or is declared by a file that lint lacks.
        tracked=namespace in state.namespaces
        or namespace not in ("kube-system", invocation.namespace_override or None),
        targeted=_is_targeted(name, text("group"), invocation),
        values_files=paths("valuesFile"),
        secrets_files=paths("secretsFile"),
        helm_flags=tuple(
            str(flag).lower() if isinstance(flag, bool) else str(flag)
            for each in app.collections.get("helmFlags", ())
            for flag in each.value
            if flag not in (None, "")
        ),
        set_values=table("set"),
        set_strings=table("setString"),
        set_files=table("setFile"),
        timeout=number("timeout"),
        no_hooks=switch("noHooks"),
        post_renderer=text("postRenderer"),
        max_history=number("maxHistory") or (inherited if isinstance(inherited, int) else 0),
    )


def namespaces_of(state: DesiredState) -> tuple[DeclaredNamespace, ...]:
    return tuple(
        DeclaredNamespace(name, _strings(value_of(fields, "labels")), _strings(value_of(fields, "annotations")))
        for name, fields in state.namespaces.items()
    )


def file_entries(app: App, singular: str) -> list[tuple[Field, object]]:
    """The paths under `valuesFile` and `valuesFiles`, or their like, each with the field that holds it."""
    one = [(app.fields[singular], app.fields[singular].value)] if value_of(app.fields, singular) else []
    return one + [(each, value) for each in app.collections.get(f"{singular}s", ()) for value in each.value]


def resolved(location: str, holder: Field) -> str:
    location = on_disk(location, holder.holder.source)
    return location if "://" in location or is_open(location) else str(normal(holder.directory / Path(location)))


def _strings(table: object) -> dict[str, str]:
    return {str(key): as_string(table, key) for key in table} if isinstance(table, Map) else {}


def _is_targeted(name: str, group: str, invocation: HelmsmanCommand) -> bool:
    if name in invocation.values("exclude-target") or group in invocation.values("exclude-group"):
        return False
    targets, groups = invocation.values("target"), invocation.values("group")
    return not (targets or groups) or name in targets or group in groups
