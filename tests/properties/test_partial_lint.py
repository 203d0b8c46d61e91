"""A lint of a part never passes what the lint of everything fails there, whichever baseline is in use."""

import json
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from hookcheck.lint import Linter, discover, lint
from hookcheck.lint.baseline.version_1 import Version1
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.lint.options import LintOptions
from hookcheck.model.finding import Severity
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from playbook_strategies import CONTENTS, NEW, RESTART, playbook
from repositories import commit
from trees import write

PLUGINS = Plugins.load()
BASELINE = Path("baseline.json")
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
    linter = Linter(project, PLUGINS, LintOptions(baseline=BASELINE, writes_baseline=True))
    examined = linter.examiner.examine(discover([], project, PLUGINS).bundles)
    findings, _ = linter.policy.judge(examined.problems, PLUGINS.rules)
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
