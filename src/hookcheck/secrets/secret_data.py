"""Finds the data of Kubernetes Secrets, in objects and in texts that hold manifests, and private keys."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import yaml

from hookcheck.secrets.credentials import Extent

_SECRET_KIND = re.compile(r"""kind\\?["']?\s*[:=]\s*\\?["']?Secret\b""")
_DATA_LINE = re.compile(r"""(?i)[ \t-]*["']?(?:string_?)?data["']?[ \t]*:""")
_DATA_INLINE = re.compile(r"""(?i)\b(?:string_?)?data\\?["']?\s*:\s*\{([^{}]*)\}""")
_ENTRY = re.compile(r"""[ \t]*["']?[\w.-]+["']?:[ \t]+""")
_DATA_BLOCK = re.compile(r"""(?m)^( *)(data|stringData): *\r?\n(?:\1 .*\n?|\r?\n)+""")
_DATA_FLOW = re.compile(r"""\b(data|stringData)["']?\s*:\s*(\{(?:"(?:\\.|[^"\\])*"|'[^']*'|[^{}"'])*\})""")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)")
_NOT_SECRET = {  # What Kubernetes and helm keep in a Secret for themselves. None stands for every key.
    "helm.sh/release.v1": None,
    "kubernetes.io/service-account-token": ("namespace", "ca.crt"),
    "bootstrap.kubernetes.io/token": ("description", "expiration", "auth-extra-groups"),
}


def mentions_one(text: str) -> bool:
    return bool(_SECRET_KIND.search(text))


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
        if not mentions_one(document):
            continue
        blocks = [found[0] for found in _DATA_BLOCK.finditer(document)]
        blocks += (f"{found[1]}: {found[2]}" for found in _DATA_FLOW.finditer(document))
        for block in blocks:
            try:
                yield from of_object(yaml.load(block, yaml.BaseLoader))
            except (yaml.YAMLError, RecursionError, AttributeError):
                yield from (line.partition(":")[2] or line for line in block.splitlines()[1:])


def extents_in(text: str) -> Iterator[Extent]:
    """The values under each `data:` that stands level with a `kind: Secret`, and those written on one line."""
    lines = [line for line in re.finditer(r"(?m)^.*\S.*$", text) if not line[0].lstrip().startswith(("#", "{%"))]
    for index, line in enumerate(lines):
        if opening := _DATA_LINE.match(line[0]):
            if not any(_SECRET_KIND.search(each[0]) for each in _siblings(lines, index)):
                continue
            if line[0][opening.end() :].strip():
                yield line.start() + opening.end() + 1, line.end()
            for below in lines[index + 1 :]:
                if _depth(below[0]) <= _depth(line[0]):
                    break
                entry = _ENTRY.match(below[0])
                yield below.start() + (entry.end() if entry else _depth(below[0])), below.end()
        elif _SECRET_KIND.search(line[0]):
            yield from (match.span(1) for match in _DATA_INLINE.finditer(text, line.start(), line.end()))


def _siblings(lines: list[re.Match[str]], index: int) -> Iterator[re.Match[str]]:
    depth = _depth(lines[index][0])
    for others in (reversed(lines[:index]), lines[index + 1 :]):
        for line in others:
            if _depth(line[0]) < depth or line[0].strip() == "---":
                break
            if _depth(line[0]) == depth:
                yield line


def _depth(line: str) -> int:
    return len(line) - len(re.sub(r"^\s*(?:- +)*", "", line))
