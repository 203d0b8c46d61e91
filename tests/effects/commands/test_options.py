"""The option parser, and what becomes of options and subcommands that a grammar does not know."""

import pytest

from hookcheck.effects.commands import COMMANDS
from hookcheck.effects.commands.options import Style, Syntax
from hookcheck.model.effect import Change, Resource
from hookcheck.model.grammar import Command, RunCommand
from hookcheck.model.holes import Hole


def outcomes(line):
    name, *args = line.split()
    return list(COMMANDS[name](Command(name, tuple(args))))


def notes(line):
    return [each.name for each in outcomes(line) if isinstance(each, Change) and each.resource is Resource.CODE]


@pytest.mark.parametrize(
    ("style", "line", "given", "operands"),
    [
        (Style.GETOPT, "-qfx a", [("-q", None), ("-f", "x")], ("a",)),
        (Style.GETOPT, "--fi x a", [("--file", "x")], ("a",)),
        (Style.GETOPT, "--f x", [("--f", None)], ("x",)),
        (Style.GETOPT, "-f=x -- -q", [("-f", "=x")], ("-q",)),
        (Style.PFLAG, "-f=x --fi a", [("-f", "x"), ("--fi", None)], ("a",)),
        (Style.GO, "-file x --q a", [("--file", "x"), ("-q", None)], ("a",)),
        (Style.LONG_ONLY, "-fil x -fo a", [("--file", "x"), ("--force", None)], ("a",)),
    ],
)
def test_each_style(style, line, given, operands):
    options = Syntax("-f --file", "-q --force", style=style).parse(line.split())
    assert (options.given, options.operands) == (given, operands)


def test_each_unknown_option_is_read_both_ways():
    readings = Syntax().readings(["--a", "1", "--b", "2", "--c", "--d=3"])
    assert sorted(each.operands for each in readings) == [(), ("1",), ("1", "2"), ("2",)]


def test_the_name_of_a_hole_holds_no_options():
    assert not Syntax(switches="-n").parse([f"-{Hole.UNKNOWN.named('name')}"]).has("-n")


DANGEROUS = """
    cryptsetup luksFormat /dev/a | ipmitool power cycle | ipset flush | kubectl label node a b=c | netplan apply
    systemctl reboot | nmcli con down a | ufw disable | zpool destroy a | zfs destroy a | dmsetup remove a
    docker node update --label-add a=b n | docker stop ucp-kubelet | kubeadm reset | k0s stop
    crictl stop kube-apiserver | route del a
    nvme format /dev/a | networkctl down a | dnf offline reboot | nft flush ruleset | parted /dev/a rm 1 | telinit 6
    mkfs /dev/a | mkswap /dev/a | snap stop docker | supervisorctl stop kubelet | btrfs device add /dev/a /
    ceph-volume lvm zap /dev/a | ovs-ofctl del-flows a | ovs-vsctl del-br a | devlink dev reload a | sgdisk -Z /dev/a
    wipefs -a /dev/a | iptables -F | launchpad apply | shutdown now | ctr task kill etcd | update-rc.d docker disable
"""


@pytest.mark.parametrize("option", ["--novel", "--novel /var/value", "--novel=value"])
@pytest.mark.parametrize("line", [row.strip() for block in DANGEROUS.strip().splitlines() for row in block.split("|")])
def test_an_unknown_option_hides_no_change(line, option):
    name, _, rest = line.partition(" ")
    assert outcomes(line)[0] in outcomes(f"{name} {option} {rest}")


@pytest.mark.parametrize("wrapper", ["sudo", "env", "nsenter", "setpriv", "systemd-run --wait", "nice", "stdbuf"])
def test_an_unknown_option_hides_no_command(wrapper):
    assert RunCommand(("reboot",)) in outcomes(f"{wrapper} --novel value reboot")


def test_a_dry_run_letter_inside_an_unknown_option_does_not_count():
    assert outcomes("mkfs.* -Xname /dev/a")
    assert outcomes("sgdisk -Z -XP /dev/a")


@pytest.mark.parametrize(
    "name", ["kubectl", "kubeadm", "helm", "docker", "systemctl", "ip", "nmcli", "ipset", "ufw", "dnf", "zfs", "git"]
)
def test_an_unknown_subcommand_is_reported(name):
    assert notes(f"{name} frobnicate a") == [f"the subcommand `{name} frobnicate`"]


@pytest.mark.parametrize("name", ["sgdisk", "iptables", "ethtool", "mdadm", "ipvsadm", "firewall-cmd", "ip"])
def test_an_unknown_option_that_may_be_the_action_is_reported(name):
    assert notes(f"{name} --frobnicate") == [f"the option `--frobnicate` of `{name}`"]


def test_a_reading_that_names_no_subcommand_is_dropped():
    assert outcomes("kubectl --novel get pods") == outcomes("kubectl --novel value get pods") == []


def test_too_many_readings_are_reported():
    options = " ".join(f"--novel{index} value" for index in range(30))
    assert "`ufw` with this many options that are not known" in notes(f"ufw {options} status")
