#!/usr/bin/env bash
# tools/fetch_suricatasc.sh DIR
# Makes DIR/bin/suricatasc, for the tests, from Debian's suricata package. That is unpacked and not
# installed, which would start a sensor. It uses the machine's mirrors, with package lists of its own.
set -euo pipefail
mkdir -p "${1:?usage: tools/fetch_suricatasc.sh DIR}/bin"
folder=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
suite=$release
[ "$release" != bookworm ] || suite=bookworm-backports
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# shellcheck disable=SC2016
apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sort -u |
    sed "s|.*|deb [signed-by=$keyring] & $suite main|" >sources.list
if [ ! -s sources.list ]; then
    echo "apt has no source for Debian $release; please put suricatasc on the PATH" >&2
    exit 1
fi

mkdir -p lists/partial cache
apt=(
    apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none
)
# A vendor's source may be named after the release too, and fails here.
"${apt[@]}" update || true
"${apt[@]}" download "suricata/$suite"
dpkg-deb --fsys-tarfile suricata_*.deb |
    tar -x -C "$folder" ./usr/bin/suricatasc ./usr/lib/suricata/python

cat >"$folder/bin/suricatasc" <<END
#!/bin/sh
PYTHONPATH="$folder/usr/lib/suricata/python" exec python3 "$folder/usr/bin/suricatasc" "\$@"
END
chmod +x "$folder/bin/suricatasc"
