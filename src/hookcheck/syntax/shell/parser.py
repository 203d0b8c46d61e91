"""Converts statements, and puts right what tree-sitter-bash attaches to the wrong place."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node

from hookcheck.model import limits
from hookcheck.syntax.shell import concrete, tree
from hookcheck.syntax.shell.words import WordReader

_REDIRECTS = {"file_redirect", "herestring_redirect"}
_EXPRESSIONS = {"binary_expression", "unary_expression", "parenthesized_expression"}
_GROUPS = {"program", "do_group", "else_clause", "ERROR"}
_NOTHING = tree.Block(())
_ALL_ARGUMENTS = ((tree.Parameter("@", 0, True),),)
_NESTING_OR_QUOTE = re.compile(r'\\.|\$[({]|[)}"]', re.DOTALL)


def parse(text: str) -> tree.Script:
    if isinstance(outcome := _script_or_refusal(text), str):
        raise limits.LimitError(outcome)
    return outcome


@lru_cache(maxsize=512)
def _script_or_refusal(text: str) -> tree.Script | str:
    """A refusal is kept too, as a YAML alias can repeat a script thousands of times."""
    try:
        return _script(text)
    except limits.LimitError as error:
        return str(error)


def _script(text: str) -> tree.Script:
    parsed = concrete.parse(text)
    try:
        body = _Converter(text, 0, parsed.documents).block([parsed.root])
    except RecursionError:
        raise limits.LimitError(f"it is nested deeper than the limit of {limits.NESTING} levels") from None
    return tree.Script(body, tuple(_errors(parsed.root)))


def _errors(root: Node) -> Iterator[int]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            yield node.start_byte
        elif node.has_error:
            pending += reversed(node.children)


class _Converter:
    def __init__(self, text: str, base: int, documents: dict[int, concrete.HereDocument]) -> None:
        self._text = text
        self._documents = documents
        self._words = WordReader(text, base, self.block)

    def block(self, nodes: Sequence[Node]) -> tree.Block:
        statements: list[tree.Statement] = []
        for node in nodes:
            if node.type in _GROUPS:
                statements += self.block(node.named_children).statements
            elif (statement := self._statement(node)) is not _NOTHING:
                statements.append(statement)
        return tree.Block(tuple(statements))

    def _field(self, node: Node, name: str) -> tree.Block:
        return self.block(node.children_by_field_name(name))

    def _statement(self, node: Node) -> tree.Statement:
        start, end, source = self._words.start(node), self._words.end(node), self._words.source
        match node.type:
            case "command":
                return self._command(node)
            case "variable_assignment":
                return tree.Simple(start, (), (self._assignment(node),), end)
            case "variable_assignments":
                return tree.Simple(start, (), tuple(map(self._assignment, node.named_children)), end)
            case "declaration_command" | "unset_command":
                assigned = [child for child in node.named_children if child.type == "variable_assignment"]
                others = [child for child in node.named_children if child not in assigned]
                assignments, names = tuple(map(self._assignment, assigned)), tuple(map(source, others))
                return tree.DeclarationCommand(
                    source(node.children[0]), assignments, names, tuple(self._whole_words(others))
                )
            case "redirected_statement":
                body = self._field(node, "body").statements
                return self._redirected(body[0] if body else tree.Simple(start, ()), node.named_children, start)
            case "file_redirect":  # As in `$(<file)`.
                return self._redirected(tree.Simple(start, ((tree.LiteralPart("cat", start),),)), [node], start)
            case "pipeline":
                return _pipeline(self.block(node.named_children).statements)
            case "list":
                return self._list(node)
            case "negated_command":
                return tree.Not(self.block(node.named_children))
            case "test_command" | "compound_statement" if node.children[0].type == "((":
                return tree.Arithmetic(source(node), start)
            case "test_command":
                return tree.Simple(start, tuple(self._test_words(node)), end=end)
            case "compound_statement" | "subshell":
                group = tree.Block(self.block(node.named_children).statements, node.type == "subshell")
                is_negated = not group.subshell and self._text[max(0, start - 8) : start].rstrip(" ").endswith("!")
                return tree.Not(group) if is_negated else group
            case "if_statement":
                return self._if(node.children)
            case "for_statement" | "c_style_for_statement" | "while_statement":
                return self._loop(node)
            case "case_statement":
                return self._case(node)
            case "function_definition":
                name = node.child_by_field_name("name")
                end = start + len(source(node))
                return tree.FunctionDefinition(source(name) if name else "", self._field(node, "body"), start, end)
        return _NOTHING

    def _command(self, node: Node) -> tree.Statement:
        words: list[Node] = []
        assignments, start = [], self._words.start(node)
        for child in node.children:
            if child.type == "variable_assignment":
                assignments.append(self._assignment(child))
            elif child.type == "subshell":  # As in `time (...)`.
                return self._statement(child)
            elif child.type not in _REDIRECTS and child.type != "comment" and not child.is_missing:
                words.append(child)
        command = tree.Simple(start, tuple(self._whole_words(words)), tuple(assignments), self._words.end(node))
        return self._redirected(command, node.children, start)

    def _whole_words(self, nodes: Sequence[Node]) -> list[tree.Word]:
        """The grammar breaks some words in two, such as `a$` or `{}`."""
        words: list[tree.Word] = []
        previous_end = -1
        for node in nodes:
            joined = words.pop() if node.start_byte == previous_end else ()
            words.append(joined + self._words.word(node))
            previous_end = node.end_byte
        return words

    def _assignment(self, node: Node) -> tree.Assignment:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        name = self._words.source(target or node)
        is_array = value is not None and value.type == "array"
        nodes = [] if value is None else value.named_children if is_array else [value]
        words = tuple(self._words.word(child) for child in nodes if child.type != "comment")
        appends = any(child.type == "+=" for child in node.children)
        name, bracket, key = name.partition("[")
        return tree.Assignment(name, words, is_array, appends, key[:-1] if bracket else None)

    def _redirected(self, body: tree.Statement, nodes: Sequence[Node], start: int) -> tree.Statement:
        redirects: list[tree.Redirect] = []
        arguments: list[tree.Word] = []
        end = start
        for node in nodes:
            if node.type not in _REDIRECTS:
                continue
            operator = next((child for child in node.children if not child.is_named), node)
            number = node.child_by_field_name("descriptor")
            words = self._whole_words([child for child in node.named_children if child != number])
            document = self._documents.get(self._words.start(operator))
            kind, target = ("<<", self._document(document)) if document else (operator.type, next(iter(words), ()))
            redirects.append(tree.Redirect(kind, target, self._words.source(number) if number else ""))
            end = self._words.end(node)
            arguments += words[1:]  # The grammar takes the words after a redirection for more targets.
        return _attach(body, tuple(redirects), tuple(arguments), start, end) if redirects else body

    def _document(self, document: concrete.HereDocument) -> tree.Word:
        body = self._text[document.start : document.end]
        if not document.expands or not any(special in body for special in "$`\\"):
            return (tree.LiteralPart(body, document.start, True),)
        # A body expands as a double-quoted string does, except that its own quotes are ordinary.
        root = concrete.parse_stand_in(f'"{_without_outer_quotes(concrete.ascii_stand_in(body))}"')
        string = root.descendant_for_byte_range(0, len(body) + 2)
        if string is None or string.type != "string":
            return (tree.LiteralPart(body, document.start, True),)
        reader = _Converter(self._text, document.start - 1, {})._words
        return tuple(reader.between(string, document.start, document.end, "document"))

    def _list(self, node: Node) -> tree.Statement:
        operator = next((child for child in node.children if child.type in ("&&", "||")), None)
        sides = self.block(node.named_children).statements
        return tree.AndOr(sides[0], operator.type, sides[1]) if operator and len(sides) == 2 else tree.Block(sides)

    def _test_words(self, node: Node) -> Iterator[tree.Word]:
        for child in node.children:
            if child.type in _EXPRESSIONS:
                yield from self._test_words(child)
            elif child.type != "comment":
                yield self._words.word(child)

    def _if(self, nodes: Sequence[Node]) -> tree.Statement:
        kinds = [node.type for node in nodes]
        then = kinds.index("then") if "then" in kinds else len(kinds)
        end = next((at for at, kind in enumerate(kinds) if kind in ("elif_clause", "else_clause")), len(kinds))
        rest = nodes[end:]
        chained = bool(rest) and rest[0].type == "elif_clause"
        otherwise = self._if([*rest[0].children, *rest[1:]]) if chained else self.block(rest)
        return tree.If(self.block(nodes[:then]), self.block(nodes[then:end]), otherwise)

    def _loop(self, node: Node) -> tree.Statement:
        body, start = self._field(node, "body"), self._words.start(node)
        if node.type == "while_statement":
            condition = self._field(node, "condition")
            return tree.While(tree.Not(condition) if node.children[0].type == "until" else condition, body)
        variable = node.child_by_field_name("variable")
        if variable is None:
            return tree.While(tree.Arithmetic(self._words.source(node).partition("))")[0], start), body)
        words = tuple(map(self._words.word, node.children_by_field_name("value")))
        return tree.For(self._words.source(variable), words or _ALL_ARGUMENTS, body)

    def _case(self, node: Node) -> tree.Statement:
        subject = node.child_by_field_name("value")
        arms: list[tuple[tuple[tree.Word, ...], tree.Statement]] = []
        for item in reversed([child for child in node.named_children if child.type == "case_item"]):
            patterns = tuple(map(self._words.word, item.children_by_field_name("value")))
            body = self.block(item.named_children)
            if arms and item.child_by_field_name("fallthrough"):
                body = tree.Block((body, arms[0][1]))
            arms.insert(0, (patterns, body))
        return tree.CaseClause(self._words.word(subject) if subject else (), tuple(arms))


def _pipeline(stages: tuple[tree.Statement, ...]) -> tree.Statement:
    """The grammar binds `!` to the first stage, and after a redirection lets a pipe take a whole `&&` list."""
    first, last = (stages[0], stages[-1]) if stages else (None, None)
    if isinstance(first, tree.AndOr):
        return first._replace(right=_pipeline((first.right, *stages[1:])))
    if isinstance(last, tree.AndOr):
        return last._replace(left=_pipeline((*stages[:-1], last.left)))
    if isinstance(first, tree.Not):
        return tree.Not(_pipeline((first.body, *stages[1:])))
    return tree.Pipeline(stages)


def _attach(
    body: tree.Statement, redirects: tuple[tree.Redirect, ...], arguments: tuple[tree.Word, ...], start: int, end: int
) -> tree.Statement:
    """In `a || b >> f` the grammar hangs the redirection on the whole list. It belongs to `b`."""
    match body:
        case tree.AndOr():
            return body._replace(right=_attach(body.right, redirects, arguments, start, end))
        case tree.Pipeline(stages=(*before, last)):
            return tree.Pipeline((*before, _attach(last, redirects, arguments, start, end)))
        case tree.Not(body=tree.Block(statements=(only,))) | tree.Not(body=only):
            return tree.Not(_attach(only, redirects, arguments, start, end))
        case tree.Redirected():
            return _attach(body.body, body.redirects + redirects, arguments, body.offset, end)
        case tree.Simple():
            command = body._replace(words=body.words + arguments, end=max(body.end, end))
            return tree.Redirected(body.offset, command, redirects, command.end)
    return tree.Redirected(start, body, redirects, end)


def _without_outer_quotes(body: str) -> str:
    depth = 0

    def replace(token: re.Match[str]) -> str:
        nonlocal depth
        depth = max(0, depth + token[0].startswith("$") - (token[0] in ")}"))
        return "." if token[0] == '"' and not depth else token[0]

    return _NESTING_OR_QUOTE.sub(replace, body)
