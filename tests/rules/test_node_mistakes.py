"""The variants of the rules in the group `node`. Each row is code, and what its one finding quotes, or None."""

import pytest

from trees import module, play, report_on, write

UNIT = "[Service]\\nExecStart=/opt/app\\n"
INSTALLABLE = f"{UNIT}[Install]\\nWantedBy=multi-user.target\\n"
CONF = 'copy: {dest: /etc/a.conf, content: "a=1\\n"}'
REMOVE_UNWANTED = "file: {path: '/etc/{{ item }}', state: absent}\n  loop: \"{{ ['a.conf'] | difference(y) }}\""
LINK = "file: {src: /opt/a, dest: /usr/bin/a, state: link"
START = "service: {name: app, state: started}"
LATEST = "apt: {name: containerd.io, state: latest}"


def unit(content):
    return f'copy: {{dest: /etc/systemd/system/app.service, content: "{content}"}}'


def line(text, more=""):
    return f"lineinfile: {{path: /etc/a.conf, line: {text}, {more}}}"


def block(text, more=""):
    return f"blockinfile: {{path: /etc/a.conf, block: {text}, {more}}}"


def sysctl(value):
    return f"sysctl: {{name: vm.swappiness, value: '{value}'}}"


# A list is Ansible tasks, and a string is a script.
CASES = {
    "conflicting-tasks": [
        ([CONF, line("a=2", "regexp: ^a=")], "/etc/a.conf"),
        ([line("b=2"), CONF], "/etc/a.conf"),
        ([CONF, line("a=1")], None),
        ([CONF.replace("}", ", force: false}"), line("a=2")], None),
        ([CONF + "\n  notify: restart app", block("b")], "`restart app` is notified"),
        ([CONF, "replace: {path: /etc/a.conf, regexp: a=1, replace: a=2}"], "/etc/a.conf"),
        ([CONF, "replace: {path: /etc/a.conf, regexp: b=1, replace: b=2}"], None),
        ([CONF, "ini_file: {path: /etc/a.conf, section: s, option: a, value: 2}"], "/etc/a.conf"),
        ([CONF, "shell: sed -i s/a=1/a=2/ /etc/a.conf"], "/etc/a.conf"),
        ([CONF, "shell: echo b=1 >> /etc/a.conf"], "/etc/a.conf"),
        ([CONF, "shell: grep -q b=1 /etc/a.conf || echo b=1 >> /etc/a.conf"], "/etc/a.conf"),
        ([CONF, CONF.replace("1", "2")], "different content"),
        ([CONF, CONF], None),
        ([CONF.replace("a=1", "{{ ansible_managed | comment }}\\na=1"), line("a=2")], "/etc/a.conf"),
        ([CONF.replace("a=1", "{{ more }}\\na=1"), line("a=2")], None),
        (["shell: /opt/defaults > /etc/a.conf", line("a=2")], "/etc/a.conf"),
        (["shell: /opt/defaults > /etc/a.conf creates=/etc/a.conf", line("a=2")], None),
        ([line("'a=x{{ x }}'", "regexp: ^a="), line("'a=y{{ y }}'", "regexp: ^a=")], "`a=x<x>`"),
        ([CONF + "\n  when: x", CONF.replace("1", "2") + "\n  when: not x"], None),
        ([CONF + "\n  when: x", CONF.replace("1", "2") + "\n  when: x"], "different content"),
        ([CONF, "file: {path: /etc/a.conf, state: absent}"], None),
        (["file: {path: /etc/a.conf, state: absent}", CONF], "delete and write"),
        ([REMOVE_UNWANTED + "\n  when: x", CONF + "\n  when: [x, \"'a.conf' in y\"]"], None),
        ([CONF.replace("etc", "tmp"), line("a=2").replace("etc", "tmp")], None),
        ([line("a=1", "regexp: ^a="), line("a=2", "regexp: ^a=")], "`a=1`"),
        ([line("a=1", "regexp: ^a="), line("b=2", "regexp: ^b=")], None),
        ([line("'{{ item }}'", "regexp: ^a") + "\n  loop: [a1, a2]"], "two passes"),
        ([line("a=1"), line("a=1", "state: absent")], "`a=1`"),
        ([line("a=1"), "command: /opt/work", line("a=1", "state: absent")], None),
        ([block("a"), block("b")], "one marker"),
        ([block("a"), block("b", "marker: '# {mark} b'")], None),
        ([CONF.replace("}", ", mode: '0600'}"), "file: {path: /etc/a.conf, mode: 0644}"], "0600 and the mode 0644"),
        ([CONF.replace("}", ", mode: '644'}"), "file: {path: /etc/a.conf, mode: 0644}"], None),
        ([CONF.replace("}", ", mode: '644'}"), "command: chmod +x /etc/a.conf"], "+x"),
        (["file: {path: /srv/a, owner: a, recurse: true}", "file: {path: /srv/a/b, owner: b}"], "/srv/a/b"),
        (["file: {path: /srv/a, owner: a}", "file: {path: /srv/a/b, owner: b}"], None),
        ([START, START.replace("started", "stopped")], "start and stop app"),
        ([START.replace("started", "stopped"), CONF, START], None),
        ([START, "command: /opt/work", START.replace("started", "stopped")], None),
        (["apt: {name: [a, b], state: absent}", "apt: {name: b}"], "remove and install b"),
        ([sysctl(1), sysctl(2)], "vm.swappiness"),
        ([sysctl(1), sysctl(1)], None),
        ("sysctl -w vm.swappiness=1\nsysctl -w vm.swappiness=2", "vm.swappiness"),
        ("sysctl -w vm.swappiness=1\n/opt/work\nsysctl -w vm.swappiness=2", None),
        ("test -e /etc/ready || exit 1\necho a > /etc/a\necho b > /etc/a", "different content"),
        ("echo a > /etc/a\nsed -i s/a/b/ /etc/a", None),
        ('if [ "$1" ]; then echo a > /etc/a; else echo b > /etc/a; fi', None),
        ("chmod 600 /srv/a/key\nchmod -R 755 /srv/a", "/srv/a/key"),
        ("chmod -R 755 /srv/a\nchmod 600 /srv/a/key", None),
        ("systemctl start app\nsystemctl stop app", "app"),
    ],
    "relative-path": [
        (["copy: {src: /a, dest: usr/local/bin/a}"], "usr/local/bin/a"),
        (["lineinfile: path=a.conf line=a"], "a.conf"),
        (["file: {path: '{{ top }}/a'}\n  vars: {top: etc}"], "etc/a"),
        (["file: {path: '{{ top }}/a'}"], None),
        (["file: {path: ~/a}"], None),
        (["file: {path: .kube}"], None),
        (["file: {path: etc/a}\n  delegate_to: localhost"], None),
        (["file: {src: ../lib/a, dest: /usr/bin/a, state: link}"], None),
        (["command: /opt/make creates=etc/a"], "creates: etc/a"),
        (["command: /opt/make creates=etc/a chdir=/"], None),
        (["shell: /opt/make > done creates=done"], None),
        (["shell: echo a > etc/a"], "etc/a"),
        ("rm -f etc/a", "etc/a"),
        ("cd /\nrm -f etc/a", None),
        ("echo a > notes.txt", None),
        ("tar xf /opt/a.tar\nrm -f usr/bin/a", None),
    ],
    "decimal-mode": [
        *(([f"file: {{path: /a, mode: {mode}}}"], f"mode: {mode}") for mode in (400, 440, 500, 600, 644, 777, 1777)),
        *(([f"file: {{path: /a, mode: {mode}}}"], None) for mode in ("0644", "'644'", 420, 493, 511, "01777", "0620")),
        (["file: path=/a mode=644"], None),
        (["file: {path: /a, mode: '{{ m }}'}\n  vars: {m: 644}"], "mode: 644"),
        (["file: {path: /a, mode: '{{ m }}'}\n  vars: {m: 0644}"], None),
        (["file: {path: /a, mode: '{{ item.m }}'}\n  loop: [{m: 0644}]"], '"420"'),
        (["file: {path: /a, mode: '{{ item.m }}'}\n  loop: [{m: '0644'}]"], None),
    ],
    "mode-through-link": [
        ([LINK + ", mode: '0644'}"], "/opt/a"),
        ([LINK + ", owner: app}"], "owner app"),
        ([LINK + ", owner: app, follow: false}"], None),
        ([LINK + ", owner: root}"], None),
        (["file: {path: /opt/a, mode: '0755'}", LINK + ", mode: '0755'}"], None),
        ([LINK + "}", "file: {path: /usr/bin/a, mode: '0600'}"], "/opt/a"),
        ("ln -sf /opt/a /usr/bin/a\nchmod 777 /usr/bin/a", "/opt/a"),
        ("ln -sf /opt/a /usr/bin/a\nchmod +x /usr/bin/a", None),
        ("ln -sf /opt/a /usr/bin/a\nchown -h app /usr/bin/a", None),
    ],
    "lost-at-boot": [
        ("swapoff -a", "swapoff -a"),
        ("sudo swapoff -a\nsed -i /swap/d /etc/fstab", None),
        ("swapoff -a\nsystemctl mask swap.target", None),
        ("swapoff -a\nswapon -a", None),
        (["command: swapoff -a", "mount: {path: none, fstype: swap, state: absent}"], None),
        (["command: swapoff -a", "mount: {src: /dev/b, path: /data, fstype: xfs, state: mounted}"], "swapoff"),
        ("modprobe ip_vs\nmodprobe ip_vs_rr\necho ip_vs_rr > /etc/modules-load.d/a.conf", "ip_vs into"),
        ("modprobe nvme-tcp\necho nvme_tcp >> /etc/modules", None),
        ('modprobe a\necho "$1" > /etc/modules-load.d/a.conf', None),
        ("modprobe -r a", None),
        ('modprobe "$MODULE"', "<MODULE>"),
        ('modprobe "$MODULE"\necho a > /etc/modules-load.d/a.conf', None),
        ('sysctl -w "$KEY=1"', "<KEY>"),
        (["modprobe: {name: '{{ item }}'}\n  loop: [a, b]"], "a and b"),
        (["modprobe: {name: a, persistent: present}"], None),
        ([unit(UNIT.replace("/opt/app", "/sbin/modprobe rbd")), "command: modprobe rbd"], None),
        ("sysctl -w vm.swappiness=1", "vm.swappiness"),
        ("echo 1 > /proc/sys/vm/swappiness\necho vm.other=1 > /etc/sysctl.d/a.conf", "vm.swappiness"),
        ("sysctl -w vm.swappiness=1\necho 'vm.swappiness = 1' > /etc/sysctl.d/a.conf", None),
        ("echo 3 > /proc/sys/vm/drop_caches", None),
        ("echo never > /sys/kernel/mm/transparent_hugepage/enabled", "transparent_hugepage"),
        ("setenforce 0", "setenforce 0"),
        ("setenforce 0\nsed -i s/=enforcing/=permissive/ /etc/selinux/config", None),
        ("mount /dev/sdb1 /data", "/data"),
        ("mount /dev/sdb1 /data\numount /data", None),
        ([unit(INSTALLABLE), START], "starts app"),
        ([unit(INSTALLABLE), START.replace("}", ", enabled: true}")], None),
        ([unit(INSTALLABLE), START, "command: systemctl enable app.service"], None),
        ([unit(UNIT), START], None),
        (["dnf: {name: app}", START], "starts app"),
        (["apt: {name: app}", START], None),
        ("systemctl start app", "starts app"),
        ("systemctl enable --now app", None),
        (
            "curl -o /etc/systemd/system/containerd.service https://example.com\nsystemctl start containerd",
            "containerd",
        ),
        ("systemctl stop app\nsystemctl start app", None),
    ],
    "runtime-upgrade": [
        ([LATEST], "containerd.io"),
        ([LATEST.replace("latest", "present")], None),
        (["dnf: {name: [jq, docker-ce], state: latest}"], "docker-ce"),
        (["apt: {name: docker-compose, state: latest}"], None),
        (["apt: {upgrade: dist}"], "containerd"),
        (["yum: {name: '*', state: latest}"], "containerd"),
        (["yum: {name: '*', state: latest, exclude: 'containerd*'}"], None),
        (["dpkg_selections: {name: containerd.io, selection: hold}", "apt: {upgrade: dist}"], None),
        (["command: kubectl drain a", LATEST], None),
        (["service: {name: containerd, state: stopped}", LATEST], None),
        (["service: {name: crio, state: stopped}", LATEST], "containerd"),
        (["command: systemctl stop containerd", "command: systemctl start containerd", LATEST], "containerd"),
        ("apt-get update", None),
        ("apt-get -o Dpkg::Options::=--force-confold -y upgrade", "apt-get upgrade"),
        ("apt-mark hold kubelet\napt-get -y dist-upgrade", "dist-upgrade"),
        ("apt-mark hold containerd.io\napt-get -y dist-upgrade", None),
        ("apt-get install --only-upgrade -y cri-o", "cri-o"),
        ("yum -y update", "yum update"),
        ("yum -y update openssl", None),
        ("yum -y update\nyum -y install containerd.io", None),
    ],
}


@pytest.mark.parametrize(("rule", "code", "quoted"), [(rule, *row) for rule, rows in CASES.items() for row in rows])
def test_variant(tmp_path, rule, code, quoted):
    if isinstance(code, str):
        name, text = "hook.sh", f"#!/bin/bash\n{code}\n"
    else:
        name, text = "site.yml", play("\n".join(f"- {task}" for task in code))
    report = report_on(write(tmp_path, {name: text}), name)
    assert report.bundles
    assert not report.failures
    messages = [finding.message for finding in report.findings if finding.rule == rule]
    assert len(messages) == (quoted is not None), messages
    assert all(quoted in message for message in messages), messages


@pytest.mark.parametrize(
    ("task", "count"),
    [
        ("apt: {name: containerd.io=1.7.2-1}", 1),
        ("command: apt-get install -y containerd.io", 1),
        ("command: apt-get install -y --no-upgrade containerd.io", 0),
        ("shell: command -v containerd || apt-get install -y containerd.io", 0),
        ("apt: {name: [containerd.io, jq=1.6]}", 0),
    ],
)
def test_an_installation_replaces_the_runtime_only_on_a_running_node(tmp_path, task, count):
    write(tmp_path, module("day2", f"- {task}") | {"fresh/site.yml": play(f"- {task}")})
    found = [each.span.path.parent.name for each in report_on(tmp_path).findings if each.rule == "runtime-upgrade"]
    assert found == ["day2"] * count


@pytest.mark.parametrize(("name", "count"), [("setup.sh", 1), ("reset.sh", 0)])
def test_a_reset_need_not_last(tmp_path, name, count):
    report = report_on(write(tmp_path, {name: "#!/bin/sh\nswapoff -a\n"}), name)
    assert [finding.rule for finding in report.findings].count("lost-at-boot") == count
