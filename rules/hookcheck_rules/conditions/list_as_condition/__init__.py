from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.code import outlines


def inspect(inspection: Inspection) -> Iterator[Problem]:

    if outlines(inspection):
        from hookcheck_rules.conditions.list_as_condition import ansible  # Loads Jinja.

        yield from ansible.problems(inspection)
