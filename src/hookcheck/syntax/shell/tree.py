"""The shell syntax tree. Offsets count characters in the text that was parsed."""

from __future__ import annotations

from typing import NamedTuple


class LiteralPart(NamedTuple):
    text: str
    offset: int
    quoted: bool = False


class Parameter(NamedTuple):
    """`$name`, or `${prefix name[subscript] operator argument}`."""

    name: str
    offset: int
    quoted: bool = False
    subscript: Word | None = None
    prefix: str = ""
    operator: str = ""
    argument: Word = ()


class Substitution(NamedTuple):
    """`$(body)`, or `<(body)` when it stands for a file."""

    body: Statement
    offset: int
    quoted: bool = False
    as_file: bool = False


class Arithmetic(NamedTuple):
    """`$((text))`, and as a statement `((text))`."""

    text: str
    offset: int
    quoted: bool = False
    substitutions: tuple[Substitution, ...] = ()


Part = LiteralPart | Parameter | Substitution | Arithmetic
Word = tuple[Part, ...]


class Assignment(NamedTuple):
    name: str
    words: tuple[Word, ...]
    is_array: bool = False
    appends: bool = False
    key: str | None = None  # As written, in `name[key]=value`.


class Redirect(NamedTuple):
    """A here-document has the operator `<<`, and its body as the target."""

    operator: str
    target: Word
    descriptor: str = ""


class Simple(NamedTuple):
    offset: int
    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...] = ()
    end: int = 0


class DeclarationCommand(NamedTuple):
    keyword: str
    assignments: tuple[Assignment, ...]
    names: tuple[str, ...]
    words: tuple[Word, ...] = ()  # The same as `names`, to be expanded.


class Redirected(NamedTuple):
    offset: int
    body: Statement
    redirects: tuple[Redirect, ...]
    end: int = 0


class Block(NamedTuple):
    statements: tuple[Statement, ...]
    subshell: bool = False


class Pipeline(NamedTuple):
    stages: tuple[Statement, ...]


class AndOr(NamedTuple):
    left: Statement
    operator: str
    right: Statement


class Not(NamedTuple):
    body: Statement


class If(NamedTuple):
    condition: Statement
    then: Statement
    otherwise: Statement


class For(NamedTuple):
    name: str
    words: tuple[Word, ...]
    body: Statement


class While(NamedTuple):
    condition: Statement
    body: Statement


class CaseClause(NamedTuple):
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Statement], ...]


class FunctionDefinition(NamedTuple):
    name: str
    body: Statement
    start: int = 0
    end: int = 0


Statement = (
    Simple
    | DeclarationCommand
    | Redirected
    | Block
    | Pipeline
    | AndOr
    | Not
    | If
    | For
    | While
    | CaseClause
    | FunctionDefinition
    | Arithmetic
)


class Script(NamedTuple):
    body: Block
    errors: tuple[int, ...]  # Where the parser lost its way. What it made of the rest is in `body`.
