"""The normal form of each task, role and key of a YAML file."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map, Seq, listed
from hookcheck.syntax.outline.normal_form import EXITS, NormalForm, digest_of, normal_expression, normal_text
from hookcheck.syntax.outline.script_forms import ScriptForms
from hookcheck.syntax.tasks import FREE_FORM, KEYWORDS, SECTIONS, action_of, is_block, short_name

_PLAY_SECTIONS = ("pre_tasks", "roles", "tasks", "post_tasks", "handlers")
_ROLE_LISTS = ("roles", "dependencies")
# What decides whether, where and on how many nodes at once the code inside runs.
_ANSIBLE_GUARDS = ("hosts", "when", "serial", "throttle", "run_once", "delegate_to", "connection", "check_mode")
_OBJECT_GUARDS = ("kind", "nodeSelector", "nodeName", "affinity", "tolerations")
_LABELS = {"name", "tags", "notify", "listen", "no_log", "action", "args"}
_CONDITIONS = {"when", "that", "changed_when", "failed_when", "until"}
_ENDINGS = ("end_play", "end_host", "end_batch", "end_role")
_BOOLEANS = {"yes": "true", "True": "true", "no": "false", "False": "false"}


@dataclass(eq=False)
class _Part:
    """A task, a listed role or a key. Most are never asked about, so nothing is worked out before it is."""

    value: object
    guards: str
    keys: tuple[str, ...] | None = None  # The way to it, if it is no task.
    exits: tuple[str, ...] = ()
    before: "_Part | None" = None
    after: "_Part | None" = None

    @cached_property
    def content(self) -> object:
        if self.keys is None:
            return _task_content(self.value)
        is_own = not isinstance(self.value, dict | list) and not _is_json(self.value)
        return [list(self.keys), self.value if is_own else None]

    @cached_property
    def code(self) -> str:
        return digest_of(_normal(self.content))

    @cached_property
    def scripts(self) -> list[tuple[Text, str, ScriptForms]]:
        """Each text that may be a script, with the code around it."""
        return [(text, digest_of(_normal(self.content, text)), ScriptForms(text)) for text in _scripts(self.content)]

    def at(self, span: Span) -> NormalForm:
        neighbours = tuple(each.code if each else "" for each in (self.before, self.after))
        for text, around, script in self.scripts:
            if text.span() <= span <= text.span(len(text) - 1) and (inner := script.at(span)):
                return inner.inside(NormalForm(around, self.guards, self.exits, neighbours))
        return NormalForm(self.code, self.guards, self.exits, neighbours)


class DataForms:
    def __init__(self, documents: Sequence[Any]) -> None:
        self._parts: dict[Span, list[_Part]] = defaultdict(list)  # An alias uses one place several times.
        self._exits: tuple[str, ...] = ()
        self._forms: dict[Span, NormalForm] = {}
        for document in documents:
            if isinstance(document, Seq):
                self._tasks(document, "")
            else:
                self._data(document, (), "")
        self._starts = sorted(self._parts)

    def at(self, span: Span) -> NormalForm | None:
        if not self._starts:
            return None
        if span not in self._forms:
            start = self._starts[max(bisect_right(self._starts, span) - 1, 0)]
            first, *aliases = self._parts[start]
            form = first.at(span)
            uses = sorted(digest_of(each.guards, *each.keys or ()) for each in aliases)
            self._forms[span] = replace(form, guards=digest_of(form.guards, *uses))
        return self._forms[span]

    def _tasks(self, tasks: Seq, guards: str, *, are_roles: bool = False) -> None:
        parts = []
        for index, task in enumerate(tasks):
            own = _within(guards, task) if isinstance(task, Map) else guards
            if not are_roles and isinstance(task, Map) and ("hosts" in task or is_block(task)):
                self._container(task, own)
                continue
            parts.append(part := _Part(_role(task) if are_roles else task, own, exits=self._exits))
            self._parts[task.span if isinstance(task, Map) else tasks.item_span(index)].append(part)
            if not are_roles and (ending := _ending(task)):
                self._exits = (*self._exits, digest_of(own, ending))[-EXITS:]
        _link(parts)

    def _container(self, node: Map, guards: str) -> None:
        """A play or a block."""
        sections = _PLAY_SECTIONS if "hosts" in node else SECTIONS
        if "hosts" in node:
            self._exits = ()
        for key in sections:
            if isinstance(tasks := node.get(key), Seq):
                inside = digest_of(guards, key) if key in ("rescue", "handlers") else guards
                self._tasks(tasks, inside, are_roles=key in _ROLE_LISTS)
        self._keys(node, [key for key in node if key not in sections], (), guards)

    def _data(self, value: object, keys: tuple[str, ...], guards: str) -> None:
        if isinstance(value, Map):
            found = {key: value[key] for key in _OBJECT_GUARDS if key in value}
            if "kind" in found and isinstance(metadata := value.get("metadata"), dict):
                found |= {key: metadata.get(key) for key in ("name", "namespace")}
            self._keys(value, list(value), keys, digest_of(guards, _normal(found)) if found else guards)
        elif isinstance(value, Seq) and keys == ("dependencies",):
            self._tasks(value, guards, are_roles=True)
        elif isinstance(value, Seq):
            for index, item in enumerate(value):
                if not isinstance(item, Map | Seq):
                    self._parts[value.item_span(index)].append(_Part(item, guards, keys))
                self._data(item, keys, guards)

    def _keys(self, node: Map, chosen: Sequence[object], keys: tuple[str, ...], guards: str) -> None:
        parts = [_Part(node[key], guards, (*keys, str(key))) for key in chosen]
        for key, part in zip(chosen, parts, strict=True):
            self._parts[node.key_span(key)].append(part)
            self._data(part.value, (*keys, str(key)), guards)
        _link(parts)


def _link(parts: list[_Part]) -> None:
    for first, second in pairwise(parts):
        first.after, second.before = second, first


def _within(guards: str, node: Map) -> str:
    found = {key: node[key] for key in _ANSIBLE_GUARDS if key in node}
    if "hosts" in found:
        found["hosts"] = [part for each in listed(found["hosts"]) for part in str(each).split(",")]
    if "never" in str(node.get("tags")):
        found["tags"] = "never"
    return digest_of(guards, _normal(found)) if found else guards


def _role(entry: object) -> dict[object, object]:
    if not isinstance(entry, dict):
        return {"role": entry}
    return {key: value for key, value in entry.items() if key not in _LABELS} | {
        "role": entry.get("role", entry.get("name"))
    }


def _task_content(task: object) -> object:
    if not isinstance(task, Map) or not (action := action_of(task)):
        return task
    is_keyword = {key for key in task if key in KEYWORDS or str(key).startswith("with_")}
    keywords = {key: task[key] for key in is_keyword - _LABELS - {"local_action"}}
    args = {FREE_FORM if key in ("cmd", "file") else key: value for key, value in action.args.items()}
    return {**keywords, "is_local": "local_action" in task, "module": short_name(action.written), "args": args}


def _ending(task: object) -> str:
    """What a task tests, if it can end the play for a host."""
    if not isinstance(task, Map) or not (action := action_of(task)):
        return ""
    if action.module == "assert":
        return _normal({"that": action.args.get("that"), "ignore_errors": task.get("ignore_errors")})
    if action.module == "fail" or (action.module == "meta" and action.args.get(FREE_FORM) in _ENDINGS):
        return _normal([action.module, task.get("ignore_errors")])
    return ""


def _scripts(value: object) -> Iterator[Text]:
    match value:
        case {"module": "shell" | "raw", "args": {"_raw_params": Text() as line}} if "\n" not in line:
            yield line
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scripts(item)
    elif isinstance(value, Text) and "\n" in value and not _is_json(value):
        yield value


def _is_json(value: object) -> bool:
    return isinstance(value, str) and "".join(value[:200].split()).startswith(('{"', '[{"'))


def _normal(value: object, without: object = None) -> str:
    if without is not None and value is without:
        return ""
    if isinstance(value, dict):
        pairs = (
            (str(key), _conditions(item) if key in _CONDITIONS else _normal(item, without))
            for key, item in value.items()
        )
        return f"{{{','.join(f'{key!r}:{item}' for key, item in sorted(pairs))}}}"
    if isinstance(value, list):
        return f"[{','.join(_normal(item, without) for item in value)}]"
    text = normal_text(value if isinstance(value, str) else str(value))
    return repr(_BOOLEANS.get(text, text))


def _conditions(value: object) -> str:
    return repr(sorted(normal_expression(str(each)) for each in listed(value)))
