"""Kerberos, with MIT's clients and KDC."""

import os

from trial import Trial

REALM = "OFFICE.EXAMPLE"
# The clients use UDP, but for a request of more than 500 bytes.
SETTINGS = """[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
udp_preference_limit = 500
[kdcdefaults]
kdc_listen = 127.0.0.1:88
kdc_tcp_listen = 127.0.0.1:88
[logging]
default = STDERR
kdc = STDERR
[realms]
{realm} = {{
    kdc = 127.0.0.1:88
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
}}
"""
PRINCIPALS = "addprinc +requires_preauth -pw secret ann\naddprinc -randkey cifs/files\n"


class Kerberos(Trial):
    programs = ("kdb5_util", "kadmin.local", "krb5kdc", "kinit", "kvno")

    def test_logins_and_a_service_ticket_have_their_rows(self):
        settings = self.folder / "krb5.conf"
        settings.write_text(SETTINGS.format(realm=REALM, folder=self.folder))
        env = {
            **os.environ,
            "KRB5_CONFIG": str(settings),
            "KRB5_KDC_PROFILE": str(settings),
            "KRB5CCNAME": f"FILE:{self.folder}/tickets",
            "KRB5RCACHETYPE": "none",
        }
        self.client("kdb5_util", "create", "-s", "-P", "master", env=env)
        self.client("kadmin.local", input=PRINCIPALS, env=env)
        self.serve("krb5kdc", "-n", port=88, env=env)
        self.client("kinit", "eve", input="guess\n", env=env, check=False)
        self.client("kinit", "ann", input="guess\n", env=env, check=False)
        self.client("kinit", "-f", "-l", "2h", "ann", input="secret\n", env=env)
        self.client("kvno", "cifs/files", env=env)

        result = self.observe()
        rows = sorted(result.rows("kerberos"), key=lambda row: row["ts"])
        columns = ("request_type", "client", "service", "success", "error_msg")
        tickets = f"krbtgt/{REALM}"
        self.assertEqual(
            [tuple(map(row.get, columns)) for row in rows],
            [
                ("AS", f"eve/{REALM}", tickets, False, "CLIENT_NOT_FOUND"),
                ("AS", f"ann/{REALM}", tickets, False, "PREAUTH_FAILED"),
                ("AS", f"ann/{REALM}", tickets, True, None),
                ("TGS", f"ann/{REALM}", "cifs/files", True, None),
            ],
        )
        self.assert_has(rows[1], forwardable=False, cipher=None)
        self.assert_has(rows[2], forwardable=True, cipher="aes256-cts-hmac-sha1-96")
        self.assertAlmostEqual(rows[2]["till"] - rows[2]["ts"], 7200, delta=600)
        transports = {conn["uid"]: conn["proto"] for conn in result.rows("conn")}
        self.assertEqual([transports[row["uid"]] for row in rows], ["udp", "udp", "udp", "tcp"])
