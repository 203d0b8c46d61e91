"""A step that has just failed, as a cause gets to see it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from hookcheck.harness.trace import StepRun
from hookcheck.model.bundle import Program, ShellScript
from hookcheck.model.node import Node
from hookcheck.model.settings import Case

# Programs such as apt, pip and git close with a summary, some lines after the reason.
_SUMMARY = re.compile(r"(?:E|ERROR|fatal): |.*for more information|.*dmesg\(1\)|hwclock: ")
_LINES_BEFORE_SUMMARY = 8


class Slip(str):
    """An explanation that does not clear the hook, such as a misspelt name. It may fail on a real node too."""


@dataclass(frozen=True, slots=True)
class Failure:
    run: StepRun
    said: str  # The failed task's message and the step's output.
    node: Node  # As the step left it. It is a throwaway node, and may have gone down.
    case: Case
    place: str  # Names the case's table for the author, as in `the case "default" in hookcheck.toml`.
    bounds: Mapping[str, int] = field(default_factory=dict)  # Those that the node ran into during the step.
    heading: tuple[str, ...] = ()  # The lines that open the case's table, if the configuration has none yet.

    @property
    def last_words(self) -> str:
        """`said` without what a script printed earlier and went on from, and with the journal of a failed unit."""
        lines = self.said.strip().splitlines()
        if lines and isinstance(self.run.step.hook.code, ShellScript | Program):
            lines = lines[-_LINES_BEFORE_SUMMARY:] if _SUMMARY.match(lines[-1]) else lines[-1:]
        return "\n".join([*lines, self.run.journal])

    def ask(self, *argv: str) -> str:
        """What a command prints on the node. Empty if it fails."""
        done = self.node.run(argv, timeout=30)
        return "" if done.code else done.stdout.decode(errors="replace").strip()

    def is_given(self, name: str) -> bool:
        """Whether a name is in the values, and so not the hook's own. A schema's example may be made up."""
        values = json.dumps(dict(self.case.values or {}), default=str)
        return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", values))

    def paste(self, *lines: str) -> str:
        """Tells the author to add these lines of TOML to the case."""
        return "\n".join([f"add to {self.place}:", *(f"    {line}" for line in (*self.heading, *lines))])
