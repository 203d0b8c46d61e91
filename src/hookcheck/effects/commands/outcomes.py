"""The outcomes that many grammars share."""

from collections.abc import Container, Iterable, Iterator, Sequence

from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output
from hookcheck.model.holes import Hole, is_known

Outcomes = Iterator[Outcome]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unseen(command: Command) -> Change:
    """For a command whose deciding word is not known."""
    return Change(Verb.RUN, Resource.CODE, f"`{command.name}` with arguments that are not known")


def exists(what: str, *, certain: bool = True) -> Hazard:
    return Hazard(f"fails because {what} already exists", fails=True, certain=certain)


def gone(what: str, *, certain: bool = True) -> Hazard:
    return Hazard(f"fails because {what} is already gone", fails=True, certain=certain)


def another(what: str, *, certain: bool = True) -> Hazard:
    return Hazard(f"makes another {what}", certain=certain)


def unread(what: str) -> Change:
    """For something that is run but cannot be followed. `what` completes "could not analyse ..."."""
    return Change(Verb.RUN, Resource.CODE, what)


def created(name: str, hazard: Hazard | None = None) -> Change:
    return Change(Verb.CREATE, Resource.OBJECT, name, hazard=hazard)


def changed(name: str, hazard: Hazard | None = None) -> Change:
    return Change(Verb.CHANGE, Resource.OBJECT, name, hazard=hazard)


def deleted(name: str, hazard: Hazard | None = None) -> Change:
    # A name that was read from the machine is not there to be read the second time.
    return Change(Verb.DELETE, Resource.OBJECT, name, hazard=None if Hole.PROBED.within(name) else hazard)


def written(path: str, content: str | None = None, hazard: Hazard | None = None) -> Change:
    return Change(Verb.WRITE, Resource.FILE, path, content, hazard)


def random_output(name: str) -> Output:
    return Output(Hole.VOLATILE.named(name) + "\n")


def from_verb(operands: Sequence[str], verbs: Container[str]) -> Sequence[str]:
    """`operands` without the unknown words before one of `verbs`: in `kubectl $flags label`, those are options."""
    for index, operand in enumerate(operands):
        if is_known(operand):
            return operands[index:] if operand in verbs else operands
    return operands


def expand(word: str, choices: str) -> str:
    """The first of the space-separated `choices` that `word` abbreviates, or an empty string."""
    return next((choice for choice in choices.split() if word and choice.startswith(word)), "")


def unless_help(grammars: dict[str, CommandGrammar]) -> dict[str, CommandGrammar]:
    """For grammars that read their own arguments: the same, doing nothing when asked for help or for the version."""

    def guarded(grammar: CommandGrammar) -> CommandGrammar:
        def outcomes(command: Command) -> Iterable[Outcome]:
            ends = (*command.args[:1], *command.args[-1:])
            return () if "--help" in ends or "--version" in ends else grammar(command)

        return outcomes

    return {name: guarded(grammar) for name, grammar in grammars.items()}
