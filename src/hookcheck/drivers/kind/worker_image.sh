# Adapts the kind node's containerd and kubelet to a user namespace. They take the place of the sandbox's stand-ins.
rm /usr/libexec/hookcheck/{containerd,kubelet}
mv /etc/systemd/system/{kubelet,kind-images}.service /lib/systemd/system/
systemctl enable kind-images.service
systemctl disable docker.service
rm /lib/systemd/system/docker.service /usr/libexec/hookcheck/dockerd
mkdir -p /etc/kubernetes/{manifests,pki} /etc/cni/net.d /var/lib/kubelet

# The node is given no cgroup controller, and an overlay cannot be the upper directory of another.
sed -i 's/^disable_apparmor = true/&\ndisable_cgroup = true/; s/"overlayfs"/"native"/' /etc/containerd/config.toml
sed -i 's/images import/& --snapshotter=native/' /lib/systemd/system/kind-images.service

# A Pod's interface has no other end. One on the node would look like a hook's change to the network.
cat > /usr/lib/cni/unconnected <<'PLUGIN'
#!/bin/sh -e
[ "$CNI_COMMAND" = ADD ] || exec /usr/lib/cni/host-local
lease=$(/usr/lib/cni/host-local)
nsenter --net="$CNI_NETNS" ip -batch - <<COMMANDS
link add $CNI_IFNAME type bridge
address add $(echo "$lease" | jq -r '.ips[0].address') dev $CNI_IFNAME
link set $CNI_IFNAME up
COMMANDS
echo "$lease" | jq '.interfaces = [{name: env.CNI_IFNAME, sandbox: env.CNI_NETNS}] | .ips[0].interface = 0'
PLUGIN
chmod 755 /usr/lib/cni/unconnected
cat > /etc/cni/net.d/10-hookcheck.conflist <<'FILE'
{
  "cniVersion": "0.3.1",
  "name": "hookcheck",
  "plugins": [{
    "type": "unconnected",
    "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": "10.245.0.0/24"}]]}
  }]
}
FILE
