# Makes Debian with containerd into what kind expects of a node.
put() { mkdir -p "${1%/*}" && cat > "$1"; }

printf %s "$VERSION" | put /kind/version
# kind insists on a class. It is replaced once the cluster is up.
put /kind/manifests/default-storage.yaml <<'FILE'
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
provisioner: kubernetes.io/no-provisioner
FILE

# etcd 3.4 has neither /livez nor /readyz.
put /kind/kubeadm-patches/etcd+strategic.yaml <<'FILE'
spec:
  containers:
    - name: etcd
      livenessProbe: {httpGet: {path: /health}}
      readinessProbe: {httpGet: {path: /health}}
      startupProbe: {httpGet: {path: /health}}
FILE

put /etc/containerd/config.toml <<FILE
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "overlayfs"

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "/etc/cni/net.d"
FILE

put /etc/cni/net.d/10-hookcheck.conflist <<FILE
{
  "cniVersion": "0.3.1",
  "name": "hookcheck",
  "plugins": [{
    "type": "ptp",
    "ipam": {
      "type": "host-local",
      "dataDir": "/run/cni-ipam",
      "ranges": [[{"subnet": "$POD_SUBNET"}]],
      "routes": [{"dst": "0.0.0.0/0"}]
    }
  }]
}
FILE

# Raising limits needs a capability that not every host has, and modules belong to the host's kernel.
sed -i -E '/^(Limit[A-Z]+|OOMScoreAdjust|ExecStartPre)=/d' /lib/systemd/system/containerd.service

# Without the default dependencies the boot does not wait for these two: kind gives it only 30 seconds.
put /etc/systemd/system/kind-images.service <<'FILE'
[Unit]
Description=Import the cluster's images
DefaultDependencies=no
Wants=containerd.service
After=containerd.service
ConditionPathExists=!/kind/images/imported

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'ls /kind/images/*.tar | xargs -n1 ctr --namespace=k8s.io images import'
ExecStart=/bin/touch /kind/images/imported

[Install]
WantedBy=multi-user.target
FILE

put /etc/systemd/system/kubelet.service <<'FILE'
[Unit]
Description=kubelet
DefaultDependencies=no
After=containerd.service kind-images.service
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0

[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
    --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
FILE

mkdir -p /etc/kubernetes/manifests
systemctl enable containerd.service kind-images.service kubelet.service
# etcd runs in a Pod.
systemctl disable etcd.service
rm /usr/bin/etcd

# In a privileged container these would reach the host's kernel, devices or disks.
systemctl mask systemd-sysctl.service systemd-modules-load.service systemd-binfmt.service systemd-pstore.service \
    proc-sys-fs-binfmt_misc.automount systemd-udevd.service systemd-udevd-{control,kernel}.socket \
    systemd-udev-trigger.service systemd-journald-audit.socket systemd-remount-fs.service systemd-repart.service \
    systemd-random-seed.service systemd-logind.service kmod-static-nodes.service modprobe@.service \
    sys-kernel-{debug,tracing,config}.mount sys-fs-fuse-connections.mount dev-hugepages.mount \
    getty.target console-getty.service cron.service e2scrub_reap.service \
    {e2scrub_all,fstrim,apt-daily,apt-daily-upgrade,dpkg-db-backup,logrotate,systemd-tmpfiles-clean}.timer
printf '[Journal]\nReadKMsg=no\n' | put /etc/systemd/journald.conf.d/hookcheck.conf
ln -sf multi-user.target /lib/systemd/system/default.target
rm -rf /var/log/journal /etc/hookcheck-node
: > /etc/machine-id
