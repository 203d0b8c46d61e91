"""The checks on bare effects, as lint predicts them and a run observes them."""

from dataclasses import replace
from pathlib import Path

import pytest

import hookcheck_rules
from hookcheck.api import Activity, Change, Effect, Hazard, Hole, Hook, Playbook, Resource, Severity, Span, Verb
from hookcheck.model.settings import Protected

PLACE = Span(Path("hook.yaml"), 3, 1)
CHECKS = [rule.check for rule in hookcheck_rules.hookcheck_rules() if rule.check]
TEAM = Protected(units=("ceph-*", "backup.timer"), paths=("/etc/pki/*.key", "/srv/data/"), client_bundles=("creds",))


def problems(*effects, once=False):
    hook = Hook("hook", "apply", PLACE, Playbook(PLACE.path), once)
    placed = tuple(Effect(effect, PLACE) if isinstance(effect, Change) else effect for effect in effects)
    return [problem for check in CHECKS for problem in check(Activity(hook, placed, TEAM))]


def with_holes(text):
    """`$name` stands for a hole that ends at the next `$`, or with the text."""
    return "".join(Hole.UNKNOWN.named(part) if index % 2 else part for index, part in enumerate(text.split("$")))


def table(text):
    """Rows of `rule verb resource name | name ...`, where the rule `-` means no finding."""
    rows = (line.split(maxsplit=3) for line in text.strip().splitlines())
    return [(*row[:3], name.strip()) for row in rows for name in row[3].split(" | ")]


VERDICTS = """
forbidden-service-restart restart unit docker | cri-dockerd.socket | k3s-agent | k0sworker | rke2-server.service
forbidden-service-restart stop unit etcd-events | etcd@main | snap.docker.dockerd | kube* | kube-router | k3s-$role
forbidden-service-restart mask unit $CONTAINERD_SERVICE_NAME | $values.docker_unit$.service | ceph-osd@1 | backup.timer
forbidden-service-restart kill process dockerd | ^/usr/bin/containerd | [k]ubelet | foo|kube.* | k3s server | kube
forbidden-service-restart write file /etc/kubernetes/manifests/etcd.yaml
forbidden-service-restart write file /etc/kubernetes/manifests/etcd-external.yaml
forbidden-service-restart delete file /etc/kubernetes/manifests | /etc/kubernetes/manifests/*.yaml
forbidden-service-restart delete file /etc/systemd/system/multi-user.target.wants/kubelet.service
- restart unit docker-cleanup.timer | kube-state-metrics | log-forwarder@kubelet | etcd-backup | kube-x.timer
- restart unit agent-$instance | $job$.mount | systemd-resolved | network-online.target
- start unit docker | firewalld | $unit
- reload unit docker
- kill process containerd-shim | docker logs | tail -f /var/log/kubelet | proxy
- write file /etc/kubernetes/manifests/node-cache.yaml
not-analysed restart unit $unit | $docker_compose_service | $name$.service
not-analysed kill process 4242 | $pid
not-analysed write file $target | $directory$/$name | /proc/sysrq-trigger | /dev/$console | /dev/$disk
- write file $directory$/agent.conf
forbidden-network-change restart unit NetworkManager | systemd-networkd.socket | wg-quick@wg0 | $network_service
forbidden-network-change write file /etc/netplan/70.yaml | /host/etc//network/interfaces | $root$/etc/netplan/$name
forbidden-network-change delete file /etc/sysconfig/network-scripts/* | /etc/NetworkManager | /etc/netplan/*.yaml
forbidden-network-change create file /etc/systemd/network/99-default.link | /etc/sysconfig/network-scripts/ifcfg-eth0
- create file /etc/NetworkManager/conf.d | /etc/netplan | /etc/iptables
- change file /etc/netplan/70.yaml
- write file /etc/hosts | /etc/netplan/70.yaml.bak | /var/backups/etc/netplan/70.yaml | /sys/class/net/a/queues/rps_cpus
forbidden-firewall-change stop unit ufw | firewalld.service | netfilter-persistent
forbidden-firewall-change edit file /etc/iptables/rules.v4 | /etc/nftables.conf | /etc/sysconfig/iptables | /etc/ufw
forbidden-partition-change write file /dev/sda | /dev/nvme0n1p1 | /dev/mapper/a-b | /dev/hookcheck-disk
- write file /dev/null | /dev/stderr | /dev/shm/sda | /dev/kmsg
forbidden-mke-bundle edit file /opt/mke-bundle | ~/ucp-bundle-admin/env.sh | $home$/client-bundle/ | /root/creds/a.pem
- write file /tmp/ucp-bundle-admin.zip | /etc/ssl/ca-bundle.crt
forbidden-mke-change write file /var/lib/docker/volumes/ucp-node-certs/_data/ca.pem
forbidden-path-change change file /etc/pki/ca.key | /srv/data | /srv/data/a/b
forbidden-path-change delete file /srv | /srv/* | /etc/pki
- create file /srv | /srv/database | /etc/pki/ca.crt
"""


@pytest.mark.parametrize(("rule", "verb", "resource", "name"), table(VERDICTS))
def test_verdict(rule, verb, resource, name):
    found = problems(Change(Verb(verb), Resource(resource), with_holes(name)))
    assert [problem.rule for problem in found] == ([] if rule == "-" else [rule])


@pytest.mark.parametrize(
    ("path", "content", "rules"),
    [
        ("/proc/sysrq-trigger", "b\n", ["forbidden-reboot"]),
        ("/proc/sysrq-trigger", "_sub", ["forbidden-reboot"]),
        ("/proc/sysrq-trigger", "s\n", []),
        ("/etc/docker/daemon.json", '{"labels": ["a=b"]}', ["forbidden-node-labels"]),
        ("/etc/docker/daemon.json", '{"labels": [], "log-opts": {"labels": "app"}}', []),
        ("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--node-labels=a=b", ["forbidden-node-labels"]),
        ("/etc/docker/daemon.json", None, ["not-analysed"]),
        ("/etc/default/kubelet", "# --node-labels=a=b", []),
        ("/etc/rancher/k3s/config.yaml", "node-label:\n- a=b", ["forbidden-node-labels"]),
        ("/usr/share/doc/labels.txt", "--node-labels=a=b", []),
    ],
)
def test_verdict_on_content(path, content, rules):
    assert [problem.rule for problem in problems(Change(Verb.WRITE, Resource.FILE, path, content))] == rules


def test_one_place_has_one_finding_that_names_everything():
    units = ("docker", "chrony", "containerd")
    [problem] = problems(*(Change(verb, Resource.UNIT, unit) for verb in (Verb.DISABLE, Verb.STOP) for unit in units))
    assert problem.message.startswith("disables and stops docker and containerd, which")


def test_a_copy_whose_content_turns_out_to_be_known_has_no_note():
    copy = Change(Verb.WRITE, Resource.FILE, "/etc/docker/daemon.json")
    assert problems(copy, replace(copy, content="{}")) == []


def test_guesses_show_in_the_message():
    change = Change(Verb.STOP, Resource.UNIT, with_holes("$CONTAINERD_SERVICE_NAME"))
    [problem] = problems(Effect(change, PLACE, assumption="taking `CTL` to be systemctl"))
    assert "`CONTAINERD_SERVICE_NAME`" in problem.message
    assert "taking `CTL` to be systemctl" in problem.message


def test_a_repeat_is_a_warning_if_it_is_in_doubt_or_the_stage_fires_once():
    sure = Change(Verb.APPEND, Resource.FILE, "/etc/hosts", hazard=Hazard("adds the text again"))
    unsure = replace(sure, hazard=Hazard("adds the text again", certain=False))
    assert [problem.severity for problem in problems(unsure, sure)] == [None]
    assert [problem.severity for problem in problems(unsure)] == [Severity.WARNING]
    assert [problem.severity for problem in problems(sure, once=True)] == [Severity.WARNING]
