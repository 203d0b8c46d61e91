# Installs the packages that the arguments name. Their services start when a node boots.
case " $* " in *' containerd'[\ =]* | *' docker.io'[\ =]*)  # These need the real one.
    if dpkg -s containerd 2>/dev/null | grep -qx 'Section: hookcheck'; then dpkg --purge containerd; fi
esac
if dpkg -s "$@" >/dev/null 2>&1 || rpm -q "$@" >/dev/null 2>&1; then
    exit
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq --error-on=any -o Acquire::Languages=none
apt-get install -qq --no-install-recommends -o Dpkg::Options::=--force-confold -o APT::Cmd::Pattern-Only=true "$@"
apt-get clean
find /var/lib/apt/lists -type f -delete
