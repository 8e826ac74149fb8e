"""Traffic, rules, lists and scripts that between them make nidsd allocate in most of its ways."""

import base64
import gzip
import hashlib
import re
import struct
import zlib

import traffic
from every_log import capture_of_all, converse, smb
from harness import ROOT
from traffic import ACK, HOME, OUTSIDE, http_request, http_response, sized

# The ClientHello of traffic.py in two pieces, as tests/quic/builder.c protects it.
QUIC_INITIAL = bytes.fromhex(
    "c1000000010866697273742069640373726305746f6b656e40708bd14faf622b382e353b8776bf346c61081a"
    "1348dc8120af53d207635859e15f6ed95971abcfb5e2b463d4a115b08d0acca874995ca262646cc8043017bd"
    "81a601a59f6ef14c5926fd46f28cb06d693d7cb6d1d6647b2a75999b104805260e297b584a908839a7c803ad"
    "b1504ea14dc8"
)
CONTENT = b"MZ and a needle " * 20
BROTLI = (len(CONTENT) - 1 << 4 | 1 << 20).to_bytes(3, "little") + CONTENT + b"\3"  # stored


def add_http(capture):
    form = b'--b\r\nContent-Disposition: form-data; filename="a"\r\n\r\n%s\r\n--b--\r\n' % CONTENT
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Authorization": "Basic YTpi"}
    headers |= {"Host": "Listed.Example:80", "Cookie": "a=b", "X-Forwarded-For": "10.9.9.9"}
    turns = [http_request("/a/../%73ecret?q=YWJj", headers, form), http_response(CONTENT)]
    packings = {"gzip": gzip.compress(CONTENT), "deflate": zlib.compress(CONTENT), "br": BROTLI}
    for name, body in packings.items():
        turns += http_request("/" + name), http_response(body, {"Content-Encoding": name})
    for start in 200, 0, 100:
        part = {"Content-Range": f"bytes {start}-{start + 99}/300"}
        turns += http_request("/parts"), http_response(CONTENT[start:][:100], part, "206 Part")
    converse(capture, HOME, 80, *turns)
    request = http_request("/secret")
    connection = capture.tcp().open().segment(0, ACK, request[20:], shift=20)
    connection.segment(0, ACK, request[10:25], shift=10).segment(0, ACK, request[:10])
    connection.lose(0, len(request) - 10).reply(http_response(), 16).close()
    tunnel = http_request("a.example:443", method="CONNECT"), b"HTTP/1.1 200 OK\r\n\r\n"
    hellos = traffic.tls_client_hello("a.example"), traffic.tls_server_hello()
    converse(capture, HOME, 80, *tunnel, *hellos)


def add_http2(capture):
    def frame(kind, flags, stream, payload=b""):
        return len(payload).to_bytes(3, "big") + struct.pack("!BBI", kind, flags, stream) + payload

    head = b"\x82\x86\4" + sized(1, b"/%73ecret") + b"\x41" + sized(1, b"a.example")
    request = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + frame(1, 5, 1, head)
    answer = frame(1, 4, 1, b"\x88\x5a\4gzip") + frame(0, 1, 1, gzip.compress(CONTENT))
    capture.tcp().open().send(request, 40).reply(frame(4, 0, 0) + answer, 40).close()
    upgrade = {"Upgrade": "h2c", "Connection": "Upgrade", "HTTP2-Settings": "AAMAAABk"}
    consent = b"HTTP/1.1 101 Go\r\nUpgrade: h2c\r\n\r\n" + frame(4, 0, 0) + answer
    converse(capture, HOME, 80, http_request("/", upgrade), consent, request[:33])


def add_files(capture):
    mail = b"Subject: =?utf-8?q?a?=\r\nTo: b@example.com\r\n"
    mail += b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nhttp://a.example/b\r\n--b"
    mail += b"\r\nContent-Disposition: attachment; filename=a\r\nContent-Transfer-Encoding: base64"
    mail += b"\r\n\r\n" + base64.b64encode(CONTENT) + b"\r\n--b--\r\n."
    lines = [b"220 ready ESMTP", b"EHLO a", b"250 hello", b"MAIL FROM:<a@example.com>", b"250 ok"]
    lines += [b"RCPT TO:<b@example.com>", b"250 ok", b"DATA", b"354 go on", mail, b"250 queued"]
    converse(capture, HOME, 25, b"", *(line + b"\r\n" for line in lines))

    control = capture.tcp(HOME, "10.0.0.5", port=21).open().reply(b"220 ready\r\n")
    control.send(b"USER a\r\n").reply(b"230 in\r\n").send(b"PASV\r\n")
    control.reply(b"227 Entering Passive Mode (10,0,0,5,200,0)\r\n")
    data = capture.tcp(HOME, "10.0.0.5", port=200 * 256).open()
    control.send(b"RETR a\r\n").reply(b"150 here\r\n")
    data.reply(CONTENT).close()
    control.reply(b"226 done\r\n").close()

    header = b"\xfeSMB" + struct.pack("<HHIHHIIQIIQ16x", 64, 1, 0, 9, 1, 0, 0, 9, 0, 1, 1)
    write = struct.pack("<HHIQ16s16x", 49, 112, len(CONTENT), 0, b"\1" * 16)
    converse(capture, HOME, 445, *smb()[:6], sized(4, header + write + CONTENT), b"", *smb()[6:])


def dnp3(control, segment):
    def checked(block):
        crc = 0
        for byte in block:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ (0xA6BC if crc & 1 else 0)
        return block + struct.pack("<H", crc ^ 0xFFFF)

    return checked(bytes([5, 0x64, len(segment) + 5, control, 2, 0, 1, 0])) + checked(segment)


def add_others(capture):
    capture.udp(QUIC_INITIAL, port=443)
    headers = b"Via: SIP/2.0/UDP a\r\nFrom: <sip:a@b>\r\nTo: <sip:c@d>\r\nContent-Length: 0\r\n\r\n"
    invite = b"INVITE sip:c@d SIP/2.0\r\n" + headers
    capture.udp(invite, b"SIP/2.0 200 OK\r\n" + headers, port=5060)
    capture.tcp(port=5060).open().send(invite, 50).close()
    modbus = struct.pack("!HHHBBHH", 1, 0, 6, 7, 6, 499, 1)
    converse(capture, HOME, 502, modbus, modbus)
    converse(
        capture, HOME, 20000, dnp3(0xC4, b"\xc0\xc1\1\x3c\1\6"), dnp3(0x44, b"\xc0\xc1\x81\0\0")
    )
    query = traffic.dns_query("listed.example")
    converse(capture, HOME, 53, sized(2, query), sized(2, traffic.dns_answer(query)))
    datagram = traffic.udp((HOME, 5), (OUTSIDE, 9), CONTENT)
    capture.add(*reversed(traffic.fragments(traffic.gre(HOME, OUTSIDE, datagram), 128)))
    capture.add(datagram, datagram, traffic.icmp(OUTSIDE, HOME, 3, 3, datagram[:28]))
    capture.add(traffic.icmp("2001:db8::1", "2001:db8::2", 128), traffic.fragments(datagram, 64)[0])
    capture.add(traffic.tcp((OUTSIDE, 1), (HOME, 2), traffic.SYN))


def capture_of_everything():
    capture = capture_of_all()
    for add in add_http, add_http2, add_files, add_others:
        add(capture)
    return capture.wait(700).udp(b"a needle, late", port=9)


def numbered(first, *rules):
    return "".join(f"{rule} sid:{sid};)\n" for sid, rule in enumerate(rules, first))


ANY = "any any -> any any"
HOSTS = "http.host; dataset:isset"
FEW_RULES = numbered(
    1,
    f'alert http {ANY} (msg:"a"; http.uri; content:"/secret"; pcre:"/s.{{,3}}ret/"; classtype:own;',
    f'alert ip {ANY} (content:"needle"; nocase; tag:host,2,packets,src; reference:own,a;',
    f'alert tcp {ANY} (content:"MZ"; content:"and"; distance:0; metadata:a b;',
    f'alert ip {ANY} (content:"{"a long literal " * 4}{"z" * 40}";',
    f'alert http {ANY} (file.data; content:"MZ"; filestore;',
    f"alert dns {ANY} (dns.query; dataset:set,seen,type string,state seen.lst;",
    f"alert tls {ANY} (tls.store;",
)
RULES = FEW_RULES + numbered(
    100,
    'alert tcp [$HOME_NET,!10.9.0.0/16] any <> $EXTERNAL_NET [80,443:445] (content:"GET"; depth:3;',
    f'alert http {ANY} (http.uri; pcre:"/(\\w+)$/,flow:word"; flowbits:set,a; flowint:n,+,1;',
    f'alert http {ANY} (flowbits:isset,a; flowvar:word,"br"; xbits:set,x,track ip_pair,expire 9;',
    f"alert ip {ANY} (xbits:isset,x,track ip_pair; "
    "threshold:type limit,track by_src,count 1,seconds 9;",
    f'alert http {ANY} (http.uri; content:"q="; base64_decode:relative; base64_data; content:"c";',
    f'alert http {ANY} (http.uri.raw; url_decode; pcrexform:"/(s.*t)"; to_md5; bsize:16;',
    f'alert http {ANY} (http.host; content:!"listed"; http.header; content:!"Cookie";',
    f"alert http {ANY} ({HOSTS},hosts,type string,load hosts.lst;",
    f"alert http {ANY} ({HOSTS},a,type string,load a.json,format json,value_key h,context_key c;",
    f"alert http {ANY} ({HOSTS},b,type string,load b.json,format ndjson,value_key h,context_key c;",
    f"alert http {ANY} (http.host; datarep:scores,>,1,type string,load scores.lst;",
    f"alert http {ANY} (filemd5:digests.lst;",
    f"alert ip {ANY} (iprep:dst,Bad,>,1;",
    f"alert http1 {ANY} (http.uri; bsize:>0; lua:condition.txt;",
    f'alert http1 {ANY} (frame:response; content:"needle";',
    f'drop udp {ANY} (content:"late";',
    "alert ip [10.0.0.5,10.0.0.7] any -> any any (",
)
SNORT_2 = numbered(
    200,
    f'alert tcp {ANY} (uricontent:"/secret"; content:"a=b"; http_cookie; pcre:"/q=/U";',
    f'activate udp {ANY} (content:"needle"; activates:1;',
    f"dynamic udp {ANY} (activated_by:1; count:2;",
)
SNORT_3 = numbered(
    300,
    'alert http (http_uri:path; content:"/secret",nocase; http_header:field host; content:"a";',
    f'alert tcp {ANY} (service:http,ftp; file_data; regex:"/M.* and/";',
)

SCRIPT = """
local tries = nidsd.counter{name = "tries", window = 60}
local ports = nidsd.distinct{name = "ports", window = 60}
local hosts = nidsd.table{name = "hosts", expire = 60}
local log = nidsd.log("own", {{"ts", "time"}, {"names", "vector[string]"}})
nidsd.on("connection_start", {resp_p = {53, 80}, orig_h = "$HOME_NET"}, function(c)
    tries:add(c.orig_h)
    ports:add(c.orig_h, c.resp_p)
    hosts:set(c.orig_h, {tostring(c.resp_p), ("x"):rep(9)})
end)
nidsd.on("dns", function(r)
    local names = {nidsd.domain(r.query or "a") or "", (r.uid:gsub("%a", "."))}
    log:write{ts = nidsd.now(), names = names}
end)
nidsd.on("transaction:http", function(t)
    if t:field("http.uri") and t:field("http.host") then
        local message = ("%d"):format(tries:get(t.orig_h))
        nidsd.notice{note = "Own::Note", msg = message, evidence = {a = 1}}
    end
end)
nidsd.on("alert", {priority = {1}}, function(a) hosts:get(a.sid) end)
nidsd.every(60, function() for _ in hosts:each() do end end)
"""
CONDITION = """
local http, hashlib = require("suricata.http"), require("suricata.hashlib")
local base64 = require("suricata.base64")
function init() return {} end
function match()
    local uri = http.get_tx():request_uri_raw()
    return #hashlib.md5_hexdigest(base64.encode(uri)) == 32 and uri:find("%d") and 1 or 0
end
"""
LISTED = base64.b64encode(b"listed.example").decode()

# In the order in which the library must be given them.
FILES = {
    "classification.config": "config classification: own,Our own,1\n",
    "reference.config": "config reference: own https://a.example/\n",
    "threshold.config": "suppress gen_id 1, sig_id 3, track by_src, ip 10.7.0.0/16\n"
    "rate_filter gen_id 1, sig_id 2, track by_rule, count 9, seconds 9, "
    "new_action drop, timeout 9\n",
    "hosts.lst": LISTED + "\n",
    "scores.lst": LISTED + ",9\n",
    "a.json": '[{"h": "listed.example", "why": ["a", 1.5]}]',
    "b.json": '{"h": "listed.example", "why": "b"}\n',
    "digests.lst": hashlib.md5(CONTENT).hexdigest() + "\n",
    "categories.txt": "1,Bad,Known to be bad\n",
    "reputation.txt": f"{OUTSIDE},1,100\n10.0.0.0/24,1,10\n",
    "feed.dat": "#fields\tindicator\tindicator_type\tmeta.source\n"
    "listed.example\tIntel::DOMAIN\ta\n10.0.0.0/29\tIntel::SUBNET\ta\n10.0.0.5\tIntel::ADDR\ta\n",
    "condition.txt": CONDITION,
}
SETTINGS = {
    "vars.address-groups.HOME_NET": "[192.168.0.0/16,10.0.0.0/8]",
    "host-os-policy.linux.0": "10.0.0.0/8",
    "reputation-categories-file": "categories.txt",
    "reputation-files.0": "reputation.txt",
    "intel-files.0": "feed.dat",
    "app-layer.protocols.modbus.enabled": "yes",
    "app-layer.protocols.dnp3.enabled": "yes",
    "app-layer.protocols.tls.ja3-fingerprints": "yes",
    "app-layer.protocols.tls.ja4-fingerprints": "yes",
    "app-layer.protocols.ssh.hassh": "yes",
}


def rules_for_keywords():
    """Rules for each keyword of the manual. Not all of them are sound."""
    rules = []
    for row in (ROOT / "docs/keywords.md").read_text().splitlines():
        if not (found := re.match(r"\| `([^`]+)` \|.*?(?:`([^`]+;)` )?\|$", row)):
            continue
        name, example = found[1], (found[2] or "").replace("\\|", "|")
        if name in ("sid", "lua", "dataset", "datarep", "filemagic", "file.magic", "bypass"):
            continue
        use = f'{example} content:"a";' if example == name + ";" else example
        forms = (use, f'content:"a"; {example}', f'http.uri; {example} content:"a";')
        rules.append(forms if example else (f'{name}; content:!"never";',))
    return rules
