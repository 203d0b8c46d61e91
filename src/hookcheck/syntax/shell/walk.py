"""Questions about a script as it is written, whether or not the code in it can run."""

from collections.abc import Iterator
from typing import TypeVar

from hookcheck.syntax.shell import tree

T = TypeVar("T")
_READERS = frozenset({"read", "getopts", "mapfile", "readarray"})


def every(kind: type[T], root: object, outside: type | tuple[type, ...] = ()) -> Iterator[T]:
    """The nodes of one kind under `root`, outermost first, without entering those of the kinds in `outside`."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, kind):
            yield node
        if isinstance(node, tuple) and not isinstance(node, outside):
            pending += [child for child in reversed(node) if isinstance(child, tuple)]


def spelling(word: tree.Word) -> str:
    """A word without its quotes, with `$` for each expansion."""
    return "".join(part.text if isinstance(part, tree.LiteralPart) else "$" for part in word)


def commands(root: object) -> Iterator[tuple[list[str], tree.Simple]]:
    """Each simple command, after the spelling of its words."""
    return ((list(map(spelling, each.words)), each) for each in every(tree.Simple, root) if each.words)


def filled_names(root: object) -> set[str]:
    """The variables that get a value other than by an assignment: from a loop, `read` and the like."""
    names = {loop.name for loop in every(tree.For, root)}
    return names.union(*(argv[1:] for argv, _ in commands(root) if argv[0] in _READERS))
