"""Whether the failure of a command ends the script, where that shows only in the code after it."""

from collections.abc import Callable, Sequence

from hookcheck.syntax.shell import tree

_STATUS = "?"


def is_checked(following: Sequence[tree.Statement], gives_up: Callable[[tree.Statement], bool]) -> bool:
    """Whether the next statements read `$?` and give up on a failure. `gives_up` tells that of one statement."""
    status = _STATUS
    match following:
        case [tree.Simple(words=(), assignments=(saved,)) | tree.DeclarationCommand(assignments=(saved,)), *rest]:
            if not _reads(saved.words, _STATUS):
                return False
            status, following = saved.name, rest
    match following:
        case [tree.If(tree.Block(statements=(tree.Simple(words=words),)), then, otherwise), *_]:
            return _reads(words, status) and gives_up(otherwise if _tests_for_zero(words) else then)
        case [tree.AndOr(tree.Simple(words=words), operator, right), *_]:
            return _reads(words, status) and _tests_for_zero(words) == (operator == "||") and gives_up(right)
        case [tree.Simple(words=((tree.LiteralPart(text="exit"),), *words)), *_]:
            return _reads(words, status)
    return False


def _reads(words: Sequence[tree.Word], variable: str) -> bool:
    return any(isinstance(part, tree.Parameter) and part.name == variable for word in words for part in word)


def _tests_for_zero(words: Sequence[tree.Word]) -> bool:
    literals = {part.text for word in words for part in word if isinstance(part, tree.LiteralPart)}
    is_equality = "0" in literals and not literals.isdisjoint(("-eq", "=", "=="))
    return is_equality != ("!" in literals)
