import pytest

from hookcheck.cli import main
from trees import write


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Writes a repository and runs a command in it. Gives the exit code, standard output and standard error."""

    def run(files, *arguments, command="lint", cwd="."):
        monkeypatch.chdir(write(tmp_path, {".git/HEAD": ""} | files) / cwd)
        return main([command, *arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def reports(run, tmp_path_factory):
    """The exit code and every report of one lint, by format."""

    def reports(files, *arguments, cwd="."):
        out = tmp_path_factory.mktemp("reports")
        names = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")
        code, _, _ = run(files, *(f"--format={name}={out / name}" for name in names), *arguments, cwd=cwd)
        return code, {name: (out / name).read_text() for name in names}

    return reports
