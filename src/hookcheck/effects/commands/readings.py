"""Judges every way to read a command, so that an unknown option never makes it harmless."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

from hookcheck.effects.commands.options import Options, Style, Syntax
from hookcheck.effects.commands.outcomes import unread
from hookcheck.model.effect import Change
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output, Verdict
from hookcheck.model.holes import show

Judge = Callable[[Command, Options], Iterable[Outcome]]

_MOST_READINGS = 64


class UnknownSubcommandError(Exception):
    """In this reading, the program has no such subcommand that we know of."""

    def __init__(self, *words: str) -> None:
        super().__init__(*words)
        self.words = words


def unknown_subcommand(command: Command, *words: str) -> Change:
    return unread(f"the subcommand `{show(' '.join((command.name, *words)))}`")


def unknown_option(command: Command, options: Options) -> Iterable[Change]:
    """For a program whose options say what it does, when none of the known ones changes anything."""
    return [unread(f"the option `{show(name)}` of `{command.name}`") for name in options.unknown[:1]]


def parsed_by(syntax: Syntax) -> Callable[[Judge], CommandGrammar]:
    """Makes a grammar of a function that judges one reading. Asking for help or the version does nothing."""
    return lambda judge: lambda command: _judge_all(command, syntax, judge)


def _judge_all(command: Command, syntax: Syntax, judge: Judge) -> list[Outcome]:
    readings = list(islice(syntax.readings(command.args), _MOST_READINGS + 1))
    judged: list[list[Outcome]] = []
    refused: list[Outcome] = []
    for options in readings:
        if refused and not options.operands:
            continue  # Taking an unknown subcommand for an option's value does not explain it.
        try:
            judged.append([] if _asks_for_help(syntax, options) else list(judge(command, options)))
        except UnknownSubcommandError as error:
            refused.append(unknown_subcommand(command, *error.words))
    outcomes = _merged(judged) if judged else refused[:1]
    if len(readings) > _MOST_READINGS:
        outcomes.append(unread(f"`{command.name}` with this many options that are not known"))
    return outcomes


def _asks_for_help(syntax: Syntax, options: Options) -> bool:
    names = ["--help", "--version"]
    if syntax.style in (Style.PFLAG, Style.GO) and "-h" in syntax.table:
        names.append("-h")
    return any(name in names and value is None for name, value in options.given)


def _merged(judged: list[list[Outcome]]) -> list[Outcome]:
    """The first reading's outcomes, and whatever else the others do."""
    outcomes, *others = judged
    for outcome in (outcome for other in others for outcome in other):
        if isinstance(outcome, Output | Verdict):
            if not any(isinstance(each, type(outcome)) for each in outcomes):
                outcomes.append(outcome)
        elif outcome not in outcomes:
            outcomes.append(_once(outcome, outcomes) if isinstance(outcome, Change) else outcome)
    return outcomes


def _once(change: Change, earlier: list[Outcome]) -> Change:
    """The same kind of change under another name is no second hazard."""
    kinds = {(each.verb, each.resource) for each in earlier if isinstance(each, Change)}
    return replace(change, hazard=None) if (change.verb, change.resource) in kinds else change
