"""What Helmsman demands of the merged state, apart from its hooks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.fields import Field, is_open, value_of
from hookcheck.formats.helmsman.invocation import HelmsmanCommand, spec_entries
from hookcheck.formats.helmsman.recognition import YAML, neighbours
from hookcheck.formats.helmsman.releases import Release, file_entries, resolved
from hookcheck.formats.helmsman.state import App, DesiredState
from hookcheck.formats.helmsman.substitution import respelt
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files
from hookcheck.syntax.scalar import Scalar


def state_problems(
    path: Path, state: DesiredState, releases: list[Release], invocation: HelmsmanCommand, files: Files
) -> Iterator[Problem]:
    gaps = list(_gaps(path, state, invocation, files))
    has_gaps = bool(gaps) or not (value_of(state.sections, "apps") or state.apps)
    others = neighbours(path, files) if has_gaps and not (invocation.declared or invocation.spec) else []
    if others and not (state.namespaces and state.apps and all("chart" in app.fields for app in state.apps.values())):
        message = f"this DSF is not complete by itself, and was not checked as merged with one such as {others[0].name}"
        remedy = "List the files that are merged in a [[bundle]] table."
        yield Problem("not-analysed", message, Span(path), remedy=remedy)
    else:
        nearby = "".join(files.text(other) for other in others)
        for problem, missing in gaps:
            yield replace(problem, severity=Severity.WARNING) if missing and missing in nearby else problem
    seen: dict[tuple[str, str], str] = {}
    for app, release in zip(state.apps.values(), releases, strict=True):
        if (first := seen.setdefault((release.name, release.namespace), app.label)) != app.label:
            message = f"`{app.label}` has the same release name and namespace as `{first}`"
            yield _invalid(message, app.fields.get("name", app.entry).key_span, "Give it a `name` of its own.")
        if release.priority > 0:
            message = f"the `priority` of `{app.label}` is above 0"
            yield _invalid(message, app.fields["priority"].span, "Use 0 or less; the lowest goes first.")
        for kind in ("valuesFile", "secretsFile"):
            yield from _file_problems(app, kind, files)


def spec_problems(invocation: HelmsmanCommand, files: Files) -> Iterator[Problem]:
    if invocation.spec and invocation.files:
        yield _invalid("`--spec` cannot be used together with `-f`", Span(invocation.spec), "List every DSF here.")
    for written, found in spec_entries(invocation, files):
        if not written.lower().endswith(YAML):
            yield _invalid(f"a spec file takes only YAML, not `{written}`", written.span(), "Convert it, or use `-f`.")
        elif found is None:
            reason = "; a spec file gets no substitution" if "$" in written else ""
            yield Problem("missing-dsf-file", f"`{written}` does not exist{reason}", written.span())


def _gaps(path: Path, state: DesiredState, invocation: HelmsmanCommand, files: Files) -> Iterator[tuple[Problem, str]]:
    """What another file could supply, each with the name that it would have to mention."""
    if not state.namespaces and not invocation.namespace_override:
        span = state.sections["namespaces"].key_span if "namespaces" in state.sections else Span(path)
        yield _invalid("the DSF declares no `namespaces`", span, "Declare each app's namespace."), ""
    for app in state.apps.values():
        for name in ("chart", "version", *(() if invocation.namespace_override else ("namespace",))):
            if not value_of(app.fields, name):
                span = app.fields.get(name, app.entry).key_span
                yield _invalid(f"`{app.label}` has no `{name}`", span, f"Set `{name}`."), ""
        if (namespace := app.fields.get("namespace")) and not invocation.namespace_override:
            yield from _undeclared(namespace, state)
        if (chart := app.fields.get("chart")) and chart.value and not is_open(chart.value):
            repository, location = chart.value.partition("/")[0], Path(resolved(chart.value, chart))
            known = "://" in chart.value or repository in app.repositories or any(map(is_open, app.repositories))
            if not (known or files.is_dir(location) or files.is_file(location)):
                message = f"the chart `{chart.written}` is neither beside the DSF nor from a repository in `helmRepos`"
                remedy = "Add its repository to `helmRepos` or `preconfiguredHelmRepos`, here or in an earlier file."
                yield replace(missing_file(message, chart.span, location, files), remedy=remedy), repository


def _undeclared(namespace: Field, state: DesiredState) -> Iterator[tuple[Problem, str]]:
    if not (state.namespaces and namespace.value) or any(map(is_open, (namespace.value, *state.namespaces))):
        return
    if namespace.value not in (*state.namespaces, "kube-system"):
        text = namespace.holder.source
        close = None if getattr(text, "replacements", None) else nearest(namespace.value, state.namespaces)
        remedy = f"Declare it, or write `{close}`." if close else "Declare it."
        message = f"the namespace `{namespace.written}` is not under `namespaces`"
        yield _invalid(message, namespace.span, remedy), namespace.value


def _file_problems(app: App, kind: str, files: Files) -> Iterator[Problem]:
    if value_of(app.fields, kind) and value_of(app.fields, f"{kind}s"):
        message = f"`{app.label}` has both `{kind}` and `{kind}s`"
        yield _invalid(message, app.fields[f"{kind}s"].key_span, f"List every file in `{kind}s`.")
    for holder, value in file_entries(app, kind):
        if isinstance(value, Scalar) and not is_open(value) and "://" not in value:
            written = respelt(value.source, value.start, value.end) or value
            if not files.is_file(location := Path(resolved(value, holder))):
                yield missing_file(f"the `{kind}` `{written}` does not exist", value.span(), location, files)


def missing_file(message: str, span: Span, location: Path, files: Files) -> Problem:
    """An error, unless the path leads out of the project, where lint cannot look."""
    inside = any(files.is_dir(parent) for parent in location.parents)
    message += "" if inside else " in the project"
    return Problem("missing-dsf-file", message, span, severity=None if inside else Severity.WARNING)


def _invalid(message: str, span: Span, remedy: str) -> Problem:
    return Problem("invalid-dsf", message, span, remedy=remedy)
