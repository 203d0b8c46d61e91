"""Examines nodes for failed units and faulty configuration.

A check asks for `BASELINE` on its fresh nodes and for an `examination` after a round, and gives `verdict` the results.
"""

from hookcheck.run.checks.health.examining import BASELINE, examination
from hookcheck.run.checks.health.lacks import refuses_mounts
from hookcheck.run.checks.health.telling import excused, verdict

__all__ = ["BASELINE", "examination", "excused", "refuses_mounts", "verdict"]
