"""Looks into a failed step while its node is still there."""

import os
from dataclasses import replace
from pathlib import Path

from hookcheck.harness.trace import Status, StepRun
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.run.cases.values import as_toml
from hookcheck.run.causes import bounds, explain
from hookcheck.run.causes.failure import Failure, Slip
from hookcheck.run.observe import logs


def inquire(run: StepRun, node: Node, case: Case, project: Project, *, throwaway: bool) -> StepRun:
    """Call it after every step, so that a bound is put down to the step that reached it."""
    reached = bounds.reached(node)
    if not run.failure:
        return run
    details = [task.detail for task in run.tasks if task.status in (Status.FAILED, Status.UNFINISHED)]
    said = "\n".join(filter(None, (run.stdout, *details[-1:], run.stderr)))
    run = replace(run, journal=logs.of_failed_units(node, said))
    if not throwaway:
        return run
    config = project.config
    file = project.display(config.file) if config.file else "hookcheck.toml"
    failure = Failure(run, said, node, case, f"the case {as_toml(case.name)} in {file}", reached)
    if not any(each.name == case.name for each in config.cases_of(case.path)):
        path = Path(os.path.relpath(case.path, config.directory)).as_posix()
        failure = replace(failure, place=file, heading=("[[case]]", f"path = {as_toml(path)}"))
    cause = explain(failure)
    return replace(run, cause=str(cause), is_slip=isinstance(cause, Slip))
