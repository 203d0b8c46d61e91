"""Arguments that a module refuses."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from hookcheck.effects.calls import TaskCall
from hookcheck.kubernetes.objects import known_text
from hookcheck.model.finding import Problem
from hookcheck.model.fix import Fix
from hookcheck.syntax.data import listed
from hookcheck.syntax.editing import mapping_at, rename_key
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import FREE_FORM, action_of

_RULE = "invalid-kubernetes-task"
_CONNECTION = """
kubeconfig context host api_key username password validate_certs verify_ssl ca_cert ssl_ca_cert client_cert cert_file
client_key key_file proxy no_proxy proxy_headers persist_config impersonate_user impersonate_groups
"""
_OBJECT = "kind name namespace api_version api version wait wait_sleep wait_timeout wait_condition"
_PARAMETERS = {
    "k8s": f"""{_CONNECTION} {_OBJECT} resource_definition definition inline src template state force merge_type apply
        validate append_hash delete_options continue_on_error label_selectors generate_name server_side_apply
        delete_all all hidden_fields""".split(),
    "k8s_info": f"{_CONNECTION} {_OBJECT} label_selectors field_selectors hidden_fields metadata_only".split(),
    "k8s_json_patch": f"{_CONNECTION} {_OBJECT} patch hidden_fields".split(),
}
_RENAMED = {
    "api_endpoint": "host",
    "certificate_authority_data": "ca_cert",
    "file_reference": "src",
    "inline_data": "definition",
    "patch_operation": "merge_type",
    "url_password": "password",
    "url_username": "username",
}
_REQUIRED = {
    "k8s_drain": ("name",),
    "k8s_exec": ("namespace", "pod", "command"),
    "k8s_info": ("kind",),
    "k8s_json_patch": ("kind", "name", "patch"),
    "k8s_scale": ("replicas",),
    "k8s_taint": ("name", "taints"),
}
_STATES = {
    "k8s": ("present", "absent", "patched"),
    "k8s_drain": ("drain", "cordon", "uncordon"),
    "k8s_service": ("present", "absent"),
    "k8s_taint": ("present", "absent"),
}
_FORMER_STATES = {"update": "Write `state: patched`.", "replace": "Write `state: present` and `force: true`."}
_INLINE = ("definition", "resource_definition", "inline")
_EXCLUSIVE = (
    *((inline, other) for inline in _INLINE for other in ("src", "template")),
    *(("src", "template"), ("merge_type", "apply"), ("name", "generate_name")),
)


def refusals(request: TaskCall, files: Files) -> Iterator[Problem]:
    """What makes the module fail before it sends anything."""
    module, args = request.module, request.args
    if accepted := _PARAMETERS.get(module):
        for name in request.written:
            if name not in accepted and name != FREE_FORM and request.surely_has(name) and "{{" not in name:
                near = [_RENAMED[name]] if name in _RENAMED else get_close_matches(name, accepted, 1)
                remedy = f"Write `{near[0]}`." if near else "Remove it."
                problem = request.problem(_RULE, f"`{module}` has no parameter `{name}`", remedy)
                yield replace(problem, fixes=_renamed(request, name, near[0], files) if near else ())
    for name in () if request.is_open else _REQUIRED.get(module, ()):
        if name not in args:
            yield request.problem(_RULE, f"`{module}` needs `{name}`", f"Add `{name}`.")
    if (states := _STATES.get(module)) and (state := known_text(args.get("state"))) and state not in states:
        remedy = _FORMER_STATES.get(state, "") if module == "k8s" else ""
        yield request.problem(_RULE, f"`state: {state}` is not one of {', '.join(states)}", remedy)
    if module != "k8s":
        return
    for first, second in _EXCLUSIVE:
        if request.surely_has(first) and request.surely_has(second):
            yield request.problem(_RULE, f"`{first}` and `{second}` exclude each other", "Keep one of the two.")
    for merge_type in listed(args.get("merge_type")):
        if (word := known_text(merge_type)) and not set(word.split(",")) <= {"merge", "strategic-merge"}:
            remedy = "Use `kubernetes.core.k8s_json_patch`." if word == "json" else ""
            yield request.problem(_RULE, f"`merge_type: {word}` is not merge or strategic-merge", remedy)


def _renamed(request: TaskCall, name: str, meant: str, files: Files) -> tuple[Fix, ...]:
    if not (task := mapping_at(request.span, files)) or not (action := action_of(task)):
        return ()
    return rename_key(task.get(action.written), name, meant) or rename_key(task.get("args"), name, meant)
