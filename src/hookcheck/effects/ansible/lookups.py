"""What lookups and `with_*` loops would give. None is run: files of the project are read, and commands analysed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.search import SearchPath
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja import conversion
from hookcheck.effects.jinja.evaluator import Evaluator, Variables
from hookcheck.effects.jinja.filters import attempt, default
from hookcheck.effects.jinja.list_lookups import LIST_LOOKUPS
from hookcheck.effects.jinja.sequences import flatten
from hookcheck.effects.jinja.values import Sample, Unknown, computed_from, holes_in, truth, unordered
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import located
from hookcheck.syntax.data import ParseError, listed

_KINDS = ("vars", "tasks", "templates", "files")
_RANDOM = {"random_choice", "random_string", "random_words", "random_pet"}


@dataclass(frozen=True, slots=True)
class Lookups:
    execution: Execution
    context: Context
    search: SearchPath

    def __call__(
        self,
        evaluator: Evaluator,
        variables: Variables,
        name: str,
        terms: Sequence[object],
        options: Mapping[str, object] | None = None,
    ) -> object:
        options = options or {}
        terms = terms if isinstance(terms, list) else list(terms)
        if name in LIST_LOOKUPS:
            return attempt(evaluator, LIST_LOOKUPS[name], terms, (), options)
        if name == "first_found":
            return self._first_found(
                evaluator, [{"files": terms, **options}] if "paths" in options or not terms else terms
            )
        found = self._of_texts(evaluator, variables, name, terms, options)
        return Sample(found) if isinstance(terms, Sample) else found

    def _of_texts(
        self,
        evaluator: Evaluator,
        variables: Variables,
        name: str,
        terms: Sequence[object],
        options: Mapping[str, object],
    ) -> list[object]:
        texts = [evaluator.text(term) for term in terms]
        if name in _RANDOM or (name == "password" and any(text.startswith("/dev/null") for text in texts)):
            return [Unknown(Hole.VOLATILE.named(name))]
        if name == "vars" and not holes_in(texts):
            values = [evaluator.variable(variables, text) for text in texts]
            if (fallback := options.get("default")) is None:
                return values
            return [default(evaluator, evaluator.force(value), fallback) for value in values]
        if name in ("file", "template"):
            return [self._content(evaluator, variables, text, name == "template", options) for text in texts]
        if name == "pipe":
            return [self._output(evaluator, text) for text in texts]
        if name == "lines":
            outputs = [self._output(evaluator, text) for text in texts]
            lines: list[object] = [line for output in outputs for line in output.splitlines()]
            return Sample(lines) if holes_in(outputs) else lines
        if name == "fileglob":
            patterns = [text.replace("*", Hole.UNKNOWN.named("glob")) for text in texts]
            found = [path for pattern in patterns for path in self.search.files(pattern, "files", evaluator)]
            if not found:
                return Sample([computed_from(patterns)])
            return Sample(found) if holes_in(texts) else unordered(found)
        return Sample([computed_from(Hole.UNKNOWN.named(texts[0] if name == "env" and texts else name), texts)])

    def _content(
        self, evaluator: Evaluator, variables: Variables, name: str, is_template: bool, options: Mapping[str, object]
    ) -> object:
        files = self.execution.record.files
        paths = self.search.files(name, "templates" if is_template else "files", evaluator)
        try:
            text = files.text(Path(evaluator.world.choose(("file", name), paths))) if paths else None
        except ParseError:
            text = None
        extra = options.get("template_vars", {})
        modelled = {"template_vars", "convert_data"} if is_template else {"lstrip", "rstrip"}
        if text is None or options.keys() - modelled or not isinstance(extra, dict):
            return Unknown(Hole.UNKNOWN.named("file"))
        if is_template:
            rendered = evaluator.template(text, _Extended(extra, variables) if extra else variables, is_file=True)
            if isinstance(rendered, str) and truth(options.get("convert_data", True)) is not False:
                return conversion.of_text(rendered)
            return rendered
        lstrip, rstrip = truth(options.get("lstrip", False)), truth(options.get("rstrip", True))
        if holes_in([lstrip, rstrip]):
            return Unknown(Hole.UNKNOWN.named("file"))
        return text.cut(len(text) - len(text.lstrip()) if lstrip else 0, len(text.rstrip()) if rstrip else None)

    def _output(self, evaluator: Evaluator, command: str) -> str:
        site = self.context.site
        outputs = self.execution.script(located(command, site.span), "sh", (), site).outputs
        return evaluator.world.choose(("pipe", command), outputs).rstrip("\n")

    def _first_found(self, evaluator: Evaluator, terms: Sequence[object]) -> list[str]:
        names = []
        for term in listed(evaluator.data(flatten(evaluator, terms))):
            if isinstance(term, dict):
                paths = [f"{path}/" for path in listed(term.get("paths"))] or [""]
                names += [f"{path}{file}" for path in paths for file in _names(term.get("files"))]
            else:
                names.append(str(term))
        options: list[str] = []
        for name in names:
            found = [path for kind in _KINDS for path in self.search.files(name, kind, evaluator)]
            options += found
            if found and is_known(name):
                break
        if options:
            return Sample(dict.fromkeys(options))
        is_elsewhere = any(name.startswith(("/", "~")) for name in names) or (evaluator.testing and holes_in(names))
        return Sample([computed_from(names)]) if is_elsewhere else []


def _names(files: object) -> list[object]:
    return [name for entry in listed(files) for name in (_names(entry) if isinstance(entry, list) else [entry])]


@dataclass(frozen=True, slots=True, eq=False)
class _Extended:
    """The variables of a template that is looked up with `template_vars`."""

    extra: Mapping[str, object]
    outer: Variables

    def lookup(self, name: str) -> object:
        return self.extra[name] if name in self.extra else self.outer.lookup(name)
