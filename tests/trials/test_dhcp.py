"""DHCP, with BusyBox's client and server."""

from trial import Trial

MAC = "02:00:00:00:00:07"
SETTINGS = f"""interface lo
start 192.0.2.100
end 192.0.2.200
static_lease {MAC} 192.0.2.77
lease_file leases
pidfile pid
option domain office.example
option lease 3600
"""


class Dhcp(Trial):
    programs = ("busybox",)

    def test_a_lease_is_one_row_with_any_number_of_workers(self):
        self.namespace.ip(f"link set lo address {MAC}")
        self.write("leases", "")
        self.serve(
            "busybox", "udhcpd", "-f", self.write("udhcpd.conf", SETTINGS), port=67, udp=True
        )
        self.client(
            *("busybox", "udhcpc", "-i", "lo", "-f", "-q", "-n", "-T", "20", "-s", "/bin/true"),
            *("-x", "hostname:laptop", "-F", "laptop.office.example"),
        )
        result = self.observe()
        [row] = result.rows("dhcp")
        self.assert_has(
            row,
            mac=MAC,
            host_name="laptop",
            client_fqdn="laptop.office.example",
            domain="office.example",
            server_addr="127.0.0.1",
            requested_addr="192.0.2.77",
            assigned_addr="192.0.2.77",
            lease_time=3600,
            msg_types=["DISCOVER", "OFFER", "REQUEST", "ACK"],
        )
        uids = [conn["uid"] for conn in result.rows("conn") if conn.get("service") == "dhcp"]
        self.assertEqual(len(uids), 2)
        self.assertCountEqual(row["uids"], uids)
        self.assertEqual(self.observe("", "--workers", "2").rows("dhcp"), [row])
