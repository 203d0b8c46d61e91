"""Loads a DSF in Helmsman's order: env files, then each file, then inheritance, validation and the plan."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from hookcheck.formats.helmsman.chart_hooks import AppCharts
from hookcheck.formats.helmsman.dependencies import dependency_problems
from hookcheck.formats.helmsman.environment import Environment, read_environment
from hookcheck.formats.helmsman.fields import Fields, value_of
from hookcheck.formats.helmsman.firing import plans, why_idle
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.invocation import HelmsmanCommand, Origin, invocations_of, spec_entries
from hookcheck.formats.helmsman.job_variables import given_to_hooks, unset_in_jobs
from hookcheck.formats.helmsman.manifests import ManifestContent, read_manifest
from hookcheck.formats.helmsman.reading import DsfReading
from hookcheck.formats.helmsman.recognition import TOML
from hookcheck.formats.helmsman.releases import Deployment, namespaces_of, release_of
from hookcheck.formats.helmsman.remarks import inferred_roots, with_origin, with_unset_listed_once
from hookcheck.formats.helmsman.roots import inferred, roots_for
from hookcheck.formats.helmsman.settings import DIRECTORIES, LOCAL, SSM
from hookcheck.formats.helmsman.state import DesiredState
from hookcheck.formats.helmsman.substitution import DsfSubstitution
from hookcheck.formats.helmsman.validation import spec_problems, state_problems
from hookcheck.formats.helmsman.value_files import ValueFiles
from hookcheck.formats.helmsman.values import Classifier, Target
from hookcheck.model.bundle import Bundle, Idle, Variant
from hookcheck.model.finding import Problem
from hookcheck.model.holes import is_known
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.refusals import encoding_refusals


def for_lint(
    path: Path, project: Project, invocation: HelmsmanCommand | None = None, variant: Variant | None = None
) -> Bundle:
    """With the hooks and problems of every case, and the plans of the first."""
    variant = variant or Variant()
    own = project.config.cases_for(Bundle(path, "helmsman", variant=variant))
    cases = [case for case in project.config.cases if case in own or (case.path == path.parent and case.suits(variant))]
    bundles = [
        read(
            path,
            project,
            as_environment(case.values or {}),
            SSM.of(case),
            LOCAL.of(case),
            conceal=True,
            invocation=invocation,
            directories=DIRECTORIES.of(case),
            inherited={name: value for name, value in os.environ.items() if name != "PWD"},
        )
        for case in cases or [Case(path)]
    ]
    problems = dict.fromkeys(problem for bundle in bundles for problem in bundle.problems)
    hooks = dict.fromkeys(hook for bundle in bundles for hook in bundle.hooks)
    deployments = [cast(Deployment, bundle.details) for bundle in bundles]
    details = replace(deployments[0], readings=tuple(reading for each in deployments for reading in each.readings))
    told = list(with_unset_listed_once(list(problems), details.invocation, project.files))
    told = with_origin(told, path, details.invocation)
    told += _of_other_lines(details.invocation, told)
    told += (*unset_in_jobs(details.invocation, project.files, problems), *dependency_problems(details, project))
    details = replace(details, rendered=tuple(release for each in deployments for release in each.rendered))
    includes = tuple(path for bundle in bundles for path in bundle.includes)
    return replace(bundles[0], hooks=tuple(hooks), problems=tuple(told), details=details, includes=includes)


def _of_other_lines(invocation: HelmsmanCommand, told: Sequence[Problem]) -> list[Problem]:
    messages = {problem.message for problem in told}
    return [problem for problem in invocation.refusals if problem.message not in messages]


def as_environment(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in values.items()}


def read(
    path: Path,
    project: Project,
    variables: Mapping[str, str],
    parameters: Mapping[str, str] | None = None,
    local: Mapping[str, Path] | None = None,
    *,
    conceal: bool = False,
    invocation: HelmsmanCommand | None = None,
    directories: Mapping[str, Path] | None = None,
    inherited: Mapping[str, str] | None = None,
) -> Bundle:
    """The bundle as Helmsman sees it, given its environment, the SSM parameters by path, and local files by URL.

    What is not given becomes a hole. With `conceal`, so does every variable in the hooks' code, which messages quote.
    The command line's variables override `inherited`, and `variables` and `directories` override both.
    """
    invocation = invocation or invocations_of(path, project)[0]
    if not conceal and not is_known(invocation.namespace_override):  # The deployer picks one, so any will do in a run.
        invocation = replace(invocation, flags=(*invocation.flags, ("ns-override", "overridden")))
    problems = [*invocation.problems, *spec_problems(invocation, project.files)]
    environment = _environment(invocation, inherited or {}, variables, directories or {}, project, problems)
    parameters = parameters or {}
    reading = DsfReading(invocation)
    state = reading.state
    in_dsf = DsfSubstitution(
        None if invocation.has("no-env-subst") else environment,
        None if invocation.has("no-ssm-subst") else parameters,
        not invocation.has("skip-validation"),
        problems,
        log=reading.substitutions,
    )
    try:
        _merge_into(state, invocation, in_dsf, project)
    except ParseError as error:
        unread = Deployment(invocation, (), (), {}, environment.variables, readings=(reading,), roots=environment.roots)
        return Bundle(path, "helmsman", problems=(*problems, error.as_problem()), details=unread)
    releases = [release_of(app, state, invocation) for app in state.apps.values()]
    if not invocation.spec or all(found for _, found in spec_entries(invocation, project.files)):
        faults = list(state_problems(path, state, releases, invocation, project.files))
        reading.is_whole = invocation.origin is not Origin.UNUSED and all(
            fault.rule != "not-analysed" for fault in faults
        )
        problems += faults
    reverse = value_of(state.settings, "reverseDelete") is True
    deployment = Deployment(
        invocation,
        tuple(releases),
        namespaces_of(state),
        state.repositories,
        environment.variables,
        reverse,
        (reading,),
        roots=environment.roots,
    )
    in_manifests = replace(
        in_dsf,
        environment=in_dsf.environment if invocation.has("subst-env-values") else None,
        parameters=in_dsf.parameters if invocation.has("subst-ssm-values") else None,
        conceal=conceal,
    )
    value_files = ValueFiles(invocation, in_manifests, project.files, local or {})
    for app, release in zip(state.apps.values(), releases, strict=True):
        value_files.check(app, release)
    reading.apps = _app_hooks(reading, deployment, in_manifests, environment, project, local or {})
    charts = AppCharts(deployment, in_manifests, local or {}, project)
    if conceal:  # Or else this is for a run, which renders in its node.
        for app, release in zip(state.apps.values(), releases, strict=True):
            charts.add(app, release)
    return _assemble(path, deployment, reading.apps, charts, problems, conceal)


def _environment(
    invocation: HelmsmanCommand,
    inherited: Mapping[str, str],
    variables: Mapping[str, str],
    directories: Mapping[str, Path],
    project: Project,
    problems: list[Problem],
) -> Environment:
    files = project.files
    dsfs = [found for _, found in spec_entries(invocation, files) if found] or list(invocation.files)
    given = {name: path for name, path in invocation.directories if name not in variables} | dict(directories)
    given = {name: path for name, path in given.items() if files.is_dir(path) or files.is_dir(path.parent)}
    known = {**inherited, **dict(invocation.variables), **variables}
    first = read_environment(invocation, known, files, []).variables
    guessed = inferred(dsfs, invocation, files) if dsfs and not invocation.has("no-env-subst") else {}
    guessed = {
        name: path
        for name, path in guessed.items()
        if name not in given and not (name in first and is_known(first[name]))
    }
    with suppress(ParseError):  # The merge reports it.
        problems += inferred_roots(guessed, dsfs, files)
    roots = roots_for([invocation.home, *dsfs], given | guessed, (invocation.directory, project.config.directory))
    environment = read_environment(invocation, known | roots.values, files, problems)
    return replace(
        environment, variables={**environment.variables, **{name: roots.values[name] for name in guessed}}, roots=roots
    )


def _merge_into(
    state: DesiredState, invocation: HelmsmanCommand, substitution: DsfSubstitution, project: Project
) -> None:
    if invocation.spec:
        project.files.yaml(invocation.spec)  # Raises if it does not parse.
        substitution.problems.extend(
            encoding_refusals(project.files.text(invocation.spec), "Helmsman", takes_utf16=True)
        )
    listed = [found for _, found in spec_entries(invocation, project.files) if found]
    for path in listed or invocation.files:
        text, is_toml = project.files.text(path), path.suffix.lower() in TOML
        substitution.problems.extend(encoding_refusals(text, "Helmsman", takes_utf16=not is_toml))
        state.merge(path, replace(substitution, toml=is_toml).apply(text), substitution.problems)


def _app_hooks(
    reading: DsfReading,
    deployment: Deployment,
    substitution: DsfSubstitution,
    environment: Environment,
    project: Project,
    local: Mapping[str, Path],
) -> list[AppHooks]:
    state, problems = reading.state, substitution.problems
    classifier = Classifier(deployment.invocation, project.files, problems, local, reading.lookups, reading.commands)
    contents: dict[Target, ManifestContent] = {}

    def targets(hooks: Fields) -> dict[str, Target]:
        return {key: target for key, hook in hooks.items() if (target := classifier.classify(hook))}

    directories = environment.roots.directories if environment.roots else {}
    roots = tuple(each for each in directories.items() if each[0] != "PWD")  # A script's shell sets its own.
    given = given_to_hooks(deployment.invocation, project.files)
    shared, apps = targets(state.global_hooks), []
    for app, release in zip(state.apps.values(), deployment.releases, strict=True):
        inherited = {stage: target for stage, target in shared.items() if stage not in app.hooks}
        each = AppHooks(
            app, release, state.global_hooks | app.hooks, inherited | targets(app.hooks), contents, roots, given
        )
        apps.append(each)
        for stage, target in each.targets.items():
            if target.is_manifest and target.file and target not in contents and each.can_fire(stage):
                contents[target] = read_manifest(
                    target.file,
                    substitution,
                    environment,
                    deployment.invocation,
                    project,
                    is_verbatim=target.is_verbatim,
                )
    return apps


def _assemble(
    path: Path,
    deployment: Deployment,
    apps: Sequence[AppHooks],
    charts: AppCharts,
    problems: list[Problem],
    conceal: bool,
) -> Bundle:
    by_app = [app.hooks(conceal=conceal) for app in apps]
    analysed, idle = [], []
    for app, hooks in zip(apps, by_app, strict=True):
        problems += app.refusals()
        for stage, hook in hooks.items():
            if app.can_fire(stage):
                analysed.append(hook)
            if reason := why_idle(app.release, stage, deployment):
                idle.append(Idle(hook.name, stage, hook.span, reason))
    return Bundle(
        path,
        "helmsman",
        (*analysed, *charts.hooks),
        tuple(plans(deployment, by_app, charts.steps)),
        tuple(dict.fromkeys((*problems, *charts.problems))),
        idle=(*idle, *charts.idle),
        includes=charts.paths,
        details=replace(deployment, rendered=charts.rendered),
    )
