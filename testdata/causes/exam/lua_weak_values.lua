-- The side table path_plans should be weak in its keys but was made weak in its values, and each key refers to its
-- value, so no despawned Creature or its route is ever collected. The terrain is the decoy.
--
-- needs: lua5.4
-- build: cp "$SRC" "$OUT.lua"
-- run: exec lua5.4 "$OUT.lua" "$TRUTH"
local Creature = { __name = "Creature" }
Creature.__index = Creature

local function new_navigator()
  local path_plans = setmetatable({}, { __mode = "v" })
  return {
    plan = function(creature, steps)
      local route = path_plans[creature] or {}
      for step = 1, steps do route[step] = creature.id + step end
      path_plans[creature] = route
      return route
    end,
  }
end

world = { terrain = {}, alive = {}, navigator = new_navigator() }
for row = 1, 500 do
  local cells = {}
  for column = 1, 500 do cells[column] = (row * column) % 7 end
  world.terrain[row] = cells
end

local function spawn(id)
  local creature = setmetatable({ id = id, health = 100 }, Creature)
  creature.route = world.navigator.plan(creature, 20 + id % 90)
  world.alive[id % 200 + 1] = creature
end

local function heap_bytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count") * 1024 // 1
end

local before = heap_bytes()
for id = 1, 34000 do spawn(id) end
local truth = assert(io.open(arg[1], "w"))
truth:write(("cause\t%s\t%d\t25\n"):format([[path_plans|\bCreature\b|navigator\W+plan]], heap_bytes() - before))
truth:close()
print("ready")
io.stdout:flush()
io.read("a")
