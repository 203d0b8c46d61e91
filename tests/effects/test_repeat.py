import pytest

from shell_analysis import analyse, scripts

CERTAIN = r"""
    echo a >> /etc/a
    echo a >> /etc/login.defs
    echo a >> /etc/rsyslog.conf
    [ -n "$X" ] && echo a >> /etc/a
    [ -f /etc/a ] && echo a >> /etc/a
    [ -f /etc/never ] || echo a >> /etc/a
    mkdir -p /opt/a; [ -f /opt/a/never ] || echo a >> /etc/a
    grep -q b /etc/a || echo a >> /etc/a
    grep -q a /etc/b || echo a >> /etc/a
    grep -q a /etc/a && echo a >> /etc/a
    grep -q a /etc/a; echo a >> /etc/a
    grep -q ubuntu /etc/os-release && echo a >> /etc/a
    [ -f /etc/a ] || echo b > /etc/a; echo a >> /etc/a
    [ "$(cat /etc/b)" = b ] || exit 1; echo a >> /etc/a
    die() { exit 1; }; [ "$(cat /etc/b)" = b ] || die; echo a >> /etc/a
    touch /etc/a; echo a >> /etc/a
    exec >> /etc/a; echo a
    date > /etc/a
    rm -f /etc/a; date >> /etc/a
    echo a > /etc/a; date > /etc/a
    t=$(mktemp); date > "$t"; mv "$t" /etc/a
    cp /etc/a "/etc/a.$(date +%s)"
    useradd a
    useradd a || exit 1; echo done
    [ -f /etc/a ] && mv /etc/a /etc/a.$(date +%s); echo a > /etc/a
    iptables -t nat -F; iptables -A INPUT -j a
    iptables -F; iptables -N a
    iptables -D INPUT -p tcp --dport 1 -j a || true; iptables -A INPUT -p tcp --dport 2 -j a
    if [ "$(lister)" = a ]; then echo yes; fi; echo a >> /etc/a
    f() { [ "$(lister)" = a ] && return; echo no; }; f; echo a >> /etc/a
    while lister | grep -v a; do sleep 1; done; echo a >> /etc/a
    mysql -e 'CREATE DATABASE a'
    kubectl get ns a && { echo a >> /etc/a; kubectl delete ns a; }
    kubectl delete ns a --ignore-not-found; kubectl -n b create secret generic c
    kubectl create secret generic a --from-literal=b=$RANDOM --dry-run=client -o yaml | kubectl apply -f -
    useradd a; if [ $? -ne 0 ]; then exit 1; fi; echo done
    useradd a; s=$?; [ $s -eq 0 ] || exit $s; echo done
    set -eo pipefail; useradd a | tee /var/log/a; echo done
    set -e; v=$(kubectl create ns a); echo done
    set -e; mkdir /var/log/a; echo done
    perl -pi -e 's/a/aa/' /etc/a
    crontab -l > /tmp/t; echo '@daily a' >> /tmp/t; crontab /tmp/t
    iptables -A INPUT -j a; iptables -D OUTPUT -j b || true
    sed -i /b/d /etc/a; echo a >> /etc/a
    echo "$(cat /etc/a) b" > /etc/a
    t=$(mktemp); cp /etc/a $t; echo a >> $t; mv $t /etc/a
    v=$(cat /etc/b); if [ -n "$v" ]; then useradd a; fi
    v=$(cat /etc/b); if [ "$v" = n ]; then exit 0; fi; installer; echo a >> /etc/a
    v=$(grep ^v= /etc/b | cut -d= -f2); case $v in a) apt-get install a; echo a >> /etc/a ;; esac
    if [ "$(id -u)" -ne 0 ]; then exit; fi; echo a >> /etc/a
    [ "$(uname -m)" = arm ] || echo a >> /etc/a
    grep -q ubuntu /etc/os-release || { yum install a; echo a >> /etc/a; }
    cat /etc/issue | grep -q Debian || echo a >> /etc/a
    echo "$X" | grep -q a || echo a >> /etc/a
    if command -v apt-get; then :; else echo a >> /etc/a; fi
    os=a; [ -f /etc/redhat-release ] && os=b; if [ $os = a ]; then yum install a; echo a >> /etc/a; fi
    installer; if [ $? -eq 0 ]; then echo a >> /etc/a; fi
    f() { installer; s=$?; [ $s -ne 0 ] && return 1; echo a >> /etc/a; }; f
    v=$(ip -o addr | awk '{print $4}'); [ -n "$v" ] && echo "$v" >> /etc/a
    [[ $(hostname) =~ master ]] && echo a >> /etc/a
    for n in $(lister); do echo "$n" >> /etc/a; done
    v=$(openssl rand -hex 8 || date); echo "$v" > /etc/a
    kubeadm reset -f; docker run --name a a
    v=$(hostnamectl | awk '/Operating/ {print $3}'); if [ $v = $X ]; then apt-get install a; echo a >> /etc/a; fi
    if [ "$(lister)" = centos ]; then yum install a; echo a >> /etc/a; fi
    case $(lister) in Ubuntu*) apt-get install a; echo a >> /etc/a ;; esac
    [ "$(free -m | awk '/Mem/ {print $2}')" -gt 2000 ] && echo a >> /etc/a
    [ "$(grep MemTotal /proc/meminfo | awk '{print $2}')" -gt 2000 ] && echo a >> /etc/a
    [ "$(stat -fc %T /sys/fs/cgroup/)" = tmpfs ] && echo a >> /etc/a
    ctr -n k8s.io run --rm --net-host etcd a etcdctl snapshot save /b/$(date +%s).db --cacert=/c
    docker run --rm -v /b:/b etcd etcdctl snapshot save /b/$(date +%s).db
    kubectl patch deploy a --type=json -p '[{op: add, path: /spec/a/0, value: b}]'
"""
LIKELY = r"""
    echo a >> "$1"
    mv /etc/a /etc/b
    umount /mnt/a
    cp /etc/a /etc/a.bak; sed -i s/a/b/ /etc/a
    kubectl patch deploy a --type=json -p '[{"op": "remove", "path": "/spec/a"}]'
    kubectl patch deploy a -p 'spec: {b: 1}'; kubectl patch deploy a --type=json -p '[{op: remove, path: /spec/a}]'
    growpart /dev/sda 1
    [ -f /etc/a ] && ip link del a
    iptables -P INPUT ACCEPT; iptables -D INPUT -j a
    [ -n "$X" ] && rm -f /etc/a; echo a >> /etc/a
    case $1 in a) useradd a ;; b) userdel a || true ;; esac
"""
REPEATABLE = r"""
    kubectl taint node a b=c:NoExecute; kubectl taint node a b-
    echo a >> /etc/a; sort -u -o /etc/a /etc/a
    grep -v a /etc/a > /tmp/a; echo a >> /tmp/a; mv /tmp/a /etc/a
    t=$(mktemp); cp /etc/a $t; sed -i /a/d $t; echo a >> $t; mv $t /etc/a
    t=$(mktemp); cp /etc/a $t; grep -q a $t || echo a >> $t; mv $t /etc/a
    echo a >> /var/log/a
    date >> "$LOG_FILE"
    echo a >> /opt/a.log
    echo 1 >> /proc/sys/a
    t=$(mktemp -d); cd "$t"; echo a >> a
    echo a >> /tmp/a.$$
    echo '@daily root date >> /etc/a' > /etc/cron.d/a
    echo a > /etc/a; echo b >> /etc/a
    : > /etc/a; echo b >> /etc/a
    > /etc/a; echo b >> /etc/a
    rm -rf /opt/a; mkdir /opt/a; echo b >> /opt/a/b
    rm -f /opt/a/*; echo b >> /opt/a/b
    [ -f /etc/a ] && rm /etc/a; echo b >> /etc/a
    sed -i /^a/d /etc/a; echo a >> /etc/a
    date > /opt/a; rm /opt/a
    useradd a || true
    useradd a; echo done
    [ -f /etc/a ] && mv /etc/a /etc/a.$(date +%s)
    grep -q a /etc/yum.conf || echo a >> /etc/yum.conf
    cat /etc/issue | grep -q a || echo a >> /etc/issue
    [ -f /etc/a-version ] || { installer; echo a >> /etc/a; }
    iptables -F -t nat; iptables -t nat -A POSTROUTING -s 10.0.0.0/8 -j a
    iptables -F INPUT; iptables -I INPUT 1 -j a
    iptables -F; iptables -X; iptables -N a
    found=0; [ "$(lister)" = a ] && found=1; [ $found = 1 ] || echo a >> /etc/a
    [ "$(lister)" = a ] && exit 0; echo a >> /etc/a
    mysql -e 'CREATE DATABASE IF NOT EXISTS a; DROP USER IF EXISTS b; CREATE USER b'
    cp /etc/a /etc/a.bak
    [ -f /etc/a.bak ] || cp /etc/a /etc/a.bak; sed -i s/a/b/ /etc/a
    kubectl get ns a && kubectl delete ns a
    id a && userdel a
    iptables -C INPUT -j a && iptables -D INPUT -j a
    docker ps -a | grep -q a && docker rm -f a; docker run --name a b
    kubectl get ns a 2>&1 | grep -q NotFound && kubectl create ns a
    kubectl delete ns a --ignore-not-found; kubectl create ns a; kubectl -n a create secret generic b
    useradd a; if [ $? -ne 0 ]; then echo there; fi; echo done
    set -e; useradd a | tee /var/log/a; echo done
    id a || useradd a
    grep -q ^a: /etc/passwd || useradd a
    getent group a; if [ $? -ne 0 ]; then groupadd a; fi
    kubectl delete ns a --ignore-not-found; kubectl create ns a
    iptables -D INPUT -j a; iptables -A INPUT -j a
    [ -f /etc/a ] || date > /etc/a
    cd /etc; [ -f a ] || date > a
    [ -d /opt/a/.git ] || git clone u /opt/a
    [ -e /opt/done ] || { installer; echo a >> /etc/a; }
    if [ -f /etc/a ]; then mv /etc/a /etc/b; fi
    grep -q '^a=' /etc/a || echo "a=$X" >> /etc/a
    grep -q '^a' /etc/a || cat >> /etc/a <<E¶b¶a¶E
    grep -q a /etc/a || { echo a >> /etc/a; echo b >> /etc/b; }
    add() { grep -qxF "$1" "$2" && return; echo "$1" >> "$2"; }; add a /etc/a
    has() { grep -q "$1" /etc/a; }; has a || echo a >> /etc/a
    grep -q '^X=.*audit' /etc/a || sed -i 's/^X=/&audit /' /etc/a
    grep -q '^[^#].*swap' /etc/a && sed -i '/swap/s/^/#/' /etc/a
    n=$(grep -c a /etc/a); if [ "$n" -eq 0 ]; then echo a >> /etc/a; fi
    found=0; grep -q a /etc/a && found=1; [ $found = 1 ] || echo a >> /etc/a
    for l in a b; do grep -q $l /etc/a && continue; echo $l >> /etc/a; done
    (crontab -l | grep -v a; echo '@daily a') | crontab -
    [ -f /root/k.pub ] || ssh-keygen -f /root/k
    [ -e /sys/class/net/a ] && ip link del a
    grep -q a /etc/a; s=$?; id b; t=$?; [ $s -ne 0 ] && echo a >> /etc/a
    [ -z "$(grep a /etc/a)" ] && echo a >> /etc/a
    cat /etc/a | grep -q '^[^#].*swap' && sed -i '/swap/s/^/#/' /etc/a
    [ "$(cat /etc/version.a)" = 2 ] || { echo a >> /etc/a; echo 2 > /etc/version.a; }
    [ -z "$(kubectl get ns a)" ] && kubectl create ns a
    [ -z "$(command -v a)" ] && { installer; echo a >> /etc/a; }
    for l in $(ip -o link | cut -d: -f2); do ip link del $l; done
    kubectl get pods -o name | while read p; do kubectl delete $p; done
    for f in /etc/a/*.repo; do mv $f $f.off; done
    v=$(cat /etc/a || openssl rand -hex 8); echo "$v" > /etc/a
    v=$(cat /etc/a); echo "${v:-$RANDOM}" > /etc/a
    if [ -f /etc/a ]; then v=$(cat /etc/a); else v=$(uuidgen); fi; echo "$v" > /etc/a
    kubeadm reset -f; kubeadm init; kubectl create ns a
    [ "$(free -m | awk '/Swap/ {print $2}')" -eq 0 ] && { swapon /a; echo a >> /etc/fstab; }
    kubectl patch deploy a -p 'spec: {a: 1}'; kubectl patch deploy a --type=json -p '[{op: remove, path: /spec/a}]'
    docker run --rm -v /b:/b etcd etcdctl snapshot save /b/latest.db
    apt-get -d install a; mv /var/cache/apt/archives/*.deb /srv
"""


def certainties(directory, script):
    analysis = analyse(directory, script)
    assert analysis.effects
    return {effect.change.hazard.certain for effect in analysis.effects if effect.change.hazard}


@pytest.mark.parametrize("script", scripts(CERTAIN))
def test_a_second_run_differs(tmp_path, script):
    assert certainties(tmp_path, script) == {True}


@pytest.mark.parametrize("script", scripts(LIKELY))
def test_a_second_run_may_differ(tmp_path, script):
    assert certainties(tmp_path, script) == {False}


@pytest.mark.parametrize("script", scripts(REPEATABLE))
def test_a_second_run_is_safe(tmp_path, script):
    assert certainties(tmp_path, script) == set()
