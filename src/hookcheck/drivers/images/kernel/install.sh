# Puts the programs of the stand-in kernel in front of the real ones. One that the image lacks is not added.
home=/usr/libexec/hookcheck/kernel
run="$(command -v python3) -IS $home/programs"
python3 -m compileall -q $home/programs
mkdir $home/real

# wrap PATH LINE...: the real program moves to $home/real, also when its package is upgraded.
wrap() {
    name=${1##*/}
    path=$(grep -shx -m1 -e "$1" -e "/usr$1" /var/lib/dpkg/info/kmod.list /var/lib/dpkg/info/procps.list \
        /var/lib/dpkg/info/systemd.list | head -n1)
    if [ -n "$path" ]; then
        dpkg-divert --quiet --local --no-rename --divert "$home/real/$name" "$path"
    else
        path=$(ls "/usr$1" "$1" 2>/dev/null | head -n1)
    fi
    [ -e "$path" ] || return 0
    if [ -L "$path" ]; then ln -s "$(readlink -f "$path")" "$home/real/$name"; else cp -p "$path" $home/real; fi
    rm "$path"
    shift
    printf '%s\n' '#!/bin/sh' "# hookcheck's stand-in." "$@" "exec $run $name \"\$@\"" > "$path"
    chmod 755 "$path"
}

for program in /sbin/modprobe /sbin/insmod /sbin/rmmod /sbin/lsmod /lib/systemd/systemd-modules-load; do
    wrap $program
done
if [ -L /bin/lsmod ]; then
    if path=$(grep -shx -m1 -e /bin/lsmod -e /usr/bin/lsmod /var/lib/dpkg/info/kmod.list); then
        dpkg-divert --quiet --local --no-rename --divert $home/real/bin-lsmod "$path"
    fi
    ln -sf /sbin/lsmod /bin/lsmod
fi
wrap /sbin/sysctl "case \" \$*\" in *=* | *' -'*[pf]* | *' --'[sl]*) ;; *) exec $home/real/sysctl \"\$@\" ;; esac"
wrap /bin/systemd-tmpfiles \
    "/bin/grep -qsE '^\\s*w\\S*\\s+/(proc/)?sys/' /etc/tmpfiles.d/* /run/tmpfiles.d/* /usr/lib/tmpfiles.d/* ||" \
    "    exec $home/real/systemd-tmpfiles \"\$@\""
if [ -e $home/real/sysctl ]; then
    wrap /lib/systemd/systemd-sysctl
    rm -rf /lib/systemd/system/systemd-sysctl.service.d/hookcheck.conf
fi
if [ -e $home/real/modprobe ]; then
    rm -f /etc/systemd/system/systemd-modules-load.service
fi
printf '#!/bin/sh\nexec %s settle\n' "$run" > $home/settle
chmod 755 $home/settle

units=/lib/systemd/system
cat > $units/hookcheck-kernel.service <<UNIT
[Unit]
Description=Stand-in for the kernel
DefaultDependencies=no
Before=systemd-modules-load.service systemd-sysctl.service systemd-tmpfiles-setup-dev.service
Before=systemd-tmpfiles-setup.service sysinit.target

[Service]
Type=forking
ExecStart=$run boot
Restart=always
UNIT
mkdir -p $units/sysinit.target.wants
ln -s ../hookcheck-kernel.service $units/sysinit.target.wants/
# systemd asks for these by itself, and at times of its own.
for module in configfs dm_mod drm efi_pstore fuse loop; do
    mkdir -p $units/modprobe@$module.service.d
    printf '[Service]\nExecStart=\nExecStart=/bin/true\n' > $units/modprobe@$module.service.d/hookcheck.conf
done

[ ! -e /proc/modules ] || exit 0
# This kernel has no /proc/modules to mount a file on, and none can be made. So its usual readers are led to the file.
list=/run/hookcheck/kernel/modules
for program in awk cat cut egrep grep head sort tail wc; do
    [ -e /usr/bin/$program ] || [ -e /bin/$program ] || continue
    [ ! -e /usr/local/bin/$program ] || continue
    # By its bare name, so that its messages start as usual. But awk would hand that PATH on to its commands.
    real="PATH=/usr/bin:/bin:\$PATH exec $program"
    [ $program != awk ] || real="exec $(command -v awk)"
    cat > /usr/local/bin/$program <<READER
#!/bin/sh
# Runs the real $program, with hookcheck's stand-in for /proc/modules.
case " \$* " in *" /proc/modules "*)
    for word; do
        shift
        [ "\$word" != /proc/modules ] || word=$list
        set -- "\$@" "\$word"
    done
esac
$real "\$@"
READER
    chmod 755 /usr/local/bin/$program
done
site=$(python3 -Bc 'import site; print(site.getsitepackages()[0])')
mkdir -p "$site"
cp $home/programs/proc_modules.py "$site/hookcheck_proc_modules.py"
python3 -m compileall -q "$site/hookcheck_proc_modules.py"
echo 'import hookcheck_proc_modules; hookcheck_proc_modules.install()' > "$site/hookcheck_proc_modules.pth"
