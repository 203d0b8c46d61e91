"""Other linters: the real ones, and broken stand-ins where a test is about their failure."""

import io
import sys
import tarfile
from pathlib import Path

import pytest

from hookcheck.drivers.host_packages import install_advice
from hookcheck.lint import discover, external
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.external import tool
from hookcheck.lint.external.ansible_settings import AnsibleLintSettings
from hookcheck.lint.external.targets import FileKind, targets_of
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import UsageError
from hookcheck.model.report import Report
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.report.summary import summary
from trees import METADATA, module, play, write

DSF = "---\nnamespaces:\n  web:\napps:\n  web:\n    namespace: web\n    chart: r/web\n    version: 1.0.0 \n"
UNNAMED = "---\n- ansible.builtin.ping:\n"
PLUGIN = "kubeadm.plugins.d/os/pre_run/a.yml"


def run(root, *names, **options):
    project = Project.open(root)
    bundles = discover([], project, Plugins.load()).bundles
    ours = Examiner(project, Plugins.load(), LintOptions(linters=tuple(names))).examine(bundles)
    return external.run(names, bundles, project, ours=ours, **options)


def said(root, result):
    assert not result.failures
    assert all("https://" in result.rules[each.rule].remedy for each in result.problems)
    return sorted(
        f"{each.span.path.relative_to(root).as_posix()}:{each.span.line} {each.rule} "
        f"{each.severity or result.rules[each.rule].severity}"
        for each in result.problems
    )


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.fixture
def installed(tmp_path_factory, monkeypatch):
    """Hides the real linters, and returns the only directory in which one is found."""
    directory = tmp_path_factory.mktemp("bin")
    monkeypatch.setattr(sys, "executable", str(directory / "python"))
    monkeypatch.setattr(tool.sysconfig, "get_path", lambda _: str(directory))
    monkeypatch.setenv("PATH", str(directory))
    return directory


def test_each_file_of_a_bundle_has_its_kind(tmp_path):
    extras = {"m/steps.yml": UNNAMED, "m/vars/a.yml": "a: 1\n", "m/files/b.yml": UNNAMED, "m/templates/c.yml": "{{ c"}
    files = {"dsf.yaml": DSF, PLUGIN: UNNAMED, "shared/s.yml": UNNAMED, "unrelated.yaml": "a: 1\n"}
    write(tmp_path, module("m") | extras | files | {"site.yml": play("- ansible.builtin.import_tasks: shared/s.yml")})
    project = Project.open(tmp_path)
    named = [Path(name) for name in ("m", "dsf.yaml", "kubeadm.plugins.d", "site.yml")]
    bundles = discover(named, project, Plugins.load()).bundles
    assert {project.display(p): kind for each in bundles for p, kind in targets_of(each, project.files).items()} == {
        "m/main.yaml": FileKind.PLAYBOOK,
        "m/metadata.yaml": FileKind.DATA,
        "m/steps.yml": FileKind.TASKS,
        "m/vars/a.yml": FileKind.PART,
        "m/files/b.yml": FileKind.DATA,
        "dsf.yaml": FileKind.DATA,
        PLUGIN: FileKind.TASKS,
        "site.yml": FileKind.PLAYBOOK,
        "shared/s.yml": FileKind.TASKS,
    }


def test_yamllint_keeps_its_configuration_from_a_subdirectory(tmp_path):
    configuration = "extends: default\nignore: [/sub/old/]\nrules:\n  document-start: disable\n"
    quiet = "- ansible.builtin.ping:  # yamllint disable-line rule:trailing-spaces\n  become: yes\n"
    files = {".yamllint": configuration, "sub/-a: b.yaml": DSF, "sub/m/broken.yml": "a: [\n"}
    write(tmp_path, files | module("sub/m", quiet) | module("sub/old", quiet))
    result = run(tmp_path / "sub", "yamllint")
    assert said(tmp_path, result) == [
        "sub/-a: b.yaml:8 yamllint/trailing-spaces error",
        "sub/m/broken.yml:2 yamllint/syntax error",
        "sub/m/main.yaml:4 yamllint/truthy warning",
    ]
    assert [each.span.column for each in result.problems if each.rule == "yamllint/trailing-spaces"] == [19]


def test_more_files_than_one_command_line_holds(tmp_path):
    names = [f"m/files/{'long' * 50}{index}.yml" for index in range(250)]
    assert max(len(" ".join(batch)) for batch in tool.batches(names)) < 32_767 < len(" ".join(names))
    write(tmp_path, module("m") | dict.fromkeys(names, "---\na: 1 \n"))
    assert sum("trailing-spaces" in line for line in said(tmp_path, run(tmp_path, "yamllint"))) == len(names)


@pytest.mark.slow
def test_both_linters_see_what_they_would_pass_over_and_keep_their_configuration(tmp_path):
    own_rule = (
        "from ansiblelint.rules import AnsibleLintRule\n\n\n"
        'class Own(AnsibleLintRule):\n    """No setup."""\n\n    id = "own"\n    description = "Drop it"\n'
        '    tags = ["idiom"]\n    version_changed = "1.0.0"\n\n    def matchtask(self, task, file=None):\n'
        '        assert "roles" not in str(file)\n'
        '        return task["action"]["__ansible_module__"].endswith("setup")\n'
    )
    configuration = (
        "skip_list: ['name[play]']\nwarn_list: [no-changed-when]\nexclude_paths: [old/]\nwrite_list: [all]\n"
        "kinds:\n  - yaml: '**/data.yml'\nrulesdir: [../own]\nuse_default_rules: true\n"
    )
    odd = "kubeadm.plugins.d/o[s],{x}/pre_run/b.yml"
    tasks = (
        "---\n- name: Run\n  ansible.builtin.command: id\n  become: yes\n"
        "- ansible.builtin.ping:  # noqa: name[missing]\n"
        "- ansible.builtin.ping:\n    data: hunter2\n- name: Gather\n  ansible.builtin.setup:\n"
    )
    files = {
        ".git/HEAD": "",
        ".gitignore": "*\n!*.*\n!*/\n",
        ".config/ansible-lint.yml": configuration,
        ".ansible-lint-ignore": "m/steps.yml name[missing] skip\n",
        ".yamllint": "extends: default\nrules:\n  document-start: disable\n",
        "own/own.py": own_rule,
        PLUGIN: tasks,
        odd: UNNAMED,
        "m/steps.yml": UNNAMED,
        "m/data.yml": UNNAMED,
        "m/broken.yml": "- ansible.builtin.ping: [\n",
        "roles/web/tasks/main.yml": UNNAMED,
        "dsf.yaml": DSF,
    }
    write(tmp_path, files | module("m") | module("old") | module("lacking", "- no.such.module:\n"))
    before = contents(tmp_path)
    result = run(tmp_path, "yamllint", "ansible-lint")
    assert said(tmp_path, result) == [
        "dsf.yaml:8 yamllint/trailing-spaces error",
        f"{odd}:2 ansible-lint/name[missing] error",
        f"{PLUGIN}:2 ansible-lint/no-changed-when warning",
        f"{PLUGIN}:4 yamllint/truthy error",
        f"{PLUGIN}:6 ansible-lint/name[missing] error",
        f"{PLUGIN}:8 ansible-lint/own error",
        "lacking/main.yaml:3 ansible-lint/syntax-check[unknown-module] error",
        "m/broken.yml:2 yamllint/syntax error",
        "m/main.yaml:3 ansible-lint/name[missing] error",
        "roles/web/tasks/main.yml:1 ansible-lint/rule-crashed warning",
        "roles/web/tasks/main.yml:2 ansible-lint/name[missing] error",
    ]
    messages = " ".join(each.message for each in result.problems)
    assert "did not check this file" in messages
    assert "hunter2" not in messages
    assert "ansible-galaxy" in result.rules["ansible-lint/syntax-check[unknown-module]"].remedy
    assert {path: content for path, content in contents(tmp_path).items() if "__pycache__" not in path.parts} == before


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        *((pattern, True) for pattern in ("a", "b/", "./a/b", "/a/b", "*.yml", "**/a/b/**", "a/*/c.yml", "ROOT/a")),
        *((pattern, False) for pattern in ("c", "b/c.yml", "/b", "a/b/c", "*.yaml", "ROOT/b")),
    ],
)
def test_exclude_paths(tmp_path, pattern, excluded):
    settings = AnsibleLintSettings(tmp_path, None, {"exclude_paths": [pattern.replace("ROOT", str(tmp_path))]})
    assert settings.excludes(tmp_path / "a/b/c.yml") is excluded


@pytest.mark.parametrize(
    ("name", "file", "text", "cause"),
    [
        ("yamllint", ".yamllint", "rules: {nope: enable}\n", "no such rule"),
        ("yamllint", ".yamllint", "extends: gone.yml\n", "gone.yml"),
        ("yamllint", ".yamllint", "ignore: '*'\n", "checked no file"),
        ("ansible-lint", ".ansible-lint", "a: [\n", "is broken"),
        ("ansible-lint", ".ansible-lint", "kinds: 1\n", "`kinds` is not a list"),
        ("ansible-lint", ".ansible-lint", "exclude_paths: [m]\n", "checked no file"),
        pytest.param("ansible-lint", ".ansible-lint", "nope: 1\n", "nope", marks=pytest.mark.slow),
    ],
)
def test_a_configuration_that_stops_the_linter_is_a_failure(tmp_path, name, file, text, cause):
    (failure,) = run(write(tmp_path, module("m") | {file: text}), name).failures
    assert cause in failure.cause
    assert "hookcheck-" not in failure.cause.replace(str(tmp_path), "")
    assert failure.remedy


def test_a_change_to_excluded_files_alone_is_a_note(tmp_path):
    result = run(write(tmp_path, module("m") | {".yamllint": "ignore: m\n"}), "yamllint", partial=True)
    assert ([each.rule for each in result.problems], result.failures) == (["yamllint/not-checked"], ())


def test_what_a_linter_cannot_be_given_is_noted(tmp_path):
    (problem,) = run(write(tmp_path, {"dsf.yaml": DSF}), "ansible-lint").problems
    assert (problem.rule, "was not run" in problem.message) == ("ansible-lint/not-checked", True)
    with tarfile.open(tmp_path / "demo-1.0.0.tgz", "w:gz") as archive:
        for name, text in {"metadata.yaml": METADATA, "main.yaml": play("- ansible.builtin.ping:")}.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    notes = [each for each in run(tmp_path, "yamllint").problems if each.rule == "yamllint/not-checked"]
    assert [each.span.path.name for each in notes] == ["demo-1.0.0.tgz"]


@pytest.mark.parametrize("name", external.NAMES)
@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("#!/no/such/python\n", "could not be started"),
        ("#!/bin/sh\necho 'ImportError: gone' >&2; exit 1\n", "ImportError: gone"),
        ("#!/bin/sh\nkill -KILL $$\n", "exit code -9"),
        ("#!/bin/sh\necho nonsense\n", "nonsense"),
        ("#!/bin/sh\n", "yamllint checked no file|ansible-lint gave no usable result|shellcheck gave no"),
    ],
)
@pytest.mark.posix
def test_a_linter_that_does_not_work_is_a_failure(tmp_path, installed, name, program, expected):
    write(installed, {name: program}).joinpath(name).chmod(0o755)
    files = module("m") | {"m/main.yaml": "- hosts: all\n  tasks: [{shell: ls}]\n"}
    (failure,) = run(write(tmp_path, files), name).failures
    assert any(text in str(failure) for text in expected.split("|"))
    assert summary(Report((), (), failures=(failure,))).endswith(": 1 linter failure.")


@pytest.mark.parametrize("name", external.NAMES)
@pytest.mark.usefixtures("installed")
def test_a_missing_linter_is_a_failure_that_says_how_to_get_it(tmp_path, name):
    files = module("m") | {"m/main.yaml": "- hosts: all\n  tasks: [{shell: ls}]\n"}
    (failure,) = run(write(tmp_path, files), name).failures
    advice = install_advice([name]) if name == "shellcheck" else f"Run: {sys.executable} -m pip install {name}"
    assert failure.remedy == f"Leave it out of --with, or install it. {advice}"


@pytest.mark.posix
def test_a_linter_that_hangs_is_ended(tmp_path, installed, monkeypatch):
    monkeypatch.setattr(tool, "TIMEOUT", 0.1)
    write(installed, {"yamllint": "#!/bin/sh\n/bin/sleep 600\n"}).joinpath("yamllint").chmod(0o755)
    (failure,) = run(write(tmp_path, module("m")), "yamllint").failures
    assert "did not finish" in failure.cause


def test_an_unknown_linter_gets_a_suggestion(tmp_path):
    with pytest.raises(UsageError, match="Did you mean `ansible-lint`"):
        run(tmp_path, "ansiblelint")
