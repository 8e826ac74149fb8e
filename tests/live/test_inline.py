"""Prevention: what crosses the sensor, and what does not."""

import errno
import random
import socket
import subprocess

import traffic
from harness import SECRET_RULE
from live import DROP_RULE, NEEDLE_RULE, PASSIVE, datagram, for_back_ends
from rig import BACK_ENDS, TIMEOUT
from traffic import ACK, HOME, OUTSIDE, PSH, Capture, http_request
from wire import WebServer

DROP_SECRET = SECRET_RULE.replace("alert", "drop")
CURL_RECEIVE_ERROR = 56


@for_back_ends(*BACK_ENDS)
class Web:
    def serve(self, rules, *args, page=b"welcome", **shape):
        self.build(arp=True, **shape)
        self.server = self.enterContext(WebServer(self.rig, {"/": page, "/secret": b"hidden"}))
        self.start(rules, *args, inline=True)

    def curl(self, path):
        url = f"http://{self.rig.server_address}{path}"
        return ["curl", "--disable", "--silent", "--show-error", "--noproxy", "*", url]

    def test_curl_gets_a_clean_page_and_not_a_forbidden_one(self):
        self.serve(DROP_SECRET)
        self.assertEqual(self.rig.client.run(*self.curl("/")).stdout, "welcome")
        stopped = self.rig.client.start(*self.curl("/secret"), stdout=subprocess.DEVNULL)
        self.sensor.wait_until(lambda: self.logged("alert"), "the alert")
        self.assertEqual(self.rig.client.run(*self.curl("/")).stdout, "welcome")
        result = self.finish()
        self.assertIsNone(stopped.poll())
        self.assertEqual(self.server.requests, ["/", "/"])
        self.assertEqual([alert["alert"]["action"] for alert in result.alerts], ["blocked"])
        self.assertGreater(result.summary["inline"]["blocked"], 0)

    def test_reject_resets_the_connection(self):
        self.serve(SECRET_RULE.replace("alert", "reject"))
        done = self.rig.client.run(*self.curl("/secret"), check=False)
        self.assertEqual(done.returncode, CURL_RECEIVE_ERROR, done.stderr)
        self.finish()
        self.assertEqual(self.server.requests, [])

    def check_download(self, *args, **shape):
        page = random.Random(1).randbytes(8 << 20)
        self.serve(DROP_SECRET, *args, page=page, **shape)
        self.rig.client.run(*self.curl("/"), "--output", self.folder / "page")
        self.assertTrue((self.folder / "page").read_bytes() == page)
        self.assert_has(self.finish().summary["inline"], blocked=0, failed=0)

    def test_a_large_download_arrives_intact(self):
        self.check_download()

    def test_a_large_download_arrives_intact_through_two_workers(self):
        self.check_download("--workers", "2", queues=2)


class Rejecting:
    def start_rejecting(self):
        self.build()
        rules = 'reject ip any any -> any 9 (msg:"closed"; sid:1;)\n'
        self.start(rules, inline=self.inline)

    def client(self, kind):
        client = self.enterContext(self.rig.client.socket(socket.AF_INET, kind))
        client.settimeout(TIMEOUT)
        return client

    def assert_only_the_sensor_answered(self):
        counters = [item["counters"] for item in self.finish().summary["interfaces"]]
        self.assertGreater(sum(part.get("transmit.rejects", 0) for part in counters), 0)
        self.assertEqual(self.rig.server.counters("s0").rx_packets, 0)

    def test_tcp_is_reset(self):
        self.start_rejecting()
        with self.assertRaises(ConnectionRefusedError):
            self.client(socket.SOCK_STREAM).connect((self.rig.server_address, 9))
        self.assert_only_the_sensor_answered()

    def test_udp_is_unreachable(self):
        self.start_rejecting()
        client = self.client(socket.SOCK_DGRAM)
        client.connect((self.rig.server_address, 9))
        client.send(b"hello")
        with self.assertRaises(OSError) as caught:
            client.recv(100)
        self.assertIn(caught.exception.errno, (errno.ECONNREFUSED, errno.EHOSTUNREACH))
        self.assert_only_the_sensor_answered()


@for_back_ends(*BACK_ENDS)
class RejectInline(Rejecting):
    inline = True


@for_back_ends(*PASSIVE)
class RejectPassive(Rejecting):
    inline = False


def varied_frames(back_end):
    """Of many sizes and flows, with and without tags. Every seventh has the needle."""
    # DPDK's net_af_packet turns an 802.1ad tag into 802.1Q.
    outer_tag = b"\x81\x00" if back_end == "dpdk" else b"\x88\xa8"
    frames = []
    for number in range(700):
        data = (b"needle" if number % 7 == 3 else b"straws") + number.to_bytes(2, "big")
        vlans = [(), (10,), (0xE000 | 20,), (30, 40), (0,)][number % 5]
        frame = datagram(data + bytes(12 + number * 2), number, f"10.1.0.{number % 50}", vlans)
        frames.append(frame[:12] + outer_tag + frame[14:] if number % 10 == 3 else frame)
    return frames


def ip_packet(frame):
    return frame[frame.index(b"\x08\x00\x45", 12) + 2 :]


def by_source(frames):
    return sorted(frames, key=lambda frame: ip_packet(frame)[12:16])


class Crossing:
    def essence(self, frames):
        """A router rewrites the link header and the IP header, and has no tags."""
        if not self.rig.routed:
            return list(frames)
        return [ip_packet(frame)[20:] for frame in frames]

    def assert_same_frames(self, actual, expected):
        for number, pair in enumerate(
            zip(self.essence(actual), self.essence(expected), strict=False)
        ):
            self.assertEqual(pair[0].hex(" "), pair[1].hex(" "), f"frame {number}")
        self.assertEqual(len(actual), len(expected))

    def await_frames(self, tap, count):
        self.sensor.wait_until(lambda: len(tap.frames) >= count, f"{count} frames")


@for_back_ends(*BACK_ENDS)
class Forwarding(Crossing):
    def check(self, *args, arrange=list, divert=False):
        frames = varied_frames(self.back_end)
        blocked = [frame for frame in frames if b"needle" in frame]
        allowed = [frame for frame in frames if b"needle" not in frame]
        self.build(divert=divert)
        near, far = self.tap("m0"), self.tap("m1")
        diverted = self.tap("d0") if divert else None
        self.start(DROP_RULE, *args, inline=True, divert=divert)
        near.send(*frames)
        self.await_frames(far, len(allowed))
        result = self.finish()
        self.assert_all_seen(result, len(frames))
        self.assert_same_frames(arrange(far.frames), arrange(allowed))
        self.assertEqual(near.frames, [])
        self.assert_has(
            result.summary["inline"], forwarded=len(allowed), blocked=len(blocked), failed=0
        )
        if divert:
            self.assert_same_frames(diverted.frames, blocked)

    def test_what_is_allowed_comes_out_unchanged_and_in_order(self):
        self.check()

    def test_several_workers_keep_the_order_of_each_pair_of_hosts(self):
        self.check("--runmode", "autofp", "--workers", "2", arrange=by_source)

    def test_divert_gets_exactly_what_is_blocked(self):
        self.check(divert=True)


@for_back_ends(*PASSIVE)
class Bridge(Crossing):
    def test_frames_of_any_protocol_cross_both_ways(self):
        frames = [datagram(b"")[:12] + b"\x88\xb5" + bytes(size) for size in (46, 1500)]
        frames += varied_frames(self.back_end)[:20]
        self.build()
        client, server = self.tap("m0"), self.tap("m1")
        self.start(NEEDLE_RULE, inline=True)
        client.send(*frames)
        server.send(*reversed(frames))
        self.await_frames(client, len(frames))
        self.await_frames(server, len(frames))
        self.assert_all_seen(self.finish(), 2 * len(frames))
        self.assert_same_frames(server.frames, frames)
        self.assert_same_frames(client.frames, frames[::-1])


def segment(connection, offset, data):
    seq, ack = connection.next_seq
    return traffic.tcp(*connection.ends, PSH | ACK, data, seq=seq + offset, ack=ack)


def cut(connection, request):
    return [segment(connection, at, request[at : at + 3]) for at in range(0, len(request), 3)]


def reordered(connection, request):
    return cut(connection, request)[::-1]


def fragmented(connection, request):
    return traffic.fragments(segment(connection, 0, request), 8)


def fragmented_backwards(connection, request):
    return fragmented(connection, request)[::-1]


@for_back_ends(*BACK_ENDS)
class Evasion(Crossing):
    def setUp(self):
        super().setUp()
        self.build()
        self.client, self.server = self.tap("m0"), self.tap("m1")
        self.start(DROP_SECRET, inline=True, dpdk_driver="net_pcap")  # it leaves fragments apart
        self.hosts = 0

    def cross(self, source, target, frames):
        """Sends the frames, the last of which is allowed, and returns those that came out."""
        target = self.server if self.rig.routed else target
        before = len(target.frames)
        last = self.essence(frames[-1:])
        source.send(*frames)
        self.sensor.wait_until(
            lambda: self.essence(target.frames[before:][-1:]) == last, "the last frame"
        )
        return target.frames[before:]

    def connect(self):
        self.hosts += 1
        connection = Capture().tcp(f"10.1.0.{self.hosts}").open()
        syn, answer, ack = (frame for _, frame in connection.capture.frames)
        self.cross(self.client, self.server, [syn])
        self.cross(self.server, self.client, [answer])
        self.cross(self.client, self.server, [ack])
        return connection

    def deliver(self, packets):
        marker = traffic.udp((HOME, 5), (OUTSIDE, 9), b"that was the last one")
        frames = [traffic.ethernet(packet) for packet in [*packets, marker]]
        return self.essence(self.cross(self.client, self.server, frames)[:-1])

    def test_a_forbidden_request_is_not_completed_however_it_is_sent(self):
        for disguise in (cut, reordered, fragmented, fragmented_backwards):
            with self.subTest(disguise.__name__):
                clean = disguise(self.connect(), http_request("/public"))
                self.assertEqual(self.deliver(clean), self.essence(map(traffic.ethernet, clean)))
                pieces = disguise(self.connect(), http_request("/secret"))
                with_retransmissions = pieces * 2
                self.assertLess(len(set(self.deliver(with_retransmissions))), len(pieces))
        self.assertEqual(len({alert["src_ip"] for alert in self.finish().alerts}), 4)

    def test_a_retransmission_cannot_replace_what_was_inspected(self):
        connection = self.connect()
        first, second = (segment(connection, 0, http_request(to)) for to in ("/public", "/secret"))
        arrived = b"".join(self.deliver([first, second]))
        self.assertIn(b"/public", arrived)
        self.assertNotIn(b"/secret", arrived)
        self.finish()
