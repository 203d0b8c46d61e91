"""The notes that a node takes of edits which changed nothing, or did not find their anchor."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import write
from hookcheck.model.node import Node

SED = "/usr/local/bin/sed"  # Before the real one on root's PATH and on sudo's, and after a case's own commands.
_WRAPPER = Path(__file__).parents[1] / "in_node/sed.sh"
_NOTES = f"{WORKSPACE}/edits"
_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Note:
    """It has an `anchor`, or the arguments of `sed`, or a `pattern` and its `replacement`."""

    time: float  # On the node's monotonic clock.
    path: str
    text: str = ""  # What the files held then.
    anchor: str = ""
    sed: Sequence[str] = ()
    pattern: str = ""
    replacement: str = ""


def follow_sed(node: Node) -> None:
    write(node, SED, _WRAPPER.read_text(encoding="utf-8"), 0o755)


def take_notes(node: Node) -> Iterator[Note]:
    """Those since the last call."""
    done = node.run(["sh", "-c", 'test -f "$0" && cat "$0" && rm "$0"', _NOTES], timeout=_SECONDS)
    for line in done.stdout.splitlines():
        with suppress(ValueError, TypeError):  # Cut short by the limit on output.
            yield Note(**json.loads(line))


def text_of(node: Node, path: str) -> str | None:
    done = node.run(["cat", "--", path], timeout=_SECONDS)
    return None if done.code else done.stdout.decode(errors="replace")
