"""Applies the fixes that findings offer: in memory first, and only those after which lint finds less."""

from hookcheck.lint.fixes.mending import Mending, mend, mend_unsaved

__all__ = ["Mending", "mend", "mend_unsaved"]
