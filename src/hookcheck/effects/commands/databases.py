"""Database clients. Of their SQL, only what cannot be run twice is recognised."""

import re

from hookcheck.effects.commands.outcomes import Outcomes, created, deleted, exists, gone, unless_help, unread
from hookcheck.model.grammar import Command, CommandGrammar

_DEFINITION = re.compile(
    r"""(?i)(?:^|[;=\n]|-e)\s*(create|drop)\s+(database|schema|user|role|table)\s+(if\s+(?:not\s+)?exists\s+)?"""
    r"""[`'"]?([^\s`'";(@]+)"""
)


def _client(command: Command) -> Outcomes:
    yield unread(f"the program `{command.name}`")
    # psql carries on after an error in its input, and mysql does if it is told to.
    stops = "ON_ERROR_STOP" in "".join(command.args) if command.name == "psql" else "--force" not in command.args
    for text, fails in (*((word, True) for word in command.args), (command.stdin or "", stops)):
        for verb, kind, conditional, name in _DEFINITION.findall(text):
            subject, is_safe = f"{kind.lower()}/{name}", conditional or not fails
            if verb.lower() == "create":
                yield created(subject, None if is_safe else exists(f"the {kind.lower()}"))
            else:
                yield deleted(subject, None if is_safe else gone(f"the {kind.lower()}", certain=False))


GRAMMARS: dict[str, CommandGrammar] = unless_help(dict.fromkeys(("mysql", "mariadb", "psql"), _client))
