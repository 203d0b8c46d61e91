"""Each project plants a value that starts with PLANTED or 90210, where a finding would otherwise show it."""

import gzip
import json

import pytest

from hookcheck.model.finding import Finding, Severity
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.report.text import render_findings
from trees import module, play, write

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
INLINE = "- kubernetes.core.k8s:\n    namespace: n\n    definition:\n" + "".join(
    f"      {line}\n" for line in SECRET.splitlines()
)
FROM_FILE = {"site.yaml": play("- kubernetes.core.k8s: {src: s.yaml, namespace: n}")}
CONFIGURED = '[[case]]\npath = "m"\nsecret_values = { word = "PLANTED" }\n'


def site(tasks):
    return {"site.yaml": play(tasks)}


PROJECTS = {
    "data that is not base64": site(INLINE + "      data: {a: PLANTED!}"),
    "a number for a string": site(INLINE + "      stringData:\n        pin: 90210"),
    "a number through a variable": site(INLINE + "      stringData: '{{ d }}'\n  vars: {d: {pin: 90210}}"),
    "a string for a mapping": site(INLINE + f"      stringData: {'PLANTED' * 20}"),
    "a misspelt field": site(INLINE + "      stringdata: {a: PLANTED}"),
    "a manifest": FROM_FILE | {"s.yaml": SECRET + "data:\n  a: PLANTED!\n"},
    "a manifest that does not parse": FROM_FILE | {"s.yaml": SECRET + "stringData:\n a: b\nc: PLANTED: x\n"},
    "an alias": site("- vars: {a: &a PLANTED!}\n" + INLINE.replace("- ", "  ", 1) + "      data: {a: *a}"),
    "a variable of another file": site(INLINE + "      data: '{{ d }}'") | {"group_vars/all.yaml": "d: {a: PLANTED!}"},
    "a kind beside the definition": site(
        "- kubernetes.core.k8s: {kind: Secret, name: s, namespace: n,\n    definition: {data: {a: PLANTED!}}}"
    ),
    "a value that the parser quotes": FROM_FILE | {"s.yaml": SECRET + "stringData:\n  a: !!int PLANTED\n"},
    "a credential in flow style": site("- kubernetes.core.k8s_info: {kind: Pod, api_key: PLANTED}"),
    "a credential as key=value": site("- kubernetes.core.k8s_info: kind=Pod password='a PLANTED'"),
    "a credential in a URL": site("- kubernetes.core.k8s_info: {kind: Pod, host: 'https://u:PLANTED@h'}"),
    "a literal for kubectl": module("m", "- shell: kubectl create secret generic s --from-literal=a=PLANTED; reboot"),
    "no_log": module("m", "- shell: echo PLANTED >> /etc/PLANTED\n  no_log: true"),
    "no_log and a variable": module("m", "- shell: '{{ v }}'\n  vars: {v: echo a >> /PLANTED}\n  no_log: yes"),
    "no_log on a block": module("m", "- no_log: true\n  block:\n    - shell: |\n        :\n        PLANTED; reboot"),
    "no_log on a play": {"site.yaml": "- no_log: true\n" + play("- shell: echo a >> /PLANTED").replace("-", " ", 1)},
    "no_log on an import": module("m", "- import_tasks: t.yaml\n  no_log: true")
    | {"m/t.yaml": "- shell: echo a >> /PLANTED\n"},
    "no_log applied to an include": module("m", "- include_tasks: {file: t.yaml, apply: {no_log: true}}")
    | {"m/t.yaml": "- shell: echo a >> /PLANTED\n"},
    "no_log and an alias": module("m", "- set_fact: {c: &c echo a >> /PLANTED}\n- {shell: *c, no_log: true}"),
    "no_log on a script": module("m", "- script: s.sh PLANTED\n  no_log: true") | {"m/s.sh": "echo a >> /$1\n"},
    "a secret value": module("m", "- shell: echo PLANTED >> /etc/PLANTED") | {"hookcheck.toml": CONFIGURED},
}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_no_report_shows_a_secret(reports, run, files):
    code, texts = reports(files, "--strict")
    assert code == 1
    texts |= {f"plan {name}": run({}, "--format", name, command="plan")[1] for name in ("text", "json", "mermaid")}
    assert {name: text for name, text in texts.items() if "PLANTED" in text or "90210" in text} == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sh", f"kubectl apply -f - <<E\n{SECRET}stringData:\n  a: |\n    PLANTED\nE\n"),
        ("a.sh", """echo '{"kind": "Secret", "data": {"a": "PLANTED"}}' | kubectl apply -f -\n"""),
        ("a.sh", "helm repo add r https://h --password PLANTED\nDB_PASSWORD=PLANTED2 migrate\n"),
        ("a.yaml", "- k8s:\n    definition: |\n      data:\n        a: PLANTED\n      kind: Secret\n"),
        ("a.json", '{"kind": "Secret",\n"data": {\n"a": "PLANTED"}}'),
        ("vars.yaml", "db_password: >\n  PLANTED\nvault_token: a PLANTED2\n"),
    ],
)
def test_no_line_gives_a_secret_away_whatever_is_reported_on_it(tmp_path, name, text):
    path = write(tmp_path, {name: text}) / name
    findings = [Finding("r", Severity.NOTE, "m", "f", Span(path, line)) for line in range(1, text.count("\n") + 2)]
    shown = render_findings(findings, Project.open(tmp_path))
    assert "********" in shown
    assert "PLANTED" not in shown


def test_what_is_no_secret_stays_readable(run):
    tasks = """
        - {shell: echo a >> /etc/hidden, no_log: true, notify: again}
        - shell: echo a >> /etc/next
        - {shell: 'PASSWORD=$P run --token-file /etc/token; reboot', no_log: false}
    """
    files = module("m", tasks)
    files["m/main.yaml"] += "  handlers:\n    - name: again\n      shell: systemctl restart docker\n"
    _, out, _ = run(files)
    assert "{shell: ********, no_log: true, notify: again}" in out
    for words in ("echo a >> /etc/next", "PASSWORD=$P run --token-file /etc/token", "restarts docker"):
        assert words in out


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_no_baseline_shows_a_secret(run, tmp_path, files):
    run(files, "--write-baseline=base.json")
    messages = [entry["message"] for entry in json.loads((tmp_path / "base.json").read_text())["baseline"]]
    assert messages
    assert [message for message in messages if "PLANTED" in message or "90210" in message] == []
    assert run({}, "--baseline=base.json", "--strict")[0] == 0


@pytest.mark.parametrize(
    "command",
    [
        "curl -u admin:PLANTED https://h",
        "curl -fsSu 'admin:a PLANTED' https://h",
        "curl https://h \\\n  --user=$USER:PLANTED",
        "curl -H 'Authorization: Bearer PLANTED' https://h",
        'wget --header "authorization: Basic PLANTED==" https://h',
        "curl -H X-Vault-Token:PLANTED https://h",
        "docker login -u a -p PLANTED h",
        "/usr/bin/podman login -pPLANTED h",
        "echo PLANTED | docker login -u a --password-stdin",
        "mysql -uroot -pPLANTED db",
        "mysqldump -p'a PLANTED' db",
        "MYSQL_PWD=PLANTED mysql",
        """mysql -e "create user a identified by 'PLANTED'" """,
        "echo 'root:PLANTED' | sudo chpasswd",
        "printf '%s:%s' root PLANTED | chpasswd",
        "chpasswd <<< root:PLANTED",
        "chpasswd <<E\nroot:PLANTED\nother:PLANTED\nE",
        "echo PLANTED | passwd --stdin root",
        "usermod -p '$6$PLANTED' root",
        "kubeadm join h --certificate-key PLANTED",
        "kubeadm init --certificate-key=PLANTED",
        "sshpass -p PLANTED ssh h",
        "ipmitool -U a -P PLANTED power status",
        "redis-cli -a PLANTED ping",
        "etcdctl --user root:PLANTED get a",
        "ldapadd -w PLANTED",
        "openssl rsa -passin pass:PLANTED",
        "htpasswd -bc /etc/users admin PLANTED",
        "vault login PLANTED",
        "- command: {argv: [docker, login, '-p', 'PLANTED']}",
        "- command:\n    argv:\n      - curl\n      - -u\n      - a:PLANTED",
        "- shell: >\n    docker login h\n    -p PLANTED",
        '- shell: "curl -u {{ user }}:PLANTED h"',
        "- command: chpasswd\n  args:\n    stdin: root:PLANTED",
        "- uri:\n    headers:\n      Authorization: Token PLANTED",
    ],
)
def test_a_password_on_a_command_line_shows_in_no_line_and_no_message(tmp_path, command):
    path = write(tmp_path, {"a": command + "\n"}) / "a"
    lines = enumerate(command.splitlines(), 1)
    findings = [Finding("r", Severity.NOTE, f"runs {line}", "f", Span(path, number)) for number, line in lines]
    shown = render_findings(findings, Project.open(tmp_path))
    assert "********" in shown
    assert "PLANTED" not in shown


@pytest.mark.parametrize(
    "command",
    [
        "docker run -p 8080:80 -u 1000:1000 nginx",
        "docker login h; mkdir -p /etc/docker",
        "mysql -p inventory",
        "curl -u admin https://h:8443/a",
        'curl -u "admin:$PASSWORD" -H "Authorization: Bearer $TOKEN" h',
        "kube-apiserver --authorization-mode=Node,RBAC",
    ],
)
def test_an_option_that_only_looks_like_a_password_stays(tmp_path, command):
    path = write(tmp_path, {"a.sh": command + "\n"}) / "a.sh"
    assert command in render_findings([Finding("r", Severity.NOTE, "m", "f", Span(path))], Project.open(tmp_path))


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ("- kubernetes.core.k8s_info: {kind: Pod, namspace: PLANTED}", ["`namspace`", "`namespace`"]),
        ("- kubernetes.core.k8s_info: kind=Pod namspace=PLANTED", ["`namspace`"]),
        (INLINE + "      stringdata: {a: PLANTED}", ["Secret", "`stringdata`", "`stringData`"]),
        ("- shell: echo a >> /PLANTED", ["appends to ********, and a second run"]),
        ("- command: \"{{ 'UExBTlRFRA==' | b64decode }}\"", ["not-analysed"]),
        ("- kubernetes.core.k8s: {kind: Pod, name: a, state: '{{ \"planted\" | upper }}'}", ["state: ********"]),
        ("- command: python3 {{ s }}", ["the Python script ********"]),
        ("- kubernetes.core.k8s: {definition: {apiVersion: a/v1, kind: '{{ s }}', metadata: {name: a}}}", ["kind"]),
        ("- shell: set -o pipefail; echo PLANTED", ["`set -o pipefail` needs Bash", "runs /bin/sh"]),
        ("- shell: echo a >> /PLANTED/appends_again", ["appends to ********, and", "the file again"]),
        ("- shell: useradd planted", ["the account ********"]),
        ("- shell: kubectl label node a b=PLANTED", ["Kubernetes node labels"]),
        ("- shell: \"mkdir {{ 'planted' | upper }}\"", ["a second run"]),
    ],
)
def test_no_log_hides_values_and_not_the_fault(reports, tasks, words):
    variables = {"group_vars/all.yaml": "s: '{{ t }}'\nt: PLANTED\n"}
    texts = reports(site(f"{tasks}\n  no_log: true") | variables)[1]
    said = " ".join(f"{f['rule']} {f['message']} {f['remedy']}" for f in json.loads(texts["json"])["findings"])
    assert [word for word in words if word not in said] == []
    assert [name for name, text in texts.items() if "PLANTED" in text] == []


def test_a_finding_on_an_archive_shows_none_of_its_bytes(run):
    _, out, _ = run({"demo-1.0.0.tgz": gzip.compress(b"no archive" * 100)})
    assert "invalid-archive" in out
    assert " | " not in out


def test_a_limit_is_shown_in_a_no_log_task_unless_an_argument_has_that_value(run):
    def message(name):
        task = f"- shell: echo {name} {{{{ item }}}}\n  loop: {[f'a{n}' for n in range(300)]}\n  no_log: true"
        findings = json.loads(run(module("m", task), "--format", "json")[1])["findings"]
        return next(each["message"] for each in findings if each["rule"] == "not-analysed")

    assert "the first 256 of this loop" in message("a")
    assert "the first ******** of this loop" in message("256")


@pytest.mark.parametrize("spelling", ["dXNlcjpQTEFOVEVEL3g=", "PLANTED%2Fx"])
def test_an_encoded_secret_is_masked(reports, spelling):
    files = module("m", f"- shell: echo {spelling}; reboot")
    code, texts = reports(files | {"hookcheck.toml": CONFIGURED.replace("PLANTED", "PLANTED/x")})
    assert code == 1
    assert "echo ********; reboot" in texts["text"]


def test_a_count_of_causes_is_shown_in_a_no_log_task(run):
    commands = [f"sh /opt/{letter}" for letter in "abcdefghijkl"]
    task = f"- shell: '{{{{ item }}}}'\n  loop: {commands}\n  no_log: true"
    findings = json.loads(run(module("m", task), "--format", "json")[1])["findings"]
    [message] = [each["message"] for each in findings if each["rule"] == "not-analysed"]
    assert message.endswith(" and 7 more")
