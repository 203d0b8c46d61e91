"""The run report, as `pytest --hookcheck` writes it."""

import base64
import re

import pytest

from trees import write

LEAKY = r"""
- name: Write a secret value
  ansible.builtin.shell: |
    echo "token={{ values.token }}-{{ 'a' }}" > /etc/token
    printf 'admin:%s' '{{ values.token }}' | base64 > /etc/basic-auth
- name: Draw a password
  ansible.builtin.shell: printf 'PLANTED-%s' "drawn-$(date +%N)"
  register: drawn
  no_log: true
- name: Use it in the open
  ansible.builtin.copy: {dest: /etc/drawn, content: "password {{ drawn.stdout }}\n"}
- name: Write it unlogged
  ansible.builtin.copy: {dest: "/etc/{{ item }}", content: "{{ 'planted' | upper }}{{ 999999 | random }}\n"}
  loop: [unlogged]
  no_log: true
- name: Edit that in the open
  ansible.builtin.lineinfile: {path: /etc/unlogged, line: more}
- name: Write to a place that the task does not name
  ansible.builtin.shell: cd /etc; echo planted-elsewhere | tr a-z A-Z > elsewhere
  no_log: true
- name: Leave a manifest
  ansible.builtin.copy:
    dest: /etc/secret.yaml
    content: |
      apiVersion: v1
      kind: Secret
      data:
        key: {{ (('planted' | upper) ~ '-manifest') | b64encode }}
- name: Fail, and tell everything
  ansible.builtin.shell: |
    cat /etc/token /etc/basic-auth /etc/drawn /etc/elsewhere
    sed -n 's/.*key: //p' /etc/secret.yaml | base64 -d
    printf '\n\033]0;title\007\033[2J\n::error::forged\n'
    exit 1
  when: values.fail
"""
CASES = "".join(
    f'[[case]]\npath = "modules/a"\nname = "{name}"\nvalues.fail = {fail}\nsecret_values.token = "PLANTED-value"\n'
    f'ansible = "{ansible}"\n'
    for name, fail, ansible in (("drifts", "false", "2.12"), ("fails", "true", "2.16"))
)
SECRETS = r"""
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a Secret that is gone before the state is read
      ansible.builtin.shell: |
        kubectl create secret generic brief --from-literal=key="$(echo planted-brief | tr a-z A-Z)"
        kubectl get secret brief -o 'jsonpath={.data.key}' > /etc/copied
        kubectl delete secret brief
    - name: Rotate
      ansible.builtin.shell: |
        kubectl create secret generic db --from-literal=password="$(echo planted-$(date +%N) | tr a-z A-Z)" \
          --dry-run=client -o yaml | kubectl apply -f -
    - name: Tell
      ansible.builtin.shell: |
        kubectl get secret db -o yaml
        kubectl get secret db -o 'jsonpath={.data.password}' | base64 -d
        echo; base64 -d /etc/copied; exit 1
      ignore_errors: true
"""


@pytest.mark.node
def test_under_xdist_every_report_tells_the_run_and_no_secret(day2_module, tmp_path, run_gate):
    day2_module("a", LEAKY)
    (tmp_path / "hookcheck.toml").write_text(CASES)
    flags = ["--hookcheck-report=out/run.html", "--hookcheck-report=out/run.md", "-o", "junit_logging=all"]
    run = run_gate(tmp_path, "-n", "2", "-rA", *flags)
    assert (run.outcomes["idempotent[drifts]"], run.outcomes["apply[fails]"]) == ("failed", "failed"), run.output

    html, summary = ((tmp_path / "out" / name).read_text() for name in ("run.html", "run.md"))
    for report in (run.output, "\n".join(run.messages.values()), html, summary):
        decoded = (base64.b64decode(word) for word in re.findall(r"\b(?:[A-Za-z0-9]{4}){3,}", report))
        assert "PLANTED" not in report
        assert not any(b"PLANTED" in word for word in decoded)
        assert not re.search(r"[\x07\x1b]", report)
        assert "token=********-a" in report
        assert "+password ********  (a secret changed)" in report
        assert "content differs (not shown, as a no_log task handles this file)" in report
    assert re.search(r"(?m)^\s*: :error::forged", run.output)
    assert html.count("Timeline of the case") == 2
    assert re.search(r'</svg>\s*<span class="time">[1-9][\d.]* (s|ms|min)', html)
    assert "key: ********" in html
    assert "Second run" not in "".join(run.messages.values())


@pytest.mark.node
@pytest.mark.cluster
def test_no_report_tells_the_data_of_a_secret_in_the_cluster(tmp_path, run_gate):
    write(tmp_path, {"site.yml": SECRETS})
    run = run_gate(tmp_path, "site.yml", "--hookcheck-report=run.html")
    assert "Secret default/db: data.password changed" in run.messages["idempotent[default]"], run.output
    html = (tmp_path / "run.html").read_text()
    assert "password: ********" in html
    assert "kind: Secret" in html
    for planted in ("PLANTED", base64.b64encode(b"PLANTE").decode()):
        assert planted not in html + run.output


def test_a_report_is_written_after_an_error_and_an_interrupt(day2_module, tmp_path, run_gate):
    day2_module("a")
    stop = "def pytest_runtest_setup(item):\n"
    stop += "    if 'apply' in item.name: raise OSError('no room')\n"
    stop += "    if 'idempotent' in item.name: import signal; signal.raise_signal(signal.SIGINT)\n"
    write(tmp_path, {"conftest.py": stop, "summary": "Earlier.\n"})
    run = run_gate(tmp_path, "--hookcheck-report=run.html", "--hookcheck-summary=summary", "-k", "modules")
    assert run.code == 2, run.output
    summary = (tmp_path / "summary").read_text()
    assert summary.startswith("Earlier.\n\n## ❌ hookcheck: The run was interrupted")
    assert "error: apply<br>not run: idempotent, healthy, forbidden<br>passed: lint" in summary
    assert "no room" in summary
    assert "Narrowed by -k modules" in summary
    assert "forbidden[default]: not run" in (tmp_path / "run.html").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("modules", "Is a directory"),
        ("modules/a/main.yaml/x", "Not a directory"),
        ("modules/a/main.yaml", "overwritten"),
    ],
)
def test_a_bad_path_is_refused_before_the_run(day2_module, tmp_path, run_gate, name, cause):
    day2_module("a")
    run = run_gate(tmp_path, f"--hookcheck-report={name}")
    assert (run.code, run.outcomes) == (4, {})
    assert cause in run.output


def test_a_report_that_cannot_be_written_fails_the_run(day2_module, tmp_path, run_gate):
    day2_module("a")
    write(tmp_path, {"conftest.py": "import os\ndef pytest_runtest_setup(): os.mkdir('run.html')\n"})
    run = run_gate(tmp_path, "modules/a::lint", "--hookcheck-report=run.html", "--hookcheck-report=run.md")
    assert run.code == 3, run.output
    assert "run.html cannot be written" in run.output
    assert (tmp_path / "run.md").exists()
