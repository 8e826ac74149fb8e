-- SYN floods and UDP floods: from one source, from many or spoofed ones, and on a single flow.
--
-- Only packets that lead to no conversation are counted. A download, a call or a busy server may
-- be far faster than any limit here, but both of its ends take part.

-- Seconds over which attempts are counted.
local window = nidsd.setting("window", 10)
-- Failed attempts of one source at one port that make a flood. Many sources need twice as many.
local attempt_limit = nidsd.setting("attempts", 500)
-- Unanswered datagrams a second, from one source to one host, that make a flood on any few flows.
local stream_rate = nidsd.setting("udp-rate", 750)
-- UDP ports whose senders expect no answer: syslog, flow export, metrics and tunnels.
local one_way_ports = nidsd.setting("one-way-ports",
    {162, 514, 2055, 2152, 4739, 4789, 6081, 6343, 8125, 8472, 9995, 9996, 12201, 37008})
-- Addresses or networks that may flood or be flooded, such as a load generator's.
local ignored_hosts = nidsd.setting("ignore", {})
-- Seconds of calm, after which a flood is reported anew.
local quiet = nidsd.setting("suppress-for", 600)
-- Keys that each count holds.
local limit = nidsd.setting("limit", 16384)

local QUIC_PORT = 443
local MOST_NAMED = 10 -- sources of one victim
local FEW = 10 -- attempts at one port
local NOTES = {tcp = "Flood::SYN_Flood", udp = "Flood::UDP_Flood"}
local UNITS = {tcp = "SYNs that opened no connection", udp = "unanswered UDP datagrams"}

local is_one_way = {}
for _, port in ipairs(one_way_ports) do
    is_one_way[port] = true
end

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored_hosts[1] and "![" .. table.concat(ignored_hosts, ",") .. "]"

local crowd_limit = 2 * attempt_limit
local source_limit = math.min(crowd_limit, 4096)

local function counter(name, parts)
    return nidsd.counter{name = "floods." .. name, window = window, parts = parts, limit = limit}
end

local connections = counter("connections", 2)
local by_source = counter("by-source", 4)
local by_port = counter("by-port", 3)
local by_crowd = counter("by-crowd", 3) -- leaves out sources that are a flood by themselves
local datagrams = counter("datagrams", 2)
local sources = nidsd.distinct{
    name = "floods.sources", window = window, parts = 2,
    most = source_limit, limit = math.ceil(limit / 64),
}
local named = nidsd.distinct{
    name = "floods.named", window = math.max(quiet, 1), parts = 2, most = MOST_NAMED + 1,
    limit = math.ceil(limit / 64),
}

-- No source, or no port, means many of them. A victim gets one notice for each source.
local function report(proto, source, target, port, packets)
    local note = NOTES[proto]
    if source and named:add(target, proto, source) > MOST_NAMED then
        source = nil
    end
    if nidsd.ongoing(note, target, source or "many") then
        return
    end
    nidsd.notice{
        note = note,
        msg = ("%s got at least %d %s%s from %s within %g seconds"):format(
            target, packets, UNITS[proto], port and (" on port " .. port) or "",
            source or "many sources", window),
        sub = source and "one source" or "many sources",
        src = source, dst = target, p = port, n = packets, conn = false,
        evidence = {packets = packets, port = port, proto = proto, window = window},
        key = {target, source or "many"}, suppress_for = quiet,
    }
end

local function count_connection(c)
    connections:add(c.resp_h, c.proto)
end

-- Outbound connections are left out: they are most of all, and the sensor sees few of any server's.
local PROTOCOLS = {"tcp", "udp"}
nidsd.on("connection_start", {proto = PROTOCOLS, local_orig = false}, count_connection)
nidsd.on("connection_start", {proto = PROTOCOLS, local_orig = true, local_resp = true},
    count_connection)

-- A busy server always has some clients that give up. In a flood they are a third or more.
local function stands_out(failures, target, proto)
    return 3 * failures >= connections:get(target, proto)
end

local function count_attempts(proto, source, target, port, attempts)
    local own = by_source:add(source, target, proto, port, attempts)
    local all = by_port:add(target, proto, port, attempts)
    if own >= attempt_limit then
        if stands_out(all, target, proto) then
            report(proto, source, target, port, attempt_limit)
        end
    elseif by_crowd:add(target, proto, port, attempts) >= crowd_limit then
        if stands_out(all, target, proto) then
            report(proto, nil, target, port, crowd_limit)
        end
    elseif all <= FEW and sources:add(target, proto, source) >= source_limit then
        -- Both the sources and the ports are random.
        report(proto, nil, target, nil, source_limit)
    end
end

local syns = {proto = "tcp", flags = "S", orig_h = watched, resp_h = watched}

nidsd.on("connection_failure", syns, function(c)
    count_attempts("tcp", c.orig_h, c.resp_h, c.resp_p, c.packets)
end)

nidsd.on("connection_failure", {proto = "udp", orig_h = watched, resp_h = watched}, function(c)
    local source, target, port, packets = c.orig_h, c.resp_h, c.resp_p, c.packets
    if is_one_way[port] then
        return
    end
    if c.first then
        count_attempts("udp", source, target, port, 1)
    end
    -- Half of a QUIC transfer, whose other half takes another path.
    if packets > 1 and (c.orig_p == QUIC_PORT or c.app_proto == "quic") then
        return
    end
    if packets >= 2 * stream_rate and packets >= stream_rate * c.duration then
        report("udp", source, target, port, 2 * stream_rate)
    elseif datagrams:add(source, target, packets) >= stream_rate * window then
        report("udp", source, target, nil, stream_rate * window)
    end
end)
