"""Credentials that are written in the project. No message quotes one."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.effects.ansible.kubernetes.request import Request, known
from hookcheck.kubernetes.objects import dig, entries
from hookcheck.model.finding import Problem, Severity

_RULE = "plaintext-credential"
_PARAMETERS = ("api_key", "password", "url_password")
_VARIABLES = ("K8S_AUTH_API_KEY", "K8S_AUTH_PASSWORD")
_IN_URLS = ("host", "api_endpoint", "proxy", "src", "repo_url", "chart_repo_url")
_LOGIN = re.compile(r"(\w+://)?[^/@:]+:([^/@]+)@")
_SECRET_KEY = re.compile(r"(?i)passw|token|secret|api.?key|\.key$")


def credential_problems(request: Request, environment: Mapping[object, object]) -> Iterator[Problem]:
    for place in _places(request, environment):
        yield request.problem(_RULE, f"{place} is written in plain text")
    for found in request.objects:
        data = found.get("stringData") if found.get("kind") == "Secret" else None
        for key, value in data.items() if isinstance(data, dict) else ():
            if _SECRET_KEY.search(known(key) or "") and known(value):
                yield request.problem(_RULE, f"`{key}` of this Secret is written in plain text", "", Severity.NOTE)


def _places(request: Request, environment: Mapping[object, object]) -> Iterator[str]:
    args = {name: value for name, value in request.args.items() if "lookup(" not in str(request.written.get(name))}
    yield from (f"`{name}`" for name in (*_PARAMETERS, "repo_password") if _is_spelt(args.get(name)))
    yield from (f"`{name}`" for name in _VARIABLES if _is_spelt(environment.get(name)))
    for name in _IN_URLS:
        if (login := _LOGIN.match(str(args.get(name)))) and known(login[2]):
            yield f"the password in `{name}`"
    for name in ("basic_auth", "proxy_basic_auth"):
        if _is_spelt(dig(args, "proxy_headers", name)):
            yield f"`proxy_headers.{name}`"
    for user in entries(args, "kubeconfig", "users"):
        for name in ("token", "password", "client-key-data"):
            if _is_spelt(dig(user, "user", name)):
                yield f"`{name}` in `kubeconfig`"


def _is_spelt(value: object) -> bool:
    return bool(known(value)) or type(value) is int
