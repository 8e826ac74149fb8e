"""SSH, with OpenSSH's client and Dropbear."""

import hashlib
import subprocess

from trial import Trial

PORT = 2222
OPTIONS = (
    "BatchMode=yes",
    "IdentityAgent=none",
    "PubkeyAuthentication=no",
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
    "GlobalKnownHostsFile=/dev/null",
)


def said(log, start):
    """The rest of the first line of the client's log that has these words."""
    return log.split(start, 1)[1].splitlines()[0].strip()


def hassh(log, heading, direction):
    """Computes the fingerprint from the proposal as the client's own log shows it."""
    proposal = log.split(heading, 1)[1]
    lists = ("KEX algorithms", *(f"{k} {direction}" for k in ("ciphers", "MACs", "compression")))
    text = ";".join(said(proposal, f"{name}:") for name in lists)
    return {"hash": hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(), "string": text}


class Ssh(Trial):
    programs = ("ssh", "dropbear", "dropbearkey")
    types = ("ssh",)

    def test_a_key_exchange_has_its_record_and_both_fingerprints(self):
        self.client("dropbearkey", "-t", "ed25519", "-f", self.folder / "key")
        self.serve(
            *("dropbear", "-F", "-E", "-s", "-w", "-r", self.folder / "key"),
            *("-P", self.folder / "pid", "-p", f"127.0.0.1:{PORT}"),
            port=PORT,
        )
        # Logging in comes after all that a sensor can read, so the client offers no way to.
        client = self.namespace.start(
            *("ssh", "-vv", "-F", "/dev/null", *(f"-o{option}" for option in OPTIONS)),
            *("-p", str(PORT), "nobody@127.0.0.1", "true"),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        log = client.communicate(timeout=60)[1].decode()
        self.assertIn("Permission denied", log)
        ours = hassh(log, "local client KEXINIT proposal", "ctos")
        theirs = hassh(log, "peer server KEXINIT proposal", "stoc")

        header = "alert ssh any any -> any any"
        result = self.observe(
            f'{header} (ssh.hassh; content:"{ours["hash"]}"; sid:1;)\n'
            f'{header} (ssh.hassh.server; content:"{theirs["hash"]}"; sid:2;)\n'
        )
        [record] = result.records("ssh")
        client_software = said(log, "Local version string SSH-2.0-").split()[0]
        server_software = said(log, "remote software version")
        self.assertEqual(
            record["ssh"],
            {
                "client": {
                    "proto_version": "2.0",
                    "software_version": client_software,
                    "hassh": ours,
                },
                "server": {
                    "proto_version": "2.0",
                    "software_version": server_software,
                    "hassh": theirs,
                },
            },
        )
        sids = sorted(alert["alert"]["signature_id"] for alert in result.records("alert"))
        self.assertEqual(sids, [1, 2])
        self.assertEqual(result.records("anomaly"), [])
