import errno
import os

import pytest

from hookcheck.model.errors import UsageError
from hookcheck.syntax.saving import save


@pytest.mark.posix
def test_a_link_and_a_mode_survive(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    save(tmp_path / "link", "new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(tmp_path / "a", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="a cannot be written: No space left"):
        save(tmp_path / "a", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        save(tmp_path / "pipe", "text")
        assert reader.read() == "text"


@pytest.mark.parametrize("aim", ["../outside", ".git/config"])
def test_a_link_out_of_the_repository_is_not_followed(tmp_path, aim):
    repository = tmp_path / "repository"
    (repository / ".git").mkdir(parents=True)
    (repository / aim).write_text("old")
    (repository / "report.html").symlink_to(aim)
    with pytest.raises(UsageError, match="a link takes it out of the repository"):
        save(repository / "report.html", "new")
    assert (repository / aim).read_text() == "old"
