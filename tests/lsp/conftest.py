import pytest

from editing import editing
from hookcheck.lint import session
from hookcheck.lsp import scheduler


@pytest.fixture(autouse=True)
def _only_own_bundles(monkeypatch):
    """The wide lint starts a process, and a preview depends on the machine's speed. Tests ask for each."""
    monkeypatch.setattr(scheduler, "_PAUSE_SECONDS", 3600)
    monkeypatch.setattr(scheduler, "_SLOW_SECONDS", 3600)
    monkeypatch.setattr(scheduler, "_POLL_SECONDS", 0.05)


@pytest.fixture
def large(monkeypatch):
    """Any project is linted in steps, as a large one is."""
    monkeypatch.setattr(session, "_FEW_PATHS", -1)


@pytest.fixture(params=["small", "large"])
def size(request):
    if request.param == "large":
        request.getfixturevalue("large")


@pytest.fixture
def wide(monkeypatch, large):
    """Switches the wide lint on or off."""
    return lambda is_on: monkeypatch.setattr(scheduler, "_PAUSE_SECONDS", 0 if is_on else 3600)


@pytest.fixture
def root(tmp_path):
    directory = tmp_path / "my prøject;1"
    (directory / ".git").mkdir(parents=True)
    return directory


@pytest.fixture
def editor(root):
    with editing(root) as editor:
        yield editor
