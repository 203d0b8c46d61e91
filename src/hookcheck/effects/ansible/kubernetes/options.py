"""Arguments that a module refuses, and those that it accepts and then ignores."""

from collections.abc import Iterator
from difflib import get_close_matches

from hookcheck.effects.ansible.kubernetes.request import Object, Request, known
from hookcheck.kubernetes.objects import dig
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import show
from hookcheck.syntax.data import listed
from hookcheck.syntax.tasks import FREE_FORM

INVALID, INEFFECTIVE = "invalid-kubernetes-task", "ineffective-kubernetes-option"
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
_NAMESPACED = frozenset(
    """
    ConfigMap CronJob DaemonSet Deployment Endpoints HorizontalPodAutoscaler Ingress Job LimitRange NetworkPolicy
    PersistentVolumeClaim Pod PodDisruptionBudget ReplicaSet ResourceQuota Role RoleBinding Secret Service
    ServiceAccount StatefulSet
    """.split()  # noqa: SIM905
)


def refusals(request: Request) -> Iterator[Problem]:
    """What makes the module fail before it sends anything."""
    module, args = request.module, request.args
    if accepted := _PARAMETERS.get(module):
        for name in request.written:
            if name not in accepted and name != FREE_FORM and request.surely_has(name) and "{{" not in name:
                near = [_RENAMED[name]] if name in _RENAMED else get_close_matches(name, accepted, 1)
                remedy = f"Write `{near[0]}`." if near else "Remove it."
                yield request.problem(INVALID, f"`{module}` has no parameter `{name}`", remedy)
    for name in () if request.is_open else _REQUIRED.get(module, ()):
        if name not in args:
            yield request.problem(INVALID, f"`{module}` needs `{name}`", f"Add `{name}`.")
    if (states := _STATES.get(module)) and (state := known(args.get("state"))) and state not in states:
        remedy = _FORMER_STATES.get(state, "") if module == "k8s" else ""
        yield request.problem(INVALID, f"`state: {state}` is not one of {', '.join(states)}", remedy)
    if module != "k8s":
        return
    for first, second in _EXCLUSIVE:
        if request.surely_has(first) and request.surely_has(second):
            yield request.problem(INVALID, f"`{first}` and `{second}` exclude each other", "Keep one of the two.")
    for merge_type in listed(args.get("merge_type")):
        if (word := known(merge_type)) and not set(word.split(",")) <= {"merge", "strategic-merge"}:
            remedy = "Use `kubernetes.core.k8s_json_patch`." if word == "json" else ""
            yield request.problem(INVALID, f"`merge_type: {word}` is not merge or strategic-merge", remedy)


def surprises(request: Request, reports_changes: bool) -> Iterator[Problem]:
    if request.module == "k8s_exec" and reports_changes:
        message = "`k8s_exec` reports a change on each run, as this task has no `changed_when`"
        yield request.problem("always-changed", message)
    if request.module != "k8s":
        return
    applies = request.flag("apply")
    if request.surely_has("server_side_apply") and applies is False:
        yield request.problem(
            INEFFECTIVE, "`server_side_apply` does nothing without `apply: true`", "Add `apply: true`."
        )
    if applies and request.flag("force") and request.state != "absent":
        remedy = "Remove `force`. To take over fields, set `force_conflicts` under `server_side_apply`."
        yield request.problem(INEFFECTIVE, "`force` is ignored with `apply: true`", remedy)
    if applies and request.state == "patched":
        message = "`state: patched` does not keep `apply: true` from creating the object"
        yield request.problem(INEFFECTIVE, message, "Remove `apply`, or write `state: present`.")
    for found in request.objects:
        if isinstance(metadata := found.get("metadata"), dict):
            yield from _in_object(request, found, metadata)


def _in_object(request: Request, found: Object, metadata: Object) -> Iterator[Problem]:
    kind, name = known(found.get("kind")), metadata.get("name")
    if request.state == "absent" and not name and metadata.get("generateName"):
        if not {"label_selectors", "delete_all", "all"} & request.args.keys():
            message = "`state: absent` finds nothing to delete, as the object has `generateName` and no name"
            yield request.problem(INEFFECTIVE, message, "Give its `name`, or `label_selectors`.")
        return
    group = str(found.get("apiVersion")).rpartition("/")[0]
    is_built_in = "." not in group or group.endswith(".k8s.io")
    if kind in _NAMESPACED and is_built_in and name and "namespace" not in metadata and request.state == "present":
        message = f"the {kind} `{show(str(name))}` has no namespace, and the module does not fall back on `default`"
        yield request.problem(INVALID, message, "Add `namespace` to the task or the object.", Severity.WARNING)
    is_replaced = request.flag("force") and request.flag("apply") is False and request.state == "present"
    spec = found.get("spec")
    has_address = not isinstance(spec, dict) or "clusterIP" in spec or dig(spec, "type") == "ExternalName"
    if is_replaced and (kind in ("Job", "PersistentVolumeClaim") or (kind == "Service" and not has_address)):
        assigned = {"Service": "cluster IP", "Job": "selector"}.get(str(kind), "volume name")
        message = f"`force: true` replaces the {kind}, and a second run may fail on the {assigned} that it was assigned"
        yield request.problem("not-idempotent", message, "Remove `force`, or use `apply: true`.", Severity.WARNING)
