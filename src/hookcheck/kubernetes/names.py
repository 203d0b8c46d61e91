"""The spellings that the API server accepts for names, labels and keys."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hookcheck.kubernetes.objects import Fault, Trail, known_text, spelt

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_GAP = re.compile(r"(?<![A-Za-z0-9])(?![A-Za-z0-9])")
_ENDS = "starting and ending with a letter or digit"


@dataclass(frozen=True, slots=True)
class Spelling:
    what: str
    pattern: str
    longest: int
    allowed: str

    def faults(self, trail: Trail, value: object, *, at_key: bool = False) -> Iterator[Fault]:
        text = known_text(value)
        if not text or self._accepts(text):
            return
        where = spelt(trail[:-1] if at_key else trail)
        length = f": it is longer than {self.longest} characters" if len(text) > self.longest else ""
        message = f"`{text[:80]}` in `{where}` is not a valid {self.what}{length}"
        has_gap = self._accepts(_GAP.sub("a", text)) or self._accepts(f"1{text}")
        yield Fault(trail, message, self.allowed, at_key, has_gap=has_gap)

    def key_faults(self, trail: Trail, mapping: object) -> Iterator[Fault]:
        for key in mapping if isinstance(mapping, Mapping) else ():
            yield from self.faults((*trail, key), key, at_key=True)

    def _accepts(self, text: str) -> bool:
        return len(text) <= self.longest and bool(re.fullmatch(self.pattern, text))


def _subdomain(longest: int) -> Spelling:
    allowed = f"Use at most {longest} lowercase letters, digits, `-` and `.`, {_ENDS}."
    return Spelling("name", _SUBDOMAIN, longest, allowed)


DNS_LABEL = Spelling("name", _LABEL, 63, f"Use at most 63 lowercase letters, digits and `-`, {_ENDS}.")
PORT_NAME = Spelling(
    "port name",
    r"(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*",
    15,
    "Use at most 15 lowercase letters, digits and single `-`, with at least one letter.",
)
LABEL_KEY = Spelling(
    "label key",
    rf"(?:{_SUBDOMAIN}/)?{_WORD}",
    317,
    f"After an optional `domain/`, use at most 63 letters, digits, `-`, `_` and `.`, {_ENDS}.",
)
ANNOTATION_KEY = Spelling("annotation key", f"(?i){LABEL_KEY.pattern}", 317, LABEL_KEY.allowed)
LABEL_VALUE = Spelling("label value", _WORD, 63, f"Use at most 63 letters, digits, `-`, `_` and `.`, {_ENDS}.")
DATA_KEY = Spelling("key", r"(?!\.$|\.\.)[-._A-Za-z0-9]+", 253, "Use letters, digits, `-`, `_` and `.`.")
QUANTITY = Spelling(
    "quantity",
    r"\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?\s*",
    253,
    "Write a number with an optional suffix, such as `500m`, `128Mi` or `1G`.",
)
_PATH_SEGMENT = Spelling("name", r"(?!\.\.?$)[^/%]+", 2**16, "Leave out `/` and `%`.")
_OBJECT_NAMES = {
    **dict.fromkeys(("Namespace", "Service", "StatefulSet"), DNS_LABEL),
    **dict.fromkeys(("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "APIService"), _PATH_SEGMENT),
    **dict.fromkeys(("CertificateSigningRequest", "Event", "IPAddress", "ClusterTrustBundle"), _PATH_SEGMENT),
    **dict.fromkeys(("CSIDriver", "PodDisruptionBudget"), _PATH_SEGMENT),
    "Job": _subdomain(63),  # It becomes a label of the Job's Pods.
    "CronJob": _subdomain(52),
}


def name_of(kind: str) -> Spelling:
    return _OBJECT_NAMES.get(kind) or _subdomain(253)


def label_faults(trail: Trail, labels: object) -> Iterator[Fault]:
    yield from LABEL_KEY.key_faults(trail, labels)
    for key, value in labels.items() if isinstance(labels, Mapping) else ():
        yield from LABEL_VALUE.faults((*trail, key), value)
