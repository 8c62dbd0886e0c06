-- Takes one unit. Answers the outcome, the position, and for a repeated key its first order's id.
local counter, order, key = KEYS[1], ARGV[1], ARGV[2]

local stock, sold, earlier = unpack(redis.call('hmget', counter, 'stock', 'sold', 'key:' .. key))
if not stock then
  return { 'no_event', 0, '' }
elseif earlier then
  local position, id = string.match(earlier, '(%d+) (%x+)')
  return { 'replayed', tonumber(position), id }
elseif tonumber(sold) >= tonumber(stock) then
  return { 'sold_out', 0, '' }
end

local position = redis.call('hincrby', counter, 'sold', 1)
if key ~= '' then
  redis.call('hset', counter, 'key:' .. key, string.format('%.0f %s', position, order))
end
return { 'taken', position, '' }
