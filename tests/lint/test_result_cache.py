"""What the cache gives back, what makes it let go, and what it never holds."""

import json
import os
import zlib
from pathlib import Path

import pytest

from hookcheck.cli import main
from hookcheck.lint import examiner, lint
from hookcheck.lint.cache import code, codec, store
from hookcheck.lint.cache.answers import Answers
from hookcheck.lint.cache.digests import Digests, OpaqueError
from hookcheck.lint.cache.store import Store
from hookcheck.lint.examination import Examination
from hookcheck.lint.options import LintOptions
from hookcheck.lint.session import Request, Session, SessionOptions
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.syntax.files import Files
from repositories import commit
from trees import bundles_in, module, play, write

SECRET = "hunter2hunter2"
TREE = {
    "site.yml": "- hosts: all\n  roles: [web]\n",
    "roles/web/tasks/main.yml": "- service: {name: '{{ unit }}', state: restarted}\n- script: run.sh\n",
    "roles/web/defaults/main.yml": "unit: nginx\n",
    "files/run.sh": "#!/bin/sh\ndate\n",
    "notes.txt": "",
    **module("modules/demo"),
}
ALL = {"site.yml", "web", "demo"}
DSF = """\
namespaces: {a: {}}
apps:
  one: {namespace: a, enabled: true, chart: r/one, version: 1.0.0, hooks: {preInstall: "$TOOL"}}
"""
RULE = {
    "rules/house/README.md": "# house (error)\n\nOurs.\n\n**Fix:** Mend it.\n",
    "rules/house/__init__.py": "from hookcheck.api import Problem\n\n"
    "def check(activity):\n    yield Problem('house', 'one', activity.hook.span)\n",
}


class Lints:
    def __init__(self, tmp_path, monkeypatch, capsys):
        self.root, self.cache, self._capsys = write(tmp_path / "project", TREE), tmp_path / "cache", capsys
        self.analysed = set()
        judge = examiner.Judgement
        monkeypatch.setattr(
            examiner, "Judgement", lambda *given: self.analysed.add(given[0].path.name) or judge(*given)
        )
        monkeypatch.setenv("HOOKCHECK_CACHE", str(self.cache))
        monkeypatch.chdir(self.root)

    def output(self, *arguments):
        self.analysed.clear()
        code = main(["lint", "--format=json", "--jobs=1", *arguments])
        printed = self._capsys.readouterr()
        assert not printed.err
        return code, json.loads(printed.out)

    def anew(self, *arguments):
        """The bundles that did not come from the cache."""
        plain = self.output("--no-cache", *arguments)
        assert self.output(*arguments) == plain
        return set(self.analysed)

    def entries(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]


@pytest.fixture
def lints(tmp_path, monkeypatch, capsys):
    return Lints(tmp_path, monkeypatch, capsys)


def test_a_second_lint_analyses_nothing_and_writes_nothing_into_the_project(lints):
    before = set(lints.root.rglob("*"))
    assert lints.anew() == ALL
    assert lints.anew() == set()
    assert set(lints.root.rglob("*")) == before


def test_no_cache_neither_writes_nor_reads(lints):
    lints.output("--no-cache")
    assert not lints.cache.exists()
    lints.output()
    lints.output("--no-cache")
    assert lints.analysed == ALL


@pytest.mark.parametrize(
    ("files", "anew"),
    [
        ({"roles/web/defaults/main.yml": "unit: etcd!\n"}, {"site.yml", "web"}),  # Of the same size.
        ({"roles/web/files/run.sh": "#!/bin/sh\nreboot\n"}, {"site.yml", "web"}),  # It is found first.
        ({"modules/demo/main.yaml": play("- reboot:")}, {"demo"}),
        ({"hookcheck.toml": '[protect]\nunits = ["nginx"]\n'}, ALL),
        ({"notes.txt": "Nothing reads this.\n"}, set()),
        ({"site.yml": TREE["site.yml"]}, set()),
    ],
)
def test_only_what_rests_on_a_change_is_analysed_again(lints, files, anew):
    lints.anew()
    write(lints.root, files)
    assert lints.anew() == anew


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(lints):
    lints.anew()
    defaults = lints.root / "roles/web/defaults/main.yml"
    status = defaults.stat()
    defaults.write_text("unit: etcd \n")
    os.utime(defaults, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert lints.output()[0] == 1


def test_a_file_that_is_saved_during_the_lint_is_analysed_again(lints, monkeypatch):
    judge = examiner.Judgement

    def judge_and_save(bundle, *rest):
        found = judge(bundle, *rest)
        if bundle.path.name == "web":
            write(lints.root, {"roles/web/defaults/main.yml": "unit: kubelet\n"})
        return found

    with monkeypatch.context() as saving:
        saving.setattr(examiner, "Judgement", judge_and_save)
        assert lints.output()[0] == 0
    assert lints.anew() == {"site.yml", "web"}


def test_a_file_that_was_steady_for_one_bundle_is_looked_at_again_for_the_next(tmp_path):
    files = Files([write(tmp_path, {"run.sh": "reboot\n"})])
    answers = Answers(files)
    with files.recording() as reads:
        files.content(tmp_path / "run.sh")
    assert answers.are_steady(reads.flattened())
    write(tmp_path, {"run.sh": "date\n"})
    assert not answers.are_steady(reads.flattened())


@pytest.mark.posix
def test_a_link_that_leads_elsewhere_now_is_seen(lints):
    write(lints.root, {"a.txt": "#!/bin/sh\ndate\n", "b.txt": "#!/bin/sh\nreboot\n"})
    for target, exit_code in (("a.txt", 0), ("b.txt", 1)):
        (lints.root / "files/run.sh").unlink()
        (lints.root / "files/run.sh").symlink_to(f"../{target}")
        assert lints.output("site.yml")[0] == exit_code


def test_only_the_environment_that_a_bundle_uses_counts(lints, monkeypatch):
    write(lints.root, {"dsf.yaml": DSF})
    monkeypatch.setenv("TOOL", "date")
    lints.anew()
    monkeypatch.setenv("CI_JOB_ID", "7")
    assert lints.anew() == set()
    monkeypatch.delenv("TOOL")
    assert lints.anew() == {"dsf.yaml"}


def test_other_code_has_results_of_its_own(lints, monkeypatch):
    lints.anew()
    monkeypatch.setattr(code, "_own_digest", lambda _: b"the next release")
    assert lints.anew() == ALL


def test_a_plugins_rules_are_cached_only_on_its_promise_and_under_its_code(lints):
    write(lints.root.parent, RULE)
    for _ in range(2):
        assert lints.anew("--rules-dir=../rules") == ALL
    write(lints.root.parent, {f"rules/{code.MARKER}": ""})
    lints.anew("--rules-dir=../rules")
    assert lints.anew("--rules-dir=../rules") == set()
    write(lints.root.parent, {"rules/house/__init__.py": RULE["rules/house/__init__.py"].replace("one", "other")})
    assert lints.anew("--rules-dir=../rules") == ALL


def test_a_process_that_still_runs_a_plugins_former_code_stores_nothing(lints):
    write(lints.root.parent, RULE | {f"rules/{code.MARKER}": ""})
    plugins = Plugins.load(rule_directories=[lints.root.parent / "rules"])
    for message in ("one", "other"):
        write(lints.root.parent, {"rules/house/__init__.py": RULE["rules/house/__init__.py"].replace("one", message)})
        lint([], plugins.open_project(lints.root), plugins, LintOptions(cache=lints.cache / "lint"))
    assert len(lints.entries()) == len(ALL)


@pytest.mark.parametrize(("message", "entries"), [("one", 1), ("other", 0)])
def test_a_rule_that_is_edited_before_an_editors_first_check_is_noticed(lints, message, entries):
    write(lints.root.parent, RULE | {f"rules/{code.MARKER}": ""})
    session = Session(SessionOptions((lints.root.parent / "rules",), cache=lints.cache / "lint"))
    request = Request(lints.root / "modules/demo/main.yaml", lints.root)
    session.check_own(request)
    write(lints.root.parent, {"rules/house/__init__.py": RULE["rules/house/__init__.py"].replace("one", message)})
    assert not session.check(request).errors
    assert len(lints.entries()) == entries


def test_a_result_that_cannot_be_stored_is_still_reported(lints):
    own = RULE["rules/house/__init__.py"].replace("yield Problem", "yield Own") + "\nclass Own(Problem):\n    pass\n"
    write(lints.root.parent, RULE | {f"rules/{code.MARKER}": "", "rules/house/__init__.py": own})
    assert lints.anew("--rules-dir=../rules") == ALL


def test_a_named_path_brings_in_what_was_looked_for_outside_the_project(lints):
    write(lints.root, {"outward.yml": play("- script: ../beside/run.sh")})
    lints.anew("outward.yml")
    write(lints.root.parent, {"beside/run.sh": "#!/bin/sh\nreboot\n"})
    assert "outward.yml" in lints.anew("outward.yml", "../beside")


def test_a_failure_is_not_cached(lints, capsys):
    broken = {"rules/house/__init__.py": "def check(activity):\n    1 / 0\n", f"rules/{code.MARKER}": ""}
    write(lints.root.parent, RULE | broken)
    for jobs in ("--jobs=2", "--jobs=1"):
        assert main(["lint", "--rules-dir=../rules", jobs]) == 4
        assert capsys.readouterr().err.count("ZeroDivisionError") == len(ALL)


def test_a_baseline_waives_from_the_cache(lints):
    write(lints.root, {"roles/web/defaults/main.yml": "unit: kubelet\n"})
    lints.output("--write-baseline=known.json", "--no-cache")
    lints.anew("--baseline=known.json")
    assert lints.anew("--baseline=known.json") == set()
    assert lints.output("--baseline=known.json")[0] == 0
    assert lints.output()[0] == 1


def test_changed_since_selects_by_the_stored_record(lints):
    commit(write(lints.root, {"roles/web/files/run.sh": "#!/bin/sh\ndate\n"}))
    (lints.root / "roles/web/files/run.sh").unlink()
    lints.anew()
    assert lints.anew("--changed-since=HEAD") == set()
    assert {each["path"] for each in lints.output("--changed-since=HEAD")[1]["bundles"]} == {"site.yml", "roles/web"}


@pytest.mark.parametrize(
    ("task", "is_stored"),
    [
        ("- shell: echo {{ word }} >> /etc/words\n  no_log: true", True),
        ("- script: '{{ word }}.sh'\n  no_log: true", True),
        ("- copy: {src: 'keys/{{ word }}', dest: /etc/key}\n  no_log: true", True),
        (f"- shell: echo password={SECRET} >> /etc/words", True),
        ("- copy: {content: a, dest: '/etc/netplan/{{ word }}.yaml'}\n  no_log: true", False),
    ],
)
@pytest.mark.parametrize("options", [(), ("--write-baseline=known.json",)])
def test_it_holds_no_secret(lints, task, is_stored, options):
    write(lints.root, {"secret.yml": play(task), "group_vars/all.yml": f"word: {SECRET}\n"})
    for _ in range(2):  # The first may add a file.
        lints.output(*options)
    assert lints.anew(*options) == (set() if is_stored else {"secret.yml"})
    assert [path for path in lints.entries() if SECRET.encode() in zlib.decompress(path.read_bytes())] == []


def test_it_holds_no_secret_that_a_rule_has_searched_for(lints):
    script = f'#!/bin/sh\nPASSWORD="{SECRET}"\n. "$(dirname "$0")/$PASSWORD.env"\n'
    write(lints.root, {"dsf.yaml": DSF.replace("$TOOL", "./hooks/a.sh"), "hooks/a.sh": script})
    assert "missing-project-file" in str(lints.output())
    assert [path for path in lints.entries() if SECRET.encode() in zlib.decompress(path.read_bytes())] == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda content, other: b"",
        lambda content, other: content[:-9],
        lambda content, other: content[:40] + bytes([content[40] ^ 1]) + content[41:],
        lambda content, other: other,
        lambda content, other: zlib.compress(zlib.decompress(content)[:48] + b"cos\nabort\n(tR."),
    ],
)
def test_a_damaged_entry_is_made_again(lints, damage):
    lints.anew()
    contents = {path: path.read_bytes() for path in lints.entries()}
    for path, other in zip(contents, [*list(contents)[1:], next(iter(contents))], strict=True):
        path.write_bytes(damage(contents[path], contents[other]))
    assert lints.anew() == ALL
    assert lints.anew() == set()


def test_a_cache_that_cannot_be_written_costs_only_time(lints):
    lints.cache.write_text("A file is in the way, which stops root too.")
    for _ in range(2):
        assert lints.anew() == ALL


def test_a_cache_inside_the_project_is_not_used(lints, monkeypatch):
    monkeypatch.setenv("HOOKCHECK_CACHE", ".cache")
    lints.anew()
    assert not (lints.root / ".cache").exists()


def test_a_cache_inside_a_tree_that_is_named_is_not_used(lints, monkeypatch):
    monkeypatch.setenv("HOOKCHECK_CACHE", str(lints.root / ".cache"))
    monkeypatch.chdir(write(lints.root.parent / "elsewhere", {"notes.txt": ""}))
    assert lints.anew("../project") == ALL
    assert not (lints.root / ".cache").exists()


def test_an_entry_that_is_too_large_leaves_the_others(tmp_path):
    entries = Store(tmp_path)
    entries.put("ab0", b"small")
    os.utime(tmp_path / "ab/0", (0, 0))
    entries.put("ab1", os.urandom(store.SHARD_BYTES))
    assert [entries.get("ab0"), entries.get("ab1")] == [b"small", None]


@pytest.mark.parametrize(("size", "kept"), [(1, store.SHARD_ENTRIES), (store.SHARD_BYTES * 3 // 10, 3)])
def test_the_least_recently_used_entries_make_room(tmp_path, size, kept):
    entries = Store(tmp_path)
    for number in range(kept + 2):
        assert number == 0 or entries.get("ab0")
        entries.put(f"ab{number}", os.urandom(size))
        os.utime(tmp_path / "ab" / str(number), (number, number))
    assert len(list(tmp_path.glob("ab/*"))) == kept
    assert [entries.get(f"ab{number}") is not None for number in range(4)] == [True, False, False, True]


def test_an_effect_cannot_be_stored(tmp_path):
    effect = Effect(Change(Verb.WRITE, Resource.FILE, "/etc/key", SECRET), Span(tmp_path))
    with pytest.raises(TypeError, match="Effect"):
        codec.dumps(Examination((Problem("rule", "message", effect.span, causes=(effect,)),)))


def test_what_holds_a_function_has_no_digest():
    with pytest.raises(OpaqueError):
        Digests().of({"load": [lambda: None]})


@pytest.mark.parametrize("samples", ["fixtures", "rules/hookcheck_rules/helmsman", "rules/hookcheck_rules/day2"])
def test_a_bundle_that_is_loaded_again_has_the_same_digest(samples):
    """Or it would be analysed in every lint, and nobody would know."""
    first, second = (
        list(map(Digests().of, bundles_in(Path(__file__).parents[2] / samples).values())) for _ in range(2)
    )
    assert first == second
    assert len(set(first)) == len(first) > 10


@pytest.mark.parametrize(
    ("task", "change"),
    [
        ("debug: {msg: '{{ 1 | to_jsn }}'}", {"filter_plugins/own.py": "to_jsn = str\n"}),
        ("command: {cmd: 'true', warn: false}", {"requirements.txt": "ansible-core<2.13\n"}),
        ("{debug: {}, when: is_on}", {"group_vars/all.yml": "is_on: 'false'\n"}),
    ],
)
def test_what_the_rules_look_up_once_counts_for_every_bundle(lints, task, change):
    write(lints.root, {"one.yml": play(f"- {task}"), "two.yml": play(f"- {task}")})
    before = lints.output("one.yml", "two.yml")
    write(lints.root, change)
    assert lints.anew("one.yml", "two.yml") == {"one.yml", "two.yml"}
    assert lints.output("one.yml", "two.yml") != before


@pytest.mark.parametrize(("name", "counts"), [(".data/a", True), ("fixed/a", True), ("house/failing/a", False)])
def test_all_of_a_plugin_counts_but_the_examples_of_its_rules(lints, name, counts):
    write(lints.root.parent, RULE | {f"rules/{code.MARKER}": ""})
    lints.anew("--rules-dir=../rules")
    write(lints.root.parent, {f"rules/{name}": ""})
    assert lints.anew("--rules-dir=../rules") == (ALL if counts else set())
