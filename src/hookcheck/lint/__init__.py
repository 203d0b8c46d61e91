"""Finds bundles and checks them without running anything."""

from hookcheck.lint.discovery import Discovery, discover
from hookcheck.lint.engine import check, lint

__all__ = ["Discovery", "check", "discover", "lint"]
