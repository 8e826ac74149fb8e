-- Password guessing on SSH, FTP and HTTP.
--
-- A guesser's failures are added up over all the servers that it tries. Where passwords can be
-- read, only distinct ones count, because a program with an outdated password fails all day too.
-- No notice shows a password.

-- Seconds over which a client's guesses are counted.
local window = nidsd.setting("window", 900)
-- Guesses that make a notice.
local guess_limit = nidsd.setting("guesses", 15)
-- Failures at one server within a minute that make a notice, whatever was tried.
local burst_limit = nidsd.setting("burst", 30)
-- Whether to read the forms that are posted over HTTP.
local reads_forms = nidsd.setting("forms", true)
-- Addresses and networks of clients that are allowed.
local ignored = nidsd.setting("ignore", {})
-- Seconds without a failure, after which a guesser is reported anew.
local quiet = nidsd.setting("suppress-for", 3600)
-- Keys that each count holds.
local limit = nidsd.setting("limit", 8192)

local SSH, FTP, HTTP = "SSH::Password_Guessing", "FTP::Bruteforcing", "HTTP::Password_Guessing"
local PROTOCOLS = {[SSH] = "SSH", [FTP] = "FTP", [HTTP] = "HTTP"}
local MINUTE = 60
local USUAL_TRIES = 3 -- passwords that an SSH client asks for, and keys that it offers unasked
local LONGEST_NAME = 64

-- For a filter: every address that is not ignored. nil filters nothing.
local watched = ignored[1] and "![" .. table.concat(ignored, ",") .. "]"

local function on(event, filter, handler)
    filter.orig_h = watched
    nidsd.on(event, filter, handler)
end

local function distinct(name, parts)
    return nidsd.distinct{
        name = "guessing." .. name, window = window, parts = parts, most = guess_limit,
        limit = limit,
    }
end

local function counter(name, parts, seconds)
    return nidsd.counter{name = "guessing." .. name, window = seconds, parts = parts, limit = limit}
end

local guesses = distinct("guesses", 2)
local servers = distinct("servers", 2)
local users = distinct("users", 2)
local form_passwords = distinct("form-passwords", 3)
local ssh_failures = counter("ssh-failures", 1, window)
local bursts = counter("bursts", 3, MINUTE)
local digest_logins = counter("digest-logins", 3, window)

local function sorted(list)
    table.sort(list)
    return list
end

local function report(note, client, method, count, seconds)
    local targets, names = sorted(servers:samples(note, client)), users:samples(note, client)
    nidsd.notice{
        note = note,
        msg = ("%s failed to log in over %s at least %d times within %g seconds"):format(
            client, PROTOCOLS[note], count, seconds),
        sub = table.concat(targets, ", "),
        src = client, n = count, conn = #targets == 1,
        evidence = {
            failures = count, window = seconds, method = method,
            servers = targets, users = names[1] and sorted(names),
        },
        key = client, suppress_for = quiet,
    }
end

-- Notes a failure for the evidence. Returns the client, unless there is no need to count it.
local function suspect(note, event, user)
    local client = event.orig_h
    if nidsd.ongoing(note, client) then
        return nil
    end
    servers:add(note, client, event.resp_h)
    if user then
        users:add(note, client, user)
    end
    return client
end

local function count_refusal(note, event, method, user, credentials)
    local client, server = suspect(note, event, user), event.resp_h
    if not client then
        return
    end
    if guesses:add(note, client, server .. " " .. credentials) >= guess_limit then
        report(note, client, method, guess_limit, window)
    elseif bursts:add(note, client, server) >= burst_limit then
        report(note, client, method, burst_limit, MINUTE)
    end
end

-- SSH. The outcome of a login is inferred from the sizes of encrypted packets.

on("ssh", {}, function(ssh)
    local success = ssh.auth_success
    if success then
        bursts:remove(SSH, ssh.orig_h, ssh.resp_h)
        return
    end
    -- A monitor reads the banner and leaves.
    local client = (success == false or ssh.cipher_alg) and suspect(SSH, ssh)
    if not client then
        return
    end
    if success == false then
        -- A key that is turned down looks like a wrong password, so allow for a few.
        local attempts = ssh.auth_attempts
        local tries = math.max(math.min(attempts, USUAL_TRIES), attempts - USUAL_TRIES)
        if ssh_failures:add(client, tries) >= guess_limit then
            report(SSH, client, "password or key", guess_limit, window)
        end
    elseif bursts:add(SSH, client, ssh.resp_h) >= burst_limit then
        report(SSH, client, "unknown", burst_limit, MINUTE)
    end
end)

-- FTP.

on("ftp", {command = {"USER", "PASS"}, reply_code = {430, 530}}, function(ftp)
    local user = ftp.user or ""
    count_refusal(FTP, ftp, "password", user, user .. ":" .. (ftp.arg or ""))
end)

-- HTTP's own authentication. A 401 to a request without credentials is the ordinary challenge, and
-- NTLM and Negotiate take several 401s to log in, so only Basic and Digest count.

local function digest_user(http)
    return http.authorization:match('username="([^"]*)') or ""
end

on("http", {auth_scheme = "basic", status_code = {401, 407}}, function(http)
    count_refusal(HTTP, http, "Basic", http.username, http.authorization)
end)

on("http", {auth_scheme = "digest", status_code = {401, 407}}, function(http)
    -- A right password is refused too when its nonce is old, and not every server says so.
    local user, challenge = digest_user(http), http.challenge or ""
    if not challenge:lower():find('stale="?true')
        and digest_logins:get(http.orig_h, http.resp_h, user) == 0 then
        count_refusal(HTTP, http, "Digest", user, http.authorization)
    end
end)

on("http", {auth_scheme = "digest", status_code = {200, 204, 206, 304}}, function(http)
    digest_logins:add(http.orig_h, http.resp_h, digest_user(http))
end)

-- Login forms. Sites refuse them with any status, even 200, but nobody has many passwords for one
-- account.

local FIELDS = {
    password = "password", passwd = "password", pass = "password", pwd = "password",
    user = "user", username = "user", uname = "user", login = "user", log = "user", email = "user",
}

-- Reads "user[password]=x&..." or JSON, by the last word of each field's name.
local function read_form(body)
    local form = {}
    local pattern = body:find("^%s*{") and '"([^"]*)"%s*:%s*"([^"]*)"' or "([^&=]*)=?([^&]*)&?"
    for name, value in body:gmatch(pattern) do
        local word = name:sub(-LONGEST_NAME):lower():gsub("%%5[bd]", " "):match("(%a+)%A*$")
        local field = FIELDS[word]
        if field and not form[field] then
            form[field] = value
        end
    end
    return form.user, form.password
end

local function count_form(http)
    local body = http.form
    local lowered = body and body:lower()
    if not body or not (lowered:find("pass", 1, true) or lowered:find("pwd", 1, true)) then
        return
    end
    local user, password = read_form(body)
    local status = http.status_code
    if password and (status == 401 or status == 403) then
        count_refusal(HTTP, http, "form", user, (user or "") .. ":" .. password)
    elseif password and user then
        local client = http.orig_h
        if form_passwords:add(client, http.resp_h, user, password) >= guess_limit
            and suspect(HTTP, http, user) then
            report(HTTP, client, "form", guess_limit, window)
        end
    end
end

if reads_forms then
    on("http", {method = "POST"}, count_form)
end
