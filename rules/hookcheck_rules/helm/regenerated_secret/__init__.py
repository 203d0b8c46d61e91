import base64
import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, Span, show
from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import SCENARIOS, is_ordinary
from hookcheck.formats.helm.release import secret_data
from hookcheck_rules.helm.releases import releases, title


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for release in releases(inspection):
        hooks = [hook.document for event in SCENARIOS["upgrade"] for hook in release.hooks_at(event)]
        later = {(each.namespace, each.name): each for each in release.next_upgrade if each.kind == "Secret"}
        for secret in (*filter(is_ordinary, release.upgrade), *hooks):
            if secret.kind != "Secret" or (successor := later.get((secret.namespace, secret.name))) is None:
                continue
            before, after = secret_data(secret), secret_data(successor)
            for key in (key for key in before if after.get(key, before[key]) != before[key]):
                message = f"`{show(key)}` of {title(secret)} gets a new value at each upgrade"
                severity = Severity.NOTE if _is_replaceable(key, before) else None
                yield Problem("regenerated-secret", message, _span(secret, key), release.values.via, "", severity)


def _is_replaceable(key: str, data: dict[str, str]) -> bool:
    """A certificate is commonly replaced together with what trusts it, and a hash with a new salt still matches."""
    decoded = {name: _decoded(value) for name, value in data.items()}
    has_certificate = any(b"-----BEGIN CERTIFICATE" in value for value in decoded.values())
    return (has_certificate and b"-----BEGIN" in decoded[key]) or bool(re.search(rb"\$2[aby]\$\d\d\$", decoded[key]))


def _decoded(value: str) -> bytes:
    try:
        return base64.b64decode(value)
    except ValueError:
        return b""


def _span(secret: Document, key: str) -> Span:
    holders = (secret.content.get(name) for name in ("stringData", "data"))
    return next((each.key_span(key) for each in holders if isinstance(each, Map) and key in each), secret.content.span)
