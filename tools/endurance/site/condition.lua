local http = require("suricata.http")
local dataset = require("suricata.dataset")

local pages = nidsd.counter{name = "pages", window = 10}
local names

function init()
    return {}
end

function thread_init()
    names = dataset.new()
    names:get("names")
end

function match()
    local host = http.get_tx():request_host()
    names:add(host, #host)
    return pages:add("all") % 2
end
