"""Converts words: quoting, expansions and substitutions."""

import re
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from hookcheck.syntax.shell.tree import Arithmetic, Block, LiteralPart, Parameter, Part, Substitution, Word

_ESCAPED = {
    "word": re.compile(r"\\(.)", re.DOTALL),
    "string": re.compile(r'\\([$`"\\\n])'),
    "document": re.compile(r"\\([$`\\\n])"),
}
_C_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CONTAINERS = {"concatenation", "command_name", "translated_string"}
_EXPANSIONS = {"simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion"}
_BRACED = re.compile(r"\$\{([#!](?=[\w@*]))?(\w+|[@*#?$!-])(\[[^\]]*\])?(:[-=?+]|[-=?+:@]|##?|%%?|//?|\^\^?|,,?)?")


class WordReader:
    """Reads the nodes of a stand-in that starts at `base` in `text`."""

    def __init__(self, text: str, base: int, block: Callable[[Sequence[Node]], Block]) -> None:
        self._text = text
        self._base = base
        self._block = block

    def start(self, node: Node) -> int:
        return node.start_byte + self._base

    def end(self, node: Node) -> int:
        return node.end_byte + self._base

    def source(self, node: Node) -> str:
        return self._text[self.start(node) : self.end(node)]

    def word(self, node: Node) -> Word:
        return tuple(self._parts(node, "word"))

    def between(self, node: Node, start: int, end: int, quoting: str) -> Iterator[Part]:
        """What `node` holds from `start` to `end`. Text that no child accounts for is literal."""
        for child in node.named_children:
            child_start, child_end = self.start(child), child.end_byte + self._base
            nested = child.type in _EXPANSIONS or child.type in _CONTAINERS or child.type.endswith("string")
            if nested and start <= child_start and child_end <= end:
                # An expansion's node can begin with the blanks before it.
                child_start += len(self.source(child)) - len(self.source(child).lstrip())
                yield from self._literal(start, child_start, quoting)
                yield from self._parts(child, quoting)
                start = child_end
        yield from self._literal(start, end, quoting)

    def _parts(self, node: Node, quoting: str) -> Iterator[Part]:
        start, end, quoted = self.start(node), node.end_byte + self._base, quoting != "word"
        match node.type:
            case "raw_string":
                yield LiteralPart(self._text[start + 1 : end - 1], start + 1, True)
            case "ansi_c_string":
                body = self._text[start + 2 : end - 1]
                yield LiteralPart(_ESCAPED["word"].sub(lambda m: _C_ESCAPES.get(m[1], m[1]), body), start + 2, True)
            case "string":
                yield LiteralPart("", start, True)
                yield from self.between(node, start + 1, end - 1, "string")
            case "simple_expansion":
                yield Parameter(self.source(node).strip()[1:], start, quoted)
            case "expansion":
                yield self._braced(node, end, quoting)
            case "command_substitution" | "process_substitution":
                as_file = node.type == "process_substitution"
                yield Substitution(self._block(node.named_children), start, quoted, as_file)
            case "arithmetic_expansion":
                yield Arithmetic(self.source(node), start, quoted, tuple(self._substitutions(node)))
            case kind if kind in _CONTAINERS:
                yield from self.between(node, start, end, quoting)
            case _:
                yield from self._literal(start, end, quoting)

    def _substitutions(self, node: Node) -> Iterator[Substitution]:
        for child in node.named_children:
            if child.type == "command_substitution":
                yield Substitution(self._block(child.named_children), self.start(child))
            else:
                yield from self._substitutions(child)

    def _braced(self, node: Node, end: int, quoting: str) -> Parameter:
        start = self._text.find("${", self.start(node), end)
        head = _BRACED.match(self._text, max(start, 0), end)
        if head is None:
            return Parameter("expansion", self.start(node), quoting != "word")
        index = None
        if head[3]:
            subscript = next((child for child in node.named_children if child.type == "subscript"), node)
            index = tuple(self.between(subscript, head.start(3) + 1, head.end(3) - 1, "word"))
        is_pattern = (head[4] or "").startswith(("#", "%", "/"))  # Quotes around the expansion do not reach it.
        argument = tuple(self.between(node, head.end(), end - 1, "word" if is_pattern else quoting))
        return Parameter(head[2], start, quoting != "word", index, head[1] or "", head[4] or "", argument)

    def _literal(self, start: int, end: int, quoting: str) -> Iterator[LiteralPart]:
        quoted = quoting != "word"
        for escape in _ESCAPED[quoting].finditer(self._text, start, max(start, end)):
            if escape.start() > start:
                yield LiteralPart(self._text[start : escape.start()], start, quoted)
            if escape[1] != "\n":
                yield LiteralPart(escape[1], escape.start(1), True)
            start = escape.end()
        if end > start:
            yield LiteralPart(self._text[start:end], start, quoted)
