"""The built-in rules. Each is a directory: README.md here says how to add one."""

from functools import cache
from pathlib import Path

# Not from `hookcheck.api`, which loads the parsers: every command lists the rules, and few run them.
from hookcheck.hookspecs import hookimpl
from hookcheck.model.rule import Rule
from hookcheck.rulebook import lazy_rules_in


@hookimpl
def hookcheck_rules() -> list[Rule]:
    return list(_built_in())


@cache  # Otherwise each `Plugins` of a process would find the rules and execute their modules again.
def _built_in() -> list[Rule]:
    return lazy_rules_in(Path(__file__).parent)
