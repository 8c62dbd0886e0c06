-- Holds one unit of a random sku for each new customer, and confirms every hold with a payment.
-- Arguments: a seed, the target for orders, then the skus.
local buyer = require("buyer")

local target, skus
local unpaid = {}

---@param args string[]
function init(args)
    math.randomseed(tonumber(args[1]))
    target, skus = args[2], { unpack(args, 3) }
end

---@return string
function request()
    local id = table.remove(unpaid)
    if id then
        local payment = '{"reference":"' .. buyer.uuid() .. '"}'
        return buyer.request("POST /v1/orders/" .. id .. "/confirm", payment, "")
    end
    return buyer.order(target, ',"lines":[{"sku":"' .. skus[math.random(#skus)] .. '"}]')
end

---@param status integer
---@param body string
function response(status, _, body)
    if status == 201 then
        unpaid[#unpaid + 1] = body:match('"id":"([^"]+)"')
    end
end

done = buyer.summarize
