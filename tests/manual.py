"""The pages of the manual, and the code in them."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

CHECKOUT = Path(__file__).parents[1]
_DOCS = sorted(path.relative_to(CHECKOUT).as_posix() for path in CHECKOUT.glob("docs/**/*.md"))
PAGES = ["README.md", "CONTRIBUTING.md", *_DOCS]
_FENCE = re.compile(r"^ *(`{3,})(\w*)\n(.*?)^ *\1$", re.MULTILINE | re.DOTALL)


@dataclass
class Command:
    text: str
    shown: str = ""  # The output that the page shows.


def read(page):
    return (CHECKOUT / page).read_text(encoding="utf-8")


def prose(page):
    return _FENCE.sub("", read(page))


def blocks(text, *languages):
    return [(language, dedent(body)) for _, language, body in _FENCE.findall(text) if language in languages]


def commands(text):
    found = []
    for language, body in blocks(text, "sh", "bash", "shell", "console"):
        lines = iter(body.splitlines())
        for line in lines:
            if language == "console" and not line.startswith("$ "):
                found[-1].shown += f"{line}\n"
            elif line.strip() and not line.startswith("#"):
                found.append(Command(_continued(line.removeprefix("$ "), lines)))
    return found


def _continued(command, lines):
    while command.endswith("\\"):
        command = command[:-1] + next(lines)
    if here := re.search(r"<<'?(\w+)'?", command):
        command = "\n".join([command, *iter(lambda: next(lines), here[1]), here[1]])
    return command
