-- Sends each request as an order from a new customer, to one of the targets at random.
-- Arguments: a seed, then targets such as "POST /v1/events/drop/orders".
local buyer = require("buyer")

local targets

---@param args string[]
function init(args)
    math.randomseed(tonumber(args[1]))
    targets = { unpack(args, 2) }
end

---@return string
function request()
    return buyer.order(targets[math.random(#targets)], "")
end

done = buyer.summarize
