"""Applies the fixes that findings offer: in memory first, and only those after which lint finds less."""

from hookcheck.lint.fixes.mending import Mending, mend

__all__ = ["Mending", "mend"]
