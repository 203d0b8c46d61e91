"""Finds bundles and checks them without running anything."""

from hookcheck.lint.discovery.search import Discovery, discover
from hookcheck.lint.engine import Linter, check, lint
from hookcheck.lint.judging import analyser_for

__all__ = ["Discovery", "Linter", "analyser_for", "check", "discover", "lint"]
