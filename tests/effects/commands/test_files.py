import shlex

import pytest

from hookcheck.effects.commands import documents, files, git, keys, sed, text
from hookcheck.model.effect import Change
from hookcheck.model.grammar import Command, Copy
from hookcheck.model.holes import Hole

GRAMMARS = documents.GRAMMARS | files.GRAMMARS | git.GRAMMARS | keys.GRAMMARS | sed.GRAMMARS | text.GRAMMARS


def outcomes(line, stdin=None):
    name, *args = shlex.split(line)
    return list(GRAMMARS[name](Command(name, tuple(args), stdin)))


@pytest.mark.parametrize(
    ("line", "expected"),  # A "!" marks a hazard.
    [
        ("cp -a /a/x /b/y", "write /b/y"),
        ("cp x y /b", "write /b/x, write /b/y"),
        ("cp x /etc/cron.d", "write /etc/cron.d/x"),
        ("install -m 755 -t /b x", "write /b/x"),
        ("install -d -o me /b", "create /b"),
        ("rsync -an x /b/", ""),
        ("scp -i key x host:/b/", "write /b/x"),
        ("mv /etc/a /etc/b", "write /etc/b, delete /etc/a!"),
        ("mv unpacked/tool /usr/bin", "write /usr/bin/tool, delete unpacked/tool"),
        ("rm /etc/a", "delete /etc/a!"),
        ("rm -rf /etc/a", "delete /etc/a"),
        ("ln -s /a /b", "create /b!"),
        ("ln -snf /a /b", "create /b"),
        ("mkdir -m 700 /a", "create /a!"),
        ("mkdir --parents /a", "create /a"),
        ("touch -d now /a", "create /a"),
        ("chmod -x /a", "change /a"),
        ("chown -R me /a", "change /a"),
        ("truncate -s +1G /a", "edit /a!"),
        ("tee -a /a /b", "append /a, append /b"),
        ("dd if=/dev/sda of=/a", "write /a"),
        ("dd if=/dev/sda", ""),
        ("tar Cxzf /opt a.tgz", "edit /opt"),
        ("tar -czf /a.tgz /etc", "write /a.tgz"),
        ("tar tf a.tar", ""),
        ("unzip a.zip -d /opt/a", "edit /opt/a!"),
        ("unzip -qo a.zip -d /opt/a", "edit /opt/a"),
        ("gunzip -f /a.gz", "write /a, delete /a.gz"),
        ("patch /a fix.diff", "edit /a!"),
        ("git -C /opt clone -b v1 https://example.org/x.git", "create /opt/x!"),
        ("git status", ""),
        ("yq -i '.a += [1]' /a", "edit /a!"),
        ("yq e -i '.a = 1' /a", "edit /a"),
        ("crudini --set /a s k v", "edit /a"),
        ("ssh-keygen -N '' -f /k", "write /k!"),
        ("ssh-keygen -y -f /k", ""),
    ],
)
def test_changes(line, expected):
    changes = [found for found in outcomes(line) if isinstance(found, Change)]
    assert ", ".join(f"{c.verb} {c.name}{'!' * bool(c.hazard)}" for c in changes) == expected


def test_content_follows_copies_and_pipes():
    assert Copy("/a", "/b") in outcomes("mv /a /b")
    stdin = "".join(["some ", "text"])
    assert outcomes("tee /a", stdin)[0].content is stdin


@pytest.mark.parametrize(
    ("line", "volatile"),
    [
        ("openssl genrsa -out /k 2048", True),
        ("openssl rsa -in /k -pubout -out /p", False),
        ("dd if=/dev/urandom of=/k count=1", True),
    ],
)
def test_random_content(line, volatile):
    assert Hole.VOLATILE.within(outcomes(line)[0].content) == volatile


@pytest.mark.parametrize("name", GRAMMARS)
def test_odd_arguments_give_outcomes_not_exceptions(name):
    for arguments in ("", "''", "-", "-i", "-e", "-t", "-i '' ''", "%", Hole.UNKNOWN.named("x")):
        assert None not in outcomes(f"{name} {arguments}")
