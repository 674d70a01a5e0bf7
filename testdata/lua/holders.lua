-- One variable for each way in which Lua holds objects. Each retains what the collector counted for it.
-- run: exec "${LUA:-lua5.4}" "$SRC" "$TRUTH"
local truth = assert(io.open(arg[1], "w"))
local function claim(...) truth:write(table.concat({ ... }, "\t"), "\n") end

local function live()
  collectgarbage()
  collectgarbage()
  return math.floor(collectgarbage "count" * 1024)
end

-- Long, so that the allocator's rounding is little beside it. Lua 5.5 does not count what rep() returns.
local serial = 0
local function text()
  serial = serial + 1
  return ("%09d;"):format(serial):rep(200) .. "."
end

local function measure(root, fill)
  local before = live()
  fill()
  claim("retained", root, live() - before, 6)
end

measure("_G\\.list", function()
  list = {}
  for n = 1, 1000 do list[n] = text() end
end)

package.preload.geo = function()
  local Location = {}
  Location.__index = Location
  local cache, M = {}, { recent = {} }
  function M.lookup(key)
    cache[key] = cache[key] or setmetatable({ key = key, raw = text() }, Location)
    return cache[key]
  end
  function M.forget(key) cache[key] = nil end
  function M.class() return Location end
  return M
end
local geo = require "geo"
measure("holders\\.lua: cache", function()
  for n = 1, 1200 do geo.lookup("client " .. n) end
end)
measure("geo\\.recent", function()
  for n = 1, 700 do geo.recent[n] = { body = text(), status = n } end
end)
claim("count", "lua", "Location", 1200, 0)
claim("count", "lua", "table \\{body, status\\}", 700, 1) -- LuaJIT has a template with the same keys

measure("_G\\.callbacks", function()
  callbacks = {}
  for n = 1, 600 do
    local captured = text()
    callbacks[n] = function() return captured end
  end
  claim("count", "lua", "function holders\\.lua:" .. debug.getinfo(callbacks[1], "S").linedefined, 600, 0)
end)

function serve(...)
  local request = text() .. text() .. text() .. text()
  coroutine.yield(...)
  return request
end
measure("_G\\.parked", function()
  parked = {}
  for n = 1, 500 do
    parked[n] = coroutine.create(serve)
    coroutine.resume(parked[n], n)
  end
end)
claim("count", "lua", "coroutine serve", 500, 0)

measure("registry", function()
  for n = 1, 800 do debug.getregistry()[1000 + n] = text() end
end)

local on_the_stack = {}
measure("holders\\.lua: on_the_stack", function()
  for n = 1, 900 do on_the_stack[n] = text() end
end)

if jit then
  local ffi = require "ffi"
  ffi.cdef "struct frame { void *pixels; }; void *calloc(size_t, size_t);"
  frames = {}
  for n = 1, 300 do
    frames[n] = { ffi.new("struct frame", ffi.C.calloc(1, 5000)), ffi.new("uint8_t[?]", 3000) }
  end
  claim("retained", "_G\\.frames", 300 * 8000, 6)
  claim("count", "lua", "cdata struct frame", 300, 0)
  claim("count", "lua", "cdata uint8_t\\[\\]", 300, 0)
end

record = { name = "Zoë", ratio = 0.25, count = -7, flag = true, first = { ["some" .. serial] = { {}, {} } } }
local answers = { record = record, parked = parked[1], needle = select(2, next(record.first))[2] }
answers.total = live()
collectgarbage "stop"

-- None of these has been collected yet.
Weakly, Ring, Attached = { __name = "Weakly" }, { __name = "Ring" }, { __name = "Attached" }
weak_values, weak_keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
local function litter()
  for n = 1, 100 do
    weak_values[n] = setmetatable({}, Weakly)
    local ring = setmetatable({}, Ring)
    ring.next = ring
    weak_keys[callbacks[n]] = setmetatable({}, Attached)
    if _VERSION ~= "Lua 5.1" then weak_keys[ring] = setmetatable({ ring }, Weakly) end
  end
end
litter()

for name, value in pairs(answers) do answers[name] = tostring(value):match "0x%x+" or value end
answers.key = "some" .. serial
truth:close()
print "ready"
io.stdout:flush()
for question in io.lines() do
  print(question == "total" and math.floor(collectgarbage "count" * 1024) or answers[question])
  io.stdout:flush()
end
