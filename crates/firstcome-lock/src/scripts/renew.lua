-- Extends the owner's lease, and never brings a lost lock back. Answers 1 if the owner has it.
local lock, owner, lease = KEYS[1], ARGV[1], ARGV[2]

if redis.pcall('hexists', lock, owner) ~= 1 then
  return 0
end
return redis.call('pexpire', lock, lease)
