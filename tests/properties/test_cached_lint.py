"""However the files change, a lint says the same from the cache, from workers and from neither."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hookcheck.hookspecs import Terminal
from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from playbook_strategies import CONTENTS, NEW
from trees import write

PLUGINS = Plugins.load()
FIXTURES = Path(__file__).parents[2] / "fixtures"
BASELINE = Path("baseline.json")
# Names that some lookup prefers to the file that it has found so far, or looks for in vain.
SHADOWS = {
    "ansible.cfg": st.just("[defaults]\nroles_path = other\n"),
    "other/r/tasks/main.yml": CONTENTS["tasks/shared.yml"],
    "roles/r/vars/main.yml": CONTENTS["group_vars/all.yml"],
    "roles/r/tasks/tasks/shared.yml": CONTENTS["tasks/shared.yml"],
    "roles/r/meta/main.yml": st.just("dependencies: [s]\n"),
    "roles/s/tasks/main.yml": CONTENTS["tasks/shared.yml"],
    "host_vars/one.yml": CONTENTS["group_vars/all.yml"],
    "hosts.ini": st.just("[canary]\none unit=kubelet\n"),
    "hookcheck.toml": st.just('[protect]\nunits = ["nginx"]\n'),
}
LINES = [b"reboot\n", b"# hookcheck: ignore[forbidden-reboot] planned\n", b"- reboot:\n", b"{{ [\n", b"unit: etcd\n"]


def examples(count):
    checks = list(HealthCheck)
    return settings(max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=checks)


def outputs(root, **options):
    project = PLUGINS.open_project(root)
    report = lint([], project, PLUGINS, LintOptions(**options))
    assert not report.failures
    terminal = Terminal(show_waived=True, show_notes=True)
    return [PLUGINS.reporter(name).render(report, project, terminal) for name in ("text", "json", "sarif")]


def assert_all_agree(root, **options):
    plain, cache = outputs(root, **options), root.parent / "cache"
    assert outputs(root, cache=cache, **options) == plain
    return plain


def change(root, draw, additions):
    files = sorted(
        path for path in root.rglob("*") if path.is_file() and path.name not in (BASELINE.name, "hookcheck.toml")
    )
    kind = draw(st.sampled_from(["add", "edit", "edit", "rename", "delete", "chmod"] if files else ["add"]))
    if kind == "add":
        name = draw(st.sampled_from(sorted(additions)))
        write(root, {name: draw(additions[name])})
        return
    path = draw(st.sampled_from(files))
    if kind == "edit":
        lines = path.read_bytes().splitlines(keepends=True)
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 1))] = draw(st.lists(st.sampled_from(LINES + lines), max_size=1))
        path.write_bytes(b"".join(lines))
    elif kind == "rename":
        path.replace(draw(st.sampled_from([path.with_suffix(".yaml"), path.with_stem("other"), *files])))
    elif kind == "delete":
        path.unlink()
    else:
        path.chmod(path.stat().st_mode ^ 0o111)


def change_and_compare(root, draw, additions, **options):
    for _ in range(4):
        change(root, draw, additions)
        plain = assert_all_agree(root, **options)
    filled_by_workers = root.parent / "other-cache"
    assert outputs(root, jobs=2, cache=filled_by_workers, **options) == plain
    assert outputs(root, cache=filled_by_workers, **options) == plain


@examples(12)
@given(st.fixed_dictionaries(CONTENTS), st.booleans(), st.data())
def test_playbooks_that_share_files(files, has_baseline, data):
    with tempfile.TemporaryDirectory() as directory:
        root = write(Path(directory, "project").resolve(), files)
        options = {"baseline": BASELINE} if has_baseline else {}
        outputs(root, cache=root.parent / "cache", writes_baseline=has_baseline, **options)
        change_and_compare(root, data.draw, NEW | SHADOWS, **options)


@pytest.mark.parametrize("kind", sorted(path.name for path in FIXTURES.iterdir()))
@examples(2)
@given(st.data())
def test_the_samples_of_a_format(kind, data):
    samples = [path for path in sorted(FIXTURES.glob(f"{kind}/*/*")) if path.is_dir()]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory, "project").resolve()
        for number, sample in enumerate(data.draw(st.lists(st.sampled_from(samples), min_size=2, max_size=2))):
            shutil.copytree(sample, root / str(number), symlinks=True)
        assert_all_agree(root)
        change_and_compare(root, data.draw, {"0/new.yml": CONTENTS["a.yml"], "1/new.sh": CONTENTS["files/run.sh"]})
