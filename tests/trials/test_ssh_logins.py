"""What ssh.log infers about logins, with OpenSSH at both ends."""

import os
import shutil
import subprocess

from trial import Trial

PORT = 2222
SETTINGS = """ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/right.pub
PidFile none
StrictModes no
UsePAM no
KbdInteractiveAuthentication no
MaxStartups 100
Ciphers +aes128-cbc
Match Address 127.0.1.0/24
    Banner {folder}/banner
"""
# The namespace has accounts and a /run of its own.
PRIVATE = (
    "mount -t tmpfs tmpfs /run && mkdir /run/sshd && mount --bind passwd /etc/passwd"
    " && mount --bind shadow /etc/shadow"
)
PASSWD = "root:x:0:0::/:/bin/false\nsshd:x:101:101::/:/bin/false\nann:x:1234:1234::/:/bin/true\n"
# Each prompt takes the next line of the login's own file.
ASKPASS = '#!/bin/sh\nhead -n 1 "$PASSWORDS" && sed -i 1d "$PASSWORDS"\n'
OPTIONS = (
    "IdentityAgent=none",
    "IdentitiesOnly=yes",
    "KexAlgorithms=curve25519-sha256",
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
    "GlobalKnownHostsFile=/dev/null",
)

CHACHA = ("chacha20-poly1305@openssh.com", "umac-64-etm@openssh.com")
GCM = ("aes256-gcm@openssh.com", "umac-64-etm@openssh.com")
CTR_ETM = ("aes128-ctr", "hmac-sha2-256-etm@openssh.com")
CTR = ("aes256-ctr", "hmac-sha2-512")
CBC = ("aes128-cbc", "hmac-sha1")

# The cipher and MAC, what is tried in turn, and whether the server sends a banner.
LOGINS = (
    (CHACHA, ["password"], False),
    (CHACHA, ["guess", "guess", "guess"], False),
    (CHACHA, ["right"], False),
    (CHACHA, ["guess", "password"], True),
    (CHACHA, [], False),
    (GCM, ["wrong", "right"], True),
    (GCM, ["guess", "guess"], False),
    (CTR_ETM, ["guess", "password"], False),
    (CTR, ["guess"], True),
    (CBC, ["wrong", "password"], False),
)


class SshLogins(Trial):
    programs = ("ssh", "ssh-keygen", "sshd", "openssl")

    def start_server(self):
        self.folder.chmod(0o755)
        for name in ("host", "right", "wrong"):
            self.client("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
        digest = self.client("openssl", "passwd", "-1", "password").stdout.strip()
        self.write("passwd", PASSWD)
        self.write("shadow", f"ann:{digest}:20000::::::\n")
        self.write("banner", "This system is for authorised users only.\n" * 3)
        self.write("sshd.conf", SETTINGS.format(port=PORT, folder=self.folder))
        (self.folder / self.write("askpass", ASKPASS)).chmod(0o755)
        self.client("sh", "-c", PRIVATE)
        self.serve(shutil.which("sshd"), "-D", "-e", "-f", "sshd.conf", port=PORT)

    def log_in(self, source, algorithms, tries):
        keys = [name for name in tries if name in ("right", "wrong")]
        passwords = [word + "\n" for word in tries if word not in keys]
        options = [*OPTIONS, f"NumberOfPasswordPrompts={len(passwords)}"]
        options += [f"IdentityFile={key}" for key in keys or ["none"]]
        environment = {
            **os.environ,
            "SSH_ASKPASS": str(self.folder / "askpass"),
            "SSH_ASKPASS_REQUIRE": "force",
            "PASSWORDS": self.write(source, "".join(passwords)),
        }
        return self.namespace.start(
            *("ssh", "-F", "/dev/null", *(f"-o{option}" for option in options)),
            *("-c", algorithms[0], "-m", algorithms[1], "-b", source, "-p", str(PORT)),
            *("ann@127.0.0.1", "true"),
            cwd=self.folder,
            env=environment,
            stderr=subprocess.DEVNULL,
        )

    def test_the_result_and_the_attempts_are_right_with_each_kind_of_cipher(self):
        self.start_server()
        expected, clients = {}, {}
        for number, (algorithms, tries, banner) in enumerate(LOGINS, 2):
            source = f"127.0.{banner:d}.{number}"
            clients[source] = self.log_in(source, algorithms, tries)
            success = tries[-1] in ("right", "password") if tries else None
            expected[source] = (success, len(tries), *algorithms)
        for source, client in clients.items():
            self.assertEqual(client.wait(timeout=60) == 0, bool(expected[source][0]), source)
        listing = self.client("ssh-keygen", "-l", "-E", "md5", "-f", "host.pub").stdout
        for args in ((), ("--simulate-ips",)):
            rows = self.observe("", *args).rows("ssh")
            columns = ("auth_success", "auth_attempts", "cipher_alg", "mac_alg")
            seen = [(row["id.orig_h"], tuple(map(row.get, columns))) for row in rows]
            self.assertEqual(sorted(seen), sorted(expected.items()))
            for row in rows:
                self.assert_has(
                    row,
                    version=2,
                    compression_alg="none",
                    kex_alg="curve25519-sha256",
                    host_key_alg="ssh-ed25519",
                    host_key=listing.split()[1].removeprefix("MD5:"),
                )
                self.assertRegex(row["client"] + row["server"], "^SSH-2.0-OpenSSH.*SSH-2.0-OpenSSH")
