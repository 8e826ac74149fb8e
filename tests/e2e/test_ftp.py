"""FTP's records where a flow changes its protocol."""

from harness import ProgramTest
from traffic import Capture, tls_client_hello, tls_server_hello


class Ftp(ProgramTest):
    def test_auth_tls_hands_the_flow_over(self):
        capture = Capture()
        flow = capture.tcp(port=21).open().reply(b"220 Hello\r\n")
        flow.send(b"AUTH TLS\r\n").reply(b"234 Go ahead\r\n")
        flow.send(tls_client_hello("ftp.example.com")).reply(tls_server_hello()).close()
        result = self.inspect(capture, "")
        codes = [record["ftp"]["completion_code"] for record in result.records("ftp")]
        self.assertEqual(codes, [["220"], ["234"]])
        [tls] = result.records("tls")
        self.assert_has(tls["tls"], sni="ftp.example.com", from_proto="ftp")
        [flow] = result.records("flow")
        self.assert_has(flow, app_proto="tls", app_proto_orig="ftp")
