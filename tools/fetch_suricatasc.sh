#!/usr/bin/env bash
# tools/fetch_suricatasc.sh DIR
# Makes DIR/bin/suricatasc, for the tests. Debian 12 has it only in the suricata package of its
# backports, which is unpacked here and not installed: that would start a sensor.
set -euo pipefail
mkdir -p "${1:?usage: tools/fetch_suricatasc.sh DIR}/bin"
folder=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
echo "deb [signed-by=$keyring] ${mirror:-http://deb.debian.org/debian} bookworm-backports main" >sources.list
mkdir -p lists/partial cache
apt=(
    apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
)
"${apt[@]}" update
"${apt[@]}" download suricata
dpkg-deb --fsys-tarfile suricata_*.deb |
    tar -x -C "$folder" ./usr/bin/suricatasc ./usr/lib/suricata/python

cat >"$folder/bin/suricatasc" <<END
#!/bin/sh
PYTHONPATH="$folder/usr/lib/suricata/python" exec python3 "$folder/usr/bin/suricatasc" "\$@"
END
chmod +x "$folder/bin/suricatasc"
