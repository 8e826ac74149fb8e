"""The control socket."""

import base64
import signal
import socket
import stat
from contextlib import suppress

from control import SOCKET, ControlTest
from harness import ENVIRONMENT, PROGRAM
from limits_page import limit
from live import NEEDLE_RULE, datagram
from rig import Sensor

BROKEN_RULE = 'alert udp any any -> any any (msg:"<b>"; no_such_word; sid:2;)'
SET_RULE = (
    "alert udp any any -> any any "
    '(msg:"listed"; ip.src; dataset:isset,hosts,type ipv4,state hosts.lst; sid:3;)\n'
)


class Socket(ControlTest):
    def test_suricatasc_runs_each_command(self):
        self.need("suricatasc")
        self.build()
        unused_output = "outputs.9.eve-log."
        secret = unused_output + "kafka.properties.sasl.password"
        settings = ["--set", unused_output + "enabled=no", "--set", secret + "=hunter2"]
        self.start(NEEDLE_RULE + BROKEN_RULE, *settings)
        ask = self.suricatasc
        self.tap("m0").send(datagram(b"needle"))
        client = self.connect()
        self.sensor.wait_until(
            lambda: client.ask("iface-stat", iface="m0")["message"]["pkts"], "the packet's count"
        )
        self.assertIn("iface-stat", ask("command-list")["commands"])
        self.assertRegex(ask("version"), r"^8\.0\.\d+ RELEASE \(nidsd ")
        self.assertIsInstance(ask("uptime"), int)
        self.assertEqual(ask("running-mode"), "workers")
        self.assertEqual(ask("capture-mode"), "AF_PACKET_DEV")
        self.assertEqual(ask("conf-get default-log-dir"), str(self.logs))
        self.assertEqual(ask("conf-get " + secret), "(hidden)")
        self.assertEqual(ask("iface-list"), {"count": 1, "ifaces": ["m0"]})
        self.assert_has(ask("iface-stat m0"), pkts=1, drop=0, bypassed=0)
        counters = ask("dump-counters")
        self.assert_has(counters["capture"], kernel_packets=1, kernel_drops=0)
        self.assertEqual(counters["detect"]["alert"], 1)
        self.assert_has(ask("snapshot")["latest_alerts"][0], signature="needle", count=1)
        self.assert_has(ask("ruleset-stats")[0], id=0, rules_loaded=1, rules_failed=1)
        (failed,) = ask("ruleset-failed-rules")
        self.assert_has(failed, rule=BROKEN_RULE, filename="test.rules", line=2)
        self.assertIn("no_such_word", failed["error"])
        loaded = ask("ruleset-reload-time")[0]["last_reload"]
        self.write("test.rules", NEEDLE_RULE)
        self.assertEqual(ask("reload-rules"), "done")
        self.assertEqual(client.ask("ruleset-failed-rules")["message"], [])
        self.assertGreater(client.ask("ruleset-reload-time")["message"][0]["last_reload"], loaded)
        self.write("test.rules", NEEDLE_RULE + SET_RULE)
        self.assertEqual(ask("ruleset-reload-nonblocking"), "done")
        self.sensor.wait_until(
            lambda: client.ask("ruleset-stats")["message"][0]["rules_loaded"] == 2, "the reload"
        )
        (self.logs / "eve.json").unlink()
        self.assertEqual(ask("reopen-log-files"), "done")
        self.sensor.wait_until((self.logs / "eve.json").exists, "the new log")
        ask("shutdown")
        self.sensor.wait_until(lambda: self.sensor.process.poll() is not None, "its end")
        self.finish()
        self.assertFalse((self.logs / SOCKET).exists())

    def test_a_reload_is_answered_when_it_has_ended_even_if_another_client_gives_up(self):
        self.build()
        self.start(NEEDLE_RULE)
        rules = self.folder / "test.rules"
        rules.unlink()
        waiting, other = self.connect(), self.connect()
        self.assertIn("test.rules", waiting.ask("reload-rules")["message"])
        rules.write_text(NEEDLE_RULE + SET_RULE)
        waiting.send("ruleset-reload-rules")
        waiting.send("ruleset-stats")
        other.send("reload-rules")
        other.socket.shutdown(socket.SHUT_RDWR)
        self.assertEqual(waiting.reply(), {"message": "done", "return": "OK"})
        self.assertEqual(waiting.reply()["message"][0]["rules_loaded"], 2)
        self.finish()

    def test_a_dataset_is_changed_while_the_sensor_runs(self):
        self.build()
        self.start(SET_RULE)
        client, tap = self.connect(), self.tap("m0")

        def ask(verb, value="192.168.2.7", settype="ipv4"):
            reply = client.ask(f"dataset-{verb}", setname="hosts", settype=settype, datavalue=value)
            return reply["return"], reply["message"]

        self.assertEqual(ask("lookup"), ("NOK", "item not found in set"))
        self.assertEqual(ask("add"), ("OK", "data added"))
        self.assertEqual(ask("add"), ("OK", "data already in set"))
        self.assertEqual(ask("lookup"), ("OK", "item found in set"))
        self.assertEqual(ask("add", "192.168.2.8"), ("OK", "data added"))
        self.assertEqual(ask("remove", "192.168.2.8"), ("OK", "data removed"))
        self.assertEqual(ask("remove", "192.168.2.8")[0], "NOK")
        self.assertEqual(ask("add", "no address")[0], "NOK")
        self.assertEqual(ask("add", base64.b64encode(b"x").decode(), "string")[0], "NOK")
        self.assertEqual(client.ask("reload-rules")["return"], "OK")
        self.assertEqual(ask("lookup")[0], "OK")
        for host in (7, 8):
            tap.send(datagram(b"hay", client=f"192.168.2.{host}"))
        self.assertEqual([alert["src_ip"] for alert in self.finish().alerts], ["192.168.2.7"])
        self.assertEqual((self.logs / "datasets/hosts.lst").read_text(), "192.168.2.7\n")

    def test_a_reload_reads_a_list_again_that_was_changed_by_hand(self):
        self.build()
        self.write("hosts.lst", "")
        self.start(SET_RULE.replace("state", "load"))
        client = self.connect()

        def ask(verb, value):
            return client.ask(f"dataset-{verb}", setname="hosts", settype="ipv4", datavalue=value)

        self.assertEqual(ask("add", "10.0.0.1")["return"], "OK")
        self.write("hosts.lst", "10.0.0.2\n")
        self.assertEqual(client.ask("reload-rules")["return"], "OK")
        found = [ask("lookup", f"10.0.0.{host}")["return"] for host in (1, 2)]
        self.assertEqual(found, ["NOK", "OK"])
        self.finish()

    def test_bad_and_stuck_clients_delay_nobody(self):
        self.build()
        self.start(NEEDLE_RULE)
        client = self.connect()
        for request in (b"{]\n", b"[]\n", b'{"version":"9"}', b'{"command":7}', b"\xff\0\n"):
            client.socket.sendall(request)
            self.assertEqual(client.reply()["return"], "NOK", request)
        self.assertEqual(client.ask("fly"), {"message": "Unknown command", "return": "NOK"})
        self.assertIn("iface is missing", client.ask("iface-stat", iface=1)["message"])
        self.assertEqual(client.ask("conf-get", variable="no.such.key")["return"], "NOK")
        self.assertEqual(client.ask("conf-get", variable="stats.interval")["message"], "8")
        client.socket.sendall(b'{"version": "0.1"}{"command": "uptime", "x": "\\"}"}')
        self.assertEqual([client.reply()["return"] for _ in range(2)], ["OK", "OK"])

        longest = limit("A request on the control socket")
        client.socket.sendall(b'{"command":"uptime"'.ljust(longest - 1) + b"}")
        self.assertEqual(client.reply()["return"], "OK")
        client.socket.sendall(b'{"command":"uptime"'.ljust(longest) + b"}")
        self.assertIn(f"longer than {longest} bytes", client.reply()["message"])
        with suppress(ConnectionResetError):
            self.assertEqual(client.lines.read(), b"")
        deaf = self.connect()
        deaf.socket.sendall(b'{"command":"dump-counters"}\n' * 500)
        self.assertEqual(self.connect().ask("uptime")["return"], "OK")
        for _ in range(40):
            self.connect().socket.sendall(b'{"command":')
        self.assertEqual(self.connect().ask("uptime")["return"], "OK")
        self.finish()

    def test_only_a_stale_socket_is_replaced(self):
        self.build()
        path = self.folder / "run/control"
        self.start(NEEDLE_RULE, f"--unix-socket={path}", "--set", "umask=0")
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o660)
        second = [PROGRAM, "-i", "m0", "-S", "test.rules", "-l", "other", "--workers", "1"]

        def refusal(target):
            command = [*second, f"--unix-socket={target}"]
            with Sensor(self.rig, command, ready="error", cwd=self.folder, env=ENVIRONMENT) as run:
                self.assertEqual(run.process.wait(), 1)
                return run.output

        self.assertIn("another program listens", refusal(path))
        self.assertIn("is not a socket", refusal("./test.rules"))
        self.assertEqual(self.connect(path).ask("uptime")["return"], "OK")
        self.sensor.signal(signal.SIGKILL)
        self.sensor.process.wait()
        self.start(NEEDLE_RULE, f"--unix-socket={path}")
        self.assertEqual(self.connect(path).ask("uptime")["return"], "OK")
        self.finish()
        self.assertFalse(path.exists())

    def test_a_trial_with_another_sensors_settings_leaves_its_socket_and_pid_file_alone(self):
        self.build()
        other = self.enterContext(socket.socket(socket.AF_UNIX))
        other.bind(str(self.folder / "taken"))
        other.listen()
        pid_file = self.folder / self.write("other.pid", "1\n")
        settings = "unix-command: {filename: ./taken}\npid-file: other.pid\n"
        self.start(NEEDLE_RULE, "--strict", settings=settings)
        self.assertIn("going on without the control socket", self.finish().stderr)
        self.assertTrue((self.folder / "taken").exists())
        self.assertEqual(pid_file.read_text(), "1\n")
