"""Grammars for the many tools in which one option, or one word, separates a change from a read."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product

from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import Outcomes, changed, created, deleted, exists, from_verb, gone, unseen
from hookcheck.effects.commands.readings import Judge, UnknownSubcommandError, parsed_by, unknown_option
from hookcheck.model.effect import Change
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output
from hookcheck.model.holes import is_known, sole_hole

# What a subcommand does. A function gets the operands that follow the subcommand; None does nothing.
Action = Judge | Change | Output | None


class Subcommands:
    """Judges a command by the longest subcommand in a table. One that is not in it is reported.

    A key lists subcommands, with commas between them and `|` between alternatives: "ls, member add|remove".
    """

    def __init__(self, table: Mapping[str, Action], *, unless: str = "") -> None:
        self._table = table
        self._unless = unless.split()  # Switches that make any subcommand a dry run.

    @cached_property
    def _actions(self) -> dict[tuple[str, ...], Action]:
        return {
            path: action
            for key, action in self._table.items()
            for spelling in key.split(",")
            for path in product(*(word.split("|") for word in spelling.split()))
        }

    @cached_property
    def _groups(self) -> frozenset[tuple[str, ...]]:
        return frozenset(path[:length] for path in self._actions for length in range(len(path)))

    @cached_property
    def _first_words(self) -> frozenset[str]:
        return frozenset(path[0] for path in self._actions if path)

    def __call__(self, command: Command, options: Options) -> Iterable[Outcome]:
        if options.enabled(*self._unless):
            return ()
        words = tuple(from_verb(options.operands, self._first_words))
        length = 0
        while words[:length] in self._groups and length < len(words):
            if not is_known(words[length]):
                if length and words[:length] in self._actions:
                    break  # An operand, as in `kubeadm join $endpoint`.
                return [unseen(command)]
            if words[: length + 1] not in self._groups and words[: length + 1] not in self._actions:
                break
            length += 1
        if words[:length] not in self._actions or (words and not length):
            if length < len(words) and words[length] != "help":
                raise UnknownSubcommandError(*words[: length + 1])
            return ()
        action = self._actions[words[:length]]
        if callable(action):
            return action(command, options.after(len(options.operands) - len(words) + length))
        return [action] if action else []


def subcommands(syntax: Syntax, table: Mapping[str, Action], *, unless: str = "") -> CommandGrammar:
    return parsed_by(syntax.plus(switches=unless))(Subcommands(table, unless=unless))


def configures(command: Command, options: Options) -> Outcomes:
    """Changes the program's own state, in no way that a rule is about, and the same way each time."""
    yield changed(f"settings/{command.name}")


def creates(kind: str, *, at: int = 0, unless: str = "", certain: bool = True) -> Judge:
    """Creates the thing that operand `at` names, and fails if it exists, but for the switches in `unless`."""

    def judge(command: Command, options: Options) -> Outcomes:
        hazard = exists(f"the {kind.replace('-', ' ')}", certain=certain)
        name = options.operand(at) if options.operands else "default"
        yield created(f"{kind}/{name}", None if options.enabled(*unless.split()) else hazard)

    return judge


def deletes(kind: str, *, unless: str = "") -> Judge:
    """Deletes the things that the operands name. Something that is not modelled may bring them back."""

    def judge(command: Command, options: Options) -> Outcomes:
        hazard = None if options.enabled(*unless.split()) else gone(f"the {kind.replace('-', ' ')}", certain=False)
        yield from (deleted(f"{kind}/{name}", hazard) for name in options.operands or ("default",))

    return judge


def both(*actions: Action) -> Judge:
    def judge(command: Command, options: Options) -> Outcomes:
        for action in filter(None, actions):
            yield from action(command, options) if callable(action) else [action]

    return judge


def always(action: Action, syntax: Syntax, *, unless: str = "") -> CommandGrammar:
    """Does `action`, unless one of the switches in `unless` is given."""

    @parsed_by(syntax.plus(switches=unless))
    def grammar(command: Command, options: Options) -> Outcomes:
        if not options.has(*unless.split()):
            yield from both(action)(command, options)

    return grammar


def by_option(syntax: Syntax, table: Mapping[str, Action], *, unless: str = "") -> CommandGrammar:
    """For a program whose options say what it does. Each key lists options; those not in `syntax` are switches."""

    @parsed_by(syntax.plus(switches=" ".join((*table, unless))))
    def grammar(command: Command, options: Options) -> Outcomes:
        if options.has(*unless.split()):
            return
        if actions := [action for names, action in table.items() if options.has(*names.split())]:
            yield from both(*actions)(command, options)
        elif not options.given and len(options.operands) > 1 and sole_hole(options.operand(0)) is not None:
            yield unseen(command)  # The first word may be an option.
        else:
            yield from unknown_option(command, options)

    return grammar
