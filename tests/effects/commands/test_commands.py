"""Each line is a command and what it does. `?` is a word that is not known, and `<<<` starts standard input."""

import shlex
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from hookcheck.effects.commands import COMMANDS
from hookcheck.effects.commands.options import parse
from hookcheck.model.effect import Change
from hookcheck.model.grammar import Command, Feed, Output, RunCommand, RunFile, RunScript, Verdict
from hookcheck.model.holes import Hole, show
from hookcheck.model.source import FileText


def outcomes(line):
    line, piped, stdin = line.replace("?", Hole.UNKNOWN.named("x")).partition(" <<< ")
    name, *args = shlex.split(line)
    grammar = COMMANDS.get(name) or next(found for key, found in COMMANDS.items() if fnmatchcase(name, key))
    return list(grammar(Command(name, tuple(args), stdin if piped else None)))


def changes(line):
    unfed = [each for one in outcomes(line) for each in (one.otherwise if isinstance(one, Feed) else [one])]
    return [outcome for outcome in unfed if isinstance(outcome, Change)]


def rows(text):
    return [row.strip() for block in text.strip().splitlines() for row in block.split(" | ")]


READS = """
    systemctl status a | systemctl show -p Restart a | systemctl daemon-reload | systemctl --dry-run reboot
    systemctl kill -s 0 a | systemctl restart --help | systemctl unmask a | service a status | service --status-all
    chkconfig --list a | kill -0 12 | kill -s 0 12 | kill -l | pkill -0 a | killall -s 0 a | shutdown -c
    shutdown -k now | reboot --help | reboot -w | telinit q | kexec -l /boot/k | systemctl reboot --when=cancel
    ip a | ip -s l | ip a s dev e | ip -br link show up | ip r g 192.0.2.1 | ip xfrm state | ip x p list | ip netns
    ip route show ? | ip link add help | ip monitor link | tc -s qdisc show dev e | bridge fdb show | ifconfig -a
    ifconfig e | route -n | ifup --no-act e | nmcli d s | nmcli -f NAME c | nmcli networking | netplan get
    networkctl status ? | brctl show | ethtool -k e | ethtool ? | ovs-vsctl list-br | arp -an | wg show | ipsec status
    setkey -DP | swanctl --list-sas | ipvsadm -Ln | iptables -nvL | iptables -t nat -S | iptables -C INPUT ?
    iptables-restore -t | nft list ruleset | nft -cf x | ipset test a b | ufw status | ufw --dry-run enable
    firewall-cmd --zone=? --list-all | parted -l | parted -s ? unit MiB print free | fdisk -l /dev/a
    fdisk /dev/a <<< p | sfdisk -d /dev/a | sfdisk --part-type /dev/a 1 | sgdisk -p /dev/a | sgdisk -P -Z /dev/a
    growpart -N /dev/a 1 | wipefs ? | wipefs -an /dev/a | mkfs.ext4 -n /dev/a | mkfs.xfs -N /dev/a
    mkfs.ext4 /var/disk | mkswap /swapfile | resize2fs -P /dev/a | lvcreate --test a | mdadm --detail /dev/a
    cryptsetup status a | zpool list | btrfs fi df / | nvme list | kubectl get nodes --show-labels
    kubectl label no a b=c --dry-run=server | kubectl exec p -- kubectl label node a b=c | kubectl create token a
    kubectl run a --rm --image b | helm template a b | helm install a b --dry-run | docker node ls | launchpad describe
    docker run --rm mirantis/ucp:3 backup | docker run --rm mirantis/ucp:3 install --help
    docker run --rm mirantis/ucp-agent install | docker node update --availability drain n
    curl https://m/api/ucp/config-toml | curl -o /dev/null u | wget -qO- u | apt-get -s install a | rpm -qi a
    useradd -D | mount | sysctl -n a.b | python3 --version
"""

CHANGES = {
    "reboot machine": """
        reboot -f | shutdown -h +5 | init 6 | kexec -e | systemctl soft-reboot | systemctl isolate reboot.target
        systemctl start poweroff.target
        busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager Reboot b false
    """,
    "restart unit a.service": """
        systemctl -H h try-restart a.service | systemctl ? restart a.service | service a.service force-reload
        invoke-rc.d --quiet a.service restart | busctl call org.freedesktop.systemd1 /o i RestartUnit ss a.service fail
        dbus-send --dest=org.freedesktop.systemd1 /o i.Manager.RestartUnit string:a.service string:fail
    """,
    "reload unit a": "systemctl reload a | systemctl kill -s SIGHUP a",
    "disable unit a": "update-rc.d -f a remove | chkconfig --level 3 a off | rc-update del a",
    "stop unit k3s": "k3s-killall.sh | snap stop k3s | initctl stop k3s",
    "kill process a": "pkill -KILL -f a | killall -s 9 a | pkill -u root a | pkill -F /run/a.pid",
    "reload process a": "pkill -HUP a | pkill --signal USR1 a",
    "create network": "ip a a x dev e | ip ? route add ? | ip -n n r add x | ip x s add x | ip -b - <<< route add x",
    "change network": """
        ip l s e up | ip r replace x | ifconfig e mtu 9000 | route add x | nmcli c mod a b c | netplan apply
        ethtool -K e tso off | ovs-vsctl -- --may-exist add-br b | wg-quick up w | ipvsadm -C | setkey -F
    """,
    "create firewall": "iptables -w 5 -t nat -A X ? | ebtables -I X | nft 'add rule a b drop'",
    "change firewall": """
        ip6tables-legacy -P INPUT DROP | iptables-nft-restore x | nft -f x | ipset -! add a b | ufw --force reset
        firewall-cmd --add-port=? | netfilter-persistent reload
    """,
    "change disk": """
        parted -a opt /dev/a -- mkpart p 0 -1 | fdisk /dev/a <<< n w | sfdisk ? | sgdisk -n1:0:0 /dev/a | wipefs -fa ?
        mkfs -t xfs /dev/a | mkfs.xfs -n ftype=1 /dev/a | mkswap /dev/a | lvcreate -n t -L 1G v | btrfs fi res max /
        cryptsetup -q luksFormat /dev/a | mdadm --create /dev/md0
    """,
    "change node_labels": """
        kubectl -n x label no a b=c | oc label nodes --all b- | kubectl ? label node/? ? | dockerd --label a=b
        kubectl patch node a -p '{"metadata":{"labels":{}}}' | docker -H h node update --label-add a=b n
        kubectl apply -f - <<< {kind: Node, metadata: {name: a, labels: {b: c}}}
        curl -XPATCH -d '{"metadata":{"labels":{}}}' https://k/api/v1/nodes/a
    """,
    "change mke": """
        docker run --rm -it -e A=b --log-driver none r.example/mirantis/ucp:? install | launchpad apply -c x
        docker run ? docker/ucp upgrade | curl -T x ?/api/ucp/config-toml | docker service update ucp-agent
    """,
    "run code": """
        systemctl ? a | service a ? | ip route ? | ip -batch f | iptables ? | ufw ? | kubectl ? node a | parted /dev/a ?
        kubectl label ? a=b | kubectl patch node a -p ? | python3.12 x.py | perl -e x | docker run mirantis/ucp ?
    """,
    "create object secret/a": "kubectl create secret generic a --from-literal x=y",
    "delete object secret/a": "kubectl delete secrets a | kubectl delete -f - <<< {kind: Secret, metadata: {name: a}}",
    "write file /proc/sys/a/b": "sysctl -w a.b=1 | curl -fsSLo /proc/sys/a/b u | wget -qO /proc/sys/a/b u",
}

UNREPEATABLE = """
    useradd -r -s /bin/false a | groupadd a | userdel a | iptables -A X | iptables -N X | ip addr add x | ip rule add x
    ipset create a b | kubectl create ns a | kubectl taint node a b:NoSchedule | kubectl delete cm a | helm install a b
    kubectl create -f - <<< {kind: Job, metadata: {generateName: a-}}
    docker run -d --name a b | docker network create a | rpm -ivh a.rpm | mount --bind a b | wget https://h/a
"""
REPEATABLE = """
    groupadd -f a | adduser --system a | adduser a b | iptables -F | ip route replace x | ipset create a b -exist
    kubectl taint node a b:NoSchedule --overwrite | kubectl delete cm a --ignore-not-found | kubectl delete po -l a=b
    kubectl label ns a b=c | helm upgrade --install a b | mount -o remount,rw / | wget -nc https://h/a
"""

RUNS_A_B = """
    sudo -u x -E A=1 a -b | env -i -u X A=1 a -b | timeout -k 1 5 a -b | nice -n 5 a -b | nice -5 a -b | nohup a -b
    nsenter -t 1 -m -- a -b | chroot /host a -b | flock -w 1 /l a -b | runuser -u x -- a -b | stdbuf -oL a -b
    sshpass -p x a -b | screen -dmS x a -b | xargs a <<< -b | xargs -I% a % <<< -b | systemd-run --wait -p A=1 a -b
    ip netns exec n a -b | tmux new -d -s x a -b | find . -exec a -b ; | ssh h a -b <<< data
"""
RUNS_SCRIPT = """
    bash -euo pipefail -c 'a; b' | sh -lc 'a; b' | su - x -c 'a; b' | flock /l -c 'a; b' | ssh -p 2 h -t 'a;' b
    bash -s <<< a; b | at now <<< a; b | chroot /host <<< a; b | crontab - <<< 1 * * * * a; b | crontab <<< @daily a; b
"""


@pytest.mark.parametrize("line", rows(READS))
def test_reads_change_nothing(line):
    assert changes(line) == []


@pytest.mark.parametrize(("line", "expected"), [(row, key) for key, text in CHANGES.items() for row in rows(text)])
def test_changes(line, expected):
    change = changes(line)[0]
    assert [change.verb, change.resource, change.name][: len(expected.split())] == expected.split()


@pytest.mark.parametrize("line", rows(UNREPEATABLE) + rows(REPEATABLE))
def test_hazards(line):
    [change] = changes(line)
    assert (change.hazard is not None) == (line in rows(UNREPEATABLE))


@pytest.mark.parametrize("line", rows(RUNS_A_B))
def test_wrappers_run_their_command(line):
    [run] = outcomes(line)
    assert run == RunCommand(("a", "-b"), environment=("A=1",) if line.startswith(("sudo", "env")) else ())


@pytest.mark.parametrize("line", rows(RUNS_SCRIPT))
def test_scripts_reach_a_shell(line):
    assert [outcome.text for outcome in outcomes(line) if isinstance(outcome, RunScript)] == ["a; b"]


def test_a_shell_runs_a_file_unless_it_only_checks_it():
    assert outcomes("bash -x f.sh one") == [RunFile("f.sh", "bash", ("one",))]
    assert outcomes("bash -n f.sh") == []


@pytest.mark.parametrize(
    ("line", "fails"),
    [
        ("mkfs.xfs /dev/a", True),
        ("mkfs.xfs -f /dev/a", False),
        ("lvcreate -n a -L 1G v", True),
        ("vgcreate v /dev/a", True),
        ("parted -s /dev/a mkpart p 0 1", True),
        ("parted -s /dev/a mklabel gpt mkpart p 0 1", False),
        ("ovs-vsctl add-br a", True),
        ("ovs-vsctl --may-exist add-br a", False),
        ("brctl addbr a", True),
        ("zfs create -p a/b", False),
    ],
)
def test_a_forbidden_change_may_also_fail_the_second_time(line, fails):
    assert any(change.hazard and change.hazard.fails for change in changes(line)) == fails


def test_stopping_every_container_may_stop_any_daemon():
    [change] = changes(f"docker stop {Hole.PROBED.named('docker')}")
    assert show(change.name) == "<any_container>"


def test_now_adds_a_stop():
    assert [change.verb for change in changes("systemctl mask --now a")] == ["mask", "stop"]


@pytest.mark.parametrize(
    "line", ["pidof kube-proxy", "pgrep -f /bin/kube-proxy", "systemctl show -P MainPID kube-proxy.service"]
)
def test_kill_names_the_process_that_was_looked_up(line):
    [pid] = outcomes(line)
    assert changes(f"kill -9 {pid.text}")[0].name == "kube-proxy"


def test_kill_names_the_owner_of_a_pid_file():
    assert changes(f"kill {Hole.PROBED.named('/var/run/crio/crio.pid')}")[0].name == "crio"


def test_a_crontab_grows_only_if_the_old_one_is_kept_whole():
    [old] = outcomes("crontab -l")
    assert changes(f"crontab - <<< {old.text}@daily a")[0].hazard
    assert not changes("crontab - <<< @daily a")[0].hazard


def test_find_names_what_it_deletes():
    assert show(changes("find /etc/a/ -name '*.x' -delete")[0].name) == "/etc/a/<file>"


def test_facts_are_not_probes():
    assert outcomes("uname -r") == [Output(Hole.UNKNOWN.named("uname") + "\n"), Verdict()]
    assert outcomes("id someone") == []


def test_option_values_keep_their_positions():
    word = FileText("--command=reboot", Path("f"))
    assert parse([word], "--command").value("--command").span().column == 11


@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_no_grammar_fails_on_odd_arguments(name):
    odd = ["", "-", "--", "-c", "-n", "-f", "-exec", "run", "create", "label", "update", "0", Hole.UNKNOWN.named("x")]
    for args in [(), *((a,) for a in odd), *((a, b) for a in odd for b in odd)]:
        for stdin in (None, "{"):
            assert None not in list(COMMANDS[name](Command(name, args, stdin)))
