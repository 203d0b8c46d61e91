# Installs the real packages that an Ubuntu server has, and that node code uses without installing them.
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq --error-on=any -o Acquire::Languages=none
apt-get install -qq --no-install-recommends openssh-server rsyslog libpwquality-common initramfs-tools apparmor gnupg wget

# Only its settings. Installed, it would be removed by each other time daemon, which `reset` would count as a loss.
cd /var/cache/apt/archives
apt-get download -qq systemd-timesyncd
dpkg-deb --fsys-tarfile systemd-timesyncd_*.deb | tar -xf - -C / --wildcards '*/timesyncd.conf' '*/ntp-units.d/*'

apt-get clean
find /var/lib/apt/lists -type f -delete
