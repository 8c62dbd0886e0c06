-- The queue of waiting processes, which the acquire and release scripts share.
-- It is one string of "process=milliseconds " entries, each with the time it last asked.
local lock, queue_key = KEYS[1], KEYS[2]
local process, owner = ARGV[1], ARGV[2]

local function microseconds()
  local time = redis.call('time')
  return time[1] * 1000000 + time[2]
end

-- The first process that still asks, and the queue from that process on.
local function first_alive(queue, now)
  for start, waiter, seen in string.gmatch(queue, '()(%x+)=(%d+) ') do
    if waiter == process or math.abs(now / 1000 - seen) < WAITER_SILENCE_MS then
      return waiter, string.sub(queue, start)
    end
  end
  return nil, ''
end

-- What comes before this process's entry, and what comes after it.
local function around_process(queue)
  local start = string.find(queue, process, 1, true)
  if not start then
    return queue, ''
  end
  return string.sub(queue, 1, start - 1), string.sub(queue, string.find(queue, ' ', start, true) + 1)
end

local function is_queue(value)
  return type(value) == 'string' and (value == '' or string.find(value, '^%x+=%d+ '))
end

local function save(queue, stored)
  if queue == stored then
    return
  elseif queue == '' then
    redis.call('del', queue_key)
  else
    redis.call('set', queue_key, queue, 'px', QUEUE_LIFETIME_MS)
  end
end
