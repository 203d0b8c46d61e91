"""Whether a text or a file holds a secret. What is returned names it, and never quotes it."""

import posixpath
import re
from functools import lru_cache

from hookcheck.api import Hole, fill, hole_names, is_credential_name, is_known

_HINT = re.compile("pass|pwd|psk|token|secret|key|auth|@")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----")
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]{3,80})["']?[ \t]*[:=][ \t]*["']?([^\s"',;]+)""")
_LOGIN = re.compile(r"://[^\s/@:]+:([^\s/@]+)@")
_PRINTED = re.compile(r"\{\{-?\s*([\w.]+)\s*(?:\|\s*(?:quote|trim|string|to_json|b64\w+|default\([^)]*\))\s*)*-?\}\}")
# A switch, a number, a path, a reference to something else, or a placeholder.
_NO_SECRET = re.compile(
    r"(?i)(true|false|yes|no|on|off|null|none|nil|required|optional|files|compat|\d{1,4}\w?|\*+|x+|change.?me|all)$"
    r"|[/~$%<{\[(|>&!`\\=]|\./|(file|env|vault):"
)
# Holes and keys that name a secret or switch one on.
_NOT_THE_SECRET = re.compile(
    r"(?i)(name|file|path|dir|ttl|enabled?|ref|length|id)$|(^|[._-])(use|enable|allow|permit|require|automount|has|no)"
    r"[_A-Z-]|(pull|tls|cert|existing|ca|from)[_-]?secret$|initial.cluster.token$|public"
    r"|(^|[._-])(proxy|fastcgi|uwsgi|grpc|first)_pass$|^(old)?pwd$"
)
_KUBECONFIGS = re.compile(
    r"(kubernetes.(admin|super.admin|kubelet|controller.manager|scheduler)\.conf|\.kube.config|(k3s.k3s|rke2.rke2)\.yaml"
    r"|k0s.pki.admin\.conf)$"
)
_KEY_FILES = re.compile(r"(\.key|[-_]key\.pem|/id_(rsa|ecdsa|ed25519)|/ssh_host_\w+_key)$")


def secret_in(text: str) -> str | None:
    if _PRIVATE_KEY.search(text):
        return "a private key"
    if (
        Hole.PROBED.within(text)
        and any(_KUBECONFIGS.search(name) for name in hole_names(text))
        and not fill(text, "").strip()
    ):
        return "a kubeconfig's credentials"
    lines = (line for line in dict.fromkeys(text.split("\n")) if _HINT.search(line.lower()))
    return next(
        filter(None, (_in_line(line) for line in lines if not line.lstrip().startswith(("#", ";", "//")))), None
    )


@lru_cache(maxsize=4096)
def _in_line(line: str) -> str | None:
    for key, value in _SETTING.findall(line):
        if _is_secret_name(key) and _may_be_secret(value):
            return f"the value of `{key.lstrip('-')}`"
    if (login := _LOGIN.search(line)) and _may_be_secret(login[1]):
        return "a URL with a password"
    return next((f"`{name}`" for name in hole_names(line) if _is_secret_name(name)), None)


@lru_cache(maxsize=64)
def secret_printed_by(template: str) -> str | None:
    """For a value that is known, and so has lost its name."""
    names = (name for name in _PRINTED.findall(template) if _is_secret_name(name))
    return next((f"`{name}`" for name in names if not _is_used_as_path(name, template)), None)


def _is_used_as_path(name: str, template: str) -> bool:
    printed = rf"\{{\{{\s*{re.escape(name)}\s*\}}\}}"
    return bool(re.search(rf"""(?:\[|\btest) (?:! )?-[efrs] ["']?{printed}|{printed}\.pub\b""", template))


@lru_cache(maxsize=1024)
def secret_at(path: str) -> str | None:
    """Going by the file's name."""
    if _KUBECONFIGS.search(path):
        return "a kubeconfig's credentials"
    is_public = re.search(r"(?i)pub|gpg|/apt/|keyring|rpm|repo|release|sign", path)
    is_tls = re.search(r"pki|ssl|tls|cert|ssh|private", path) or posixpath.basename(path) in ("ca.key", "server.key")
    return "a private key" if _KEY_FILES.search(path) and is_tls and not is_public else None


def _is_secret_name(name: str) -> bool:
    return is_credential_name(name) and not _NOT_THE_SECRET.search(name)


def _may_be_secret(value: str) -> bool:
    if is_known(value):
        return not _NO_SECRET.match(value)
    is_path = "/" in fill(value, "") or _NO_SECRET.match(value)
    return not is_path and not any(map(_NOT_THE_SECRET.search, hole_names(value)))
