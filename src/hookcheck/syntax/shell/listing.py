"""A script's simple commands as they are written, each with its neighbours, for rules that need no syntax tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from hookcheck.model import limits
from hookcheck.model.source import Span, Text
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.walk import every

Words = tuple[str, ...]
_COMPARISONS = ("=", "==", "!=")
_TESTS = ("[", "[[")


@dataclass(frozen=True, slots=True)
class WrittenCommand:
    """A word has no quotes, and shows expansions as `${name}` and `$(words)`. A `case` is its subject and patterns."""

    words: Words
    text: Text
    assigned: Mapping[str, list[str]]  # What the whole script assigns to each variable. `$` if it is computed.
    before: tuple[Words, ...] = ()  # The earlier stages of its pipeline.
    operator: str = ""  # `&&` or `||`, if one follows its pipeline.
    after: Words = ()  # The command after that operator, if it is a simple one.
    fallback: Words = ()  # The simple command after `||` that runs if it fails.
    is_captured: bool = False  # It is inside `$(...)`.

    @property
    def span(self) -> Span:
        return self.text.extent(0, len(self.text))


def written_commands(script: Text) -> list[WrittenCommand]:
    """In the order in which they are written. Empty if the script does not parse."""
    from hookcheck.syntax.shell.parser import parse  # Loads the grammar.

    try:
        parsed = parse(script)
        return [] if parsed.errors else list(_Lister(script).visit(parsed.body, WrittenCommand((), script, {})))
    except (limits.LimitError, RecursionError):  # The analysis reports that.
        return []


class _Lister:
    def __init__(self, script: Text) -> None:
        self._script = script

    def visit(self, node: object, place: WrittenCommand) -> Iterator[WrittenCommand]:
        alone = WrittenCommand((), place.text, place.assigned, is_captured=place.is_captured)
        match node:
            case tree.Simple():
                words = self._words(node)
                if words:
                    yield replace(place, words=words, text=self._script.cut(node.offset, node.end))
                if words[:1] in (("read",), ("getopts",)):
                    for name in words[1:]:
                        self._assign(name, "$", place)
                yield from self.visit((node.words, node.assignments), alone)
            case tree.AndOr():
                right = self._words(node.right)
                fallback = right if node.operator == "||" else place.fallback
                yield from self.visit(node.left, replace(place, operator=node.operator, after=right, fallback=fallback))
                yield from self.visit(node.right, place)
            case tree.Pipeline():
                for index, stage in enumerate(node.stages):
                    yield from self.visit(stage, replace(place, before=tuple(map(self._words, node.stages[:index]))))
            case tree.Redirected():
                yield from self.visit(node.body, place)
                yield from self.visit(node.redirects, alone)
            case tree.Block():
                for statement in node.statements:
                    yield from self.visit(statement, replace(alone, fallback=place.fallback))
            case tree.Substitution():
                yield from self.visit(node.body, replace(alone, is_captured=True))
            case tree.LiteralPart():
                pass
            case tuple():
                yield from self._own(node, alone)
                for child in node:
                    if isinstance(child, tuple):
                        yield from self.visit(child, alone)

    def _own(self, node: object, place: WrittenCommand) -> Iterator[WrittenCommand]:
        match node:
            case tree.Assignment():
                self._assign(node.name, "$" if node.appends else " ".join(map(self._word, node.words)), place)
            case tree.For():
                self._assign(node.name, "$", place)
            case tree.Parameter(operator="=" | ":="):
                self._assign(node.name, self._word((node,)), place)
            case tree.CaseClause(subject=(first, *_)):
                patterns = (self._word(pattern) for patterns, _ in node.arms for pattern in patterns)
                text = self._script.cut(first.offset, first.offset + 1)
                yield replace(place, words=("case", self._word(node.subject), *patterns), text=text)

    def _assign(self, name: str, value: str, place: WrittenCommand) -> None:
        assert isinstance(place.assigned, dict)
        place.assigned.setdefault(name, []).append(value)

    def _words(self, statement: object) -> Words:
        match statement:
            case tree.Redirected(body=body) | tree.Block(statements=(body,)):
                return self._words(body)
            case tree.Simple():
                words = list(map(self._word, statement.words))
                if words and words[0] in _TESTS:
                    for index in reversed(range(2, len(words) - 1)):
                        if words[index] in _COMPARISONS and self._is_glued(statement.words[index]):
                            words[index - 1 : index + 2] = ["".join(words[index - 1 : index + 2])]
                return tuple(words)
        return ()

    def _is_glued(self, operator: tree.Word) -> bool:
        """The grammar splits `"$a"=="b"`, which is one word to a shell."""
        match operator:
            case (tree.LiteralPart(text=text, offset=offset, quoted=False),):
                around = self._script[offset - 1] + self._script[offset + len(text) : offset + len(text) + 1]
                return not any(map(str.isspace, around))
        return False

    def _word(self, word: tree.Word) -> str:
        return "".join(map(self._part, word))

    def _part(self, part: tree.Part) -> str:
        match part:
            case tree.LiteralPart():
                return part.text
            case tree.Parameter():
                index = f"[{self._word(part.subscript)}]" if part.subscript else ""
                return f"${{{part.prefix}{part.name}{index}{part.operator}{self._word(part.argument)}}}"
            case tree.Substitution():
                commands = every(tree.Simple, part.body, outside=tree.Simple)
                return f"$({' | '.join(' '.join(self._words(each)) for each in commands)})"
        return "$(())"
