"""What an engine and kind must be told about the node image that is built from packages."""

import json

from hookcheck.drivers.kind.tools import COREDNS, KUBERNETES

VERSION = f"v{KUBERNETES}"
ENTRYPOINT = "/usr/local/bin/entrypoint"
BUSYBOX = "localhost/hookcheck/busybox:1"
ETCD_TAG = "3.4.23-0"
COREDNS_TAG = f"v{COREDNS}"
PAUSE = "registry.k8s.io/pause:3.10.1"
POD_SUBNET = "10.244.0.0/16"

ENVIRONMENT = ("container=docker", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
# The archive is a bare root file system. `podman import` takes each of these after --change.
IMPORT_CHANGES = (f'ENTRYPOINT ["{ENTRYPOINT}"]', *(f"ENV {variable}" for variable in ENVIRONMENT))
# What has systemd shut down. The engine is told when it starts the node.
STOP_SIGNAL = "SIGRTMIN+3"

# The `networking` of kind's configuration. The image has a static CNI file, which serves one node.
NETWORKING = {"disableDefaultCNI": True, "podSubnet": POD_SUBNET}

_UNELECTED = {"extraArgs": {"leader-elect": "false"}}
# The defaults spare a large cluster's API server, and would have a case wait.
_EAGER = {
    "extraArgs": {
        "kube-api-qps": "200",
        "kube-api-burst": "400",
        "node-monitor-period": "1s",
        "pvclaimbinder-sync-period": "2s",
    }
}

# The `kubeadmConfigPatches` of kind's configuration.
KUBEADM_PATCHES = tuple(
    json.dumps(patch)
    for patch in (
        {"kind": "ClusterConfiguration", "etcd": {"local": {"imageTag": ETCD_TAG}}, "dns": {"imageTag": COREDNS_TAG}},
        # One node has nobody to elect, and a busy machine would lose the lease.
        {"kind": "ClusterConfiguration", "controllerManager": _UNELECTED, "scheduler": _UNELECTED},
        {"kind": "ClusterConfiguration", "controllerManager": _EAGER},
        # The usual way writes to etcd every ten seconds, unseen by any watch, so that all objects are listed again.
        {"kind": "ClusterConfiguration", "apiServer": {"extraArgs": {"endpoint-reconciler-type": "master-count"}}},
        {"kind": "InitConfiguration", "patches": {"directory": "/kind/kubeadm-patches"}},
        {"kind": "KubeletConfiguration", "cgroupDriver": "cgroupfs", "cgroupRoot": "/"},
        # Pods do not inherit this machine's search domains, for which nothing answers.
        {"kind": "KubeletConfiguration", "resolvConf": ""},
        # Zero leaves the kernel's conntrack settings alone. Some are host-wide.
        {
            "kind": "KubeProxyConfiguration",
            "conntrack": {"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"},
        },
    )
)
