import pytest

from hookcheck.syntax.data import ParseError
from hookcheck.syntax.unsaved import UnsavedFiles


def test_the_bytes_replace_the_file_under_each_name(tmp_path):
    (tmp_path / "a.yml").write_text("saved: 1\n")
    (tmp_path / "link.yml").symlink_to("a.yml")
    files = UnsavedFiles([tmp_path], {tmp_path / "link.yml": b"unsaved: 2\r\n"})
    with files.recording() as reads:
        assert files.head(tmp_path / "a.yml", 3) == b"uns"
    assert reads.read == {tmp_path / "a.yml"}
    assert files.yaml(tmp_path / "a.yml") == files.yaml(tmp_path / "link.yml") == {"unsaved": 2}
    assert files.holding("saved: 1", tmp_path, (".yml",)) == ()


def test_a_new_file_is_listed_and_searched(tmp_path):
    (tmp_path / "z.yml").write_text("")
    new = tmp_path / "role/tasks/main.yml"
    files = UnsavedFiles([tmp_path], {new: b"- ping:\n"})
    assert files.is_dir(new.parent)
    assert files.below(tmp_path) == [new, tmp_path / "z.yml"]
    assert files.holding("ping", tmp_path, (".yml",)) == (new,)
    assert not files.is_file(new.with_name("other.yml"))


def test_a_file_outside_the_project_still_does_not_exist(tmp_path):
    (tmp_path / "project").mkdir()
    files = UnsavedFiles([tmp_path / "project"], {tmp_path / "outside.yml": b"a: 1\n"})
    with pytest.raises(ParseError):
        files.text(tmp_path / "outside.yml")
