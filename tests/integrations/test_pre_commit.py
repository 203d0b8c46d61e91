"""The pre-commit hook, as docs/ci.md shows it."""

import pytest
import yaml

from ci_jobs import PRE_COMMIT, RESTART, run
from repositories import commit, git
from trees import write


@pytest.mark.slow
def test_pre_commit_stops_the_bad_commit_and_no_other(project, source, tmp_path):
    settings = yaml.safe_load(PRE_COMMIT)
    settings["repos"][0] |= {"repo": str(source), "rev": git(source, "rev-parse", "HEAD").stdout.strip()}
    commit(project, {".pre-commit-config.yaml": yaml.safe_dump(settings)})
    home = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    assert run("pre-commit", "install", cwd=project, **home).returncode == 0

    def attempt(files):
        git(write(project, files), "add", "--all")
        done = run("git", "commit", "--message=change", cwd=project, **home)
        git(project, "reset", "--hard")
        return done

    for harmless in ({"README.md": "Hello\n"}, {"old/notes.txt": "Its fault is known.\n"}):
        done = attempt(harmless)
        assert (done.returncode, "Passed" in done.stdout) == (0, True), done.stdout

    planted = attempt({"shared/tasks.yml": RESTART, **{f"web/files/{number}": "" for number in range(20)}})
    assert planted.returncode == 1
    assert planted.stdout.count("shared/tasks.yml:1:") == 1, planted.stdout
    assert "forbidden-service-restart" in planted.stdout
    assert "forbidden-reboot" not in planted.stdout

    (project / "web/main.yaml").unlink()
    deleted = attempt({})
    assert (deleted.returncode, "web/metadata.yaml" in deleted.stdout) == (1, True), deleted.stdout

    git(project, "rm", "web/main.yaml")
    git(project, "commit", "--no-verify", "--message=unchecked")
    ranged = run("pre-commit", "run", "--from-ref=HEAD~1", "--to-ref=HEAD", cwd=project, **home)
    assert (ranged.returncode, "web/metadata.yaml" in ranged.stdout) == (1, True), ranged.stdout


def test_the_commit_hook_passes_where_there_is_no_bundle_yet(tmp_path):
    done = run("hookcheck", "lint", "--changed", "README.md", cwd=write(tmp_path, {"README.md": ""}))
    assert (done.returncode, "Found nothing to check" in done.stdout) == (0, True)
