import codecs
import os
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from hookcheck.api import NewBundle, UsageError, hookimpl
from hookcheck.cli import main
from hookcheck.formats import shell
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import HARMLESS, bundles_in, module, write

FORMATS = ("day2", "kubeadm", "openfuyao", "helmsman")
PLUGIN = {"kubeadm.plugins.d/old/post_run/a.yml": HARMLESS}
INVENTORY = "[kube_control_plane]\ncp1\n[kube_workers]\nw1\n"


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refusal(tmp_path, capsys):
    """The message of a command that must change nothing."""

    def run(*arguments, code=2):
        before = tree(tmp_path)
        capsys.readouterr()
        assert main(["new", "--", *arguments]) == code
        assert tree(tmp_path) == before
        return capsys.readouterr().err

    return run


def tree(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def new(*arguments):
    assert main(["new", *arguments]) == 0


def passes_lint():
    return main(["lint", "--strict", "--strict-analysis"]) == 0


def cases():
    project = Project.open(Path.cwd())
    return {(project.display(case.path), case.name): case for case in project.config.cases}


def test_it_says_what_it_wrote_and_what_comes_next(tmp_path, capsys):
    new("day2", "limits")
    lines = capsys.readouterr().out.splitlines()
    written = {line.removeprefix("Wrote ") for line in lines if line.startswith("Wrote ")}
    assert written == {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert Project.open(tmp_path).config.checks == ("all",)
    commands = [line.split()[1:] for line in lines if line.startswith("  hookcheck ")]
    assert [(command[0], main(command)) for command in commands] == [("lint", 0), ("pack", 0)]


@pytest.mark.parametrize("format_id", FORMATS)
def test_awkward_names_give_bundles_that_pass(format_id, tmp_path, capsys):
    longest = {"openfuyao": 185, "helmsman": 53}.get(format_id, 200)
    names = ["yes", "1e3", "null", "containerd", "kubelet", "password", "a" * longest]
    names += ["a.b"] * (format_id != "helmsman")
    for name in names:
        new(format_id, name)
    capsys.readouterr()
    assert passes_lint()
    assert "no findings" in capsys.readouterr().out
    bundles = bundles_in(tmp_path)
    assert {path for path, _ in cases()} == bundles.keys()
    assert len(bundles) == (1 if format_id == "kubeadm" else len(names))
    assert all(bundle.format == format_id and bundle.plans[0].steps for bundle in bundles.values())
    if format_id == "day2":
        assert [yaml.safe_load(Path(name, "metadata.yaml").read_text())["name"] for name in names] == names
        assert 'name: "1e3"' in Path("1e3/metadata.yaml").read_text()  # A number to Go, but not to PyYAML.


@pytest.mark.parametrize(
    ("format_id", "name", "cause"),
    [
        *((format_id, name, "name") for format_id in FORMATS for name in ("../x", "a b", "-a", "a\n", "é", "")),
        ("day2", "a" * 201, "200 characters, not 201"),
        ("day2", "node_modules", "would not find"),
        ("day2", "hookcheck.toml", "taken for the configuration"),
        ("day2", "kubeadm.plugins.d", "would not find"),
        ("kubeadm", ".hidden", "skips a directory that starts with a dot"),
        ("kubeadm", "site-packages", "would not find"),
        ("openfuyao", "init_os", "names of ConfigMaps"),
        ("openfuyao", "a" * 186, "185 characters"),
        ("openfuyao", "preprocess-config-batch-a", "looks for a config"),
        ("helmsman", "a.b", "namespace"),
        ("helmsman", "a" * 54, "53 characters"),
        ("helmsman", "kube-system", "reserves"),
        ("helmsman", "default", "context"),
        ("dya2", "a", "Did you mean `day2`? These formats have a template: day2, helmsman, kubeadm, openfuyao."),
        ("shell", "a", "has no template.\nThese formats have a template: day2, helmsman, kubeadm, openfuyao."),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_cannot_work_is_refused_with_its_cause(format_id, name, cause, refusal):
    assert cause in refusal(format_id, name)


@pytest.mark.parametrize("format_id", FORMATS)
def test_nothing_is_overwritten(format_id, refusal):
    new(format_id, "twice")
    assert "already" in refusal(format_id, "twice")
    Path("kubeadm.plugins.d" if format_id == "kubeadm" else ".", "link").symlink_to("nowhere")
    assert "exists already" in refusal(format_id, "link")


def test_a_link_in_the_way_is_not_followed(tmp_path, tmp_path_factory, refusal):
    Path("kubeadm.plugins.d").symlink_to(outside := tmp_path_factory.mktemp("outside"))
    assert "not a directory inside the project" in refusal("kubeadm", "a")
    assert not tree(outside)
    Path(".hookcheck.schema.json").symlink_to("nowhere")
    new("day2", "a")
    assert not Path("nowhere").exists()


@pytest.mark.parametrize("has_config", [False, True])
@pytest.mark.parametrize(("error", "code"), [(OSError(28, "No space left"), 2), (KeyboardInterrupt(), 130)])
def test_a_failure_at_the_last_file_takes_all_back(has_config, error, code, tmp_path, monkeypatch, refusal):
    write(tmp_path, {"hookcheck.toml": "version = 1\n"} if has_config else {})
    left = [None] * (2 if has_config else 3)

    def fsync(_):
        if not left:
            raise error
        left.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    refusal("kubeadm", "a", code=code)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hookcheck.toml", b""),
        ("hookcheck.toml", b"[protect]\nunits = ['a']  # no line end"),
        ("hookcheck.toml", codecs.BOM_UTF8 + "# é\r\n[[case]]\r\npath = 'old'\r\n[case.prepare]\r\n".encode()),
        ("hookcheck.toml", codecs.BOM_UTF16_BE + "version = 1\r\n".encode("utf-16-be")),
        ("pyproject.toml", b"[[tool.hookcheck.case]]\npath = 'old'\n\n[tool.other]\nlimit = nan\n"),
        ("pyproject.toml", b"[tool]\nhookcheck.version = 1\n"),
    ],
)
def test_cases_are_added_after_every_existing_byte(name, content, tmp_path):
    write(tmp_path, {name: content, **module("old")})
    before = cases()
    new("day2", "a")
    assert cases().keys() == {*before, ("a", "default"), ("a", "raised")}
    after = Path(name).read_bytes()
    assert after.startswith(content)
    assert after.count(b"\r") == (after.count(b"\n") if b"\r" in content else 0)
    assert {path.name for path in tmp_path.iterdir()} == {name, "old", "a"}


@pytest.mark.parametrize(
    ("start", "end"), [("case = [", "]\n"), ("# é\r\ncase = [\r\n  { path = 'old' }", ",  # ]\r\n]\r\nversion = 1\r\n")]
)
def test_an_inline_list_of_cases_is_extended(start, end, tmp_path):
    write(tmp_path, {"hookcheck.toml": start + end, **module("old")})
    new("day2", "a")
    after = Path("hookcheck.toml").read_bytes().decode()
    assert after.startswith(start)
    assert after.endswith(end)
    assert [case["name"] for case in tomllib.loads(after)["case"][-2:]] == ["default", "raised"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"pyproject.toml": "[tool]\nhookcheck = {}\n"}, "inline table"), ({"hookcheck.toml": "["}, "not valid TOML")],
)
def test_a_configuration_that_cannot_be_added_to_is_left_alone(files, cause, tmp_path, refusal):
    write(tmp_path, files)
    assert cause in refusal("day2", "a")


@pytest.mark.parametrize("top", [{"pyproject.toml": "[tool.hookcheck]\n"}, {".git/HEAD": ""}])
def test_in_a_subdirectory_the_cases_go_to_the_top(top, tmp_path, monkeypatch):
    write(tmp_path, {**top, "deep/er/README": ""})
    monkeypatch.chdir("deep/er")
    new("openfuyao", "a")
    assert passes_lint()
    monkeypatch.chdir(tmp_path)
    assert list(cases()) == [("deep/er/a", "default")]
    assert passes_lint()


@pytest.mark.posix
def test_the_configuration_keeps_its_owner_and_is_not_changed_if_read_only(tmp_path, refusal):
    config = write(tmp_path, {"hookcheck.toml": "version = 1\n"}) / "hookcheck.toml"
    owner = (1234, 5678) if os.geteuid() == 0 else (config.stat().st_uid, config.stat().st_gid)
    os.chown(config, *owner)
    new("day2", "a")
    assert cases()
    assert (config.stat().st_uid, config.stat().st_gid) == owner
    config.chmod(0o444)
    assert "hookcheck.toml cannot be" in refusal("day2", "b")


def test_other_bundles_keep_their_checks(tmp_path):
    write(tmp_path, {**module("old"), "pyproject.toml": "[project]\n"})
    new("day2", "a")
    assert Project.open(tmp_path).config.checks == ()
    assert Path("pyproject.toml").read_text() == "[project]\n"


def test_no_bundle_is_written_into_another(tmp_path, monkeypatch, refusal):
    write(tmp_path, {**module("old"), ".git/HEAD": ""})
    monkeypatch.chdir("old")
    assert "a part of the day2 bundle" in refusal("helmsman", "a")


def test_a_root_keeps_its_default_case_and_gets_no_reset(tmp_path):
    write(tmp_path, PLUGIN)
    new("kubeadm", "default")
    found = [(name, case.values, case.reset) for (_, name), case in cases().items()]
    assert found == [
        ("default", None, None),
        ("default-2", {"default_open_files": 4096}, None),
        ("default-raised", {"default_open_files": 65536}, None),
    ]


def test_a_root_s_new_cases_give_the_other_plugins_what_they_need(tmp_path):
    config = "[[case]]\npath = 'kubeadm.plugins.d'\nvalues = 'v.yaml'\nreset = {}\nprepare.units = ['agent']\n"
    write(tmp_path, {**PLUGIN, "hookcheck.toml": config, "v.yaml": "size: 3\n"})
    new("kubeadm", "a")
    case = cases()["kubeadm.plugins.d", "a"]
    assert (case.values, case.reset, case.prepare.units) == ({"size": 3, "a_open_files": 4096}, None, ("agent",))


def test_values_that_toml_cannot_hold_are_not_guessed_at(tmp_path, capsys):
    config = "[[case]]\npath = 'kubeadm.plugins.d'\nvalues = 'v.yaml'\n"
    write(tmp_path, {**PLUGIN, "hookcheck.toml": config, "v.yaml": "size: null\n"})
    new("kubeadm", "a")
    assert "No case was added" in capsys.readouterr().out
    assert Path("hookcheck.toml").read_text() == config


@pytest.mark.parametrize(
    ("files", "cwd", "root"),
    [
        (PLUGIN, "kubeadm.plugins.d/old", "kubeadm.plugins.d"),
        ({f"cluster/{name}": text for name, text in PLUGIN.items()}, ".", "cluster/kubeadm.plugins.d"),
        ({"inventory/hosts.ini": INVENTORY}, ".", "inventory/kubeadm.plugins.d"),
        ({"hosts": INVENTORY, "group_vars/all.yml": "kubeadm_plugins_dir: '{{ inventory_dir }}/own'\n"}, ".", "own"),
    ],
)
def test_a_plugin_goes_where_the_inventory_looks(files, cwd, root, tmp_path, monkeypatch):
    write(tmp_path, {**files, ".git/HEAD": ""})
    monkeypatch.chdir(cwd)
    new("kubeadm", "a")
    monkeypatch.chdir(tmp_path)
    assert Path(root, "a/pre_workers_join").is_dir()
    assert (root, "a") in cases()
    assert passes_lint()


def test_a_root_is_not_guessed_nor_taken_from_its_configuration(tmp_path, refusal):
    write(tmp_path / "one", {**PLUGIN, "hookcheck.toml": ""})
    assert "Run this in one." in refusal("kubeadm", "a")
    write(tmp_path / "two", PLUGIN)
    assert "one/kubeadm.plugins.d, two/kubeadm.plugins.d" in refusal("kubeadm", "a")


def test_script_sets_take_none_of_the_project_s_names(tmp_path, capsys, refusal):
    def global_config(stage):
        metadata = {"name": f"{stage}-all-config", "namespace": "user-system"}
        config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"config.json": "{}"}}
        write(tmp_path, {f"{stage}.yaml": yaml.safe_dump(config)})

    def config_of(name):
        capsys.readouterr()
        new("openfuyao", name)
        is_hidden = "is hidden" in capsys.readouterr().out
        return yaml.safe_load(Path(name, "config.yaml").read_text())["metadata"]["name"], is_hidden

    assert config_of("a") == ("preprocess-config-node-192.0.2.1", False)
    global_config("preprocess")
    assert config_of("b") == ("postprocess-config-node-192.0.2.2", False)
    global_config("postprocess")
    assert config_of("c") == ("preprocess-config-node-192.0.2.3", True)
    Path("a").rename("moved")
    Path("hookcheck.toml").unlink()
    assert "moved/scripts.yaml already has the ConfigMap `a-apply.sh`" in refusal("openfuyao", "a")


@pytest.fixture
def acme(monkeypatch):
    def template(name, project, _):
        if name == "taken":
            raise UsageError("Acme keeps that name for itself.")
        files = {{"escapes": "../hook.acme", "crashes": None}.get(name, "hook.acme"): "#!/bin/sh\ntrue\n"}
        return NewBundle(project.cwd / name / "hook.acme", project.cwd / name, files, ({"values": {"A": "1"}},))

    def find(search):
        offered = tuple(path for path in search.files if path.suffix == ".acme")
        return shell.FORMAT.find(replace(search, files=offered, named=frozenset(offered)))

    def load(claim, project):
        return replace(shell.FORMAT.load(claim, project), format="acme")

    class Acme:
        @hookimpl
        def hookcheck_formats(self):
            return [replace(shell.FORMAT, id="acme", rank=1, find=find, load=load, template=template)]

    plugins = Plugins.load([Acme()])
    monkeypatch.setattr(Plugins, "load", lambda: plugins)


@pytest.mark.usefixtures("acme")
def test_a_plugin_s_format_can_offer_a_template(refusal):
    assert "template: acme, day2" in refusal("nonsense", "a")
    assert "Acme keeps" in refusal("acme", "taken")
    assert "outside its directory" in refusal("acme", "escapes", code=4)
    assert "plugin Acme" in refusal("acme", "crashes", code=4)
    new("acme", "a")
    assert cases()["a/hook.acme", "default"].values == {"A": "1"}
    assert os.access("a/hook.acme", os.X_OK)
