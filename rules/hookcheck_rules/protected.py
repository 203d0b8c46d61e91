"""What hookcheck protects without being told to."""

from hookcheck_rules.places import Configuration
from hookcheck_rules.units import Daemons


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# ansible-kubeadm calls these hooks between its drain and its uncordon.
DRAINED_STAGES = _words("pre_nodes_upgrade post_kube_upgrade post_cp_upgrade post_workers_upgrade post_nodes_upgrade")
CONTROL_PLANE = _words("etcd kube-apiserver kube-controller-manager kube-scheduler kube-proxy")
CLUSTER_DAEMONS = Daemons(
    names=CONTROL_PLANE
    + _words(
        """
        docker dockerd docker.io containerd cri-docker cri-dockerd cri-dockerd-mke crio cri-o kubelet kubelite
        etcd2 etcd3 etcd-events etcd-member k0s k0scontroller k0sworker k3s k3s-agent k3s-node k3s-server
        rke2 rke2-agent rke2-server
        """
    ),
    families=_words("kube-* k3s-* rke2-* k0s*"),
    look_alikes=_words(
        """
        kube-state-metrics* kube-bench* kube-hunter* kube-linter* kube-prometheus* k0sctl* k0smotron*
        *-exporter *-backup *-cleanup *-prune *-snapshot *-monitor *-healthcheck *-logrotate
        """
    ),
)
STATIC_POD_DIRECTORIES = _words("/etc/kubernetes/manifests /var/lib/rancher/rke2/agent/pod-manifests")

NETWORK_DAEMONS = Daemons(
    names=_words(
        """
        network networking NetworkManager network-manager systemd-networkd wicked wickedd netctl connman dhcpcd
        dhclient ifup ifupdown wg-quick ipsec strongswan strongswan-starter openvswitch openvswitch-switch ovs-vswitchd
        """
    )
)
NETWORK_FILES = Configuration(
    directories=_words(
        """
        /etc/netplan /run/netplan /lib/netplan /etc/network/interfaces.d /etc/NetworkManager /run/NetworkManager
        /etc/systemd/network /run/systemd/network /lib/systemd/network /usr/lib/systemd/network
        /etc/systemd/networkd.conf.d /etc/iproute2 /etc/netctl /etc/wicked /etc/nmstate /etc/ipsec.d /etc/swanctl
        /etc/strongswan /etc/strongswan.d
        """
    ),
    files=_words(
        """
        /etc/network/interfaces /etc/systemd/networkd.conf /etc/dhcpcd.conf /etc/conf.d/net /etc/wireguard/*.conf
        /etc/ipsec.conf /etc/ipsec.secrets /etc/strongswan.conf /etc/sysconfig/static-routes /etc/sysconfig/network
        /etc/sysconfig/network*/ifcfg-* /etc/sysconfig/network*/route* /etc/sysconfig/network*/rule*
        /etc/sysconfig/network/ifroute-* /etc/sysconfig/network/ifrule-* /etc/sysconfig/network-scripts/ifcfg-*
        /sys/class/net/bonding_masters /sys/class/net/*/mtu /sys/class/net/*/flags /sys/class/net/*/bonding/*
        """
    ),
)

FIREWALL_DAEMONS = Daemons(
    names=_words(
        """
        firewalld firewall ufw nftables iptables ip6tables ebtables arptables ipset netfilter-persistent
        iptables-persistent ipset-persistent SuSEfirewall2 shorewall shorewall6 ferm
        """
    )
)
FIREWALL_FILES = Configuration(
    directories=_words(
        "/etc/iptables /etc/nftables /etc/nftables.d /etc/ufw /etc/firewalld /etc/ipset.d /etc/shorewall /etc/ferm"
    ),
    files=_words(
        """
        /etc/nftables.conf /etc/nftables.nft /etc/iptables*.rules /etc/ip6tables*.rules /etc/network/iptables*
        /etc/ipset.conf /etc/ipset.rules /etc/default/ufw /lib/ufw/user*.rules /usr/lib/firewalld/zones/*
        /etc/sysconfig/iptables /etc/sysconfig/ip6tables /etc/sysconfig/ebtables /etc/sysconfig/ipset
        /etc/sysconfig/ipset.d/* /etc/sysconfig/nftables.conf /etc/sysconfig/SuSEfirewall2
        """
    ),
)

DISKS = _words(
    """
    /dev/sd* /dev/vd* /dev/xvd* /dev/hd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/dm-* /dev/rbd* /dev/nbd* /dev/dasd*
    /dev/mapper/* /dev/disk/* /dev/block/* /dev/*vg*/* /dev/hookcheck-disk
    """
)
ENGINE_SETTINGS = _words("*/docker/daemon.json /var/snap/docker/*/daemon.json")
KUBELET_SETTINGS = _words(
    """
    /etc/default/kubelet /etc/sysconfig/kubelet /etc/kubernetes/kubelet* /var/lib/kubelet/kubeadm-flags.env
    /var/snap/microk8s/*/args/kubelet */systemd/system/kubelet.service* */systemd/system/k3s* */systemd/system/rke2*
    /etc/rancher/*/config.yaml*
    """
)
ENGINE_COMMAND_LINES = _words("/etc/default/docker /etc/sysconfig/docker */systemd/system/docker.service*")
MKE_FILES = Configuration(files=_words("/var/lib/docker/volumes/ucp-*"))
CLIENT_BUNDLES = _words("ucp-bundle* mke-bundle* client-bundle*")
SYSRQ_TRIGGER = "/proc/sysrq-trigger"
