-- Port scans, address scans and ping sweeps, over IPv4 and IPv6.
--
-- A scanner knocks where nobody is listening, so only connections that fail are counted. A browser
-- that opens a hundred connections to as many servers never gets here.

-- Seconds over which a scanner's probes are counted.
local window = nidsd.setting("window", 300)
-- Ports of one host that make a port scan.
local port_limit = nidsd.setting("ports", 15)
-- Hosts, tried on one port or pinged, that make an address scan or a ping sweep.
local host_limit = nidsd.setting("hosts", 25)
-- Calls, games and traceroute try many high UDP ports, so it takes this many of those.
local high_port_limit = nidsd.setting("high-udp-ports", 200)
-- A client that is cut off fails to reach all its usual servers. On these ports, outside hosts
-- count only if they are in one network, or if there are "scattered-hosts" of them.
local popular_ports = nidsd.setting("popular-ports", {53, 80, 123, 443, 853, 3478, 6881})
local scattered_limit = nidsd.setting("scattered-hosts", 250)
-- Addresses or networks of scanners that are allowed.
local ignored_sources = nidsd.setting("ignore", {})
-- Seconds without a probe, after which a scanner is reported anew.
local quiet = nidsd.setting("suppress-for", 3600)
-- Keys that each count holds.
local limit = nidsd.setting("limit", 32768)

local FIRST_HIGH_PORT = 16384
local FIRST_UNPRIVILEGED_PORT = 1024
local ECHO_REQUEST, ECHO_REQUEST_V6 = 8, 128
local CROWD = 200 -- failures at one port of one host, within ten seconds

local is_popular = {}
for _, port in ipairs(popular_ports) do
    is_popular[port] = true
end

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored_sources[1] and "![" .. table.concat(ignored_sources, ",") .. "]"

local function distinct(name, parts, most, keys)
    return nidsd.distinct{
        name = "scans." .. name, window = window, parts = parts, most = most, limit = keys,
    }
end

-- A key that holds many values is large, so there are fewer of those.
local ports = distinct("ports", 3, port_limit, limit)
local high_ports = distinct("high-ports", 3, high_port_limit, math.ceil(limit / 16))
local hosts = distinct("hosts", 4, host_limit, limit)
local scattered_hosts = distinct("scattered-hosts", 3, scattered_limit, math.ceil(limit / 16))
local pinged = distinct("pinged", 1, host_limit, math.ceil(limit / 4))
local crowds = nidsd.counter{name = "scans.crowds", window = 10, parts = 2, limit = limit}

local TECHNIQUES = {S = "SYN", F = "FIN", FPU = "Xmas", A = "ACK", [""] = "NULL"}

local function technique_of(probe)
    if probe.proto == "udp" then
        return "UDP"
    end
    return TECHNIQUES[probe.flags] or ("flags " .. probe.flags)
end

-- The /24 of an IPv4 address; of an IPv6 address, all but the last group.
local function network_of(address)
    return address:match("^.*[.:]")
end

-- Adds what the notice of any scan has, and raises it. "key" is that given to nidsd.ongoing.
local function report(probe, key, notice)
    notice.msg = ("%s %s within %g seconds"):format(probe.orig_h, notice.msg, window)
    notice.src, notice.sub, notice.conn = probe.orig_h, notice.evidence.technique, false
    notice.evidence.proto, notice.evidence.window = probe.proto, window
    notice.key, notice.suppress_for = key, quiet
    nidsd.notice(notice)
end

local function count_port(probe, source, target, port, proto)
    local count, needed = ports, port_limit
    if proto == "udp" and port >= FIRST_HIGH_PORT then
        count, needed = high_ports, high_port_limit
    end
    if count:add(source, target, proto, port) < needed
        or nidsd.ongoing("Scan::Port_Scan", source, target, proto) then
        return
    end
    local samples = count:samples(source, target, proto)
    table.sort(samples)
    report(probe, {source, target, proto}, {
        note = "Scan::Port_Scan",
        msg = ("scanned at least %d %s ports of %s"):format(needed, proto:upper(), target),
        dst = target, n = needed,
        evidence = {ports = needed, sample_ports = samples, technique = technique_of(probe)},
    })
end

local function count_host(probe, source, target, port, proto)
    local needed = host_limit
    if is_popular[port] and not probe.local_resp then
        local near = hosts:add(source, proto, port, network_of(target), target)
        local scattered = scattered_hosts:add(source, proto, port, target)
        if near < host_limit then
            needed = scattered_limit
            if scattered < needed then
                return
            end
        end
    elseif hosts:add(source, proto, port, "", target) < needed then
        return
    end
    if nidsd.ongoing("Scan::Address_Scan", source, proto, port) then
        return
    end
    report(probe, {source, proto, port}, {
        note = "Scan::Address_Scan",
        msg = ("scanned at least %d hosts on port %d/%s"):format(needed, port, proto),
        p = port, n = needed,
        evidence = {hosts = needed, port = port, technique = technique_of(probe)},
    })
end

nidsd.on("connection_failure", {first = true, orig_h = watched}, function(probe)
    local source, target, port, proto = probe.orig_h, probe.resp_h, probe.resp_p, probe.proto
    -- A server's answer, whose question the sensor did not see.
    if proto == "udp" and port >= FIRST_HIGH_PORT and probe.orig_p < FIRST_UNPRIVILEGED_PORT then
        return
    end
    -- Lone ACKs are mostly the remains of old connections, but not at a host's low ports.
    local is_ack = probe.flags == "A"
    if is_ack and port >= FIRST_UNPRIVILEGED_PORT then
        return
    end
    -- A flood's spoofed sources would crowd real scanners out of the counts.
    if crowds:add(target, port) > CROWD then
        return
    end
    count_port(probe, source, target, port, proto)
    if not is_ack then
        count_host(probe, source, target, port, proto)
    end
end)

-- A sweep is one whether the hosts answer or not. For ICMP, orig_p is the message's type.
local pings = {proto = "icmp", orig_p = {ECHO_REQUEST, ECHO_REQUEST_V6}, orig_h = watched}

nidsd.on("connection_start", pings, function(ping)
    local source = ping.orig_h
    if pinged:add(source, ping.resp_h) < host_limit
        or nidsd.ongoing("Scan::Ping_Sweep", source) then
        return
    end
    report(ping, source, {
        note = "Scan::Ping_Sweep",
        msg = ("pinged at least %d hosts"):format(host_limit),
        n = host_limit,
        evidence = {hosts = host_limit},
    })
end)
