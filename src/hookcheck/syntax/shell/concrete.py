"""Runs tree-sitter-bash on a stand-in for the script: same length, but without what the grammar gets wrong.

The stand-in is ASCII, so byte offsets are character offsets. Here-documents become plain input redirections, because
the grammar rejects valid ones (`cat <<E; reboot`) and nests the rest of the line inside those that it accepts.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from hookcheck.model import limits

_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_OPERATOR = re.compile(r"""(?<!<)<<(-?)[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|(\\?)([^\s;&|<>()'"]+))""")
_LINE_END = re.compile(r"(?<!\\)\n")
_CONTINUED = re.compile(r"\|&?(?:\s|\\\n|#[^\n|]*\n)*+")
_COMMENT_LINE = re.compile(r"^#.*\n", re.MULTILINE)
_CHUNK = 1024
_VISIBLE = re.compile(r"[^\n]")
# Valid code that the grammar rejects or misreads. Words are read from the real text, so their spelling here is free.
_REPAIRS: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(r"\b(for[ \t]+\w+)[ \t](?=[ \t]*do\b)"), r"\1;"),
    (re.compile(r"(?<=\s)\\(?= )"), " "),  # A continuation that YAML has folded. Ansible drops it.
    (re.compile(r"(?<=\w)::(?=[A-Za-z_])"), "__"),
    (re.compile(r"(?<![\\$])\$\$"), "$?"),
    (re.compile(r"\$(?=\\|[\s)|])"), "_"),
    (re.compile(r"(?<![^\s;&|(])(time(?: -p)?|coproc)(?= +[{(])"), lambda keyword: " " * len(keyword[0])),
    (re.compile(r"(?<![^\s;&|(])!(?= +\{\s)"), " "),  # The converter finds the `!` in the real text.
    # `[` is an ordinary command.
    (
        re.compile(r"(?<![^\s;&|(`])\[( (?:\\\n|[^\n]){0,500}?\s)\](?![^\s;&|)`])"),
        lambda test: "_" + test[1].replace(" == ", " __ ") + "_",
    ),
)


class HereDocument(NamedTuple):
    operator_end: int
    start: int
    end: int
    after: int  # The end of the delimiter's line.
    expands: bool


class Concrete(NamedTuple):
    root: Node
    documents: dict[int, HereDocument]  # By the offset of the `<<`.


@cache
def _parser() -> Parser:
    import tree_sitter_bash  # Slow to import, and many bundles have no shell in them.

    return Parser(Language(tree_sitter_bash.language()))


def ascii_stand_in(text: str) -> str:
    stand_in = _NOT_ASCII.sub("_", text).replace("<>", "< ").replace("\r", " ")
    for pattern, replacement in _REPAIRS:
        stand_in = pattern.sub(replacement, stand_in)
    return stand_in


def parse_stand_in(stand_in: str) -> Node:
    source = stand_in.encode() + b"\n"
    if len(source) <= _CHUNK:
        return _parser().parse(source).root_node
    # After an error, the parser's memory grows with the square of a pipeline's length.
    if any(line.count("|") > limits.PIPELINE_LENGTH for line in _CONTINUED.sub("|", stand_in).split("\n")):
        raise limits.LimitError(f"a line has more than the limit of {limits.PIPELINE_LENGTH:,} pipes")
    root = _parse_in_chunks(source)
    if root.descendant_count > limits.SCRIPT_PARTS:
        raise limits.LimitError(f"the script has more than the limit of {limits.SCRIPT_PARTS:,} parts")
    return root


def _parse_in_chunks(source: bytes) -> Node:
    """After each error the parser may read the rest again, so its reading is rationed."""
    left = limits.SCRIPT_READING

    def read(offset: int, _: object) -> bytes:
        nonlocal left
        left -= _CHUNK
        return source[offset : offset + _CHUNK] if left > 0 else b""

    root = _parser().parse(read).root_node
    if left <= 0:
        raise limits.LimitError(f"parsing it reads more than the limit of {limits.SCRIPT_READING // 2**20} MiB")
    return root


def parse(text: str) -> Concrete:
    if len(text) > limits.TEXT_LENGTH and len(_COMMENT_LINE.sub("", text)) > limits.TEXT_LENGTH:
        raise limits.LimitError(f"the script is longer than the limit of {limits.TEXT_LENGTH:,} characters")
    stand_in = ascii_stand_in(text)
    quoted: set[int] = set()
    while True:
        documents = _here_documents(stand_in, quoted)
        root = parse_stand_in(_without(documents, stand_in))
        # Only the parser can tell a real `<<` from one in a string or a comment.
        false = next((offset for offset in documents if not _is_redirect(root, offset)), None)
        if false is None:
            return Concrete(root, documents)
        if len(quoted) >= limits.QUOTED_OPERATORS:
            raise limits.LimitError(f"it has more than the limit of {len(quoted)} `<<` that start no here-document")
        quoted.add(false)


def _is_redirect(root: Node, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    parent = node.parent if node is not None and node.type == "<" else None
    return parent is not None and parent.type != "binary_expression"


def _here_documents(text: str, ignored: set[int]) -> dict[int, HereDocument]:
    documents = {}
    position = 0
    while first := _OPERATOR.search(text, position):
        line_end = _LINE_END.search(text, first.end())
        if line_end is None:
            break
        position = line_end.start()
        for match in _OPERATOR.finditer(text, first.start(), line_end.start()):
            if match.start() in ignored:
                continue
            delimiter = re.escape(match[2] or match[3] or match[5])
            indent = r"\t*" if match[1] else ""
            closing = re.compile(rf"^{indent}{delimiter}(?= *$|\))", re.MULTILINE).search(text, position + 1)
            end, after = closing.span() if closing else (len(text), len(text))
            expands = bool(match[5]) and not match[4]
            start = min(position + 1, end)
            documents[match.start()] = HereDocument(match.end(), start, end, after, expands)
            position = after
    return documents


def _without(documents: dict[int, HereDocument], text: str) -> str:
    edits = [(at, "<" + "_" * (document.operator_end - at - 1)) for at, document in documents.items()]
    edits += [(body.start, _VISIBLE.sub(" ", text[body.start : body.after])) for body in documents.values()]
    pieces, position = [], 0
    for start, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = start + len(replacement)
    return "".join(pieces) + text[position:]
