"""Registers the built-in grammars of commands and modules."""

from collections.abc import Mapping

from hookcheck.hookspecs import hookimpl
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar


@hookimpl
def hookcheck_commands() -> Mapping[str, CommandGrammar]:
    from hookcheck.effects.commands import COMMANDS

    return COMMANDS


@hookimpl
def hookcheck_modules() -> Mapping[str, ModuleGrammar]:
    from hookcheck.effects.modules import MODULES

    return MODULES
