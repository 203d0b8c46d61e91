"""The built-in rules. Each is a directory: README.md here says how to add one."""

from pathlib import Path

from hookcheck.api import Rule, hookimpl, rules_in


@hookimpl
def hookcheck_rules() -> list[Rule]:
    return rules_in(Path(__file__).parent)
