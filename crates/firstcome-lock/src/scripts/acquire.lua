-- Grants the lock if it is free and no live process is ahead, or if the owner or its predecessor has it.
-- Answers {'granted' or 'taken over', token}, {'refused', milliseconds left} or {'foreign', which of KEYS}.
local MAX_EXACT_INTEGER = 2 ^ 53
local counter = KEYS[3]
local lease, queue_if_granted, queue_if_refused = ARGV[3], ARGV[4] == '1', ARGV[5] == '1'
local predecessor = ARGV[6]

local left = redis.call('pttl', lock)
local takes_over, mine = false, false
if left ~= -2 then
  -- Every lock is a hash with an expiry.
  if left == -1 or redis.call('type', lock).ok ~= 'hash' then
    return { 'foreign', 1 }
  end
  takes_over = predecessor and redis.call('hexists', lock, predecessor) == 1
  mine = takes_over or redis.call('hexists', lock, owner) == 1
end

local stored = redis.pcall('get', queue_key) or ''
if not is_queue(stored) then
  return { 'foreign', 2 }
end

local now = microseconds()
local queue, granted = stored, mine
if left == -2 then
  -- Only a turn that is due can be lost, so a waiter that stalls behind a holder keeps its place.
  local first
  first, queue = first_alive(stored, now)
  granted = first == nil or first == process
end

local before, after = around_process(queue)
local function entry(wanted)
  return wanted and string.format('%s=%.0f ', process, now / 1000) or ''
end

if not granted then
  save(before .. entry(queue_if_refused) .. after, stored)
  return { 'refused', left }
end

local last = redis.pcall('get', counter) or '0'
if type(last) ~= 'string' or not string.find(last, '^%d+$') or tonumber(last) >= MAX_EXACT_INTEGER then
  return { 'foreign', 3 }
end
-- The clock keeps tokens rising when the counter is lost.
local token = math.max(last + 1, now)
redis.call('set', counter, string.format('%.0f', token))
if takes_over then
  redis.call('del', lock)
end
-- Set, not raised: a resent request must not count twice.
redis.call('hset', lock, owner, '1')
redis.call('pexpire', lock, lease)
save(before .. after .. entry(queue_if_granted), stored)
return { takes_over and 'taken over' or 'granted', token }
