"""Builds a small database of countries in the MaxMind DB format, version 2."""

import ipaddress

STRING, UINT16, UINT32, MAP = 2, 5, 6, 7
SEPARATOR = bytes(16)


def _field(kind, size, content):
    return bytes([kind << 5 | size]) + content


def _number(kind, value):
    return _field(kind, 2, value.to_bytes(2, "big"))


def _encode(item):
    if isinstance(item, str):
        return _field(STRING, len(item), item.encode())
    if isinstance(item, dict):
        return _field(MAP, len(item), b"".join(_encode(k) + _encode(v) for k, v in item.items()))
    return item


def database(records):
    """The records are by network, and no two networks overlap."""
    nodes = [[None, None]]  # each has another node's number, the bytes before a record, or None
    data = b""
    for text, record in records.items():
        network = ipaddress.ip_network(text)
        length = network.prefixlen + 128 - network.max_prefixlen
        *path, last = map(int, f"{int(network.network_address):0128b}"[:length])
        node = nodes[0]
        for bit in path:
            if node[bit] is None:
                node[bit] = len(nodes)
                nodes.append([None, None])
            node = nodes[node[bit]]
        node[last] = data
        data += _encode(record)

    def pointer(target):
        if isinstance(target, bytes):
            return len(nodes) + len(SEPARATOR) + len(target)
        return len(nodes) if target is None else target

    tree = b"".join(pointer(target).to_bytes(3, "big") for node in nodes for target in node)
    metadata = {
        "node_count": _number(UINT32, len(nodes)),
        "record_size": _number(UINT16, 24),
        "ip_version": _number(UINT16, 6),
        "database_type": "Test",
        "languages": b"\x00\x04",  # an empty array
        "binary_format_major_version": _number(UINT16, 2),
        "binary_format_minor_version": _number(UINT16, 0),
        "build_epoch": b"\x01\x02\x01",  # 1, in 64 bits
        "description": {},
    }
    return tree + SEPARATOR + data + b"\xab\xcd\xefMaxMind.com" + _encode(metadata)
