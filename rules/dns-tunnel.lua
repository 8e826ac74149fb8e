-- Data that travels in DNS queries, as with iodine, dnscat2 and dns2tcp.
--
-- A tunnel encodes its data in the names that it asks for, and has to make each name new to get
-- past caches. So this counts the distinct names that look encoded, for each client and registered
-- domain. The long names of content networks and reverse look-ups are made of short parts, which
-- dots and hyphens divide, and content networks use the same names again.

-- Seconds over which names are counted.
local window = nidsd.setting("window", 300)
-- Names that make a tunnel, if they carry some data...
local name_limit = nidsd.setting("names", 40)
-- ...and if they are packed with it, or ask for a record of raw bytes.
local packed_limit = nidsd.setting("packed-names", 8)
-- Encoded characters in a name that carries data. The default is above a 128-bit identifier.
local carrying_length = nidsd.setting("encoded-length", 40)
-- Addresses and networks of clients that are allowed.
local ignored = nidsd.setting("ignore", {})
-- Registered domains that are allowed. The defaults are reputation services, which are asked about
-- digests and URLs in just this way.
local ignored_domains = nidsd.setting("ignore-domains", {
    "cymru.com", "e5.sk", "mcafee.com", "senderbase.org", "sophosxl.net", "spamhaus.net",
    "trendmicro.com",
})
-- Seconds without such a name, after which a tunnel is reported anew.
local quiet = nidsd.setting("suppress-for", 3600)
-- Pairs of client and domain that each count holds.
local limit = nidsd.setting("limit", 8192)

local NOTE = "DNS::Tunnel"
local SHORTEST_RUN = 16 -- of characters with no dot or hyphen, that counts as encoded
local PACKED_LENGTH = 100
local OVERLONG = 120 -- characters before the domain, which carry data however they are divided

-- NULL and iodine's PRIVATE, which nothing else asks for.
local is_raw = {[10] = true, [65399] = true}
-- CNAME, MX, TXT, KEY and SRV have room for data, which a short query can fetch.
local is_roomy = {[5] = true, [15] = true, [16] = true, [25] = true, [33] = true}
-- NetBIOS, multicast DNS and LLMNR, which do not leave the link.
local is_link_port = {[137] = true, [5353] = true, [5355] = true}

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored[1] and "![" .. table.concat(ignored, ",") .. "]"

local is_ignored = {}
for _, domain in ipairs(ignored_domains) do
    is_ignored[domain:lower()] = true
end

local function distinct(name, most)
    return nidsd.distinct{
        name = "dns-tunnel." .. name, window = window, parts = 2, most = most, limit = limit,
    }
end

local names = distinct("names", name_limit)
local packed_names = distinct("packed-names", packed_limit)

local function encoded_length(text)
    local total = 0
    for first, after in text:gmatch("()[^.-]+()") do
        if after - first >= SHORTEST_RUN then
            total = total + after - first
        end
    end
    return total
end

-- Labels such as _domainkey and _tcp mark the ordinary uses of the roomy types.
local function names_a_service(text)
    return text:find("^_") or text:find("._", 1, true)
end

local function report(dns, client, domain, count, encoded)
    local query = dns.query
    nidsd.notice{
        note = NOTE,
        msg = ("%s asked for at least %d names that carry data under %s within %g seconds"):format(
            client, count, domain, window),
        sub = domain, n = count,
        evidence = {
            domain = domain, names = count, window = window,
            query = query, qtype = dns.qtype_name, encoded_length = encoded,
        },
        key = {client, domain}, suppress_for = quiet,
    }
end

local function weigh(dns, query, qtype)
    local domain = nidsd.domain(query)
    if not domain or is_ignored[domain] then
        return
    end
    local data = query:sub(1, -#domain - 2)
    local encoded = encoded_length(data)
    local packed = encoded >= PACKED_LENGTH or is_raw[qtype]
    local carries = packed or encoded >= carrying_length or #data >= OVERLONG
        or (encoded > 0 and is_roomy[qtype] and not names_a_service(data))
    if not carries or is_link_port[dns.resp_p] then
        return
    end
    local client = dns.orig_h
    if nidsd.ongoing(NOTE, client, domain) then
        return
    end
    if packed and packed_names:add(client, domain, data) >= packed_limit then
        report(dns, client, domain, packed_limit, encoded)
    elseif names:add(client, domain, data) >= name_limit then
        report(dns, client, domain, name_limit, encoded)
    end
end

nidsd.on("dns", {orig_h = watched}, function(dns)
    local query, qtype = dns.query, dns.qtype
    if query and (#query > carrying_length or is_roomy[qtype] or is_raw[qtype]) then
        weigh(dns, query, qtype)
    end
end)
