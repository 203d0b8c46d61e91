"""Grammars for the many tools in which one option, or one word, separates a change from a read."""

from hookcheck.effects.commands.options import parse
from hookcheck.effects.commands.outcomes import Outcomes, unseen
from hookcheck.model.effect import Change
from hookcheck.model.grammar import Command, CommandGrammar
from hookcheck.model.holes import is_known, sole_hole


def always(change: Change, *, unless: str = "", valued: str = "") -> CommandGrammar:
    """Makes `change`, unless one of the options in `unless` is given."""

    def grammar(command: Command) -> Outcomes:
        if not parse(command.args, valued).has(*unless.split()):
            yield change

    return grammar


def by_option(change: Change, changing: str, *, unless: str = "", valued: str = "") -> CommandGrammar:
    """Makes `change` if one of the options in `changing` is given. An unknown first word may be one."""

    def grammar(command: Command) -> Outcomes:
        options = parse(command.args, valued)
        if options.has(*unless.split()):
            return
        if options.has(*changing.split()):
            yield change
        elif not options.given and len(options.operands) > 1 and sole_hole(options.operand(0)) is not None:
            yield unseen(command)

    return grammar


def by_verb(change: Change, changing: str, *, at: int = 0, unless: str = "", valued: str = "") -> CommandGrammar:
    """Makes `change` if the operand at index `at` is one of the words in `changing`."""

    def grammar(command: Command) -> Outcomes:
        options = parse(command.args, valued)
        if options.has(*unless.split()):
            return
        if options.operand(at) in changing.split():
            yield change
        elif options.operands and not is_known(options.operand(at) or options.operands[-1]):
            yield unseen(command)

    return grammar
