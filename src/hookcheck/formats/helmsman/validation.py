"""What Helmsman demands of the merged state, apart from its hooks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.chart_checks import chart_problems
from hookcheck.formats.helmsman.fields import Field, invalid_dsf, is_open, value_of
from hookcheck.formats.helmsman.flags import conflicts
from hookcheck.formats.helmsman.invocation import HelmsmanCommand, Origin, spec_entries
from hookcheck.formats.helmsman.namespace_checks import namespace_problems
from hookcheck.formats.helmsman.recognition import YAML, neighbours
from hookcheck.formats.helmsman.releases import Release, resolved
from hookcheck.formats.helmsman.setting_checks import missing_settings, setting_problems
from hookcheck.formats.helmsman.state import App, DesiredState
from hookcheck.kubernetes.names import name_of
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.editing import replace_word
from hookcheck.syntax.files import Files

_Gap = tuple[Problem, tuple[str, ...]]

_LONGEST_RELEASE_NAME = 53


def state_problems(
    path: Path, state: DesiredState, releases: list[Release], invocation: HelmsmanCommand, files: Files
) -> Iterator[Problem]:
    gaps = list(_gaps(path, state, invocation, files))
    has_gaps = bool(gaps) or not (value_of(state.sections, "apps") or state.apps)
    others = neighbours(path, files) if has_gaps and invocation.origin is Origin.ALONE and not invocation.spec else []
    if has_gaps and invocation.lacks_files:
        message = "this DSF is not complete by itself, and its command line names a further file that cannot be read"
        remedy = "List the files that are merged in a [[bundle]] table."
        yield Problem("not-analysed", message, Span(path), remedy=remedy)
    else:
        nearby = "".join(files.text(other) for other in others)
        for problem, missing in gaps:
            is_nearby = missing and all(name in nearby for name in missing)
            yield replace(problem, severity=Severity.WARNING) if is_nearby else problem
    seen: dict[tuple[str, str], str] = {}
    for app, release in zip(state.apps.values(), releases, strict=True):
        if (first := seen.setdefault((release.name, release.namespace), app.label)) != app.label:
            message = f"`{app.label}` has the same release name and namespace as `{first}`"
            yield invalid_dsf(message, app.fields.get("name", app.entry).key_span, "Give it a `name` of its own.")
        yield from _app_problems(app, release, invocation)
        if not invocation.has("skip-validation"):
            yield from chart_problems(app, release, files)
    yield from conflicts(invocation.flags, Span(path))
    yield from setting_problems(state, invocation, files)
    if not invocation.has("no-ns") and not invocation.namespace_override:
        yield from namespace_problems(state)


def spec_problems(invocation: HelmsmanCommand, files: Files) -> Iterator[Problem]:
    if invocation.spec and invocation.files:
        yield invalid_dsf("`--spec` cannot be used together with `-f`", Span(invocation.spec), "List every DSF here.")
    for written, found in spec_entries(invocation, files):
        if not written.lower().endswith(YAML):
            yield invalid_dsf(
                f"a spec file takes only YAML, not `{written}`", written.span(), "Convert it, or use `-f`."
            )
        elif found is None:
            reason = "; a spec file gets no substitution" if "$" in written else ""
            yield Problem("missing-dsf-file", f"`{written}` does not exist{reason}", written.span())


def _gaps(path: Path, state: DesiredState, invocation: HelmsmanCommand, files: Files) -> Iterator[_Gap]:
    """What another file could supply, each with the names that it would have to mention."""
    if not state.namespaces and not invocation.namespace_override:
        span = state.sections["namespaces"].key_span if "namespaces" in state.sections else Span(path)
        yield invalid_dsf("the DSF declares no `namespaces`", span, "Declare each app's namespace."), ()
    if not invocation.has("skip-validation"):
        yield from missing_settings(state)
    for app in state.apps.values():
        for name in ("chart", "version", *(() if invocation.namespace_override else ("namespace",))):
            if not value_of(app.fields, name):
                span = app.fields.get(name, app.entry).key_span
                yield invalid_dsf(f"`{app.label}` has no `{name}`", span, f"Set `{name}`."), ()
        if (namespace := app.fields.get("namespace")) and not invocation.namespace_override:
            yield from _undeclared(namespace, state)
        if (chart := app.fields.get("chart")) and chart.value and not is_open(chart.value):
            repository, location = chart.value.partition("/")[0], Path(resolved(chart.value, chart))
            known = "://" in chart.value or repository in app.repositories or any(map(is_open, app.repositories))
            if not (known or files.is_dir(location) or files.is_file(location)):
                message = f"the chart `{chart.written}` is neither beside the DSF nor from a repository in `helmRepos`"
                remedy = "Add its repository to `helmRepos` or `preconfiguredHelmRepos`, here or in an earlier file."
                yield replace(missing_file(message, chart.span, location, files), remedy=remedy), (repository,)


def _undeclared(namespace: Field, state: DesiredState) -> Iterator[_Gap]:
    if not (state.namespaces and namespace.value) or any(map(is_open, (namespace.value, *state.namespaces))):
        return
    if namespace.value not in (*state.namespaces, "kube-system"):
        text = namespace.holder.source
        close = None if getattr(text, "replacements", None) else nearest(namespace.value, state.namespaces)
        remedy = f"Declare it, or write `{close}`." if close else "Declare it."
        message = f"the namespace `{namespace.written}` is not under `namespaces`"
        fixes = replace_word(namespace.value, namespace.value, close)
        yield invalid_dsf(message, namespace.span, remedy, fixes), (namespace.value,)


def _app_problems(app: App, release: Release, invocation: HelmsmanCommand) -> Iterator[Problem]:
    is_name = len(release.name) <= _LONGEST_RELEASE_NAME and not any(name_of("Secret").faults((), release.name))
    if release.enabled and release.targeted and not is_name and not is_open(release.name):
        span = app.fields["name"].span if value_of(app.fields, "name") else app.entry.key_span
        remedy = f"Set `name` to at most {_LONGEST_RELEASE_NAME} lowercase letters, digits, `-` and `.`."
        yield invalid_dsf(f"helm refuses the release name of `{app.label}`", span, remedy)
    if invocation.has("skip-validation"):
        return
    if release.chart in app.repositories:
        message = f"the chart of `{app.label}` names only a repository"
        yield invalid_dsf(message, app.fields["chart"].span, "Write `REPOSITORY/CHART`.")
    if release.priority > 0:
        message = f"the `priority` of `{app.label}` is above 0"
        yield invalid_dsf(message, app.fields["priority"].span, "Use 0 or less; the lowest goes first.")
    for kind in ("valuesFile", "secretsFile"):
        if value_of(app.fields, kind) and value_of(app.fields, f"{kind}s"):
            message = f"`{app.label}` has both `{kind}` and `{kind}s`"
            yield invalid_dsf(message, app.fields[f"{kind}s"].key_span, f"List every file in `{kind}s`.")


def missing_file(message: str, span: Span, location: Path, files: Files) -> Problem:
    """An error, unless the path leads out of the project, where lint cannot look."""
    inside = any(files.is_dir(parent) for parent in location.parents)
    message += "" if inside else " in the project"
    return Problem("missing-dsf-file", message, span, severity=None if inside else Severity.WARNING)
