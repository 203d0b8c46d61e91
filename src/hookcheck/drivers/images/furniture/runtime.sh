# Adds the files, programs and packages of the kubelet and the container runtime. What the image has is left alone.
programs=/usr/libexec/hookcheck/programs

put() {
    [ -e "$1" ] || [ -L "$1" ] || install -D -m "${2:-644}" /dev/stdin "$1"
}

program() {
    command -v "$1" >/dev/null || put "/usr/bin/$1" 755 < "$programs/runtime.sh"
}

# A kind node has the real ones, and is given their settings when it joins.
is_idle() {
    [ -e "/usr/libexec/hookcheck/$1" ] && ! command -v "$1" >/dev/null
}

# Like the real daemon, the unit then refuses to start on settings that do not parse.
check_at_start() {
    sed -i "s|^ExecStart=|ExecStartPre=/usr/bin/$2 --validate\n&|" "/lib/systemd/system/$1.service"
}

mkdir -p /etc/kubernetes/manifests /etc/kubernetes/pki /etc/cni/net.d /opt/cni/bin /var/lib/kubelet /etc/containerd
echo 'KUBELET_EXTRA_ARGS=' | put /etc/default/kubelet
printf '%s-endpoint: unix:///run/containerd/containerd.sock\n' runtime image | put /etc/crictl.yaml

if is_idle containerd; then
    for name in containerd ctr crictl runc; do program $name; done
    containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' | put /etc/containerd/config.toml
    mkdir -p /var/lib/containerd
    check_at_start containerd containerd
fi

if is_idle dockerd; then
    for name in docker dockerd; do program $name; done
    put /etc/docker/daemon.json <<'FILE'
{
  "exec-opts": ["native.cgroupdriver=systemd"],
  "log-driver": "json-file",
  "storage-driver": "overlay2"
}
FILE
    echo '#DOCKER_OPTS=""' | put /etc/default/docker
    mkdir -p /var/lib/docker
    check_at_start docker dockerd
fi

if is_idle kubelet; then
    for name in kubelet kubeadm; do program $name; done
    put /var/lib/kubelet/config.yaml <<'FILE'
apiVersion: kubelet.config.k8s.io/v1beta1
authentication:
  anonymous:
    enabled: false
  webhook:
    enabled: true
  x509:
    clientCAFile: /etc/kubernetes/pki/ca.crt
authorization:
  mode: Webhook
cgroupDriver: systemd
clusterDNS:
- 10.96.0.10
clusterDomain: cluster.local
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
healthzBindAddress: 127.0.0.1
healthzPort: 10248
kind: KubeletConfiguration
rotateCertificates: true
staticPodPath: /etc/kubernetes/manifests
FILE
    echo 'KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///run/containerd/containerd.sock"' |
        put /var/lib/kubelet/kubeadm-flags.env
    # kubeadm's packages have had it in both places. The one in /etc hides the other.
    for directory in /usr/lib /etc; do
        put $directory/systemd/system/kubelet.service.d/10-kubeadm.conf <<'FILE'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
FILE
    done
fi
# Settings that are older than this file need no parsing, which keeps a boot short.
touch /usr/libexec/hookcheck/furnished

command -v dpkg-deb >/dev/null || exit 0
cd "$(mktemp -d)"
architecture=$(dpkg --print-architecture)

# NAME VERSION [UNIT]. It owns no file, so a real package can take its place. Removing it stops its unit.
package() {
    if dpkg -s "$1" >/dev/null 2>&1; then return; fi
    install -D -m 644 /dev/stdin "$1/DEBIAN/control" <<CONTROL
Package: $1
Version: $2
Architecture: $architecture
Section: hookcheck
Maintainer: hookcheck
Description: Stand-in for $1
CONTROL
    [ -z "${3:-}" ] || install -m 755 /dev/stdin "$1/DEBIAN/prerm" <<PRERM
#!/bin/sh
[ "\$1" != remove ] || [ ! -d /run/systemd/system ] || systemctl stop $3
PRERM
    dpkg-deb -Znone --build "$1" >/dev/null
}

version() {
    "$1" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1 | grep . || echo 0
}

kubernetes=$(version kubelet)-1.1
package kubelet "$kubernetes" kubelet.service
for name in kubeadm kubectl cri-tools; do package $name "$kubernetes"; done
package kubernetes-cni 1.7.1-1.1
# Node code knows containerd by either name.
package containerd.io "$(version containerd)-1" containerd.service
package containerd "$(version containerd)-1" containerd.service
if command -v dockerd >/dev/null; then
    package docker-ce "5:$(version dockerd)-1" docker.service
    package docker-ce-cli "5:$(version dockerd)-1"
fi
find . -name '*.deb' -exec dpkg --install {} + >/dev/null
rm -rf "$PWD" /run/hookcheck/used
