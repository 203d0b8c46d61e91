"""Helm charts, with their own hooks. It uses only what `hookcheck.api` exports."""

from typing import TYPE_CHECKING

from hookcheck.formats.helm.recognition import PROGRAM, find
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.helm.bundle import chart_alone  # Most trees have no chart.

    return chart_alone(claim.path, project)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.helm.platform.chart import ChartPlatform  # Lint runs no platform.

    return ChartPlatform(bundle, project)


# First of all formats: a template may look like anything.
FORMAT = Format("helm", find, load, 10, _platform, programs=(PROGRAM,), completer=f"{__name__}.completion")
