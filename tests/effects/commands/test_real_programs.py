"""The real programs, in a node, judge how their command lines are read."""

import random
import shlex

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.effects.commands import COMMANDS
from hookcheck.effects.commands.options import Syntax
from hookcheck.model.effect import Change, Resource
from hookcheck.model.grammar import Command
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node

# For each kind of change: how to set the scene, how to print the state, and lines of which some change it.
SCENES = {
    "iptables": (
        Resource.FIREWALL,
        "iptables -F; iptables -X; iptables -P FORWARD ACCEPT; iptables -N SLC; iptables -A SLC -j ACCEPT",
        "iptables -S",
        """
        iptables -FSLC | iptables --app SLC -j DROP | iptables -ASLC -j DROP | iptables --fl | iptables -nvL
        iptables -SSLC | iptables --list-r | iptables -w -C SLC -j ACCEPT | iptables --new X
        iptables -w5 -D SLC 1 | iptables --poli FORWARD DROP | iptables -Z | iptables -vF | iptables --che SLC -j ACCEPT
        """,
    ),
    "nft": (
        Resource.FIREWALL,
        "nft flush ruleset; nft add table ip t; nft add chain ip t c",
        "nft list ruleset",
        """
        nft rule ip t c accept | nft t c drop | nft 'table ip u { }' | nft chain ip t d | nft -a list ruleset
        nft --ch flush ruleset | nft 'list tables; flush ruleset' | nft -I /tmp flush ruleset | nft describe tcp flags
        nft --debug netlink delete table ip t | nft -c add table ip u
        """,
    ),
    "ipset": (
        Resource.FIREWALL,
        "ipset destroy; ipset create s hash:ip; ipset add s 192.0.2.1; echo add s 192.0.2.2 > /tmp/set",
        "ipset list -n; ipset save | grep ^add || true",
        """
        ipset -file /tmp/set restore | ipset -f /tmp/set -! -R | ipset fl | ipset --flush | ipset -o save list
        ipset -q a s 192.0.2.3 | ipset x s | ipset l | ipset s | ipset -L -n | ipset ren s t | ipset t s 192.0.2.1
        ipset -exist n t hash:ip | ipset d s 192.0.2.1 | ipset e s t
        """,
    ),
    "ip": (
        Resource.NETWORK,
        "ip link set lo mtu 65536; ip address replace 192.0.2.1/32 dev lo; ip address del 192.0.2.2/32 dev lo || true",
        "ip -o link show lo; ip -o address show lo",
        """
        ip -fam inet a a 192.0.2.2/32 dev lo | ip --family inet a d 192.0.2.1/32 dev lo | ip -br a s lo | ip -c=never l
        ip -l 1 l s lo mtu 9000 | ip -rc 65536 link set lo mtu 9000 | ip -r a sh | ip -o -d l sh lo | ip -s -h link
        """,
    ),
    "sed": (
        Resource.FILE,
        "mkdir -p /srv/sed; rm -f /srv/sed/*; echo a > /srv/sed/f",
        "grep -r '' /srv/sed",
        """
        sed --in s/a/b/ /srv/sed/f | sed --in-pl=.old --expr s/a/b/ /srv/sed/f | sed -n 'w /srv/sed/g' /srv/sed/f
        sed 's/a/b/w /srv/sed/g' /srv/sed/f | sed -Ei s/a/b/ /srv/sed/f | sed -es/a/i/ /srv/sed/f
        sed 's/a/w b/' /srv/sed/f
        """,
    ),
    "systemctl": (
        Resource.UNIT,
        "systemctl unmask cron; systemctl enable --now cron",
        "systemctl show -p ActiveState -p UnitFileState cron",
        """
        systemctl --dry-run stop cron | systemctl --dry-run disable cron | systemctl --job replace stop cron
        systemctl -qn5 status cron | systemctl --dry mask cron | systemctl --prop Id show cron
        """,
    ),
}


@pytest.fixture(scope="module")
def sh():
    with SandboxDriver().node(NodeSpec(), print) as node:

        def run(script):
            result = node.run(["sh", "-ec", script], timeout=120)
            assert result.code == 0, result.stderr.decode()
            return result.stdout.decode()

        yield run


@pytest.mark.parametrize(
    ("scene", "line"),
    [
        (name, line.strip())
        for name, (*_, lines) in SCENES.items()
        for block in lines.strip().splitlines()
        for line in block.split(" | ")
    ],
)
def test_a_change_is_foreseen_exactly_when_it_happens(sh, scene, line):
    resource, prepare, state, _ = SCENES[scene]
    before = sh(f"({prepare}) >/dev/null; {state}")
    sh(line)
    name, *args = shlex.split(line)
    changes = [each for each in COMMANDS[name](Command(name, tuple(args))) if isinstance(each, Change)]
    assert {change.resource for change in changes} == ({resource} if sh(state) != before else set())


def test_getopt_reads_random_lines_as_we_do(sh):
    syntax = Syntax("-f --file --format", "-a -b --all --force", "-i --in-place")
    words = "-a -ab -f -fx -afab -i -ix -aif --file --fil --file=x --form --forc --al --in --in=x -- - x y"
    chooser = random.Random(1)
    lines = [chooser.choices(words.split(), k=chooser.randint(1, 6)) for _ in range(300)]
    getopt = "getopt -q -o abf:i:: -l file:,format:,all,force,in-place:: --"
    answers = sh("\n".join(f"out=$({getopt} {shlex.join(line)}) && echo $out || echo refused" for line in lines))
    accepted = [pair for pair in zip(lines, answers.splitlines(), strict=True) if pair[1] != "refused"]
    assert len(accepted) > 200
    for line, answer in accepted:
        options = syntax.parse(line)
        spelt = []
        for name, value in options.given:
            spelt += [name] if name in syntax.switches.split() else [name, value or ""]
        assert [*spelt, "--", *options.operands] == shlex.split(answer), line
