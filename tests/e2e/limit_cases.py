"""For each row of docs/limits.md, a maker of input whose size in that row's terms is n."""

import base64
import gzip
import json
import struct
import tarfile
from collections.abc import Callable
from dataclasses import dataclass

MIB = 1 << 20
RULE = 'alert tcp any any -> any any (content:"abcd"; sid:1;)\n'


@dataclass
class Hole:
    """A file that starts so, and has zeros that take no room up to its size."""

    start: bytes
    size: int
    end: bytes = b""


@dataclass
class Case:
    make: Callable  # returns the arguments and the files
    message: str  # past the limit; may have {n}, {kib} and {mib}
    costly: str = ""  # "at", "past" or both: made only on request
    slack: float = 0  # for a limit that also counts something small: how near it is tried


def rule(options, header="http any any -> any any", sid="1000"):
    return f"alert {header} ({options} sid:{sid};)"


def numbered(pattern, count, between=""):
    return between.join(pattern.replace("#", str(i)) for i in range(count))


# Each is one line, so that all can go in one file.
ONE_RULE = {
    "A line, with its continuations": (
        lambda n: rule('msg:"' + "a" * (n - len(rule('msg:"";'))) + '";'),
        "the line is longer than {n} bytes",
    ),
    "A content": (lambda n: rule(f'content:"{"a" * n}";'), "from 1 to {n} bytes"),
    "Tests of buffers in a rule": (lambda n: rule('content:"abcd";' * n), "more than {n} tests"),
    "Buffers in a rule": (
        lambda n: rule('http.request_header; content:"abcd";' * n),
        "more than {n} buffers",
    ),
    "Transforms of a buffer": (
        lambda n: rule("http.uri;" + "url_decode;" * n + 'content:"abcd";'),
        "more than {n} transforms",
    ),
    "Values that a rule extracts": (
        lambda n: rule(numbered("byte_extract:1,0,v#;", n)),
        "more than {n} values",
    ),
    "Variables that a pcre sets": (
        lambda n: rule(f'pcre:"/{numbered("(?P<flow_v#>a)", n)}/";'),
        "more than {n} variables",
    ),
    "Sets that a rule changes or quotes": (
        lambda n: rule("http.uri;" + "dataset:set,seen,type string;" * n),
        "more than {n} sets",
    ),
    "Names in one flowbits test": (
        lambda n: rule(f"flowbits:isset,{numbered('b#', n, '|')};"),
        "more than {n} names",
    ),
    "The name of a bit or flow variable": (
        lambda n: rule(f"flowbits:set,{'b' * n};"),
        "from 1 to {n} characters",
    ),
    "Codes in sip_stat_code": (
        lambda n: rule(f"sip_stat_code:{','.join(['200'] * n)};", "udp any any -> any any"),
        "more than {n} codes",
    ),
    "tag options in a rule": (lambda n: rule("tag:session,5,packets;" * n), "at most {n}"),
    "A rule's metadata": (lambda n: rule(f"metadata:{'a' * n};"), "more than {n} bytes"),
    "A rule's references": (
        lambda n: rule(f"reference:url,{'http://'.ljust(n - 1, 'a')};"),
        "more than {n} bytes",
    ),
    "Levels of brackets and variables in a list": (
        lambda n: rule("", f"tcp {'[' * n}any{']' * n} any -> any any"),
        "nested more than {n} deep",
    ),
}


def rules(text, *args, **files):
    return ["-T", "-S", "rules", *args], {"rules": text, **files}


def settings(text, name="a.yaml", **files):
    return ["--dump-config", "-c", name], {name: text, **files}


def comments(size, mark="#"):
    line = mark.ljust(1023) + "\n"
    return line * (size // len(line)) + "\n" * (size % len(line))


def padded(make, mark="#"):
    """Past the limit the file is not read, so it may be a hole."""
    return lambda n: make(Hole(b"", n) if n % MIB else comments(n, mark))


def archive(count):
    folder, member = tarfile.TarInfo("folder"), tarfile.TarInfo("a.rules")
    folder.type, member.size = tarfile.DIRTYPE, 512
    return folder.tobuf() * (count - 1) + member.tobuf() + RULE.ljust(512).encode() + bytes(1024)


def expanding(lists, repeats):
    """Each list differs, and names a variable of 64 KiB so many times."""
    text = numbered(rule("", f"tcp [{'$A,' * repeats}10.1.0.#] any -> any any", "1#") + "\n", lists)
    return rules(text, "--set", "vars.address-groups.A=" + "10.0.0.2".ljust(1 << 16))


def chain(count):
    files = {f"i{i}": f"include i{i + 1}" for i in range(1, count)}
    return settings("include i1", "a.conf", **files, **{f"i{count}": ""})


def bpf(text):
    return ["--dump-config", "-F", "filter"], {"filter": text}


def dataset(text, options=""):
    return rules(rule(f"http.uri; dataset:isset,a,type string,load list{options};"), list=text)


def json_set(text, form="json"):
    return dataset(text, f",format {form},value_key k,context_key c")


def intel(lines, header="indicator\tindicator_type\tmeta.source"):
    good = "a.example\tIntel::DOMAIN\n"
    return rules(RULE, "--set", "intel-files.0=list", list=f"#fields\t{header}\n{good}{lines}")


def pcap(length, snap):
    head = struct.pack("<IHHIIIIIIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, 1, 1, 0, length, length)
    return Hole(head, len(head) + length)


SECTION = struct.pack("<IIIHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
INTERFACE = struct.pack("<IIHHII", 1, 20, 1, 0, 0, 20)


def block(size):
    size += -size % 4
    return Hole(
        SECTION + struct.pack("<II", 99, size), len(SECTION) + size, struct.pack("<I", size)
    )


def zstd(window):
    """One frame with one raw block. A window is a power of two, plus eighths of it."""
    power = window.bit_length() - 1
    descriptor = (power - 10) << 3 | (window > 1 << power)
    block_header = (len(SECTION) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\0" + bytes([descriptor]) + block_header + SECTION


def capture(data):
    return ["-r", "capture", "-S", "rules", "--workers", "1"], {"capture": data, "rules": RULE}


def alert(extra=""):
    record = {"timestamp": "2024-01-01T00:00:00.0+0000", "event_type": "alert"}
    return json.dumps(record)[:-1] + ',"alert":{"signature_id":1}' + extra + "}"


def report(line, **files):
    return ["--report", "."], {"eve.json": line + "\n", **files}


def summary(size):
    ledger = {"seen": 0, "inspected": 0, "lost": {}, "skipped": {}}
    return {"summary.json": json.dumps({"packets": ledger}).ljust(size)}


def bench(flag):
    quick = "--matcher simd --bench-data random --bench-patterns 1 --bench-sizes 64"
    quick += " --bench-repeats 1 --bench-seconds 0.001 --bench-bytes 64kb"
    return lambda n: (["--bench", *quick.split(), flag, str(n)], {})


BOTH = "at past"
LUA_RULE = "function init() return {} end function match() return 1 end\n"
CASES = {
    "A rule file, unpacked": Case(padded(rules), "rules: larger than {mib} MiB", "at"),
    "Members of an archive": Case(lambda n: rules(archive(n)), "more than {n} members", BOTH),
    "Rules and other lines in all, without comments": Case(
        lambda n: rules(
            RULE, "--set", "reference-config-file=r", r="config reference:a b\n" * (n - 1)
        ),
        "rules:1: there are more than {n} rules",
        BOTH,
    ),
    "A list, with its variables written out": Case(
        lambda n: expanding(1, n >> 16),
        "rules:1: in $A: a list is longer than {mib} MiB",
        BOTH,
        0.01,
    ),
    "What variables stand for, in all lists that differ": Case(
        lambda n: expanding(n >> 19, 8), "stand for more than {mib} MiB", BOTH, 0.01
    ),
    "Threshold lines with sig_id 0": Case(
        lambda n: rules(RULE, "--set", "threshold-file=t", t="suppress gen_id 1, sig_id 0\n" * n),
        "more than {n} lines",
    ),
    "A settings file, unpacked": Case(padded(settings), "a.yaml: larger than {mib} MiB", "at"),
    "Keys and values in one YAML file, with the items of variables": Case(
        lambda n: settings("vars.port-groups.A: [" + "1," * (n - 3) + "]"),
        "a.yaml:1: more than {n} keys and values",
        BOTH,
    ),
    "Values, lists and mappings, through aliases and includes": Case(
        lambda n: settings("a: [" + "~," * (n - 2) + "]"), "a.yaml:1: more than {n} values"
    ),
    "The text of those values": Case(
        lambda n: settings(f"a: [&a {'a' * (n // 256)}{', *a' * 255}{', b' * (n % 256)}]"),
        "a.yaml:1: more than {mib} MiB of values",
        BOTH,
    ),
    "Levels of YAML, through aliases and includes": Case(
        lambda n: settings("{a: " * n + "1" + "}" * n), "a.yaml:1: more than {n} levels"
    ),
    "A key, with its parents and their dots": Case(
        lambda n: settings("a" * n + ": 1"), "a.yaml:1: more than {n} characters"
    ),
    "Anchors": Case(
        lambda n: settings(f"a: [{numbered('&a# ~,', n)}]"), "a.yaml:1: more than {n} anchors", "at"
    ),
    "Files that YAML includes": Case(
        lambda n: settings(f"include: [{'i,' * n}]", i=""), "a.yaml:1: more than {n} included"
    ),
    "Those files together": Case(
        lambda n: settings(f"include: [{'i,' * 64}j]", i=comments(n // 64), j=comments(n % 64)),
        "a.yaml:1: more than {mib} MiB of included",
        BOTH,
    ),
    "Items in outputs or types": Case(
        lambda n: rules(RULE, "--set", f"outputs.{n - 1}.fast.enabled=yes"),
        "without effect: outputs.{n}",
    ),
    "Files that Snort's settings include": Case(
        lambda n: settings("include i\n" * n, "a.conf", i=""), "more than {n} included", BOTH
    ),
    "Levels of those includes": Case(chain, "i{n}:1: includes are nested more than {n} deep"),
    "Snort's settings, with their includes and variables": Case(
        lambda n: settings("include i\n" * (n // MIB), "a.conf", i=comments(MIB)),
        "over {mib} MiB with their includes",
        BOTH,
        0.01,
    ),
    "Definitions of Snort variables": Case(
        lambda n: settings("portvar A 1\n" * n, "a.conf"), "more than {n} variables", "at"
    ),
    "A Snort variable's name": Case(
        lambda n: settings(f"portvar {'A' * n} 1", "a.conf"),
        "a.conf:1: a variable's name is longer",
    ),
    "A Snort variable's value": Case(
        lambda n: settings(f"var A {'a' * n}", "a.conf"), "value is longer than {mib} MiB", BOTH
    ),
    "ruletype blocks": Case(
        lambda n: settings(numbered("ruletype t# { type alert }\n", n), "a.conf"),
        "more than {n} rule",
    ),
    "The memory of snort.lua": Case(
        lambda n: settings(
            f"local t = {{}} for i = 1, {n >> 16} do t[i] = ('a'):rep(65536) .. i end", "a.lua"
        ),
        "a.lua:1: the script needs more than",
        BOTH,
        0.5,
    ),
    "Its instructions, with the steps of string patterns": Case(
        lambda n: settings(f"for i = 1, {n} do end", "a.lua"),
        "a.lua:1: the script runs",
        BOTH,
        0.01,
    ),
    "A filter's file": Case(padded(bpf), "filter: larger than {mib} MiB"),
    "A BPF filter": Case(
        lambda n: bpf("not".ljust(n - 3) + "tcp"),
        "filter: the BPF filter is longer than {kib} KiB",
        "at",
    ),
    "Its terms, between and and or": Case(
        lambda n: bpf("ip" + " or ip" * (n - 2) + "&&ip"), "more than {n} terms", "at"
    ),
    "A list, unpacked": Case(
        lambda n: dataset(
            gzip.compress(comments(MIB).encode()) * (n // MIB) + gzip.compress(bytes(n % MIB))
        ),
        "list: the file is larger than {n} bytes",
        BOTH,
    ),
    "A line of a list": Case(
        lambda n: dataset("YQ==\n" + "YQ==".ljust(n)),
        "list:2: expected a line of at most {kib} KiB",
    ),
    "A string in a set": Case(
        lambda n: dataset(b"YQ==\n" + base64.b64encode(bytes(n))),
        "list:2: expected a string of up to {kib} KiB",
    ),
    "A JSON object in a set": Case(
        lambda n: json_set('{"k":"a"}\n' + '{"k":"'.ljust(n - 2, "b") + '"}', "ndjson"),
        "list:2: expected an object of at most {kib} KiB",
    ),
    "A file in format json": Case(
        lambda n: json_set("[]".ljust(n)), "list: the file is larger than {n} bytes", BOTH
    ),
    "Its objects and arrays": Case(
        lambda n: dataset(
            gzip.compress(b'{"a":[],"b":[' + b"[]," * (n - 4) + b"[]]}", 1),
            ",format json,value_key k,context_key c,array_key a",
        ),
        "list: more than {n} objects",
        BOTH,
    ),
    "Sets and lists of digests": Case(
        lambda n: rules(
            numbered(rule("http.uri; dataset:isset,s#,type string;", sid="1#") + "\n", n)
        ),
        "more than {n} sets",
        BOTH,
    ),
    "Reputation categories": Case(
        lambda n: rules(RULE, "--set", "reputation-categories-file=c", c=numbered("1,c#,\n", n)),
        "no more than {n} categories",
    ),
    "An indicator": Case(
        lambda n: intel("a" * n + "\tIntel::URL"), "list:3: expected an indicator of at most {n}"
    ),
    "Sources of one indicator": Case(
        lambda n: intel(numbered("b\tIntel::URL\ts#\n", n)), "at most {n} sources"
    ),
    "Columns of indicators": Case(
        lambda n: intel("", "indicator\tindicator_type" + "\tx" * (n - 2)),
        "list:1: expected at most {n} fields",
    ),
    "A policy script": Case(
        padded(lambda text: rules(RULE, "--script", "a.lua", **{"a.lua": text}), "--"),
        "a.lua: larger than {mib} MiB",
        "at",
    ),
    "The script of a lua keyword": Case(
        lambda n: rules(rule("lua:a.lua;"), **{"a.lua": LUA_RULE.ljust(n)}),
        "a.lua: the file is larger than {n} bytes",
        "at",
    ),
    "A pcap packet": Case(lambda n: capture(pcap(n, 1500)), "the limit is {n}"),
    "A pcap packet, whatever the snap length": Case(
        lambda n: capture(pcap(n, 0xFFFFFFFF)), "the limit is {n}", "at"
    ),
    "A pcapng block": Case(lambda n: capture(block(n)), "the limit is {n}", "at"),
    "Interfaces in a pcapng section": Case(
        lambda n: capture(SECTION + INTERFACE * n), "more than {n} interfaces", "at"
    ),
    "A zstd window": Case(lambda n: capture(zstd(n)), "the window is larger than {mib} MiB"),
    "A log's line, for --report": Case(lambda n: report(alert().ljust(n)), "overlong line", "at"),
    "JSON values in that line, or in summary.json": Case(
        lambda n: report(alert(',"x":[' + "0," * n + "0]")), "1 damaged", "at", 0.001
    ),
    "summary.json, for --report": Case(
        lambda n: report(alert(), **summary(n)), "larger than {mib} MiB", BOTH
    ),
    "--bench-patterns": Case(bench("--bench-patterns"), "{n}", "at"),
    "--bench-sizes": Case(bench("--bench-sizes"), "{n}", "at"),
    "--bench-repeats": Case(bench("--bench-repeats"), "{n}", "at"),
}
