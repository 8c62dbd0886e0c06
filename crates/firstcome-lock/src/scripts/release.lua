-- Frees the lock if the owner has it, or with no owner takes the process out of the queue.
-- If the lock is then free, says whose turn it is. Answers 1 if it freed the lock.
local publish, released_channel = ARGV[3], ARGV[4]

local stored = redis.pcall('get', queue_key)
if not is_queue(stored) then
  stored = ''
end

local queue, freed = stored, 0
if owner == '' then
  local before, after = around_process(stored)
  queue = before .. after
  save(queue, stored)
  if queue == '' or redis.call('exists', lock) == 1 then
    return 0
  end
elseif redis.pcall('hexists', lock, owner) == 1 then
  freed = redis.call('del', lock)
else
  return 0
end

-- A user who may not publish can still release: waiters poll too.
local first = queue ~= '' and first_alive(queue, microseconds())
if first then
  redis.pcall(publish, queue_key, first)
end
redis.pcall(publish, released_channel, '0')
return freed
