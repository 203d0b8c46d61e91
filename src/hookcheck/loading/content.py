"""Tells playbooks and task files from other YAML by what they hold."""

import re
from enum import Enum, auto
from pathlib import Path

from hookcheck.model import limits
from hookcheck.syntax.data import Map, ParseError, mappings
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES, Files, normal

_HEAD_BYTES = 2**16

PLAY_KEYS = ("hosts", "import_playbook", "ansible.builtin.import_playbook")
_PLAY_BODY = {"tasks", "roles", "pre_tasks", "post_tasks", "handlers", "gather_facts"}
_FREE_FORM = {"command", "shell", "raw", "script", "include", "include_tasks", "import_tasks", "meta"}
_MODULES = (
    _FREE_FORM
    | {"include_role", "import_role", "include_vars", "set_fact", "debug", "assert", "fail", "stat", "uri", "wait_for"}
    | {"copy", "template", "file", "lineinfile", "blockinfile", "replace", "get_url", "unarchive", "cron", "mount"}
    | {"service", "systemd", "systemd_service", "sysvinit", "reboot", "sysctl", "modprobe", "user", "group"}
    | {"package", "apt", "yum", "dnf", "pip", "iptables", "ufw", "firewalld", "nmcli", "parted", "filesystem"}
    | {"lvg", "lvol", "k8s", "k8s_info", "helm", "docker_container", "docker_node", "docker_swarm"}
)
# Keywords that other tools' lists of steps do not have.
_TELLING = (
    {"register", "notify", "listen", "become", "become_user", "delegate_to", "run_once", "local_action", "no_log"}
    | {"changed_when", "failed_when", "ignore_errors", "check_mode", "loop_control", "rescue"}
    | {"with_items", "with_dict", "with_fileglob"}
)
_KEYWORDS = _TELLING | {"name", "when", "tags", "vars", "args", "loop", "environment", "until", "retries", "delay"}
_QUALIFIED = r"[a-z]\w*\.[a-z]\w*\.[a-z]\w*"

_PREAMBLE = re.compile(r"(?:\s+|#[^\n]*|%[^\n]*|---|\.\.\.|[&!]\S*)*+")
_TASK_WORDS = "|".join([*sorted({*PLAY_KEYS, *_MODULES, *_TELLING}), "action", _QUALIFIED])
_TELLING_WORD = re.compile(rf"\b(?:{_TASK_WORDS}|ansible|community)\b|\\[xuU]")  # An escape can spell any word.
# For files that do not parse.
_TELLTALE = re.compile(
    rf"""(?:^|[{{,])[ \t-]*+["']?(?:{_TASK_WORDS})["']?[ \t]*:""",
    re.MULTILINE,
)
_PLAY_LINE = re.compile(
    r"""(?:^|[{,])[ \t-]*+["']?(?:hosts|(?:ansible\.builtin\.)?import_playbook)["']?[ \t]*:""", re.MULTILINE
)
_PLAY_BODY_LINE = re.compile(
    rf"""(?:^|[{{,])[ \t-]*+["']?(?:{"|".join(sorted(_PLAY_BODY))})["']?[ \t]*:""", re.MULTILINE
)
_TEMPLATE_LINE = re.compile(r"^[ \t]*\{[{%]", re.MULTILINE)
_HELM_STATEMENT = re.compile(r"[ \t]*\{\{(?:-|\s*(?:/\*|(?:if|else|end|range|with|define|include|template|toYaml)\b))")


class Content(Enum):
    PLAYBOOK = auto()
    TASKS = auto()
    OTHER = auto()


def content_of(path: Path, files: Files) -> Content:
    """What a file is or, if it does not parse, what it was meant to be. Most other YAML is never parsed."""
    if path.suffix == ".json":
        return Content.PLAYBOOK if _is_json_playbook(path, files) else Content.OTHER
    if path.suffix not in YAML_SUFFIXES or not files.is_file(path):
        return Content.OTHER
    try:
        text = decode(head := files.head(path, _HEAD_BYTES))
        if len(head) == _HEAD_BYTES and (_is_list(text) or _PREAMBLE.fullmatch(text)):
            text = decode(files.head(path, limits.FILE_BYTES))  # What tells may come after any amount of padding.
    except ParseError:
        return Content.TASKS  # It may be, and it must not pass unseen.
    if not _is_list(text) or not _TELLING_WORD.search(text):
        return Content.OTHER
    try:
        items = list(mappings(files.yaml(path)))
    except ParseError as error:
        if not _TELLTALE.search(text) or (error.rule != "limit-exceeded" and _is_template(path, text, error)):
            return Content.OTHER
        return Content.PLAYBOOK if _PLAY_LINE.search(text) else Content.TASKS
    if any(_is_play(item) or _includes_plays(item, path, files) for item in items):
        return Content.PLAYBOOK
    return Content.TASKS if any(map(_is_task, items)) else Content.OTHER


def _is_template(path: Path, text: str, error: ParseError) -> bool:
    """Whether this list is YAML only once Jinja or Helm has rendered it. A stray `{{ value }}` is a mere slip."""
    if not _TEMPLATE_LINE.search(text):
        return False
    if any(parent.name == "templates" or "{{" in parent.name for parent in path.parents[:3]):
        return True
    if _PLAY_LINE.search(text) and _PLAY_BODY_LINE.search(text):
        return False
    lines = text.split("\n")[max(error.span.line - 2, 0) : error.span.line]
    # `{{` opens a mapping, so the parser may object only on the next line.
    return lines[-1].lstrip().startswith("{%") or any(map(_HELM_STATEMENT.match, lines))


def _is_json_playbook(path: Path, files: Files) -> bool:
    try:
        if not decode(files.head(path, _HEAD_BYTES)).lstrip().startswith("["):
            return False
        text = files.text(path)
        return any(key in text for key in PLAY_KEYS) and any(map(_is_play, mappings(files.yaml(path))))
    except ParseError:
        return False


def _is_list(text: str) -> bool:
    preamble = _PREAMBLE.match(text)
    return text.startswith(("-", "["), preamble.end() if preamble else 0)


def _is_play(item: Map) -> bool:
    if "hosts" in item:  # Ingress rules and inventories have hosts too.
        return not _PLAY_BODY.isdisjoint(item)
    return any(key in item for key in PLAY_KEYS)


def _includes_plays(item: Map, path: Path, files: Files) -> bool:
    """Old playbooks spell `import_playbook` as `include`, which can also be a task."""
    target = item.get("include")
    if not isinstance(target, str):
        return False
    try:
        return any(map(_is_play, mappings(files.yaml(normal(path.parent / target.partition(" ")[0])))))
    except ParseError:
        return False


def _is_task(item: Map) -> bool:
    if any(map(_is_task, mappings(item.get("block")))):
        return True
    actions = [str(key) for key in item if key not in _KEYWORDS]
    if not _TELLING.isdisjoint(item):
        return bool(actions) or "local_action" in item
    if any(action.startswith(("ansible.", "community.", "kubernetes.core.")) for action in actions):
        return True
    if len(actions) != 1:
        return False
    action, arguments = actions[0], item.get(actions[0])
    if action in _FREE_FORM:
        return isinstance(arguments, str | Map)
    has_arguments = isinstance(arguments, Map | None) or (isinstance(arguments, str) and "=" in arguments)
    return has_arguments and (action in _MODULES or action == "action" or bool(re.fullmatch(_QUALIFIED, action)))
