"""An entry waives the operation as it was, however it is written."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.model.finding import Severity
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import REBOOT, play, write

PLUGINS = Plugins.load()
RELEASED = Path(__file__).parent / "released"


def run(root, *named, writes=False, **options):
    paths = [Path(name) for name in named]
    chosen = LintOptions(baseline=Path("baseline.json"), writes_baseline=writes, **options)
    report = lint(paths, Project.open(root, paths), PLUGINS, chosen)
    assert not report.failures
    return report


def standing(root, *named):
    findings = (each for each in run(root, *named).findings if each.severity is not Severity.NOTE)
    findings = (each for each in findings if each.rule != "undefined-variable")  # It is newer than the stored baseline.
    return sorted({f"{each.span.path.name} {each.rule.removeprefix('forbidden-')}" for each in findings})


def edit(root, name, old, new):
    text = (root / name).read_text() if old else ""
    assert old in text
    write(root, {name: text.replace(old, new) if old else new})


def entries(root):
    return json.loads((root / "baseline.json").read_text())["baseline"]


@pytest.fixture
def released(tmp_path):
    """A project of every format, with the configuration and the baseline of version 1."""
    return shutil.copytree(RELEASED, tmp_path / "project")


@pytest.fixture
def migrated(released):
    run(released, writes=True)
    return released


CANARY, WORKERS, TUNE = "ansible/canary.yml", "ansible/workers.yml", "ansible/files/tune.sh"
HANDLER = "main.yml service-restart"


@pytest.mark.parametrize(
    ("name", "old", "new", "reported"),
    [
        (CANARY, "[22, 9100]", "[22, 9100, 2379]", ["canary.yml firewall-change"]),
        (CANARY, "[22, 9100]", "[22, 6443]", ["canary.yml firewall-change"]),
        (CANARY, "vault-agent]", "vault-agent, docker]", ["canary.yml service-restart"]),
        (CANARY, "- when: is_drained\n      block:", "- block:", ["canary.yml service-restart"]),
        (CANARY, "when: is_drained", "when: is_drained or hurry", ["canary.yml service-restart"]),
        (CANARY, "      when: manage_runtime\n", "", [HANDLER]),
        (
            WORKERS,
            "hosts: workers",
            "hosts: all",
            [HANDLER, "stop.yml service-restart", "workers.yml not-idempotent", "workers.yml reboot"],
        ),
        (WORKERS, "-e /run/reboot-required", "-e /run", ["workers.yml reboot"]),
        (WORKERS, "then\n", "then :\n        else\n", ["workers.yml reboot"]),
        (TUNE, "[ -e /etc/tuned ] || flush", "flush", ["tune.sh firewall-change"]),
        (TUNE, "/dev/sdb", "/dev/sda", ["tune.sh partition-change"]),
        ("ansible/more.yml", "", "- hosts: workers\n  roles: [runtime]\n", [HANDLER]),
        ("nodes/maps.yaml", "preprocess-config-node-192.0.2.1", "preprocess-all-config", ["maps.yaml service-restart"]),
        ("ansible/endless.yml", "        again\n", "        again\n        date\n", ["endless.yml limit-exceeded"]),
        ("shop/dsf.yaml", "preInstall", "preDelete", ["hook.sh service-restart"]),
        # The same operations.
        (CANARY, "[22, 9100]", "[9100]", []),
        (CANARY, "name: Open the ports", "name: Let the probes in  # for now", []),
        (CANARY, "- hosts: canary\n", "---\n# The first wave\n\n- name: First\n  hosts: [canary]\n", []),
        (CANARY, "when: is_drained", "name: Agents\n      when:\n        - 'is_drained'", []),
        (CANARY, '{name: "{{ item }}", state: restarted}', "state=restarted name={{item}}", []),
        (CANARY, "ansible.builtin.", "", []),
        (WORKERS, "[runtime]", "\n    - role: runtime", []),
        (WORKERS, "Note the run", "Leave a note", []),
        (WORKERS, "]; then\n          reboot\n        fi", "]\n        then reboot; fi  # last", []),
        (TUNE, "flush() {\n  iptables -F\n}", "date\nflush () { iptables \\\n -F; }", []),
        ("ansible/roles/runtime/tasks/main.yml", "name: Limit", "name: Set the limits", []),
        ("nodes/maps.yaml", '[{"scriptName": "a.sh", "order": 1}]', '[\n      {"order": 1, "scriptName": "a.sh"}]', []),
        ("ansible/endless.yml", "  tasks:", "  # A comment\n  tasks:", []),
    ],
)
def test_an_entry_waives_the_operation_as_it_was(migrated, name, old, new, reported):
    edit(migrated, name, old, new)
    assert standing(migrated) == reported


def script(*lines):
    return play("- shell: |\n" + "".join(f"    {line}\n" for line in lines))


IN_A_VARIABLE = (
    "- hosts: all\n  vars:\n    steps: |\n      reboot\n  tasks:\n    - shell: '{{ steps }}'\n      when: a\n"
)


@pytest.mark.parametrize(
    ("text", "old", "new", "is_waived"),
    [
        (script("[ -e /a ] && exit 0", "[ -e /b ] && exit 0", "reboot"), "[ -e /a ] && exit 0", "date", False),
        (script("date", "reboot"), "date", "[ -e /a ] && exit 0", True),
        (script("die() { exit 1; }", "drain || die", "reboot"), "drain || die", "drain", False),
        (script("if a &&", "  b; then", "  reboot", "fi"), "  b; then", "  c; then", False),
        (script("case $x in", "  a) reboot ;;", "esac"), "a)", "a|b)", False),
        (script("{% if a %}", "reboot", "{% endif %}"), "if a", "if a or b", False),
        (script("port=22", "iptables -A INPUT -p tcp --dport $port -j DROP"), "port=22", "port=80", False),
        (script("sh <<E", "date", "reboot", "E"), "date", "id", True),
        (play("- {meta: end_host, when: not drained}\n" + REBOOT), "meta: end_host", "ping: ", False),
        (play("- assert: {that: drained}\n" + REBOOT), "drained", "drained or late", False),
        (play("- block: [ping: ]\n  rescue: [reboot: ]"), "rescue", "always", False),
        (play("- &boot\n  reboot:\n") + "- hosts: b\n  tasks: [ping: ]\n", "ping: ", "*boot", False),
        (IN_A_VARIABLE, "      when: a\n", "      when: a or b\n", False),
        ("- hosts: all\n  serial: 1\n  tasks: [reboot: ]\n", "  serial: 1\n", "", False),
    ],
)
def test_what_guards_an_operation(tmp_path, text, old, new, is_waived):
    run(write(tmp_path, {"site.yml": text}), writes=True)
    assert standing(tmp_path) == []
    edit(tmp_path, "site.yml", old, new)
    assert (standing(tmp_path) == []) is is_waived


def test_a_limit_does_not_hide_a_change_to_a_file_that_was_never_reached(tmp_path):
    files = {f"tasks/{n}.yml": f"- include_tasks: {n + 1}.yml\n" * 2 for n in range(10)}
    files |= {"tasks/10.yml": "- ping:\n", "tasks/last.yml": "- ping:\n", "other.yml": play("- ping:")}
    files["site.yml"] = play("- include_tasks: tasks/0.yml\n- include_tasks: tasks/last.yml")
    assert "limit-exceeded" in {each.finding.rule for each in run(write(tmp_path, files), writes=True).waived}
    edit(tmp_path, "other.yml", "ping", "setup")
    assert standing(tmp_path) == []
    edit(tmp_path, "tasks/last.yml", "ping", "reboot")
    assert run(tmp_path).failed()
    assert run(tmp_path, changed=(Path("tasks/last.yml"),)).failed()


@pytest.mark.parametrize(
    "task",
    [
        "- copy: {dest: /etc/netplan/up.yaml, content: 'password = \"{{ hidden }}\"'}",
        "- command: nmcli connection modify up0 wifi-sec.psk {{ hidden }}",
        "- shell: echo {{ hidden }} | cryptsetup luksFormat /dev/sdb",
        "- command: ipmitool -U admin -P {{ hidden }} chassis power cycle",
    ],
)
def test_no_digest_depends_on_a_password(tmp_path, task):
    def recorded(password):
        run(write(tmp_path, {"site.yml": play(task), "group_vars/all.yml": f"hidden: {password}\n"}), writes=True)
        return entries(tmp_path)

    assert recorded("hunter22") == recorded("swordfish") != []


def test_a_partial_write_keeps_the_ways_of_other_playbooks(migrated):
    edit(migrated, "ansible/more.yml", "", "- hosts: spare\n  roles: [runtime]\n")
    run(migrated, "ansible/more.yml", writes=True)
    run(migrated, CANARY, writes=True)
    assert standing(migrated) == []


def test_version_1_waives_what_it_did(released):
    report = run(released)
    assert (standing(released), report.baseline.stale) == ([], 0)
    assert sum(each.by == "baseline" for each in report.waived) == len(entries(released))


def test_fingerprints_are_those_of_the_release(released):
    found = {each.finding.fingerprint for each in run(released).waived}
    assert [
        line for line in (RELEASED / "fingerprints.txt").read_text().splitlines() if line.split()[-1] not in found
    ] == []


@pytest.mark.parametrize(
    ("name", "old", "new", "reported"),
    [
        (CANARY, "[22, 9100]", "[22, 9100, 2379]", []),
        (CANARY, "hosts: canary", "hosts: all", []),
        (CANARY, "name: Open the ports", "name: Open", ["canary.yml firewall-change"]),
        (CANARY, "vault-agent]", "vault-agent, docker]", ["canary.yml service-restart"]),
        ("ansible/more.yml", "", "- hosts: workers\n  roles: [runtime]\n", [HANDLER]),
    ],
)
def test_version_1_judges_edits_as_it_did(released, name, old, new, reported):
    edit(released, name, old, new)
    assert (standing(released), run(released).baseline.stale) == (reported, int(new == "name: Open"))


def test_version_1_waives_its_deeds_in_whichever_finding_they_are_told(released):
    """Its entry is of one finding with both units. Here each playbook gives one."""
    edit(released, CANARY, "[kubelet, vault-agent]", "[\"{{ 'vault-agent' if agent else 'kubelet' }}\"]")
    write(released, {"ansible/group_vars/all.yml": "agent: false\n"})
    write(released, {"ansible/agent.yml": "- import_playbook: canary.yml\n  vars: {agent: true}\n"})
    told = [
        each for each in run(released).findings if each.rule == "forbidden-service-restart" and each.span.line == 14
    ]
    assert [each.via[0].span.path.name for each in told] == ["agent.yml"]  # Which is a new way.


def test_migrating_keeps_reasons_and_what_was_not_judged(released):
    document = json.loads((released / "baseline.json").read_text())
    for number, entry in enumerate(document["baseline"]):
        entry["reason"] = f"ticket {number}"
    write(released, {"baseline.json": json.dumps(document)})
    reasons = sorted(entry["reason"] for entry in entries(released))
    for named, is_left in ((["shop"], True), ([CANARY], True), ([], False)):
        run(released, *named, writes=True)
        assert sorted(entry["reason"] for entry in entries(released) if "reason" in entry) == reasons
        assert any("triggers" in entry for entry in entries(released)) is is_left
        assert standing(released) == []
    assert json.loads((released / "baseline.json").read_text())["version"] == 2


def calls_to_match(root, copies, version):
    """The calls that the baseline, the fingerprints and the outlines make, when each copy has new neighbours."""

    def tasks(word):
        return play("".join(f"- reboot:\n- debug: {{msg: {word}{n}}}\n" for n in range(copies)))

    run(write(root, {"site.yml": tasks("old")}), writes=True)
    if version == 1:
        (old,) = [each for each in entries(RELEASED) if each["rule"] == "forbidden-reboot"][:1]
        stored = [old | {"path": "site.yml", "neighbours": f"{n}:{n + 1}"} for n in range(copies)]
        write(root, {"baseline.json": json.dumps({"version": 1, "baseline": stored})})
    write(root, {"site.yml": tasks("new").replace("- reboot", "- ansible.builtin.reboot")})
    calls = 0

    def count(frame, *_):
        nonlocal calls
        calls += any(part in frame.f_code.co_filename for part in ("baseline", "fingerprints", "outline"))

    sys.setprofile(count)
    try:
        assert not run(root).findings
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("version", [1, 2])
def test_matching_identical_findings_takes_linear_work(tmp_path, version):
    few, many = (calls_to_match(tmp_path / str(copies), copies, version) for copies in (50, 400))
    assert many < 11 * few
