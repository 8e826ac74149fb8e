"""The pcap-log output, and --log-packets."""

import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import traffic
from harness import SECRET_RULE, ProgramTest
from traffic import HOME, OUTSIDE, Capture, http_request, http_response

NEEDLE_RULE = 'alert udp any any -> any any (msg:"needle"; content:"needle"; sid:2;)\n'
STREAM_RULE = 'alert tcp any any -> any any (flow:established; content:"needle"; sid:3;)\n'
MICROSECONDS, NANOSECONDS = 0xA1B2C3D4, 0xA1B23C4D
KEY = "outputs.2.pcap-log."


def read(path):
    """Returns the magic number, the link type and (seconds, fraction, length, frame) of each."""
    data = path.read_bytes()
    magic, *_, link_type = struct.unpack_from("=IHHiIII", data)
    records, at = [], 24
    while at < len(data):
        seconds, fraction, captured, length = struct.unpack_from("=IIII", data, at)
        records.append((seconds, fraction, length, data[at + 16 : at + 16 + captured]))
        at += 16 + captured
    assert at == len(data)
    return magic, link_type, records


def frames_in(paths):
    return [
        (seconds * 1_000_000 + fraction, frame)
        for path in paths
        for seconds, fraction, _, frame in read(path)[2]
    ]


def files_in(folder, pattern="log.pcap.*"):
    return sorted(folder.glob(pattern), key=lambda path: read(path)[2][0])


def datagram(data, port=5, client=HOME):
    return traffic.udp((client, port), (OUTSIDE, 9), data)


def datagrams(count):
    clients = (f"10.1.0.{number % 50}" for number in range(count))
    return Capture().add(*(datagram(bytes(942), client=client) for client in clients))


def sets(**options):
    pairs = ((name.replace("_", "-"), value) for name, value in options.items())
    return [f"--set={KEY}{name}={value}" for name, value in pairs]


class Scene:
    """A capture, and those of its frames that belong in the recording."""

    def __init__(self):
        self.capture = Capture()
        self.wanted = []

    def want(self, action, *args):
        before = len(self.capture.frames)
        action(*args)
        self.wanted += self.capture.frames[before:]


class PcapLog(ProgramTest):
    def record(self, capture, rules, which, *args, **options):
        result = self.inspect(capture, rules, "--log-packets", which, *args, *sets(**options))
        return result, files_in(result.logs)

    def test_all_is_every_frame_once_with_any_number_of_workers(self):
        capture = datagrams(600).http(http_request("/secret")).add_frame(b"\xff" * 9)
        capture.add(*traffic.fragments(traffic.gre(HOME, OUTSIDE, datagram(bytes(99))), 48))
        _, files = self.record(capture, SECRET_RULE, "all")
        self.assertEqual([path.read_bytes() for path in files], [capture.pcap()])
        _, files = self.record(capture, SECRET_RULE, "all", "--workers", "3", limit="100kb")
        self.assertEqual(sorted(frames_in(files)), capture.frames)
        self.assertLessEqual(max(path.stat().st_size for path in files), 100 * 1024)
        self.need("tcpdump")
        listing = subprocess.run(
            ["tcpdump", "-nqr", "-"], input=files[0].read_bytes(), capture_output=True, check=True
        )
        self.assertEqual(len(listing.stdout.splitlines()), len(frames_in(files[:1])))

    def test_each_worker_can_have_files_of_its_own_that_rotate_by_time(self):
        capture = Capture()
        for _ in range(3):
            capture.add(*(datagram(b"", client=f"10.1.0.{n}") for n in range(40))).wait(60)
        options = {"mode": "multi", "filename": "%n/so.%t.pcap", "rotate_interval": "1m"}
        result, _ = self.record(capture, SECRET_RULE, "all", "--workers", "2", **options)
        series = [files_in(result.logs / worker, "so.*.pcap") for worker in "12"]
        self.assertEqual([len(files) for files in series], [3, 3])
        self.assertEqual(sorted(frames_in(series[0] + series[1])), capture.frames)
        for path in series[0]:
            self.assertEqual(path.name, f"so.{read(path)[2][0][0]}.pcap")

    def test_link_types_times_and_lengths_are_kept(self):
        packet = datagram(bytes(100))
        for name, link_type, frame in ("a", 101, packet), ("b", 1, traffic.ethernet(packet)):
            header = struct.pack("<IHHiIII", NANOSECONDS, 2, 4, 0, 0, 60, link_type)
            record = struct.pack("<IIII", 200 - link_type, 123456789, 60, len(frame)) + frame[:60]
            self.write(f"in/{name}.pcap", header + record)
        self.nidsd(
            "-r", "in", "--workers=1", "--log-packets=all", *sets(precision="nsec", dir="deep/er")
        )
        self.assertEqual(
            [read(path) for path in files_in(self.folder / "deep/er")],
            [read(self.folder / f"in/{name}.pcap") for name in "ab"],
        )

    def test_link_types_that_alternate_keep_a_file_each(self):
        packet = datagram(b"")
        for number in range(6):
            link_type, frame = (101, packet) if number % 2 else (1, traffic.ethernet(packet))
            header = struct.pack("<IHHiIII", MICROSECONDS, 2, 4, 0, 0, 99, link_type)
            record = struct.pack("<IIII", number + 1, 0, len(frame), len(frame)) + frame
            self.write(f"in/{number}.pcap", header + record)
        self.nidsd("-r", "in", "--workers=1", "--log-packets=all")
        files = [read(path)[1:] for path in files_in(self.folder)]
        self.assertEqual(
            [(link_type, [record[0] for record in records]) for link_type, records in files],
            [(1, [1, 3, 5]), (101, [2, 4, 6])],
        )

    def test_the_disk_limit_counts_earlier_runs_and_spares_other_files(self):
        others = ["log.pcap", "log.pcap.mine", "log.pcap.100.gz", "other.pcap.100"]
        for name in [*others, "log.pcap.100"]:
            os.utime(self.folder / self.write(f"logs/{name}", bytes(30_000)), (100, 100))
        capture = datagrams(40)
        args = ["-r", "-", "-l", "logs", "--workers=1", "--log-packets=all"]
        self.nidsd(*args, *sets(limit=10_024, disk_limit=55_000), stdin=capture.pcap())
        for name in others:
            (self.folder / "logs" / name).unlink()
        self.assertEqual(frames_in(files_in(self.folder / "logs")), capture.frames)
        self.nidsd(*args, *sets(limit=10_024, max_files=2), stdin=capture.pcap())
        self.assertEqual(frames_in(files_in(self.folder / "logs")), capture.frames[20:])

    def test_the_flag_limits_no_archive_that_is_read_or_that_the_settings_keep(self):
        for args, limited in (
            (["-i", "lo"], True),
            (["-r", "."], False),
            (["-i", "lo", *sets(enabled="yes")], False),
        ):
            settings = self.nidsd(*args, "--log-packets=alerts", "--dump-config").stdout
            self.assertEqual("disk-limit = 10 GiB" in settings, limited, args)

    def test_shards_can_share_a_folder(self):
        capture = datagrams(600)
        args = ["-r", self.write("in.pcap", capture.pcap()), "-l", "logs", "--log-packets=all"]
        args += ["--workers=1", *sets(limit=2024, max_files=1000)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda shard: self.nidsd(*args, "--shard", shard), ("1/2", "2/2")))
        self.assertEqual(sorted(frames_in(files_in(self.folder / "logs"))), capture.frames)

    def test_the_file_of_a_run_that_was_killed_loses_its_half_record(self):
        whole = datagrams(2).pcap()
        self.write("log.pcap.100", datagrams(3).pcap()[:-5])
        self.nidsd("-r", "-", "--workers=1", "--log-packets=all", stdin=whole)
        self.assertEqual([path.read_bytes() for path in files_in(self.folder)], [whole, whole])

    def test_alerts_has_whole_flows_and_raises_their_alerts_again(self):
        scene = Scene()
        capture = scene.capture
        slow = capture.tcp()
        scene.want(lambda: slow.open().send(http_request("/")).reply(http_response()))
        capture.wait(100).http(http_request("/harmless"))
        capture.add(*traffic.fragments(datagram(b"harmless" * 9, 6), 16))
        scene.want(capture.add, datagram(b"before", 7))
        scene.want(capture.add, *reversed(traffic.fragments(datagram(b"12345needle", 7), 16)))
        scene.want(capture.add, *traffic.fragments(datagram(b"and after it", 7), 16))
        for port, data in (8, b"first"), (9, b"harmless"), (8, b"12345needle"):
            inner = traffic.fragments(datagram(data, port, "10.9.9.9"), 16)
            outer = [traffic.gre("192.0.2.1", "192.0.2.2", packet) for packet in inner]
            pieces = [piece for packet in outer for piece in traffic.fragments(packet, 24)]
            scene.want(capture.add, *pieces) if port == 8 else capture.add(*pieces)
        scene.want(lambda: slow.send(http_request("/secret"), 7).reply(http_response()).close())
        scene.want(
            lambda: capture.tcp(port=99).open().segment(0, data=b"nee").segment(0, data=b"dle")
        )
        rules = SECRET_RULE + NEEDLE_RULE + STREAM_RULE
        result, files = self.record(capture, rules, "alerts")
        self.assertEqual(result.sids, [1, 2, 2, 3])
        self.assertEqual(sorted(frames_in(files)), scene.wanted)
        again = self.inspect(files[0].read_bytes(), rules, "--set", "stream.midstream=no")
        self.assertEqual(again.sids, result.sids)

    def test_alerts_keeps_the_latest_frames_within_its_caps(self):
        capture = Capture().add(datagram(b"quiet", 6))
        capture.add(*(datagram(bytes(958)) for _ in range(100)), datagram(b"needle"))
        capture.add(datagram(b"needle", 6))
        _, files = self.record(capture, NEEDLE_RULE, "alerts", flow_memcap=10_500)
        self.assertEqual(sorted(frames_in(files)), capture.frames[:1] + capture.frames[-12:])

        capture = Capture().add(*(datagram(bytes(958), port) for port in range(1, 100)))
        capture.add(datagram(b"needle", 1), datagram(b"needle", 99))
        _, files = self.record(capture, NEEDLE_RULE, "alerts", memcap=20_000)
        self.assertEqual(sorted(frames_in(files)), capture.frames[-3:])

    def test_tag_has_what_came_before_and_ends_with_the_tag(self):
        rules = NEEDLE_RULE.replace("sid", "tag:session,2,packets; sid") + SECRET_RULE
        capture = Capture().add(*map(datagram, (b"before", b"needle", b"1", b"2", b"3")))
        _, files = self.record(capture.http(http_request("/secret")), rules, "tag")
        self.assertEqual(frames_in(files), capture.frames[:4])

    def test_what_a_suricata_yaml_leaves_out(self):
        settings = """
stream: {reassembly: {depth: 1000}}
outputs:
  - pcap-log: {enabled: yes, filename: all.pcap, limit: 1000 MiB, max-files: 2000, mode: normal,
      compression: lz4, ts-format: usec, use-stream-depth: yes, honor-pass-rules: yes,
      bpf-filter: not port 7}
"""
        scene = Scene()
        capture = scene.capture
        scene.want(capture.add, datagram(b"before"))
        capture.add(datagram(b"passed", 6), datagram(b"passed", 6), datagram(b"filtered", 7))
        long = capture.tcp()
        scene.want(lambda: long.open().send(bytes(900)))
        long.send(bytes(3000)).close()
        result = self.inspect(capture, "pass udp any 6 -> any any (sid:1;)", settings=settings)
        self.assertEqual(frames_in(files_in(result.logs, "all.pcap.*.??????")), scene.wanted)
        self.assertEqual(result.stderr.count("warning"), 1)
        self.assertIn("lz4 is not supported", result.stderr)

    def test_bad_settings_are_refused(self):
        for args, words in (
            (sets(bpf_filter="port port"), "BPF filter"),
            (sets(filename="log.%Y"), "may hold %n"),
            ([*sets(limit=0), "--set=outputs.3.pcap-log.filename=x"], "enabled twice"),
        ):
            self.assertIn(words, self.nidsd("-T", *args, status=1).stderr)
