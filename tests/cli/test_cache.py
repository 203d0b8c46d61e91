"""`hookcheck cache`. Owning files for a node takes root, or subordinate ids, so most of these are `node` tests."""

import os
import stat
import tarfile

import pytest

from hookcheck.cli import main
from trees import write

pytestmark = pytest.mark.linux

LAYER = "server-0123456789ab"
NODE_ROOT = 0x686B0000


@pytest.fixture
def cache(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(name, *arguments):
        monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path / name))
        code = main(["cache", *arguments])
        return code, "".join(capsys.readouterr())

    write(tmp_path / "first/images", {f"{LAYER}/root/bin/sudo": "program", f"{LAYER}/root/opaque/a": ""})
    return command


def facts(top):
    def of(path):
        status = path.lstat()
        attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
        return status.st_mode, status.st_uid, status.st_gid, status.st_nlink, status.st_mtime_ns, attributes

    return {path.relative_to(top): of(path) for path in top.rglob("*")}


def test_the_key_follows_the_complete_images_alone(cache, tmp_path):
    before = cache("first", "key")
    others = (".packages.partial/a", ".server.lock", "rootfs-0123456789ab/root/secret")
    write(tmp_path / "first/images", dict.fromkeys(others, ""))
    assert cache("first", "key") == before
    write(tmp_path / "first/images", {"server-ba9876543210/root/a": ""})
    assert cache("first", "key") != before
    assert cache("empty", "key") == (0, "")


@pytest.mark.parametrize(("arguments", "cause"), [(["save"], "needs a file"), (["key", "a"], "takes no file")])
def test_bad_usage(cache, arguments, cause):
    code, said = cache("first", *arguments)
    assert (code, cause in said) == (2, True)


@pytest.mark.node
def test_a_layer_comes_back_as_it_was(cache, tmp_path):
    root = tmp_path / "first/images" / LAYER / "root"
    os.chown(root / "bin/sudo", NODE_ROOT, NODE_ROOT + 42)
    (root / "bin/sudo").chmod(0o4755)
    (root / "bin/sudoedit").hardlink_to(root / "bin/sudo")
    os.mknod(root / "whiteout", stat.S_IFCHR, 0)
    os.setxattr(root / "opaque", "user.overlay.opaque", b"y")
    write(tmp_path / "first/images", {"rootfs-0123456789ab/root/secret": ""})

    assert cache("first", "save", "a: b.tar")[0] == 0
    assert cache("second", "restore", "a: b.tar") == (0, "Images restored from a: b.tar: 1.\n")

    assert facts(tmp_path / "second/images" / LAYER) == facts(root.parent)
    assert [path.name for path in (tmp_path / "second/images").iterdir() if path.is_dir()] == [LAYER]
    assert cache("second", "restore", "a: b.tar") == (0, "Images restored from a: b.tar: 0.\n")
    assert cache("second", "save", "a: b.tar") == (0, "a: b.tar already holds these images.\n")


@pytest.mark.node
@pytest.mark.parametrize("beyond", [0, 100], ids=["between members", "inside a member"])
def test_a_truncated_archive_adds_nothing(cache, tmp_path, beyond):
    cache("first", "save", "images.tar")
    with tarfile.open("images.tar") as archive:
        last_of_the_layer = [member for member in archive if member.name.startswith(LAYER)][-1]
    os.truncate("images.tar", last_of_the_layer.offset + beyond)
    code, said = cache("second", "restore", "images.tar")
    assert (code, "Delete it" in said) == (2, True)
    assert not [path for path in (tmp_path / "second/images").iterdir() if path.is_dir()]


@pytest.mark.node
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["restore", "absent"], "is not a file"),
        (["restore", "other.tar"], "was not written by"),
        (["save", "first"], "is not a regular file"),
        (["save", "absent/images.tar"], "Cannot write"),
    ],
)
def test_a_wrong_file_is_named(cache, arguments, cause):
    with tarfile.open("other.tar", "w") as other:
        other.add(f"first/images/{LAYER}", LAYER)
    code, said = cache("first", *arguments)
    assert (code, cause in said) == (2, True)
