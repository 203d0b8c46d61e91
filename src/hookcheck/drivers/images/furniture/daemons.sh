# Has dpkg set aside each program that needs a kernel or devices of its own, now or whenever its package is installed.
command -v dpkg-divert >/dev/null || exit 0
home=/usr/libexec/hookcheck
mkdir -p $home/real $home/idle

# STAND-IN PATH...
divert() {
    stand_in=$1
    shift
    for path; do
        # A team's image may have moved its packages' files below /usr, or diverted them itself.
        if dpkg -S "/usr$path" >/dev/null 2>&1; then path=/usr$path; fi
        [ -z "$(dpkg-divert --list "$path")" ] || continue
        dpkg-divert --quiet --local --no-rename --divert "$home/real/${path##*/}" "$path"
        [ ! -e "$path" ] || mv "$path" "$home/real/"
        echo "$path $stand_in" >> $home/diverted
        [ "$stand_in" != daemon.sh ] || ln -s /usr/bin/sleep "$home/idle/${path##*/}"
    done
}

divert daemon.sh /sbin/auditd /sbin/multipathd /sbin/iscsid /lib/systemd/systemd-timesyncd \
    /usr/sbin/irqbalance /usr/sbin/ntpd /usr/sbin/smartd /usr/sbin/tuned /usr/sbin/rngd /usr/sbin/haveged
divert client.sh /sbin/auditctl /sbin/multipath /usr/sbin/tuned-adm /usr/sbin/kdump-config \
    /sbin/apparmor_parser /usr/sbin/aa-status /usr/bin/aa-enabled /bin/udevadm
divert clock.sh /usr/sbin/chronyd /usr/bin/chronyc /usr/bin/ntpq /usr/bin/timedatectl
divert swap.sh /sbin/swapon /sbin/swapoff
divert mkinitramfs.sh /usr/sbin/mkinitramfs

echo "post-invoke=$home/programs/place.sh" > /etc/dpkg/dpkg.cfg.d/hookcheck-stand-ins
$home/programs/place.sh

# UNIT [SETTING...]. Its name sorts first, so that a hook's own drop-ins come after it.
drop_in() {
    file=/usr/lib/systemd/system/$1.service.d/00-hookcheck.conf
    shift
    printf '%s\n' '[Unit]' ConditionVirtualization= AssertPathExists= '[Service]' "$@" | install -D -m 644 /dev/stdin "$file"
}

for unit in auditd irqbalance multipathd iscsid smartmontools haveged; do drop_in $unit; done
drop_in systemd-timesyncd WatchdogSec=0 NotifyAccess=all
ln -s /usr/bin/sleep $home/idle/systemd-udevd
drop_in systemd-udevd Type=simple WatchdogSec=0 ExecStart= "ExecStart=$home/idle/systemd-udevd infinity"
drop_in tuned Type=simple PIDFile=
drop_in lvm2-monitor ExecStart= 'ExecStart=/sbin/lvmconfig --typeconfig diff' ExecStop=
drop_in kdump-tools StandardOutput=journal
profiles="$home/programs/client.sh load-profiles"
drop_in apparmor ExecStart= "ExecStart=$profiles" ExecReload= "ExecReload=$profiles"
