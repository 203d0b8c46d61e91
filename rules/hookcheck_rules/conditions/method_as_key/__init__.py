from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck_rules.conditions.code import outlines


def inspect(inspection: Inspection) -> Iterator[Problem]:

    if outlines(inspection):
        from hookcheck_rules.conditions.method_as_key import ansible  # Loads Jinja.

        yield from ansible.problems(inspection)
