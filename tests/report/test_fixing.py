"""`--fix`, `--unsafe-fixes` and `--diff`, and fixes in the reports."""

import io
import json
import os
import stat
import subprocess
import tarfile
from pathlib import Path

import jsonschema_rs
import pytest

from hookcheck.cli import main
from hookcheck.syntax.saving import rewrite
from hookcheck.testing import assert_fixes, fixes_in
from trees import METADATA, play, write

DSF = """\
# Déploiement
helmRepos:
  example: https://charts.example.com
namespaces:
  shop:
apps:
  web:
    namespace: shop
    enabled: true
    chart: example/web
    version: "1.10"
    hooks:
"""
BEFORE = DSF + "      postinstall:   kubectl get pods # look\n      preUpgrde: kubectl get pods\n"
SAFE = BEFORE.replace("postinstall", "postInstall")
UNSAFE = SAFE.replace("preUpgrde", "preUpgrade")
PIPEFAIL = play("- ansible.builtin.shell: set -o pipefail; uname | tr a b")
IDLE = "# hookcheck: ignore[forbidden-reboot] gone"
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 4).rstrip("\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")


def text(name="helmsman.yaml"):
    return Path(name).read_text("utf-8")


def test_only_safe_fixes_are_applied_unless_asked(run):
    code, out, _ = run({"helmsman.yaml": BEFORE}, "--unsafe-fixes")
    assert (code, text()) == (1, BEFORE)
    assert "--fix would mend 1 finding, and 1 more with --unsafe-fixes.\n" in out
    code, out, _ = run({}, "--fix")
    assert (code, text()) == (1, SAFE)
    assert "Fixed 1 finding in 1 file.\n--fix --unsafe-fixes would mend 1 finding.\nChecked 1 bundle: 1 error." in out
    code, out, _ = run({}, "--fix", "--unsafe-fixes")
    assert (code, text()) == (0, UNSAFE)
    saved = Path("helmsman.yaml").stat()
    assert run({}, "--fix", "--unsafe-fixes")[1].startswith("Fixed nothing.\n")
    assert Path("helmsman.yaml").stat().st_ino == saved.st_ino


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_patch_and_the_fix_agree_however_the_file_is_saved(tmp_path, monkeypatch, capsysbinary, save):
    name = "é dir/helmsman.yaml"
    monkeypatch.chdir(write(tmp_path, {name: save(BEFORE)}))
    subprocess.run(["git", "init", "-q"], check=True)
    assert main(["lint", "--diff", "--unsafe-fixes"]) == 1
    patch, said = capsysbinary.readouterr()
    assert (said, Path(name).read_bytes()) == (b"Would fix 2 findings in 1 file.\n", save(BEFORE))
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"], input=patch, check=True)
    assert Path(name).read_bytes() == save(UNSAFE)
    assert main(["lint", "--diff", "--unsafe-fixes"]) == 0
    write(tmp_path, {name: save(BEFORE)})
    main(["lint", "--fix", "--unsafe-fixes"])
    assert Path(name).read_bytes() == save(UNSAFE)


@pytest.mark.parametrize(("lines_between", "is_shown"), [(0, False), (1, True)])
def test_the_patch_shows_no_secret(run, lines_between, is_shown):
    secret = "\n" * lines_between + "settings: {password: Tr0ub4dor-horse}\n"
    code, out, err = run({"helmsman.yaml": DSF + "      postinstall: kubectl get pods\n" + secret}, "--diff")
    assert (code, "+      postInstall" in out, "would show a secret" in err) == (1, is_shown, not is_shown)
    assert "Tr0ub4dor" not in out + err


def test_a_patch_is_no_report(run):
    code, _, err = run({"helmsman.yaml": BEFORE}, "--diff", "--format=json")
    assert code == 2
    assert "--format would have no effect" in err


def test_a_fix_that_adds_a_finding_is_left_out_even_if_that_rule_is_deselected(run):
    before = (
        DSF + "      preinstall: kubectl get pods\n      postinstall: absent.sh\n      predelete: kubectl get pods\n"
    )
    code, out, _ = run({"helmsman.yaml": before}, "--fix", "--select=invalid-hook")
    assert (code, text()) == (1, before.replace("preinstall", "preInstall").replace("predelete", "preDelete"))
    assert '"Write `postInstall`" for `invalid-hook` at helmsman.yaml:14, which would add a finding of `missing' in out
    assert "Make the change by hand, and mend that too." in out
    assert "Fixed 2 findings in 1 file." in out


def test_a_fault_that_a_fix_brings_out_is_fixed_too(run):
    job = "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: %s}}}"
    job %= "{restartPolicy: Never, containers: [{name: a, image: b}]}"
    hooks = "      preInstall: job.yaml\n      successCondition: Complete\n      deleteOnSuccess: true\n"
    code, _, _ = run({"helmsman.yaml": DSF + hooks + "      successtimeout: 90\n", "job.yaml": job}, "--fix")
    assert (code, text()) == (0, DSF + hooks + "      successTimeout: 90s\n")


def test_overlapping_fixes_take_turns(run):
    comment = "# hookcheck: ignore[forbidden-reboot, not-idempotent, forbidden-path-change] why"
    code, _, _ = run({"site.yml": play(f"- ansible.builtin.reboot: {comment}")}, "--fix", "--strict")
    assert (code, text("site.yml")) == (0, play("- ansible.builtin.reboot: # hookcheck: ignore[forbidden-reboot] why"))


@pytest.mark.parametrize(
    ("others", "flags"),
    [
        ({}, ["--ignore=invalid-hook"]),
        ({}, ["--select=forbidden-*"]),
        ({"hookcheck.toml": '[[allow]]\nrule = "invalid-hook"\npath = "*"\nreason = "Known."\n'}, []),
        ({}, ["--baseline=baseline.json"]),
    ],
)
def test_what_is_not_reported_is_not_fixed(run, others, flags):
    run({"helmsman.yaml": BEFORE, **others}, "--write-baseline=baseline.json")
    code, _, _ = run({}, "--fix", "--unsafe-fixes", *flags)
    assert (code, text()) == (0, BEFORE)


@pytest.mark.parametrize(
    ("flag", "left"), [("--select=unused-suppression", ""), ("--ignore=forbidden-reboot", f" {IDLE}")]
)
def test_an_unused_suppression_goes_unless_its_rule_is_ignored(run, flag, left):
    needed = f"- ansible.builtin.reboot: {IDLE}\n- ansible.builtin.ping:"
    code, _, _ = run({"site.yml": play(f"{needed} {IDLE}")}, "--fix", "--strict", flag)
    assert (code, text("site.yml")) == (0, play(needed + left))


def test_nothing_in_an_archive_is_offered(run):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in {"metadata.yaml": METADATA, "main.yaml": PIPEFAIL}.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    _, out, err = run({"demo-1.0.0.tgz": packed.getvalue()}, "--fix", "--format=json", "demo-1.0.0.tgz")
    [finding] = (each for each in json.loads(out)["findings"] if each["rule"] == "bash-syntax-in-sh")
    assert ("fixes" in finding, err, Path("demo-1.0.0.tgz").read_bytes()) == (False, "", packed.getvalue())


@posix
def test_a_link_stays_and_its_target_keeps_its_mode_and_owner(run, tmp_path):
    target = write(tmp_path, {"shared/play.txt": PIPEFAIL}) / "shared/play.txt"
    owner = (1234, 5678) if os.geteuid() == 0 else (target.stat().st_uid, target.stat().st_gid)
    os.chown(target, *owner)
    target.chmod(0o750)
    for name in ("one.yml", "two.yml"):
        (tmp_path / name).symlink_to("shared/play.txt")
    run({}, "--fix")
    status = target.stat()
    assert target.read_text() == PIPEFAIL + "      args:\n        executable: /bin/bash\n"
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o750, *owner)
    assert (tmp_path / "one.yml").is_symlink()
    assert list(target.parent.iterdir()) == [target]


def test_a_read_only_file_does_not_stop_the_others(run, tmp_path):
    (write(tmp_path, {"a/helmsman.yaml": BEFORE}) / "a/helmsman.yaml").chmod(0o444)
    code, _, err = run({"b/helmsman.yaml": BEFORE}, "--fix")
    assert (code, text("a/helmsman.yaml"), text("b/helmsman.yaml")) == (2, BEFORE, SAFE)
    assert err == "hookcheck: a/helmsman.yaml was not fixed: it is read-only.\n"


def test_a_file_that_has_changed_meanwhile_is_kept(tmp_path):
    file = write(tmp_path, {"a": "newer"}) / "a"
    with pytest.raises(OSError, match="changed since it was read"):
        rewrite(file, b"older", b"fixed")
    assert (file.read_text(), list(tmp_path.iterdir())) == ("newer", [file])


def test_json_and_sarif_carry_the_fixes(reports):
    site = play(f"- service: {{name: containerd, state: restarted}}\n- ansible.builtin.ping: {IDLE}") + PIPEFAIL
    _, shown = reports({"site.yml": site.replace("\n", "\r\n")})
    restart, comment, _ = json.loads(shown["json"])["findings"]
    removal = {"path": "site.yml", "line": 4, "column": 28, "end_line": 4, "end_column": 71, "text": ""}
    assert "fixes" not in restart
    assert comment["fixes"] == [{"title": "Remove the suppression", "safe": True, "edits": [removal]}]
    sarif = json.loads(shown["sarif"])
    schema = json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_text("utf-8"))
    jsonschema_rs.validate(schema, sarif)
    [change] = sarif["runs"][0]["results"][2]["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"]["uri"] == "site.yml"
    assert change["replacements"] == [
        {
            "deletedRegion": {"startLine": 7, "startColumn": 61, "endLine": 7, "endColumn": 61},
            "insertedContent": {"text": "\r\n      args:\r\n        executable: /bin/bash"},
        }
    ]


RULE = """\
from pathlib import Path
from hookcheck.api import Edit, Fix, Problem, Span, replace_word

def inspect(inspection):
    for task in inspection.tasks:
        if task.action.args.get("state") == "latest":
            yield Problem("no-latest", "is not pinned", task.span, fixes=%s)
"""
LATEST = play("- ansible.builtin.package: {name: chrony, state: latest}")


def own_rule(fixes):
    page = "# no-latest (error)\n\nIt is not pinned.\n\n**Fix:** Pin it.\n"
    return {"rules/no_latest/README.md": page, "rules/no_latest/__init__.py": RULE % fixes}


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("Edit(task.span, task.span, ' ')", "would not mend the finding"),
        ("Edit(task.span, task.span, '[')", "Left out the fix"),
        ("Edit(task.span, Span(task.span.path, 99))", "does not fit the file: the file has no line 99"),
        ("Edit(*[Span(Path('../outside').resolve())] * 2, 'x')", "../outside was not fixed"),
        ("Edit(*[Span(Path('vault.yml').resolve())] * 2, 'x')", "vault.yml was not fixed"),
    ],
)
def test_a_plugins_bad_fix_does_no_harm(run, tmp_path, edit, said):
    files = {"outside": "", "project/site.yml": LATEST, "project/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n00\n"}
    write(tmp_path, files | own_rule(f"(Fix('Try', ({edit},), True),)") | {"project/.git/HEAD": ""})
    code, out, err = run({}, "--fix", "--rules-dir=../rules", "site.yml", cwd="project")
    assert (code, {name: text(tmp_path / name) for name in files}) == (2 if "not fixed" in said else 1, files)
    assert said in out + err


def test_a_plugins_fix_needs_its_example(tmp_path):
    from hookcheck.api import hookimpl, rules_in

    class Plugin:
        @hookimpl
        def hookcheck_rules(self):
            return rules_in(tmp_path / "rules")

    write(tmp_path, own_rule('replace_word(task.action.args["state"], "latest", "present")'))
    directory = write(tmp_path / "rules/no_latest", {"failing/site.yml": play("- ansible.builtin.ping:")})
    with pytest.raises(AssertionError, match="has fixes, but none applies"):
        assert_fixes(directory, [Plugin()])
    write(directory, {"failing/site.yml": LATEST})
    with pytest.raises(AssertionError, match="save it as"):
        assert_fixes(directory, [Plugin()])
    after = {"fixed-unsafe/site.yml": LATEST.replace("latest", "present").encode()}
    assert fixes_in(directory, [Plugin()]) == after
    assert_fixes(write(directory, after), [Plugin()])
