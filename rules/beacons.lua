-- Beacons: a host that connects to one port of another at regular intervals, as an implant does
-- when it asks for orders.
--
-- Each gap between two connections is compared with the mean of those before it. One that is near
-- the mean scores a point, and any other costs three. So a beacon may have jitter and miss a beat,
-- while connections at random times never get far.

-- Points that make a beacon: about as many connections.
local needed = nidsd.setting("beats", 10)
-- How far a gap may be from the mean, as a part of it.
local jitter = nidsd.setting("jitter", 0.4)
-- The range of periods, in seconds.
local shortest = nidsd.setting("shortest", 4)
local longest = nidsd.setting("longest", 7200)
-- Whether a beacon between two hosts of HOME_NET counts.
local internal = nidsd.setting("internal", true)
-- Services that are regular by design: DNS, DHCP, Kerberos, NTP, NetBIOS, SNMP, syslog, discovery.
local ignored_ports = nidsd.setting("ignore-ports",
    {53, 67, 68, 88, 123, 137, 138, 161, 162, 514, 546, 547, 1900, 3702, 5351, 5353, 5355})
-- Addresses or networks at either end that are known to poll, or to be polled.
local ignored_hosts = nidsd.setting("ignore", {})
-- Seconds without a beat, after which a beacon is reported anew.
local quiet = nidsd.setting("suppress-for", 86400)
-- Pairs of a host and a service that are followed.
local limit = nidsd.setting("limit", 65536)

local BURST = 1 -- seconds within which several connections are one beat
local PENALTY = 3
local MEMORY = 16 -- beats that the mean follows
local LAST, PERIOD, SCORE, DEVIATION = 1, 2, 3, 4

local is_ignored_port = {}
for _, port in ipairs(ignored_ports) do
    is_ignored_port[port] = true
end

-- After one connection the value is its time. After more, it is {LAST, PERIOD, SCORE, DEVIATION}.
local rhythms = nidsd.table{
    name = "beacons.rhythms", expire = 2.5 * longest, parts = 4, size = 160, limit = limit,
}

local function beat(rhythm, gap)
    local off = math.abs(gap - rhythm[PERIOD])
    if off <= jitter * rhythm[PERIOD] then
        local score = math.min(rhythm[SCORE] + 1, math.max(needed, MEMORY))
        rhythm[SCORE] = score
        rhythm[PERIOD] = rhythm[PERIOD] + (gap - rhythm[PERIOD]) / score
        rhythm[DEVIATION] = rhythm[DEVIATION] + (off - rhythm[DEVIATION]) / (score - 1)
    elseif rhythm[SCORE] > PENALTY then
        rhythm[SCORE] = rhythm[SCORE] - PENALTY
    else
        rhythm[PERIOD], rhythm[SCORE], rhythm[DEVIATION] = gap, 1, 0
    end
end

local function advance(rhythm, now)
    local last = type(rhythm) == "table" and rhythm[LAST] or rhythm
    if last == nil or now < last - 60 then -- time has jumped back
        return now
    elseif type(rhythm) == "number" then
        return now - rhythm < BURST and rhythm or {now, now - rhythm, 1, 0}
    end
    local gap = now - rhythm[LAST]
    if gap >= BURST then
        rhythm[LAST] = now
        beat(rhythm, gap)
    end
    return rhythm
end

local function report(c, rhythm)
    local source, target, port, proto = c.orig_h, c.resp_h, c.resp_p, c.proto
    local period = rhythm[PERIOD]
    if period < shortest or period > longest
        or nidsd.ongoing("Beacon::Regular_Connections", source, target, port) then
        return
    end
    local deviation = math.floor(100 * rhythm[DEVIATION] / period + 0.5)
    nidsd.notice{
        note = "Beacon::Regular_Connections",
        msg = ("%s connects to %s on port %d/%s every %.1f seconds, give or take %d%%"):format(
            source, target, port, proto, period, deviation),
        n = rhythm[SCORE],
        evidence = {
            period = math.floor(10 * period + 0.5) / 10, jitter_percent = deviation,
            beats = rhythm[SCORE],
        },
        key = {source, target, port}, suppress_for = quiet,
    }
end

local function follow(c)
    local port = c.resp_p
    if is_ignored_port[port] then
        return
    end
    local rhythm = rhythms:update(c.orig_h, c.resp_h, port, c.proto, advance, c.ts)
    if type(rhythm) == "table" and rhythm[SCORE] >= needed then
        report(c, rhythm)
    end
end

local function subscribe(local_orig, local_resp)
    local ignored = {"224.0.0.0/3", "ff00::/8", unpack(ignored_hosts)} -- multicast too
    local watched = "![" .. table.concat(ignored, ",") .. "]"
    nidsd.on("connection_start", {
        proto = {"tcp", "udp"}, local_orig = local_orig, local_resp = local_resp,
        orig_h = ignored_hosts[1] and watched, resp_h = watched,
    }, follow)
end

-- Whatever the source, because HOME_NET often lacks a site's IPv6 addresses.
subscribe(nil, false)
if internal then
    subscribe(true, true)
end
