-- Servers whose certificate has expired, is not valid yet, or is signed by itself.
--
-- Only the server's own certificate is judged, as every root is signed by itself, and it is judged
-- by the time of the packets. TLS 1.3 and QUIC encrypt certificates, so those are not seen.

-- Whether to report self-signed certificates.
local wants_self_signed = nidsd.setting("self-signed", true)
-- Whether to judge the servers in HOME_NET only.
local local_only = nidsd.setting("local-only", false)
-- Addresses and networks of servers that are allowed.
local ignored = nidsd.setting("ignore", {})
-- SHA-256 fingerprints of certificates that are allowed.
local ignored_certificates = nidsd.setting("ignore-certificates", {})
-- Seconds without a handshake, after which a server's certificate is reported anew.
local quiet = nidsd.setting("suppress-for", 86400)

local DAY = 86400
local EARLIEST_CLOCK = 631152000 -- 1990; packets from before come from a clock that was never set

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored[1] and "![" .. table.concat(ignored, ",") .. "]"

local is_ignored = {}
for _, fingerprint in ipairs(ignored_certificates) do
    is_ignored[fingerprint:lower():gsub(":", "")] = true
end

local function span(seconds)
    if seconds >= 2 * DAY then
        return ("%d days"):format(seconds / DAY)
    end
    return ("%d seconds"):format(seconds)
end

-- "fault" is a format, with a place for the span if there is one.
local function report(ssl, note, fault, seconds)
    local server, port, chain = ssl.resp_h, ssl.resp_p, ssl.cert_chain_fps
    local fingerprint = chain and chain[1] or ""
    if is_ignored[fingerprint] or nidsd.ongoing(note, server, port, fingerprint) then
        return
    end
    nidsd.notice{
        note = note,
        msg = ("The certificate of %s port %d %s"):format(
            server, port, fault:format(seconds and span(seconds))),
        sub = ssl.subject,
        evidence = {
            subject = ssl.subject, issuer = ssl.issuer, server_name = ssl.server_name,
            not_valid_before = ssl.not_valid_before, not_valid_after = ssl.not_valid_after,
            fingerprint = fingerprint,
        },
        key = {server, port, fingerprint}, suppress_for = quiet,
    }
end

-- self_signed is set, either way, whenever the certificate was seen.
local handshakes = {self_signed = {true, false}, resp_h = watched, local_resp = local_only or nil}

nidsd.on("ssl", handshakes, function(ssl)
    local now, first, last = ssl.ts, ssl.not_valid_before, ssl.not_valid_after
    if now >= last + 1 then -- the last second is valid to its end
        report(ssl, "SSL::Certificate_Expired", "expired %s ago", now - last)
    elseif first and now < first and now >= EARLIEST_CLOCK then
        report(ssl, "SSL::Certificate_Not_Valid_Yet", "is not valid for another %s", first - now)
    end
    if wants_self_signed and ssl.self_signed then
        report(ssl, "SSL::Certificate_Self_Signed", "is self-signed")
    end
end)
