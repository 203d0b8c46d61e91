"""Helm charts, with their own hooks. It uses only what `hookcheck.api` exports."""

from hookcheck.formats.helm.recognition import find
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.helm.bundle import chart_alone  # Most trees have no chart.

    return chart_alone(claim.path, project)


# First of all formats: a template may look like anything.
FORMAT = Format("helm", find, load, 10)
