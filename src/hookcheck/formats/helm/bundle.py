"""A chart as a bundle of its own."""

from pathlib import Path

from hookcheck.formats.helm.hooks import SCENARIOS
from hookcheck.model.bundle import Bundle, Plan
from hookcheck.project import Project


def chart_alone(path: Path, project: Project) -> Bundle:
    return Bundle(path, "helm", plans=tuple(Plan(scenario, ()) for scenario in SCENARIOS))
