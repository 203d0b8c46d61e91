"""Finds bundles and checks them without running anything."""

from hookcheck.lint.discovery import Discovery, discover
from hookcheck.lint.engine import analyser_for, check, lint

__all__ = ["Discovery", "analyser_for", "check", "discover", "lint"]
