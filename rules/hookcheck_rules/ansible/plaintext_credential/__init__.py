"""No message quotes a credential."""

import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, TaskCall, dig, listed
from hookcheck_rules.calls import judge_calls, known

_RULE = "plaintext-credential"
_PARAMETERS = ("api_key", "password", "url_password")
_VARIABLES = ("K8S_AUTH_API_KEY", "K8S_AUTH_PASSWORD")
_IN_URLS = ("host", "api_endpoint", "proxy", "src", "repo_url", "chart_repo_url")
_LOGIN = re.compile(r"(\w+://)?[^/@:]+:([^/@]+)@")
_SECRET_KEY = re.compile(r"(?i)passw|token|secret|api.?key|\.key$")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _problems)


def _problems(call: TaskCall) -> Iterator[Problem]:
    for place in _places(call):
        yield call.problem(_RULE, f"{place} is written in plain text")
    for found in call.objects:
        data = found.get("stringData") if found.get("kind") == "Secret" else None
        for key, value in data.items() if isinstance(data, dict) else ():
            if _SECRET_KEY.search(known(key) or "") and known(value):
                yield call.problem(_RULE, f"`{key}` of this Secret is written in plain text", "", Severity.NOTE)


def _places(call: TaskCall) -> Iterator[str]:
    args = {name: value for name, value in call.args.items() if "lookup(" not in str(call.written.get(name))}
    yield from (f"`{name}`" for name in (*_PARAMETERS, "repo_password") if _is_spelt(args.get(name)))
    yield from (f"`{name}`" for name in _VARIABLES if _is_spelt(call.environment.get(name)))
    for name in _IN_URLS:
        if (login := _LOGIN.match(str(args.get(name)))) and known(login[2]):
            yield f"the password in `{name}`"
    for name in ("basic_auth", "proxy_basic_auth"):
        if _is_spelt(dig(args, "proxy_headers", name)):
            yield f"`proxy_headers.{name}`"
    for user in listed(dig(args, "kubeconfig", "users")):
        for name in ("token", "password", "client-key-data"):
            if _is_spelt(dig(user, "user", name)):
                yield f"`{name}` in `kubeconfig`"


def _is_spelt(value: object) -> bool:
    return bool(known(value)) or type(value) is int
