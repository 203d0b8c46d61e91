from collections.abc import Iterator

from hookcheck.api import Fix, Inspection, Map, Problem, Severity, Span, dig, is_known, nearest, rename_key
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import DELETE_POLICY, EVENTS, HOOK, POLICIES, WEIGHT, is_ordinary, weight_of, words
from hookcheck_rules.helm.releases import annotation_span, documents, respelt, title

_KEYS = (HOOK, WEIGHT, DELETE_POLICY, "helm.sh/hook-output-log-policy", "helm.sh/resource-policy")
_OF_HELM_2 = ("helm.sh/hook-delete-timeout",)
_ELSEWHERE = (("metadata",), ("metadata", "labels"), ("spec", "template", "metadata", "annotations"))

_Fault = tuple[str, Span, str, tuple[Fix, ...]]


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for document, release in documents(inspection):
        via = release.values.via
        for message, span, remedy, fixes in _no_hook(document) if is_ordinary(document) else ():
            yield Problem("ignored-hook-annotation", message, span, via, remedy, Severity.ERROR, fixes=fixes)
        for message, span, remedy, fixes in () if is_ordinary(document) else (*_keys(document), *_values(document)):
            yield Problem("ignored-hook-annotation", message, span, via, remedy, fixes=fixes)


def _no_hook(document: Document) -> Iterator[_Fault]:
    outcome = f"so {title(document)} is no hook"
    if isinstance(annotations := document.annotations, Map):
        for key in annotations:
            if _meant(str(key)) == HOOK and EVENTS.keys() & words(document, key):
                fixes = rename_key(annotations, key, HOOK)
                yield f"Helm does not know `{key}`, {outcome}", annotations.key_span(key), f"Write `{HOOK}`.", fixes
    for trail in _ELSEWHERE:
        if isinstance(holder := dig(document.content, *trail), Map) and HOOK in holder:
            message = f"Helm does not look for `{HOOK}` under `{'.'.join(trail)}`, {outcome}"
            yield message, holder.key_span(HOOK), "Move it under the object's own `metadata.annotations`.", ()


def _keys(document: Document) -> Iterator[_Fault]:
    if isinstance(annotations := document.annotations, Map):
        for key in annotations:
            if (meant := _meant(str(key))) and meant not in annotations:
                message, fixes = f"Helm does not know `{key}`, and ignores it", rename_key(annotations, key, meant)
                yield message, annotations.key_span(key), f"Write `{meant}`.", fixes


def _meant(key: str) -> str | None:
    """The annotation of Helm's that `key` is a slip for."""
    if key in (*_KEYS, *_OF_HELM_2) or not key.lower().startswith(("helm", "hook")):
        return None
    name = nearest(key.rpartition("/")[2], (each.removeprefix("helm.sh/") for each in _KEYS))
    return f"helm.sh/{name}" if name else None


def _values(document: Document) -> Iterator[_Fault]:
    weight = document.annotations.get(WEIGHT)  # One that is no string makes the object invalid.
    if isinstance(weight, str) and weight and is_known(weight) and weight_of(document) is None:
        message = f"the weight `{weight}` is not a whole number, so Helm takes it for 0"
        yield message, annotation_span(document, WEIGHT), 'Write one in quotes, such as `"-5"`.', ()
    for word in words(document, DELETE_POLICY):
        if word and word not in POLICIES and is_known(word):
            close = nearest(word, POLICIES)
            remedy = f"Write `{close}`." if close else f"Choose from {', '.join(POLICIES)}, with commas between them."
            fixes = respelt(document, DELETE_POLICY, word, close)
            yield f"Helm knows no delete policy `{word}`", annotation_span(document, DELETE_POLICY), remedy, fixes
