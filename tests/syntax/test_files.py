import os

import pytest

from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from trees import write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_byte_order_marks_are_understood(tmp_path, encoding):
    write(tmp_path, {"a.yml": "k: é\n".encode(encoding)})
    assert Files([tmp_path]).yaml(tmp_path / "a.yml") == {"k": "é"}


@pytest.mark.parametrize("name", ["../project-private", "link", "loop", "pipe", "absent", "."])
@pytest.mark.posix
def test_only_regular_files_inside_the_roots_are_read(tmp_path, name):
    root = write(tmp_path, {"project-private": "x", "project/a": "x"}) / "project"
    (root / "link").symlink_to(tmp_path / "project-private")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    with pytest.raises(ParseError, match="not a regular file inside the project"):
        Files([root]).text(root / name)


def test_what_git_keeps_is_not_part_of_the_project(tmp_path):
    write(tmp_path, {".git/config": "token", ".git/work/a.yml": "k: v", ".github/a.yml": "k: v"})
    (tmp_path / "link.yml").symlink_to(".git/config")
    files = Files([tmp_path])
    assert [files.is_file(tmp_path / name) for name in (".git/config", "link.yml", ".github/a.yml")] == [0, 0, 1]
    assert not files.is_file(write(tmp_path, {".GIT/config": "token"}) / ".GIT/config")
    assert Files([tmp_path / ".git/work"]).is_file(tmp_path / ".git/work/a.yml")
