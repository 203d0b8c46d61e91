"""Wraps a third party's platform, so that whatever goes wrong in it carries the plugin's name."""

from collections.abc import Callable
from typing import Any

from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import StepRun
from hookcheck.hookspecs import Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import NodeSpec
from hookcheck.plugins.blame import Part
from hookcheck.plugins.conformance import conforming
from hookcheck.project import Project

_METHODS = {
    "is_run": bool,
    "needs_cluster": bool,
    "obstacle": str,
    "stand_ins": tuple[str, ...],
    "install": object,
    "begin": object,
}


def guarded_platform(plugin: str, kind: Format, bundle: Bundle, project: Project) -> Platform:
    # What the harness raises, such as for a node that has gone, is not the plugin's fault.
    part = Part(plugin, f"the platform of format {kind.id}", expected=(HookcheckError,))
    assert kind.platform
    platform: Platform = part.returning(Platform, kind.platform)(bundle, project)
    with part.running():
        conforming(platform.node, NodeSpec, "Platform.node")
        conforming(platform.own_files, tuple[str, ...], "Platform.own_files")
    guarded = {name: part.returning(answer, getattr(platform, name)) for name, answer in _METHODS.items()}
    guarded["fire"] = part.returning(object, _giving_a_step_run(platform.fire))
    vars(platform).update(guarded)
    return platform


def _giving_a_step_run(fire: Callable[..., Any]) -> Callable[..., StepRun]:
    def call(*arguments: Any) -> StepRun:
        run = fire(*arguments)
        if not isinstance(run, StepRun):
            raise TypeError(f"fire gave {type(run).__name__}, not StepRun")
        for name in ("failure", "stdout", "stderr"):
            conforming(getattr(run, name), str, f"StepRun.{name}")
        return run

    return call
