"""From a hook's code to its effects."""

from collections.abc import Mapping
from dataclasses import dataclass

from hookcheck.effects.execution import Execution
from hookcheck.effects.record import Grammars, OutOfStepsError, Record, Site
from hookcheck.effects.repeat import weigh
from hookcheck.model import limits
from hookcheck.model.bundle import Hook, ShellScript
from hookcheck.model.effect import Effect
from hookcheck.model.finding import Problem
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files


@dataclass(frozen=True, slots=True)
class Analysis:
    effects: tuple[Effect, ...]
    problems: tuple[Problem, ...]
    reached: frozenset[Span]  # The tasks and commands that can run.


class Analyser:
    def __init__(
        self, files: Files, commands: Mapping[str, CommandGrammar], modules: Mapping[str, ModuleGrammar]
    ) -> None:
        self._files = files
        self._commands = Grammars(commands)
        self._modules = Grammars(modules)

    def analyse(self, hook: Hook) -> Analysis:
        record = Record(self._files, self._commands, self._modules, hook.stage)
        site = Site(hook.span, hook.via, directories=(hook.span.path.parent,))
        try:
            _enter(hook, Execution(record), site)
        except ParseError as error:
            record.unparsed(error, site)
        except (limits.LimitError, OutOfStepsError) as error:
            record.past_limit(limits.LimitError(str(error)), site)
        except RecursionError:
            record.past_limit(limits.LimitError(f"it nests deeper than the limit of {limits.NESTING} levels"), site)
        return Analysis(weigh(record.effects), tuple(dict.fromkeys(record.problems)), frozenset(record.reached))


def _enter(hook: Hook, execution: Execution, site: Site) -> None:
    if isinstance(hook.code, ShellScript):
        execution.script(hook.code.text, hook.code.shell, hook.code.arguments, site)
    else:
        from hookcheck.effects.ansible import enter  # Loads Jinja.

        enter(hook.code, execution, site)
