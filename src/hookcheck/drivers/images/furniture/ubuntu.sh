# Adds the accounts and files of an Ubuntu server. A team's own image keeps its own.
useradd --system --user-group --groups adm --home-dir /nonexistent --shell /usr/sbin/nologin syslog
useradd --uid 1000 --user-group --groups adm,sudo --create-home --shell /bin/bash --comment Ubuntu ubuntu
install -d -m 700 -o ubuntu -g ubuntu /home/ubuntu/.ssh
install -m 600 -o ubuntu -g ubuntu /dev/null /home/ubuntu/.ssh/authorized_keys
install -d -m 700 /root/.ssh
groupadd --system --force docker
echo 'ubuntu ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/90-cloud-init-users
chmod 440 /etc/sudoers.d/90-cloud-init-users

mkdir -p /etc/netplan /etc/cloud/cloud.cfg.d /etc/update-motd.d /etc/apt/keyrings /etc/modprobe.d
echo 'preserve_hostname: false' > /etc/cloud/cloud.cfg
echo 'ENABLED=1' > /etc/default/motd-news
[ -e /etc/default/locale ] || echo 'LANG=C.UTF-8' > /etc/default/locale
printf 'APT::Periodic::%s "1";\n' Update-Package-Lists Unattended-Upgrade > /etc/apt/apt.conf.d/20auto-upgrades
install -m 600 /dev/stdin /etc/netplan/50-cloud-init.yaml <<'FILE'
network:
  version: 2
  ethernets:
    eth0:
      dhcp4: true
FILE

# The kernel's log is the host's.
sed -i 's/^module(load="imklog")/#&/' /etc/rsyslog.conf
# Ubuntu keeps its rules in a file of their own.
echo 'mail.err /var/log/mail.err' > /etc/rsyslog.d/50-default.conf

cat > /lib/systemd/system/systemd-timesyncd.service <<'UNIT'
[Unit]
Description=Stand-in for systemd-timesyncd
DefaultDependencies=no
Conflicts=shutdown.target

[Service]
ExecStart=/usr/libexec/hookcheck/idle/systemd-timesyncd infinity

[Install]
WantedBy=sysinit.target
UNIT

# Node code often switches these off. They run nothing, and a real package's unit takes the place of its stand-in.
for name in unattended-upgrades apport snapd; do
    printf '%s\n' '[Unit]' "Description=Stand-in for $name" '[Service]' Type=oneshot RemainAfterExit=yes ExecStart=/bin/true \
        '[Install]' WantedBy=multi-user.target > /lib/systemd/system/$name.service
done
printf '%s\n' '[Service]' Type=oneshot ExecStart=/bin/true > /lib/systemd/system/motd-news.service
printf '%s\n' '[Timer]' OnActiveSec=12h '[Install]' WantedBy=timers.target > /lib/systemd/system/motd-news.timer
printf '%s\n' '[Socket]' ListenStream=/run/snapd.socket '[Install]' WantedBy=sockets.target > /lib/systemd/system/snapd.socket
systemctl enable systemd-timesyncd unattended-upgrades apport snapd snapd.socket motd-news.timer

# Node code finds these by `uname -r`.
mv /boot/vmlinuz-0-hookcheck "/boot/vmlinuz-$(uname -r)"
update-initramfs -c -k "$(uname -r)"
update-grub
rm -f /run/hookcheck/used
