-- Matches traffic against the indicators of --intel and intel-files, which turn this script on.
--
-- Every hit is a row of intel.log, and raises a notice unless its indicator says otherwise. An
-- event is subscribed to only if some indicator could match in it.

-- Whether a domain matches the names under it too. In Zeek it does not.
local with_subdomains = nidsd.setting("subdomains", false)
-- Seconds without a hit, after which an indicator is reported anew for a client.
local quiet = nidsd.setting("suppress-for", 3600)

local NOTE = "Intel::Notice"
local LONGEST_NAME = 255

local indicators = {}
for _, kind in ipairs{
    "ADDR", "DOMAIN", "URL", "EMAIL", "FILE_HASH", "CERT_HASH", "FILE_NAME", "SOFTWARE",
    "USER_NAME",
} do
    indicators[kind] = nidsd.indicators(kind)
end
if not next(indicators) then
    return
end

local log = nidsd.log("intel", {
    {"ts", "time"}, {"uid", "string"},
    {"id.orig_h", "addr"}, {"id.orig_p", "port"}, {"id.resp_h", "addr"}, {"id.resp_p", "port"},
    {"seen.indicator", "string"}, {"seen.indicator_type", "enum"}, {"seen.where", "enum"},
    {"seen.node", "string"}, {"matched", "set[enum]"}, {"sources", "set[string]"},
    {"fuid", "string"}, {"file_mime_type", "string"}, {"file_desc", "string"},
})

-- The distinct values that the items have for a field.
local function gather(items, field)
    local list, known = {}, {}
    for _, item in ipairs(items) do
        local value = item[field]
        if value and not known[value] then
            known[value] = true
            list[#list + 1] = value
        end
    end
    return list
end

local function raise(event, seen, where, item, sources, fuid)
    local client = event.orig_h
    if nidsd.ongoing(NOTE, client, seen) then
        return
    end
    nidsd.notice{
        note = NOTE,
        msg = ("Intel hit on %s at %s"):format(seen, where),
        sub = seen, fuid = fuid,
        evidence = {
            indicator = seen, indicator_type = item.type, where = where, sources = sources,
            description = item.desc, url = item.url,
        },
        key = {client, seen}, suppress_for = quiet,
    }
end

local function hit(event, kind, seen, where, items)
    local worth_a_notice
    for _, item in ipairs(items) do
        if item.whitelist then
            return
        end
        if item.do_notice and (item.if_in or where) == where then
            worth_a_notice = worth_a_notice or item
        end
    end
    local sources = gather(items, "source")
    local file = where:find("^Files::") and event or {}
    log:write{
        ts = event.ts, uid = event.uid,
        ["id.orig_h"] = event.orig_h, ["id.orig_p"] = event.orig_p,
        ["id.resp_h"] = event.resp_h, ["id.resp_p"] = event.resp_p,
        ["seen.indicator"] = seen, ["seen.indicator_type"] = "Intel::" .. kind,
        ["seen.where"] = where, ["seen.node"] = "nidsd",
        matched = gather(items, "type"), sources = sources,
        fuid = file.fuid, file_mime_type = file.mime_type, file_desc = file.filename,
    }
    if worth_a_notice then
        raise(event, seen, where, worth_a_notice, sources, file.fuid)
    end
end

-- The items of the name, or else of the nearest domain above it that has any.
local function find_with_parents(listed, name)
    name = name:sub(-LONGEST_NAME)
    repeat
        local items = listed:find(name)
        if items then
            return items
        end
        name = name:match("%.(.+)")
    until not name
end

-- Makes a function that checks a value, or a list of them, against the indicators of a type.
-- "part" optionally picks what to look up from a value. Returns nil if the type has no indicators.
local function checker(kind, where, part)
    local listed = indicators[kind]
    if not listed then
        return nil
    end
    local find = kind == "DOMAIN" and with_subdomains and find_with_parents or listed.find
    local function check(event, value)
        if type(value) == "table" then
            for _, member in ipairs(value) do
                check(event, member)
            end
            return
        end
        if part then
            value = part(value, event)
        end
        local items = value and find(listed, value)
        if items then
            hit(event, kind, value, where, items)
        end
    end
    return check
end

-- Each place is a field of the event, a type of indicator, Zeek's name for the place, and a "part".
local function watch(name, places)
    local fields, checks = {}, {}
    for _, place in ipairs(places) do
        local check = checker(place[2], place[3], place[4])
        if check then
            fields[#fields + 1], checks[#checks + 1] = place[1], check
        end
    end
    if #checks == 0 then
        return
    end
    nidsd.on(name, function(event)
        for i = 1, #checks do
            local value = event[fields[i]]
            if value then
                checks[i](event, value)
            end
        end
    end)
end

local function without_port(host)
    return host:match("^%[(.*)%]") or host:match("^([^:]*):%d*$") or host
end

local function whole_url(target, http)
    if target:sub(1, 1) ~= "/" then -- a request to a proxy has all of it
        return target:match("^%a+://(.*)") or target
    end
    return (http.host or http.resp_h) .. target
end

local function without_query(target, http)
    local path = target:match("^([^?]*)%?")
    return path and whole_url(path, http)
end

local function mail_address(text)
    return text:match("<([^<>]*)>%s*$") or text
end

local function at_login(user, ftp)
    return (ftp.command == "USER" or ftp.command == "PASS") and user
end

local function base_name(path)
    return path:match("^.*[/\\](.*)") or path
end

watch("connection_start", {
    {"orig_h", "ADDR", "Conn::IN_ORIG"},
    {"resp_h", "ADDR", "Conn::IN_RESP"},
})
watch("dns", {
    {"query", "DOMAIN", "DNS::IN_REQUEST"},
    {"answers", "DOMAIN", "DNS::IN_RESPONSE"},
    {"answers", "ADDR", "DNS::IN_RESPONSE"},
})
watch("http", {
    {"host", "DOMAIN", "HTTP::IN_HOST_HEADER", without_port},
    {"host", "ADDR", "HTTP::IN_HOST_HEADER", without_port},
    {"uri", "URL", "HTTP::IN_URL", whole_url},
    {"uri", "URL", "HTTP::IN_URL", without_query},
    {"referrer", "URL", "HTTP::IN_REFERRER_HEADER"},
    {"user_agent", "SOFTWARE", "HTTP::IN_USER_AGENT_HEADER"},
    {"username", "USER_NAME", "HTTP::IN_AUTHORIZATION_HEADER"},
})
watch("ssl", {
    {"server_name", "DOMAIN", "SSL::IN_SERVER_NAME"},
    {"cert_chain_fps", "CERT_HASH", "X509::IN_CERT"},
})
watch("x509", {
    {"san.dns", "DOMAIN", "X509::IN_CERT"},
    {"san.email", "EMAIL", "X509::IN_CERT"},
})
watch("files", {
    {"md5", "FILE_HASH", "Files::IN_HASH"},
    {"sha1", "FILE_HASH", "Files::IN_HASH"},
    {"sha256", "FILE_HASH", "Files::IN_HASH"},
    {"filename", "FILE_NAME", "Files::IN_NAME", base_name},
})
watch("smtp", {
    {"mailfrom", "EMAIL", "SMTP::IN_MAIL_FROM", mail_address},
    {"rcptto", "EMAIL", "SMTP::IN_RCPT_TO", mail_address},
    {"from", "EMAIL", "SMTP::IN_FROM", mail_address},
    {"to", "EMAIL", "SMTP::IN_TO", mail_address},
    {"cc", "EMAIL", "SMTP::IN_CC", mail_address},
    {"reply_to", "EMAIL", "SMTP::IN_REPLY_TO", mail_address},
    {"x_originating_ip", "ADDR", "SMTP::IN_X_ORIGINATING_IP_HEADER"},
})
watch("smb_files", {
    {"name", "FILE_NAME", "SMB::IN_FILE_NAME", base_name},
})
watch("ssh", {
    {"client", "SOFTWARE", "SSH::IN_CLIENT_BANNER"},
    {"server", "SOFTWARE", "SSH::IN_SERVER_BANNER"},
})
watch("ftp", {
    {"user", "USER_NAME", "FTP::IN_USER", at_login},
})

-- Rows know a certificate by its SHA-256, but most feeds by its SHA-1.
local check_certificate = checker("CERT_HASH", "X509::IN_CERT")
if check_certificate then
    nidsd.on("transaction:tls", function(tls)
        local sha1 = tls:field("tls.cert_fingerprint")
        check_certificate(tls, sha1 and sha1:gsub(":", ""))
    end)
end

-- Google's early QUIC, whose versions start with a Q, has no TLS and so no ssl row.
local check_server_name = checker("DOMAIN", "SSL::IN_SERVER_NAME")
if check_server_name then
    nidsd.on("transaction:quic", function(quic)
        local name = quic:field("quic.sni")
        if name and (quic:field("quic.version") or ""):find("^Q") then
            check_server_name(quic, name)
        end
    end)
end
