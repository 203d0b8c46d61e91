"""Names the environments of one base DSF after what tells them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.invocation import HelmsmanCommand

_NOT_IN_NAMES = re.compile(r"[^\w.-]+", re.ASCII)
# The value of any other variable might be a secret.
_NAMING_VARIABLE = re.compile(
    r"(?:^|_)(?:env|environment|stage|cluster|region|tier|namespace)(?:_name)?$", re.IGNORECASE
)
_PLAIN_WORD = re.compile(r"[\w.-]{1,30}")
_SELECTING_FLAGS = ("group", "target", "ns-override")


def with_names(commands: Sequence[HelmsmanCommand]) -> list[HelmsmanCommand]:
    """Each gets the shortest of its possible names that no other could have. A name that is given stays."""
    choices = [_possible_names(command, commands) for command in commands]
    uses = Counter(name for names in choices for name in set(names))
    taken = {command.name for command in commands}
    named = []
    for command, names in zip(commands, choices, strict=True):
        name = next((name for name in names if uses[name] == 1), names[0])
        if not command.name:
            numbered = (f"{name}-{number}" for number in range(2, len(commands) + 2))
            name = next(each for each in (name, *numbered) if each not in taken)
        taken.add(name)
        named.append(replace(command, name=name))
    return named


def _possible_names(command: HelmsmanCommand, others: Sequence[HelmsmanCommand]) -> list[str]:
    if command.name:
        return [command.name]
    overlays = list(command.files[1:])
    own = [file for file in overlays if any(file not in other.files for other in others)] or overlays[-1:]
    stems = [file.stem for file in own]
    env_files = [Path(name).name.removesuffix(".env").removeprefix(".env.") for name in command.values("e")]
    selected = [value for flag in _SELECTING_FLAGS for value in command.values(flag)]
    choices = [stems or env_files or selected or ["base"], env_files, [file.parent.name for file in own]]
    values = [value for key, value in command.variables if any(_differs(key, value, other) for other in others)]
    short = [value for value in values if _PLAIN_WORD.fullmatch(value)]
    choices += [[*stems, *env_files], [*stems, *env_files, *selected], [*stems, *short[:2]]]
    return [name for words in choices if (name := _NOT_IN_NAMES.sub("_", "-".join(words)))]


def _differs(variable: str, value: str, other: HelmsmanCommand) -> bool:
    return bool(_NAMING_VARIABLE.search(variable)) and (variable, value) not in other.variables
