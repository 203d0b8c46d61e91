#!/bin/sh
# Starts systemd in a privileged container, so that neither it nor kubelet changes the host's sysctls.
set -eu

# A user namespace, as with rootless Docker, may refuse this. Its root cannot change the host through /sys anyway.
mount -o remount,bind,ro /sys || grep -qv 4294967295 /proc/self/uid_map

# Only the network's keys stay writable: the node has a network namespace of its own.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
echo 1 > /proc/sys/net/ipv4/ip_forward

# kubelet stops unless it can set these, so it gets private copies.
mkdir -p /run/private-sysctls
for key in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    [ -e "/proc/sys/$key" ] || continue
    copy=/run/private-sysctls/${key##*/}
    cat "/proc/sys/$key" > "$copy"
    mount --bind "$copy" "/proc/sys/$key"
done

mount --make-rshared /
exec /sbin/init
