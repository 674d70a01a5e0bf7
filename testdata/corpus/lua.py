# needs: elfutils lua5.4 liblua5.4-0-dbg
# build: "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Debian's Lua 5.4 interpreter holding a game world: tables, strings, closures, compiled rules and coroutines."""
import oracle

SCRIPT = """
local Entity = {}
Entity.__index = Entity
world = {entities = {}, by_name = {}, rules = {}, actors = {}, journal = {}}
for i = 1, 10000 do
  local health = i % 100
  local e = setmetatable({name = "entity-" .. i, position = {i * 0.5, i % 97, 0}, bag = {}}, Entity)
  for k = 1, i % 6 do e.bag[k] = "item-" .. (i * k) % 5000 end
  if i % 3 == 0 then e.on_hit = function(damage) health = health - damage; return e, health end end
  if i % 4 == 0 then e.story = ("chapter " .. i .. " "):rep(5 + i % 20) end
  world.entities[i], world.by_name[e.name] = e, e
end
for i = 1, 1500 do
  world.rules["rule" .. i] = load(([[
    local limit, hits = %d, 0
    return function(e)
      for _, item in ipairs(e.bag) do
        if item == "item-%d" and hits < limit then hits = hits + 1 end
      end
      return hits
    end]]):format(i, i), "=rule" .. i)()
end
for i = 1, 400 do
  world.actors[i] = coroutine.create(function(e)
    for step = 1, math.huge do coroutine.yield(world.rules["rule" .. step](e)) end
  end)
  coroutine.resume(world.actors[i], world.entities[i])
end
for i = 1, 8000 do world.journal[i % 4000 + 1] = {tick = i, text = "event " .. i} end
collectgarbage()
io.read()
"""

LABELS = r"""
luaH_new                  56      struct Table
setnodevector             24n     union Node[]
luaH_resize               16n     struct TValue[]
createstrobj              25+     struct TString
luaS_resize               8n      struct TString *[]
newupval|luaF_initupvals  40      struct UpVal
luaF_newLclosure          32+8n   struct LClosure
luaF_newCclosure          32+16n  struct CClosure
luaF_newproto             128     struct Proto
close_func@lparser.c:764  4n      Instruction[] | unsigned int[]
close_func@lparser.c:765  1n      ls_byte[] | signed char[] | char[]
close_func@lparser.c:768  16n     struct TValue[]
close_func@lparser.c:770  16n     struct LocVar[]
close_func@lparser.c:771  16n     struct Upvaldesc[]
luaS_newudata             32+     struct Udata
luaE_extendCI             64      struct CallInfo
stack_init                16n     union StackValue[]
# A lua_State starts 8 bytes into its block.
lua_newthread             208     struct LX | struct lua_State
lua_newstate              1624    struct LG | struct lua_State
"""

oracle.run(["lua5.4", "-e", SCRIPT], LABELS, wrappers=r"l_alloc|luaM_\w+|luaC_newobj")
