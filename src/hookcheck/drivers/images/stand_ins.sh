# Adds to Debian what every node promises, and removes what cannot work in a namespace.
echo 'This machine is a throwaway hookcheck node.' > /etc/hookcheck-node

mkdir -p /usr/libexec/hookcheck
for program in containerd kubelet dockerd; do
    name=$(echo "$program" | sed s/dockerd/docker/)
    # Under the real program's name, so that pkill and pidof find it.
    cp /usr/bin/sleep "/usr/libexec/hookcheck/$program"
    cat > "/lib/systemd/system/$name.service" <<UNIT
[Unit]
Description=Stand-in for $name

[Service]
ExecStart=/usr/libexec/hookcheck/$program infinity
ExecReload=/usr/bin/true
Restart=always

[Install]
WantedBy=multi-user.target
UNIT
    systemctl enable "$name.service"
done

# These need the host's kernel, or would change the node's state while it is being compared.
systemctl mask sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount \
    sys-fs-fuse-connections.mount dev-hugepages.mount proc-sys-fs-binfmt_misc.automount systemd-binfmt.service \
    systemd-modules-load.service systemd-journald-audit.socket systemd-pstore.service e2scrub_reap.service \
    getty.target console-getty.service apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
    e2scrub_all.timer fstrim.timer logrotate.timer systemd-tmpfiles-clean.timer
rm -rf /var/log/journal
# D-Bus still starts logind on demand. At boot it takes longer than everything else together.
rm -f /lib/systemd/system/multi-user.target.wants/systemd-logind.service
ln -sf multi-user.target /lib/systemd/system/default.target

# systemd-sysctl does not truncate what it writes, which would garble the plain files that stand in for sysctls.
mkdir -p /lib/systemd/system/systemd-sysctl.service.d
cat > /lib/systemd/system/systemd-sysctl.service.d/hookcheck.conf <<'UNIT'
[Service]
ExecStart=
ExecStart=-/usr/sbin/sysctl --quiet --ignore --system
UNIT

# Do now what systemd would do at the first boot of every node.
systemd-sysusers

command -v update-grub || exit 0
# update-grub is real. Only grub-probe, which looks for the disk under the root file system, is not.
dpkg-divert --quiet --local --rename /usr/sbin/grub-probe
cat > /usr/sbin/grub-probe <<'PROBE'
#!/bin/sh
case "$*" in
    *--target=device*) echo /dev/hookcheck-root ;;
    *--target=fs_uuid*) echo 00000000-0000-4000-8000-000000000000 ;;
    *--target=fs_label*) ;;
    *--target=fs*) echo ext2 ;;
    *--target=partmap*) echo gpt ;;
esac
PROBE
chmod 755 /usr/sbin/grub-probe
mkdir -p /boot/grub /etc/default/grub.d
cat > /etc/default/grub <<'DEFAULTS'
GRUB_DEFAULT=0
GRUB_TIMEOUT=5
GRUB_DISTRIBUTOR=hookcheck
GRUB_CMDLINE_LINUX_DEFAULT="quiet"
GRUB_CMDLINE_LINUX=""
DEFAULTS
# Without a kernel, grub.cfg has no menu entry and so no kernel command line.
echo 'Stand-in for a kernel' > /boot/vmlinuz-0-hookcheck
update-grub
