"""A step that has just failed, as a cause gets to see it."""

from dataclasses import dataclass

from hookcheck.harness.trace import StepRun
from hookcheck.model.node import Node
from hookcheck.model.settings import Case


@dataclass(frozen=True, slots=True)
class Failure:
    run: StepRun
    said: str  # The failed task's message and the step's output.
    node: Node  # As the step left it. It is a throwaway node, and may have gone down.
    case: Case
    place: str  # Names the case's table for the author, as in `the case "default" in hookcheck.toml`.

    def ask(self, *argv: str) -> str:
        """What a command prints on the node. Empty if it fails."""
        done = self.node.run(argv, timeout=30)
        return "" if done.code else done.stdout.decode(errors="replace").strip()

    def paste(self, *lines: str) -> str:
        """Tells the author to add these lines of TOML to the case."""
        return "\n".join([f"add to {self.place}:", *(f"    {line}" for line in lines)])
