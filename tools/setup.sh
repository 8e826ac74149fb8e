# shellcheck shell=bash
# Installing and building, for the scripts that source this file. BUILD names the build folder.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=$root/${BUILD:-build}

hyperscan=libhyperscan-dev
[ "$(uname -m)" = x86_64 ] || hyperscan=libvectorscan-dev

# A Debian package, then the command or the pkg-config module that shows it to be there.
build_needs=(
    gcc:cc meson:meson ninja-build:ninja pkg-config:pkg-config python3:python3
    libbrotli-dev:libbrotlidec "$hyperscan:libhs" libpcre2-dev:libpcre2-8 libpsl-dev:libpsl
    libssl-dev:libcrypto libyaml-dev:yaml-0.1 libzstd-dev:libzstd zlib1g-dev:zlib
    libjansson-dev:jansson libmaxminddb-dev:libmaxminddb
    libnghttp2-dev:libnghttp2
    libpcap-dev:libpcap clang:clang libbpf-dev:libbpf libxdp-dev:libxdp libdpdk-dev:libdpdk
    libnetfilter-queue-dev:libnetfilter_queue libmnl-dev:libmnl libarchive-dev:libarchive
    libluajit-5.1-dev:luajit libmagic-dev:libmagic libsqlite3-dev:sqlite3 librdkafka-dev:rdkafka
)

# The build that runs the tests and the fuzzers under AddressSanitizer and UBSan, with CC=clang.
# shellcheck disable=SC2034
sanitizer_needs=(clang:clang libclang-rt-dev lld:ld.lld)
# shellcheck disable=SC2034
sanitizer_options=(
    -Dtests=enabled -Dwerror=true "-Db_sanitize=address,undefined" -Db_lundef=false -Doptimization=1
    -Dfuzz=true -Ddebug=false -Dc_args=-gline-tables-only -Dc_link_args=-fuse-ld=lld
)

# What the live tests and the load test drive their rig with.
# shellcheck disable=SC2034
rig_needs=(
    ethtool:ethtool iperf3:iperf3 iproute2:tc iptables:iptables tcpdump:tcpdump tcpreplay:tcpreplay
    python3-matplotlib
)

# The real clients and servers of the trials.
# shellcheck disable=SC2034
trial_needs=(
    curl:curl openssl:openssl dropbear-bin:dropbear openssh-client:ssh smbclient:smbclient samba:smbd
    openssh-server:sshd busybox:busybox krb5-kdc:krb5kdc krb5-user:kinit
    krb5-admin-server:kadmin.local
    nghttp2-client:nghttp nghttp2-server:nghttpd mbpoll:mbpoll
    nmap:nmap hping3:hping3 iodine:iodine
    python3-aiosmtpd python3-pyftpdlib python3-pymodbus python3-serial-asyncio
)

# The tools around a sensor, which the tests run: Debian's, and PyPI's.
# shellcheck disable=SC2034
ecosystem_needs=(
    g++:c++
    prometheus:promtool
    chromium:chromium
    kcat:kcat sqlite3
    python3-venv
    logrotate:logrotate
)
# These come without their dependencies, since zat's reader needs no pandas. So list each.
# shellcheck disable=SC2034
python_needs=(
    communityid==1.5.0
    idstools==0.6.5
    suricata-update==1.3.3 pyyaml
    zat==0.4.9
)
python_tools=$root/build/python-tools

# Without a colon, the package database decides.
is_present() {
    case $1 in
    *:*) command -v "${1#*:}" || pkg-config --exists "${1#*:}" ;;
    *) [ "$(dpkg-query -W -f '${db:Status-Status}' "$1")" = installed ] ;;
    esac >/dev/null 2>&1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# The services in these packages.
units_of() {
    dpkg-query -L "$@" 2>/dev/null | sed -nE 's,.*/systemd/system/([^/@]+\.(service|socket))$,\1,p'
}

# The tests run servers such as sshd in namespaces of their own. On the machine itself these must
# start neither now, which SYSTEMD_OFFLINE prevents, nor at its next boot.
install_missing() {
    local need unit missing=() as_root=(env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1)
    for need in "$@"; do
        is_present "$need" || missing+=("${need%%:*}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]}" >/dev/null; then
        echo "Please install these packages, or your system's equivalents: ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" apt-get install -y --no-install-recommends "${missing[@]}"
    for unit in $(units_of "${missing[@]}"); do
        "${as_root[@]}" systemctl disable "$unit" >/dev/null 2>&1 || true
    done
}

# Their commands come last on the PATH, so that python3 stays the system's.
install_python() {
    [ -x "$python_tools/bin/pip" ] || quietly python3 -m venv "$python_tools"
    quietly "$python_tools/bin/pip" install "$@"
    PATH=$PATH:$python_tools/bin
}

install_suricatasc() {
    command -v suricatasc >/dev/null && return 0
    local folder=$root/build/suricatasc
    PATH=$PATH:$folder/bin
    # Without it, its tests are skipped, or fail where all must run.
    [ -x "$folder/bin/suricatasc" ] || quietly "$root/tools/fetch_suricatasc.sh" "$folder" || true
}

# configure [MESON OPTION]...
configure() {
    install_missing "${build_needs[@]}" "${extra_needs[@]}"
    if [ ! -f "$build/build.ninja" ]; then
        quietly meson setup "$build" "$root" "$@"
    elif [ $# -gt 0 ]; then
        quietly meson configure "$build" "$@"
    fi
}
extra_needs=()

# compile [TARGET]...
compile() {
    ninja -C "$build" -n "$@" 2>/dev/null | grep 'no work to do' >/dev/null && return 0
    echo "Building in $build" >&2
    quietly ninja -C "$build" -j "$(nproc)" "$@"
}

# prepare_program ARGUMENT...: builds nidsd for a tool, unless --nidsd names another.
prepare_program() {
    case " $* " in
    *" -h "* | *" --help "*) ;;
    *" --nidsd "* | *" --nidsd="*) install_missing "${extra_needs[@]}" ;;
    *)
        configure "${meson_options[@]}"
        compile nidsd
        ;;
    esac
}
meson_options=()

# The same for a tool that runs it in the rig.
prepare_rig() {
    extra_needs+=("${rig_needs[@]}")
    prepare_program "$@"
}

# run_module MODULE ARGUMENT...: becomes that module of tools/, and tells it of the built program.
run_module() {
    PYTHONPATH=$root/tools exec "$interpreter" -B -P -m "$1" --nidsd "$build/nidsd" "${@:2}"
}
interpreter=python3
