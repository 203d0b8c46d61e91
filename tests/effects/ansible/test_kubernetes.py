"""Kubernetes tasks, through lint. A case is its findings, its tasks, and perhaps other files."""

import pytest

from trees import bundles_in, places, report_on, write

INVALID, OBJECT = "error invalid-kubernetes-task", "error invalid-object"
DOUBTFUL, WAIT = "warning invalid-kubernetes-task", "warning ineffective-wait"
UNRESOLVED, OPTION = "unresolved-kubernetes-module", "warning ineffective-kubernetes-option"
SHOP = "kind: Namespace, name: shop"
WEB = "kind: Deployment, name: web, namespace: shop"
LOG = "{k8s_log: {name: a, namespace: b}}"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: shop\n"
PINNED = {"requirements.yml": "collections: [{name: kubernetes.core, version: 2.3.2}]"}


def playbook(tasks, hosts="localhost"):
    return f"- hosts: {hosts}\n  tasks:\n" + "".join(f"    - {task}\n" for task in tasks.split("; "))


def findings(root, tasks, files=None, hosts="localhost"):
    report = report_on(write(root, {"site.yml": playbook(tasks, hosts), **(files or {})}), "site.yml")
    assert not report.failures
    return [finding for finding in report.findings if finding.severity != "note"]


def k8s(arguments, keywords=""):
    return f"{{k8s: {{{arguments}}}, {keywords}}}"


def template(body):
    return k8s("template: a.j2"), {"templates/a.j2": CONFIG_MAP + body}


CASES = [
    ("error removed-kubernetes-module", "{k8s_facts: {kind: Pod}, ignore_errors: true}"),
    ("", "{kubernetes: {anything: 1}}", {"library/kubernetes.py": ""}),
    (f"error {UNRESOLVED}", LOG),
    ("", f"{{block: [{LOG}], collections: [kubernetes.core]}}"),
    (
        "",
        "{include_role: {name: a}}",
        {"a/tasks/main.yml": f"- {LOG}", "a/meta/main.yml": "collections: [kubernetes.core]"},
    ),
    (f"warning {UNRESOLVED}", f"{{community.kubernetes.k8s: {{{SHOP}}}}}"),
    (f"warning {UNRESOLVED}", "{kubernetes.core.k8s_inf: {kind: Pod}}"),
    ("", "{helm: {name: a, chart: {name: b}}}"),
    ("", f"{{community.okd.k8s: {{{SHOP}}}}}"),
    (INVALID, k8s(f"{SHOP}, hidden_fields: [status]"), PINNED),
    ("", k8s(f"{SHOP}, state: patched"), PINNED),
    (INVALID, k8s("inline_data: {kind: Namespace}")),
    (INVALID, k8s(f"{SHOP}, apply: true, merge_type: merge")),
    (INVALID, "{kubernetes.core.k8s_drain: {state: cordon}}"),
    (DOUBTFUL, k8s(f"{SHOP}, state: update", "ignore_errors: true")),
    (DOUBTFUL, f"{{block: [{k8s(f'{SHOP}, state: update')}], rescue: [ping: ]}}"),
    ("", k8s("src: '{{ a | default(omit) }}', definition: '{{ b | default(omit) }}'")),
    ("", "{k8s: '{{ arguments }}'}"),
    (DOUBTFUL, k8s("kind: ServiceAccount, name: a")),
    ("", k8s("kind: ServiceAccount, name: a", "module_defaults: {group/kubernetes.core.k8s: {namespace: shop}}")),
    (OPTION, k8s(f"{SHOP}, apply: true, force: true")),
    (OPTION, k8s(f"{SHOP}, apply: true, state: patched")),
    (OPTION, k8s("kind: Pod, namespace: a, generate_name: a-, state: absent")),
    (
        "warning not-idempotent",
        k8s("kind: Service, name: a, namespace: a, force: true, inline: {spec: {ports: [port: 80]}}"),
    ),
    ("error not-idempotent", f"{{kubernetes.core.k8s_rollback: {{{WEB}}}}}"),
    ("", f"{{kubernetes.core.k8s_rollback: {{{WEB}}}, register: r}}; {{assert: {{that: not r.changed}}}}"),
    ("", f"{{kubernetes.core.k8s_rollback: {{{WEB}}}}}; " + k8s(f"{SHOP}, state: absent")),
    (
        "error not-idempotent",
        f"{{kubernetes.core.k8s_rollback: {{{WEB}}}}}; " + k8s(f"{SHOP}, state: absent", "when: a"),
    ),
    (WAIT, k8s(f"{SHOP}, wait_timeout: 60")),
    (WAIT, k8s(f"{SHOP}, wait: true, wait_condition: {{status: true}}")),
    (WAIT, k8s("api_version: example.com/v1, kind: Database, name: a, wait: true")),
    ("error ineffective-wait", f"{{k8s_info: {{{WEB}, wait: true, wait_condition: {{type: Ready}}}}}}"),
    ("", f"{{k8s_info: {{{WEB}, wait: '{{{{ w }}}}', wait_condition: {{type: Available}}}}}}"),
    ("", k8s("kind: Job, name: a, namespace: a, state: absent, wait: true")),
    ("warning invalid-object", k8s(f"{SHOP}, definition: {{comment: a}}")),
    (INVALID, k8s(f"{SHOP}, state: update"), {"plugins/modules/k8s.py": ""}),
    (OBJECT, k8s("kind: Namespace, name: Not_A_Name")),
    ("", k8s("kind: ns, name: Not_A_Name, definition: {metadata: {name: shop}}")),
    (OBJECT, k8s(f"{WEB}, state: patched, definition: {{spec: {{replicas: many}}}}")),
    ("", k8s(f"{WEB}, state: patched, definition: {{spec: {{replicas: '{{{{ n }}}}', paused: '{{{{ omit }}}}'}}}}")),
    ("warning invalid-object", k8s(f"{WEB}, definition: {{spec: {{template: '{{{{ pod }}}}'}}}}")),
    (OBJECT, k8s(SHOP) + "; " + k8s(f"{WEB}, definition: {{spec: {{template: '{{{{ pod }}}}'}}}}")),
    (
        "",
        k8s(f"{WEB}, definition: {{spec: '{{{{ s }}}}'}}")
        + "; "
        + k8s(f"{WEB}, definition: {{spec: {{replicas: 2}}}}"),
    ),
    ("", k8s("definition: {kind: NamespaceList, apiVersion: v1, items: [metadata: {name: a}]}")),
    ("error missing-include", k8s("src: a.yml")),
    ("error syntax-error", k8s("src: a.yml"), {"files/a.yml": "a: ["}),
    (INVALID, k8s("src: a.yml", "vars: {n: a}"), {"files/a.yml": "kind: Namespace\nmetadata: {name: '{{ n }}'}"}),
    ("", k8s("src: a.yml"), {"files/a.yml": CONFIG_MAP + "data: {alert: '{{ instance }} is down'}"}),
    (OBJECT, *template("{% if a %}\nimmutable: true\n{% endif %}\ndta: {}\n")),
    ("", *template("{% if a %}\ndata: {}\n{% else %}\ndata: {a: b}\n{% endif %}\n")),
    ("", *template("immutable: {% if a %}true{% else %}false{% endif %}\n")),
    ("", *template("data:\n  a: b\n  {{ more | to_nice_yaml | indent(2) }}\n")),
    ("", k8s("template: {path: a.j2, variable_start_string: '[['}"), {"templates/a.j2": "kind: [[ kind ]]"}),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1][:70])
def test_verdict(tmp_path, case):
    expected, *project = case
    found = findings(tmp_path, *project)
    assert ", ".join(f"{each.severity} {each.rule}" for each in found) == expected, [each.message for each in found]


def test_a_remote_host_does_not_have_the_files_of_the_project(tmp_path):
    [finding] = findings(tmp_path, k8s("src: a.yml"), {"files/a.yml": CONFIG_MAP}, hosts="control")
    assert "read on the host" in finding.message
    assert not findings(tmp_path, k8s("src: a.yml", "delegate_to: localhost"), hosts="control")


def test_a_fault_is_shown_where_it_is_written(tmp_path):
    files = {"templates/a.j2": "{# Settings #}\n" + CONFIG_MAP + "data:\n  a: '{{ a }}'\n  b: 1\n"}
    inline = "k8s:\n        name: '{{ n }}'\n        definition:\n          kind: Namespace\n          spek: {}"
    found = findings(tmp_path, k8s("template: a.j2") + "; " + inline, files)
    assert places(tmp_path, found) == [("invalid-object", "site.yml:8"), ("invalid-object", "templates/a.j2:9")]


def test_a_task_that_is_reached_twice_is_judged_each_time(tmp_path):
    tasks = "{import_tasks: a.yml, ignore_errors: true}; {import_tasks: a.yml}"
    found = findings(tmp_path, tasks, {"a.yml": "- " + k8s(f"{SHOP}, state: update")})
    assert "error" in {finding.severity for finding in found}


def test_the_rewrite_of_the_historic_module(tmp_path):
    arguments = "api_endpoint: api.test, insecure: true, file_reference: /a.yml, state: replace"
    [finding] = findings(tmp_path, f"{{kubernetes: {{{arguments}}}}}")
    for part in ("kubernetes.core.k8s", "host: http://api.test", "src: /a.yml", "force: true", "no `insecure`"):
        assert part in finding.remedy


@pytest.mark.parametrize(
    "task",
    [
        k8s(f"{SHOP}, api_key: '{{{{ token }}}}'", "vars: {token: hunter2}"),
        k8s(SHOP, "environment: {K8S_AUTH_PASSWORD: hunter2}"),
        k8s(f"{SHOP}, kubeconfig: {{users: [user: {{token: hunter2}}]}}"),
        "{kubernetes: {api_endpoint: 'admin:hunter2@api.test', file_reference: /a.yml}}",
        "{kubernetes: {api_endpoint: api.test, url_password: hunter2, file_reference: /a.yml}}",
    ],
)
def test_a_credential_is_reported_and_never_quoted(tmp_path, task):
    found = findings(tmp_path, task)
    assert "plaintext-credential" in {finding.rule for finding in found}
    assert not any("hunter2" in finding.message + finding.remedy for finding in found)


def test_a_bundle_tells_whether_it_has_kubernetes_tasks(tmp_path):
    files = {
        "cluster.yml": playbook("{include_role: {name: shop}}"),
        "roles/shop/tasks/main.yml": "- " + k8s(SHOP),
        "node.yml": playbook("{debug: {msg: k8s}}"),
    }
    bundles = bundles_in(write(tmp_path, files))
    told = {name: bundle.details.cluster_use.has_modules for name, bundle in bundles.items()}
    assert told == {"cluster.yml": True, "roles/shop": True, "node.yml": False}
