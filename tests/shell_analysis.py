"""Analyses a script, for the tests of the interpreter and of what is built on it."""

from hookcheck.effects.analyser import Analyser
from hookcheck.effects.commands import COMMANDS
from hookcheck.kubernetes import Validator
from hookcheck.model.bundle import Hook, ShellScript
from hookcheck.model.source import FileText, Span
from hookcheck.project import Project
from hookcheck.syntax.files import Files


def analyse(directory, script):
    path = directory / "hook.sh"
    hook = Hook("hook", "run", Span(path), ShellScript(FileText(script + "\n", path)))
    return Analyser(Files([directory]), COMMANDS, {}, Validator(Project.open(directory))).analyse(hook)


def scripts(table):
    """One script on each line, in which `¶` is a line break."""
    return [line.strip().replace("¶", "\n") for line in table.strip().splitlines()]
