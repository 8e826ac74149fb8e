-- Hosts of HOME_NET whose traffic departs from what the sensor has learned about them.
--
-- A host's traffic is added up over an interval, and compared with the busiest interval that it
-- has had. A backup server and a printer so get limits of their own.

-- Seconds over which traffic is added up.
local interval = nidsd.setting("interval", 300)
-- Intervals with traffic that a host is watched for, before it is judged.
local learning = nidsd.setting("learn", 10)
-- How many times its peak a host must reach.
local factor = nidsd.setting("factor", 5)
-- Seconds in which a peak that is not reached again loses half its height.
local half_life = nidsd.setting("half-life", 7 * 86400)
-- Less than this in an interval is never reported.
local MEASURES = {
    {name = "connections", verb = "opened", floor = nidsd.setting("min-connections", 100)},
    {name = "bytes_sent", verb = "sent", floor = nidsd.setting("min-bytes-sent", 2000000)},
    {name = "bytes_received", verb = "received", floor = nidsd.setting("min-bytes-received", 5e7)},
}
-- Addresses or networks that are not judged.
local ignored_hosts = nidsd.setting("ignore", {})
-- Seconds without a departure, after which a host is reported anew.
local quiet = nidsd.setting("suppress-for", 3600)
-- Hosts that are followed.
local limit = nidsd.setting("limit", 16384)

-- A departure raises the peak by only this much, so that it cannot hide the next one. A change
-- that lasts still becomes the host's baseline.
local GROWTH = 1.1
local MEMORY = 288 -- intervals that the mean follows

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored_hosts[1] and "![" .. table.concat(ignored_hosts, ",") .. "]"

-- For each host, a number for each of the MEASURES.
local totals = nidsd.table{
    name = "baseline.totals", expire = 4 * half_life, size = 96, limit = limit,
}
-- For each host and measure: {intervals =, mean =, peak =, time =}.
local baselines = nidsd.table{
    name = "baseline.learned", expire = 4 * half_life, parts = 2, size = 160,
    limit = #MEASURES * limit,
}

local function plus(total, connections, sent, received)
    if not total then
        return {connections, sent, received}
    end
    total[1], total[2], total[3] = total[1] + connections, total[2] + sent, total[3] + received
    return total
end

-- A connection is counted when it ends. Of a long one, only an interval's share is.
local function bytes_of(c)
    -- Past rows.memcap, or if it began before the script was loaded, only its frames were counted.
    local forth, back = c.orig_ip_bytes or c.orig_l2_bytes, c.resp_ip_bytes or c.resp_l2_bytes
    local duration = c.duration
    if duration and duration > interval then
        return math.floor(forth * interval / duration), math.floor(back * interval / duration)
    end
    return forth, back
end

nidsd.on("conn", {local_orig = true, orig_h = watched}, function(c)
    totals:update(c.orig_h, plus, 1, bytes_of(c))
end)

nidsd.on("conn", {local_resp = true, resp_h = watched}, function(c)
    local received, sent = bytes_of(c)
    if sent > 0 then
        totals:update(c.resp_h, plus, 0, sent, received)
    end
end)

local function report(host, measure, value, usual)
    local mean, peak = math.floor(usual.mean + 0.5), math.floor(usual.peak + 0.5)
    nidsd.notice{
        note = "Baseline::Departure",
        msg = ("%s %s %.0f %s in %g seconds; its mean is %.0f and its peak %.0f"):format(
            host, measure.verb, value, measure.name:match("^%a+"), interval, mean, peak),
        sub = measure.name,
        src = host, n = value,
        evidence = {
            measure = measure.name, value = value, mean = mean, peak = peak,
            interval = interval, intervals_learned = usual.intervals,
        },
        key = {host, measure.name}, suppress_for = quiet,
    }
end

local function judge(host, measure, value, usual, now)
    usual = usual or {intervals = 0, mean = 0, peak = 0, time = now}
    local departs = usual.intervals >= learning and value >= measure.floor
        and value > factor * usual.peak
    if departs then
        report(host, measure, value, usual)
        usual.peak = GROWTH * math.max(usual.peak, measure.floor / factor)
    else
        usual.intervals = usual.intervals + 1
        usual.mean = usual.mean + (value - usual.mean) / math.min(usual.intervals, MEMORY)
        usual.peak = math.max(value, usual.peak * 0.5 ^ (math.max(now - usual.time, 0) / half_life))
    end
    usual.time = now
    baselines:set(host, measure.name, usual)
end

-- One connection that got no answer is all that a spoofed address ever shows.
local function is_real(total)
    return total[1] > 1 or total[3] > 0
end

nidsd.every(interval, function(now)
    for host in totals:each() do
        local total = totals:remove(host)
        if total and is_real(total) then
            for index, measure in ipairs(MEASURES) do
                judge(host, measure, total[index], baselines:get(host, measure.name), now)
            end
        end
    end
end)
