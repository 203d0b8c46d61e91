"""A chart as a bundle of its own: with its defaults or its cases, and with its `ci/*-values.yaml`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helm.chart import local_dependencies
from hookcheck.formats.helm.checking import ChartCheck
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import HOOK, SCENARIOS, unknown_events
from hookcheck.formats.helm.recognition import CI_SUFFIX
from hookcheck.formats.helm.release import RenderedRelease
from hookcheck.formats.helm.values import Values
from hookcheck.model.bundle import Bundle, Hook, Idle, Plan, Step
from hookcheck.model.holes import show
from hookcheck.model.source import Hop, Span, located
from hookcheck.project import Project
from hookcheck.syntax.data import Map

TARGET = "cluster"


@dataclass(frozen=True, slots=True)
class ChartDetails:
    rendered: tuple[RenderedRelease, ...] = ()


def chart_alone(path: Path, project: Project) -> Bundle:
    """It has the plans of the first set of values that could be rendered."""
    check = ChartCheck(path, project)
    for values in _own_values(check, path, project):
        check.release(values)
    check.with_ci_values(but=[f"{case.name}{CI_SUFFIX}" for case in project.config.cases_of(path)])
    first = next(iter(check.releases), None)
    plans = [
        Plan(scenario, tuple(steps(hook for event in events for hook in check.hooks_at(first, event)) if first else ()))
        for scenario, events in SCENARIOS.items()
    ]
    is_broken = not first and any(each.rule != "not-analysed" for each in check.problems)
    return Bundle(
        path,
        "helm",
        tuple(check.hooks),
        () if is_broken else tuple(plans),
        tuple(dict.fromkeys(check.problems)),
        idle=tuple(dropped_hooks(first)) if first else (),
        details=ChartDetails(tuple(check.releases)),
        includes=tuple(local_dependencies(check.chart, project)) if check.chart else (),
    )


def steps(hooks: Iterable[Hook], prefix: str = "") -> Iterator[Step]:
    """Objects of several kinds may share a name."""
    seen: dict[str, int] = {}
    for hook in hooks:
        name = f"{prefix}{hook.name}/{hook.stage}"
        seen[name] = seen.get(name, 0) + 1
        yield Step(name if seen[name] == 1 else f"{name}/{seen[name]}", hook, TARGET)


def dropped_hooks(release: RenderedRelease) -> Iterator[Idle]:
    for document in release.documents:
        if unknown := unknown_events(document):
            yield idle(document, show(unknown[0]), f"Helm knows no hook `{show(unknown[0])}`, and drops the object")


def idle(document: Document, stage: str, reason: str) -> Idle:
    annotations = document.annotations
    span = annotations.value_span(HOOK) if isinstance(annotations, Map) else document.content.span
    return Idle(show(document.name), stage, span, reason)


def _own_values(check: ChartCheck, path: Path, project: Project) -> Iterator[Values]:
    """As in a run, a case's values lie over the file in `ci/` that has its name."""
    if check.chart is None or not check.is_renderable:
        return
    for case in (cases := project.config.cases_of(path)):
        span = Span(next(iter(case.sources), project.config.file or path))
        tables = (table for table in (case.values, case.secret_values) if table)
        own = tuple(located(json.dumps(table, default=str, ensure_ascii=False), span) for table in tables)
        below = check.ci_values(path / "ci" / f"{case.name}{CI_SUFFIX}")
        via = (Hop(span, f"with the values of the case {case.name}"), *(below.via if below else check.defaults))
        files = (*(below.files if below else ()), *own)
        yield Values(via, files, release=check.release_name, are_defaults=not files)
    if not cases:
        via = check.defaults or (Hop(check.chart.span, "with no values"),)
        yield Values(via, release=check.release_name, are_defaults=True)
