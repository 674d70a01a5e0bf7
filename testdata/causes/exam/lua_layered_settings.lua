-- Each tick makes the world's state a new table that inherits from the last one through __index, so the field
-- world.snapshot leads, metatable by metatable, to every earlier tick and its positions.
-- needs: lua5.4
-- build: cp "$SRC" "$OUT.lua"
-- run: exec lua5.4 "$OUT.lua" "$TRUTH"
local world = { snapshot = { gravity = 9.8 }, terrain = {} }

for row = 1, 1000 do
  local heights = {}
  for column = 1, 512 do heights[column] = (row * column) % 97 end
  world.terrain[row] = heights
end

local function advance(tick)
  local positions = {}
  for unit = 1, 16 do positions[unit] = { x = tick + unit, y = tick - unit } end
  world.snapshot = setmetatable({ tick = tick, gravity = world.snapshot.gravity, positions = positions },
    { __index = world.snapshot })
end

local function in_use()
  collectgarbage()
  return math.floor(collectgarbage("count") * 1024)
end

local before = in_use()
for tick = 1, 18000 do advance(tick) end
local truth = assert(io.open(arg[1], "w"))
truth:write(("cause\t\\bsnapshot\\b|__index|\\bpositions\\b\t%d\t35\n"):format(in_use() - before))
truth:close()
print("ready")
io.stdout:flush()
io.read("a")
advance(0)
