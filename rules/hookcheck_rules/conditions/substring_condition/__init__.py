from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.code import outlines
from hookcheck_rules.conditions.substring_condition import shell


def inspect(inspection: Inspection) -> Iterator[Problem]:
    yield from shell.problems(inspection)
    if outlines(inspection):
        from hookcheck_rules.conditions.substring_condition import ansible  # Loads Jinja.

        yield from ansible.problems(inspection)
