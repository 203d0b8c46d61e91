"""Kubernetes tasks that work, or that have one fault, get no more findings than they deserve."""

import pytest

from trees import play, report_on, write

WEB = "apiVersion: apps/v1, kind: Deployment, metadata: {name: '{{ item }}', namespace: shop}"
CLAIM = "accessModes: [ReadWriteOnce], resources: {requests: {storage: '{{ size }}Gi'}}"


def apply(definition, keywords=""):
    return f"- {{k8s: {{definition: {{{definition}}}}}, {keywords}}}\n"


def config_map(name="a", rest="", keywords=""):
    return apply(f"apiVersion: v1, kind: ConfigMap, metadata: {{name: '{name}', namespace: shop}}, {rest}", keywords)


def piped(client, name, rest=""):
    lines = (
        f"{client} apply -f - <<EOF",
        "apiVersion: v1",
        "kind: ConfigMap",
        f"metadata: {{name: {name} }}",
        rest,
        "EOF",
    )
    return "- shell: |\n" + "".join(f"    {line}\n" for line in lines)


def severities(root, files, named="site.yml"):
    report = report_on(write(root, files), named)
    assert not report.failures
    return [each.severity for each in report.findings if each.rule.startswith(("invalid-", "ineffective-"))]


def role(defaults, tasks):
    return {
        "roles/shop/defaults/main.yml": defaults,
        "roles/shop/tasks/main.yml": tasks,
        "roles/shop/templates/a.j2": "kind: Namespace\napiVersion: v1\nmetadata:\n  name: {{ app }}-db\n",
    }


@pytest.mark.parametrize("named", ["roles/shop", "site.yml"])
@pytest.mark.parametrize(
    ("defaults", "tasks"),
    [
        ("app: ''", config_map("{{ app }}-{{ item }}", keywords="loop: [a, b]")),
        ("app: {name: ''}", config_map("db.{{ app.name }}.cache")),
        ("app: ''", "- set_fact: {claim: '{{ app }}-claim'}\n" + config_map("{{ claim }}")),
        ("app: ''", "- k8s: {template: a.j2}"),
        ("app: ''", piped("kubectl", "{{ app }}-db")),
        ("app: ''", config_map("{{ item }}", keywords="loop: \"{{ [app ~ '-a', app ~ '-b'] }}\"")),
        ("app: null", "- k8s: {kind: Namespace, name: '{{ app }}'}"),
        ("place: ''", "- k8s: {kind: ServiceAccount, name: a, namespace: '{{ place }}'}"),
        ("size: ''", apply(f"kind: PersistentVolumeClaim, metadata: {{name: a, namespace: a}}, spec: {{{CLAIM}}}")),
        ("pod: {}", apply("kind: Pod, metadata: {name: a, namespace: a}, spec: '{{ pod }}'")),
    ],
)
def test_an_empty_default_gets_a_note_at_most(tmp_path, defaults, tasks, named):
    user = {"site.yml": "- {hosts: localhost, roles: [shop]}"} if named == "site.yml" else {}
    assert severities(tmp_path, role(defaults, tasks) | user, named) in ([], ["note"])


@pytest.mark.parametrize(
    ("defaults", "name", "expected"),
    [
        ("app: CHANGE_ME", "{{ app }}", "note"),
        ("app: <your app>", "{{ app }}", "note"),
        ("app: Shop", "{{ app }}-db", "warning"),
        ("app: ''", "{{ app }}-my_db", "warning"),
        ("app: ''", "-db", "error"),
    ],
)
def test_a_placeholder_excuses_only_itself(tmp_path, defaults, name, expected):
    assert severities(tmp_path, role(defaults, config_map(name)), "roles/shop") == [expected]


@pytest.mark.parametrize(
    ("expected", "tasks"),
    [
        (["error"], config_map("{{ app }}-db", keywords="vars: {app: '-'}")),
        (["warning"], apply(f"{WEB}, spec: {{replicas: 0}}", "loop: [a, b, c]")),
        (["error"], config_map("{{ item }}", "data: {a: 1}", "loop: [a, b, c]")),
        (["error", "error"], config_map("{{ item }}", keywords="loop: [A, b, C]")),
        (["error", "error"], config_map("{{ item }}", "data: {a: 1, b: 2}", "loop: [a, b]")),
        (["error", "error"], config_map(rest="data: {a: 1}") * 2),
        (["warning"], "- {k8s: {kind: ServiceAccount, name: '{{ item }}'}, loop: [a, b]}"),
        (["error", "error"], "- {k8s: {kind: Namespace, name: '{{ item }}', colour: a, taste: b}, loop: [a, b]}"),
        (["error"], config_map("{{ item }}", keywords="loop: [a, -b]")),
        ([], apply("apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: a, labels: {a: b}}")),
        ([], apply("kind: ConfigMap, metadata: {name: a, namespace: \"{{ 'a' if b else omit }}\"}")),
        (["error"], piped("kubectl", "{{ item }}", "colour: red") + "  loop: [a, b]"),
        (["warning"], piped("oc", "a", "colour: red")),
        (["error"], piped("oc --validate=true", "a", "colour: red")),
        (["error"], piped("oc", "a", "dta: {}")),
        (["note"], config_map(rest="name: a")),
        (["warning"], config_map(rest="name: b")),
        (["warning"], config_map(rest="labels: {a: b}")),
        (["warning"], apply("kind: Namespace, metadata: {name: a}, state: present")),
        (["error"], config_map(rest="dta: {a: b}")),
        (["error"], apply("kind: Namespace, name: a")),
        ([], apply("apiVersion: v1beta1, kind: Database, metadata: {name: a}")),
        ([], apply("apiVersion: v1, kind: DeploymentConfig, metadata: {name: a}")),
        (["error"], apply("apiVersion: v1, kind: Namespcae, metadata: {name: a}")),
        ([], "- k8s: {api_version: monitoring.coreos.com/v1, kind: ServiceMonitor, name: a, wait: true}"),
        (
            [],
            "- {k8s_info: {kind: Deployment}, register: found}\n"
            + apply(
                f"{WEB}, spec: {{replicas: 0}}".replace("item", "item.metadata.name"), "loop: '{{ found.resources }}'"
            ),
        ),
    ],
)
def test_findings_of_a_task(tmp_path, expected, tasks):
    assert severities(tmp_path, {"site.yml": play(tasks)}) == expected


def test_a_branch_that_is_off_by_default_is_not_held_to_the_other_defaults(tmp_path):
    files = role("{proxy: false, api: networking.k8s.io/v1}", "- k8s: {template: b.j2}")
    body = "apiVersion: {{ api }}\nkind: ProxyRoute\nmetadata: {name: a}\n"
    files["roles/shop/templates/b.j2"] = "{% if proxy %}\n" + body + "{% endif %}\n"
    assert severities(tmp_path, files, "roles/shop") == ["note"]


@pytest.mark.parametrize(("line", "expected"), [("labels: {a: b}", "warning"), ("spec: 1", "error")])
def test_a_file_that_an_earlier_task_wrote_is_graded_as_the_module_sends_it(tmp_path, line, expected):
    tasks = "- template: {src: a.j2, dest: /srv/a.yml}\n- k8s: {src: /srv/a.yml}"
    files = {"site.yml": play(tasks), "a.j2": f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: a}}\n{line}\n"}
    assert severities(tmp_path, files) == [expected]


def test_each_playbook_reports_its_own_faults(tmp_path):
    files = {f"{name}.yml": play(f"- {{import_tasks: tasks/map.yml, vars: {{app: {name}}}}}") for name in "ab"}
    files["tasks/map.yml"] = config_map("{{ app }}", "data: {a: 1}")
    found = report_on(write(tmp_path, files), "a.yml", "b.yml").findings
    assert [each.message.partition(":")[0] for each in found] == ["ConfigMap `a`", "ConfigMap `b`"]
