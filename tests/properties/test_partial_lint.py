"""A lint of a part never passes what the lint of everything fails there, whichever baseline is in use."""

import json
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from hookcheck.lint import Linter, discover, lint
from hookcheck.lint.baseline.version_1 import Version1
from hookcheck.lint.examination import examine
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.lint.options import LintOptions
from hookcheck.model.finding import Severity
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from repositories import commit
from trees import write

PLUGINS = Plugins.load()
BASELINE = Path("baseline.json")
RESTART = "service: {name: '{{ unit }}', state: restarted}"
UNITS = st.sampled_from(["nginx", "kubelet", "containerd"])
OPERATIONS = st.sampled_from(
    [
        "- ping:\n",
        "- reboot:\n",
        f"- {RESTART}\n",
        f"- {RESTART}\n  when: unit != 'kubelet'\n",
        "- shell: echo {{ unit }} >> /etc/units\n",
        "- command: iptables -A INPUT -m comment --comment {{ unit }} -j ACCEPT\n",
    ]
)
USES = st.sampled_from(
    [
        "- include_role: {name: r}\n",
        "- include_tasks: tasks/shared.yml\n",
        "- include_tasks: 'tasks/{{ part }}.yml'\n  vars: {part: shared}\n",
        "- script: files/run.sh {{ unit }}\n",
    ]
)


def playbook(hosts="all", unit=None, has_role=False, tasks=(), imports=False):
    text = f"- hosts: {hosts}\n  vars: {{{f'unit: {unit}' if unit else ''}}}\n  roles: [{'r' * has_role}]\n"
    text += "  tasks:\n" + "".join(f"    {line}\n" for task in ("- ping:", *tasks) for line in task.splitlines())
    return text + "- import_playbook: a.yml\n  vars: {unit: kubelet}\n" * imports


def playbooks(imports):
    steps = st.lists(USES | OPERATIONS, max_size=2)
    return st.builds(playbook, st.sampled_from(["all", "canary"]), st.none() | UNITS, st.booleans(), steps, imports)


TASKS = st.lists(OPERATIONS, min_size=1, max_size=3).map("".join)
CONTENTS = {
    "a.yml": playbooks(st.just(False)),
    "b.yml": playbooks(st.booleans()),
    "group_vars/all.yml": UNITS.map("unit: {}\n".format),
    "tasks/shared.yml": TASKS,
    "files/run.sh": st.sampled_from(["date", "reboot", 'systemctl restart "$1"']).map("#!/bin/sh\n{}\n".format),
    "roles/r/tasks/main.yml": TASKS | st.just("- command: date\n  notify: bounce\n"),
    "roles/r/defaults/main.yml": UNITS.map("unit: {}\n".format),
    "roles/r/handlers/main.yml": st.just(f"- name: bounce\n  {RESTART}\n"),
}
NEW = CONTENTS | {"c.yml": playbooks(st.booleans()), "group_vars/canary.yml": CONTENTS["group_vars/all.yml"]}
EDITS = st.lists(st.sampled_from(sorted(NEW)), min_size=1, max_size=2, unique=True).flatmap(
    lambda names: st.fixed_dictionaries({name: NEW[name] for name in names})
)
REBOOTING_ROLE = {"a.yml": playbook(has_role=True), "b.yml": playbook(), "roles/r/tasks/main.yml": "- reboot:\n"}
RESTARTING_ROLE = REBOOTING_ROLE | {"roles/r/tasks/main.yml": f"- {RESTART}\n", "roles/r/defaults/main.yml": "unit: a"}


def report_of(root, *named, **options):
    paths = [Path(name) for name in named]
    report = lint(paths, Project.open(root, paths), PLUGINS, LintOptions(**options))
    assert not report.failures
    return report


def write_version_1(root):
    project = Project.open(root)
    examined = examine(discover([], project, PLUGINS).bundles, project, PLUGINS)
    findings, _ = Linter(project, PLUGINS).policy.judge(examined.problems, PLUGINS.rules)
    old = Version1(Fingerprints(project.files, root), root)
    entries = [old.entry(each, examined.causes.of(each))._replace(remarks={})._asdict() for each in findings]
    write(root, {BASELINE: json.dumps({"version": 1, "baseline": entries})})


def errors(report):
    return {(each.span, each.rule) for each in report.findings if each.severity is Severity.ERROR}


@settings(max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.fixed_dictionaries(CONTENTS), EDITS, st.sampled_from([None, 1, 2]))
@example(REBOOTING_ROLE, {"b.yml": playbook(has_role=True)}, 1)
@example(REBOOTING_ROLE, {"b.yml": playbook(has_role=True)}, 2)
@example(RESTARTING_ROLE, {"b.yml": playbook(unit="kubelet", has_role=True)}, None)
def test_a_partial_lint_fails_where_the_full_one_does(files, edits, version):
    with tempfile.TemporaryDirectory() as directory:
        root = write(Path(directory).resolve(), files)
        options = {"baseline": BASELINE} if version else {}
        if version == 1:
            write_version_1(root)
        elif version == 2:
            report_of(root, writes_baseline=True, **options)
        before = errors(report_of(commit(root), **options))
        assert not (version and before)
        write(root, edits)
        full = errors(report_of(root, **options))
        changed = {root / name for name in edits if edits[name] != files.get(name)}

        owed = {(span, rule) for span, rule in full if span.path in changed or (span, rule) not in before}
        assert owed <= errors(report_of(root, changed_since="HEAD", **options))
        assert owed <= errors(report_of(root, changed=tuple(changed), **options))

        for path in {span.path for span, _ in full}:
            assert {each for each in full if each[0].path == path} <= errors(report_of(root, path, **options))
        if changed and changed <= {root / "b.yml", root / "c.yml"}:  # Nothing imports these.
            assert bool(owed) <= report_of(root, *changed, **options).failed()

        project = Project.open(root)
        linter = Linter(project, PLUGINS, LintOptions(**options), by_bundle=True)
        items = {bundle.path: errors(linter.check([bundle])) for bundle in discover([], project, PLUGINS).bundles}
        assert full <= set().union(*items.values())
        for home, found in items.items():
            assert {each for each in full if each[0].path.is_relative_to(home)} <= found
