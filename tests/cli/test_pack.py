import hashlib
import os
import random
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from hookcheck.authoring import packing
from hookcheck.cli import main
from hookcheck.model import limits
from hookcheck.syntax.quoting import yaml_string
from repositories import commit, git
from trees import HARMLESS, METADATA, REBOOT, module, play, write

ARCHIVE = Path("demo-1.0.0.tgz")
COPY = "- ansible.builtin.copy: {{src: '{}', dest: /etc/demo, mode: '0644'}}\n"


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, module("m")))


@pytest.fixture
def refusal(capsys):
    def run(*arguments, code=1):
        capsys.readouterr()
        before = set(Path().rglob("*.tgz"))
        assert main(["pack", *(arguments or ["m"])]) == code
        assert set(Path().rglob("*.tgz")) == before
        return "".join(capsys.readouterr())

    return run


def pack(*arguments):
    """The archive's bytes. It is removed again."""
    assert main(["pack", *(arguments or ["m"])]) == 0
    content = ARCHIVE.read_bytes()
    ARCHIVE.unlink()
    return content


def members():
    assert main(["pack", "m"]) == 0
    with tarfile.open(ARCHIVE) as tar:
        return {member.name: tar.extractfile(member).read() if member.isfile() else member.type for member in tar}


@pytest.mark.linux
def test_gnu_tar_finds_what_mirantis_s_builder_would_pack(tmp_path):
    files = {"a/z": b"", "a-b": random.Random(0).randbytes(140_000), "B": b"#!/bin/sh\r\n", f"{'é' * 110}": b"x"}
    write(tmp_path / "m", files)
    Path("m/B").chmod(0o4755)
    Path("m/empty").mkdir()
    assert main(["pack", "m"]) == 0

    def tar(*arguments):
        done = subprocess.run(["tar", *arguments], capture_output=True, env={**os.environ, "TZ": "UTC"}, check=True)
        assert not done.stderr
        return done.stdout.decode()

    assert "GNU tar" in tar("--version")
    rows = [line.split() for line in tar("--quoting-style=literal", "-tvzf", ARCHIVE).splitlines()]
    assert [row[5] for row in rows] == ["B", "a/", "a/z", "a-b", "empty/", "main.yaml", "metadata.yaml", "é" * 110]
    assert {(row[0], row[5].endswith("/")) for row in rows} == {("-rw-------", False), ("drwxr-xr-x", True)}
    assert {(row[1], row[3], row[4]) for row in rows} == {("root/root", "1970-01-01", "00:00")}
    Path("out").mkdir()
    tar("--warning=no-timestamp", "-xzf", ARCHIVE, "-C", "out")
    assert {name: Path("out", name).read_bytes() for name in files} == files


def test_the_bytes_are_the_same_on_every_machine_and_in_every_release():
    assert hashlib.sha256(pack()).hexdigest() == "c587ede312c36875de1bc99594493783279527fd205e0d07e2a26b849b3c33e3"


def test_times_modes_listing_order_and_place_make_no_difference(tmp_path, monkeypatch):
    write(tmp_path, {"m/files/a": "a", "m/files/b": "b"})
    first = pack()
    moved = shutil.copytree("m", "else/where")
    for path in Path(moved).rglob("*"):
        os.utime(path, (7, 7))
        path.chmod(0o770)
    listed = Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: reversed(list(listed(path))))
    assert pack(moved) == first
    monkeypatch.chdir(moved)
    assert pack(".") == first


def test_the_entry_and_the_archive_pass_lint_together(tmp_path, capsys):
    write(tmp_path, {"m/metadata.yaml": 'name: "no"\nversion: 1.0.0-rc.1+b7\nplaybook: main.yaml\n'})
    assert main(["pack", "m", "--output", "dist/new", "--url", "https://example.com/modules/"]) == 0
    output = capsys.readouterr().out
    checksum = hashlib.sha256(Path("dist/new/no-1.0.0-rc.1+b7.tgz").read_bytes()).hexdigest()
    url = "https://example.com/modules/no-1.0.0-rc.1%2Bb7.tgz"
    assert f"# sha256: {checksum}\n" in output
    assert yaml.safe_load(output) == [{"name": "no", "version": "1.0.0-rc.1+b7", "sha256sum": checksum, "url": url}]

    head = "apiVersion: kaas.mirantis.com/v1alpha1\nkind: HostOSConfigurationModules\nmetadata: {name: own}\n"
    write(tmp_path, {"dist/list.yaml": f"{head}spec:\n  modules:\n" + "".join(f"  {x}\n" for x in output.splitlines())})
    assert main(["lint", "--strict", "--strict-analysis", "dist"]) == 0
    assert "Checked 2 bundles" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text", ["y", "No", "null", "1e3", "1" * 64, "12e" + "4" * 61, "0b11", "1_0", "1.0", "2024-1-1"]
)
def test_what_any_parser_takes_for_another_type_is_quoted(text):
    assert yaml_string(text) == f'"{text}"'


@pytest.mark.parametrize("text", ["~", "a: b", "a #b", "a:", "*a", '"', " a", "é", "1:30", "1.0.0", "https://a/b"])
def test_a_string_stays_a_string(text):
    assert yaml.safe_load(f"key: {yaml_string(text)}") == {"key": text}


def test_an_error_refuses_unless_the_project_waives_it(tmp_path, refusal):
    write(tmp_path, module("m", REBOOT))
    assert "forbidden-reboot" in refusal()
    main(["lint", "--write-baseline", "m/known.json"])
    with_baseline = pack("m", "--baseline", "m/known.json")
    Path("m/known.json").unlink()
    write(tmp_path, {"hookcheck.toml": "[[allow]]\nrule = 'forbidden-reboot'\npath = 'm'\nreason = 'drained'\n"})
    assert pack() == with_baseline


@pytest.mark.parametrize(
    ("tasks", "flag", "shown"),
    [
        (COPY.format("main.yaml").replace("'0644'", "preserve"), "--strict", "lost-in-archive"),
        ("- ansible.builtin.shell: systemctl restart $(cat /etc/unit)\n", "--strict-analysis", "not-analysed"),
    ],
)
def test_lesser_findings_are_shown_and_refuse_on_request(tasks, flag, shown, tmp_path, capsys, refusal):
    write(tmp_path, module("m", tasks))
    assert shown in refusal("m", flag)
    pack()
    assert shown in capsys.readouterr().err


def test_an_environment_file_is_packed_only_if_the_module_names_it(tmp_path):
    clean = pack()
    write(tmp_path, {"m/.env": "A=1\n", "m/.envrc": "export A=1\n"})
    assert pack() == clean
    write(tmp_path, module("m", COPY.format(".env")))
    assert list(members()) == [".env", "main.yaml", "metadata.yaml"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_what_git_ignores_is_packed_only_if_the_module_names_it(is_committed, tmp_path, capsys):
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": ".vault_pass\n*.log\nscratch/\n*.bin\n", "m/files/kept.log": ""})
    write(tmp_path, module("m", COPY.format("tool.bin")) | {"m/files/tool.bin": ""})
    git(tmp_path, "add", "--force", "m/files/kept.log")
    if is_committed:
        commit(tmp_path)
    write(tmp_path / "m", {".vault_pass": "a", "new/a.log": "", "new/b": "", "scratch/a.yaml": "a: scratch\n"})
    kept = {"files", "files/kept.log", "files/tool.bin", "main.yaml", "metadata.yaml", "new", "new/b"}
    assert members().keys() == kept
    assert "# Left out m/.vault_pass\n" in capsys.readouterr().out


@pytest.mark.parametrize("pattern", ["m/", "*", "*.yaml"])
def test_a_module_that_git_ignores_is_packed_whole(pattern, tmp_path):
    write(tmp_path, {"m/files/a.yaml": "{}\n"})
    whole = pack()
    commit(tmp_path, {".gitignore": f"{pattern}\n"})
    assert pack() == whole


def test_it_says_when_git_cannot_be_asked(tmp_path, monkeypatch, capsys):
    commit(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    pack()
    assert "Files that git ignores are packed too" in capsys.readouterr().err


def test_the_output_is_not_the_name_of_the_archive(refusal):
    assert "--output takes a directory" in refusal("m", "-o", "demo.tgz", code=2)


def test_what_only_a_work_tree_has_is_left_out(tmp_path, monkeypatch, capsys):
    write(tmp_path, {"m/library/tool.py": ""})
    clean = pack()
    junk = (".git/config", "library/__pycache__/tool.pyc", "main.yaml~", ".main.yaml.swp", "library/.DS_Store")
    write(tmp_path / "m", dict.fromkeys((*junk, "env/pyvenv.cfg", "hookcheck-baseline.json"), ""))
    config = "[[case]]\npath = '.'\nsecret_values = 'tests/secret.yaml'\n"
    write(tmp_path / "m", {"hookcheck.toml": config, "tests/secret.yaml": "{}", "old/demo-0.9.0.tgz": clean})
    Path("m/.#main.yaml").symlink_to("user@host.1")
    Path("m/dist").mkdir()
    monkeypatch.chdir("m")
    for said in ("Wrote dist/demo-1.0.0.tgz", "is there already, identical"):
        assert main(["pack", ".", "-o", "dist"]) == 0
        assert Path("dist", ARCHIVE).read_bytes() == clean
        output = capsys.readouterr().out
        assert said in output
        assert "# Left out tests/secret.yaml\n" in output


def test_what_the_module_ships_stays(tmp_path):
    with tarfile.open("m/demo-2.0.0.tgz", "w:gz") as payload:
        payload.add("m/main.yaml", "bin/tool")
    playbook = play(HARMLESS) + "  vars_files: [defaults.yaml]\n"
    config = "[[case]]\npath = 'm'\nvalues = 'm/defaults.yaml'\n"
    write(tmp_path, {"m/main.yaml": playbook, "m/defaults.yaml": "a: 1\n", "m/.hidden": "", "hookcheck.toml": config})
    assert members().keys() == {".hidden", "defaults.yaml", "demo-2.0.0.tgz", "main.yaml", "metadata.yaml"}


@pytest.mark.parametrize("tasks", [COPY.format("hosts.orig"), "- ansible.builtin.include_tasks: hosts.orig\n"])
def test_a_needed_file_is_not_left_out_in_silence(tasks, tmp_path, refusal):
    write(tmp_path, {**module("m", tasks), "m/hosts.orig": HARMLESS})
    assert "These are left out: m/hosts.orig" in refusal()


def test_what_holds_for_the_directory_holds_for_its_archive(tmp_path):
    tasks = """
        - ansible.builtin.include_tasks: link.yaml
        - ansible.builtin.systemd_service: {daemon_reload: true}
        - ansible.builtin.reboot:  # hookcheck: ignore[forbidden-reboot] drained
    """
    config = "[[bundle]]\npath = 'm'\nformat = 'day2'\nrelease = '20.1'\n"
    config += "[[allow]]\nrule = 'forbidden-reboot'\npath = 'm/*l*.yaml'\nreason = 'drained'\n"
    write(tmp_path, {**module("m", tasks), "m/real.yaml": REBOOT, "hookcheck.toml": config})
    Path("m/link.yaml").symlink_to("real.yaml")
    assert members()["link.yaml"] == REBOOT.encode()


def test_an_edit_during_the_lint_is_not_packed_unseen(tmp_path, monkeypatch, refusal):
    linted = packing.bundle_at
    monkeypatch.setattr(packing, "bundle_at", lambda *given: write(tmp_path, module("m", REBOOT)) and linted(*given))
    assert "main.yaml:3: [forbidden-reboot]" in refusal()


def test_a_link_within_the_module_is_packed_as_a_copy(tmp_path):
    write(tmp_path, {"m/files/a": "a"})
    Path("m/b").symlink_to(tmp_path / "m/files/a")
    Path("m/more").symlink_to("files", target_is_directory=True)
    found = members()
    assert (found["b"], found["more"], found["more/a"]) == (b"a", tarfile.DIRTYPE, b"a")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../outside", "leads out of the module"),
        ("nowhere", "leads nowhere"),
        ("link", "leads nowhere"),
        (".", "a directory that holds it"),
        (".git/config", "something that is left out"),
    ],
)
def test_any_other_link_is_refused(target, cause, tmp_path, refusal):
    write(tmp_path, {"outside": "", "m/.git/config": ""})
    Path("m/link").symlink_to(target)
    assert cause in refusal()


@pytest.mark.linux
@pytest.mark.parametrize(("name", "cause"), [("pipe", "regular file"), ("a\udcff", "UTF-8"), ("..\\a", "backslash")])
def test_odd_files_are_refused(name, cause, refusal):
    (os.mkfifo if name == "pipe" else Path.touch)(Path("m", name))
    assert cause in refusal()


@pytest.mark.parametrize(("limit", "value"), [("ARCHIVE_MEMBERS", 1), ("ARCHIVE_BYTES", 60), ("ARCHIVE_BYTES", 1000)])
def test_an_archive_that_lint_could_not_read_is_refused(limit, value, monkeypatch, refusal):
    monkeypatch.setattr(limits, limit, value)
    assert "nothing was packed" in refusal()


def test_a_name_cannot_choose_the_directory(tmp_path, refusal):
    write(tmp_path, {"m/metadata.yaml": METADATA.replace("demo", "../demo")})
    assert "make no file name" in refusal("m", "-o", "dist")


def test_nothing_is_overwritten(refusal):
    ARCHIVE.write_bytes(b"published")
    assert "raise `version`" in refusal(code=2)
    assert ARCHIVE.read_bytes() == b"published"
    ARCHIVE.unlink()
    ARCHIVE.symlink_to("nowhere")
    assert "exists already" in refusal(code=2)
    assert not Path("nowhere").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["."], "Name one of these: m."),
        (["m/main.yaml"], "Name one of these: m."),
        (["missing"], "does not exist"),
        ([""], "MODULE is empty"),
        (["m", "-o", "m/main.yaml"], "cannot be made"),
        (["m", "--url", "example.com"], "not the URL of a directory"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause, refusal):
    assert cause in refusal(*arguments, code=2)
