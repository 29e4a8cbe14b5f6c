-- The three files of this folder are one script, in the order urls, hosts, ops.
-- It serves one shard, and is given every key that it touches.
local SHARD, HOSTS, STATES, READY, LEASES, QUEUE, SEEN, SHARED, SHARED_SET, REPLY = unpack(KEYS)

local call, pack, unpackFrom = redis.call, struct.pack, struct.unpack
local byte, find, format, sub = string.byte, string.find, string.format, string.sub

-- A key or a member for each URL would cost more than the URL, so both the set
-- of known URLs and the queue hold many in one string.
--
-- A record is an ID of ten bytes below 128, '1' if it has been visited or '0',
-- the lane of its priority, and the payload.
local RECORD = '>c10c1Bc0I3c0'

local function idOf(record) return sub(record, 1, 10) end
local function laneOf(record) return sub(record, 13, 12 + byte(record, 12)) end

-- SEEN holds each host's known URLs in buckets that grow in number by linear
-- hashing, one split at a time. An entry is the byte 255, which occurs nowhere
-- else, the ID, and DONE, FAILED or the place of the record's chunk.
local DONE, FAILED = '!', '#'
local BUCKET_URLS = 24

local function hashOf(s, at)
  local a, b, c, d, e = byte(s, at, at + 4)
  return a + 128 * (b + 128 * (c + 128 * (d + 128 * e)))
end

-- floor2 returns the greatest power of two that is not above n.
local function floor2(n)
  local _, exponent = math.frexp(n)
  return 2 ^ (exponent - 1)
end

local function bucketField(h, n) return pack('>I4I4', h.number, n) end

local function bucket(h, n)
  local b = h.bucketCache[n]
  if not b then
    b = call('HGET', SEEN, bucketField(h, n)) or ''
    h.bucketCache[n] = b
  end
  return b
end

local function setBucket(h, n, b)
  h.bucketCache[n], h.bucketChanged[n] = b, true
end

-- lookUp returns a URL's place or nil, its bucket's number, and where in the
-- bucket its entry begins and ends.
local function lookUp(h, id)
  local half = floor2(h.buckets)
  local n = hashOf(id, 1) % (2 * half)
  if n >= h.buckets then n = n - half end
  local b = bucket(h, n)
  local first = find(b, '\255' .. id, 1, true)
  if not first then return nil, n, #b + 1, #b end
  local last = (find(b, '\255', first + 11, true) or #b + 1) - 1
  return sub(b, first + 11, last), n, first, last
end

local function mark(h, id, place)
  local _, n, first, last = lookUp(h, id)
  local b = bucket(h, n)
  setBucket(h, n, sub(b, 1, first - 1) .. '\255' .. id .. place .. sub(b, last + 1))
end

-- grow splits the next bucket if the host has too few for its URLs.
local function grow(h, urls)
  if urls <= h.buckets * BUCKET_URLS then return end
  local half = floor2(h.buckets)
  local old, stay, move = h.buckets - half, {}, {}
  for entry in string.gmatch(bucket(h, old), '\255[^\255]*') do
    table.insert(hashOf(entry, 2) % (2 * half) == old and stay or move, entry)
  end
  setBucket(h, old, table.concat(stay))
  setBucket(h, h.buckets, table.concat(move))
  h.buckets = h.buckets + 1
end

-- QUEUE is ordered by its members, which are chunks: the host's number, a
-- place, a zero byte, and records. A place is a lane and a rising number. The
-- lanes of the front sort first, then those of the priorities, then those of
-- the waiting records.
local FRONT, WAITING = 'A', '~'
local CHUNK_BYTES = 512

local function newPlace(h, lane)
  h.chunks = h.chunks + 1
  local digits = format('%x', h.chunks)
  return lane .. format('%x', #digits) .. digits
end

local function placeOf(chunk) return sub(chunk, 5, find(chunk, '\0', 5, true) - 1) end

-- firstChunk returns the host's first chunk whose place begins with prefix.
local function firstChunk(h, prefix)
  return call('ZRANGE', QUEUE, '[' .. h.key .. prefix, '(' .. h.key .. prefix .. '\255', 'BYLEX', 'LIMIT', '0', '1')[1]
end

local function writeTail(tail)
  if not tail.grown then return end
  if tail.stored then call('ZREM', QUEUE, tail.stored) end
  call('ZADD', QUEUE, '0', table.concat(tail))
end

-- writeTails must come between a push and any other use of the host's chunks.
local function writeTails(h)
  for lane, tail in pairs(h.tails) do
    writeTail(tail)
    h.tails[lane] = nil
  end
end

local function pushBack(h, record)
  local lane = laneOf(record)
  local tail = h.tails[lane]
  if not tail then
    local chunk = call('ZRANGE', QUEUE, '(' .. h.key .. lane .. '\255', '[' .. h.key .. lane, 'BYLEX', 'REV', 'LIMIT', '0', '1')[1]
    tail = chunk and { chunk, stored = chunk, place = placeOf(chunk), size = #chunk }
  end
  if not tail or tail.size + #record > CHUNK_BYTES then
    if tail then writeTail(tail) end
    local place = newPlace(h, lane)
    tail = { h.key .. place .. '\0', place = place, size = 5 + #place }
  end
  tail[#tail + 1] = record
  tail.size, tail.grown, h.tails[lane] = tail.size + #record, true, tail
  mark(h, idOf(record), tail.place)
end

local function pushAlone(h, record, lane)
  local place = newPlace(h, lane)
  call('ZADD', QUEUE, '0', h.key .. place .. '\0' .. record)
  mark(h, idOf(record), place)
end

local function pushFront(h, record) pushAlone(h, record, FRONT .. format('%.0f', 999999999999 - h.chunks)) end
local function postpone(h, record, time) pushAlone(h, record, WAITING .. format('%016.0f', time)) end
local function firstWaiting(h) return tonumber(sub(firstChunk(h, WAITING), 6, 21)) end

-- remove takes a record out of the first chunk whose place begins with prefix:
-- the one with that ID, or without an ID the first.
local function remove(h, prefix, id)
  writeTails(h)
  local chunk = firstChunk(h, prefix)
  local start = find(chunk, '\0', 5, true) + 1
  local after, first, found, _ = start
  repeat
    first = after
    found, _, _, _, after = unpackFrom(RECORD, chunk, first)
  until not id or found == id
  call('ZREM', QUEUE, chunk)
  if first > start or after <= #chunk then
    call('ZADD', QUEUE, '0', sub(chunk, 1, first - 1) .. sub(chunk, after))
  end
  return sub(chunk, first, after - 1)
end

local function forgetURLs(h)
  call('ZREMRANGEBYLEX', QUEUE, '[' .. h.key, '(' .. h.key .. '\255')
  for n = 0, h.buckets - 1 do call('HDEL', SEEN, bucketField(h, n)) end
  h.buckets, h.tails, h.bucketCache, h.bucketChanged = 1, {}, {}, {}
end

local function writeURLs(h)
  writeTails(h)
  for n in pairs(h.bucketChanged) do call('HSET', SEEN, bucketField(h, n), h.bucketCache[n]) end
  h.bucketChanged = {}
end
