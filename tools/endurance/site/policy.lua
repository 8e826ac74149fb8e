-- Each kind of state that a script can share among workers.
local queries = nidsd.counter{name = "queries", window = 10, limit = 1024}
local servers = nidsd.distinct{name = "servers", window = 10, limit = 1024}
local hosts = nidsd.table{name = "hosts", expire = 30, limit = 1024}
local names = nidsd.dataset("names")
local log = nidsd.log("census", {{"ts", "time"}, {"hosts", "count"}})

local function plus_one(connections)
    return (connections or 0) + 1
end

nidsd.on("connection_start", function(c)
    servers:add(c.orig_h, c.resp_h)
    hosts:update(c.orig_h, plus_one)
end)

nidsd.on("dns", function(r)
    if queries:add(r.orig_h) >= 2 and names:contains(r.query) then
        nidsd.notice{note = "Trial::Regular", key = r.orig_h, suppress_for = 1}
    end
end)

nidsd.every(1, function(now)
    local count = 0
    for _ in hosts:each() do
        count = count + 1
    end
    log:write{ts = now, hosts = count}
end)
