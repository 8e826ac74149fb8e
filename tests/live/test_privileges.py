"""--user and --group."""

import os
import pwd
import signal
import stat
import subprocess
from pathlib import Path

from control import SOCKET, ControlTest
from harness import ENVIRONMENT, PROGRAM, SECRET_RULE, TIMEOUT, secret_capture
from live import NEEDLE_RULE, capture_of, datagram, for_back_ends
from rig import BACK_ENDS, Sensor

NOBODY = pwd.getpwnam("nobody")
NET_ADMIN, NET_RAW, IPC_LOCK, PERFMON, BPF = (1 << bit for bit in (12, 13, 14, 38, 39))
KEPT = {"af-xdp": NET_ADMIN | NET_RAW | IPC_LOCK | PERFMON | BPF, "nfqueue": NET_ADMIN}
AS_NOBODY = ["setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]
NOTING_RULE = (
    "alert udp any any -> any any "
    '(msg:"new"; ip.src; dataset:set,seen,type ipv4,state seen; sid:2;)'
)


def capabilities_of(test):
    """Checks who each thread is, and returns the capabilities that any has."""
    held = 0
    for path in Path(f"/proc/{test.sensor.pid}/task").glob("*/status"):
        lines = (line.partition(":") for line in path.read_text().splitlines())
        status = {key: value.split() for key, _, value in lines}
        user, group = [str(NOBODY.pw_uid)] * 4, [str(NOBODY.pw_gid)] * 4
        test.assert_has(status, Uid=user, Gid=group, Groups=[], NoNewPrivs=["1"])
        for kind in ("CapPrm", "CapEff", "CapInh", "CapAmb"):
            held |= int(status[kind][0], 16)
    return held


@for_back_ends(*BACK_ENDS)
class Dropped:
    def test_a_back_end_keeps_only_what_it_needs_to_go_on_and_to_reopen_a_link(self):
        self.folder.chmod(0o755)
        self.build()
        self.start(NEEDLE_RULE, "--user", "nobody", dpdk_driver="net_pcap")
        self.assertEqual(capabilities_of(self), KEPT.get(self.back_end, NET_RAW))
        if self.back_end != "nfqueue":
            self.rig.sensor.ip("link delete m0")
            self.rig.add_link("m0")

        def sent_and_seen():
            self.replay(capture_of([datagram(b"needle")]))
            return self.logged("alert")

        self.sensor.wait_until(sent_and_seen, "an alert")
        self.finish()


class Files(ControlTest):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.addCleanup(os.umask, os.umask(0o022))

    def assert_private(self, folder):
        for path in (folder, *folder.rglob("*")):
            status = path.lstat()
            owner = (status.st_uid, status.st_gid, status.st_mode & stat.S_IRWXO)
            self.assertEqual(owner, (NOBODY.pw_uid, NOBODY.pw_gid, 0), path)

    def test_the_user_can_use_all_that_the_sensor_made_and_others_can_read_none(self):
        self.build()
        pid_file = self.folder / "run/nidsd.pid"
        settings = "umask: 0\nrun-as: {user: nobody, reopen-links: no}\n"
        args = ["-A", "full", "-A", "csv", "--set", "packet-log.alerts=yes", "--profile-rules"]
        self.start(NEEDLE_RULE + NOTING_RULE, *args, "--pidfile", pid_file, settings=settings)
        self.assertEqual(capabilities_of(self), 0)
        self.assertEqual(int(pid_file.read_text()), self.sensor.pid)
        self.assertTrue((self.logs / SOCKET).exists())
        self.assert_private(self.logs)
        (self.logs / "eve.json").unlink()
        self.sensor.signal(signal.SIGHUP)
        self.sensor.wait_until((self.logs / "eve.json").exists, "the new log")
        self.assertEqual(self.connect().ask("reload-rules")["return"], "OK")
        self.tap("m0").send(datagram(b"needle"))
        self.assertEqual(self.finish().sids, [1, 2])
        self.assertTrue((self.logs / "datasets/seen").exists())
        self.assert_private(self.logs)
        self.assertFalse(pid_file.exists() or (self.logs / SOCKET).exists())

    def test_a_capture_file_is_inspected_as_the_user(self):
        rule = SECRET_RULE + 'alert http any any -> any any (msg:"file"; filestore; sid:2;)'
        settings = (
            "umask: 0\noutputs:\n  - eve-log: {types: [alert]}\n  - file-store: {enabled: yes}\n"
        )
        ids = ["--user", str(NOBODY.pw_uid), "--group", str(NOBODY.pw_gid)]
        result = self.inspect(secret_capture(), rule, *ids, settings=settings)
        self.assertIn(1, result.sids)
        self.assert_private(result.logs)

    def test_what_the_user_could_not_use_later_is_refused_at_the_start(self):
        args = ["-r", self.write("input.pcap", secret_capture().pcap()), "--user", "nobody"]
        refusal = self.nidsd(*args, "-l", ".", status=1).stderr
        self.assert_one_line(refusal, "cannot write to the log folder")
        (self.folder / self.write("private.rules", SECRET_RULE)).chmod(0o600)
        refusal = self.nidsd(*args, "-l", "logs", "-S", "private.rules", status=1).stderr
        self.assert_one_line(refusal, "private.rules", "Permission denied")

    def test_a_link_of_the_users_does_not_make_root_give_it_a_folder(self):
        roots, users = self.folder / "roots", self.folder / "users"
        roots.mkdir()
        users.mkdir()
        os.chown(users, NOBODY.pw_uid, NOBODY.pw_gid)
        (users / "link").symlink_to(roots)
        args = ["-r", self.write("input.pcap", secret_capture().pcap()), "--user", "nobody"]
        refusal = self.nidsd(*args, "-l", "users/link/logs", status=1).stderr
        self.assert_one_line(refusal, "cannot create the log folder", "Permission denied")
        self.assertEqual(list(roots.iterdir()), [])

    def test_a_sniffer_needs_no_folder_and_leaves_no_socket(self):
        self.build()
        command = [PROGRAM, "-i", "m0", "--sniff", "--user", "nobody"]
        with Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT) as sensor:
            self.assertEqual(list(self.folder.iterdir()), [])
            self.assertEqual(sensor.stop(), 0, sensor.output)


class StartedAsUser(ControlTest):
    def setUp(self):
        super().setUp()
        os.chown(self.folder, NOBODY.pw_uid, NOBODY.pw_gid)
        self.addCleanup(os.umask, os.umask(0o022))

    def test_no_thread_keeps_its_ambient_capabilities(self):
        self.build()
        self.logs = self.folder / "logs"
        granted = [f"--{kind}-caps=+net_raw,+net_admin" for kind in ("inh", "ambient")]
        command = [*AS_NOBODY, *granted, PROGRAM, "-i", "m0", "-l", "logs", "--workers", "1"]
        command += ["--user", "nobody", "--set", "run-as.reopen-links=no"]
        command += ["-S", self.write("test.rules", NEEDLE_RULE + NOTING_RULE)]
        self.sensor = self.enterContext(Sensor(self.rig, command, cwd=self.folder, env=ENVIRONMENT))
        self.assertIn("writer", self.sensor.names().values())
        self.assertEqual(capabilities_of(self), 0)
        self.tap("m0").send(datagram(b"needle"))
        self.assertEqual(self.finish().sids, [1, 2])

    def test_a_capture_is_read_with_the_settings_of_another_users_sensor(self):
        command = [*AS_NOBODY, PROGRAM, "-r", self.write("input.pcap", secret_capture().pcap())]
        command += ["-c", self.write("settings.yaml", "run-as: {user: daemon}\n")]
        options = {"cwd": self.folder, "env": ENVIRONMENT, "timeout": TIMEOUT, "text": True}
        for args, status in (([], 0), (["--user", "daemon"], 1)):
            done = subprocess.run([*command, *args], capture_output=True, check=False, **options)
            self.assertEqual(done.returncode, status, done.stderr)
