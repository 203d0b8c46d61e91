# Makes the packages in the index the node's repository, and gives the node its package lists.
cd /usr/share/hookcheck/repository
touch Packages
architecture=$(dpkg --print-architecture)
components='main contrib non-free non-free-firmware restricted universe multiverse'
index="$(sha256sum < Packages | cut -d' ' -f1) $(stat -c %s Packages)"
nothing="$(sha256sum < /dev/null | cut -d' ' -f1) 0"
cat > InRelease <<RELEASE
-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA512

Origin: @ORIGIN@
Label: @ORIGIN@
Suite: @SUITE@
Codename: @SUITE@
Date: Wed, 01 Jan 2020 00:00:00 UTC
Architectures: $architecture
Components: $components
Description: The offline repository of a hookcheck node
SHA256:
$(for component in $components; do
    echo " $index $component/binary-$architecture/Packages"
    echo " $nothing $component/source/Sources"
done)
-----BEGIN PGP SIGNATURE-----

AAAA
-----END PGP SIGNATURE-----
RELEASE

cat >> /etc/apt/apt.conf.d/00hookcheck-repository <<SETTINGS
Dir::Bin::Methods::http "$PWD/method.sh";
Dir::Bin::Methods::https "$PWD/method.sh";
Dir::Bin::apt-key "$PWD/verify.sh";
Acquire::Retries::Delay "false";
SETTINGS
# A team's own image may have sources that do not answer. A hook that updates will be told.
apt-get update -qq || [ -n "$(find /var/lib/apt/lists -name '*Packages*')" ]
rm -f /var/cache/apt/*.bin
