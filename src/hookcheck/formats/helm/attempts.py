"""Renders what can be rendered, and tells a chart's faults from what lint only lacks."""

import re
from dataclasses import dataclass, field, replace

from hookcheck.formats.helm.chart import values_in
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.failures import Cause, Failure, Place
from hookcheck.formats.helm.recognition import VALUES
from hookcheck.formats.helm.rendering import Renderer, Rendering, Request
from hookcheck.formats.helm.templates import asked_apis
from hookcheck.formats.helm.values import Unknown, Values
from hookcheck.kubernetes.objects import dig
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import show
from hookcheck.model.source import Hop, Span
from hookcheck.syntax.data import Map, ParseError

MOST_ATTEMPTS = 12

_LOOKUP = re.compile(r"(?<![\w.$\"])lookup\s")
_BEFORE_ACTION = re.compile(r"\A[^{}]*(?=\{\{)")  # Such as a key of the object, which is no value.
# As each of helm's two schema libraries words it. The other complaints are also made of a value that is left empty.
_WRONG_VALUE = re.compile(r"got (?!null)\w+, want|given: (?!null)|[Aa]dditional propert")
_VIOLATION = re.compile(r"- at '(?P<pointer>[^']*)': |- (?P<dotted>\S+): ")
_GIVE_VALUES = "Give it values in a `ci/NAME-values.yaml` of the chart, or in the `values` of a case."


@dataclass(slots=True)
class Attempts:
    """Those for one set of values. What one rendering had to leave out, the next leaves out too."""

    renderer: Renderer
    request: Request
    problems: list[Problem] = field(default_factory=list)
    _wanted: set[str] = field(default_factory=set)
    _unparsed: set[str] = field(default_factory=set)

    @property
    def unrendered(self) -> frozenset[str]:
        return self.request.left_out | self._unparsed | {each.name for each in self.renderer.copy.missing}

    @property
    def unknown(self) -> Unknown:
        missing = self.renderer.copy.missing
        paths = frozenset((name,) for each in missing for name in (each.alias or each.name, "global", "Subcharts"))
        return self.request.values.unknown | Unknown(paths, any(each.exports_values for each in missing))

    def documents(self, revision: int, cluster: dict[str, object]) -> tuple[Document, ...] | None:
        """None if nothing can be rendered. Then `problems` says why."""
        self.request = replace(self.request, revision=revision, cluster=cluster)
        for _ in range(MOST_ATTEMPTS):
            rendering = self.renderer.render(self.request)
            if rendering.failure is None:
                self._unparsed.update(rendering.unparsed)
                for error in rendering.unparsed.values():
                    self._note(f"what this template gives was not checked: {error.message}", error.span)
                return rendering.documents
            if not self._gets_around(rendering.failure, rendering):
                return None
        message = f"the chart was not rendered: helm still failed after {MOST_ATTEMPTS} attempts"
        self._note(message, self._chart_span, _GIVE_VALUES if self._wanted else "")
        return None

    @property
    def _chart_span(self) -> Span:
        return self.renderer.chart.span

    def _gets_around(self, failure: Failure, rendering: Rendering) -> bool:
        """Reports the failure, and says whether another attempt may do better."""
        request, values = self.request, self.request.values
        if failure.cause is Cause.SCHEMA:
            return self._gets_around_schema(failure)
        if not failure.places:
            self._report_refusal(failure)
            return False
        span, via = self._trail(failure, rendering)
        if failure.cause is Cause.SYNTAX:
            self.problems.append(Problem("broken-template", f"helm cannot parse this template: {failure.text}", span))
        elif failure.cause is Cause.DELIBERATE and not request.assumes_apis and asked_apis(self.renderer.code):
            self.request = replace(request, assumes_apis=True)
            return True
        elif failure.cause is Cause.DELIBERATE and values.are_defaults:
            self._do_without("templates that refuse the chart's defaults were not rendered", failure, span)
            self.request = replace(self.request, left_out=request.left_out | {failure.places[0].source})
            return True
        elif self._is_for_want_of_values(failure, span):
            return self._leave_out(failure, span, "lint may lack what is needed")
        elif self._follows_lookup(failure):
            is_likely = request.revision == 1 and not values.are_defaults
            if is_likely:
                message = f"this template fails unless its `lookup` finds an object: {show(failure.text)}"
                self.problems.append(Problem("broken-template", message, span, via, severity=Severity.WARNING))
            return self._leave_out(failure, span, "a `lookup` needs a cluster")
        else:
            what = {Cause.YAML: "gives YAML that helm refuses", Cause.DELIBERATE: "refuses these values"}
            when = " on an upgrade" if request.revision > 1 else ""
            message = f"this template {what.get(failure.cause, 'fails')}{when}: {show(failure.text)}"
            self.problems.append(Problem("broken-template", message, span, via))
        return False

    def _is_for_want_of_values(self, failure: Failure, span: Span) -> bool:
        if _is_undefined(failure):
            return bool(self.renderer.copy.missing)
        if not self.unknown:
            return False
        lines = self.renderer.project.files.text(span.path).split("\n")
        # A `fail` follows its condition.
        start = span.line - (3 if failure.cause is Cause.DELIBERATE and "fail" in lines[span.line - 1] else 1)
        code = "\n".join(_BEFORE_ACTION.sub("", line) for line in lines[max(start, 0) : span.line])
        first, *included = failure.places
        if not included and first.source.split("/")[1] == "templates" and self.unknown.is_apart_from(code):
            return False
        evidence = f"{failure.text}\n{code}"
        return self.unknown.is_named_in(evidence) or ".Values." not in evidence

    def _follows_lookup(self, failure: Failure) -> bool:
        if failure.cause is Cause.YAML or _is_undefined(failure) or "`.Values." in failure.text:
            return False
        first = failure.places[0]
        so_far = "\n".join(self.renderer.text(first.source).split("\n")[: first.line])
        return bool(_LOOKUP.search(self.renderer.definitions.reached(so_far)[0]))

    def _leave_out(self, failure: Failure, span: Span, reason: str) -> bool:
        renderer, failing = self.renderer, failure.places[0].source
        sources = {failing}
        if _is_undefined(failure):  # Or each would take an attempt of its own.
            rendered = (each for each in renderer.copy.templates if not each.rpartition("/")[2].startswith("_"))
            sources |= {each for each in rendered if renderer.definitions.reached(renderer.text(each))[1]}
        others = len({renderer.copy.templates[each].path for each in sources - self.request.left_out}) - 1
        which = f"`{failing.rpartition('/')[2]}`" + (f" and {others} more templates were" if others > 0 else " was")
        self._note(f"{which} not rendered, as {reason}: {failure.text}", span)
        is_new = failing not in self.request.left_out
        self.request = replace(self.request, left_out=self.request.left_out | sources)
        return is_new

    def _gets_around_schema(self, failure: Failure) -> bool:
        values, span = self.request.values, self._violation(failure)
        is_verdict = bool(_VIOLATION.search(failure.text)) and "metaschema" not in failure.text
        if not is_verdict or self.unknown.is_named_in(failure.text):
            self._note(f"the values were not checked against the chart's schema: {failure.text}", span)
            self.request = replace(self.request, values=replace(values, checks_schema=False))
            return values.checks_schema
        if values.are_defaults and not _WRONG_VALUE.search(failure.text):
            self._do_without("the chart was rendered without values that its schema asks for", failure, span)
            self.request = replace(self.request, values=replace(self.request.values, checks_schema=False))
            return True
        message = f"the chart's schema refuses these values: {show(failure.text)}"
        remedy = "Correct the values, or `values.schema.json`."
        self.problems.append(Problem("invalid-chart", message, span, values.via, remedy))
        return False

    def _do_without(self, outcome: str, failure: Failure, span: Span) -> None:
        """The chart leaves values to its user. Whatever else fails from here on may be for want of them."""
        if failure.text not in self._wanted:
            self._wanted.add(failure.text)
            self._note(f"{outcome}: {failure.text}", span, _GIVE_VALUES)
        self.request = replace(self.request, values=replace(self.request.values, unknown=Unknown(is_any=True)))

    def _report_refusal(self, failure: Failure) -> None:
        chart, values = self.renderer.chart, self.request.values
        if failure.cause is Cause.KUBERNETES_VERSION:
            span = chart.metadata.value_span("kubeVersion")
            if not self.renderer.project.config.kubernetes_version:
                remedy = "Set `kubernetes_version` in the configuration."
                return self._note(f"the chart was not rendered: {failure.text}", span, remedy)
        else:
            span = _origin(values) if failure.cause is Cause.ARGUMENTS else chart.span
        if failure.cause is Cause.ARGUMENTS and values.unknown:
            return self._note(f"the chart was not rendered: {failure.text}", span)
        what = "this release" if failure.cause is Cause.ARGUMENTS else "the chart"
        self.problems.append(Problem("invalid-chart", f"helm refuses {what}: {show(failure.text)}", span))
        return None

    def _trail(self, failure: Failure, rendering: Rendering) -> tuple[Span, tuple[Hop, ...]]:
        """The innermost place that is not in a subchart, unless all are."""
        via = self.request.values.via
        if failure.cause is Cause.YAML and (error := rendering.unparsed.get(failure.places[0].source)):
            return error.span, via
        own = [place for place in failure.places if place.source.split("/")[1] == "templates"]
        *outer, place = own or failure.places
        return self._span(place), (*via, *(Hop(self._span(each), "included here") for each in outer[:1]))

    def _span(self, place: Place) -> Span:
        if place.source not in self.renderer.copy.templates:
            return self._chart_span
        text = self.renderer.text(place.source)
        lines = text.removesuffix("\n").split("\n")
        line = max(1, min(place.line, len(lines)))
        return Span(text.span().path, line, place.column if place.column <= len(lines[line - 1]) else 1)

    def _violation(self, failure: Failure) -> Span:
        """The last place that sets the first value which the schema refuses."""
        values, files = self.request.values, self.renderer.project.files
        found = _VIOLATION.search(failure.text)
        keys = (found["dotted"].split(".") if found["dotted"] else found["pointer"].split("/")[1:]) if found else []
        defaults = self.renderer.chart.path / VALUES
        for text in (*reversed(values.files), *([files.text(defaults)] if files.is_file(defaults) else [])):
            try:
                holder = dig(values_in(text), *keys[:-1])
            except ParseError:
                continue
            if keys and isinstance(holder, Map) and keys[-1] in holder:
                is_overridden = any(".".join(keys) in setting for _, setting in values.settings)
                return _origin(values) if is_overridden else holder.key_span(keys[-1])
        return _origin(values)

    def _note(self, message: str, span: Span, remedy: str = "") -> None:
        remedy = remedy or "Give lint what it lacks, or give the chart a case: a run renders it in a cluster."
        self.problems.append(Problem("not-analysed", show(message), span, self.request.values.via, remedy))


def _is_undefined(failure: Failure) -> bool:
    return bool(re.search(r'no template "|template "[^"]+" not defined', failure.text))


def _origin(values: Values) -> Span:
    return values.via[0].span
