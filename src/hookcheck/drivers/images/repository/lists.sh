# Fetches Debian's full package lists, which apt checks against the archive's keys. No node under test sees them.
mirror=$1 suite=$2 home=/var/lib/hookcheck-lists
mkdir -p $home/lists/partial
cat > $home/apt.conf <<SETTINGS
Dir::Etc::sourcelist "$home/sources.list";
Dir::Etc::sourceparts "-";
Dir::Etc::preferences "-";
Dir::Etc::preferencesparts "-";
Dir::State::lists "$home/lists";
Dir::Cache::srcpkgcache "$home/sources.bin";
Dir::Cache::pkgcache "/run/packages.bin";
Acquire::Languages "none";
Acquire::Retries::Delay "false";
APT::Sandbox::User "root";
SETTINGS

update() {
    echo "deb $mirror $suite $*" > $home/sources.list
    apt-get -c $home/apt.conf update -qq --error-on=any
}

# Ubuntu has what Debian keeps outside main, but not every mirror carries that.
update main contrib non-free non-free-firmware 2>/dev/null || update main
