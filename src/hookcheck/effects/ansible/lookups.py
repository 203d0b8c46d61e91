"""What lookups and `with_*` loops would give. None is run: files of the project are read, and commands analysed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.search import Search
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, Variables
from hookcheck.effects.jinja.filters import Arguments, apply, flatten
from hookcheck.effects.jinja.values import Sample, Unknown, computed_from
from hookcheck.model import limits
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import located
from hookcheck.syntax.data import ParseError, listed

_KINDS = ("vars", "tasks", "templates", "files")
_RANDOM = {"random_choice", "random_string", "random_words", "random_pet"}
_AS_FILTER = {"nested": "product", "cartesian": "product", "together": "zip", "subelements": "subelements"}


@dataclass(frozen=True, slots=True)
class Lookups:
    execution: Execution
    context: Context
    search: Search

    def __call__(self, evaluator: Evaluator, variables: Variables, name: str, terms: Sequence[object]) -> object:
        if name == "list":
            return terms
        if name in ("items", "flattened"):
            return flatten(evaluator, terms, 1 if name == "items" else limits.NESTING)
        if name in _AS_FILTER and terms:
            first, *rest = map(evaluator.force, terms)
            return apply(evaluator, _AS_FILTER[name], first, Arguments(rest, {}))
        if name == "dict":
            entries = [apply(evaluator, "dict2items", evaluator.force(term), Arguments([], {})) for term in terms]
            return flatten(evaluator, entries, 1)
        if name == "first_found":
            return self._first_found(evaluator, terms)
        if name == "indexed_items":
            return [[index, item] for index, item in enumerate(listed(flatten(evaluator, terms, 1)))]
        texts = [evaluator.text(term) for term in terms]
        if name in _RANDOM or (name == "password" and any(text.startswith("/dev/null") for text in texts)):
            return [Unknown(Hole.VOLATILE.named(name))]
        if name == "vars" and all(map(is_known, texts)):
            return [evaluator.variable(variables, text) for text in texts]
        if name in ("file", "template"):
            return [self._content(evaluator, variables, text, name == "template") for text in texts]
        if name in ("pipe", "lines"):
            return [self._output(evaluator, text) for text in texts]
        if name == "fileglob":
            patterns = [text.replace("*", Hole.UNKNOWN.named("glob")) for text in texts]
            found = [path for pattern in patterns for path in self.search.files(pattern, "files", evaluator)]
            return found or Sample([computed_from(patterns)])
        return Sample([computed_from(Hole.UNKNOWN.named(texts[0] if name == "env" and texts else name), texts)])

    def _content(self, evaluator: Evaluator, variables: Variables, name: str, is_template: bool) -> object:
        files = self.execution.record.files
        paths = self.search.files(name, "templates" if is_template else "files", evaluator)
        try:
            text = files.text(Path(evaluator.world.choose(("file", name), paths))) if paths else None
        except ParseError:
            text = None
        if text is None:
            return Unknown(Hole.UNKNOWN.named("file"))
        return evaluator.template(text, variables, is_file=True) if is_template else text.cut(0, len(text.rstrip()))

    def _output(self, evaluator: Evaluator, command: str) -> str:
        site = self.context.site
        outputs = self.execution.script(located(command, site.span), "sh", (), site).outputs
        return evaluator.world.choose(("pipe", command), outputs).rstrip("\n")

    def _first_found(self, evaluator: Evaluator, terms: Sequence[object]) -> list[str]:
        names = []
        for term in listed(evaluator.data(flatten(evaluator, terms, 1))):
            if isinstance(term, dict):
                paths = [f"{path}/" for path in listed(term.get("paths"))] or [""]
                names += [f"{path}{file}" for path in paths for file in listed(term.get("files"))]
            else:
                names.append(str(term))
        options: list[str] = []
        for name in names:
            found = [path for kind in _KINDS for path in self.search.files(name, kind, evaluator)]
            options += found
            if found and is_known(name):
                break
        return Sample(dict.fromkeys(options)) if options else []
