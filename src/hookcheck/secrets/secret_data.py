"""Finds the data of Kubernetes Secrets, in objects and in texts that hold manifests, and private keys."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import yaml

_SECRET = re.compile(r"""kind["']?\s*:\s*["']?Secret\b""")
_DATA_BLOCK = re.compile(r"""(?m)^( *)(data|stringData): *\r?\n(?:\1 .*\n?|\r?\n)+""")
_DATA_FLOW = re.compile(r"""\b(data|stringData)["']?\s*:\s*(\{(?:"(?:\\.|[^"\\])*"|'[^']*'|[^{}"'])*\})""")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)")
_NOT_SECRET = {  # What Kubernetes and helm keep in a Secret for themselves. None stands for every key.
    "helm.sh/release.v1": None,
    "kubernetes.io/service-account-token": ("namespace", "ca.crt"),
    "bootstrap.kubernetes.io/token": ("description", "expiration", "auth-extra-groups"),
}


def of_object(secret: Mapping[str, object]) -> Iterator[str]:
    """Each value, both as it is stored and decoded."""
    public = _NOT_SECRET.get(str(secret.get("type")), ())
    for field in ("data", "stringData"):
        data = secret.get(field)
        if public is None or not isinstance(data, Mapping):
            continue
        for value in (value for key, value in data.items() if key not in public and isinstance(value, str)):
            yield value
            if field == "data":
                with suppress(ValueError):
                    yield base64.b64decode(value).decode()


def in_text(text: str) -> Iterator[str]:
    """Only the data is parsed, as output has other words around a manifest."""
    yield from _PRIVATE_KEY.findall(text)
    for document in re.split(r"(?m)^---", text) if "Secret" in text else ():
        if not _SECRET.search(document):
            continue
        blocks = [found[0] for found in _DATA_BLOCK.finditer(document)]
        blocks += (f"{found[1]}: {found[2]}" for found in _DATA_FLOW.finditer(document))
        for block in blocks:
            try:
                yield from of_object(yaml.load(block, yaml.BaseLoader))
            except (yaml.YAMLError, RecursionError, AttributeError):
                yield from (line.partition(":")[2] or line for line in block.splitlines()[1:])
